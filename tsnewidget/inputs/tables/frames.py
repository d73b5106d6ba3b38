"""Data frames of any library that narwhals knows: pandas, Polars, Arrow and others."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.column import MAX_LABELS, Column
from tsnewidget.inputs.columns.misreading import (
    check_categories,
    check_separator,
    numbers_as_text,
    vectors_as_text,
)
from tsnewidget.inputs.columns.printed_vectors import DOUBTFUL
from tsnewidget.inputs.columns.roles import Role, are_whole, looks_measured, numbers_the_rows, role_of
from tsnewidget.inputs.columns.unlike_units import are_unlike
from tsnewidget.inputs.conversion import as_array, as_dense, as_frame, index_of, is_missing, without_tensors
from tsnewidget.inputs.tables.table import Coded, Table, counted, for_pandas, listed, unknown_name
from tsnewidget.inputs.tables.unused_categories import without_unused_categories

#: A column that fewer of the rows have would be mostly made up.
_LEAST_KNOWN = 1 / 4
#: This many numeric columns are a set of features, and no mere notes beside a column of vectors.
_SET_OF_FEATURES = 5


class NoFeatures(ValueError):
    """A frame has no column to measure distances on."""


class FrameTable(Table):
    matrix_names: list[str]

    def __init__(
        self,
        X: Any,
        features: Any,
        shown: Collection[Any] = (),
        no_features: Collection[Any] = (),
        coded: Coded | None = None,
    ) -> None:
        """Without `features`, the names that are `shown` by `color` and `hover` are left out, and so without
        a word are `no_features`. `coded` is that of the fitted rows, or empty to take only numbers.
        """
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
            self._use(self._choose(self._all_named(shown), self._all_named(no_features)))
        else:
            self.coded = self._coded_among(chosen) if coded is None else coded
            self._use(self._insist(chosen))

    def _use(self, names: list[str]) -> None:
        self._used, self.features = names, [self._keys[name] for name in names]
        self.matrix_names = [
            f"{name}[{place}]" if self._role(name) is Role.VECTORS else name
            for name in names
            for place in range(self._width(name))
        ]
        self.shape = len(self._frame), len(self.matrix_names)
        self.summary = f"{counted(self.shape[1], 'feature')}: {listed(names)}"
        if counts := [f"{len(labels)} in {name!r}" for name, labels in self.coded.items() if labels]:
            self.summary += f". Categories: {_first_few(counts)}"
        for cached in ("matrix", "feature_names", "other_names"):
            vars(self).pop(cached, None)

    def _leave_out(self, names: list[str], why: str) -> None:
        if names:
            self.left_out += (f"{why}: {listed(names)}",)

    @classmethod
    def whole(cls, X: Any) -> "FrameTable":
        return cls(X, slice(None), coded={})

    def _series(self, name: str) -> nw.Series[Any]:
        return self._frame.get_column(self._keys[name])

    def _role(self, name: str) -> Role:
        if name not in self._roles:
            self._roles[name] = role_of(self._series(name))
        return self._roles[name][0]

    def _width(self, name: str) -> int:
        return 1 if name in self.coded else self._roles[name][1] or 1

    def _columns_named(self, name: Any) -> list[str]:
        """Of two-level names, one level will do: the upper, as in pandas, or else a lower."""
        if _as_text(name) in self._keys:
            return [_as_text(name)]
        levels = {text: key for text, key in self._keys.items() if isinstance(key, tuple)}
        start = name if isinstance(name, tuple) else (name,)
        upper = [text for text, key in levels.items() if key[: len(start)] == start or str(key) == name]
        return upper or [text for text, key in levels.items() if name in key]

    def _all_named(self, names: Collection[Any]) -> set[str]:
        return {name for each in names for name in self._columns_named(each)}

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

    def _choose(self, shown: set[str], others: set[str]) -> list[str]:
        free = [name for name in self._keys if name not in shown and name not in others]
        having = {role: [name for name in free if self._role(name) is role] for role in Role}
        numbers, vectors = having[Role.NUMBERS], having[Role.VECTORS]
        counters = [name for name in numbers if self._counts_rows(name)]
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
        named = [
            name for name in self._keys if name in shown - others and self._series(name).dtype.is_numeric()
        ]
        self._leave_out([name for name in named if not self._counts_rows(name)], "as color or hover")
        if vectors:
            return self._choose_vectors(vectors, numbers + having[Role.NUMBERS_AS_TEXT])
        for name in having[Role.NUMBERS_AS_TEXT]:
            raise numbers_as_text(self._series(name))
        self._leave_out(counters, "as row numbers")
        self._leave_out(
            [name for name in having[Role.OTHER] if looks_measured(self._series(name))], "as text"
        )
        if self._keys and not numbers:
            kinds = {role.value: having[role] for role in Role if role is not Role.NUMBERS}
            kinds = {"row numbers": counters, **kinds, "named in color or hover": sorted(shown)}
            found = "; ".join(f"{listed(names)} ({kind})" for kind, names in kinds.items() if names)
            raise NoFeatures(
                f"X has no numeric column to use as a feature, only {found}. "
                "Name some in features=, or, if it came from a file, check sep= and skiprows=."
            )
        return numbers

    def _counts_rows(self, name: str) -> bool:
        return numbers_the_rows(name, self._numbers(name)[:, 0], self.index)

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

    def _coded_among(self, names: list[str]) -> Coded:
        coded = {}
        for name in (name for name in names if self._role(name) is Role.OTHER):
            coded[name] = sorted(self.column(name).as_numbers().categories or [])
            check_categories(self._series(name), coded[name])
        return coded

    def _insist(self, names: list[str]) -> list[str]:
        for name in (name for name in names if name not in self.coded):
            if (role := self._role(name)) is Role.NUMBERS_AS_TEXT:
                raise numbers_as_text(self._series(name))
            if role is Role.VECTORS_AS_TEXT:
                raise vectors_as_text(self._series(name))
            if role is Role.OTHER and not self.column(name).missing.all():
                raise ValueError(f"Column {name!r} must hold numbers, but holds {role.value}.")
        return names

    def _codes(self, name: str) -> np.ndarray:
        """A date's year, or a label's place among those that are `coded`; past their end for any other."""
        column, labels = self.column(name), self.coded[name]
        if labels:
            column, code_of = column.as_labels(), {label: code for code, label in enumerate(labels)}
            codes = [code_of.get(label, len(labels)) for label in column.categories or []]
            return np.array([*codes, np.nan])[column.codes]
        if column.missing.all():
            return np.full(len(column), np.nan)
        if (numbers := column.as_numbers().numbers) is None:
            raise ValueError(f"Column {name!r} must hold dates, as it did in the fitted rows.")
        return numbers

    def _numbers(self, name: str) -> np.ndarray:
        """(n, width), with NaN for a gap."""
        if name in self.coded:
            return self._codes(name)[:, None]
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

    def has_unlike_units(self) -> bool:
        if Role.VECTORS in map(self._role, self._used):  # one is a series, however short
            return False
        others = [name for name in self._used if name in self.coded or _is_boolean(self._series(name))]
        return are_unlike(self._used, set(others), self._numbers)

    def count_gaps(self) -> None:
        """Say what will be filled, or refuse a column of which too little is known."""
        missing, names = np.isnan(self.matrix), self.matrix_names
        counts = missing.sum(axis=0)
        if not counts.any():
            return
        if (known := self.n_rows - counts.max()) < _LEAST_KNOWN * self.n_rows:
            raise ValueError(
                f"Column {names[counts.argmax()]!r} has a value in only {known:,} of {self.n_rows:,} rows, "
                "which is too few to fill its gaps. Drop it, or leave it out of features=."
            )
        self.gaps = missing.sum(axis=1)
        each = [f"{counts[at]:,} in {names[at]!r}" for at in np.argsort(-counts, kind="stable") if counts[at]]
        self.remarks += (f"Filled {counted(int(counts.sum()), 'gap')} from similar rows: {_first_few(each)}",)
        if empty := int((self.gaps == len(names)).sum()):
            self.remarks += (f"Placed {counted(empty, 'row')} at random, for having no value at all",)

    def keywords_for(self, rows: np.ndarray) -> dict[str, Any]:
        """These rows may all lack some feature, and would alone be judged otherwise for their units."""
        features = self.features
        if self.gaps is not None:
            shares = (np.mean(~np.isnan(self._numbers(name)[rows]), axis=0).min() for name in self._used)
            features = [key for key, share in zip(features, shares, strict=True) if share >= _LEAST_KNOWN]
        return {"features": features or self.features, "standardize": self.is_standardized}

    @functools.cached_property
    def feature_names(self) -> list[str]:
        return [name for name in self.matrix_names if name not in self.coded]

    def values(self) -> np.ndarray:
        if not self.coded:
            return self.matrix
        return self.matrix[:, [name not in self.coded for name in self.matrix_names]]

    @functools.cached_property
    def other_names(self) -> list[str]:
        used = set(self._used) - self.coded.keys()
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


def _first_few(parts: list[str]) -> str:
    return ", ".join(parts[:5]) + f" and more in {counted(len(parts) - 5, 'other column')}" * (len(parts) > 5)


def _is_boolean(series: nw.Series[Any]) -> bool:
    """With a gap, pandas holds them as objects."""
    return not series.dtype.is_numeric() and isinstance(next(iter(series.drop_nulls()), 0), bool | np.bool_)


def _are_few_and_whole(numbers: Any) -> bool:
    return are_whole(numbers) and len(np.unique(numbers)) <= MAX_LABELS


def _as_text(key: Any) -> str:
    if isinstance(key, tuple):  # read_csv calls a level that was left empty "Unnamed: 3_level_1"
        levels = [str(level) for level in key if level != "" and not str(level).startswith("Unnamed: ")]
        return " / ".join(levels)
    return str(key)
