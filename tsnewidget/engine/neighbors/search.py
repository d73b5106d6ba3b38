"""Choosing a search for the data, and running it in tiers of k."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import BitMetric, Metric
from tsnewidget.engine.neighbors.dense.groups import Space
from tsnewidget.engine.neighbors.dense.index import DenseIndex, fastest
from tsnewidget.engine.neighbors.finder import (
    Finder,
    Report,
    compile_once,
    find_all,
    places_in,
    portion,
    unheard,
)
from tsnewidget.engine.neighbors.graph_order import graph_order
from tsnewidget.engine.neighbors.metric.pairwise import compile_search, is_packed, metric_search
from tsnewidget.engine.neighbors.metric.precomputed import Precomputed
from tsnewidget.engine.neighbors.metric.walking import metric_walk
from tsnewidget.engine.neighbors.sparse.approximate import PrunedSearch, calibrated
from tsnewidget.engine.neighbors.sparse.exact import SparseSearch
from tsnewidget.engine.neighbors.sparse.postings import by_strongest_column, postings_of
from tsnewidget.engine.neighbors.strongest import as_neighbors, strongest
from tsnewidget.engine.neighbors.top_k import new_rows
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters

_FIRST_TIER = 96
#: Of given affinities, the neighbours serve only to order the points and to judge the map.
_STRONGEST = 12
# How far the progress has come once the index is built.
_INDEXED = 0.08
# Under other metrics, the exact search is about as fast up to this many points, or fingerprints.
_MANY, _MANY_BITS = 40_000, 200_000
# Fewer neighbours are too little evidence of how far a new row should search.
_FEWEST_QUERIED = 32
_ALONE = Threads(1)


class Neighbors(NamedTuple):
    """Each point's neighbours, nearest first, with the points renumbered so that neighbours lie together."""

    order: np.ndarray  # (m,) the point that has each new number
    indices: np.ndarray  # (m, tier) int32 new numbers, in rows by new number
    distances: np.ndarray  # (m, tier) float32, squared


