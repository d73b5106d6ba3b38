"""The search of many dense points that lists alone serve poorly: a scan of a few lists, and then a walk."""

import functools
import math
from typing import Any

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import FLOAT, INT64, LANES, Memory, Value, formula, splat
from tsnewidget.engine.jit.simd.operations import totals
from tsnewidget.engine.jit.simd.small_integers import add_byte_squares, add_short_squares
from tsnewidget.engine.neighbors.dense.brute import BruteForce
from tsnewidget.engine.neighbors.dense.distances import term, visit_all
from tsnewidget.engine.neighbors.dense.groups import Groups, Space, aligned, encoded
from tsnewidget.engine.neighbors.dense.inverted_lists import InvertedLists, centroid_search
from tsnewidget.engine.neighbors.finder import Finder, Report, compile_once, find_all, places_in, portion
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import TopK, close, new_rows, numbers_of
from tsnewidget.engine.neighbors.walk import Start, Trail, advance, calibrated_walk, try_walker
from tsnewidget.engine.threads import Progress, Threads

# The lists that a point scans for 100 neighbours.
_PROBES = 44
# A point that a walk meets is fetched from anywhere, and costs as much as this many in a list.
_DEARNESS = 24
# Points measured at once, and how far ahead they are fetched.
_TOGETHER, _AHEAD = 8, 16


def walk_cost(lists: InvertedLists, k: int) -> float:
    """About how many points a row could scan in the time that this search takes."""
    return 2.2 * _probes(k) * float(np.square(lists.sizes).sum() / lists.sizes.sum())


def _probes(k: int) -> int:
    return int(_PROBES * math.sqrt(k / 100))


class _NearestLists:
    """Scans the same number of lists for each point, and notes which."""

    batch = 4096

    def __init__(self, groups: Groups, ranking: BruteForce, places: np.ndarray, k: int) -> None:
        self._groups, self._ranking, self._places, self.k = groups, ranking, places, k
        self.work = ranking.work + groups.coordinates.size * ranking.k / len(groups.sizes)
        self.scanned = np.empty((len(places), ranking.k), np.int32)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        lists = self.scanned[self._places[own]] = numbers_of(self._ranking.find(rows, new_rows(len(rows))))
        visits = lists.astype(np.int64) << 32 | np.arange(len(rows))[:, None]
        # The nearest go first, so that the others meet a tight limit.
        rounds = [np.sort(part, axis=None) for part in np.split(visits, [2, 8], axis=1)]
        return visit_all(rows, own, self._groups, np.concatenate(rounds), self.k)


def walking(
    space: Space,
    lists: InvertedLists,
    exact: BruteForce,
    check: RecallCheck,
    threads: Threads,
    report: Report,
    progress: Progress,
) -> Finder:
    """A search for the points themselves. The groups of `exact` are the lists."""
    order, places = lists.order, places_in(lists.order)
    rows = _in_rows(space, order, threads, portion(report, 0, 0.04))
    walker, work = functools.partial(_walk, rows, exact.groups), _DEARNESS * rows.shape[1]
    compile_once(("walk", space.kind), progress, lambda: try_walker(walker))
    ranking = centroid_search(space, lists.centroids, min(_probes(exact.k), len(lists.sizes)), threads)
    first = _NearestLists(exact.groups, ranking, places, exact.k)
    renumbered = np.append(places, np.int32(-1))  # no point, which is -1, stays so
    found = find_all(first, space.points, order, order, threads, portion(report, 0.04, 0.7), renumbered)
    start = Start(*found, first.scanned, np.append(0, np.cumsum(lists.sizes)))
    return calibrated_walk(walker, work, start, order, check, exact, threads, portion(report, 0.7, 1))


def _in_rows(space: Space, order: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
    """The encoded points without their norms, each filled up with zeros to whole vectors."""
    sample = encoded(space.points[0], space.rounding)
    words, step = len(sample) - bool(space.rounding.scale), 2**17 // space.points.shape[1] + 1
    rows = aligned((len(order), words + -words % LANES), sample.dtype)

    def copy(first: int) -> None:
        part = slice(first, first + step)
        rows[part, :words] = encoded(space.points.take(order[part], axis=0), space.rounding)[:, :words]
        rows[part, words:] = 0

    threads.map(copy, range(0, len(order), step), report)
    return rows


@formula
def _some_met(trail: Trail, first: Value) -> tuple[Value, ...]:
    return tuple(trail.met[first + i].to(INT64) for i in range(_TOGETHER))


@formula
def _zeros(rows: Memory) -> tuple[Value, ...]:
    return (splat(0).to(rows[0, 0].element),) * _TOGETHER


@formula
def _add_words(sums: Any, rows: Memory, groups: Groups, own: Value, others: Any, word: Value) -> Any:
    def add(so_far: Value, a: Value, b: Value) -> Value:
        if a.element == FLOAT:
            return so_far + term(a - b, groups.manhattan)
        return (add_short_squares if groups.rounding.corner is None else add_byte_squares)(so_far, a, b)

    pairs = zip(sums, others, strict=True)
    return tuple(add(so_far, rows.lanes(own, word), rows.lanes(other, word)) for so_far, other in pairs)


@formula
def _prefetch(rows: Memory, words: Value, points: Any, word: Value) -> None:
    for point in points:
        rows.prefetch(point * words + word)


@formula
def _store(sums: Any, trail: Trail, first: Value) -> None:
    trail.distances[first] = totals(sums)


@kernel
def _walk(rows: Any, groups: Groups, trail: Trail, top_k: TopK) -> None:
    """A `Walker`. Of `groups` it reads only how to measure."""
    words = rows.shape[1]
    for row in range(len(top_k.own)):
        start, end = advance(trail, top_k, row)
        while start < end:
            for first in range(start - _AHEAD, end, _TOGETHER):
                if first + _AHEAD < end:
                    for word in range(0, words, LANES):
                        _prefetch(rows, words, _some_met(trail, first + _AHEAD), word)
                if first >= start:
                    sums, others = _zeros(rows), _some_met(trail, first)
                    for word in range(0, words, LANES):
                        sums = _add_words(sums, rows, groups, top_k.own[row], others, word)
                    _store(sums, trail, first)
            start, end = advance(trail, top_k, row)
    close(top_k)
