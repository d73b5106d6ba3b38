"""The searches of dense points, and the index that they share between tiers and queries."""

import numpy as np

from tsnewidget.engine.neighbors.dense.approximate import calibrated
from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.groups import Space
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, partition
from tsnewidget.engine.neighbors.dense.quantization import Reranked, unresolved, with_spares
from tsnewidget.engine.neighbors.dense.vp_tree import Tree, TreeSearch, build_tree
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.threads import Threads


class DenseIndex:
    """A tree or lists. Either gives the points an `order` that keeps neighbours together."""

    def __init__(self, space: Space, method: str, threads: Threads, report: Report) -> None:
        self._space, self._method = space, method
        self._parts: Tree | InvertedLists
        if method == "vp_tree":
            self._parts = build_tree(space, threads, report)
        else:
            self._parts = partition(space, threads, report)
        self.order = self._parts.order

    def finder(self, k: int, threads: Threads, report: Report) -> Finder:
        """A search by true distances, which suits any row."""
        return self._finder(self._space._replace(scale=0.0), k, threads, report)

    def _finder(self, space: Space, k: int, threads: Threads, report: Report) -> Finder:
        if isinstance(self._parts, Tree):
            return TreeSearch(space, self._parts, k, threads, report)
        if self._method == "approximate":
            finder = calibrated(space, self._parts, k, threads, portion(report, 0, 0.8))
            if finder:
                return finder
        return BruteForce(
            in_stretches(space, self.order, threads, portion(report, 0.8, 1)), with_spares(space, k)
        )

    def neighbors(self, k: int, threads: Threads, report: Report) -> tuple[np.ndarray, np.ndarray]:
        """Every point's `k` nearest and their distances, with points numbered by their place in `order`."""
        space, order, places = self._space, self.order, places_in(self.order)

        def find(finder: Finder, points: np.ndarray, report: Report) -> tuple[np.ndarray, np.ndarray]:
            return find_all(finder, space.points, points, points, threads, report, places)

        if not space.scale:
            return find(self.finder(k, threads, portion(report, 0, 0.1)), order, portion(report, 0.1, 1))
        picker = self._finder(space, k, threads, portion(report, 0, 0.1))
        indices, distances = find(Reranked(picker, space.points, k), order, portion(report, 0.1, 0.98))
        again = unresolved(space, distances)
        if again.any():
            del picker  # its copy of the points
            finder = self.finder(k, threads, portion(report, 0.98, 0.99))
            indices[again], distances[again] = find(finder, order[again], portion(report, 0.99, 1))
        return indices, distances