def tier(k: int, max_neighbors: int) -> int:
    """How many neighbours are searched when `k` are asked for: 96, 192, 384 and so on."""
    return min(_FIRST_TIER << ((k - 1) // _FIRST_TIER).bit_length(), max_neighbors)


def _has_coordinates(data: Data) -> bool:
    return data.is_vectors and not sparse.issparse(data.points)


def _has_entries(data: Data) -> bool:
    """Whether the points are sparse rows whose distances follow from the entries that they share."""
    return sparse.issparse(data.points) and (data.is_vectors or isinstance(data.metric, BitMetric))


def _choose_method(data: Data, requested: str) -> str:
    count, features = data.points.shape
    if not data.is_vectors:
        if not isinstance(data.metric, Metric) or requested not in ("auto", "approximate"):
            return "brute"
        fewest = 2_000 if requested != "auto" else _MANY_BITS if is_packed(data) else _MANY
        return "approximate" if count > fewest else "brute"
    if requested == "auto":
        is_flat = features <= 4 and _has_coordinates(data)
        return "vp_tree" if is_flat and count > 2_000 else "brute" if count <= 5_000 else "approximate"
    # Wide rows leave a tree nothing to prune, so the other exact search stands in.
    return "brute" if requested == "vp_tree" and not _has_coordinates(data) else requested


class NeighborSearch:
    """The neighbours of one data set. No answer depends on what was asked before."""

    def __init__(self, data: Data, parameters: Parameters, threads: Threads) -> None:
        self._data, self._threads = data, threads
        self.method = _choose_method(data, parameters.neighbors)
        self._index: DenseIndex | None = None
        self._latest: Neighbors | None = None
        self._query_finder: Finder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None, "_query_finder": None}

    def nearest(self, k: int, progress: Progress = silent) -> Neighbors:
        """At least the `k` nearest other points of every point."""
        if self._data.affinities is not None:
            self._latest = self._latest or self._strongest(_stage(progress))
            return self._latest
        width, found = tier(k, self._data.max_neighbors), self._latest
        if found is None or found.indices.shape[1] != width:
            found = self._latest = None  # two tiers at once may not fit
            self._compile(progress)
            found = self._latest = self._search(width, progress)
        return found

    def query(
        self, points: Any, k: int, progress: Progress = silent, threads: Threads | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `k` nearest points of new rows and their squared distances, in the numbering of the data."""
        threads = threads or self._threads
        if not 1 <= k <= self._data.n_points:
            raise ValueError(f"k={k} neighbours cannot be found among {self._data.n_points:,} points.")
        self._compile(progress)
        report, finder, count = _stage(progress), self._query_finder, points.shape[0]
        width = max(k, min(_FEWEST_QUERIED, self._data.n_points)) if self.method == "approximate" else k
        if _has_coordinates(self._data):
            index = self._indexed(threads, portion(report, 0, _INDEXED), progress)
            found = index.query(points, width, threads, portion(report, _INDEXED, 1))
        else:
            if finder is None or finder.k != width:
                finder = self._finder(self._data, width, threads, portion(report, 0, 0.25))
                self._query_finder = finder
            found = find_all(
                finder, points, np.arange(count), new_rows(count), threads, portion(report, 0.25, 1)
            )
        indices, distances = (each[:, :k].copy() for each in found)
        return indices, self._squared(distances)

    def _search(self, k: int, progress: Progress) -> Neighbors:
        data, threads, report = self._data, self._threads, _stage(progress)
        if _has_coordinates(data):
            index = self._indexed(threads, portion(report, 0, _INDEXED), progress)
            indices, distances = index.neighbors(k, threads, portion(report, _INDEXED, 1), progress)
            return Neighbors(index.order, indices, self._squared(distances))
        if _has_entries(data):
            order = by_strongest_column(data.points)
            return Neighbors(order, *self._among(replace(data, points=data.points[order]), k, report))
        if self.method == "approximate":
            order, found = metric_walk(data, k, threads, report, progress)
            return Neighbors(order, found.numbers, self._squared(found.distances))
        return self._in_graph_order(*self._among(data, k, portion(report, 0, 0.9)), portion(report, 0.9, 1))

    def _among(self, data: Data, k: int, report: Report) -> tuple[np.ndarray, np.ndarray]:
        finder, rest = self._finder(data, k, self._threads, portion(report, 0, 0.1)), portion(report, 0.1, 1)
        everyone = np.arange(data.n_points, dtype=np.int32)
        indices, distances = find_all(finder, data.points, everyone, everyone, self._threads, rest)
        return indices, self._squared(distances)

    def _strongest(self, report: Report) -> Neighbors:
        found = strongest(self._data.affinities, _STRONGEST, self._threads, portion(report, 0, 0.5))
        return self._in_graph_order(*as_neighbors(*found), portion(report, 0.5, 1))

    def _in_graph_order(self, indices: np.ndarray, distances: np.ndarray, report: Report) -> Neighbors:
        order = graph_order(indices, self._threads, report)
        return Neighbors(order, places_in(order)[indices[order]], distances[order])

    def _finder(self, data: Data, k: int, threads: Threads, report: Report) -> Finder:
        if data.metric == "precomputed":
            return Precomputed(data.points, k)
        if not _has_entries(data):
            return metric_search(data, k)
        exact = SparseSearch(data.points, data.metric, data.blind_axis, k)
        return calibrated(exact, data.points, threads, report) if self.method == "approximate" else exact

    def _indexed(self, threads: Threads, report: Report, progress: Progress) -> DenseIndex:
        if self._index is None:
            space = Space(self._data.points, self._data.metric)
            if self.method == "approximate":
                space = fastest(space, _FIRST_TIER, threads, portion(report, 0, 0.2), progress)
            self._index = DenseIndex(space, self.method, threads, portion(report, 0.2, 1))
        return self._index

    def _compile(self, progress: Progress) -> None:
        metric, is_sparse = self._data.metric, sparse.issparse(self._data.points)
        if isinstance(metric, Metric) and _has_entries(self._data):
            metric = "euclidean"
        elif isinstance(metric, Metric):
            compile_search(self._data, progress)
            metric, is_sparse = "precomputed", False  # for the order of the points

        def trial() -> None:
            points = 1 - np.eye(16, dtype=np.float32)
            toy = Data(sparse.csr_array(points) if is_sparse else points, metric, np.arange(16))
            NeighborSearch(toy, Parameters(neighbors=self.method), _ALONE)._search(1, silent)
            if is_sparse and self.method == "approximate":
                progress("compiling", 0.5)
                exact = SparseSearch(toy.points, metric, None, 1)
                postings = postings_of(toy.points, exact.points.norms, exact.manhattan, _ALONE, unheard)
                PrunedSearch(exact, postings, 1).find(toy.points, new_rows(16))

        compile_once((self.method, metric, is_sparse), progress, trial)

    def _squared(self, distances: np.ndarray) -> np.ndarray:
        """Euclidean distances are measured squared. The others are squared here, short of overflow."""
        if self._data.metric != "euclidean":
            np.square(distances.clip(max=1e19, out=distances), out=distances)
        return distances


def _stage(progress: Progress) -> Report:
    return lambda fraction: progress("neighbours", fraction)
