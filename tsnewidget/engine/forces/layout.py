"""The map, and the field at its points, as the kernels hold them."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.forces.kernel import Vector
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.simd import LANES, formula


class Layout(NamedTuple):
    """Flat arrays of one row per point, padded to whole vectors, with rows `row_width` wide."""

    axes: tuple[int, ...]  # 0, 1, …: a tuple's length is known to the compiler
    n: int
    mass: np.ndarray  # one number for each point, in proportion to the rows that it stands for
    positions: np.ndarray
    gradient: np.ndarray  # per mass and without its factor 4; the attraction until the repulsion is known


class Field(NamedTuple):
    """Σ m φ over the other points, and its gradient, at each point, in blocks of up to 16 points."""

    members: np.ndarray  # (blocks, 16), padded by repeating a member
    slot: np.ndarray  # (n,) 16 · block + lane
    values: np.ndarray  # (blocks, 1 + axes, 16)
    totals: np.ndarray  # (blocks,) the block's share of Z


def row_width(axes: tuple[Any, ...]) -> int:
    """A power of two, so that one load fetches a point."""
    return 1 << (len(axes) - 1).bit_length()


def new_layout(positions: np.ndarray, mass: np.ndarray | float = 1) -> Layout:
    n, axes = len(positions), tuple(range(positions.shape[1]))
    padded = -(-n // LANES) * LANES
    layout = Layout(
        axes, n, np.zeros(padded, np.float32), *simd.aligned((2, padded * row_width(axes)), np.float32)
    )
    layout.mass[:n], rows(layout, layout.positions)[:] = mass, positions
    return layout


def rows(layout: Layout, flat: np.ndarray) -> np.ndarray:
    """One of the layout's arrays, seen as (n, axes)."""
    return flat.reshape(-1, row_width(layout.axes))[: layout.n, : len(layout.axes)]


def new_field(n_blocks: int, n_points: int, n_axes: int) -> Field:
    return Field(
        members=simd.aligned((n_blocks, LANES), np.int32),
        slot=np.arange(n_points),
        values=simd.aligned((n_blocks, 1 + n_axes, LANES), np.float32),
        totals=np.zeros(n_blocks, np.float32),
    )


def field_at(field: Field, points: np.ndarray) -> np.ndarray:
    """(points, 1 + axes)."""
    block, lane = np.divmod(field.slot[points], LANES)
    return field.values[block, :, lane].astype(float)


@formula
def part_of(layout: Any, part: Any, parts: Any) -> tuple[Any, Any]:
    """The points of one part, in whole vectors."""
    vectors = (layout.n + LANES - 1) >> 4
    return tuple(vectors * end // parts * LANES for end in (part, part + 1))


@formula
def position(flat: Any, axes: Any, point: Any) -> Vector:
    return tuple(flat[point * row_width(axes) + axis] for axis in range(len(axes)))


def store_position(flat: Any, point: Any, vector: Vector) -> None:
    for axis, number in enumerate(vector):
        flat[point * row_width(vector) + axis] = number


def gather(flat: Any, axes: Any, points: list[Any]) -> Vector:
    """The positions of 16 points, as one vector per axis."""
    width = row_width(axes)
    return flat.gather([point.to(simd.INT64) * width for point in points], width)[: len(axes)]


@formula
def block_positions(layout: Any, field: Any, block: Any) -> Vector:
    return gather(layout.positions, layout.axes, [field.members[block, lane] for lane in range(LANES)])


@formula
def block_masses(layout: Any, field: Any, block: Any, size: Any) -> Any:
    """Those of a block's `size` members, and 0 in the other lanes."""
    (masses,) = layout.mass.gather([field.members[block, lane] for lane in range(LANES)], 1)
    return simd.where(simd.lane_numbers() < size, masses, 0.0)


@formula
def zeros_like(vector: Vector) -> Vector:
    return tuple(simd.splat(0.0) for _ in vector)


@formula
def store_field(field: Any, block: Any, masses: Any, values: Vector) -> None:
    for row, value in enumerate(values):
        field.values[block, row, 0] = value
    field.totals[block] = simd.total(masses * values[0])
