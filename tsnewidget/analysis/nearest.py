"""The nearest neighbours in the data, of every row or of one."""

import numpy as np

from tsnewidget.analysis.distances import remoteness
from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.metrics import FAR, UNLISTED, Metric
from tsnewidget.engine.neighbors.by_row import by_row
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.inputs.units import in_units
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
    far = _from_point(data, int(data.point_of_row[row]))[data.point_of_row]
    far[row] = np.inf
    count = min(count, int(np.isfinite(far).sum()))
    close = np.flatnonzero(far <= np.partition(far, count - 1)[count - 1])
    return close[np.argsort(far[close], kind="stable")[:count]]


def _from_point(data: Data, point: int) -> np.ndarray:
    """For every point, a number that rises with its distance from `point`; infinite where that is unknown."""
    if data.affinities is not None or data.is_graph:
        sign, graph = (1, data.points) if data.affinities is None else (-1, data.affinities)
        known, edges = np.full(data.n_points, np.inf), graph[[point]]
        known[edges.indices] = sign * edges.data
    else:
        known = remoteness(data, np.full(data.n_points, point), np.arange(data.n_points)).astype(np.float64)
        if isinstance(data.metric, Metric):
            known[known >= FAR] = np.inf
    if data.affinities is None:
        known[point] = 0  # for its copies
    return known
