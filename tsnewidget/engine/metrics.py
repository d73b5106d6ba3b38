"""Distances that are not measured on coordinates: those of SciPy, of scikit-learn and of the caller."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget.engine.blocks import cached_height
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import formula
from tsnewidget.engine.jit.simd.operations import count_bits
from tsnewidget.engine.threads import serial_blas

#: Stands for an infinite distance, where a typical one is 1.
FAR = 2.0**50
#: The distance in the places that a short row of a graph leaves empty. They name the row itself.
UNLISTED = 2.0**62
#: How far below zero rounding may leave a distance, as in 1 − cos.
_ROUNDING = 1e-6
#: With weights as without, the Gaussian applies to these distances and not to their squares.
_SQUARES = ("cosine", "correlation")
#: For x bits that differ and c that are set in both, of n: the distance x / (βx + γc + δn), as (β, γ, δ).
BIT_FORMULAS = {
    "hamming": (0, 0, 1),
    "jaccard": (1, 1, 0),
    "dice": (1, 2, 0),
    "sokalsneath": (1, 0.5, 0),
    "rogerstanimoto": (0.5, 0, 0.5),
}


@dataclasses.dataclass(frozen=True, eq=False)
class LibraryMetric:
    """Its points are float64 or boolean rows in the caller's units, dense or CSR."""

    #: Or a function of two rows.
    name: Any
    keywords: tuple[tuple[str, Any], ...] = ()
    #: Brings a typical distance near 1, so that float32 can hold the squares.
    scale: float = 1.0

    def between(self, rows: Any, points: Any) -> np.ndarray:
        """(rows, points) float32. A distance that is negative or NaN is left so, for the caller to refuse."""
        with np.errstate(over="ignore"):
            distances = np.minimum(self.unscaled(rows, points) * self.scale, FAR).astype(np.float32)
        return np.maximum(distances, 0, out=distances, where=distances > -_ROUNDING)

    def in_units(self, distances: np.ndarray) -> np.ndarray:
        """Those of `between`, as the library or the function gave them."""
        given = np.where(distances < FAR, distances.astype(np.float64) / self.scale, np.inf)
        return given**2 if self.name in _SQUARES else given

    def unscaled(self, rows: Any, points: Any) -> np.ndarray:
        rows, height = _dense(rows), max(64, cached_height(points.shape[1]))
        blocks = (points[start : start + height] for start in range(0, points.shape[0], height))
        return np.hstack([self._measure(rows, _dense(block)) for block in blocks])

    def _measure(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        name, keywords = self.name, dict(self.keywords)
        if name in ("haversine", "nan_euclidean"):
            from sklearn.metrics.pairwise import distance_metrics  # slow to import

            with serial_blas():
                distances = distance_metrics()[name](rows, points, **keywords)
            return np.nan_to_num(distances, copy=False, nan=np.inf)  # rows that have no feature in common
        if callable(name):
            # It may write to its rows. Without the lambda, SciPy would convert them by the function's name.
            return cdist(rows.copy(), points.copy(), lambda a, b: name(a, b, **keywords))
        distances = cdist(rows, points, "cityblock" if name == "manhattan" else name, **keywords)
        if name == "jensenshannon":  # between proportional rows, the root of a sum rounded below 0
            return np.nan_to_num(distances, copy=False)
        return np.sqrt(distances.clip(0)) if name in _SQUARES else distances


@dataclasses.dataclass(frozen=True, eq=False)
class BitMetric:
    """One of `BIT_FORMULAS`. Its points are bits packed into uint32, or a CSR array of ones."""

    name: str
    width: int

    @property
    def formula(self) -> tuple[float, float, float]:
        """(β, γ, δn)."""
        beta, gamma, delta = BIT_FORMULAS[self.name]
        return float(beta), float(gamma), float(delta * self.width)

    def between(self, rows: Any, points: Any) -> np.ndarray:
        """(rows, points) float32."""
        if sparse.issparse(points):
            shared = (points @ rows.T).toarray().T.astype(np.float64, order="C")
        else:
            shared = np.empty((len(rows), len(points)))
            _count_shared(rows, points, shared)
        differing = set_bits(rows)[:, None] + set_bits(points) - 2 * shared
        return bit_distance(differing, shared, self.formula).astype(np.float32)

    def in_units(self, distances: np.ndarray) -> np.ndarray:
        return distances


Metric = LibraryMetric | BitMetric


@formula
def bit_distance(differing: Any, shared: Any, weights: tuple[float, float, float]) -> Any:
    """From the numbers of bits that differ and that are set in both. `weights` are a `BitMetric.formula`."""
    return differing / (weights[0] * differing + weights[1] * shared + weights[2] + 1e-30)


def set_bits(points: Any) -> np.ndarray:
    """How many each of a `BitMetric`'s points has."""
    if sparse.issparse(points):
        return np.diff(points.indptr)
    return np.bitwise_count(points).sum(axis=1, dtype=np.int32)


@kernel
def _count_shared(rows: Any, points: Any, shared: Any) -> None:
    for row in range(len(rows)):
        for point in range(len(points)):
            count = np.int32(0)
            for word in range(rows.shape[1]):
                count = np.int32(count + count_bits(rows[row, word] & points[point, word]))
            shared[row, point] = count


def _dense(block: Any) -> np.ndarray:
    return block.toarray() if sparse.issparse(block) else block
