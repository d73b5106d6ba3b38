"""How strongly each point is tied to its neighbours.

p(j|i) = exp(−βᵢ · (d²ᵢⱼ − d²ᵢ₀)) / Zᵢ over the k nearest neighbours of i, of which 0 is the nearest, and
pᵢⱼ = (p(j|i) + p(i|j)) / 2n. Only β and Z are stored: the rest is cheaper to recompute than to keep.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.threads import Progress, Threads, silent

ENTROPY_TOLERANCE = 2e-5
MAX_NEWTON_STEPS = 64
_MAX_PRECISION = 1e32
_BLOCK_EDGES = 400_000


class Affinities(NamedTuple):
    indices: np.ndarray  # (n, ≥ k) neighbours, nearest first
    distances: np.ndarray  # (n, ≥ k) squared
    k: int
    precision: np.ndarray  # (n,) β
    peak: np.ndarray  # (n,) 1 / Z, the probability of the nearest neighbour


def neighbor_count(perplexity: float, available: int) -> int:
    return min(available, math.floor(3 * perplexity))


def calibrate(
    indices: np.ndarray,
    distances: np.ndarray,
    perplexity: float,
    threads: Threads,
    progress: Progress = silent,
) -> Affinities:
    """Solve for the β that gives each row of `distances` the perplexity asked for."""
    n, width = distances.shape
    k = neighbor_count(perplexity, width)
    affinities = Affinities(indices, distances, k, np.empty(n, np.float32), np.empty(n, np.float32))
    threads.map(
        lambda rows: _solve(affinities, *rows, float(perplexity), row_buffer(affinities)),
        row_blocks(affinities),
        lambda fraction: progress("affinities", fraction / 4),
    )
    return affinities


def row_blocks(affinities: Affinities) -> list[tuple[int, int]]:
    """Ranges of rows that each make one short task."""
    n, size = len(affinities.indices), max(1, _BLOCK_EDGES // affinities.k)
    return [(start, min(n, start + size)) for start in range(0, n, size)]


def row_buffer(affinities: Affinities) -> np.ndarray:
    """Room for one number per neighbour, in whole vectors."""
    return np.zeros(affinities.k + LANES, np.float32)


def conditional(affinities: Affinities, rows: Any, slots: Any = None) -> np.ndarray:
    """p(j|i) for all k neighbours of each of `rows`, or for one slot of each."""
    if slots is None:
        rows, slots = np.asarray(rows)[..., None], np.arange(affinities.k)
    gaps = affinities.distances[rows, slots] - affinities.distances[rows, 0]
    return affinities.peak[rows] * np.exp(-affinities.precision[rows].astype(float) * gaps)


def joint(affinities: Affinities, points: np.ndarray) -> scipy.sparse.coo_array:
    """The rows of P that belong to `points`, which are sorted. A mutual pair has two entries."""
    n, k = len(affinities.indices), affinities.k
    wanted = np.zeros(n, bool)
    wanted[points] = True
    found = [
        start * k + np.flatnonzero(wanted.take(affinities.indices[start:stop, :k]))
        for start, stop in row_blocks(affinities)
    ]
    sources, slots = np.divmod(np.concatenate(found), k)
    rows = np.concatenate([np.repeat(points, k), affinities.indices[sources, slots]])
    columns = np.concatenate([affinities.indices[points, :k].ravel(), sources])
    weights = np.concatenate(
        [conditional(affinities, points).ravel(), conditional(affinities, sources, slots)]
    )
    return scipy.sparse.coo_array(
        (weights / (2 * n), (np.searchsorted(points, rows), columns)), (len(points), n)
    )


@subroutine
def load_gaps(affinities: Affinities, row: int, gaps: np.ndarray) -> None:
    distances = affinities.distances[row]
    for slot in range(affinities.k):
        gaps[slot] = distances[slot] - distances[0]


@formula
def probabilities(affinities: Any, row: Any, gaps: Any, at: Any) -> Any:
    """p(j|row) for 16 neighbours from slot `at` on; 0 past the k-th."""
    weights = affinities.peak[row] * simd.exp(-affinities.precision[row] * gaps.lanes(at))
    return simd.where(simd.lane_numbers() + at < affinities.k, weights, 0.0)


@formula
def add_moments(sums: Any, precision: Any, gap: Any, present: Any) -> Any:
    """Add to (Σw, Σwx, Σwx²), where x = β · gap and w = e⁻ˣ."""
    x = simd.minimum(precision * gap, 80.0)
    weight = simd.where(present, simd.exp(-x), 0.0)
    return sums[0] + weight, sums[1] + weight * x, sums[2] + weight * x * x


@formula
def newton_step(sums: Any, perplexity: Any, precision: Any, low: Any, high: Any) -> Any:
    """(|error in entropy|, next β, low, high), by Newton's method on log β inside a bracket.

    The entropy is log Σw + E[x], and its slope against log β is −Var[x].
    """
    mean = sums[1] / sums[0]
    excess = simd.log(sums[0] / perplexity) + mean
    variance = simd.maximum(sums[2] / sums[0] - mean * mean, 1e-12)
    low, high = simd.where(excess > 0, precision, low), simd.where(excess > 0, high, precision)
    shrink = simd.exp(-simd.minimum(abs(excess) / variance, 2.0))
    guess = simd.where(excess > 0, precision / shrink, precision * shrink)
    inside = (guess > low) & (guess < high)
    # Halfway between the bits is halfway between the logarithms, and cannot overflow.
    halfway = ((low.view(simd.INT32) >> 1) + (high.view(simd.INT32) >> 1)).view(simd.FLOAT)
    return abs(excess), simd.where(inside, guess, halfway), low, high


@formula
def first_guess(gap: Any) -> Any:
    """(β, low, high) to start from, given the gap of the neighbour whose rank is the perplexity."""
    return 3 / simd.maximum(gap, 10 / _MAX_PRECISION), 0.0, _MAX_PRECISION


@formula
def _add_moments_at(sums: Any, precision: Any, gaps: Any, at: Any, k: Any) -> Any:
    return add_moments(sums, precision, gaps.lanes(at), simd.lane_numbers() + at < k)


@kernel
def _solve(affinities: Affinities, start: int, stop: int, perplexity: float, gaps: np.ndarray) -> None:
    k = affinities.k
    for row in range(start, stop):
        load_gaps(affinities, row, gaps)
        precision, low, high = first_guess(gaps[min(k - 1, int(perplexity))])
        # Where more neighbours tie for nearest than the perplexity, β grows until they share everything.
        for _ in range(MAX_NEWTON_STEPS):
            lanes = simd.splat(0.0), simd.splat(0.0), simd.splat(0.0)
            for at in range(0, k, LANES):
                lanes = _add_moments_at(lanes, precision, gaps, at, k)
            sums = simd.total(lanes[0]), simd.total(lanes[1]), simd.total(lanes[2])
            affinities.precision[row], affinities.peak[row] = precision, 1 / sums[0]
            error, precision, low, high = newton_step(sums, perplexity, precision, low, high)
            if error < ENTROPY_TOLERANCE:
                break
