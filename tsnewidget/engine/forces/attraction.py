"""The pull along the edges of P: Σⱼ pᵢⱼ w(yᵢ − yⱼ) (yᵢ − yⱼ) / mᵢ."""

from typing import Any

import numpy as np
import scipy.sparse

from tsnewidget.engine.affinities.packing import Edges, places
from tsnewidget.engine.forces.kernel import Dof, Vector, add_pull
from tsnewidget.engine.forces.layout import (
    Layout,
    gather,
    position,
    row_width,
    rows,
    store_position,
    zeros_like,
)
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import LANES, formula

#: Words. The scattered reads of the table leave the processor no time to see the stream coming.
_READ_AHEAD = 512


def partner_table(layout: Layout, edges: Edges) -> np.ndarray:
    """Room for the positions of one chunk's partners, which then sit together in the cache."""
    return np.zeros(np.diff(edges.partner_start).max(initial=1) * row_width(layout.axes), np.float32)


def attraction_of(
    p: scipy.sparse.coo_array, points: np.ndarray, layout: Layout, dof: Dof, invert: Any = np.reciprocal
) -> np.ndarray:
    """(points, axes) in float64, given those points' rows of P."""
    positions = rows(layout, layout.positions)
    targets, sources = (tuple(positions[ends].T.astype(float)) for ends in (points[p.row], p.col))
    pulls = add_pull((0,) * len(targets), targets, sources, p.data / layout.mass[points[p.row]], dof, invert)
    return np.column_stack([np.bincount(p.row, pull, len(points)) for pull in pulls])


def rounded_reciprocal(numbers: np.ndarray) -> np.ndarray:
    """1 / x as `attract` has it on this processor."""
    lanes = np.pad(numbers.astype(np.float32), (0, -len(numbers) % LANES), constant_values=1)
    _invert_all(lanes)
    return lanes[: len(numbers)]


@formula
def _invert(numbers: Any, at: Any) -> None:
    numbers[at] = simd.reciprocal(numbers.lanes(at))


@kernel
def _invert_all(numbers: np.ndarray) -> None:
    for at in range(0, len(numbers), LANES):
        _invert(numbers, at)


@formula
def _fetch(layout: Any, point: Any, table: Any, place: Any) -> None:
    width = row_width(layout.axes)
    table.copy_from(place * width, layout.positions, point * width, width)


@formula
def _add_edges(pull: Vector, here: Vector, table: Any, words: Any, at: Any, mask: Any, dof: Dof) -> Vector:
    words.prefetch(at + _READ_AHEAD)
    return add_pull(
        pull, here, gather(table, here, places(words, at, mask)), words.lanes(at), dof, simd.reciprocal
    )


@formula
def _store(layout: Any, point: Any, pull: Vector, unit: Any) -> None:
    scale = unit / layout.mass[point]
    store_position(layout.gradient, point, tuple(scale * simd.total(lanes) for lanes in pull))


@subroutine
def attract(layout: Layout, edges: Edges, chunk: int, table: np.ndarray, dof: Dof) -> None:
    """Put the pull on each point of one chunk into the layout's gradient."""
    partners = edges.partners[edges.partner_start[chunk] : edges.partner_start[chunk + 1]]
    for place in range(len(partners)):
        _fetch(layout, partners[place], table, place)
    mask = edges.place_mask[chunk]
    first = chunk * edges.chunk_size
    for row in range(np.uint64(first), np.uint64(min(first + edges.chunk_size, layout.n))):
        point = edges.point[row]
        here = position(layout.positions, layout.axes, point)
        pull = zeros_like(here)
        at, stop = edges.span[row, 0], edges.span[row, 1]
        while at < stop:
            pull = _add_edges(pull, here, table, edges.words, at, mask, dof)
            at += LANES
        _store(layout, point, pull, edges.unit[row])
