"""The coarse step, which moves whole regions of the map.

A point's own step is limited by its stiffest springs, those to its neighbours. Moving a region of width s
stretches few of them, so that motion is about s² times softer, and plain descent hardly makes it. Here the
gradient g is spread on grids of spacing s, 2s, 4s, … with multilinear weights, and each grid adds

    −rate · s² · Σ m g / (Σ m + 20)

back at the points by the same weights. This is an additive multigrid preconditioner. A grid's nodes are
spread on the next as the points are on the first, so the points are visited once each way.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.kernel import Vector
from tsnewidget.engine.forces.layout import Layout, gather, position, zeros_like
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula

_POINTS_PER_NODE, _LEAST_CELLS = 64, 4
#: Below the width of φ the points' own steps do as well.
_LEAST_SPACING = 2.0
#: Keeps a node with few points, whose mean gradient is noise, from moving them far.
SPARE_MASS = 20.0
#: The most that a step adds to a point's velocity, as a share of the map's span.
_MOST_SHARE = 0.01
#: The points are spread in parts that depend on their number alone, so that the sums keep their order.
_POINTS_PER_PART, _MOST_PARTS = 4096, 16
#: A node holds Σ m g for up to three axes, and Σ m.
_NODE, _MASS = 4, 3
_MAX_LEVELS = 32
_LOWER, _CENTRE, _SPAN, _SPACING = 0, 3, 6, 7


class Grids(NamedTuple):
    axes: tuple[int, ...]
    cells: int  # along one axis of the finest grid, at most
    extent: np.ndarray  # of the map: its _LOWER corner, _CENTRE of mass and _SPAN; the finest _SPACING
    levels: np.ndarray  # (levels, 2) each grid's first node, and its nodes along one axis
    nodes: np.ndarray  # (parts, nodes · _NODE): each part's finest grid; the first has the coarser ones too


def new_grids(layout: Layout) -> Grids:
    n_axes = len(layout.axes)
    cells = max(_LEAST_CELLS, round((layout.n / _POINTS_PER_NODE) ** (1 / n_axes)))
    room = 2 * (cells + 3) ** n_axes + _MAX_LEVELS * 3**n_axes
    return Grids(
        axes=layout.axes,
        cells=cells,
        extent=np.zeros(_SPACING + 1, np.float32),
        levels=np.zeros((_MAX_LEVELS, 2), np.int64),
        nodes=np.zeros((min(_MOST_PARTS, 1 + layout.n // _POINTS_PER_PART), room * _NODE), np.float32),
    )


def _corners(grids: Any, level: Any, place: Vector) -> Iterator[tuple[Any, Any]]:
    """Where each node around `place`, in units of the spacing, starts in memory; and its weight."""
    first, side = grids.levels[level, 0], grids.levels[level, 1]
    below = [simd.minimum(simd.maximum(x.to(simd.INT64), 0), side - 2) for x in place]
    for corner in itertools.product((0, 1), repeat=len(place)):
        node: Any = 0
        for cell, step in zip(below, corner, strict=True):
            node = node * side + cell + step
        shares = (
            x - cell if step else 1 - (x - cell) for x, cell, step in zip(place, below, corner, strict=True)
        )
        yield (first + node) * _NODE, math.prod(shares)


def _spread(grids: Any, part: Any, level: Any, place: Vector, force: Vector, mass: Any) -> None:
    for at, weight in _corners(grids, level, place):
        for column, amount in [*enumerate(force), (_MASS, mass)]:
            grids.nodes[part, at + column] += weight * amount


def _interpolated(grids: Any, level: Any, place: Vector) -> Vector:
    corners = list(_corners(grids, level, place))
    return tuple(
        sum(weight * grids.nodes[0, at + axis] for at, weight in corners) for axis in range(len(place))
    )


def _place_of_point(grids: Any, here: Vector) -> Vector:
    per_spacing = 1 / grids.extent[_SPACING]
    return tuple((x - grids.extent[_LOWER + axis]) * per_spacing for axis, x in enumerate(here))


def _place_of_node(grids: Any, level: Any, node: Any) -> Vector:
    """On the next coarser grid."""
    side, place = grids.levels[level, 1], []
    for _ in grids.axes:
        place.append(0.5 * (node - node // side * side))
        node //= side
    return tuple(reversed(place))


def from_centre(grids: Any, here: Vector) -> Vector:
    return tuple(x - grids.extent[_CENTRE + axis] for axis, x in enumerate(here))


def spread_point(grids: Any, part: Any, here: Vector, gradient: Vector, mass: Any) -> None:
    _spread(grids, part, 0, _place_of_point(grids, here), tuple(mass * g for g in gradient), mass)


def step_at(grids: Any, here: Vector) -> Vector:
    """What `solve` found for a point."""
    return _interpolated(grids, 0, _place_of_point(grids, here))


@formula
def finest_size(grids: Any) -> Any:
    return grids.levels[1, 0] * _NODE


@formula
def _no_extent(layout: Any) -> Any:
    first = tuple(map(simd.splat, position(layout.positions, layout.axes, 0)))
    return first, first, zeros_like(first), simd.splat(0.0)


@formula
def _extended(sums: Any, layout: Any, first: Any) -> Any:
    """(lower, upper, Σ m y, Σ m) in each lane, with 16 more points."""
    (lower, upper, moment, total), mass = sums, layout.mass.lanes(first)
    here = gather(layout.positions, layout.axes, [first + lane for lane in range(LANES)])
    here = tuple(simd.where(mass > 0, x, inside) for x, inside in zip(here, lower, strict=True))  # or padding
    moment = tuple(before + mass * x for before, x in zip(moment, here, strict=True))
    return tuple(map(simd.minimum, lower, here)), tuple(map(simd.maximum, upper, here)), moment, total + mass


@formula
def _store_extent(grids: Any, sums: Any) -> Any:
    """Returns the nodes along one axis of the finest grid."""
    *by_axis, total = sums
    span: Any = 1e-30
    for axis, (lower, upper, moment) in enumerate(zip(*by_axis, strict=True)):
        grids.extent[_LOWER + axis] = least = simd.smallest(lower)
        grids.extent[_CENTRE + axis] = simd.total(moment) / simd.total(total)
        span = simd.maximum(span, simd.largest(upper) - least)
    spacing = simd.maximum(span / grids.cells, _LEAST_SPACING)
    grids.extent[_SPAN], grids.extent[_SPACING] = span, spacing
    return simd.minimum(simd.maximum((span / spacing - 0.001).to(simd.INT64), 0), grids.cells) + 2


@formula
def _add_level(grids: Any, level: Any, side: Any) -> None:
    grids.levels[level, 1], grids.levels[level + 1, 1] = side, 0
    grids.levels[level + 1, 0] = grids.levels[level, 0] + math.prod([side] * len(grids.axes))


@subroutine
def lay_out(layout: Layout, grids: Grids) -> None:
    """Fit the grids to the map. The coarsest has at most two cells along an axis."""
    sums = _no_extent(layout)
    for first in range(0, layout.n, LANES):
        sums = _extended(sums, layout, first)
    side = _store_extent(grids, sums)
    for level in range(_MAX_LEVELS):
        _add_level(grids, level, side)
        if side <= 3:
            break
        side = side // 2 + 1


@formula
def _restrict(grids: Any, level: Any, node: Any) -> None:
    at = (grids.levels[level, 0] + node) * _NODE
    force = tuple(grids.nodes[0, at + axis] for axis in range(len(grids.axes)))
    _spread(grids, 0, level + 1, _place_of_node(grids, level, node), force, grids.nodes[0, at + _MASS])


@formula
def _prolong(grids: Any, level: Any, node: Any, rate: Any) -> Any:
    """Turn a node's sums into its step, with that of the coarser grids. Returns how far its points go."""
    at, has_coarser = (grids.levels[level, 0] + node) * _NODE, grids.levels[level + 1, 1] > 0
    coarser = simd.where(has_coarser, level + 1, level)
    mass, furthest = grids.nodes[0, at + _MASS], 0.0
    for axis, inherited in enumerate(_interpolated(grids, coarser, _place_of_node(grids, level, node))):
        step = simd.where(has_coarser, inherited, 0.0) - rate * grids.nodes[0, at + axis] / (
            mass + SPARE_MASS
        )
        grids.nodes[0, at + axis], furthest = step, simd.maximum(furthest, abs(step))
    return simd.where(mass > 0, furthest, 0.0)


@subroutine
def solve(grids: Grids, rate: float) -> None:
    """From what the parts have spread to the step at each node of the finest grid."""
    nodes, levels, size = grids.nodes, grids.levels, finest_size(grids)
    for part in range(1, len(nodes)):
        for at in range(size):
            nodes[0, at] += nodes[part, at]
    top = 0
    while levels[top + 1, 1]:
        for at in range(levels[top + 1, 0] * _NODE, levels[top + 2, 0] * _NODE):
            nodes[0, at] = 0
        for node in range(levels[top + 1, 0] - levels[top, 0]):
            _restrict(grids, top, node)
        top += 1
    furthest = 0.0
    for level in range(top, -1, -1):
        spacing, furthest = grids.extent[_SPACING] * (1 << level), 1e-30
        for node in range(levels[level + 1, 0] - levels[level, 0]):
            furthest = max(furthest, _prolong(grids, level, node, rate * spacing * spacing))
    share = min(1.0, _MOST_SHARE * grids.extent[_SPAN] / furthest)
    for at in range(size):
        nodes[0, at] *= share
