"""One value for each row, as labels or as numbers: what the widget colours by and shows on hover."""

import dataclasses
import datetime
import functools
import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse

from tsnewidget.inputs.columns.formatting import (
    as_shown,
    as_years,
    dates_told_apart,
    grouped,
    label,
    labels,
    told_apart,
)
from tsnewidget.inputs.conversion import as_series, is_missing, without_tensors

#: Integers, dates or durations with at most this many distinct values are labels.
MAX_LABELS = 50
#: The `n_ranks` of a column whose labels come one by one, so that their number is not known.
GROWING = -1
_MAX_CLUSTERS = 1000
_MAX_SORTED = 10_000
_GROUPING = re.compile(
    r"cluster|label|class|group|topic|communit|leiden|louvain|kmeans|dbscan", re.IGNORECASE
)
_QUANTITY = re.compile(
    r"(?<![a-z])(?:age|n(?:um)?(?=_)|counts?|size|score|rank|percent\w*|days?|weeks?|time|step|column)(?![a-z])",
    re.IGNORECASE,
)
_INTEGER = re.compile(r"-?\d{1,30}")
_DIGITS = re.compile(r"(\d{1,30})")


@dataclasses.dataclass(frozen=True, eq=False)
class Column:
    """Either labels (`categories` and `codes`) or `numbers`. It shares no memory with what it was made of."""

    name: str
    categories: list[str] | None = None
    #: int32 positions in `categories`; -1 where missing.
    codes: np.ndarray | None = None
    #: float64; NaN where missing. Dates count in years, and durations in seconds.
    numbers: np.ndarray | None = None
    #: Integers, booleans, dates and durations in their own type. Its value in a missing row means nothing.
    exact: np.ndarray | None = None
    #: The `ranks` that its labels had in the column that it was taken from.
    taken_ranks: np.ndarray | None = None
    taken_n_ranks: int = 0
    #: The rank of each label that has since been renamed, so that a colour given for that name stays.
    former_ranks: dict[str, int] = dataclasses.field(default_factory=dict)
    #: The clusters that were found in a column of labels, as analysis/clusters/labelling.py reads them.
    found: tuple[Any, ...] = ()

    @classmethod
    def of(cls, values: Any, name: str) -> "Column":
        """Strings, booleans, categoricals (in their own order) and integers that name groups are labels."""
        if isinstance(values, Column):
            return values
        name = str(name)
        if (series := as_series(values)) is not None:
            if isinstance(series.dtype, nw.Datetime) and series.dtype.time_zone:
                series = series.dt.replace_time_zone(None)  # the time on the local clock
            if series.dtype in (nw.Categorical, nw.Enum):
                # By way of a list, since Arrow's to_numpy turns a missing category into another one.
                return cls._of_labels(name, _objects(series.to_list()), _category_order(series))
            if series.dtype in (nw.Int128, nw.UInt128):
                return cls._of_objects(name, _objects(series.to_list()))
            if series.dtype.is_integer():  # with a gap, to_numpy would round them to floats
                return cls._of_exact(name, series.fill_null(0).to_numpy(), ~series.is_null().to_numpy())
            values = series.to_numpy()
        values = one_dimensional(values, name)
        if values.dtype.kind == "O":
            return cls._of_objects(name, values)
        if values.dtype.kind == "f":
            return cls._of_floats(name, values.astype(np.float64))
        if values.dtype.kind in "iuMm":
            return cls._of_exact(name, values, values == values)
        return cls._of_labels(name, values)

    def __len__(self) -> int:
        return len(self.codes if self.numbers is None else self.numbers)  # type: ignore[arg-type]

    @property
    def missing(self) -> np.ndarray:
        return np.asarray(self.codes) < 0 if self.numbers is None else np.isnan(self.numbers)

    @property
    def ranks(self) -> np.ndarray:
        """Each label's place in a palette, which `take` keeps. Among cluster numbers, the noise has −1."""
        if self.taken_ranks is not None:
            return self.taken_ranks
        texts = self.categories or []
        ranks = np.arange(len(texts))
        are_clusters = all(text == "-1" or text.isdecimal() for text in texts)
        if are_clusters and "-1" in texts and sorted(texts) != ["-1", "1"]:  # or else they are two classes
            noise = texts.index("-1")
            return np.where(ranks == noise, -1, ranks - (ranks > noise))
        return ranks

    @property
    def n_ranks(self) -> int:
        """How many places its palette has, with those of labels that `take` left behind; or GROWING."""
        return self.taken_n_ranks or int(self.ranks.max(initial=-1)) + 1

    @functools.cached_property
    def shown_numbers(self) -> np.ndarray | None:
        """The numbers that `text` writes; None if some of its texts are no float64."""
        if self.numbers is None or self.exact is None:
            return None if self.numbers is None else as_shown(self.numbers)
        return (
            self.numbers if self.exact.dtype.kind in "iu" and not (abs(self.numbers) >= 2**53).any() else None
        )

    def text(self, row: int) -> str:
        """The row's value as a person would write it; empty where it is missing."""
        if self.categories is not None and self.codes is not None:
            return self.categories[self.codes[row]] if self.codes[row] >= 0 else ""
        if np.isnan(np.asarray(self.numbers)[row]):
            return ""
        return label(np.asarray(self.shown_numbers if self.exact is None else self.exact)[row])

    def format(self, numbers: Sequence[float] | np.ndarray) -> list[str]:
        """Short texts for a few values on the scale of `numbers`, such as means or a colour bar's ends."""
        values, kind = np.asarray(numbers, np.float64), "f" if self.exact is None else self.exact.dtype.kind
        if kind == "M":
            return labels(dates_told_apart(values))
        values = told_apart(values, 3, gap_digits=2)
        return [
            label(datetime.timedelta(seconds=value)) if kind == "m" else grouped(value) for value in values
        ]

    def as_labels(self) -> "Column":
        """Itself if it is labels, and else the same with every row's `text` as its label."""
        if self.numbers is None:
            return self
        present, codes = ~self.missing, np.full(len(self), -1, np.int32)
        values = np.asarray(self.shown_numbers if self.exact is None else self.exact)
        distinct, codes[present] = np.unique(values[present], return_inverse=True)
        return Column(self.name, labels(distinct), codes)

    def as_numbers(self) -> "Column":
        """Integers, dates and durations as numbers, however few they are. Any other column stays as it is."""
        if self.numbers is not None or self.exact is None or self.exact.dtype.kind == "b":
            return self
        return self._of_exact_numbers(self.name, self.exact, ~self.missing)

    def take(self, rows: np.ndarray | slice) -> "Column":
        """The same column for some of the rows. It holds nothing of the others, not even their labels."""
        exact = None if self.exact is None else self.exact[rows]
        if self.categories is None or self.codes is None:
            return Column(self.name, numbers=np.asarray(self.numbers)[rows], exact=exact)
        codes = self.codes[rows]
        kept = np.unique(codes[codes >= 0])
        codes = np.where(codes < 0, -1, np.searchsorted(kept, codes)).astype(np.int32)
        categories = [self.categories[code] for code in kept]
        ranks = self.ranks[kept]
        former = {name: rank for name, rank in self.former_ranks.items() if rank in ranks}
        return Column(self.name, categories, codes, None, exact, ranks, self.n_ranks, former)

    def to_numpy(self) -> np.ndarray:
        """The values, in their own type where that is known; None, NaN or NaT where missing."""
        if self.exact is not None:
            gap = np.array(None, self.exact.dtype if self.exact.dtype.kind in "Mm" else object)
            return np.where(self.missing, gap, self.exact) if self.missing.any() else self.exact.copy()
        if self.numbers is not None:
            return self.numbers.copy()
        return np.array([*(self.categories or []), None], object)[self.codes]

    @classmethod
    def _of_objects(cls, name: str, objects: np.ndarray) -> "Column":
        """Python's numbers, dates and durations are read as NumPy's; anything else is a label."""
        first = next((item for item in objects if not is_missing(item)), None)
        kinds = (Real | Decimal, datetime.date | np.datetime64, datetime.timedelta)
        kind = next((kind for kind in kinds if isinstance(first, kind) and not isinstance(first, bool)), None)
        if kind is None or not all(is_missing(item) or isinstance(item, kind) for item in objects):
            return cls._of_labels(name, objects)
        items = [None if is_missing(item) else item for item in objects]
        present = np.array([item is not None for item in items])
        if kind is datetime.timedelta:
            return cls._of_exact(name, np.array(items, "m8[us]"), present)
        if kind is kinds[1]:
            local = [
                each.replace(tzinfo=None) if isinstance(each, datetime.datetime) else each for each in items
            ]
            return cls._of_exact(name, np.array(local, "M8[us]"), present)
        if not all(item is None or _is_integer(item) for item in items):
            return cls._of_floats(name, np.array(items, np.float64))
        try:
            return cls._of_exact(name, np.array([int(item or 0) for item in items], np.int64), present)
        except OverflowError:  # such long integers can only be identifiers
            return cls._of_labels(name, objects)

    @classmethod
    def _of_floats(cls, name: str, numbers: np.ndarray) -> "Column":
        present = ~np.isnan(numbers)
        known = numbers[present]
        # A gap turns a column of integers into floats in most libraries.
        if not present.all() and ((np.floor(known) == known) & (abs(known) < 2**53)).all():
            return cls._of_exact(name, np.nan_to_num(numbers).astype(np.int64), present)
        return cls(name, numbers=numbers)

    @classmethod
    def _of_exact(cls, name: str, values: np.ndarray, present: np.ndarray) -> "Column":
        """Integers, dates or durations."""
        distinct, kind = np.unique(values[present]), values.dtype.kind
        if 0 < len(distinct) <= MAX_LABELS or (kind in "iu" and _are_clusters(name, distinct, present.sum())):
            codes = np.where(present, np.searchsorted(distinct, values), -1).astype(np.int32)
            return cls(name, labels(distinct), codes, exact=values.copy())
        return cls._of_exact_numbers(name, values, present)

    @classmethod
    def _of_exact_numbers(cls, name: str, values: np.ndarray, present: np.ndarray) -> "Column":
        kind = values.dtype.kind
        numbers = as_years(values) if kind == "M" else values / (np.timedelta64(1, "s") if kind == "m" else 1)
        return cls(name, numbers=np.where(present, numbers, np.nan), exact=values.copy())

    @classmethod
    def _of_labels(cls, name: str, values: np.ndarray, order: list[Any] | None = None) -> "Column":
        items = values.tolist()
        try:
            distinct = dict.fromkeys(items)
        except TypeError:  # lists and the like cannot be hashed
            items = [None if is_missing(item) else str(item) for item in items]
            distinct = dict.fromkeys(items)
        if len(distinct) > _MAX_SORTED and order is None and set(map(type, distinct)) <= {str, type(None)}:
            # Texts to hover over, for which no legend needs an order.
            categories = [text for text in distinct if text is not None]
            code_of = dict(zip(categories, itertools.count()))
        else:
            text_of = {item: label(item) for item in distinct if not is_missing(item)}
            categories = _in_order(set(text_of.values()), order)
            code_of_text = dict(zip(categories, itertools.count()))
            code_of = {item: code_of_text[text] for item, text in text_of.items()}
        codes = np.fromiter(map(code_of.get, items, itertools.repeat(-1)), np.int32, len(items))
        return cls(name, categories, codes, exact=values.copy() if values.dtype.kind == "b" else None)


