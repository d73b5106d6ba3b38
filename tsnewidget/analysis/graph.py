"""The data's neighbour graph, in which clusters are found and whose links a map may stretch.

It is P over few neighbours. It does not follow the map's perplexity, so it can judge the map at any.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.affinities.gaussian import calibrate, conditional
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch
from tsnewidget.engine.threads import Progress, Threads
from tsnewidget.state import Source

_NEIGHBORS, _PERPLEXITY = 24, 16
#: A random half of the points nearly always has enough of this many neighbours.
_LISTED = 90


class NeighborGraph(NamedTuple):
    """That of some distinct points, from which the graph of any large part of them follows with no search."""

    #: The point of the data that each node stands for.
    points: np.ndarray
    #: By node: the neighbours, or the affinities that were given.
    known: Neighbors | sparse.csr_array

    @classmethod
    def of(cls, source: Source, progress: Progress, rows: np.ndarray | None = None) -> "NeighborGraph":
        """That of all rows, or of these alone."""
        # The run's own search serves, however wide it is.
        found = source.cache.neighbors(max(source.report.settings.perplexity, _LISTED / 3), progress)
        data, parameters = source.cache.data, source.requested
        graph = cls(
            found.order, found if data.affinities is None else data.affinities[found.order][:, found.order]
        )
        if rows is None or (kept := np.isin(found.order, data.point_of_row[rows])).all():
            return graph
        points = found.order[kept]
        if data.affinities is not None or data.is_graph or len(points) == 1:  # no search would find others
            return cls(points, graph.among(kept))
        search = NeighborSearch(data.take(points), parameters, Threads(parameters.n_jobs))
        found = search.nearest(min(_LISTED, len(points) - 1), progress)
        return cls(points[found.order], found)

    def among(self, kept: np.ndarray | None = None) -> sparse.csr_array:
        """The symmetric float32 weights between the nodes that are `kept`, or between all."""
        kept = np.ones(len(self.points), bool) if kept is None else kept
        if not isinstance(self.known, Neighbors):
            return self.known[kept][:, kept]
        n, k = int(kept.sum()), min(_NEIGHBORS, self.known.indices.shape[1])
        indices, distances = np.empty((n, k), np.int32), np.empty((n, k), np.float32)
        _nearest_kept(
            self.known, np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32), indices, distances
        )
        weights = conditional(calibrate(indices, distances, _PERPLEXITY, Threads(1)), np.arange(n))
        weights[indices == np.arange(n)[:, None]] = 0
        starts = np.arange(0, n * k + 1, k, dtype=np.int32)
        directed = sparse.csr_array((weights.astype(np.float32).ravel(), indices.ravel(), starts), (n, n))
        return directed + directed.T


@kernel
def _nearest_kept(found: Neighbors, numbers: np.ndarray, indices: np.ndarray, distances: np.ndarray) -> None:
    """`numbers` is −1 for a node that is left out. A row with too few neighbours is filled up with itself."""
    k, listed = indices.shape[1], min(_LISTED, found.indices.shape[1])
    for node in range(len(numbers)):
        row, count = numbers[node], 0
        if row < 0:
            continue
        for slot in range(listed):
            indices[row, count] = numbers[found.indices[node, slot]]
            distances[row, count] = found.distances[node, slot]
            count += int(indices[row, count] >= 0)
            if count == k:
                break
        for slot in range(count, k):
            indices[row, slot], distances[row, slot] = row, found.distances[node, listed - 1]
