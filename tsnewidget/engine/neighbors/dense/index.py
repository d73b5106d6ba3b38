"""The searches of dense points, and the index that they share between tiers and queries."""

from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.dense.approximate import ProbedLists, calibrated
from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.groups import EXACT, Space, lay_out
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, nearest_centroids, partition
from tsnewidget.engine.neighbors.dense.quantization import (
    Reranked,
    can_round,
    is_worth_rounding,
    rounded,
    unresolved,
    with_spares,
)
from tsnewidget.engine.neighbors.dense.vp_tree import Tree, TreeSearch, build_tree
from tsnewidget.engine.neighbors.dense.walking import Found, walk_cost, walking
from tsnewidget.engine.neighbors.finder import (
    Finder,
    Report,
    compile_once,
    find_all,
    places_in,
    portion,
    unheard,
)
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import new_rows
from tsnewidget.engine.threads import Progress, Threads, silent

# The share of the time that is over once a walk is, and the share of that for preparing another search.
_WALKED, _BRIEF = 0.88, 0.08


def fastest(space: Space, k: int, threads: Threads, report: Report, progress: Progress) -> Space:
    """The space rounded as far as its `k` nearest allow, if that pays, and with its kernels compiled."""
    if not is_worth_rounding(space):
        return space
    space = rounded(space, k, threads, report)
    few, alone = space._replace(points=space.points[:16]), Threads(1)
    compile_once(
        space.kind,
        progress,
        lambda: DenseIndex(few, "approximate", alone, unheard).neighbors(1, alone, unheard, silent),
    )
    return space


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
        # For new rows, by the latest k: the search of the space and, once a row needs it, an unrounded one.
        self._pickers: dict[int, list[Finder]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pickers": {}}

    def query(
        self, rows: np.ndarray, k: int, threads: Threads, report: Report
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `k` nearest of new rows, and their distances."""
        space, again = self._space, np.arange(len(rows))
        indices, distances = np.empty((len(rows), k), np.int32), np.zeros((len(rows), k), np.float32)

        def find(finder: Finder, space: Space, chosen: np.ndarray, report: Report) -> None:
            chosen = self._by_list(space._replace(points=rows), chosen, threads, portion(report, 0, 0.1))
            found = find_all(finder, rows, chosen, new_rows(len(chosen)), threads, portion(report, 0.1, 1))
            indices[chosen], distances[chosen] = found

        pickers = self._pickers.get(k) or [self._finder(space, k, threads, portion(report, 0, 0.25))]
        self._pickers, report = {k: pickers}, portion(report, 0.25, 1)
        if space.rounding.scale:
            in_range = np.flatnonzero(can_round(rows, space.rounding))
            find(Reranked(pickers[0], space.points, k), space, in_range, portion(report, 0, 0.9))
            again, report = np.flatnonzero(unresolved(space, distances)), portion(report, 0.9, 1)
        if len(again):
            if space.rounding.scale and len(pickers) == 1:
                pickers.append(self._unrounded(pickers[0], k, threads))
            find(pickers[-1], space._replace(rounding=EXACT), again, report)
        return indices, distances

    def _unrounded(self, picker: Finder, k: int, threads: Threads) -> Finder:
        """A search by true distances that goes as far as `picker`."""
        space, lists = self._space._replace(rounding=EXACT), self._parts
        if isinstance(picker, ProbedLists) and isinstance(lists, InvertedLists):
            return ProbedLists(
                space, lists, lay_out(space, lists.order, lists.sizes, threads), k, picker.least
            )
        return BruteForce(in_stretches(space, self.order, threads), k)

    def _by_list(self, rows: Space, chosen: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
        """New rows in the order of their nearest lists, so that those of a batch scan the same points."""
        if isinstance(self._parts, Tree) or len(chosen) < len(self._parts.sizes):
            return chosen
        homes, _ = nearest_centroids(rows, chosen, self._parts.centroids, 1, threads, report)
        return chosen[np.argsort(homes[:, 0])]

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
            # A walk that finds no structure ends in a full scan, so it must promise to save most of one.
            most = walk_cost(parts, k) if progress and 3 * walk_cost(parts, k) < len(self.order) else np.inf
            if finder := calibrated(space, parts, exact, check, most, portion(brief, 0.8, 0.8)):
                return finder
            if progress and most < len(self.order):
                return walking(space, parts, exact, threads, portion(report, _BRIEF, 1), progress)
        return BruteForce(in_stretches(space, self.order, threads, portion(brief, 0.8, 1)), picked)

    def neighbors(
        self, k: int, threads: Threads, report: Report, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every point's `k` nearest and their distances, with points numbered by their place in `order`."""
        space, order, places = self._space, self.order, places_in(self.order)

        def find(finder: Finder, points: np.ndarray, report: Report) -> tuple[np.ndarray, np.ndarray]:
            return find_all(finder, space.points, points, points, threads, report, places)

        picker = self._finder(space, k, threads, portion(report, 0, _WALKED), progress)
        report = portion(report, _WALKED * (1 if isinstance(picker, Found) else _BRIEF), 1)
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
