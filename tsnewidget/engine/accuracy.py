"""How far the gradient that was followed lies from the true one, measured on a sample of points."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

SAMPLE_SIZE = 128


class GradientError(NamedTuple):
    relative: float  # |followed − true| / |true|; it grows as the map settles and the true gradient vanishes
    cosine: float  # of the angle between them; the step descends while this is positive
    of_forces: float  # |followed − true| / |repulsion|, which shows the effect of θ at any stage


def sample_points(n: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(n, min(n, SAMPLE_SIZE), replace=False))


def exact_attraction(joint: scipy.sparse.coo_array, points: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Σⱼ pᵢⱼ φ (yᵢ − yⱼ) for each of `points`, whose rows of P are `joint`."""
    offsets = (positions[points[joint.row]] - positions[joint.col]).astype(float).T
    strengths = joint.data / (1 + (offsets**2).sum(0))
    return np.column_stack([np.bincount(joint.row, strengths * u, len(points)) for u in offsets])


def compare_gradients(
    followed: np.ndarray,
    potential: np.ndarray,
    normaliser: float,
    attraction: np.ndarray,
    exact_field: np.ndarray,
) -> GradientError:
    """From the sample's approximate gradient, Σφ and Z, and its exact (exaggerated) attraction and field."""
    # The true Z would take every pair. The sample's Σφ, less each point's own 1, tells how far off ours is.
    normaliser *= max((exact_field[:, 0] - 1).sum(), 1e-30) / max((potential - 1).sum(), 1e-30)
    repulsion = exact_field[:, 1:] / (2 * normaliser)
    true = attraction + repulsion
    error, of_true, of_followed, of_repulsion = (
        max(float(np.sqrt(np.square(vector, dtype=float).sum())), 1e-100)
        for vector in (followed - true, true, followed, repulsion)
    )
    return GradientError(
        error / of_true, float((followed * true).sum()) / of_true / of_followed, error / of_repulsion
    )
