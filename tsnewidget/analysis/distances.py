"""How far apart chosen pairs of points are in the data, whatever its form."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import Metric
from tsnewidget.engine.threads import Progress, silent

_VALUES_PER_BLOCK = 250_000


def remoteness(data: Data, first: np.ndarray, second: np.ndarray, progress: Progress = silent) -> np.ndarray:
    """For each pair, a number that rises with its distance. The data must be no graph, which lacks most."""
    points = data.points
    if data.metric == "precomputed":
        return points[first, second]

    if isinstance(data.metric, Metric):  # slow to call, so pairs in a row that start alike share a call
        starts = np.flatnonzero(np.r_[True, first[1:] != first[:-1]])
        targets = np.split(second, starts[1:])

        def call(block: slice) -> np.ndarray:
            return data.metric.between(points[first[starts[block]]], points[targets[block.start]])[0]

        return by_blocks(call, len(starts), 1, progress)

    def measure(block: slice) -> np.ndarray:
        gaps = points[first[block]].astype(np.float64) - points[second[block]]
        if data.metric == "manhattan":
            return abs(gaps).sum(axis=1)
        unseen = 0 if data.blind_axis is None else gaps @ data.blind_axis
        return (gaps * gaps).sum(axis=1) - unseen**2

    widths = np.diff(points.indptr)[np.r_[first, second]] if sparse.issparse(points) else points.shape[1]
    return by_blocks(measure, len(first), int(_VALUES_PER_BLOCK / (np.mean(widths) + 1)) + 1, progress)


def by_blocks(work: Callable[[slice], np.ndarray], count: int, size: int, progress: Progress) -> np.ndarray:
    parts = []
    for start in range(0, count, size):
        progress("judging", start / count)
        parts.append(work(slice(start, start + size)))
    return np.concatenate(parts)
