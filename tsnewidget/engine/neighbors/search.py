"""Exact neighbours by blocks of distances."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget.engine.threads import Progress, Threads, serial_blas, silent
from tsnewidget.parameters import Parameters

if TYPE_CHECKING:
    from tsnewidget.engine.data import Data


class Neighbors(NamedTuple):
    order: np.ndarray
    indices: np.ndarray
    distances: np.ndarray


class NeighborSearch:
    def __init__(self, data: "Data", parameters: Parameters, threads: Threads) -> None:
        self._data, self._threads = data, threads
        self._found: Neighbors | None = None

    def nearest(self, k: int, progress: Progress = silent) -> Neighbors:
        width = 48
        while width < k:
            width *= 2
        width = min(width, self._data.max_neighbors)
        if self._found is None or self._found.indices.shape[1] != width:
            indices, distances = self._search(self._data.points, width, progress, own=True)
            order = self._order()
            position = np.argsort(order).astype(np.int32)
            self._found = Neighbors(order, position[indices[order]], distances[order])
        return self._found

    def query(self, points: Any, k: int, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        return self._search(points, k, progress, own=False)

    def _order(self) -> np.ndarray:
        points = self._data.points
        everyone = np.arange(points.shape[0])
        if sparse.issparse(points) or self._data.metric == "precomputed":
            return everyone

        def split(members: np.ndarray) -> np.ndarray:
            if len(members) <= 32:
                return members
            rows = points[members] - points[members].mean(axis=0)
            axis = rows[0]
            for _ in range(4):
                axis = (rows @ axis) @ rows
                axis /= np.abs(axis).max() + 1e-30
            halves = np.array_split(members[np.argsort(rows @ axis, kind="stable")], 2)
            return np.concatenate([split(half) for half in halves])

        with serial_blas():
            return split(everyone)

    def _search(self, rows: Any, k: int, progress: Progress, own: bool) -> tuple[np.ndarray, np.ndarray]:
        points, metric = self._data.points, self._data.metric

        def block(start: int) -> tuple[np.ndarray, np.ndarray]:
            part = rows[start : start + 128]
            if metric == "precomputed" and sparse.issparse(part):
                edges, squared = part.tocoo(), np.full(part.shape, np.inf)
                squared[edges.row, edges.col] = edges.data**2
            elif metric == "precomputed":
                squared = part**2
            elif sparse.issparse(part):
                from sklearn.metrics import pairwise_distances

                squared = pairwise_distances(part, points, metric=metric) ** 2
            else:
                squared = cdist(part, points, "cityblock" if metric == "manhattan" else metric) ** 2
            if own:
                np.fill_diagonal(squared[:, start:], np.inf)
            nearest = np.argsort(squared, axis=1, kind="stable")[:, :k]
            return nearest.astype(np.int32), np.take_along_axis(squared, nearest, 1).astype(np.float32)

        blocks = self._threads.map(block, range(0, rows.shape[0], 128), lambda f: progress("neighbours", f))
        return np.concatenate([b[0] for b in blocks]), np.concatenate([b[1] for b in blocks])
