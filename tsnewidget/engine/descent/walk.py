"""Repulsion by a walk down the tree.

Dual-tree: the children of a target node sit in the lanes of a vector and meet one source cell at a time.
A child that is well separated from the source adds it to its Taylor expansion, which its own children
inherit. Otherwise the source is opened, if it is the larger, or deferred to that child's turn.

Barnes-Hut: the points of a leaf sit in the lanes and meet the sources deferred to it. A source that is far
from all of them is summarised, and a near leaf is summed point by point. Plain Barnes-Hut is this second
half alone, with the root deferred all the way down.

Only targets are written to, each in a fixed order, so threads need no locks and cannot change a bit.
"""

import os
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine import simd
from tsnewidget.engine.compiling import subroutine
from tsnewidget.engine.descent.board import HALT, peek
from tsnewidget.engine.descent.layout import store_field
from tsnewidget.engine.descent.potential import (
    Vector,
    add_point,
    added,
    as_field,
    cell_expansion,
    centre_of_mass_field,
    derivatives,
    difference,
    dot,
    no_points,
    shifted,
)
from tsnewidget.engine.descent.tree import (
    CHILDREN,
    FIRST_CHILD,
    MAX_DEPTH,
    START,
    STOP,
    Tree,
    cell,
    child_cells,
    leaf_points,
    population,
)
from tsnewidget.engine.simd import LANES, formula

_NEAR_ROOM = 1024
_ALL_LANES = (1 << LANES) - 1
_CELL = float(os.environ.get("T_CELL", 1.0))
_POINT = float(os.environ.get("T_POINT", 0.5))
_OPEN = float(os.environ.get("T_OPEN", 1))


class Opening(NamedTuple):
    """When a summary may stand for a cell of radius r whose centre is d away."""

    cells: float  # for a target cell of radius r′: (r + r′)² < cells · (softening + d²)
    points: float  # for a point: r² < points · (softening + d²)
    softening: float
    expand: bool  # False keeps the centre of mass alone


def opening_for(method: str, theta: float, expansion_order: int) -> Opening:
    dual, expand = method == "dual_tree", expansion_order > 0
    # φ is smooth on a scale of 1, so an expansion is good for a small cell at any distance.
    return Opening(_CELL**2 * theta**2 * dual, _POINT * theta**2, float(dual and expand), expand)


class Walk(NamedTuple):
    """One thread's working memory."""

    targets: np.ndarray  # a stack of (node, its parent's first child, depth, range of its parent's deferrals)
    sources: np.ndarray  # a stack of (first node, count, lanes that must meet them)
    deferred: np.ndarray  # (2, room): source, and the lanes it is deferred to
    expansions: np.ndarray  # (depth, derivative, lane) along the path from the root
    near: np.ndarray  # (axes, room) points waiting to be summed one by one
    trace: np.ndarray  # if it has rows: a count, then (target, source, lanes that summarised it)


def new_walk(n_axes: int, room: int) -> Walk:
    return Walk(
        targets=np.zeros((MAX_DEPTH * LANES, 5), np.int64),
        sources=np.zeros((room + MAX_DEPTH * LANES, 3), np.int32),
        deferred=np.zeros((2, room), np.int32),
        expansions=np.zeros((MAX_DEPTH + 1, len(derivatives(n_axes)), LANES), np.float32),
        near=np.zeros((n_axes, _NEAR_ROOM + LANES), np.float32),
        trace=np.zeros((0, 3), np.int64),
    )


@formula
def _put(table: Any, row: Any, numbers: Vector) -> None:
    for column, number in enumerate(numbers):
        table[row, column] = number


@formula
def _pop_sources(walk: Any, row: Any) -> Vector:
    return tuple(walk.sources[row, column].to(simd.INT64) for column in range(3))


@formula
def _record(walk: Any, target: Any, source: Any, summarised: Any) -> None:
    walk.trace[0, 0] = count = walk.trace[0, 0] + 1
    _put(walk.trace, count, (target, source, summarised))


@formula
def _inherit(tree: Any, walk: Any, node: Any, depth: Any, lane: Any, places: Vector) -> Vector:
    """The expansion that `node` collected as one of its parent's lanes, moved to `places`."""
    expansion = tuple(walk.expansions[depth, row, lane] for row in range(len(derivatives(len(places)))))
    return tuple(map(simd.splat, shifted(expansion, difference(places, cell(tree, node).centre))))


@formula
def _bequeath(walk: Any, depth: Any, expansion: Vector) -> None:
    for row, lanes in enumerate(expansion):
        walk.expansions[depth, row, 0] = lanes


@formula
def _separation(places: Vector, source: Any) -> tuple[Vector, Any]:
    """u and |u|²."""
    offset = difference(places, source.centre)
    return offset, dot(offset, offset)


@formula
def _far_lanes(radii: Any, source: Any, squared: Any, limit: Any, softening: Any) -> Any:
    reach = radii + source.radius
    return simd.bits(reach * reach <= limit * squared + limit * softening)


@formula
def _smaller_lanes(radii: Any, source: Any) -> Any:
    return simd.bits(radii * _OPEN < source.radius)


@formula
def _add_expansion(sums: Vector, offset: Vector, squared: Any, source: Any, lanes: Any) -> Vector:
    return added(
        sums, cell_expansion(offset, simd.where(simd.lanes_of(lanes), 1 / (1 + squared), 0.0), source)
    )


