"""Repulsion by a walk down the tree.

Dual-tree: the children of a target node sit in the lanes of a vector and meet one source cell at a time.
A child that is well separated from the source adds it to its Taylor expansion, which its own children
inherit. Otherwise the source is opened, if it is the larger, or deferred to that child's turn.

Barnes-Hut: the points of a leaf sit in the lanes and meet the sources deferred to it. A source that is far
from all of them is summarised, and a near leaf is summed point by point. Plain Barnes-Hut is this second
half alone, with the root deferred all the way down, and a ball tree has no other.

No cell is summarised for a target that shares a point with it. So a point never meets itself, and Z is
right in a map of any extent.

Only targets are written to, each in a fixed order, so threads need no locks and cannot change a bit.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.kernel import (
    MAX_EXPANDED_AXES,
    Dof,
    Potential,
    Vector,
    add_point,
    added,
    as_field,
    cell_expansion,
    centre_of_mass_field,
    derivatives,
    difference,
    is_far,
    no_points,
    potential_where,
    shifted,
)
from tsnewidget.engine.forces.layout import store_field, zeros_like
from tsnewidget.engine.forces.tree import (
    CHILDREN,
    FIRST_CHILD,
    MAX_DEPTH,
    START,
    STOP,
    Tree,
    cell,
    child_cells,
    child_spans,
    leaf_masses,
    leaf_points,
    population,
)
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.atomics import HALT, peek
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula

_NEAR_ROOM = 1040
_ALL_LANES = (1 << LANES) - 1


class Opening(NamedTuple):
    """When a summary may stand for a cell of radius r whose centre is d away."""

    cells: float  # for a target cell of radius r′: (r + r′)² < cells · (softening + d²)
    points: float  # for a point: r² < points · (softening + d²)
    softening: float
    expand: bool  # False keeps the centre of mass alone


class Walk(NamedTuple):
    """One thread's working memory. A source comes with the lanes, as bits, that have yet to meet it."""

    targets: np.ndarray  # a stack of (branch, its lane, depth, start and stop of its parent's deferrals)
    queue: np.ndarray  # sources to meet now
    queue_lanes: np.ndarray
    deferred: np.ndarray  # source · 2¹⁶ + lanes, for each branch on the path from the root
    expansions: np.ndarray  # (depth, derivative, lane) for the children of those branches
    near: (
        np.ndarray
    )  # flat (axes + 1, _NEAR_ROOM): points, with their masses, waiting to be summed one by one
    trace: np.ndarray  # if it has rows: a count, then (target, source, lanes that summarised it)


def new_walk(n_axes: int, room: int) -> Walk:
    return Walk(
        targets=np.zeros((MAX_DEPTH * LANES, 5), np.int64),
        queue=np.zeros(room + LANES, np.int32),
        queue_lanes=np.zeros(room + LANES, np.int32),
        deferred=np.zeros(room, np.int64),
        expansions=simd.aligned(
            (MAX_DEPTH + 1, len(derivatives(min(n_axes, MAX_EXPANDED_AXES))), LANES), np.float32
        ),
        near=np.zeros((n_axes + 1) * _NEAR_ROOM, np.float32),
        trace=np.zeros((0, 3), np.int64),
    )


@formula
def _put(table: Any, row: Any, numbers: Vector) -> None:
    for column, number in enumerate(numbers):
        table[row, column] = number


@formula
def _queue_if_deferred(walk: Any, tail: Any, entry: Any, lane: Any) -> Any:
    walk.queue[tail] = walk.deferred[entry] >> LANES
    return tail + (walk.deferred[entry] >> lane & 1)


@formula
def _queue_children(tree: Any, walk: Any, tail: Any, source: Any, lanes: Any) -> Any:
    walk.queue[tail] = simd.lane_numbers() + tree.links[source, FIRST_CHILD]
    walk.queue_lanes[tail] = simd.splat(lanes)
    return tail + tree.links[source, CHILDREN].to(simd.INT64)


@formula
def _record(walk: Any, target: Any, source: Any, summarised: Any) -> None:
    walk.trace[0, 0] = count = walk.trace[0, 0] + 1
    _put(walk.trace, count, (target, source, summarised))


