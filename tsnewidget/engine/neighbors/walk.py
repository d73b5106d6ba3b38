"""Improving on a cheap first search, by measuring the neighbours of each row's neighbours.

Each point has links to its few nearest, and to some that have it among theirs. A row follows the links of its
nearest, measures the points that they lead to, and goes on until none of its nearest is left to follow. The
links stay as they are meanwhile, so a row's answer does not depend on the threads.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import LANES, aligned, prefetch
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.neighbors.recall import RECALL, RecallCheck, assured
from tsnewidget.engine.neighbors.top_k import (
    EMPTY,
    OFFER,
    TopK,
    empty_top_k,
    numbers_of,
    offer,
    pivot,
    point_of,
    ranked,
)
from tsnewidget.engine.threads import Threads

# A point has this many links, of which half lead to its nearest.
_LINKS = 32
# A row follows its very nearest first, since what they lead to may spare it following others.
_FIRST_DEPTH = 24
# About how many of a point's links lead to one that is yet to be measured.
_MET_PER_FOLLOWED = 8
# A row whose neighbours are all about as far, as in a diffuse group, has few that are near each other, and a
# walk misses many. So the rows of least contrast are searched exactly: at least this share of all.
_LEAST_EXACT = 0.025
# A point's mark, which is 0 until it is measured.
_MET, _FOLLOWED = 1, 2


class Start(NamedTuple):
    """What the first search found, with the points numbered by their place in its order."""

    numbers: Any  # (points, k) negative where it found too few
    distances: Any  # (points, k)
    #: (points, some) the stretches in which it measured every point. Each reaches from its bound to the next.
    scanned: Any
    bounds: Any


class Trail(NamedTuple):
    """Where the walk of one row has been."""

    start: Start
    links: Any  # (points, _LINKS) filled up with the point itself
    depth: int  # the links of this many of the nearest are followed
    marks: Any  # (points,) zero between rows
    met: Any  # the points in the order of meeting
    distances: Any  # of those
    state: Any  # how many of those have been offered, how many there are, and the depth reached
    chosen: Any  # scratch for the points to follow


#: Takes each row of a `TopK` through `advance`, measuring what that asks for, and closes it.
Walker = Callable[[Trail, TopK], None]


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
    links, places, k = _links(start.numbers, threads, portion(report, 0, 0.25)), places_in(order), exact.k
    is_short, near, far = start.numbers[:, -1] < 0, start.distances[:, k // 5], start.distances[:, -1]
    by_contrast = np.argsort(np.where(is_short, -np.inf, -near / np.maximum(far, 1e-30)), kind="stable")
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
    blank = Start(nothing, nothing.view(np.float32), nothing, np.zeros(1, np.int64))
    links = _links(guesses, threads, portion(report, 0, 0.1))
    walk = Walk(walker, blank, links, order, places, _FIRST_DEPTH, k, _FIRST_DEPTH * _LINKS * point_work)
    renumbered = np.append(places, np.int32(-1))
    found = find_all(walk, order, order, order, threads, portion(report, 0.1, 1), renumbered)
    return blank._replace(numbers=found[0], distances=found[1])


def try_walker(walker: Walker) -> None:
    """Walk for no rows, which compiles."""
    nobody, table = np.empty(0, np.int32), np.empty((0, _LINKS), np.int32)
    start = Start(table, table.view(np.float32), table, np.zeros(1, np.int64))
    _link_back(nobody, 0, 0, table, nobody)
    Walk(walker, start, table, nobody, nobody, 1, 1, 0).find(None, nobody)


def _links(nearest: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
    count, forward = len(nearest), min(_LINKS // 2, nearest.shape[1])
    links, counts = aligned((count, _LINKS), np.int32), np.full(count, forward, np.int32)
    by_rank = np.empty((min(_LINKS, nearest.shape[1]), count), np.int32)

    def copy(first: int) -> None:
        rows = slice(first, first + 4096)
        links[rows] = np.arange(first, min(first + 4096, count))[:, None]
        near = nearest[rows, : len(by_rank)]
        near = np.where(near < 0, links[rows, :1], near)
        links[rows, :forward], by_rank[:, rows] = near[:, :forward], near.T

    threads.map(copy, range(0, count, 4096), portion(report, 0, 0.2))
    share = -(-count // threads.count)
    for rank, points in enumerate(by_rank):
        report(0.2 + 0.8 * rank / len(by_rank))
        threads.map(
            lambda first: _link_back(points, first, first + share, links, counts),  # noqa: B023
            range(0, count, share),
        )
    return links


@kernel
def _link_back(points: Any, first: int, last: int, links: Any, counts: Any) -> None:
    """Link those of the rows' `points` that are from `first` to `last` back, while they have room."""
    for row in range(len(points)):
        point, ahead = points[row], points[min(row + 24, len(points) - 1)]
        for link in range(0, _LINKS, LANES):
            prefetch(links, min(max(ahead, first), last) * _LINKS + link)
        if first <= point < last and counts[point] < _LINKS:
            repeats = 0
            for link in range(_LINKS):
                repeats += links[point, link] == row
            if not repeats:
                links[point, counts[point]] = row
                counts[point] += 1


