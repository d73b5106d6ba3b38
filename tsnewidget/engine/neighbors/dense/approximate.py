"""The approximate search: each row scans the inverted lists with the nearest centroids, in rounds.

Each round adds half to the points that a row has scanned, and the row stops after a round that gains it few
neighbours. So a row whose neighbours are scattered over many lists searches further than the rest.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import FLOAT, INT32, Value, formula
from tsnewidget.engine.neighbors.dense.brute import BruteForce
from tsnewidget.engine.neighbors.dense.distances import tile_space, visit
from tsnewidget.engine.neighbors.dense.groups import BLOCK, Groups, Space, encoded
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, centroid_search
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import TopK, empty_top_k, new_rows, ranked
from tsnewidget.engine.threads import Threads

_GROWTH = 1.5
# A round that gains a row at most this share of k may be its last.
_FEW = 0.08
# But not while the next list's typical point is within this many times the row's squared radius: the
# neighbours of an isolated row are whole clusters, so one round without gain proves little.
_REACH = 1.25
# The least that a row scans before a round may be its last.
_LEAST_SCANNED = 450
# Scanning more than this share of the points, list by list, is hardly cheaper than scanning them all.
_WORTHWHILE_SHARE = 0.6


class _Rule(NamedTuple):
    """When a row stops."""

    least: int  # points scanned before its last round
    few: float  # neighbours gained in that round
    spread: float  # the usual squared distance of a point from its centroid
    power: int  # what makes a distance, as measured, a squared one


class ProbedLists:
    batch = 2048

    def __init__(self, space: Space, lists: InvertedLists, groups: Groups, k: int, least: int) -> None:
        """The `groups` are the lists."""
        power = 1 if space.metric == "euclidean" else 2
        spread = float(np.median(lists.spreads.repeat(lists.sizes)) * space.unit) ** power
        self._groups, self.k, self.least = groups, k, least
        self._centroids = centroid_search(space, lists.centroids, 1, Threads(1)).groups
        self._rule = _Rule(least, _FEW * k, spread, power)
        self.work = float((len(groups.sizes) + 4 * least) * groups.coordinates.shape[1])

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        return ranked(self._scan(rows, own)[0])

    def mean_scanned(self, rows: np.ndarray, own: np.ndarray) -> float:
        """How many places a row scans, counting the empty ones at the end of each list."""
        probed, scanned, _ = self._scan(rows, own)[1]
        return float((scanned + probed * BLOCK / 2).mean())

    def _scan(self, rows: np.ndarray, own: np.ndarray) -> tuple[TopK, np.ndarray]:
        sizes = self._groups.sizes
        queries, top_k, tile = encoded(rows, self._groups.rounding), empty_top_k(own, self.k), tile_space()
        state = np.zeros((3, len(rows)), np.int64)
        state[2] = 2 * self.k  # a short opening round lets the others meet a tight limit
        # Most rows need few lists ranked. The others are taken up again with more.
        waiting, width = np.arange(len(rows)), int(12 + 2.5 * self._rule.least / sizes.mean())
        while len(waiting):
            ranking = BruteForce(self._centroids, min(width, len(sizes)))
            nearest = ranking.find(rows[waiting], new_rows(len(waiting))).copy()
            visits = np.empty(nearest.size, np.int64)
            plan = waiting, nearest, sizes, self._rule, top_k.accepted, top_k.limits.view(np.float32), state
            while count := _plan_round(*plan, visits):
                visit(queries, self._groups, np.sort(visits[:count]), top_k, tile, True)
            waiting, width = np.flatnonzero((state[2] > 0) & (state[0] < len(sizes))), 4 * width
        return top_k, state


@formula
def _distance(key: Value) -> Value:
    return (key >> 32).to(INT32).view(FLOAT)


@kernel
def _plan_round(
    rows: Any, nearest: Any, sizes: Any, rule: _Rule, gained: Any, radii: Any, state: Any, visits: Any
) -> int:
    """Fill `visits` with the next round of `rows`, as far as the keys of their `nearest` lists go.

    For each row, `state` has the lists probed, the points scanned, and its round's goal, or 0 once it stops.
    """
    count = 0
    for i in range(len(rows)):
        row = rows[i]
        probed, scanned, goal = state[0, row], state[1, row], state[2, row]
        if 0 < goal <= scanned and probed < nearest.shape[1]:
            centroid, radius = np.float64(_distance(nearest[i, probed])), np.float64(radii[row])
            if rule.power == 2:
                centroid, radius = centroid * centroid, radius * radius
            if goal > rule.least and gained[row] <= rule.few and centroid + rule.spread >= _REACH * radius:
                goal = 0
            else:
                goal = rule.least if scanned < rule.least else np.int64(_GROWTH * scanned)
            gained[row] = 0
        while scanned < goal and probed < nearest.shape[1]:
            group = nearest[i, probed] & 0x7FFFFFFF
            visits[count] = group << 32 | row
            count, probed, scanned = count + 1, probed + 1, scanned + sizes[group]
        state[0, row], state[1, row], state[2, row] = probed, scanned, goal
    return count


def calibrated(
    space: Space, lists: InvertedLists, exact: BruteForce, check: RecallCheck, most: float, report: Report
) -> ProbedLists | None:
    """The narrowest search that has enough recall, or None if the mean row would scan over `most` points.

    The groups of `exact` are the lists.
    """
    most, few = min(most, _WORTHWHILE_SHARE * len(space.points)), check.sample[::4]
    search = functools.cache(lambda least: ProbedLists(space, lists, exact.groups, exact.k, least))
    # The widest is tried second, which soon rules the lists out for data that must walk.
    least = check.narrowest(search, _LEAST_SCANNED, most / _GROWTH, report, widening=most)
    return search(least) if least and search(least).mean_scanned(space.points[few], few) <= most else None
