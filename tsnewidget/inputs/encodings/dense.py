"""From a dense matrix in the caller's units to the engine's float32, a block at a time."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.blocks import Blocks, cached_height, strided_rows
from tsnewidget.engine.data import no_variation
from tsnewidget.engine.threads import serial_blas
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.inputs.encodings.float_range import LARGEST, scale_for, squashed
from tsnewidget.inputs.encodings.islands import Islands
from tsnewidget.inputs.refusals import Label, directionless_row, not_finite

ANGULAR = ("cosine", "correlation")
#: Normalised rows that differ by less than this differ by rounding alone.
ROUNDING = 1e-14
_SAMPLE = 255
#: An eigenvalue below this share of the largest is rounding.
_NEGLIGIBLE = 1e-12


@dataclasses.dataclass(frozen=True)
class DenseEncoding:
    """Standardise, normalise, drop constant columns, centre and scale. Each row is treated by itself."""

    metric: str
    #: Columns become (x · factor − mean) / deviation; None unless standardising.
    standard: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
    islands: Islands | None = None
    #: The columns that vary; None if all do.
    varying: np.ndarray | None = None
    scale: float = 1.0
    offset: np.ndarray | float = 0.0
    may_overflow: bool = True
    #: (d, d), for Mahalanobis distance: multiplies each row once it is standardised.
    whitening: np.ndarray | None = None

    @classmethod
    def fit(
        cls, blocks: Blocks, metric: str, standardize: bool, label: Label, VI: Any = None
    ) -> "DenseEncoding":
        encoding = cls(metric)
        low, high = check_finite(blocks, label)
        if (low == high).all():
            raise no_variation(len(blocks))
        if standardize or (metric == "mahalanobis" and VI is None):
            encoding = cls(metric, _moments(blocks, low, high, ddof=metric == "seuclidean"))
            low, high = cls("euclidean", encoding.standard).measured(np.stack([low, high]))
        if metric == "mahalanobis":
            whitening = _whitening_of(blocks.through(encoding.measured)) if VI is None else _root_of(VI)
            encoding = dataclasses.replace(encoding, whitening=whitening)
            low, high, _ = _extremes(blocks.through(encoding.measured))
        if metric in ANGULAR:
            low, high = encoding.check_directions(blocks)
        varying = np.flatnonzero(high > low + (ROUNDING if metric in ANGULAR else 0))
        if not len(varying):
            raise no_variation(len(blocks))
        some_rows = blocks.take(strided_rows(len(blocks), _SAMPLE))
        with np.errstate(over="ignore"):
            extent = (high - low).max()
        sample = encoding.measured(some_rows)[:, varying]
        if islands := Islands.find(blocks.through(encoding.measured), sample, extent):
            encoding = dataclasses.replace(encoding, islands=islands)
            low, high, _ = _extremes(blocks.through(encoding.measured))
            sample = encoding.measured(some_rows)[:, varying]
        # Medians, because float32 is precise only near the centre, and one outlier can drag a mean anywhere.
        centre = np.sort(sample, axis=0)[len(sample) // 2]
        largest = np.maximum(high[varying] / 2 - centre / 2, centre / 2 - low[varying] / 2).max()
        scale = scale_for(np.abs(sample / 2 - centre / 2).max(axis=1), largest) / 2
        return dataclasses.replace(
            encoding,
            varying=varying if len(varying) < len(low) else None,
            scale=scale,
            offset=0.0 - centre * scale,  # never -0.0, which would tell equal rows apart by their bits
            may_overflow=largest > LARGEST / 2 / scale,
        )

    @property
    def width(self) -> int:
        return np.size(self.offset)

    def measured(self, block: Any) -> np.ndarray:
        """A float64 copy of the rows, between which the metric is Euclidean or Manhattan distance."""
        rows = np.array(block, np.float64, order="C")
        if self.standard:
            factor, mean, deviation = self.standard
            rows = (rows * factor - mean) / deviation
        if self.whitening is not None:  # not by BLAS, whose rounding depends on a row's place in its block
            rows = np.einsum("ij,kj->ik", rows, self.whitening)
        if self.metric in ANGULAR:
            with np.errstate(invalid="ignore"):  # a row without direction becomes NaN
                rows /= np.abs(rows).max(axis=1, keepdims=True)  # its squares could overflow
                if self.metric == "correlation":
                    rows -= rows.mean(axis=1, keepdims=True)
                rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
        return self.islands(rows) if self.islands else rows

    def __call__(self, block: Any) -> np.ndarray:
        with np.errstate(over="ignore"):
            is_plain = not (self.standard or self.islands or self.metric in (*ANGULAR, "mahalanobis"))
            rows = block if is_plain else self.measured(block)
            if self.varying is not None:
                rows = np.take(rows, self.varying, axis=1)
            rows = np.multiply(rows, self.scale, dtype=np.float64, order="C")
            rows += self.offset
        return (squashed(rows) if self.may_overflow else rows).astype(np.float32)

    def stack(self, blocks: Blocks) -> np.ndarray:
        return blocks.stack(self, cached_height(blocks.matrix.shape[1]), self.width)

    def encode(self, blocks: Blocks, label: Label) -> np.ndarray:
        """Check and convert new rows, which may lie far outside the fitted ones."""
        blocks = blocks.through(as_dense)
        check_finite(blocks, label)
        if self.metric in ANGULAR:
            self.check_directions(blocks)
        return dataclasses.replace(self, may_overflow=True).stack(blocks)

    def check_directions(self, blocks: Blocks) -> tuple[np.ndarray, np.ndarray]:
        """Refuse a row that cannot be normalised; return the extremes of the normalised columns."""
        low, high, fault = _extremes(blocks.through(self.measured))
        if fault:
            raise directionless_row(fault[0], self.metric, bool(self.standard))
        return low, high


def check_finite(blocks: Blocks, label: Label) -> tuple[np.ndarray, np.ndarray]:
    """Refuse NaN and infinity; return the extremes of each column."""
    low, high, fault = _extremes(blocks)
    if fault:
        row, values = fault
        column = int(np.isfinite(values).argmin())
        raise not_finite(values[column], label(column), row)
    return low, high


def _extremes(blocks: Blocks) -> tuple[np.ndarray, np.ndarray, tuple[int, np.ndarray] | None]:
    """Each column's least and greatest value, or else the number and values of the first row not finite."""
    width = blocks.matrix.shape[1]
    height = 4 * cached_height(width)
    low, high = np.full(width, np.inf), np.full(width, -np.inf)
    for number, extremes in enumerate(blocks.map(lambda block: (block.min(0), block.max(0)), height)):
        if not np.isfinite(extremes).all():
            block = np.asarray(blocks.take(slice(number * height, (number + 1) * height)), np.float64)
            row = int(np.isfinite(block).all(axis=1).argmin())
            return low, high, (number * height + row, block[row])
        low, high = np.minimum(low, extremes[0]), np.maximum(high, extremes[1])
    return low, high, None


