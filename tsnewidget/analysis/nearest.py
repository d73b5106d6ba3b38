"""The nearest neighbours in the data, of every row or of one."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.blocks import cached_height
from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.metrics import FAR, UNLISTED, Metric
from tsnewidget.engine.neighbors.by_row import by_row
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.inputs.encodings.units import in_units
from tsnewidget.inputs.tables.arrays import as_dense
from tsnewidget.parameters.rules import Number
from tsnewidget.state import MapState


def nearest(state: MapState, k: int) -> tuple[np.ndarray, np.ndarray]:
    cache, k = state.source.cache, Number(1, whole=True)("k", k)
    is_complete = cache.data.max_neighbors == cache.data.n_points - 1
    if k > (most := state.n_rows - 1 if is_complete else cache.data.max_neighbors):
        raise ValueError(f"k={k} is more than the {most:,} neighbours that a row can have. Use that or less.")
    # The run's own search serves if it is wide enough.
    perplexity = state.source.report.settings.perplexity
    if k > neighbor_count(perplexity, most):
        check_memory(state.n_rows, k)
    if (graph := cache.data.affinities) is not None:
        rows, weights = strongest(graph, k, Threads(state.source.requested.n_jobs))
        with np.errstate(divide="ignore"):
            return np.where(weights > 0, rows, -1), weights.max() / weights.astype(float)
    found = cache.neighbors(perplexity, silent, at_least=k)
    rows, squared = by_row(cache.data, found, k)
    distances, is_listed = in_units(squared, state.reader.encoding, cache.data), squared < UNLISTED**2
    return np.where(is_listed, rows, -1), np.where(is_listed, distances, np.inf)


def nearest_rows(data: Data, row: int, count: int) -> np.ndarray:
    """The other rows nearest to `row`, nearest first. All are measured: the run's search may miss some."""
    remoteness = _remoteness(data, int(data.point_of_row[row]))[data.point_of_row]
    remoteness[row] = np.inf
    count = min(count, int(np.isfinite(remoteness).sum()))
    close = np.flatnonzero(remoteness <= np.partition(remoteness, count - 1)[count - 1])
    return close[np.argsort(remoteness[close], kind="stable")[:count]]


def _remoteness(data: Data, point: int) -> np.ndarray:
    """For every point, a number that rises with its distance from `point`; infinite where that is unknown."""
    if data.affinities is not None:
        known, edges = np.full(data.n_points, np.inf), data.affinities[[point]]
        known[edges.indices] = -edges.data
        return known
    points, own = data.points, data.points[[point]]
    if data.metric == "precomputed":
        if not sparse.issparse(own):
            return own[0].astype(np.float64)
        known = np.full(data.n_points, np.inf)
        known[own.indices], known[point] = own.data, 0
        return known
    if isinstance(data.metric, Metric):
        distances = data.metric.between(own, points)[0].astype(np.float64)
        distances[point] = 0
        return np.where(distances < FAR, distances, np.inf)
    power = 1 if data.metric == "manhattan" else 2
    if not sparse.issparse(points):
        return _distances(points, own, power)
    # Where `own` is zero, an entry counts as it is. That leaves a few columns to compare.
    sizes = abs(points).astype(np.float64) ** power
    elsewhere = np.ones(points.shape[1])
    elsewhere[own.indices] = 0
    total = sizes @ elsewhere + _distances(points[:, own.indices], own.data[None], power)
    if data.blind_axis is not None:
        along = points @ data.blind_axis
        total -= (along - along[point]) ** 2
    return total


def _distances(points: Any, own: np.ndarray, power: int) -> np.ndarray:
    height, metric = cached_height(max(1, own.size)), {1: "cityblock", 2: "sqeuclidean"}[power]
    blocks = (points[start : start + height] for start in range(0, points.shape[0], height))
    return np.concatenate([cdist(own, as_dense(block), metric)[0] for block in blocks])
