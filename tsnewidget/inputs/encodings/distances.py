"""Precomputed distances: a full matrix, or a sparse graph of each row's nearest neighbours."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks, cached_height, strided_rows
from tsnewidget.engine.data import Data, distinct_rows, no_variation
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.inputs.encodings.dense import check_finite
from tsnewidget.inputs.encodings.float_range import scale_for, squashed
from tsnewidget.inputs.encodings.graph_copies import merged, points_of_rows
from tsnewidget.inputs.encodings.similarities import are_similarities
from tsnewidget.inputs.encodings.sparse import canonical
from tsnewidget.inputs.refusals import Label, RowError, first_where

#: Of a typical distance. `1 - similarity` and the dot-product shortcut leave this much on the diagonal.
_ROUNDING = 1e-2
#: Where all distances are tiny they leave more, though far less than similarities have there.
_MOST_ON_DIAGONAL = 0.1
_LEAST_TOLERANCE = 1e-3


@dataclasses.dataclass(frozen=True)
class DistanceEncoding:
    """Scales distances to the fitted rows, and keeps those to the distinct points."""

    scale: float
    #: None if all rows are distinct.
    first_rows: np.ndarray | None = None
    #: How far below zero rounding may leave a scaled distance.
    tolerance: float = _LEAST_TOLERANCE
    #: If rows of a graph were merged.
    point_of_row: np.ndarray | None = None

    @classmethod
    def _checked(cls, scale: float, diagonal: np.ndarray) -> "DistanceEncoding":
        """The diagonal must be zero but for rounding, and so shows how much of that there is."""
        row = int(np.abs(diagonal, dtype=np.float64).argmax())
        rounding = abs(float(diagonal[row])) * scale
        if rounding > _MOST_ON_DIAGONAL:
            if diagonal[row] < 0:
                raise _negative(diagonal[row], str(row), row)
            raise ValueError(
                f"X puts row {row} at a distance of {diagonal[row]:g} from itself, but metric='precomputed' "
                "needs zeros on the diagonal. Turn similarities into distances, as 1 - X does."
            )
        return cls(scale, tolerance=max(_LEAST_TOLERANCE, 4 * rounding))

    @classmethod
    def fit(cls, blocks: Blocks, label: Label) -> tuple["DistanceEncoding", Data]:
        if sparse.issparse(blocks.matrix):
            return cls._fit_graph(blocks.matrix, label)
        n, blocks = len(blocks), blocks.through(as_dense)
        low, high = check_finite(blocks, label)
        sample = np.asarray(blocks.take(strided_rows(n, 64)), np.float64)
        scale = scale_for(np.abs(sample).ravel(), max(high.max(), -low.min()))
        encoding = cls._checked(scale, as_dense(np.diag(blocks.matrix)))
        distances = encoding._scaled(blocks)
        # Rounding may leave copies a hair apart. With that same hair on the diagonal, their rows are equal.
        np.fill_diagonal(distances, np.inf)
        nearest = distances.min(axis=1)
        np.fill_diagonal(distances, np.where(nearest < _ROUNDING, nearest, 0))
        first_rows, point_of_row = distinct_rows(distances, blocks.threads)
        np.fill_diagonal(distances, 0)
        if len(first_rows) == 1:
            raise no_variation(n)
        if len(first_rows) < n:
            encoding = dataclasses.replace(encoding, first_rows=first_rows)
            distances = distances[np.ix_(first_rows, first_rows)]
        _check_zeros(distances)
        _check_direction(distances)
        return encoding, Data(distances, "precomputed", point_of_row)

    @classmethod
    def _fit_graph(cls, matrix: Any, label: Label) -> tuple["DistanceEncoding", Data]:
        edges = canonical(matrix, label)
        n = edges.shape[0]
        scale = scale_for(
            np.abs(edges.data[strided_rows(edges.nnz, 4096)]), np.abs(edges.data).max(initial=0)
        )
        encoding = cls._checked(scale, edges.diagonal())
        _check_not_connectivities(edges)
        edges = encoding._scaled(edges)
        to_others = edges.indices != np.repeat(np.arange(n), np.diff(edges.indptr))
        starts = np.append(0, np.cumsum(to_others))[edges.indptr].astype(edges.indptr.dtype)
        graph = sparse.csr_array((edges.data[to_others], edges.indices[to_others], starts), edges.shape)
        if not (degrees := np.diff(graph.indptr)).all():
            raise ValueError(
                f"The graph has too few neighbours: row {degrees.argmin()} has 0. Store some for each row "
                "(90 suit the usual perplexity), or pass similarities as affinities=, which needs none."
            )
        if not graph.data.any():
            raise no_variation(n)
        _check_direction(graph)
        point_of_row = points_of_rows(graph)
        if point_of_row.max() == n - 1:
            return encoding, Data(graph, "precomputed", point_of_row)
        data = Data(merged(graph, point_of_row), "precomputed", point_of_row)
        return dataclasses.replace(encoding, first_rows=data.row_of_point, point_of_row=point_of_row), data

    def encode(self, blocks: Blocks, label: Label) -> Any:
        """Distances from new rows to the points."""
        if sparse.issparse(blocks.matrix):
            distances = self._scaled(canonical(blocks.matrix, label))
            if self.point_of_row is not None:  # a point then comes once for each copy, so no row runs short
                parts = distances.data, self.point_of_row[distances.indices], distances.indptr
                return sparse.csr_array(parts, (distances.shape[0], self.point_of_row.max() + 1))
        else:
            blocks = blocks.through(as_dense)
            check_finite(blocks, label)
            distances = self._scaled(blocks)
        return distances if self.first_rows is None else distances[:, self.first_rows]

    def _scaled(self, given: Blocks | sparse.csr_array) -> Any:
        """A float32 copy, in which what rounding left below zero is above it."""
        if isinstance(given, Blocks):
            width = given.matrix.shape[1]
            distances = values = given.stack(self._scaled_values, cached_height(width), width)
        else:
            values = self._scaled_values(given.data)
            distances = sparse.csr_array((values, given.indices, given.indptr), given.shape)
        least = -self.tolerance
        if values.min(initial=0) < least and (found := first_where(distances, lambda x: x < least, str)):
            raise _negative(found[0] / self.scale, *found[1:])
        np.abs(values, out=values)
        return distances

    def _scaled_values(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            return squashed(np.multiply(values, self.scale, dtype=np.float64)).astype(np.float32)


def _check_zeros(distances: np.ndarray) -> None:
    """Refuse a graph that was made dense. A true zero joins two rows that are as far from all others."""
    rows = strided_rows(len(distances), 64)
    false_zeros = 0
    for row in rows:
        twins = np.flatnonzero(distances[row] == 0)
        some = distances[twins[strided_rows(len(twins), 16)]]
        are_unlike = np.abs(some - distances[row]).sum(axis=1) > distances[row].sum() / 4
        false_zeros += len(twins) > max(3, len(distances) / 10) and are_unlike.mean() > 0.5
    if 2 * false_zeros > len(rows):
        raise ValueError(
            "X puts many rows at distance 0 from rows that are unlike them. If 0 stands for 'no neighbour', "
            "pass scipy.sparse.csr_array(X); if it stands for 'not similar', pass distances instead."
        )


def _check_direction(distances: Any) -> None:
    if are_similarities(distances):
        raise ValueError(
            "X looks like similarities: its largest values join the rows that are most alike. Pass it as "
            "affinities= in place of metric='precomputed', or turn them into distances, as 1 - X does."
        )


def _check_not_connectivities(edges: sparse.csr_array) -> None:
    """The graphs of UMAP and scanpy give each row's nearest neighbour the weight 1, and the others less."""
    n, values = edges.shape[0], edges.data
    if not edges.nnz or values.max() > 1 + 1e-6 or np.mean(values > 1 - 1e-6) > 0.5:
        return
    if (edges.max(axis=1).toarray() > 1 - 1e-6).mean() > 0.95 and edges.nnz < 0.9 * n * (n - 1):
        if abs(edges - edges.T).max() > 1e-6:  # as the distances to each row's nearest would be
            return
        raise ValueError(
            "X looks like the connectivities of scanpy or UMAP, which are similarities: each row's largest "
            "is 1. Pass affinities='precomputed' in place of metric='precomputed', which takes distances."
        )


def _negative(value: float, column: str, row: int) -> RowError:
    return RowError(
        f"Negative values in data: X has {value:g} in column {column}, row ",
        row,
        ", but metric='precomputed' takes distances. Turn similarities into distances, as 1 - X does.",
    )
