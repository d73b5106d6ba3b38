"""Sorting the points along a Morton curve, by a radix sort that any number of threads share.

Each digit takes two passes. In the first, every part counts its own stretch of the keys, and in the second
it moves them to the places that all the counts give. The sort is stable, so the parts leave no trace.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.kernel import Vector
from tsnewidget.engine.forces.layout import Layout, gather, part_of
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula

KEY_BITS = 30
_DIGIT_BITS = 10
_BUCKETS = 1 << _DIGIT_BITS
PASSES = 2 * KEY_BITS // _DIGIT_BITS
MOST_PARTS = 16


class Sorting(NamedTuple):
    keys: np.ndarray  # (2, n) key · 2³² + point. The digits move them to and fro, and end in the first row
    reach: np.ndarray  # (1,) the largest coordinate
    counts: np.ndarray  # (parts, buckets)
    places: np.ndarray  # (parts, buckets) where a part puts its next key


def new_sorting(n_points: int) -> Sorting:
    keys = np.zeros((2, n_points + LANES), np.int64)
    return Sorting(keys, np.zeros(1, np.float32), *np.zeros((2, MOST_PARTS, _BUCKETS), np.int32))


@formula
def morton_key(place: Vector, reach: Any) -> Any:
    """The bits of each coordinate, which lies within ±reach, interleaved."""
    depth = KEY_BITS // len(place)
    steps = [((x / reach + 1) * (0.499 * 2**depth)).to(simd.INT32) for x in place]
    return sum(
        ((step >> bit) & 1) << (bit * len(place) + axis)
        for axis, step in enumerate(steps)
        for bit in range(depth)
    )


@formula
def _extend_reach(reach: Any, positions: Any, at: Any) -> Any:
    return simd.maximum(reach, abs(positions.lanes(at)))


@subroutine
def measure_reach(layout: Layout, sorting: Sorting) -> None:
    lanes = simd.splat(1e-30)
    for at in range(0, len(layout.positions), LANES):
        lanes = _extend_reach(lanes, layout.positions, at)
    sorting.reach[0] = simd.largest(lanes)


@formula
def _store_keys(layout: Any, sorting: Any, first: Any) -> None:
    place = gather(layout.positions, layout.axes, [first + lane for lane in range(LANES)])
    key = morton_key(place, sorting.reach[0])
    for lane in range(LANES):
        sorting.keys[1, first + lane] = key[lane].to(simd.INT64) << 32 | first + lane


@subroutine
def sort_pass(layout: Layout, sorting: Sorting, number: int, part: int, parts: int) -> None:
    """One part of one of the `PASSES`."""
    start, stop = part_of(layout, part, parts)
    digit, counts, places = number // 2, sorting.counts[part], sorting.places[part]
    source, target, shift = sorting.keys[1 - digit % 2], sorting.keys[digit % 2], 32 + digit * _DIGIT_BITS
    stretch = range(np.uint64(start), np.uint64(min(stop, layout.n)))
    if number % 2 == 0:
        for first in range(start, stop if digit == 0 else 0, LANES):
            _store_keys(layout, sorting, first)
        for bucket in range(_BUCKETS):
            counts[bucket] = 0
        for i in stretch:
            counts[np.uint64(source[i] >> shift & _BUCKETS - 1)] += 1
        return
    below = 0
    for bucket in range(_BUCKETS):
        for other in range(parts):
            if other == part:
                places[bucket] = below
            below += sorting.counts[other, bucket]
    for i in stretch:
        into = np.uint64(source[i] >> shift & _BUCKETS - 1)
        target[np.uint32(places[into])] = source[i]
        places[into] += 1
