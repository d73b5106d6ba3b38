"""Choosing a search for the data, and running it in tiers of k."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors import blocks, cells, vp_tree
from tsnewidget.engine.neighbors.approximate import calibrated
from tsnewidget.engine.neighbors.brute import brute_force
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, portion
from tsnewidget.engine.neighbors.precomputed import Precomputed
from tsnewidget.engine.neighbors.shortlist import STRANGER
from tsnewidget.engine.neighbors.sparse_rows import SparseSearch
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters import Parameters

_FIRST_TIER = 96


class Neighbors(NamedTuple):
    """Each point's neighbours, nearest first, with the points renumbered so that neighbours lie together."""

    order: np.ndarray  # (m,) the point that has each new number
    indices: np.ndarray  # (m, tier) int32 new numbers, in rows by new number
    distances: np.ndarray  # (m, tier) float32, squared


def tier(k: int, max_neighbors: int) -> int:
    """How many neighbours are searched when `k` are asked for: 96, 192, 384 and so on."""
    return min(_FIRST_TIER << ((k - 1) // _FIRST_TIER).bit_length(), max_neighbors)


def choose_method(data: Data, requested: str) -> str:
    if data.metric == "precomputed" or sparse.issparse(data.points):
        return "brute"
    if requested != "auto":
        return requested
    count, features = data.points.shape
    if count <= 3_000 or count * features <= 2**18:
        return "brute"
    return "vp_tree" if features <= 5 else "approximate"


class NeighborSearch:
    """The neighbours of one data set. No answer depends on what was asked before."""

    def __init__(self, data: Data, parameters: Parameters, threads: Threads) -> None:
        self._data, self._threads = data, threads
        self._has_coordinates = data.metric != "precomputed" and not sparse.issparse(data.points)
        self.method = choose_method(data, parameters.neighbors)
        self._index: Any = None
        self._latest: Neighbors | None = None
        self._query_finder: Finder | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_latest": None, "_query_finder": None}

    def nearest(self, k: int, progress: Progress = silent) -> Neighbors:
        """At least the `k` nearest other points of every point."""
        width, found = tier(k, self._data.max_neighbors), self._latest
        if found is None or found.indices.shape[1] != width:
            found = self._latest = None  # two tiers at once may not fit
            report = self._announce(progress)
            finder = self._finder(width, portion(report, 0, 0.25))
            search = self._in_index_order if self._has_coordinates else self._in_graph_order
            found = self._latest = search(finder, portion(report, 0.25, 1))
            self._square(found.distances)
        return found

    def query(self, points: Any, k: int, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The `k` nearest points of new rows and their squared distances, in the numbering of the data."""
        if not 1 <= k <= self._data.n_points:
            raise ValueError(f"k={k} neighbours cannot be found among {self._data.n_points:,} points.")
        report, finder = self._announce(progress), self._query_finder
        if finder is None or finder.k != k:
            finder = self._query_finder = self._finder(k, portion(report, 0, 0.25))
        rows = np.arange(points.shape[0])
        strangers = np.full(len(rows), STRANGER, np.int32)
        indices, distances = find_all(
            finder, points, rows, strangers, self._threads, portion(report, 0.25, 1)
        )
        return indices, self._square(distances)

    def _announce(self, progress: Progress) -> Report:
        if not blocks.visit.signatures:
            progress("compiling", 0.0)
        return lambda fraction: progress("neighbours", fraction)

    def _finder(self, k: int, report: Report) -> Finder:
        points, metric, threads = self._data.points, self._data.metric, self._threads
        if metric == "precomputed":
            return Precomputed(points, k)
        if sparse.issparse(points):
            return SparseSearch(points, metric, self._data.blind_axis, k)
        if self._index is None:
            build = vp_tree.grow if self.method == "vp_tree" else cells.divide
            self._index = build(points, metric, threads, portion(report, 0, 0.7))
        if self.method == "vp_tree":
            return vp_tree.TreeSearch(points, self._index, metric, k, threads, portion(report, 0.7, 1))
        if self.method == "approximate":
            finder = calibrated(points, self._index, metric, k, threads, portion(report, 0.7, 0.95))
            if finder:
                return finder
        return brute_force(points, self._index.order, metric, k, threads, portion(report, 0.95, 1))

    def _in_index_order(self, finder: Finder, report: Report) -> Neighbors:
        order = self._index.order
        return Neighbors(
            order, *find_all(finder, self._data.points, order, order, self._threads, report, _inverse(order))
        )

    def _in_graph_order(self, finder: Finder, report: Report) -> Neighbors:
        """Without coordinates to order the points by, the neighbours come first and the order from them."""
        everyone = np.arange(self._data.n_points, dtype=np.int32)
        indices, distances = find_all(
            finder, self._data.points, everyone, everyone, self._threads, portion(report, 0, 0.9)
        )
        order = cells.divide(_diffused(indices), "euclidean", self._threads, portion(report, 0.9, 1)).order
        return Neighbors(order, _inverse(order)[indices[order]], distances[order])

    def _square(self, distances: np.ndarray) -> np.ndarray:
        if self._data.metric != "euclidean":
            np.square(distances.clip(max=1e19, out=distances), out=distances)
        return distances


def _inverse(order: np.ndarray) -> np.ndarray:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse


def _diffused(indices: np.ndarray) -> np.ndarray:
    """Random coordinates, averaged over near neighbours until those have similar ones."""
    near = indices[:, :12]
    starts = np.arange(len(near) + 1) * near.shape[1]
    mean = sparse.csr_array(
        (np.full(near.size, 1 / near.shape[1], np.float32), near.ravel(), starts), (len(near),) * 2
    )
    coordinates = np.random.default_rng(0).standard_normal((len(near), 16), np.float32)
    for _ in range(8):
        coordinates = mean @ coordinates
    return coordinates
