"""The walk as a search, and how far each row must walk."""

import copy
import math
import threading
from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion, unheard
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import EMPTY, OFFER, distances_of, empty_top_k, numbers_of, ranked
from tsnewidget.engine.neighbors.walk.links import LINKS, links_of
from tsnewidget.engine.neighbors.walk.trail import FIRST_DEPTH, Start, Trail, Walker
from tsnewidget.engine.threads import Threads

# About how many of a point's links lead to one that is yet to be measured.
_MET_PER_FOLLOWED = 8
# A row whose walk replaces over this share of its neighbours still misses many. It walks again, to a depth of
# this many times k.
_REPLACED, _FAR = 1 / 3, 2
# A row whose neighbours are all about as far, as in a diffuse group, has few that are near each other, and a
# short walk misses many. So the rows of least contrast pass checks of their own, in groups that end at these
# shares, until a group has no more than `_REPLACED` of its neighbours replaced.
_DIFFUSE = 0.025, 0.05, 0.1
# A still rarer group would be lost in that check's mean, so the first of those rows are searched exactly.
_RARE = 5_000


class Walk:
    """A `Finder` for the points themselves. A point that it meets costs `point_work`."""

    batch = 1024

    def __init__(
        self, walker: Walker, start: Start, links: np.ndarray, order: np.ndarray, k: int, point_work: float
    ) -> None:
        self._walker, self._start, self._links, self._order, self.k = walker, start, links, order, k
        self.places, self.depth, self._point_work = places_in(order), FIRST_DEPTH, point_work
        self._of_thread = threading.local()  # scratch as long as the data, which no batch could pay for

    @property
    def work(self) -> float:
        return self.depth * _MET_PER_FOLLOWED * self._point_work

    def with_depth(self, depth: int) -> "Walk":
        walk = copy.copy(self)
        walk.depth = depth
        return walk

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        keys, before = self._walk(own, self.depth), self._start.distances[self.places[own]]
        is_gaining = _replaced(before, distances_of(keys)) > _REPLACED
        if self.depth < _FAR * self.k and is_gaining.any():
            keys[is_gaining] = self._walk(own[is_gaining], _FAR * self.k)
        return keys

    def _walk(self, own: np.ndarray, depth: int) -> np.ndarray:
        top_k, room = empty_top_k(self.places[own], max(self.k, depth)), len(self._order) + OFFER
        if not hasattr(self._of_thread, "scratch"):
            self._of_thread.scratch = [np.zeros(room, kind) for kind in (np.int8, np.int32, np.float32)]
        marks, met, distances = self._of_thread.scratch
        state, chosen = np.zeros(3, np.int64), np.empty(top_k.keys.shape[1], np.int32)
        self._walker(Trail(self._start, self._links, depth, marks, met, distances, state, chosen), top_k)
        keys = ranked(top_k)[:, : self.k]
        numbers_of(keys)[:] = np.where(keys == EMPTY, -1, self._order.take(numbers_of(keys)))
        return keys


def improve(
    start: Start,
    walker: Walker,
    point_work: float,
    exact: Finder,
    points: Any,
    order: np.ndarray,
    threads: Threads,
    report: Report,
) -> None:
    """Give `start` enough recall: first the rows of least contrast, in groups, and then all."""
    links = links_of(start.numbers, start.bounds, threads, portion(report, 0, 0.1))
    walk, k, count = Walk(walker, start, links, order, exact.k, point_work), exact.k, len(order)
    is_short, near, far = start.numbers[:, -1] < 0, start.distances[:, k // 5], start.distances[:, -1]
    by_contrast = np.argsort(np.where(is_short, -np.inf, -near / np.maximum(far, 1e-30)))

    def search(finder: Finder, first: int, last: int, report: Report) -> None:
        places = np.sort(by_contrast[first:last])
        rows = order[places]
        find_all(finder, points, rows, rows, threads, report, walk.places, (*start[:2], places))

    ends, done, reported = [math.ceil(share * count) for share in _DIFFUSE], 0, 0.1
    # A short row may have met all that its links lead to.
    rare = max(min(ends[0], _RARE), int(is_short.sum()))
    for end in [rare, *(end for end in ends if end > rare)]:
        part, depth = portion(report, reported, reported + 0.1), None
        if done:
            rows, waiting = order[np.sort(by_contrast[done:end])], portion(part, 0, 0)
            check = RecallCheck(exact, points, rows, threads, waiting)
            depth = check.narrowest(walk.with_depth, k // 4 + 1, walk.depth * exact.work / walk.work, waiting)
        watched = by_contrast[done : end : end // 1024 + 1]
        before = start.distances[watched]
        search(walk.with_depth(depth) if depth else exact, done, end, part)
        done, reported = end, reported + 0.1
        if done >= ends[0] and _replaced(before, start.distances[watched]).mean() <= _REPLACED:
            break

    rest, waiting = portion(report, reported, 1), portion(report, reported, reported)
    check = RecallCheck(exact, points, order, threads, waiting)
    walk, hard = _cheapest_mix(walk, exact, check, places_in(by_contrast), done, waiting)
    middle = 1 / (1 + walk.work * (count - hard) / (exact.work * (hard - done) + 1))
    search(exact, done, hard, portion(rest, 0, middle))
    search(walk, hard, count, portion(rest, middle, 1))


def _cheapest_mix(
    walk: Walk, exact: Finder, check: RecallCheck, ranks: np.ndarray, done: int, report: Report
) -> tuple[Walk, int]:
    """The walk, and the rank of contrast from which rows take it. From `done` to there, `exact` serves."""
    sampled, limits = ranks[walk.places[check.sample]], np.geomspace(done, len(ranks), 40).round().astype(int)

    def work(option: tuple[Walk, int]) -> float:
        return option[0].work * (len(ranks) - option[1]) + exact.work * (option[1] - done)

    options: list[tuple[Walk, int]] = []
    for depth in np.geomspace(walk.k // 4 + 1, 16 * walk.k, 24).astype(int).tolist():
        walk = walk.with_depth(depth)
        if any(work(option) < work((walk, done)) for option in options):
            break
        recalls = check.recalls(walk, report)
        enough = (n for n in limits if check.passes(np.where((done <= sampled) & (sampled < n), 1, recalls)))
        options.append((walk, next(enough, len(ranks))))
    return min(options, key=work)


def _replaced(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """For each row of sorted distances, the share of its neighbours that nearer ones have replaced."""
    return (before > after[:, -1:]).sum(axis=1) / after.shape[1]


def remeasured(
    walker: Walker,
    guesses: np.ndarray,
    order: np.ndarray,
    k: int,
    point_work: float,
    threads: Threads,
    report: Report,
) -> Start:
    """A start from a short walk along links to `guesses`, (points, some), which are likely to be near."""
    nothing = np.empty((len(order), 0), np.int32)
    blank = Start(nothing, nothing.view(np.float32), nothing, np.array([0, len(order)]))
    links = links_of(guesses, blank.bounds, threads, portion(report, 0, 0.1))
    walk = Walk(walker, blank, links, order, k, point_work)
    found = find_all(walk, order, order, order, threads, portion(report, 0.1, 1), walk.places)
    return blank._replace(numbers=found[0], distances=found[1])


def try_walker(walker: Walker) -> None:
    """Walk for no rows, which compiles."""
    nobody, table = np.empty(0, np.int32), np.empty((0, LINKS), np.int32)
    start = Start(table, table.view(np.float32), table, np.arange(2))
    links_of(np.zeros((1, 1), np.int32), start.bounds, Threads(1), unheard)
    Walk(walker, start, table, nobody, 1, 0).find(None, nobody)