@formula
def _inherit(tree: Any, walk: Any, node: Any, depth: Any, lane: Any, places: Vector) -> Vector:
    """The expansion that `node` collected as one of its parent's lanes, moved to `places`."""
    if len(places) > MAX_EXPANDED_AXES:
        return zeros_like((0, *places))
    expansion = tuple(walk.expansions[depth, row, lane] for row in range(len(derivatives(len(places)))))
    return tuple(map(simd.splat, shifted(expansion, difference(places, cell(tree, node).centre))))


@formula
def _bequeath(walk: Any, depth: Any, expansion: Vector) -> None:
    for row, lanes in enumerate(expansion):
        walk.expansions[depth, row, 0] = lanes


@formula
def _offset(places: Vector, source: Any) -> Vector:
    return difference(places, source.centre)


@formula
def _far_lanes(radii: Any, source: Any, offset: Vector, limit: Any, softening: Any) -> Any:
    return simd.bits(is_far(radii + source.radius, offset, limit, softening))


@formula
def _disjoint_lanes(tree: Any, spans: Any, source: Any) -> Any:
    return simd.bits((spans[1] <= tree.links[source, START]) | (spans[0] >= tree.links[source, STOP]))


@formula
def _opening_lanes(radii: Any, source: Any) -> Any:
    """Opening a source serves 16 lanes at once, so it pays even for one of half their size."""
    return simd.bits(radii < 2 * source.radius)


def _potential_in(lanes: Any, offset: Vector, dof: Dof) -> Potential:
    return potential_where(simd.lanes_of(lanes), offset, dof, simd.reciprocal)


@formula
def _add_expansion(sums: Vector, offset: Vector, source: Any, lanes: Any, dof: Dof) -> Vector:
    return added(sums, cell_expansion(offset, _potential_in(lanes, offset, dof), source, dof))


@formula
def _add_centre_of_mass(sums: Vector, offset: Vector, source: Any, lanes: Any, dof: Dof) -> Vector:
    return added(sums, centre_of_mass_field(offset, _potential_in(lanes, offset, dof), source))


@formula
def _field_of(expansion: Vector, axes: Vector) -> Vector:
    return expansion[: 1 + len(axes)]


@formula
def _queue_points(tree: Any, walk: Any, leaf: Any, n_near: Any) -> Any:
    for row, lanes in enumerate([*leaf_points(tree, leaf), leaf_masses(tree, leaf)]):
        walk.near[row * _NEAR_ROOM + n_near] = lanes
    return n_near + population(tree, leaf)


@formula
def _add_near(sums: Vector, points: Vector, walk: Any, index: Any, dof: Dof) -> Vector:
    *source, mass = (walk.near[row * _NEAR_ROOM + index] for row in range(len(points) + 1))
    return add_point(sums, points, tuple(source), mass, dof, simd.reciprocal)


@formula
def _add_sibling(sums: Vector, points: Vector, tree: Any, leaf: Any, lane: Any, dof: Dof) -> Vector:
    """One of a leaf's own points, as it acts on the others."""
    *source, mass = (tree.points[leaf, row, lane] for row in range(len(points) + 1))
    mass = simd.where(simd.lane_numbers().equals(lane), 0.0, mass)
    return add_point(sums, points, tuple(source), mass, dof, simd.reciprocal)


@formula
def _finish_leaf(tree: Any, leaf: Any, field: Vector, near_sums: Vector) -> None:
    store_field(tree.field, leaf, leaf_masses(tree, leaf), added(field, as_field(near_sums)))


@subroutine
def _meet_cells(tree: Tree, opening: Opening, walk: Walk, target: np.ndarray, dof: Dof) -> int:
    """Collect the expansions of a branch's children. Returns where its deferrals end; −1 if full."""
    node, lane, depth, end = target[0], target[1], target[2], target[4]
    head = tail = 0
    for entry in range(target[3], end):
        walk.queue_lanes[np.uint64(tail)] = (1 << tree.links[node, CHILDREN]) - 1
        tail = _queue_if_deferred(walk, tail, entry, lane)
    children, spans = child_cells(tree, node), child_spans(tree, node)
    expansion = _inherit(tree, walk, node, depth, lane, children.centre)
    last = len(walk.deferred) - end - LANES  # each source met is deferred at most once
    while head < tail < last:
        source, lanes = np.uint64(walk.queue[np.uint64(head)]), np.int64(walk.queue_lanes[np.uint64(head)])
        head += 1
        summary = cell(tree, source)
        offset = _offset(children.centre, summary)
        far = lanes & _far_lanes(children.radius, summary, offset, opening.cells, opening.softening)
        far &= _disjoint_lanes(tree, spans, source)
        if opening.expand:
            expansion = _add_expansion(expansion, offset, summary, far, dof)
        else:
            expansion = _add_centre_of_mass(expansion, offset, summary, far, dof)
        if len(walk.trace):
            _record(walk, node, source, far)
        lanes ^= far
        if tree.links[source, CHILDREN] and opening.cells:
            opened = lanes & _opening_lanes(children.radius, summary)
            if opened:
                tail = _queue_children(tree, walk, tail, source, opened)
                lanes ^= opened
        walk.deferred[np.uint64(end)] = np.int64(source) << LANES | lanes
        end += lanes != 0
    _bequeath(walk, depth + 1, expansion)
    return end if head == tail else -1


