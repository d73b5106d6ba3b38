"""The one term of KL = Σ p log p − Σ p log φ + log Z that needs both the data and the map."""

from typing import Any

from tsnewidget.engine.affinities.packing import Edges, places
from tsnewidget.engine.forces.kernel import Dof, difference, stretch
from tsnewidget.engine.forces.layout import Layout, gather, position
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula


@formula
def _add_edges(sums: Any, edges: Any, layout: Any, row: Any, chunk: Any, at: Any, dof: Dof) -> Any:
    first = edges.partner_start[chunk]
    partners = [edges.partners[first + place] for place in places(edges.words, at, edges.place_mask[chunk])]
    here = position(layout.positions, layout.axes, edges.point[row])
    weights = edges.words.lanes(at)
    cost = stretch(difference(here, gather(layout.positions, layout.axes, partners)), dof)
    return sums[0] + weights * cost, sums[1] + weights


@kernel
def edge_cost(
    edges: Edges, layout: Layout, dof: Dof, start: int, stop: int, step: int
) -> tuple[float, float]:
    """(−Σ p log φ, Σ p) over a range of the packed rows."""
    cost = weight = 0.0
    for row in range(start, stop, step):
        sums = simd.splat(0.0), simd.splat(0.0)
        for at in range(edges.span[row, 0], edges.span[row, 1], LANES):
            sums = _add_edges(sums, edges, layout, row, row // edges.chunk_size, at, dof)
        cost += edges.unit[row] * simd.total(sums[0])
        weight += edges.unit[row] * simd.total(sums[1])
    return cost, weight
