"""The matrix W that makes Mahalanobis distance Euclidean: (a − b)ᵀ VI (a − b) = |W (a − b)|²."""

import numpy as np

from tsnewidget.engine.blocks import Blocks, cached_height
from tsnewidget.engine.threads import serial_blas

#: An eigenvalue below this share of the largest is rounding.
_NEGLIGIBLE = 1e-12


def whitening_of(centred: Blocks) -> np.ndarray:
    """For the covariance of these rows. Directions in which they do not vary get no weight."""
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


def root_of(VI: np.ndarray) -> np.ndarray:
    """For a given inverse covariance."""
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