def one_dimensional(values: Any, name: str) -> np.ndarray:
    """An array of whatever type fits, with None for a masked value."""
    values = without_tensors(values)
    if sparse.issparse(values):
        values = values.toarray()
    elif isinstance(values, list | tuple):
        values = _from_list(values)
    elif np.ma.isMaskedArray(values):
        values = np.where(values.mask, np.array(None), values.data)
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"{name} must have one value for each row, but has shape {array.shape}.")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _from_list(items: Sequence[Any]) -> np.ndarray:
    """NumPy would pad every text to the longest, and round long integers that stand beside a NaN."""
    types = set(map(type, items))
    if np.ndarray in types:
        items = [item[()] if isinstance(item, np.ndarray) else item for item in items]
        types = set(map(type, items))
    if all(issubclass(kind, Real | np.bool_) for kind in types):
        array = np.array(items)
        if array.dtype.kind != "f" or not any(issubclass(kind, Integral) for kind in types):
            return array
    return _objects(items)


def _objects(items: Sequence[Any]) -> np.ndarray:
    return np.fromiter(items, object, len(items))


def _is_integer(number: Any) -> bool:
    return isinstance(number, Integral) or (isinstance(number, Decimal) and number.as_tuple().exponent == 0)


def _are_clusters(name: str, distinct: np.ndarray, n_rows: int) -> bool:
    """Whether many integers number groups: they repeat, and are named so or run on from −1, 0 or 1."""
    if not 0 < len(distinct) <= min(_MAX_CLUSTERS, n_rows / 2) or _QUANTITY.search(name):
        return False
    low, high = int(distinct[0]), int(distinct[-1])
    return bool(_GROUPING.search(name)) or (low in (-1, 0, 1) and len(distinct) > 0.95 * (high - low))


def _in_order(texts: set[str], order: list[Any] | None) -> list[str]:
    """The texts of the labels, in the order given or else in the natural one."""
    if order is not None:
        rank = {label(item): place for place, item in enumerate(order)}
        return sorted(texts, key=lambda text: (rank.get(text, len(rank)), text))
    return sorted(sorted(texts), key=int if all(map(_INTEGER.fullmatch, texts)) else natural_key)


def natural_key(text: str) -> list[Any]:
    """By which "x10" follows "x9"."""
    return [int(part) if place % 2 else part for place, part in enumerate(_DIGITS.split(text))]


def _category_order(series: nw.Series[Any]) -> list[Any] | None:
    native = series.to_native()
    if series.implementation.is_pyarrow():
        return native.combine_chunks().dictionary.to_pylist()
    if series.implementation.is_polars() and series.dtype == nw.Categorical:
        return None  # it has no order of its own, and sorts as text
    return list(native.dtype.categories) if hasattr(native.dtype, "categories") else None
