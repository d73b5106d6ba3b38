"""The walk as a search, and how far each row must walk."""

import copy
import math
import threading
from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.top_k import EMPTY, OFFER, empty_top_k, numbers_of, ranked
from tsnewidget.engine.neighbors.walk.links import LINKS, links_of
from tsnewidget.engine.neighbors.walk.trail import FIRST_DEPTH, Start, Trail, Walker
from tsnewidget.engine.threads import Threads

# About how many of a point's links lead to one that is yet to be measured.
_MET_PER_FOLLOWED = 10
# A row whose neighbours are all about as far, as in a diffuse group, has few that are near each other, and
# must walk further. So the rows go in groups, from the least contrast up. Each has the share of all rows at
# which it ends, the recall that it must reach, and how far the progress has then come.
_GROUPS = (0.01, 0.9, 0.2), (0.04, 0.9, 0.3), (0.16, 0.9, 0.45), (1, 0.96, 1)
_SAMPLE = 256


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
        top_k, room = empty_top_k(self.places[own], max(self.k, self.depth)), len(self._order) + OFFER
        if not hasattr(self._of_thread, "scratch"):
            self._of_thread.scratch = [np.zeros(room, kind) for kind in (np.int8, np.int32, np.float32)]
        marks, met, distances = self._of_thread.scratch
        state, chosen = np.zeros(3, np.int64), np.empty(top_k.keys.shape[1], np.int32)
        self._walker(Trail(self._start, self._links, self.depth, marks, met, distances, state, chosen), top_k)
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
    """Give each group of rows enough recall, by the shortest walk, or by `exact` if that is cheaper."""
    links = links_of(start.numbers, start.bounds, threads, portion(report, 0, 0.1))
    walk, k = Walk(walker, start, links, order, exact.k, point_work), exact.k

    def search(finder: Finder, places: np.ndarray, report: Report) -> None:
        group = order[places]
        find_all(finder, points, group, group, threads, report, walk.places, (*start[:2], places))

    search(exact, np.flatnonzero(start.numbers[:, -1] < 0), portion(report, 0.1, 0.1))  # a walk may meet no more
    by_contrast = np.argsort(-start.distances[:, k // 5] / np.maximum(start.distances[:, -1], 1e-30))
    first, begun, deepest = 0, 0.1, exact.work / walk.with_depth(1).work
    for share, recall, done in _GROUPS:
        places = np.sort(by_contrast[first : math.ceil(share * len(order))])
        waiting = portion(report, begun, begun)
        check = RecallCheck(exact, points, order[places], threads, waiting, _SAMPLE, recall)
        depth = check.narrowest(walk.with_depth, k // 4 + 1, deepest, waiting)
        search(walk.with_depth(depth) if depth else exact, places, portion(report, begun, done))
        first, begun = first + len(places), done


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
    links_of(np.zeros((1, 1), np.int32), start.bounds, Threads(1), lambda fraction: None)
    Walk(walker, start, table, nobody, 1, 0).find(None, nobody)
