"""Repulsion summed over every pair: the reference, and the fastest way for a few hundred points."""

from typing import Any

import numpy as np

from tsnewidget.engine.forces.kernel import Dof, Vector, add_point, as_field, no_points
from tsnewidget.engine.forces.layout import (
    Field,
    Layout,
    block_masses,
    block_positions,
    new_field,
    position,
    store_field,
)
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula


def exact_field(layout: Layout, points: np.ndarray) -> Field:
    """Room for the field at `points`, taken 16 at a time."""
    field = new_field(-(-len(points) // LANES), len(points), len(layout.axes))
    field.members.flat[: len(points)] = points
    return field


@formula
def _members(field: Any, block: Any) -> Any:
    return field.members.lanes(block, 0)


@formula
def _add_other(sums: Vector, targets: Vector, members: Any, layout: Any, source: Any, dof: Dof) -> Vector:
    # A point's own φ = 1 is never added: in a wide map it would swamp all the others.
    mass = simd.where(members.equals(source), 0.0, layout.mass[source])
    return add_point(sums, targets, position(layout.positions, layout.axes, source), mass, dof)


@subroutine
def repel_exactly(layout: Layout, field: Field, block: int, dof: Dof) -> None:
    targets, members = block_positions(layout, field, block), _members(field, block)
    sums = no_points(targets)
    for source in range(layout.n):
        sums = _add_other(sums, targets, members, layout, source, dof)
    masses = block_masses(layout, field, block, len(field.slot) - block * LANES)
    store_field(field, block, masses, as_field(sums))
