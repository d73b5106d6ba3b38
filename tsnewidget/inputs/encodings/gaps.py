"""Filling each gap with the value of the nearest row that has one, or of one drawn from several as near.

A mean, even that of similar rows, varies less than true values do, so the filled rows would gather in a
slab. Real values keep the column's spread, and never fall between its classes or its whole numbers.
"""

import dataclasses
import zlib
from collections import Counter

import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs.columns.scales import deviation

#: A row is compared with a sample, so that the time grows only with the rows. Wide rows get a smaller one.
_MOST_DONORS, _FEWEST_DONORS, _MOST_VALUES = 2048, 256, 2**18
_ROWS_AT_ONCE = 256
#: Distances are summed in whole steps, and so exactly: the nearest rows do not depend on a row's batch.
_STEPS, _MOST_STEPS = 2**10, 2**17
_GOLDEN = 0.6180339887498949


@dataclasses.dataclass(frozen=True)
class Donors:
    #: A sample of the fitted rows, with their own gaps.
    rows: np.ndarray
    centre: np.ndarray
    #: What each column is divided by to compare rows, and its standard deviation after that.
    unit: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, standardize: bool) -> "Donors":
        count = np.clip(_MOST_VALUES // matrix.shape[1], _FEWEST_DONORS, _MOST_DONORS)
        rows = matrix[strided_rows(len(matrix), count)].astype(np.float64)
        deviations = np.array([deviation(column) for column in rows.T])
        unit = deviations if standardize else np.full_like(deviations, deviations.max())
        unit = np.where(unit > 0, unit, 1)
        rows = rows[np.lexsort(rows.T)]  # so that the order of the rows decides nothing
        return cls(rows, np.nanmean(rows, axis=0), unit, deviations / unit)

    def filled(self, matrix: np.ndarray, *, is_fitted: bool = False) -> np.ndarray:
        """`matrix` itself, or a copy without gaps. A new row's values depend on that row alone.

        Fitted rows must not gather either: those that agree in all that is known draw differently, and
        in a large table each block has a sample of its own.
        """
        lacking = np.flatnonzero(np.isnan(matrix).any(axis=1))
        if not len(lacking):
            return matrix
        filled, seen, donors = matrix.astype(np.float64), Counter[bytes](), self.rows
        sample = strided_rows(len(matrix), len(donors))
        for number, start in enumerate(range(0, len(lacking), _ROWS_AT_ONCE)):
            block = lacking[start : start + _ROWS_AT_ONCE]
            draws = np.empty(len(block))
            for place, row in enumerate(np.nan_to_num(filled[block] + 0.0, nan=np.inf)):
                key = row.tobytes()
                draws[place] = (zlib.crc32(key) / 2**32 + seen[key] * _GOLDEN) % 1
                seen[key] += is_fitted
            if is_fitted and number and len(matrix) > len(self.rows):
                donors = matrix[(sample + number) % len(matrix)]
            filled[block] = self._drawn(filled[block], donors, draws)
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
