"""One new point finding its place among fixed ones.

It minimises −α Σⱼ pⱼ log φ(y − yⱼ) + log S(y), where j runs over its neighbours and S = Σφ over the
whole map. With α = 1 that is KL(p‖q) of its own row, up to a constant. Its neighbours, or the children of a
tree node, sit in the lanes of a vector, so nothing depends on the other new points.
"""

from typing import Any

import numpy as np

from tsnewidget.engine.forces.kernel import (
    Dof,
    Vector,
    add_point,
    added,
    as_field,
    cell_expansion,
    difference,
    dot,
    is_far,
    potential_where,
    stiffness,
    stretch,
)
from tsnewidget.engine.forces.layout import Layout, gather, zeros_like
from tsnewidget.engine.forces.tree import CHILDREN, FIRST_CHILD, Tree, child_cells, leaf_points, population
from tsnewidget.engine.forces.walk import Opening
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import LANES, formula

MAX_STEPS = 30
#: In the units of the map, where φ has a width of 1.
SETTLED = 0.003


@formula
def _anchors(layout: Any, neighbors: Any, row: Any) -> Vector:
    return gather(layout.positions, layout.axes, [neighbors[row, lane] for lane in range(LANES)])


@formula
def _lane(vector: Vector, lane: Any) -> Vector:
    return tuple(lanes[lane] for lanes in vector)


@formula
def _cost(place: Vector, anchors: Vector, weights: Any, row: Any, dof: Dof) -> Any:
    offset = difference(place, anchors)
    return simd.total(weights.lanes(row, 0) * stretch(offset, dof))


@formula
def _no_field(place: Vector) -> Vector:
    return zeros_like((0, *place))


def _add_points(field: Vector, place: Vector, points: Vector, count: Any, dof: Dof) -> Vector:
    present = simd.where(simd.lane_numbers() < count, 1.0, 0.0)
    return added(field, as_field(add_point(_no_field(place), place, points, present, dof)))


@formula
def _add_block(field: Vector, place: Vector, layout: Any, first: Any, dof: Dof) -> Vector:
    points = gather(layout.positions, layout.axes, [first + lane for lane in range(LANES)])
    return _add_points(field, place, points, layout.n - first, dof)


@formula
def _add_leaf(field: Vector, place: Vector, tree: Any, leaf: Any, dof: Dof) -> Vector:
    return _add_points(field, place, leaf_points(tree, leaf), population(tree, leaf), dof)


@formula
def _add_far_children(
    field: Vector, place: Vector, tree: Any, node: Any, opening: Any, dof: Dof
) -> tuple[Vector, Any]:
    """The field with the children that are far enough summarised, and a mask of the others."""
    children, present = child_cells(tree, node), simd.lane_numbers() < tree.links[node, CHILDREN]
    offset = difference(place, children.centre)
    far = present & is_far(children.radius, offset, opening.points, opening.softening)
    expansion = cell_expansion(offset, potential_where(far, offset, dof), children, dof)
    return added(field, expansion[: len(field)]), simd.bits(present & ~far)


@subroutine
def _field(
    place: Vector, layout: Layout, tree: Tree | None, opening: Opening, stack: np.ndarray, dof: Dof
) -> Vector:
    """S and its gradient at `place`, as vectors whose lanes add up to them."""
    field = _no_field(place)
    if tree is None:
        for first in range(0, layout.n, LANES):
            field = _add_block(field, place, layout, first, dof)
        return field
    stack[0], size = 0, 1
    while size:
        size -= 1
        node = stack[size]
        if tree.links[node, CHILDREN] == 0:
            field = _add_leaf(field, place, tree, node, dof)
            continue
        field, near = _add_far_children(field, place, tree, node, opening, dof)
        while near:
            stack[size] = tree.links[node, FIRST_CHILD] + simd.lowest_bit(near)
            size += 1
            near &= near - 1
    return field


@formula
def _step(
    place: Vector, anchors: Vector, weights: Any, row: Any, field: Vector, exaggeration: Any, dof: Dof
) -> Any:
    """The next place, and its squared distance from this one.

    A parabola of curvature α Σ p w lies above the attraction, which gives a step size that needs no tuning.
    The point stays within the box of its neighbours: in a map that has not unfolded, nothing else holds it.
    """
    offset = difference(place, anchors)
    strength = exaggeration * weights.lanes(row, 0) * stiffness(offset, dof)
    curvature, potential = simd.total(strength), simd.total(field[0])
    moved = []
    for here, lanes, u, slope in zip(place, anchors, offset, field[1:], strict=True):
        gradient = simd.total(strength * u) + simd.total(slope) / (2 * potential)
        moved.append(
            simd.minimum(simd.maximum(here - gradient / curvature, simd.smallest(lanes)), simd.largest(lanes))
        )
    step = difference(tuple(moved), place)
    return tuple(moved), dot(step, step)


@formula
def _store(placed: Any, row: Any, place: Vector) -> None:
    for axis, coordinate in enumerate(place):
        placed[row, axis] = coordinate


@kernel
def settle(
    layout: Layout,
    tree: Tree | None,
    opening: Opening,
    dof: Dof,
    exaggeration: float,
    neighbors: np.ndarray,
    weights: np.ndarray,
    stack: np.ndarray,
    placed: np.ndarray,
) -> None:
    """Fill `placed` (rows, axes), given each row's 16 `neighbors` and their `weights` p."""
    for row in range(len(placed)):
        anchors = _anchors(layout, neighbors, row)
        # Start on the best neighbour: a mean of neighbours from two clusters would lie in the void between.
        best, least = 0, np.float32(3e38)
        for lane in range(LANES):
            cost = _cost(_lane(anchors, lane), anchors, weights, row, dof)
            if cost < least:
                best, least = lane, cost
        place = _lane(anchors, best)
        for _ in range(MAX_STEPS):
            field = _field(place, layout, tree, opening, stack, dof)
            place, moved = _step(place, anchors, weights, row, field, exaggeration, dof)
            if moved < SETTLED**2:
                break
        _store(placed, row, place)
