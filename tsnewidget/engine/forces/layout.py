"""The map as the kernels hold it, and the step that moves it."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.kernel import Vector
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.schedule import Motion


class Layout(NamedTuple):
    """Flat arrays of one row per point, padded to whole vectors, with rows `row_width` wide."""

    axes: tuple[int, ...]  # 0, 1, …: a tuple's length is known to the compiler
    n: int
    positions: np.ndarray
    previous: np.ndarray  # where the latest forces were measured
    velocity: np.ndarray
    gains: np.ndarray
    gradient: np.ndarray  # without its factor 4; holds the attraction until the repulsion is known


class Field(NamedTuple):
    """Σφ and its gradient at each point, itself included, in blocks of up to 16 points."""

    members: np.ndarray  # (blocks, 16), padded by repeating a member
    slot: np.ndarray  # (n,) 16 · block + lane
    values: np.ndarray  # (blocks, 1 + axes, 16)
    totals: np.ndarray  # (blocks,) the block's share of Z


def row_width(axes: tuple[Any, ...]) -> int:
    """A power of two, so that one load fetches a point."""
    return 1 << (len(axes) - 1).bit_length()


def new_layout(start: np.ndarray) -> Layout:
    n, axes = len(start), tuple(range(start.shape[1]))
    size = -(-n // LANES) * LANES * row_width(axes)
    layout = Layout(axes, n, *np.zeros((5, size), np.float32))
    rows(layout, layout.positions)[:] = start
    layout.gains[:] = 1
    return layout


def rows(layout: Layout, flat: np.ndarray) -> np.ndarray:
    """One of the layout's arrays, seen as (n, axes)."""
    return flat.reshape(-1, row_width(layout.axes))[: layout.n, : len(layout.axes)]


def new_field(n_blocks: int, n_points: int, n_axes: int) -> Field:
    return Field(
        members=np.zeros((n_blocks, LANES), np.int32),
        slot=np.arange(n_points),
        values=np.zeros((n_blocks, 1 + n_axes, LANES), np.float32),
        totals=np.zeros(n_blocks, np.float32),
    )


def field_at(field: Field, points: np.ndarray) -> np.ndarray:
    """(points, 1 + axes)."""
    block, lane = np.divmod(field.slot[points], LANES)
    return field.values[block, :, lane].astype(float)


@formula
def position(flat: Any, axes: Any, point: Any) -> Vector:
    return tuple(flat[point * row_width(axes) + axis] for axis in range(len(axes)))


def gather(flat: Any, axes: Any, points: list[Any]) -> Vector:
    """The positions of 16 points, as one vector per axis."""
    width = row_width(axes)
    return flat.gather([point.to(simd.INT64) * width for point in points], width)[: len(axes)]


@formula
def block_positions(layout: Any, field: Any, block: Any) -> Vector:
    return gather(layout.positions, layout.axes, [field.members[block, lane] for lane in range(LANES)])


@formula
def zeros_like(vector: Vector) -> Vector:
    return tuple(simd.splat(0.0) for _ in vector)


@formula
def store_field(field: Any, block: Any, size: Any, values: Vector) -> None:
    for row, value in enumerate(values):
        field.values[block, row, 0] = value
    field.totals[block] = simd.total(simd.where(simd.lane_numbers() < size, values[0] - 1, 0.0))


def descend(gradient: Any, velocity: Any, gain: Any, motion: Any) -> tuple[Any, Any]:
    """A coordinate's next (velocity, gain). Jacobs' gain grows while the descent keeps its direction."""
    gain = simd.where(gradient * velocity < 0, gain + 0.2, simd.maximum(gain * 0.8, 0.01))
    velocity = motion.momentum * velocity - motion.learning_rate * gain * gradient
    return simd.minimum(simd.maximum(velocity, -motion.max_step), motion.max_step), gain


@formula
def _combine_forces(layout: Any, field: Any, point: Any, exaggeration: Any, repulsion_scale: Any) -> None:
    slot = field.slot[point]
    for axis in range(len(layout.axes)):
        at = point * row_width(layout.axes) + axis
        slope = field.values[slot >> 4, 1 + axis, slot & 15]
        layout.gradient[at] = exaggeration * layout.gradient[at] + repulsion_scale * slope


@formula
def _move_block(layout: Any, first_point: Any, motion: Any) -> None:
    for vector in range(row_width(layout.axes)):
        at = first_point * row_width(layout.axes) + vector * LANES
        velocity, gain = descend(
            layout.gradient.lanes(at), layout.velocity.lanes(at), layout.gains.lanes(at), motion
        )
        here = layout.positions.lanes(at)
        layout.velocity[at], layout.gains[at] = velocity, gain
        layout.previous[at], layout.positions[at] = here, here + velocity


@subroutine
def move(layout: Layout, field: Field, normaliser: float, motion: Motion, part: int, parts: int) -> None:
    """Take the step for one part of the points: the gradient is α Σ pᵢⱼ φ (yᵢ − yⱼ) + ∇Σφ / 2Z."""
    n_blocks = (layout.n + LANES - 1) // LANES
    start, stop = n_blocks * part // parts * LANES, n_blocks * (part + 1) // parts * LANES
    for point in range(start, min(stop, layout.n)):
        _combine_forces(layout, field, point, motion.exaggeration, 0.5 / normaliser)
    for point in range(start, stop, LANES):
        _move_block(layout, point, motion)
