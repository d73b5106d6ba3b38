"""How true a map is to its data: the neighbours that it keeps, and the order of its long distances."""

import dataclasses
from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from tsnewidget.analysis.distances import by_blocks, remoteness
from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import Metric
from tsnewidget.engine.neighbors import Neighbors
from tsnewidget.engine.threads import Progress, silent

NEIGHBORS = 10
#: Pairs of points behind the global score. Its standard error is at most about 1 / √PAIRS.
PAIRS = 50_000
#: A graph's distances are walked from this many points, or from as few as the least if the graph is large.
_MOST_SOURCES, _LEAST_SOURCES, _POINTS_WALKED = 200, 8, 500_000
_MOST_CALLS = 2_000
_POINTS_PER_BLOCK = 16_384

Pairs = tuple[np.ndarray, np.ndarray]


@dataclasses.dataclass(frozen=True, eq=False)
class Quality:
    #: The share of each row's `k` nearest in the data that are among its `k` nearest in the map, averaged.
    neighbors_kept: float
    #: Spearman's correlation between distances in the data and in the map. NaN if either are all equal.
    global_structure: float
    k: int
    #: (n,) the share kept by each row; NaN for one that has no neighbours.
    kept_by_row: np.ndarray = dataclasses.field(repr=False)


class Scorer:
    """Scores any number of maps of one data set. It never touches a run, so it may work on any thread."""

    def __init__(self, data: Data, neighbors: Neighbors, progress: Progress = silent) -> None:
        self._data = data
        # With nearly all others as its neighbours, a point would keep them in any map.
        self.k = min(NEIGHBORS, data.max_neighbors, max(1, (data.n_points - 1) // 2))
        self._order, self._nearest = neighbors.order, neighbors.indices[:, : self.k].copy()
        # Given affinities may list fewer. Those that lack are numbered so that they match no point.
        lacking = self._nearest == np.arange(data.n_points)[:, None]
        self._nearest[lacking] = -2 - np.nonzero(lacking)[1]
        self._listed = np.where(lacking[:, 0], np.nan, self.k - lacking.sum(axis=1))
        if data.is_graph or data.affinities is not None:
            self._pairs, distances = _path_lengths(neighbors, self.k, progress)
        else:
            self._pairs = (_few_sources if isinstance(data.metric, Metric) else _sample_pairs)(data.n_points)
            distances = remoteness(data, *self._pairs, progress)
        self._ranks = _centred_ranks(distances)

    def __call__(self, layout: np.ndarray, progress: Progress = silent) -> Quality:
        """The scores of a map with one position for each row. Identical rows count as one neighbour."""
        positions = layout[self._data.row_of_point].astype(np.float64)
        kept = np.empty(len(positions), np.float32)
        kept[self._order] = _count_kept(positions[self._order], self._nearest, progress) / self._listed
        kept_by_row = kept[self._data.point_of_row]

        first, second = self._pairs
        ranks = _centred_ranks(np.square(positions[first] - positions[second]).sum(axis=1))
        spread = np.sqrt(np.square(ranks).sum() * np.square(self._ranks).sum())
        correlation = (ranks * self._ranks).sum() / spread if spread else np.nan
        return Quality(
            float(np.nanmean(kept_by_row, dtype=np.float64)), float(correlation), self.k, kept_by_row
        )


def _count_kept(positions: np.ndarray, nearest: np.ndarray, progress: Progress) -> np.ndarray:
    """For each of m points, how many of its (m, k) `nearest` in the data are as near in the map."""
    tree, k = KDTree(positions, balanced_tree=False, compact_nodes=False), nearest.shape[1]

    def count(block: slice) -> np.ndarray:
        _, found = tree.query(positions[block], k + 1)
        # A point is its own nearest, unless more than k others lie on the very same spot.
        is_lost = (found != np.arange(len(positions))[block, None]).all(axis=1)
        found[is_lost, -1] = -1
        both = np.sort(np.hstack([found, nearest[block]]), axis=1)
        return np.count_nonzero(both[:, 1:] == both[:, :-1], axis=1)

    return by_blocks(count, len(positions), _POINTS_PER_BLOCK, progress)


def _sample_pairs(count: int) -> Pairs:
    """Every pair if there are few enough, or else a fixed sample."""
    if count * (count - 1) <= 2 * PAIRS:
        first, second = np.triu_indices(count, 1)
        return first, second
    generator = np.random.default_rng(0)
    first = generator.integers(count, size=PAIRS)
    return first, (first + generator.integers(1, count, size=PAIRS)) % count


def _few_sources(count: int) -> Pairs:
    """A metric is slow to call, so the pairs start from few points, and each of those takes one call."""
    first, second = _sample_pairs(count)
    if count > _MOST_CALLS:
        first = np.random.default_rng(1).choice(count, _MOST_CALLS, replace=False)[first % _MOST_CALLS]
    order = np.argsort(first, kind="stable")
    order = order[first[order] != second[order]]
    return first[order], second[order]


def _path_lengths(neighbors: Neighbors, k: int, progress: Progress) -> tuple[Pairs, np.ndarray]:
    """A graph gives no long distances, so shortest paths stand in. Pairs with no path are the furthest."""
    count, generator = len(neighbors.order), np.random.default_rng(0)
    lengths = np.sqrt(neighbors.distances[:, :k], dtype=np.float64)
    graph = sparse.csr_array(
        (lengths.ravel(), neighbors.indices[:, :k].ravel(), np.arange(0, count * k + 1, k)), (count, count)
    )
    n_sources = np.clip(_POINTS_WALKED // count, _LEAST_SOURCES, _MOST_SOURCES)
    sources = generator.permutation(count)[:n_sources]
    steps = 1 + generator.permutation(count - 1)[: PAIRS // len(sources)]
    targets = (sources[:, None] + steps) % count

    def walk(block: slice) -> np.ndarray:
        return dijkstra(graph, directed=False, indices=sources[block])[0, targets[block.start]]

    pairs = neighbors.order[np.repeat(sources, len(steps))], neighbors.order[targets.ravel()]
    return pairs, by_blocks(walk, len(sources), 1, progress)


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks less their mean. Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes / 2 - len(values) / 2)[group]


def ranks(scores: Sequence[tuple[float, float]], families: Sequence[Hashable]) -> list[int]:
    """1 for the best of each family: the least sum of places in the two scores, then the best first score."""
    table = np.nan_to_num(scores, nan=-1)
    rivals = np.array([[family == other for other in families] for family in families])
    places = ((table > table[:, None]).sum(axis=2) * rivals).sum(axis=1)
    keys = list(zip(places, -table[:, 0], strict=True))
    beaten_by = np.array([[other < key for other in keys] for key in keys]) & rivals
    return (1 + beaten_by.sum(axis=1)).tolist()
