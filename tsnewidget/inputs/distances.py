"""Precomputed distances: a full matrix, or a sparse graph of each row's nearest neighbours."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks, cached_height, strided_rows
from tsnewidget.engine.data import Data, no_variation
from tsnewidget.engine.identical import distinct_rows
from tsnewidget.inputs.dense import check_finite
from tsnewidget.inputs.refusals import RowError
from tsnewidget.inputs.scaling import scale_for, squashed
from tsnewidget.inputs.sparse_rows import canonical, row_of_entry
from tsnewidget.parameters import Parameters

#: The fewest that support a perplexity of 1.
MIN_NEIGHBORS = 3
#: Of a typical distance. `1 - similarity` and the dot-product shortcut leave this much on the diagonal.
_ROUNDING = 1e-2


def check_square(shape: tuple[int, int], parameters: Parameters) -> None:
    if shape[0] != shape[1]:
        raise ValueError(f"metric='precomputed' needs a square matrix of distances, but X has shape {shape}.")
    for name in ("standardize", "pca_components"):
        if getattr(parameters, name):
            raise ValueError(
                f"{name} needs the features, but metric='precomputed' gives only distances. Leave it out."
            )


@dataclasses.dataclass(frozen=True)
class DistanceEncoding:
    """Scales distances to the fitted rows, and keeps those to the distinct points."""

    scale: float
    #: None if all rows are distinct.
    first_rows: np.ndarray | None = None

    @classmethod
    def fit(cls, blocks: Blocks, label: Callable[[int], str]) -> tuple["DistanceEncoding", Data]:
        n = len(blocks)
        low, high = check_finite(blocks, label)
        if (low == 0).all() and (high == 0).all():
            raise no_variation(n)
        sample = np.asarray(blocks.take(strided_rows(n, 64)), np.float64)
        encoding = cls(scale_for(np.abs(sample).ravel(), max(high.max(), -low.min())))
        distances = encoding._scaled(blocks)
        row = int(distances.diagonal().argmax())
        if distances[row, row] > _ROUNDING:
            raise _not_distances(row, distances[row, row] / encoding.scale)
        # Rounding may leave copies a hair apart. With that same hair on the diagonal, their rows are equal.
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1)
        np.fill_diagonal(distances, np.where(nearest < _ROUNDING, nearest, 0))
        first_rows, point_of_row = distinct_rows(distances, blocks.threads)
        np.fill_diagonal(distances, 0)
        if len(first_rows) == 1:
            raise no_variation(n)
        if len(first_rows) < n:
            encoding, distances = cls(encoding.scale, first_rows), distances[np.ix_(first_rows, first_rows)]
        return encoding, Data(distances, "precomputed", point_of_row)

    @classmethod
    def fit_graph(cls, matrix: Any, label: Callable[[int], str]) -> tuple["DistanceEncoding", Data]:
        edges = canonical(matrix, label)
        n = edges.shape[0]
        encoding = cls(
            scale_for(np.abs(edges.data[strided_rows(edges.nnz, 4096)]), np.abs(edges.data).max(initial=0))
        )
        edges = encoding._scaled_graph(edges)
        row = int(edges.diagonal().argmax())
        if edges[row, row] > _ROUNDING:
            raise _not_distances(row, edges[row, row] / encoding.scale)
        to_others = edges.indices != np.repeat(np.arange(n), np.diff(edges.indptr))
        starts = np.append(0, np.cumsum(to_others))[edges.indptr].astype(edges.indptr.dtype)
        graph = sparse.csr_array((edges.data[to_others], edges.indices[to_others], starts), edges.shape)
        _check_degrees(graph, min(MIN_NEIGHBORS, n - 1))
        if not graph.data.any():
            raise no_variation(n)
        return encoding, Data(graph, "precomputed", np.arange(n))

    def encode(self, blocks: Blocks, label: Callable[[int], str]) -> Any:
        """Distances from new rows to the points."""
        if sparse.issparse(blocks.matrix):
            distances = self._scaled_graph(canonical(blocks.matrix, label))
        else:
            check_finite(blocks, label)
            distances = self._scaled(blocks)
        return distances if self.first_rows is None else distances[:, self.first_rows]

    def _scaled(self, blocks: Blocks) -> np.ndarray:
        width = blocks.matrix.shape[1]
        distances = blocks.stack(self._scaled_values, cached_height(width), width)
        if distances.min() < -_ROUNDING / 1000:
            row, column = np.unravel_index(np.argmax(distances < -_ROUNDING / 1000), distances.shape)
            raise _negative(distances[row, column] / self.scale, row, column)
        return np.abs(distances, out=distances)

    def _scaled_graph(self, edges: sparse.csr_array) -> sparse.csr_array:
        values = self._scaled_values(edges.data)
        if values.min(initial=0) < -_ROUNDING / 1000:
            entry = int(np.argmax(values < -_ROUNDING / 1000))
            raise _negative(edges.data[entry], row_of_entry(edges, entry), edges.indices[entry])
        return sparse.csr_array((np.abs(values), edges.indices, edges.indptr), edges.shape)

    def _scaled_values(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return squashed(np.multiply(values, self.scale, dtype=np.float64)).astype(np.float32)


def _check_degrees(graph: sparse.csr_array, least: int) -> None:
    degrees = np.diff(graph.indptr)
    if degrees.min() < least:
        raise RowError(
            "The graph has too few neighbours: row ",
            int(degrees.argmin()),
            f" has {degrees.min()}, and every row needs at least {least}. "
            "Store three times the perplexity for each: 90 for the usual 30.",
        )


def _negative(value: float, row: Any, column: Any) -> RowError:
    return RowError(
        f"Negative values in data: X has {value:g} in column {column}, row ",
        int(row),
        ", but metric='precomputed' takes distances. Turn similarities into distances, as 1 - X does.",
    )


def _not_distances(row: int, value: float) -> ValueError:
    return ValueError(
        f"X puts row {row} at a distance of {value:g} from itself, but metric='precomputed' needs zeros "
        "on the diagonal. If these are similarities, turn them into distances, as 1 - X does."
    )
