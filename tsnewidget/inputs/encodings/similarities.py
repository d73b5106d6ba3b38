"""Telling similarities from distances where the diagonal does not."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import strided_rows

_FEWEST_ROWS, _SAMPLE = 30, 200


def are_similarities(matrix: Any) -> bool:
    """Whether rows resemble the row of their largest entry, and not that of their smallest.

    Among distances it is the other way round: near rows are about as far from all others, and in a graph
    they share more neighbours. Data with no structure gives an even vote, and passes.
    """
    if matrix.shape[0] < _FEWEST_ROWS:
        return False
    lead = _lead_in_graph if sparse.issparse(matrix) else _lead
    votes = np.array([lead(matrix, row) for row in strided_rows(matrix.shape[0], _SAMPLE)])
    return bool((votes > 0).sum() > max(len(votes) / 2, 4 * (votes < 0).sum(), _FEWEST_ROWS - 5))


def are_distances(edges: sparse.csr_array) -> bool:
    """Whether a matrix with no diagonal holds all distances, or those to each row's k nearest.

    Other graphs pass: among hubs and leaves, shared neighbours say nothing of what a weight means.
    """
    rows = strided_rows(edges.shape[0], _SAMPLE)
    corner = edges[rows][:, rows].toarray()
    corner = np.maximum(corner, corner.T)  # it may be half filled
    values = corner[corner > 0]
    if len(values) < 0.9 * len(rows) * (len(rows) - 1):
        lengths = np.diff(edges.indptr)
        return bool(np.mean(lengths == lengths.max()) > 0.9) and are_similarities(-edges)
    # Any values that are much alike obey the triangle inequality.
    can_tell = len(rows) >= 10 and values.max() > 3 * values.min()
    is_metric = can_tell and all((corner <= 1.001 * (row[:, None] + row)).all() for row in corner)
    return are_similarities(-corner) or (is_metric and not are_similarities(corner))


def _lead(matrix: np.ndarray, row: int) -> float:
    """By how much the row correlates better with that of its largest entry, less a margin for noise."""
    others = np.delete(np.arange(len(matrix)), row)
    ends = others[[matrix[row, others].argmax(), matrix[row, others].argmin()]]
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant row has no vote
        _, largest, smallest = np.corrcoef(np.delete(matrix[[row, *ends]], [row, *ends], axis=1))[0]
    return largest - smallest - 0.2


def _lead_in_graph(graph: Any, row: int) -> float:
    """How many more neighbours the row shares with those of its largest entries."""

    def entries(row: int) -> slice:
        return slice(graph.indptr[row], graph.indptr[row + 1])

    values, own = graph.data[entries(row)], graph.indices[entries(row)]

    def shared(ends: np.ndarray) -> float:
        return np.mean([np.isin(graph.indices[entries(end)], own).sum() for end in ends])

    ordered, count = own[np.argsort(values)], min(3, len(own) // 2)
    return 0 if len(np.unique(values)) < 2 else shared(ordered[-count:]) - shared(ordered[:count])
