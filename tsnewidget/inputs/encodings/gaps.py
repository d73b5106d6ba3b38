"""Filling each gap with the value of the nearest row that has one, or of one drawn from several as near.

A mean, even that of similar rows, varies less than true values do, so the filled rows would gather in a
slab. Real values keep the column's spread, and never fall between its classes or its whole numbers.
"""

import dataclasses

import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.unlike_units import deviation
from tsnewidget.inputs.fingerprint import row_keys

#: A row is compared with a sample, so that the time grows only with the rows. Wide rows get a smaller one.
_MOST_DONORS, _FEWEST_DONORS, _MOST_VALUES = 2048, 256, 2**18
_ROWS_AT_ONCE = 256
#: Distances are summed in whole steps, and so exactly: the nearest rows do not depend on a row's batch.
_STEPS, _MOST_STEPS = 2**10, 2**17
#: More copies of a row than this go on to another sample, or they would share its few values.
_COPIES_IN_A_SAMPLE = 32
_GOLDEN = 0.6180339887498949


@dataclasses.dataclass(frozen=True)
class Donors:
    #: Fitted rows with their own gaps, which are dealt out to `n_samples` samples.
    rows: np.ndarray
    n_samples: int
    centre: np.ndarray
    #: What each column is divided by to compare rows, and its standard deviation after that.
    unit: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, standardize: bool) -> "Donors":
        """Many rows with gaps get several samples, or they would share a few values and gather."""
        size = int(np.clip(_MOST_VALUES // matrix.shape[1], _FEWEST_DONORS, _MOST_DONORS))
        n_lacking = int(np.isnan(matrix).any(axis=1).sum())
        n_samples = max(1, min(n_lacking // _ROWS_AT_ONCE, len(matrix) // size))
        rows = matrix[strided_rows(len(matrix), size * n_samples)].astype(np.float64)
        rows = rows[np.argsort(row_keys(rows))]  # so that the order of the rows decides nothing
        deviations = np.array([deviation(column) for column in rows.T])
        unit = deviations if standardize else np.full_like(deviations, deviations.max())
        unit = np.where(unit > 0, unit, 1)
        return cls(rows, n_samples, np.nanmean(rows, axis=0), unit, deviations / unit)

    def filled(self, matrix: np.ndarray, *, is_fitted: bool = False) -> np.ndarray:
        """`matrix` itself, or a copy without gaps. A row's own values choose its sample and seed its draw.

        Copies among the fitted rows are dealt out to donors that are equally near. On one, they make a hub.
        """
        lacking = np.flatnonzero(np.isnan(matrix).any(axis=1))
        if not len(lacking):
            return matrix
        filled, keys = matrix.astype(np.float64), row_keys(matrix[lacking])
        order = np.argsort(keys, kind="stable")
        lacking, keys = lacking[order], keys[order]
        repeats = np.arange(len(keys)) - np.searchsorted(keys, keys) if is_fitted else 0
        draws, samples = np.modf(keys / 2.0**64 * self.n_samples)
        draws = (draws + repeats * _GOLDEN) % 1
        samples = (samples + repeats // _COPIES_IN_A_SAMPLE) % self.n_samples
        for sample in np.unique(samples).astype(int):
            own, donors = np.flatnonzero(samples == sample), self.rows[sample :: self.n_samples]
            for block in np.split(own, range(_ROWS_AT_ONCE, len(own), _ROWS_AT_ONCE)):
                filled[lacking[block]] = self._drawn(filled[lacking[block]], donors, draws[block])
        return filled

    def _drawn(self, rows: np.ndarray, donors: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """One donor fills all of a row's gaps that it can, so that those values go together."""
        has, theirs = ~np.isnan(donors), self._in_steps(donors)
        # Where a donor has a gap, the squared difference is that expected of any row.
        squares = np.where(has, theirs**2, np.rint(_STEPS * self.spread) ** 2)
        for _ in range(rows.shape[1]):
            if not len(left := np.flatnonzero(np.isnan(rows).any(axis=1))):
                break
            known = ~np.isnan(rows[left])
            # Each lacks the row's own squares, which are the same for every donor.
            distances = known @ squares.T - 2 * self._in_steps(rows[left]) @ theirs.T
            distances[~has.T[known.argmin(axis=1)]] = np.inf  # those without the row's first gap
            counts = (distances == distances.min(axis=1, keepdims=True)).cumsum(axis=1, dtype=np.int16)
            chosen = (counts > (draws[left] * counts[:, -1]).astype(np.int16)[:, None]).argmax(axis=1)
            rows[left] = np.where(known, rows[left], donors[chosen])
        return rows

    def _in_steps(self, rows: np.ndarray) -> np.ndarray:
        """A gap becomes the centre, which is 0."""
        with np.errstate(over="ignore"):
            steps = (rows - self.centre) / self.unit * _STEPS
        return np.rint(np.nan_to_num(steps).clip(-_MOST_STEPS, _MOST_STEPS))
