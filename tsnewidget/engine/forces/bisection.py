"""Halving a group of points in any number of dimensions, across the line between its two means.

A Morton curve cuts along the axes, and above three dimensions it runs out of points long before it has cut
each axis once. These cuts follow the points instead, which keeps the cells round and small.
"""

from typing import Any

import numpy as np

from tsnewidget.engine.forces.kernel import Vector, added, difference, dot
from tsnewidget.engine.forces.layout import Layout, gather, position, zeros_like
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula

POINT_MASK = (1 << 32) - 1
_ROUNDS = 4
#: Each side gets at least one part in so many, which bounds the depth of the tree.
_MOST_UNEVEN = 8


@formula
def _first_means(layout: Any, keys: Any, start: Any, stop: Any) -> tuple[Vector, ...]:
    return tuple(position(layout.positions, layout.axes, keys[at] & POINT_MASK) for at in (start, stop - 1))


@formula
def _no_sums(layout: Any) -> tuple[Vector, Vector]:
    return (zeros_like((0, *layout.axes)),) * 2


@formula
def _assign(sums: Any, means: Any, layout: Any, keys: Any, at: Any, stop: Any) -> tuple[Vector, ...]:
    """Key 16 points by their place along the line, and add them to (count, Σ y) of the nearer mean."""
    lanes = [simd.minimum(at + lane, stop - 1) for lane in range(LANES)]
    points = [keys[lane] & POINT_MASK for lane in lanes]
    here = gather(layout.positions, layout.axes, points)
    along = dot(difference(here, tuple(0.5 * both for both in added(*means))), difference(means[1], means[0]))
    bits = along.view(simd.INT32)
    key = bits ^ (bits >> 31 & 0x7FFFFFFF)  # sorts as the float does
    for lane, point in enumerate(points):
        keys[lanes[lane]] = key[lane].to(simd.INT64) << 32 | point
    present = simd.lane_numbers() < stop - at
    shares = (simd.where(present & side, 1.0, 0.0) for side in (along < 0, along >= 0))
    return tuple(
        added(own, (share, *(share * y for y in here))) for own, share in zip(sums, shares, strict=True)
    )


@formula
def _means(sums: Any) -> tuple[Vector, ...]:
    return tuple(
        tuple(simd.total(y) / simd.maximum(simd.total(own[0]), 1.0) for y in own[1:]) for own in sums
    )


@subroutine
def _select(keys: np.ndarray, start: int, stop: int, middle: int) -> None:
    """Bring the smallest keys before `middle`, by Hoare's quickselect. No two are equal."""
    while start < middle < stop:
        pivot, below = keys[(start + stop) // 2], start
        keys[(start + stop) // 2] = keys[stop - 1]
        for at in range(start, stop - 1):
            key = keys[at]
            keys[at], keys[below] = keys[below], key
            below += key < pivot
        keys[stop - 1], keys[below] = keys[below], pivot
        if below < middle:
            start = below + 1
        else:
            stop = below


@subroutine
def bisect(layout: Layout, keys: np.ndarray, start: int, stop: int) -> int:
    """Reorder the points `keys[start:stop]` into two groups, and return where the second starts."""
    means, sums = _first_means(layout, keys, start, stop), _no_sums(layout)
    for _ in range(_ROUNDS):
        sums = _no_sums(layout)
        for at in range(start, stop, LANES):
            sums = _assign(sums, means, layout, keys, at, stop)
        means = _means(sums)
    # The first group is of whole vectors, so that every leaf but one is full.
    vectors = (stop - start + LANES - 1) // LANES
    least = 1 + vectors // _MOST_UNEVEN
    count = LANES * min(max(int(simd.total(sums[0][0]) / LANES + 0.5), least), vectors - least)
    _select(keys, start, stop, start + count)
    for at in range(start, stop):
        keys[at] &= POINT_MASK
    return start + count
