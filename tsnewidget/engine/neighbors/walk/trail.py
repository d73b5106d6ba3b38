"""The walk of one row, in steps between which a `Walker` measures the points that it has met."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, prefetch
from tsnewidget.engine.neighbors.top_k import (
    TopK,
    offer,
    pivot,
    point_of,
)
from tsnewidget.engine.neighbors.walk.links import LINKS

#: A row follows its very nearest first, since what they lead to may spare it following others.
FIRST_DEPTH = 24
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
    links: Any  # (points, LINKS) filled up with the point itself
    depth: int  # the links of this many of the nearest are followed
    marks: Any  # (points,) zero between rows
    met: Any  # the points in the order of meeting
    distances: Any  # of those
    state: Any  # how many of those have been offered, how many there are, and the depth reached
    chosen: Any  # scratch for the points to follow


#: Takes each row of a `TopK` through `advance`, measuring what that asks for, and closes it.
Walker = Callable[[Trail, TopK], None]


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
        for link in range(0, LINKS, LANES):
            prefetch(links, trail.chosen[place] * LINKS + link)
    for place in range(count):
        point = np.uint64(trail.chosen[place])
        marks[point] = _FOLLOWED
        for link in range(LINKS):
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
    trail.state[0], trail.state[1], trail.state[2] = count, count, FIRST_DEPTH // 2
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