@formula
def _add_centre_of_mass(sums: Vector, offset: Vector, squared: Any, source: Any, lanes: Any) -> Vector:
    q = simd.where(simd.lanes_of(lanes), 1 / (1 + squared), 0.0)
    return added(sums, centre_of_mass_field(offset, q, source))


@formula
def _field_of(expansion: Vector, axes: Vector) -> Vector:
    return expansion[: 1 + len(axes)]


@formula
def _queue_points(tree: Any, walk: Any, leaf: Any, n_near: Any) -> Any:
    for axis, lanes in enumerate(leaf_points(tree, leaf)):
        walk.near[axis, n_near] = lanes
    return n_near + population(tree, leaf)


@formula
def _add_near(sums: Vector, points: Vector, walk: Any, index: Any) -> Vector:
    return add_point(sums, points, tuple(walk.near[axis, index] for axis in range(len(points))))


@formula
def _finish_leaf(tree: Any, leaf: Any, field: Vector, near_sums: Vector) -> None:
    store_field(tree.field, leaf, population(tree, leaf), added(field, as_field(near_sums)))


@subroutine
def repel(tree: Tree, opening: Opening, start: int, stop: int, walk: Walk, board: np.ndarray) -> bool:
    """Fill the field of the leaves that start in [start, stop). False if the walk ran out of room."""
    links, deferred, tracing = tree.links, walk.deferred, len(walk.trace) > 0
    deferred[0, 0], deferred[1, 0] = 0, 1
    _put(walk.targets, 0, (0, 0, 0, 0, 1))
    n_targets = 1
    while n_targets and not peek(board, HALT):
        n_targets -= 1
        node, depth = walk.targets[n_targets, 0], walk.targets[n_targets, 2]
        lane, n_children = node - walk.targets[n_targets, 1], links[node, CHILDREN]
        if (
            links[node, START] >= stop
            or (links[node, STOP] - 1 if n_children else links[node, START]) < start
        ):
            continue

        n_sources, n_deferred = 0, walk.targets[n_targets, 4]
        for entry in range(walk.targets[n_targets, 3], n_deferred):
            walk.sources[np.uint64(n_sources), 0] = deferred[0, np.uint64(entry)]
            n_sources += deferred[1, np.uint64(entry)] >> lane & 1
        for entry in range(n_sources):
            walk.sources[entry, 1], walk.sources[entry, 2] = 1, (1 << n_children) - 1

        if n_children:
            children, first_deferred = child_cells(tree, node), n_deferred
            expansion = _inherit(tree, walk, node, depth, lane, children.centre)
            while n_sources:
                n_sources -= 1
                first, count, lanes = _pop_sources(walk, n_sources)
                if n_deferred + count > deferred.shape[1]:
                    return False
                for source in range(first, first + count):
                    summary = cell(tree, source)
                    offset, squared = _separation(children.centre, summary)
                    far = lanes & _far_lanes(
                        children.radius, summary, squared, opening.cells, opening.softening
                    )
                    if opening.expand:
                        expansion = _add_expansion(expansion, offset, squared, summary, far)
                    else:
                        expansion = _add_centre_of_mass(expansion, offset, squared, summary, far)
                    if tracing and far:
                        _record(walk, node, source, far)
                    can_open = (links[np.uint64(source), CHILDREN] > 0) & (opening.cells > 0)
                    opened = lanes & ~far & _smaller_lanes(children.radius, summary) & -np.int64(can_open)
                    _put(
                        walk.sources,
                        n_sources,
                        (links[np.uint64(source), FIRST_CHILD], links[np.uint64(source), CHILDREN], opened),
                    )
                    n_sources += opened != 0
                    left = lanes & ~far & ~opened
                    deferred[0, np.uint64(n_deferred)], deferred[1, np.uint64(n_deferred)] = source, left
                    n_deferred += left != 0
            _bequeath(walk, depth + 1, expansion)
            first = links[node, FIRST_CHILD]
            for child in range(first, first + n_children):
                _put(walk.targets, n_targets, (child, first, depth + 1, first_deferred, n_deferred))
                n_targets += 1
        else:
            points = leaf_points(tree, node)
            field = _field_of(_inherit(tree, walk, node, depth, lane, points), points)
            near_sums, n_near = no_points(points), 0
            while n_sources:
                while n_sources and n_near < _NEAR_ROOM - LANES * LANES:
                    n_sources -= 1
                    first, count, _ = _pop_sources(walk, n_sources)
                    for source in range(first, first + count):
                        summary = cell(tree, source)
                        offset, squared = _separation(points, summary)
                        far = _far_lanes(0.0, summary, squared, opening.points, opening.softening)
                        if far == _ALL_LANES:
                            if opening.expand:
                                field = _add_expansion(field, offset, squared, summary, _ALL_LANES)
                            else:
                                field = _add_centre_of_mass(field, offset, squared, summary, _ALL_LANES)
                        elif links[np.uint64(source), CHILDREN]:
                            _put(
                                walk.sources,
                                n_sources,
                                (links[source, FIRST_CHILD], links[source, CHILDREN], 0),
                            )
                            n_sources += 1
                            continue
                        else:
                            n_near = _queue_points(tree, walk, source, n_near)
                        if tracing:
                            _record(walk, node, source, far == _ALL_LANES)
                for index in range(n_near):
                    near_sums = _add_near(near_sums, points, walk, index)
                n_near = 0
            _finish_leaf(tree, node, field, near_sums)
    return True
