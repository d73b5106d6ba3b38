"""The step that moves the map: each point's own, by momentum and Jacobs' gains, and the coarse one."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.layout import Field, Layout, part_of, position, row_width, store_position
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.optimizer.coarse import Grids, finest_size, from_centre, spread_point, step_at

_COARSE_MOMENTUM = 0.8


class Motion(NamedTuple):
    """The optimiser's settings for one iteration."""

    exaggeration: float
    learning_rate: float  # multiplies the gradient without its factor 4
    momentum: float
    gain_decay: float
    max_own_step: float
    max_step: float  # of the own step and the coarse one together
    coarse_rate: float  # as a share of the learning rate; 0 for no coarse step
    pull: float  # adds this times a point's offset from the centre to its gradient


class Memory(NamedTuple):
    """What the steps so far leave to the next, in the form of a layout's positions."""

    previous: np.ndarray  # where the latest forces were measured
    velocity: np.ndarray
    gains: np.ndarray
    coarse_velocity: np.ndarray


def new_memory(size: int) -> Memory:
    memory = Memory(*simd.aligned((len(Memory._fields), size), np.float32))
    memory.gains[:] = 1
    return memory


@formula
def motion_at(motions: Any, step: Any) -> Motion:
    return Motion(*(motions[step, column] for column in range(len(Motion._fields))))


def _clipped(step: Any, most: Any) -> Any:
    return simd.minimum(simd.maximum(step, -most), most)


def descend(gradient: Any, velocity: Any, gain: Any, motion: Any) -> tuple[Any, Any]:
    """A coordinate's next (velocity, gain). Jacobs' gain grows while the descent keeps its direction."""
    gain = simd.where(gradient * velocity < 0, gain + 0.2, simd.maximum(gain * motion.gain_decay, 0.01))
    velocity = motion.momentum * velocity - motion.learning_rate * gain * gradient
    return _clipped(velocity, motion.max_own_step), gain


@formula
def _combine_forces(layout: Any, field: Any, point: Any, motion: Any, repulsion_scale: Any) -> None:
    slot = field.slot[point]
    gradient = (
        motion.exaggeration * attraction + repulsion_scale * field.values[slot >> 4, 1 + axis, slot & 15]
        for axis, attraction in enumerate(position(layout.gradient, layout.axes, point))
    )
    store_position(layout.gradient, point, tuple(gradient))


@formula
def _pull_and_spread(layout: Any, grids: Any, part: Any, point: Any, motion: Any) -> None:
    here, gradient = (position(flat, layout.axes, point) for flat in (layout.positions, layout.gradient))
    gradient = tuple(g + motion.pull * x for g, x in zip(gradient, from_centre(grids, here), strict=True))
    store_position(layout.gradient, point, gradient)
    spread_point(grids, part, here, gradient, layout.mass[point])


@subroutine
def combine(
    layout: Layout,
    field: Field,
    grids: Grids | None,
    normaliser: float,
    motion: Motion,
    part: int,
    parts: int,
) -> None:
    """Make one part of the gradient, α Σ pᵢⱼ w (yᵢ − yⱼ) / mᵢ + ∇Σmφ / 2Z, and spread it on its grid."""
    start, stop = part_of(layout, part, parts)
    for point in range(start, min(stop, layout.n)):
        _combine_forces(layout, field, point, motion, 0.5 / normaliser)
    if grids is not None and motion.coarse_rate:
        for at in range(finest_size(grids)):
            grids.nodes[part, at] = 0
        for point in range(start, min(stop, layout.n)):
            _pull_and_spread(layout, grids, part, point, motion)


@formula
def _add_coarse_step(layout: Any, memory: Any, grids: Any, point: Any) -> None:
    velocity = position(memory.coarse_velocity, layout.axes, point)
    step = step_at(grids, position(layout.positions, layout.axes, point))
    store_position(
        memory.coarse_velocity,
        point,
        tuple(_COARSE_MOMENTUM * v + s for v, s in zip(velocity, step, strict=True)),
    )


@formula
def _move_block(layout: Any, memory: Any, first_point: Any, motion: Any) -> None:
    for vector in range(row_width(layout.axes)):
        at = first_point * row_width(layout.axes) + vector * LANES
        velocity, gain = descend(
            layout.gradient.lanes(at), memory.velocity.lanes(at), memory.gains.lanes(at), motion
        )
        coarse = simd.where(simd.splat(motion.coarse_rate) > 0, memory.coarse_velocity.lanes(at), 0.0)
        here = layout.positions.lanes(at)
        memory.velocity[at], memory.gains[at], memory.coarse_velocity[at] = velocity, gain, coarse
        memory.previous[at], layout.positions[at] = here, here + _clipped(velocity + coarse, motion.max_step)


@subroutine
def move(layout: Layout, memory: Memory, grids: Grids | None, motion: Motion, part: int, parts: int) -> None:
    """Take the step for one part of the points."""
    start, stop = part_of(layout, part, parts)
    if grids is not None and motion.coarse_rate:
        for point in range(start, min(stop, layout.n)):
            _add_coarse_step(layout, memory, grids, point)
    for point in range(start, stop, LANES):
        _move_block(layout, memory, point, motion)
