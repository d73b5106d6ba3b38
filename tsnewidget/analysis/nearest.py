"""The nearest neighbours in the data, of every row or of one."""

from collections.abc import Sequence

import numpy as np

from tsnewidget.analysis.distances import remoteness
from tsnewidget.analysis.quality import NEIGHBORS
from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.cache import Cache
from tsnewidget.engine.data import Data
from tsnewidget.engine.memory import check_memory
from tsnewidget.engine.metrics import FAR, UNLISTED, Metric
from tsnewidget.engine.neighbors.by_row import by_row
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.inputs import Reader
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
    return nearest_in(cache, state.reader, k, perplexity, Threads(state.source.requested.n_jobs), silent)


def nearest_in(
    cache: Cache, reader: Reader, k: int, perplexity: float, threads: Threads, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    if (graph := cache.data.affinities) is not None:
        rows, weights = strongest(graph, k, threads)
        with np.errstate(divide="ignore"):
            return np.where(weights > 0, rows, -1), weights.max() / weights.astype(float)
    found = cache.neighbors(perplexity, progress, at_least=k)
    rows, squared = by_row(cache.data, found, k)
    distances, is_listed = in_units(squared, reader.encoding, cache.data), squared < UNLISTED**2
    return np.where(is_listed, rows, -1), np.where(is_listed, distances, np.inf)


def shared_count(embeddings: Sequence[Data]) -> int:
    """How many neighbours to compare. With nearly all others, a row would share them in any embedding."""
    return min(
        NEIGHBORS, max(1, (embeddings[0].n_rows - 1) // 2), *(data.max_neighbors for data in embeddings)
    )


def share_in_common(lists: Sequence[np.ndarray]) -> np.ndarray:
    """For each row, the share of its k nearest that are in all the (rows, k) `lists`."""
    found, span = np.sort(np.hstack(lists), axis=1), len(lists) - 1
    # No list has a row twice, so only one that all of them have fills a run of that length.
    is_in_all = (found[:, span:] == found[:, :-span]) & (found[:, span:] >= 0)
    return np.count_nonzero(is_in_all, axis=1) / lists[0].shape[1]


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
