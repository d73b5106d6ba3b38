"""Data frames of any library that narwhals knows: pandas, Polars, Arrow and others."""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs.arrays import as_array
from tsnewidget.inputs.column import Column, is_missing
from tsnewidget.inputs.misreading import check_separator, numbers_as_text
from tsnewidget.inputs.roles import Role, role_of
from tsnewidget.inputs.row_numbers import row_numbers, told
from tsnewidget.inputs.table import Table, counted, listed, unknown_name


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """None if `X` is no data frame."""
    if hasattr(X, "to_dask_array"):
        raise TypeError(
            "A Dask frame would have to be loaded whole. Pass X.compute() if it fits in memory, "
            "or else X[features].to_dask_array(lengths=True)."
        )
    try:
        frame = nw.from_native(X, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise ValueError(f"The columns of a frame need different names. {error}") from None
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


class FrameTable(Table):
    def __init__(self, X: Any, features: Any, shown: Collection[str] = ()) -> None:
        frame = as_frame(X)
        assert frame is not None
        self._frame, self.source = frame, frame.to_native()
        self._keys = {str(key): key for key in frame.columns}  # pandas allows names of any type
        for key in frame.columns:
            if (other := self._keys[str(key)]) != key:
                raise ValueError(
                    f"The columns {key!r} and {other!r} have the same name as text. Rename one of them."
                )
        chosen = list(self._keys) if features is None else self._named(features)
        if len(frame) == 0:
            self.shape = 0, len(chosen)
            return
        roles = {name: role_of(self._series(name)) for name in chosen}
        self._used = self._choose(roles, shown) if features is None else self._insist(roles)
        self._vectors = [name for name in self._used if roles[name] is Role.VECTORS]
        self.features = [self._keys[name] for name in self._used]
        self._widths = [self._width(name) for name in self._used]
        self.shape = len(frame), sum(self._widths)
        self.note = f"{counted(self.shape[1], 'feature')}: {listed(self._used)}"
        if self.guess:
            self.note += f". {self.guess}"

    @classmethod
    def whole(cls, X: Any) -> "FrameTable":
        return cls(X, slice(None))

    def _series(self, name: str) -> nw.Series[Any]:
        return self._frame.get_column(self._keys[name])

    def _named(self, features: Any) -> list[str]:
        if isinstance(features, slice):
            return list(self._keys)[features]
        is_one = isinstance(features, str) or not hasattr(features, "__iter__")
        names = [str(name) for name in ([features] if is_one else features)]
        for name in names:
            if name not in self._keys:
                raise unknown_name(name, list(self._keys))
        return list(dict.fromkeys(names))

    def _choose(self, roles: dict[str, Role], shown: Collection[str]) -> list[str]:
        def having(role: Role) -> list[str]:
            return [name for name in roles if roles[name] is role and name not in shown]

        if vectors := having(Role.VECTORS):
            if len(vectors) > 1:
                raise ValueError(
                    f"X has several columns of vectors: {listed(vectors)}. "
                    f"Choose with features={vectors[0]!r}."
                )
            return vectors
        check_separator(list(roles))
        for name in having(Role.NUMBERS_AS_TEXT):
            raise numbers_as_text(self._series(name))
        numbers = having(Role.NUMBERS)
        left_out, doubted = row_numbers((name, self._series(name).to_numpy()) for name in numbers)
        if len(left_out) == len(roles):  # there is nothing else to map
            left_out, doubted = [], left_out
        self.guess = told(left_out, doubted)
        if roles and len(left_out) == len(numbers):
            kinds = [f"{listed(left_out)} (row numbers)"] if left_out else []
            others = [role for role in Role if role is not Role.NUMBERS and having(role)]
            kinds += [f"{listed(having(role))} ({role.value})" for role in others]
            kinds += (
                [f"{listed(named)} (named in color or hover)"]
                if (named := [n for n in roles if n in shown])
                else []
            )
            raise ValueError(
                f"X has no numeric column to use as a feature, only {'; '.join(kinds)}. "
                "Name some in features=, or, if it came from a file, check sep= and skiprows=."
            )
        return [name for name in numbers if name not in left_out]

    def _insist(self, roles: dict[str, Role]) -> list[str]:
        for name, role in roles.items():
            if role is Role.NUMBERS_AS_TEXT:
                raise numbers_as_text(self._series(name))
            if role is Role.OTHER:
                raise ValueError(
                    f"Column {name!r} cannot be a feature: it holds no numbers, but {role.value}."
                )
        return list(roles)

    def _width(self, name: str) -> int:
        return np.size(self._series(name).drop_nulls().head(1).to_list()[0]) if name in self._vectors else 1

    def _numbers(self, name: str) -> np.ndarray:
        """(n, width)."""
        values = self._series(name).to_numpy()
        try:
            if name in self._vectors:
                return as_array(values).reshape(self.n_rows, -1)
            if values.dtype.kind == "O":
                values = np.array([np.nan if is_missing(item) else item for item in values], np.float64)
            return as_array(values[:, None])
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {name!r} cannot be a feature. {error}") from None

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
            f"{name}[{place}]" if name in self._vectors else name
            for name, width in zip(self._used, self._widths, strict=True)
            for place in range(width)
        ]

    @property
    def matrix_names(self) -> list[str]:
        return self.feature_names

    @functools.cached_property
    def _others(self) -> list[str]:
        used = set(self._used)
        return [
            name
            for name in self._keys
            if name not in used and role_of(self._series(name)) is not Role.VECTORS
        ]

    @property
    def names(self) -> list[str]:
        return self._others + self.feature_names

    def column(self, name: Any) -> Column:
        if str(name) in self._keys:
            return Column.of(self._series(str(name)).to_native(), name)
        return super().column(name)

    def take(self, rows: np.ndarray) -> Any:
        return self._frame[np.asarray(rows)].to_native()

    def frame(self, columns: Mapping[str, np.ndarray]) -> Any:
        labels = {self._keys[name]: self._series(name) for name in self._others}
        ours = self._beside_labels(columns, labels)
        if self._frame.implementation.is_pandas_like():
            # Bare arrays, since pandas would align on the index, which may repeat.
            bare = {
                name: part.to_native().array if isinstance(part, nw.Series) else part
                for name, part in ours.items()
            }
            return type(self.source)(bare, index=self.source.index, copy=True)
        plain = {
            name: part.tolist() if isinstance(part, np.ndarray) and part.dtype == object else part
            for name, part in ours.items()
        }
        return nw.from_dict(plain, backend=self._frame.implementation).to_native()