def _moments(
    blocks: Blocks, low: np.ndarray, high: np.ndarray, ddof: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column a factor that brings it within ±1, and then its mean and standard deviation."""
    varying = np.flatnonzero(high > low)
    factor = np.zeros(len(low))
    factor[varying] = np.ldexp(1.0, -np.frexp(np.maximum(high, -low)[varying])[1].clip(-1000, 1000))
    origin = (low * factor)[varying]

    def moments(block: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        columns = np.ascontiguousarray((block[:, varying] * factor[varying] - origin).T, np.float64)
        return len(block), columns.mean(axis=1), columns.var(axis=1)

    count, mean, squares = 0, np.zeros(len(varying)), np.zeros(len(varying))
    for size, block_mean, block_variance in blocks.map(moments, 4 * cached_height(len(varying))):
        step = block_mean - mean  # Chan, Golub and LeVeque's update
        squares += size * block_variance + step**2 * (count * size / (count + size))
        count += size
        mean += step * (size / count)
    means, deviations = np.zeros(len(low)), np.ones(len(low))
    means[varying], deviations[varying] = origin + mean, np.sqrt(squares / (count - ddof))
    return factor, means, deviations


def _whitening_of(centred: Blocks) -> np.ndarray:
    """W, with |W (a − b)|² the squared Mahalanobis distance. Directions that do not vary get no weight."""
    n, width = len(centred), centred.matrix.shape[1]
    with serial_blas():
        scatter = sum(centred.map(lambda block: block.T @ block, max(256, cached_height(width))))
        variances, axes = np.linalg.eigh(np.asarray(scatter) / (n - 1))
    varies = variances > _NEGLIGIBLE * variances[-1]
    if varies.sum() >= n - 1:
        raise ValueError(
            f"Under metric='mahalanobis', all {n} rows of X are equally far apart: it needs many more rows "
            f"than the {width:,} features. Use metric='seuclidean', or pass metric_params={{'VI': ...}}."
        )
    return np.ascontiguousarray((axes / np.sqrt(np.where(varies, variances, np.inf))).T)


def _root_of(VI: np.ndarray) -> np.ndarray:
    """The same for a given inverse covariance."""
    units = np.sqrt(abs(VI.diagonal()))  # taken out, or a feature in large units would drown in rounding
    units[units == 0] = 1
    with serial_blas():
        weights, axes = np.linalg.eigh((VI + VI.T) / 2 / np.outer(units, units))
    if weights[0] < -1e-6 * weights[-1]:
        raise ValueError(
            "metric_params['VI'] is not positive semi-definite, so some squared distances would be negative. "
            "Pass the inverse of a covariance matrix, or leave it out to have that of X."
        )
    return np.ascontiguousarray((axes * np.sqrt(weights.clip(0))).T * units)
