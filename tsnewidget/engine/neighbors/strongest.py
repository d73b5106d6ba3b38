"""Neighbours in a graph of similarities: the other ends of each row's strongest edges."""

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.threads import Threads

_BLOCK_EDGES = 200_000


def strongest(
    graph: sparse.csr_array, k: int, threads: Threads, report: Report | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, k) columns and their weights, strongest first. A short row ends in weights of 0."""
    n = graph.shape[0]
    columns, weights = np.zeros((n, k), np.int32), np.zeros((n, k), np.float32)
    height = max(1, _BLOCK_EDGES * n // max(1, graph.nnz))

    def fill(start: int) -> None:
        block = graph[start : start + height]
        rows = np.repeat(np.arange(block.shape[0]), np.diff(block.indptr))
        ranks = np.arange(block.nnz) - block.indptr[rows]
        # Positive floats sort as their bits do.
        entries = np.argsort((rows << 32) - block.data.view(np.int32), kind="stable")[ranks < k]
        at = start + rows[entries], ranks[ranks < k]
        columns[at], weights[at] = block.indices[entries], block.data[entries]

    threads.map(fill, range(0, n, height), report)
    return columns, weights


def as_neighbors(columns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With squared distances that would give those weights. A short row is filled up with its own point."""
    lengths = 1 + np.log(weights.max()) - np.log(np.where(weights > 0, weights, weights.max()))
    return np.where(weights > 0, columns, np.arange(len(columns), dtype=np.int32)[:, None]), lengths
