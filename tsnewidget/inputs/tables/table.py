"""What every kind of input has in common: a matrix of features, and columns to look at."""

import abc
import difflib
import functools
from collections.abc import Collection, Mapping
from types import MappingProxyType
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.column import Column
from tsnewidget.inputs.columns.images import Images

#: The share of all squared distance above which one feature decides the map.
DOMINANT_SHARE = 0.9

#: For each feature that is no number: its labels, whose places stand in `matrix`; or none, for dates.
Coded = Mapping[str, list[str]]


class Table(abc.ABC):
    """The caller's data as the widget shows it. There is a subclass for each kind of input.

    Making one is cheap: nothing is copied before `matrix` is asked for or `detach` is called.
    """

    #: The caller's object, or a snapshot of it. `read(table.source, ...)` reads it anew.
    source: Any
    #: What distances are measured on: a NumPy, CSR or Dask array.
    matrix: Any
    #: The caller's own names for its columns, if it gave any.
    matrix_names: list[str] | None = None
    #: That of `matrix`.
    shape: tuple[int, int]
    #: The `features=` that selects the same matrix without the help of `color` and `hover`.
    features: Any = None
    #: One line on which features are used.
    summary: str
    #: What the caller did not ask for, and must get to see: why which columns were left out, and all else.
    left_out: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    coded: Coded = MappingProxyType({})
    is_standardized: bool = False
    #: How many of each row's values are filled in, if any are.
    gaps: np.ndarray | None = None
    #: The rows' labels, as a pandas index, if they have any.
    index: Any = None
    #: How distances came, if `source` is their square form: as a "vector" or as "ragged" rows.
    condensed: str | None = None
    #: All those of a frame.
    column_names: list[str] | None = None
    #: What `features=` may name in an AnnData.
    representations: tuple[str, ...] = ()

    color: Column | None = None
    hover: list[Column]
    images: Images | None = None
    #: Whether the columns' scales reach the distances as they are.
    scales_matter: bool = True

    @abc.abstractmethod
    def __init__(self, X: Any, features: Any) -> None:
        """`features` is None to leave the choice to the table."""

    @classmethod
    def whole(cls, X: Any) -> "Table":
        """`X` with every column as a feature."""
        return cls(X, None)

    @property
    def stored(self) -> Any:
        """The array behind `matrix`, if there is one already."""
        return None

    @abc.abstractmethod
    def detach(self) -> None:
        """Copy whatever the caller might change later."""

    @property
    @abc.abstractmethod
    def feature_names(self) -> list[str]:
        """The names of the columns of `values()`."""

    @property
    def note(self) -> str:
        return ". ".join(filter(None, [self.summary, self.changes]))

    @property
    def changes(self) -> str:
        """What was done to the table unasked."""
        left_out = f"Left out {'; '.join(self.left_out)}. Use features= to choose the columns"
        return ". ".join([*self.remarks, *[left_out] * bool(self.left_out)])

    @property
    def n_rows(self) -> int:
        return self.shape[0]

    @property
    def names(self) -> list[str]:
        """Everything that `column` knows."""
        return self.other_names + self.feature_names

    @property
    def other_names(self) -> list[str]:
        """The columns beside `feature_names`: a frame's texts and labels, mapped or not, or `obs`."""
        return []

    def named(self, name: Any) -> list[str]:
        """Those of `names` that the caller means by `name`: one, none, or all under a two-level name."""
        return [str(name)] if str(name) in self.names else []

    def column(self, name: Any) -> Column:
        if str(name) not in self.feature_names:
            raise unknown_name(name, self.names)
        values = self.values()[:, [self.feature_names.index(str(name))]]
        return Column.of(values, name)

    def own_colors(self, name: str) -> Mapping[str, Any]:
        """The colours that came with a column, by label and in the labels' order."""
        return {}

    def values(self) -> Any:
        """The (n, f) matrix behind `feature_names`, in the caller's units. It may be sparse."""
        return self.matrix

    def take(self, rows: np.ndarray) -> Any:
        """Some rows of `source`, as an object of the same kind."""
        return self.source[rows]

    def keywords_for(self, rows: np.ndarray) -> dict[str, Any]:
        """The parameters under which these rows alone are measured as they are here."""
        return {"features": self.features}

    def labels(self, rows: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The keywords that give these rows their colour, hover and pictures when they are read anew."""
        return {
            "color": None if self.color is None else self.color.take(rows),
            "hover": {column.name: column.take(rows) for column in self.hover},
            "images": None if self.images is None else self.images[rows],
        }

    @property
    def shown_columns(self) -> list[Column]:
        """Those that `color` and `hover` gave."""
        return [column for column in [self.color, *self.hover] if column is not None]

    def column_label(self, position: int) -> str:
        """How a message refers to a column of `matrix`."""
        names = self.matrix_names
        return f"column {names[position]!r}" if names else f"column {position}"

    def frame(self, columns: Mapping[str, np.ndarray], assigned: Collection[Column] = ()) -> Any:
        """`columns` beside the caller's labels, in the caller's kind of frame and with its index.

        Those `assigned` join the labels, or replace the ones of their names.
        """
        import pandas as pd

        return pd.DataFrame(for_pandas(self._beside_labels(columns, assigned)), self.index, copy=True)

    def _own_labels(self) -> dict[Any, Any]:
        """The columns of `other_names`, in their own types."""
        return {}

    def _beside_labels(self, columns: Mapping[str, Any], assigned: Collection[Column]) -> dict[Any, Any]:
        labels = self._own_labels()
        known = {str(name): name for name in labels}
        labels = {
            **labels,
            **{column.name: column.to_numpy() for column in self.shown_columns if column.name not in known},
            **{known.get(column.name, column.name): column.to_numpy() for column in assigned},
        }
        joined = dict(columns)
        for name, values in labels.items():
            joined[unused_name(name, joined)] = values
        return joined

    @functools.cached_property
    def dominant_feature(self) -> str | None:
        """The feature whose scale decides nearly all distances, if there is one."""
        if not self.scales_matter or self.shape[1] < 2:
            return None
        rows = strided_rows(
            self.n_rows, 1000 if sparse.issparse(self.matrix) or self.shape[1] < 2000 else 100
        )
        sample = self.matrix[rows]
        sample = (sample if sparse.issparse(sample) else np.asarray(sample)).astype(np.float64)
        sample = sample / max(abs(sample).max(), 1e-300)
        # Each pair's shares add up to 1, so that a few outliers cannot cast the vote.
        squares = (sample - sample[np.random.default_rng(0).permutation(len(rows))]) ** 2
        totals = squares.sum(axis=1)
        shares = np.divide(1, totals, np.zeros_like(totals), where=totals > 1e-300) @ squares
        if not shares.max() > DOMINANT_SHARE * shares.sum():  # nor where gaps make them NaN
            return None
        return (self.matrix_names or self.feature_names)[shares.argmax()]


def unused_name(name: Any, taken: Collection[Any]) -> Any:
    """The caller's own "x" must not be lost."""
    while name in taken:
        name = f"{name}_input"
    return name


def for_pandas(columns: Mapping[Any, Any]) -> dict[Any, Any]:
    """Bare arrays, since pandas would align on the index, which may repeat. Integers keep their gaps."""
    import pandas as pd

    def bare(values: Any) -> Any:
        values = nw.to_native(values, pass_through=True)
        if isinstance(values, np.ndarray) and values.dtype == object:
            return pd.array(values) if pd.api.types.infer_dtype(values) == "integer" else values
        return getattr(values, "array", values)

    return {name: bare(values) for name, values in columns.items()}


def unknown_name(name: Any, known: list[str], what: str = "column") -> ValueError:
    nearest = difflib.get_close_matches(str(name), known[:50_000], 1)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"It has {listed(known)}."
    return ValueError(f"X has no {what} {name!r}. {advice}")


def listed(names: list[Any], most: int = 6) -> str:
    shown = ", ".join(repr(str(name)) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown or "none"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
