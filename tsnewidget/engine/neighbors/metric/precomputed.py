"""Neighbours from distances that the caller gave: a full matrix, or a graph that lists some for each row."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.metrics import UNLISTED
from tsnewidget.engine.neighbors.top_k import EMPTY, least_keys, pack


class Precomputed:
    batch = 4096

    def __init__(self, distances: Any, k: int) -> None:
        self.k = k
        # Batches are sized by their work, which here also bounds their memory.
        self.work = 2_000.0 * (
            np.diff(distances.indptr).max() if sparse.issparse(distances) else distances.shape[1]
        )

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        keys = self._edges(rows, own) if sparse.issparse(rows) else _entries(rows, own)
        return least_keys(keys, own, self.k)

    def _edges(self, graph: Any, own: np.ndarray) -> np.ndarray:
        lengths = np.diff(graph.indptr)
        if not lengths.all():
            raise ValueError("Each row of the graph needs at least one distance, but one has none.")
        fillers = np.where(own >= 0, own, graph.indices[graph.indptr[:-1]])  # a new row has no number
        keys = pack(np.full((len(own), max(self.k, lengths.max())), UNLISTED, np.float32), fillers[:, None])
        keys[np.arange(keys.shape[1]) < lengths[:, None]] = pack(np.abs(graph.data), graph.indices)
        return keys


def _entries(matrix: np.ndarray, own: np.ndarray) -> np.ndarray:
    keys = pack(np.abs(matrix), np.arange(matrix.shape[1]))  # −0 would sort before 0
    members = np.flatnonzero(own >= 0)
    keys[members, own[members]] = EMPTY
    return keys
