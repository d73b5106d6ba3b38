"""The walk as a search: how deep it must go, and which rows are better searched exactly."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.neighbors.recall import RECALL, RecallCheck, assured
from tsnewidget.engine.neighbors.top_k import (
    EMPTY,
    OFFER,
    empty_top_k,
    numbers_of,
    ranked,
)
from tsnewidget.engine.neighbors.walk.links import LINKS, links_of
from tsnewidget.engine.neighbors.walk.trail import FIRST_DEPTH, Start, Trail, Walker
from tsnewidget.engine.threads import Threads

# About how many of a point's links lead to one that is yet to be measured.
_MET_PER_FOLLOWED = 8
# A row whose neighbours are all about as far, as in a diffuse group, has few that are near each other, and a
# walk misses many. So the rows of least contrast are searched exactly: at least this share of all.
_LEAST_EXACT = 0.025


@dataclasses.dataclass
class Walk:
    """A `Finder` for the points themselves."""

    walker: Walker
    start: Start
    links: np.ndarray
    order: np.ndarray
    places: np.ndarray
    depth: int
    k: int
    work: float
    batch: int = 1024

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        top_k, room = empty_top_k(self.places[own], max(self.k, self.depth)), len(self.order) + OFFER
        trail = Trail(
            self.start,
            self.links,
            self.depth,
            np.zeros(room, np.int8),
            np.zeros(room, np.int32),
            np.empty(room, np.float32),
            np.zeros(3, np.int64),
            np.empty(top_k.keys.shape[1], np.int32),
        )
        self.walker(trail, top_k)
        keys = ranked(top_k)[:, : self.k]
        numbers_of(keys)[:] = np.where(keys == EMPTY, -1, self.order.take(numbers_of(keys)))
        return keys


def calibrated_walk(
    walker: Walker,
    point_work: float,
    start: Start,
    order: np.ndarray,
    check: RecallCheck,
    exact: Finder,
    threads: Threads,
    report: Report,
) -> Walk:
    """The cheapest walk that has enough recall. The rows that it would serve badly get an exact start.

    `point_work` is what a point costs that the walk meets, in the unit of `Finder.work`.
    """
    links = links_of(start.numbers, start.bounds, threads, portion(report, 0, 0.25))
    places, k = places_in(order), exact.k
    is_short, near, far = start.numbers[:, -1] < 0, start.distances[:, k // 5], start.distances[:, -1]
    by_contrast = np.argsort(np.where(is_short, -np.inf, -near / np.maximum(far, 1e-30)))
    ranks = places_in(by_contrast)[places[check.sample]]
    fewest = max(_LEAST_EXACT * len(order), float(is_short.sum()), 1)
    counts = np.geomspace(fewest, len(order), 40).round().astype(int)

    def work(walk: Walk, count: int) -> float:
        return walk.work + exact.work * count / len(order)

    options: list[tuple[Walk, int]] = []
    for depth in np.geomspace(k // 4 + 1, 16 * k, 24).astype(int).tolist():
        walk = Walk(walker, start, links, order, places, depth, k, depth * _MET_PER_FOLLOWED * point_work)
        if any(work(*option) < work(walk, counts[0]) for option in options):
            break
        recalls = check.recalls(walk, portion(report, 0.25, 0.25))
        options.append((walk, next(n for n in counts if assured(np.where(ranks < n, 1, recalls)) >= RECALL)))
    walk, count = min(options, key=lambda option: work(*option))
    hard = np.sort(by_contrast[:count])
    found = find_all(exact, check.points, order[hard], order[hard], threads, portion(report, 0.25, 1), places)
    start.numbers[hard], start.distances[hard] = found
    return walk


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
    nothing, places = np.empty((len(order), 0), np.int32), places_in(order)
    blank = Start(nothing, nothing.view(np.float32), nothing, np.array([0, len(order)]))
    links = links_of(guesses, blank.bounds, threads, portion(report, 0, 0.1))
    walk = Walk(walker, blank, links, order, places, FIRST_DEPTH, k, FIRST_DEPTH * LINKS * point_work)
    found = find_all(walk, order, order, order, threads, portion(report, 0.1, 1), places)
    return blank._replace(numbers=found[0], distances=found[1])


def try_walker(walker: Walker) -> None:
    """Walk for no rows, which compiles."""
    nobody, table = np.empty(0, np.int32), np.empty((0, LINKS), np.int32)
    start = Start(table, table.view(np.float32), table, np.arange(2))
    links_of(np.zeros((1, 1), np.int32), start.bounds, Threads(1), lambda fraction: None)
    Walk(walker, start, table, nobody, nobody, 1, 1, 0).find(None, nobody)
