"""The one term of KL = Σ p log p + Σ p log(1 + d²) + log Z that needs both the data and the map."""

from typing import Any

import numpy as np

from tsnewidget.engine.affinities.gaussian import Affinities, load_gaps, probabilities
from tsnewidget.engine.forces.kernel import difference, dot
from tsnewidget.engine.forces.layout import Layout, gather, position
from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, formula


@formula
def _add_stretch(sums: Any, affinities: Any, layout: Any, row: Any, gaps: Any, at: Any) -> Any:
    slots = [simd.minimum(at + lane, affinities.k - 1) for lane in range(LANES)]
    others = gather(layout.positions, layout.axes, [affinities.indices[row, slot] for slot in slots])
    offset = difference(position(layout.positions, layout.axes, row), others)
    return sums + probabilities(affinities, row, gaps, at) * simd.log(dot(offset, offset, 1))


@kernel
def stretch(
    affinities: Affinities, layout: Layout, start: int, stop: int, step: int, gaps: np.ndarray
) -> float:
    """Σᵢ Σⱼ p(j|i) log(1 + |yᵢ − yⱼ|²) over a range of rows. Distance is symmetric, so P need not be."""
    result = 0.0
    for row in range(start, stop, step):
        load_gaps(affinities, row, gaps)
        sums = simd.splat(0.0)
        for at in range(0, affinities.k, LANES):
            sums = _add_stretch(sums, affinities, layout, row, gaps, at)
        result += simd.total(sums)
    return result