@subroutine
def _meet_points(
    tree: Tree, opening: Opening, walk: Walk, target: np.ndarray, end: int, leaves: int, dof: Dof
) -> bool:
    """Sum the field in those children of a branch whose lanes are set in `leaves`. False if out of room."""
    while leaves:
        lane = simd.lowest_bit(leaves)
        leaves &= leaves - 1
        leaf = tree.links[target[0], FIRST_CHILD] + lane
        head = tail = 0
        for entry in range(target[4], end):
            tail = _queue_if_deferred(walk, tail, entry, lane)
        points = leaf_points(tree, leaf)
        field = _field_of(_inherit(tree, walk, leaf, target[2] + 1, lane, points), points)
        near_sums, start = no_points(points), tree.links[leaf, START]
        for index in range(population(tree, leaf)):
            near_sums = _add_sibling(near_sums, points, tree, leaf, index, dof)
        while head < tail:
            n_near = 0
            while head < tail and n_near <= _NEAR_ROOM - LANES:
                source = np.uint64(walk.queue[np.uint64(head)])
                head += 1
                summary = cell(tree, source)
                offset = _offset(points, summary)
                far = _far_lanes(0.0, summary, offset, opening.points, opening.softening) == _ALL_LANES
                apart = (start < tree.links[source, START]) | (start >= tree.links[source, STOP])
                far &= apart
                if far and opening.expand:
                    field = _add_expansion(field, offset, summary, _ALL_LANES, dof)
                elif far:
                    field = _add_centre_of_mass(field, offset, summary, _ALL_LANES, dof)
                elif tree.links[source, CHILDREN] == 0:
                    if apart:
                        n_near = _queue_points(tree, walk, source, n_near)
                elif tail < len(walk.deferred):
                    tail = _queue_children(tree, walk, tail, source, _ALL_LANES)
                    continue
                else:
                    return False
                if len(walk.trace):
                    _record(walk, leaf, source, _ALL_LANES * far)
            for index in range(n_near):
                near_sums = _add_near(near_sums, points, walk, index, dof)
        _finish_leaf(tree, leaf, field, near_sums)
    return True


@subroutine
def repel(
    tree: Tree, opening: Opening, start: int, stop: int, walk: Walk, board: np.ndarray, dof: Dof, axes: Vector
) -> bool:
    """Fill the field of the leaves that start in [start, stop). False if the walk ran out of room."""
    links = tree.links
    walk.deferred[0] = _ALL_LANES  # the root, as a source
    _put(walk.targets, 1, (0, 0, 0, 0, 1))
    top, target = 1, walk.targets[0]
    while top and not peek(board, HALT):
        for column in range(len(target)):
            target[column] = walk.targets[top, column]
        top -= 1
        if len(axes) > MAX_EXPANDED_AXES:  # only the branch that is taken is compiled
            target[4], end = 0, np.int64(1)
        else:
            end = _meet_cells(tree, opening, walk, target, dof)
        leaves: Any = np.int64(0)  # a plain 0 would have `_meet_points` compiled for that literal too
        for lane in range(links[target[0], CHILDREN]):
            child = links[target[0], FIRST_CHILD] + lane
            if links[child, CHILDREN] == 0:
                leaves |= int(start <= links[child, START] < stop) << lane
            elif links[child, START] < stop and links[child, STOP] > start:
                top += 1
                _put(walk.targets, top, (child, lane, target[2] + 1, target[4], end))
        if end < 0 or not _meet_points(tree, opening, walk, target, end, leaves, dof):
            return False
    return True
