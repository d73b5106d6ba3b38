"""Columns of several kinds as coordinates, in which each weighs alike. A category has one for each label."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.memory import check_room
from tsnewidget.inputs.columns.unlike_units import deviation
from tsnewidget.inputs.conversion import as_dense


@dataclasses.dataclass(frozen=True)
class Mixed:
    """A coordinate is (x − centre) / unit, where x is a number, or 1 if a row has the label and 0 if not."""

    #: For each coordinate, its column; and the code of its label, or −1 for a number.
    columns: np.ndarray
    codes: np.ndarray
    centre: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, matrix: Any, n_labels: dict[int, int], metric: str, standardize: bool) -> "Mixed":
        """`n_labels` has the columns that hold codes, and with 0 those of dates, which have no unit to keep.

        Under "gower", Manhattan distance is the mean of each column's difference over its range, or mismatch.
        """
        n, width = matrix.shape
        size = sum(n_labels.get(column) or 1 for column in range(width))
        check_room(f"A table of {size:,} numbers and labels", 32 * n * size, "Leave some out of features=.")
        parts = []
        for column, values in enumerate(as_dense(matrix).T):
            known = values[np.isfinite(values)].astype(np.float64)
            if count := n_labels.get(column):
                centre = np.bincount(known.astype(int), minlength=count) / len(known)
                # Two rows differ in two coordinates. With two labels, this gives a standardised boolean.
                unit = np.sqrt((1 - centre @ centre) * (2 if metric == "manhattan" else 1))
                unit = 2 * width if metric == "gower" else unit
                parts += [(column, code, centre[code], unit) for code in range(count)]
            elif metric == "gower":
                parts.append((column, -1, 0, width * np.ptp(known) if len(known) else 0))
            elif standardize or column in n_labels:
                parts.append((column, -1, known.mean(), deviation(known)))
            else:
                parts.append((column, -1, 0, 1))
        columns, codes, centres, units = map(np.array, zip(*parts, strict=True))
        return cls(columns, codes, centres, np.where(units > 0, units, 1))

    def __call__(self, matrix: Any) -> np.ndarray:
        """Gaps stay. A label that no fitted row has is as far from each of theirs."""
        rows = as_dense(matrix)[:, self.columns].astype(np.float64, copy=False)
        rows = np.where((self.codes < 0) | np.isnan(rows), rows, rows == self.codes)
        rows -= self.centre
        rows /= self.unit
        return rows
