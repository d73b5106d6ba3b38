"""Arrays of every kind: NumPy, lists, tensors, memory maps, SciPy sparse and Dask."""

import functools
import math
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.inputs.columns.column import is_missing
from tsnewidget.inputs.conversion import index_of
from tsnewidget.inputs.tables.table import Table, counted
from tsnewidget.inputs.tensors import without_tensors


class ArrayTable(Table):
    def __init__(self, X: Any, features: Any, shown: Collection[Any] = ()) -> None:
        self.source, self.index = as_array(X), index_of(X)
        shape = (0, 0) if self.source.shape == (0,) else self.source.shape
        if len(shape) < 2:
            raise ValueError(
                f"X has shape {shape}, but must have a row for each item and a column for each feature. "
                "Reshape your data with X.reshape(-1, 1) if it is one feature, "
                "or with X.reshape(1, -1) if it is one item (n_samples=1)."
            )
        self._width = math.prod(shape[1:])
        self.features = None if features is None else _column_numbers(features, self._width)
        self.shape = shape[0], self._width if features is None else len(self.features)
        self.summary = counted(self.shape[1], "feature")
        if len(shape) > 2:
            self.summary += f" ({' × '.join(map(str, shape[1:]))}, flattened)"

    @functools.cached_property
    def matrix(self) -> Any:
        matrix = self.source if self.source.ndim == 2 else self.source.reshape(self.n_rows, self._width)
        return matrix if self.features is None else matrix[:, self.features]

    @property
    def stored(self) -> Any:
        return self.source

    def detach(self) -> None:
        if not is_out_of_core(self.source):
            self.source = self.source.copy()
            vars(self).pop("matrix", None)  # it may be a view of the caller's

    @functools.cached_property
    def feature_names(self) -> list[str]:
        return [self.column_label(position) for position in range(self.shape[1])]

    def column_label(self, position: int) -> str:
        return f"column {position if self.features is None else self.features[position]}"


def is_dask(X: Any) -> bool:
    return hasattr(X, "map_blocks") and hasattr(X, "rechunk")


def is_out_of_core(X: Any) -> bool:
    return is_dask(X) or (isinstance(X, np.memmap) and X.filename is not None)


def as_array(X: Any) -> Any:
    """`X` as a NumPy, CSR or Dask array of real numbers, without a copy where it already is one."""
    X = without_tensors(X)
    if isinstance(X, list | tuple) and X and all(map(sparse.issparse, X)):
        X = sparse.vstack([row.reshape(1, -1) for row in X])
    if sparse.issparse(X):
        X = sparse.csr_array(X) if X.ndim == 2 else X.toarray()
    elif is_dask(X):
        X = X.copy().compute_chunk_sizes() if np.isnan(X.shape).any() else X
    elif np.ma.isMaskedArray(X):
        X = np.asarray(np.ma.filled(X.astype(np.float64), np.nan) if np.ma.is_masked(X) else X.data)
    elif not isinstance(X, np.memmap):
        X = _from_rows(X)
    if X.dtype.name.startswith(("bfloat", "float8")):  # JAX's and TensorFlow's
        X = X.astype(np.float32)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported. Pass the real and imaginary parts as separate columns.")
    if X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold numbers, but its type is {X.dtype}.")
    return X


def as_dense(block: Any) -> np.ndarray:
    block = block.compute() if is_dask(block) else block
    return block.toarray() if sparse.issparse(block) else np.asarray(block)


def _from_rows(X: Any) -> Any:
    if isinstance(X, str | bytes | dict | set) or not (hasattr(X, "__len__") or hasattr(X, "__array__")):
        raise TypeError(
            f"X must be an array, a data frame, a sparse matrix or an AnnData, but is a {type(X).__name__}."
        )
    try:
        array = np.asarray(X)
    except ValueError:
        raise _ragged(X) from None
    if array.dtype.names:
        raise ValueError("X is a structured array. Pass pandas.DataFrame(X), which keeps its column names.")
    if array.dtype.kind == "O" and array.ndim == 1 and any(hasattr(row, "__len__") for row in array):
        return as_array(list(array))
    return _from_objects(array) if array.dtype.kind in "OUST" and array.ndim > 1 else array


def _ragged(rows: Any) -> ValueError:
    shapes = [np.shape(np.array(row, object)) if not is_missing(row) else None for row in rows]
    if None in shapes:
        return ValueError(f"X has a missing value in place of row {shapes.index(None)}.")
    odd = next((row for row, shape in enumerate(shapes) if shape != shapes[0]), None)
    detail = (
        "its rows nest unevenly" if odd is None else f"row 0 has shape {shapes[0]}, row {odd} {shapes[odd]}"
    )
    return ValueError(f"X is ragged: {detail}. Every row needs the same number of values.")


def _from_objects(array: np.ndarray) -> np.ndarray:
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError):
        pass
    numbers = np.empty(array.shape)
    for place, item in np.ndenumerate(array):
        try:
            numbers[place] = np.nan if is_missing(item) else float(item)
        except (TypeError, ValueError) as error:
            raise type(error)(
                f"X has {str(item)[:40]!r} in column {place[1]}, row {place[0]}, which is no number "
                f"({error}). A data frame can carry text beside the numbers."
            ) from None
    return numbers


def _column_numbers(features: Any, width: int) -> Any:
    try:
        return np.atleast_1d(
            np.arange(width)[features if isinstance(features, slice) else np.asarray(features)]
        ).tolist()
    except IndexError:
        raise ValueError(
            f"features={features!r} does not fit X, which has no column names. "
            f"Give numbers from 0 to {width - 1}."
        ) from None
