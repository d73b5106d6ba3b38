"""From a wide sparse matrix in the caller's units to the engine's float32, without filling it in."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import Blocks, strided_rows
from tsnewidget.engine.data import no_variation
from tsnewidget.engine.neighbors.sparse.exact import row_sums
from tsnewidget.inputs.encodings.dense import ANGULAR, ROUNDING
from tsnewidget.inputs.encodings.float_range import scale_for, squashed
from tsnewidget.inputs.refusals import Label, directionless_row, first_where, not_finite


@dataclasses.dataclass(frozen=True)
class SparseEncoding:
    """The steps of `DenseEncoding`, except that only columns without a zero are centred."""

    metric: str
    #: What each column is divided by, if standardising.
    deviations: np.ndarray | None = None
    #: (1, d), sparse.
    centre: Any = None
    varying: np.ndarray | None = None
    scale: float = 1.0
    #: See `Data.blind_axis`. The last column then stands for all that were dropped.
    blind_axis: np.ndarray | None = None

    @classmethod
    def fit(
        cls, matrix: Any, metric: str, standardize: bool, label: Label
    ) -> tuple["SparseEncoding", sparse.csr_array]:
        """The encoding, and the matrix encoded."""
        rows = nonzeros(matrix, label)
        encoding = cls(metric, _deviations(rows, ddof=metric == "seuclidean") if standardize else None)
        rows = encoding.measured(rows)
        n, width = rows.shape
        full = np.flatnonzero(np.bincount(rows.indices, minlength=width) == n)
        medians = np.sort(rows[strided_rows(n, 255)][:, full].toarray(), axis=0)[min(n, 255) // 2]
        centre = sparse.csr_array((medians, full, [0, len(full)]), (1, width))
        rows = _less(rows, centre)
        varies = np.zeros(width, bool)
        varies[rows.indices[np.abs(rows.data) > (ROUNDING if metric in ANGULAR else 0)]] = True
        varying = np.flatnonzero(varies)
        if not len(varying):
            raise no_variation(n)
        sizes = _row_maxima(rows)
        blind_axis = None
        if metric == "correlation":
            blind_axis = np.sqrt(np.append(np.ones(len(varying)), width - len(varying)) / width)
        scale = scale_for(sizes, sizes.max())
        encoding = dataclasses.replace(
            encoding, centre=centre, varying=varying, scale=scale, blind_axis=blind_axis
        )
        return encoding, encoding._narrowed(rows)

    def encode(self, blocks: Blocks, label: Label) -> sparse.csr_array:
        return self._narrowed(_less(self.measured(nonzeros(blocks.matrix, label)), self.centre))

    def measured(self, rows: sparse.csr_array) -> sparse.csr_array:
        """Standardise and normalise, in place. For correlation it is the centred row that gets length 1."""
        if self.deviations is not None:
            rows.data /= self.deviations[rows.indices]
        if self.metric in ANGULAR:
            counts, width = np.diff(rows.indptr), rows.shape[1]
            rows.data /= np.repeat(_row_maxima(rows), counts)
            means = row_sums(rows, rows.data) / width * (self.metric == "correlation")
            squares = (
                row_sums(rows, (rows.data - np.repeat(means, counts)) ** 2) + (width - counts) * means**2
            )
            if not squares.all():
                raise directionless_row(int(squares.argmin()), self.metric, self.deviations is not None)
            rows.data /= np.repeat(np.sqrt(squares), counts)
        return rows

    def _narrowed(self, rows: sparse.csr_array) -> sparse.csr_array:
        kept = rows[:, self.varying]
        if self.blind_axis is not None:
            dropped = row_sums(rows, rows.data) - row_sums(kept, kept.data)
            dropped /= np.sqrt(max(1, rows.shape[1] - kept.shape[1]))
            kept = sparse.hstack([kept, sparse.csr_array(dropped[:, None])], format="csr")
        with np.errstate(over="ignore"):
            values = squashed(kept.data * self.scale).astype(np.float32)
        index = np.int32 if kept.nnz < 2**31 else np.int64
        points = sparse.csr_array((values, kept.indices.astype(index), kept.indptr.astype(index)), kept.shape)
        points.eliminate_zeros()
        points.sort_indices()
        return points


def canonical(matrix: Any, label: Label) -> sparse.csr_array:
    """A float64 copy with sorted and distinct entries, which are all finite."""
    rows = sparse.csr_array(
        matrix if sparse.issparse(matrix) else np.asarray(matrix, float), dtype=np.float64, copy=True
    )
    rows.sum_duplicates()
    if found := first_where(rows, lambda values: ~np.isfinite(values), label):
        raise not_finite(*found)
    return rows


def nonzeros(matrix: Any, label: Label) -> sparse.csr_array:
    rows = canonical(matrix, label)
    rows.eliminate_zeros()
    return rows


def _less(rows: sparse.csr_array, centre: sparse.csr_array) -> sparse.csr_array:
    return rows - centre[np.zeros(rows.shape[0], int)] if centre.nnz else rows


def _row_maxima(rows: sparse.csr_array) -> np.ndarray:
    return abs(rows).max(axis=1).toarray().ravel()


def _deviations(rows: sparse.csr_array, ddof: int) -> np.ndarray:
    """Each column's standard deviation, zeros included; 1 for a constant column."""
    n, width = rows.shape
    size = _row_maxima(rows.T)
    values = rows.data / size[rows.indices]
    means = np.bincount(rows.indices, values, width) / n
    zeros = n - np.bincount(rows.indices, minlength=width)
    squares = np.bincount(rows.indices, (values - means[rows.indices]) ** 2, width) + zeros * means**2
    deviations = size * np.sqrt(squares / (n - ddof))
    return np.where(deviations > 0, deviations, 1.0)
