"""Choosing a search for the data, and running it in tiers of k."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors.approximate import LISTED_CELLS, calibrated
from tsnewidget.engine.neighbors.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.cells import divide
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, portion
from tsnewidget.engine.neighbors.graph_order import graph_order
from tsnewidget.engine.neighbors.precomputed import Precomputed
from tsnewidget.engine.neighbors.shortlist import strangers
from tsnewidget.engine.neighbors.sparse_rows import SparseSearch
from tsnewidget.engine.neighbors.vp_tree import TreeSearch, grow
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters import Parameters

_FIRST_TIER = 96
# The share of a search's progress that goes to preparing it.
_PREPARING = 0.25
_compiled: set[tuple[bool, str, bool]] = set()


class Neighbors(NamedTuple):
    """Each point's neighbours, nearest first, with the points renumbered so that neighbours lie together."""

    order: np.ndarray  # (m,) the point that has each new number
    indices: np.ndarray  # (m, tier) int32 new numbers, in rows by new number
    distances: np.ndarray  # (m, tier) float32, squared


def tier(k: int, max_neighbors: int) -> int:
    """How many neighbours are searched when `k` are asked for: 96, 192, 384 and so on."""
    return min(_FIRST_TIER << ((k - 1) // _FIRST_TIER).bit_length(), max_neighbors)


def _has_coordinates(data: Data) -> bool:
    return data.metric != "precomputed" and not sparse.issparse(data.points)


def _choose_method(data: Data, requested: str) -> str:
    if not _has_coordinates(data):
        return "brute"
    if requested != "auto":
        return requested
    count, features = data.points.shape
    if features <= 4 and count > 2_000:
        return "vp_tree"
    return "brute" if count <= 5_000 else "approximate"


class NeighborSearch:
    """The neighbours of one data set. No answer depends on what was asked before."""

    def __init__(self, data: Data, parameters: Parameters, threads: Threads) -> None:
        self._data, self._threads = data, threads
        self.method = _choose_method(data, parameters.neighbors)
        self._index: Any = None  # the tree or the cells, which serve every k
        self._latest: Neighbors | None = None
        self._query_finder: Finder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None, "_query_finder": None}

    def nearest(self, k: int, progress: Progress = silent) -> Neighbors:
        """At least the `k` nearest other points of every point."""
        width, found = tier(k, self._data.max_neighbors), self._latest
        if found is None or found.indices.shape[1] != width:
            found = self._latest = None  # two tiers at once may not fit
            found = self._latest = self._search(width, self._begin(progress))
        return found

    def query(
        self, points: Any, k: int, progress: Progress = silent, threads: Threads | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `k` nearest points of new rows and their squared distances, in the numbering of the data."""
        threads = threads or self._threads
        if not 1 <= k <= self._data.n_points:
            raise ValueError(f"k={k} neighbours cannot be found among {self._data.n_points:,} points.")
        report, finder = self._begin(progress), self._query_finder
        if finder is None or finder.k != k:
            finder = self._query_finder = self._finder(k, threads, portion(report, 0, _PREPARING))
        count, report = points.shape[0], portion(report, _PREPARING, 1)
        indices, distances = find_all(finder, points, np.arange(count), strangers(count), threads, report)
        return indices, self._squared(distances)

    def _begin(self, progress: Progress) -> Report:
        """Compile what this search needs, as a stage of its own, by running its like on three points."""
        is_sparse = sparse.issparse(self._data.points)
        kind = (self.method == "vp_tree", self._data.metric, is_sparse)
        if kind not in _compiled:
            progress("compiling", 0.0)
            points = 1 - np.eye(3, dtype=np.float32)
            toy = Data(sparse.csr_array(points) if is_sparse else points, self._data.metric, np.arange(3))
            NeighborSearch(toy, Parameters(neighbors=self.method), Threads(1))._search(1, lambda _: None)
            _compiled.add(kind)
        return lambda fraction: progress("neighbours", fraction)

    def _finder(self, k: int, threads: Threads, report: Report) -> Finder:
        points, metric = self._data.points, self._data.metric
        if metric == "precomputed":
            return Precomputed(points, k)
        if sparse.issparse(points):
            return SparseSearch(points, metric, self._data.blind_axis, k)
        index = self._indexed(threads, portion(report, 0, 0.7))
        if self.method == "vp_tree":
            return TreeSearch(points, index, metric, k, threads, portion(report, 0.7, 1))
        if self.method == "approximate":
            finder = calibrated(points, index, metric, k, threads, portion(report, 0.7, 0.95))
            if finder:
                return finder
        return BruteForce(in_stretches(points, index.order, metric, threads, portion(report, 0.95, 1)), k)

    def _indexed(self, threads: Threads, report: Report) -> Any:
        if self._index is None:
            given = self._data.points, self._data.metric, threads, report
            listed = LISTED_CELLS if self.method == "approximate" else 2
            self._index = grow(*given) if self.method == "vp_tree" else divide(*given, listed)
        return self._index

    def _search(self, k: int, report: Report) -> Neighbors:
        points, threads = self._data.points, self._threads
        finder = self._finder(k, threads, portion(report, 0, _PREPARING))
        if _has_coordinates(self._data):
            order, report = self._index.order, portion(report, _PREPARING, 1)
            indices, distances = find_all(finder, points, order, order, threads, report, _inverse(order))
        else:
            everyone = np.arange(self._data.n_points, dtype=np.int32)
            indices, distances = find_all(
                finder, points, everyone, everyone, threads, portion(report, _PREPARING, 0.9)
            )
            order = graph_order(indices, threads, portion(report, 0.9, 1))
            indices, distances = _inverse(order)[indices[order]], distances[order]
        return Neighbors(order, indices, self._squared(distances))

    def _squared(self, distances: np.ndarray) -> np.ndarray:
        """Euclidean distances are measured squared. The others are squared here, short of overflow."""
        if self._data.metric != "euclidean":
            np.square(distances.clip(max=1e19, out=distances), out=distances)
        return distances


def _inverse(order: np.ndarray) -> np.ndarray:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse
