"""Repulsion summed over every pair: the reference, and the fastest way for a few hundred points."""

import numpy as np

from tsnewidget.engine.forces.kernel import add_point, as_field, no_points
from tsnewidget.engine.forces.layout import (
    Field,
    Layout,
    block_positions,
    new_field,
    position,
    store_field,
)
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES


def exact_field(layout: Layout, points: np.ndarray) -> Field:
    """Room for the field at `points`, taken 16 at a time."""
    field = new_field(-(-len(points) // LANES), len(points), len(layout.axes))
    field.members.flat[: len(points)] = points
    return field


@subroutine
def repel_exactly(layout: Layout, field: Field, block: int) -> None:
    targets = block_positions(layout, field, block)
    sums = no_points(targets)
    for source in range(layout.n):
        sums = add_point(sums, targets, position(layout.positions, layout.axes, source))
    store_field(field, block, layout.n - block * LANES, as_field(sums))
