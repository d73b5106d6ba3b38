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
    return BitColumns(data.points, data.metric, k) if _is_packed(data) else Pairwise(data, k)


def compile_search(data: Data, progress: Progress) -> None:
    if _is_packed(data):
        compile_bit_columns(progress)


def _is_packed(data: Data) -> bool:
    return isinstance(data.metric, BitMetric) and not sparse.issparse(data.points)


class Pairwise:
    batch = 1024

    def __init__(self, data: Data, k: int) -> None:
        metric: Metric = data.metric
        self._data, self._metric, self.k = data, metric, k
        features = 0 if isinstance(metric, BitMetric) else data.points.shape[1]
        per_pair = _LEAST_WORK + _WORK_PER_FEATURE * features + _WORK_PER_CALL * callable(metric.name)
        self.work = float(data.n_points * per_pair)

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        distances = self._metric.between(rows, self._data.points)
        members = np.flatnonzero(own >= 0)
        distances[members, own[members]] = FAR  # a row's distance to itself is not used, and may be 0 / 0
        nearest = distances.min(axis=1)
        if len(faulty := np.flatnonzero(~((nearest >= 0) & (nearest < FAR)))):
            raise self._refusal(distances[faulty[0]], own[faulty[0]])
        return Precomputed(distances, self.k).find(distances, own)

    def _refusal(self, distances: np.ndarray, own: int) -> ValueError:
        name, rows = self._metric.name, self._data.row_of_point
        metric = f"metric={getattr(name, '__name__', repr(name))}"
        row, other = f"row {rows[own]}" if own >= 0 else "a new row", int(distances.argmin())
        if distances[other] >= FAR:
            return ValueError(
                f"{metric} gives {row} no finite distance to any other row of X. Drop that row."
            )
        fault = "NaN" if np.isnan(distances[other]) else "a negative distance"
        return ValueError(
            f"{metric} gives {fault} between {row} and row {rows[other]} of X, but a distance must be a "
            "number of at least 0. Drop the rows that it cannot measure, or use another metric."
        )
