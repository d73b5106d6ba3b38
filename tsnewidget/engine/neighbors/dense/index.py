"""The searches of dense points, and the index that they share between tiers and queries."""

import numpy as np

from tsnewidget.engine.neighbors.dense.approximate import calibrated
from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.groups import EXACT, Space, lay_out
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, nearest_centroids, partition
from tsnewidget.engine.neighbors.dense.quantization import Reranked, unresolved, with_spares
from tsnewidget.engine.neighbors.dense.vp_tree import Tree, TreeSearch, build_tree
from tsnewidget.engine.neighbors.dense.walking import walk_cost, walking
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.walk.search import Walk
from tsnewidget.engine.threads import Progress, Threads

# The share of the time that goes into preparing a walk, and the share of that for preparing another search.
_BEFORE_WALK, _BRIEF = 0.55, 0.12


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
        return self._finder(self._space._replace(rounding=EXACT), k, threads, report)

    def order_of(self, rows: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
        """New rows by their nearest list, so that those of a batch scan the same points."""
        if isinstance(self._parts, Tree) or len(rows) < len(self._parts.sizes):
            return np.arange(len(rows))
        space, everyone = Space(rows, self._space.metric), np.arange(len(rows))
        return np.argsort(
            nearest_centroids(space, everyone, self._parts.centroids, 1, threads, report)[0][:, 0]
        )

    def _finder(
        self, space: Space, k: int, threads: Threads, report: Report, progress: Progress | None = None
    ) -> Finder:
        """With `progress` it is for the points themselves, and may be a walk."""
        parts, picked = self._parts, with_spares(space, k)
        brief = portion(report, 0, _BRIEF) if progress else report
        if isinstance(parts, Tree):
            return TreeSearch(space, parts, k, threads, brief)
        if self._method == "approximate":
            groups = lay_out(space, parts.order, parts.sizes, threads, portion(brief, 0, 0.3))
            truth, exact = BruteForce(groups, k), BruteForce(groups, picked)
            check = RecallCheck(truth, space.points, parts.order, threads, portion(brief, 0.3, 0.8))
            most = walk_cost(parts, k) if progress else np.inf
            if finder := calibrated(space, parts, exact, check, most, portion(brief, 0.8, 0.8)):
                return finder
            if progress and most < len(self.order):
                return walking(space, parts, exact, check, threads, portion(report, _BRIEF, 1), progress)
        return BruteForce(in_stretches(space, self.order, threads, portion(brief, 0.8, 1)), picked)

    def neighbors(
        self, k: int, threads: Threads, report: Report, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every point's `k` nearest and their distances, with points numbered by their place in `order`."""
        space, order, places = self._space, self.order, places_in(self.order)

        def find(finder: Finder, points: np.ndarray, report: Report) -> tuple[np.ndarray, np.ndarray]:
            return find_all(finder, space.points, points, points, threads, report, places)

        picker = self._finder(space, k, threads, portion(report, 0, _BEFORE_WALK), progress)
        report = portion(report, _BEFORE_WALK * (1 if isinstance(picker, Walk) else _BRIEF), 1)
        if not space.rounding.scale:
            return find(picker, order, report)
        indices, distances = find(Reranked(picker, space.points, k), order, portion(report, 0, 0.98))
        again = np.flatnonzero(unresolved(space, distances))
        if len(again):  # their true neighbours are each other, or among those that they have
            crowd = order[np.union1d(again, indices[again])]
            groups = in_stretches(space._replace(rounding=EXACT), crowd, threads, portion(report, 0.98, 0.98))
            indices[again], distances[again] = find(
                BruteForce(groups, k), order[again], portion(report, 0.98, 1)
            )
        return indices, distances
