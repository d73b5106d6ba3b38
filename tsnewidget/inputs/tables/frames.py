"""Data frames of any library that narwhals knows: pandas, Polars, Arrow and others."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.column import MAX_LABELS, Column
from tsnewidget.inputs.columns.misreading import check_separator, numbers_as_text, vectors_as_text
from tsnewidget.inputs.columns.printed_vectors import DOUBTFUL
from tsnewidget.inputs.columns.roles import Role, numbers_the_rows, role_of
from tsnewidget.inputs.conversion import as_array, as_dense, as_frame, index_of, is_missing, without_tensors
from tsnewidget.inputs.tables.table import Table, counted, for_pandas, listed, unknown_name
from tsnewidget.inputs.tables.unused_categories import without_unused_categories

#: This many numeric columns are a set of features, and no mere notes beside a column of vectors.
_SET_OF_FEATURES = 5


class NoFeatures(ValueError):
    """A frame has no column to measure distances on."""


class FrameTable(Table):
    def __init__(self, X: Any, features: Any, shown: Collection[Any] = ()) -> None:
        """`shown` are the names that `color` and `hover` give."""
        frame = as_frame(X)
        assert frame is not None
        self._frame, self.source = frame, frame.to_native()
        self.index = index_of(self.source)
        self._keys = {_as_text(key): key for key in frame.columns}  # pandas allows names of any type
        for key in frame.columns:
            if (other := self._keys[_as_text(key)]) != key:
                raise ValueError(
                    f"The columns {key!r} and {other!r} have the same name as text. Rename one of them."
                )
        self.column_names = list(self._keys)
        chosen = list(self._keys) if features is None else self._listed(features)
        if len(frame) == 0:
            self.shape = 0, len(chosen)
            return
        self._roles = {name: role_of(self._series(name)) for name in chosen}
        if features is None:
            self._use(self._choose({name for each in shown for name in self._columns_named(each)}))
        else:
            self._use(self._insist(chosen))

    def _use(self, names: list[str]) -> None:
        self._used, self.features = names, [self._keys[name] for name in names]
        self.shape = len(self._frame), sum(map(self._width, names))
        self.summary = f"{counted(self.shape[1], 'feature')}: {listed(names)}"
        for cached in ("matrix", "feature_names", "other_names"):
            vars(self).pop(cached, None)

    def _leave_out(self, names: list[str], why: str) -> None:
        if names:
            self.remarks += (f"Left out {why}: {listed(names)}. Choose the columns with features=",)

    @classmethod
    def whole(cls, X: Any) -> "FrameTable":
        return cls(X, slice(None))

    def _series(self, name: str) -> nw.Series[Any]:
        return self._frame.get_column(self._keys[name])

    def _role(self, name: str) -> Role:
        if name not in self._roles:
            self._roles[name] = role_of(self._series(name))
        return self._roles[name][0]

    def _width(self, name: str) -> int:
        return self._roles[name][1]

    def _columns_named(self, name: Any) -> list[str]:
        """Of two-level names, one level will do: the upper, as in pandas, or else a lower."""
        if _as_text(name) in self._keys:
            return [_as_text(name)]
        levels = {text: key for text, key in self._keys.items() if isinstance(key, tuple)}
        start = name if isinstance(name, tuple) else (name,)
        upper = [text for text, key in levels.items() if key[: len(start)] == start or str(key) == name]
        return upper or [text for text, key in levels.items() if name in key]

    def named(self, name: Any) -> list[str]:
        return self._columns_named(name) or super().named(name)

    def _listed(self, features: Any) -> list[str]:
        if isinstance(features, slice):
            return list(self._keys)[features]
        is_one = isinstance(features, str) or not hasattr(features, "__iter__")
        is_one = is_one or (isinstance(features, tuple) and bool(self._columns_named(features)))
        names = []
        for name in [features] if is_one else features:
            if not (found := self._columns_named(name)):
                raise unknown_name(name, list(self._keys))
            names += found
        return list(dict.fromkeys(names))

    def _choose(self, shown: set[str]) -> list[str]:
        having = {role: [n for n in self._keys if self._role(n) is role and n not in shown] for role in Role}
        numbers, vectors = having[Role.NUMBERS], having[Role.VECTORS]
        counters = [name for name in numbers if numbers_the_rows(name, self._numbers(name)[:, 0], self.index)]
        if len(counters) == len(self._keys):  # there is nothing else to map
            counters = []
        numbers = [name for name in numbers if name not in counters]
        if not vectors:
            check_separator(list(self._keys))
        for name in having[Role.VECTORS_AS_TEXT]:
            # It may stay a label beside the column parsed from it, as may a pair beside real features.
            is_parsed = vectors and self._width(name) <= self._width(vectors[0])
            if not is_parsed and (self._width(name) > DOUBTFUL or len(numbers) < 2):
                raise vectors_as_text(self._series(name))
        if vectors:
            return self._choose_vectors(vectors, numbers + having[Role.NUMBERS_AS_TEXT])
        for name in having[Role.NUMBERS_AS_TEXT]:
            raise numbers_as_text(self._series(name))
        self._leave_out(counters, "as row numbers")
        if self._keys and not numbers:
            kinds = {role.value: having[role] for role in Role if role is not Role.NUMBERS}
            kinds = {"row numbers": counters, **kinds, "named in color or hover": sorted(shown)}
            found = "; ".join(f"{listed(names)} ({kind})" for kind, names in kinds.items() if names)
            raise NoFeatures(
                f"X has no numeric column to use as a feature, only {found}. "
                "Name some in features=, or, if it came from a file, check sep= and skiprows=."
            )
        return numbers

    def _choose_vectors(self, vectors: list[str], numbers: list[str]) -> list[str]:
        name, width = vectors[0], self._width(vectors[0])
        if len(vectors) > 1:
            raise ValueError(
                f"X has several columns of vectors: {listed(vectors)}. Choose with features={name!r}."
            )
        if len(numbers) >= min(width, _SET_OF_FEATURES):
            raise ValueError(
                f"X has vectors of {counted(width, 'number')} in {name!r}, and also "
                f"{counted(len(numbers), 'numeric column')}: {listed(numbers)}. "
                f"Choose with features={name!r}, or with a list of the columns to map."
            )
        self._leave_out(numbers, f"beside {name!r}")
        return vectors

    def _insist(self, names: list[str]) -> list[str]:
        for name in names:
            if (role := self._role(name)) is Role.NUMBERS_AS_TEXT:
                raise numbers_as_text(self._series(name))
            if role is Role.VECTORS_AS_TEXT:
                raise vectors_as_text(self._series(name))
            if role is Role.OTHER:
                raise ValueError(
                    f"Column {name!r} cannot be a feature: it holds no numbers, but {role.value}."
                )
        return names

    def _numbers(self, name: str) -> np.ndarray:
        """(n, width)."""
        values = self._series(name).to_numpy()
        try:
            if self._role(name) is Role.VECTORS:
                return as_dense(as_array(values)).reshape(self.n_rows, -1)
            if values.dtype.kind == "O":
                items = without_tensors([np.nan if is_missing(item) else item for item in values])
                values = np.array(items, np.float64)
            return as_array(values[:, None])
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} cannot be a feature. {error}") from None

    def leave_out_classes(self, color: Column) -> None:
        """The feature that holds the classes of `color`, however it spells them, if there is one.

        Left in, it would pull apart the very classes that the colours are there to judge.
        """
        if not (color.categories or (color.name in self._used and _are_few_and_whole(color.numbers))):
            return
        _, first, classes = np.unique(np.asarray(color.as_labels().codes), True, True)
        if self.shape[1] < 2 or not 1 < len(first) <= self.n_rows / 2:
            return
        sample, found = strided_rows(self.n_rows, 200), []
        for name in (name for name in self._used if self._role(name) is Role.NUMBERS):
            values = self._numbers(name)[:, 0]
            own = values[first]
            if np.array_equal(values[sample], own[classes[sample]]) and len(np.unique(own)) == len(own):
                found += [name] * np.array_equal(values, own[classes])
        found = [color.name] if color.name in found else found
        if len(found) == 1:  # where several features follow the classes, they are the data
            self._use([name for name in self._used if name not in found])
            self._leave_out(found, "as the classes of color")

    @functools.cached_property
    def matrix(self) -> np.ndarray:
        parts = [self._numbers(name) for name in self._used]
        return parts[0] if len(parts) == 1 else np.concatenate([part.T for part in parts]).T

    def detach(self) -> None:
        self._frame = self._frame.clone()
        self.source = self._frame.to_native()

    @functools.cached_property
    def feature_names(self) -> list[str]:
        return [
            f"{name}[{place}]" if self._role(name) is Role.VECTORS else name
            for name in self._used
            for place in range(self._width(name))
        ]

    @property
    def matrix_names(self) -> list[str]:
        return self.feature_names

    @functools.cached_property
    def other_names(self) -> list[str]:
        used = set(self._used)
        return [name for name in self._keys if name not in used and self._role(name) is not Role.VECTORS]

    def column(self, name: Any) -> Column:
        if str(name) in self._keys:
            return Column.of(self._series(str(name)).to_native(), name)
        return super().column(name)

    def take(self, rows: np.ndarray) -> Any:
        return without_unused_categories(self._frame[np.asarray(rows)].to_native())

    def _own_labels(self) -> dict[Any, Any]:
        keys = {name: self._keys[name] for name in self.other_names}
        # A result's columns have one level.
        return {name if isinstance(key, tuple) else key: self._series(name) for name, key in keys.items()}

    def frame(self, columns: Mapping[str, np.ndarray], assigned: Collection[Column] = ()) -> Any:
        ours = self._beside_labels(columns, assigned)
        if self._frame.implementation.is_pandas_like():
            return type(self.source)(for_pandas(ours), index=self.index, copy=True)
        plain = {
            name: part.tolist() if isinstance(part, np.ndarray) and part.dtype == object else part
            for name, part in ours.items()
        }
        return nw.from_dict(plain, backend=self._frame.implementation).to_native()


def _are_few_and_whole(numbers: Any) -> bool:
    return bool((np.floor(numbers) == numbers).all()) and len(np.unique(numbers)) <= MAX_LABELS


def _as_text(key: Any) -> str:
    if isinstance(key, tuple):  # read_csv calls a level that was left empty "Unnamed: 3_level_1"
        levels = [str(level) for level in key if level != "" and not str(level).startswith("Unnamed: ")]
        return " / ".join(levels)
    return str(key)