@subroutine
def _mark_scanned(trail: Trail, point: int, mark: int) -> None:
    scanned, bounds = trail.start.scanned, trail.start.bounds
    for probe in range(scanned.shape[1]):
        stretch = scanned[point, probe]
        for other in range(np.uint64(bounds[stretch]), np.uint64(bounds[stretch + 1])):
            trail.marks[other] = mark


@subroutine
def _follow(trail: Trail, count: int) -> None:
    links, marks, met, end = trail.links, trail.marks, trail.met, trail.state[1]
    for place in range(count):
        for link in range(0, _LINKS, LANES):
            prefetch(links, trail.chosen[place] * _LINKS + link)
    for place in range(count):
        point = np.uint64(trail.chosen[place])
        marks[point] = _FOLLOWED
        for link in range(_LINKS):
            other = np.uint64(links[point, link])
            met[np.uint64(end)], mark = other, marks[other]
            end += mark == 0
            marks[other] = mark | _MET
    trail.state[1] = end


@subroutine
def _begin(trail: Trail, point: int) -> None:
    """Take over what the first search has measured, and follow the row's own links."""
    start, count = trail.start, 0
    _mark_scanned(trail, point, np.int64(_MET))
    while count < start.numbers.shape[1] and start.numbers[point, count] >= 0:
        trail.met[count], trail.distances[count] = start.numbers[point, count], start.distances[point, count]
        trail.marks[trail.met[count]] = _MET
        count += 1
    trail.marks[point], trail.chosen[0] = _MET, point
    trail.state[0], trail.state[1], trail.state[2] = count, count, _FIRST_DEPTH // 2
    _follow(trail, np.int64(1))


@subroutine
def _end(trail: Trail, point: int) -> None:
    for place in range(trail.state[1]):
        trail.marks[np.uint64(trail.met[place])] = 0
    _mark_scanned(trail, point, np.int64(0))
    trail.marks[point] = trail.state[2] = 0


@subroutine
def advance(trail: Trail, top_k: TopK, row: int) -> tuple[int, int]:
    """The span of `trail.met` whose distances the row needs next. An empty one ends its walk."""
    state, keys, first = trail.state, top_k.keys, trail.state[0]
    if state[2] == 0:
        _begin(trail, np.int64(top_k.own[row]))
        first, last = 0, state[0]
    else:
        last = state[0] = state[1]
    offer(top_k, row, trail.distances, first, trail.met, first, last - first)
    while state[0] == state[1]:
        was_deepest, state[2] = state[2] == trail.depth, min(2 * state[2], trail.depth)
        farthest, count = pivot(top_k, row, state[2], state[2] + state[2] // 8), 0
        for place in range(top_k.counts[row]):
            trail.chosen[count] = point = point_of(keys[row, place], top_k.own[row])
            count += (keys[row, place] <= farthest) & (trail.marks[point] < _FOLLOWED)
        if was_deepest and not count:
            _end(trail, np.int64(top_k.own[row]))
            return 0, 0
        _follow(trail, count)
    return state[0], state[1]
