"""Distances in the units of the caller's metric, where the engine's are scaled, squared or reduced."""

from typing import Any

import numpy as np

from tsnewidget.engine.blocks import cached_height
from tsnewidget.engine.data import Data
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.inputs.encodings.dense import ANGULAR, DenseEncoding
from tsnewidget.inputs.encodings.sparse import SparseEncoding, nonzeros
from tsnewidget.inputs.new_rows import Reader
from tsnewidget.inputs.tables.table import Table

_SPARSE_HEIGHT = 16_384


def in_units(squared: np.ndarray, encoding: Any, data: Data) -> np.ndarray:
    """From what a search of `data` gives."""
    distances = np.sqrt(squared, dtype=np.float64)
    if data.is_network:  # which has no distances
        return distances
    if not isinstance(data.metric, str):
        return data.metric.in_units(distances)
    distances /= encoding.scale
    return distances**2 / 2 if getattr(encoding, "metric", None) in ANGULAR else distances


def distances_to(
    matrix: Any, fitted: Table, rows: np.ndarray, squared: np.ndarray, reader: Reader, data: Data
) -> np.ndarray:
    """From each row of `matrix` to its one of `rows` in `fitted`, which the engine found `squared` away.

    All features count, also those that the map leaves out as constant or minor: a novel row may differ in
    nothing else.
    """
    encoding = reader.encoding
    # The others leave nothing out; and what filled the fitted rows' gaps is known only to the engine.
    if not isinstance(encoding, DenseEncoding | SparseEncoding) or fitted.gaps is not None:
        return in_units(squared, encoding, data)
    width, parts = matrix.shape[1], []
    height = _SPARSE_HEIGHT if isinstance(encoding, SparseEncoding) else cached_height(width)
    for start in range(0, len(rows), height):
        pair = map(
            reader.numbers, (matrix[start : start + height], fitted.matrix[rows[start : start + height]])
        )
        if isinstance(encoding, SparseEncoding):
            first, second = (encoding.measured(nonzeros(each, str)) for each in pair)
        else:
            first, second = (encoding.measured(as_dense(each)) for each in pair)
        gaps = first - second
        if encoding.metric == "manhattan":
            parts.append(abs(gaps).sum(axis=1))
            continue
        squares = (gaps * gaps).sum(axis=1)
        if encoding.metric == "correlation":  # sparse rows are not centred
            squares = np.maximum(squares - gaps.sum(axis=1) ** 2 / width, 0)
        parts.append(squares / 2 if encoding.metric in ANGULAR else np.sqrt(squares))
    return np.concatenate(parts)
