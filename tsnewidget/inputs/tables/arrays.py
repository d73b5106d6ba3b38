"""Arrays of every kind: NumPy, lists, tensors, memory maps, SciPy sparse and Dask."""

import functools
import math
from typing import Any

import numpy as np

from tsnewidget.inputs.conversion import as_array, index_of, is_out_of_core
from tsnewidget.inputs.tables.table import Table, counted


class ArrayTable(Table):
    def __init__(self, X: Any, features: Any) -> None:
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
