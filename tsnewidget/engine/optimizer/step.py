"""The step that moves the map: descent with momentum and Jacobs' gains."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.layout import Field, Layout, row_width
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, formula


class Motion(NamedTuple):
    """The optimiser's settings for one iteration."""

    exaggeration: float
    learning_rate: float  # multiplies the gradient without its factor 4
    momentum: float
    max_step: float


class Memory(NamedTuple):
    """What the steps so far leave to the next, in the form of a layout's positions."""

    previous: np.ndarray  # where the latest forces were measured
    velocity: np.ndarray
    gains: np.ndarray


def new_memory(size: int) -> Memory:
    memory = Memory(*np.zeros((len(Memory._fields), size), np.float32))
    memory.gains[:] = 1
    return memory


@formula
def motion_at(motions: Any, step: Any) -> Motion:
    return Motion(*(motions[step, column] for column in range(len(Motion._fields))))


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
def _move_block(layout: Any, memory: Any, first_point: Any, motion: Any) -> None:
    for vector in range(row_width(layout.axes)):
        at = first_point * row_width(layout.axes) + vector * LANES
        velocity, gain = descend(
            layout.gradient.lanes(at), memory.velocity.lanes(at), memory.gains.lanes(at), motion
        )
        here = layout.positions.lanes(at)
        memory.velocity[at], memory.gains[at] = velocity, gain
        memory.previous[at], layout.positions[at] = here, here + velocity


@subroutine
def move(
    layout: Layout, memory: Memory, field: Field, normaliser: float, motion: Motion, part: int, parts: int
) -> None:
    """Take the step for one part of the points: the gradient is α Σ pᵢⱼ φ (yᵢ − yⱼ) / mᵢ + ∇Σmφ / 2Z."""
    n_blocks = (layout.n + LANES - 1) // LANES
    start, stop = n_blocks * part // parts * LANES, n_blocks * (part + 1) // parts * LANES
    for point in range(start, min(stop, layout.n)):
        _combine_forces(layout, field, point, motion.exaggeration, 0.5 / normaliser)
    for point in range(start, stop, LANES):
        _move_block(layout, memory, point, motion)
