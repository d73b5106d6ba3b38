"""How strongly each point is tied to its neighbours.

p(j|i) = exp(−βᵢ · (d²ᵢⱼ − d²ᵢ₀)) / Zᵢ over the k nearest neighbours of i, of which 0 is the nearest.
Only β and Z are stored: the rest is cheaper to recompute than to keep.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit import simd
from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import LANES, formula
from tsnewidget.engine.metrics import UNLISTED
from tsnewidget.engine.threads import Progress, Threads, silent

ENTROPY_TOLERANCE = 2e-5
MAX_NEWTON_STEPS = 64
_MAX_PRECISION = 1e32
NEIGHBORS_PER_PERPLEXITY = 3
#: Where a graph is short, every edge is needed: a Gaussian that fades within it wastes most of them.
PERPLEXITY_PER_LISTED = 0.9
_BLOCK_EDGES = 400_000


class Gaussians(NamedTuple):
    indices: np.ndarray  # (n, ≥ k) neighbours, nearest first
    distances: np.ndarray  # (n, ≥ k) squared
    k: int
    precision: np.ndarray  # (n,) β
    peak: np.ndarray  # (n,) 1 / Z, the probability of the nearest neighbour


class Sample(NamedTuple):
    """Some of the neighbours past the k-th, which stand for them all."""

    distances: np.ndarray  # (n, count) squared
    weight: float  # how many each stands for


def neighbor_count(perplexity: float, available: int) -> int:
    return min(available, math.floor(NEIGHBORS_PER_PERPLEXITY * perplexity))


def calibrate(
    indices: np.ndarray,
    distances: np.ndarray,
    perplexity: float,
    threads: Threads,
    progress: Progress = silent,
    far: Sample | None = None,
) -> Gaussians:
    """Solve for the β that gives each row of `distances`, with its `far` ones, the perplexity asked for.

    A short row of a graph gets what its own neighbours can give.
    """
    n, width = distances.shape
    k = neighbor_count(perplexity, width)
    gaussians = Gaussians(indices, distances, k, np.empty(n, np.float32), np.empty(n, np.float32))
    perplexity = float(perplexity if far else min(perplexity, k))  # k neighbours can give no more
    size = max(1, _BLOCK_EDGES // k)
    room = len(row_buffer(gaussians)) + (far.distances.shape[1] if far else 0)
    threads.map(
        lambda at: _solve(gaussians, far, at, min(n, at + size), perplexity, np.zeros(room, np.float32)),
        range(0, n, size),
        lambda fraction: progress("affinities", fraction / 4),
    )
    return gaussians


def row_buffer(gaussians: Gaussians) -> np.ndarray:
    """Room for one number per neighbour, in whole vectors."""
    return np.zeros(gaussians.k + LANES, np.float32)


def conditional(gaussians: Gaussians, rows: Any) -> np.ndarray:
    """p(j|i) for all k neighbours of each of `rows`."""
    distances, precision = gaussians.distances[rows, : gaussians.k], gaussians.precision[rows, None]
    return gaussians.peak[rows, None] * np.exp(-precision.astype(float) * (distances - distances[..., :1]))


@subroutine
def load_gaps(gaussians: Gaussians, row: int, gaps: np.ndarray) -> None:
    distances = gaussians.distances[row]
    for slot in range(gaussians.k):
        gaps[slot] = distances[slot] - distances[0]


@formula
def probabilities(gaussians: Any, row: Any, gaps: Any, at: Any) -> Any:
    """p(j|row) for 16 neighbours from slot `at` on; 0 past the k-th."""
    weights = gaussians.peak[row] * simd.exp(-gaussians.precision[row] * gaps.lanes(at))
    return simd.where(simd.lane_numbers() + at < gaussians.k, weights, 0.0)


@formula
def _add_moments(sums: Any, precision: Any, gaps: Any, at: Any, stop: Any, count: Any) -> Any:
    """Add 16 gaps, short of `stop`, to (Σw, Σwx, Σwx²), where x = β · gap and w = count · e⁻ˣ."""
    x = simd.minimum(precision * gaps.lanes(at), 80.0)
    weight = simd.where(simd.lane_numbers() + at < stop, count * simd.exp(-x), 0.0)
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


@kernel
def _solve(
    gaussians: Gaussians, far: Sample | None, start: int, stop: int, wanted: float, gaps: np.ndarray
) -> None:
    k = end = gaussians.k
    for row in range(start, stop):
        load_gaps(gaussians, row, gaps)
        if far is not None:
            end = k + far.distances.shape[1]
            for slot in range(k, end):
                gaps[slot] = far.distances[row, slot - k] - gaussians.distances[row, 0]
        listed, perplexity = end, wanted
        while gaps[listed - 1] > UNLISTED**2 / 2:
            listed -= 1
            perplexity = min(wanted, max(1.0, PERPLEXITY_PER_LISTED * listed))
        precision, low, high = first_guess(gaps[min(k - 1, listed - 1, int(perplexity))])
        # Where more neighbours tie for nearest than the perplexity, β grows until they share everything.
        for _ in range(MAX_NEWTON_STEPS):
            lanes = simd.splat(0.0), simd.splat(0.0), simd.splat(0.0)
            for at in range(0, k, LANES):
                lanes = _add_moments(lanes, precision, gaps, at, k, 1.0)
            if far is not None:
                for at in range(k, end, LANES):
                    lanes = _add_moments(lanes, precision, gaps, at, end, far.weight)
            sums = simd.total(lanes[0]), simd.total(lanes[1]), simd.total(lanes[2])
            gaussians.precision[row], gaussians.peak[row] = precision, 1 / sums[0]
            error, precision, low, high = newton_step(sums, perplexity, precision, low, high)
            if error < ENTROPY_TOLERANCE:
                break
