"""The exact search under any metric: a batch of rows is measured against all points, and the nearest kept."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import FAR, BitMetric, Metric
from tsnewidget.engine.neighbors.finder import Finder
from tsnewidget.engine.neighbors.metric.bit_columns import BitColumns, compile_bit_columns
from tsnewidget.engine.neighbors.metric.precomputed import Precomputed
from tsnewidget.engine.threads import Progress

# What a pair costs in the unit of `Finder.work`. The least also bounds the memory of a batch.
_LEAST_WORK, _WORK_PER_FEATURE, _WORK_PER_CALL = 2_000, 20, 100_000


def metric_search(data: Data, k: int) -> Finder:
    return BitColumns(data.points, data.metric, k) if is_packed(data) else Pairwise(data, k)


def compile_search(data: Data, progress: Progress) -> None:
    if is_packed(data):
        compile_bit_columns(progress)


def is_packed(data: Data) -> bool:
    return isinstance(data.metric, BitMetric) and not sparse.issparse(data.points)


class Pairwise:
    batch = 1024

    def __init__(self, data: Data, k: int) -> None:
        metric: Metric = data.metric
        self._data, self.k = data, k
        features = data.points.shape[1]
        per_pair = _LEAST_WORK + _WORK_PER_FEATURE * features + _WORK_PER_CALL * callable(metric.name)
        self.work = float(data.n_points * per_pair)

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        distances = checked_distances(self._data, rows, own)
        if len(lost := np.flatnonzero(distances.min(axis=1) >= FAR)):
            metric, row = _names(self._data, own[lost[0]])
            raise ValueError(f"{metric} gives {row} no finite distance to any other row of X. Drop that row.")
        return Precomputed(distances, self.k).find(distances, own)


def checked_distances(data: Data, rows: Any, own: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """From rows, which are the points `own` or new, to all points or to some `others`."""
    distances = data.metric.between(rows, data.points if others is None else data.points[others])
    if others is None:
        members = np.flatnonzero(own >= 0)
        distances[members, own[members]] = FAR  # a row's distance to itself is not used, and may be 0 / 0
    if not distances.min() >= 0:
        row, other = np.argwhere(~(distances >= 0))[0]
        metric, name = _names(data, own[row])
        fault = "NaN" if np.isnan(distances[row, other]) else "a negative distance"
        raise ValueError(
            f"{metric} gives {fault} between {name} and row "
            f"{data.row_of_point[other if others is None else others[other]]} of X, but a distance must be a "
            "number of at least 0. Drop the rows that it cannot measure, or use another metric."
        )
    return distances


def _names(data: Data, own: int) -> tuple[str, str]:
    name = data.metric.name
    row = f"row {data.row_of_point[own]}" if own >= 0 else "a new row"
    return f"metric={getattr(name, '__name__', repr(name))}", row
