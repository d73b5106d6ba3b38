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
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.neighbors.search import Neighbors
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


def by_row(data: Data, found: Neighbors, k: int) -> tuple[np.ndarray, np.ndarray]:
    """(n, k) other rows, nearest first, and their squared distances. A row's copies come first, at 0."""
    places = places_in(found.order)
    points, squared = found.order[found.indices[places, :k]].astype(np.intp), found.distances[places, :k]
    if data.n_points == data.n_rows:
        return points, squared
    points, squared = np.c_[np.arange(data.n_points), points], np.pad(squared, [(0, 0), (1, 0)])

    # The first k + 1 rows of each point itself and of its neighbours.
    counts = data.counts[points]
    taken = np.clip(k + 1 - (counts.cumsum(axis=1) - counts), 0, counts).ravel()
    within = np.arange(taken.sum()) - np.repeat(taken.cumsum() - taken, taken)
    grouped, starts = np.argsort(data.point_of_row, kind="stable"), data.counts.cumsum() - data.counts
    rows = grouped[np.repeat(starts[points.ravel()], taken) + within].reshape(-1, k + 1)[data.point_of_row]
    squared = np.repeat(squared.ravel(), taken).reshape(-1, k + 1)[data.point_of_row]

    # The row itself is left out, or the last if more than k copies come before it.
    is_own = rows == np.arange(data.n_rows)[:, None]
    is_other = np.arange(k + 1) != np.where(is_own.any(axis=1), is_own.argmax(axis=1), k)[:, None]
    return rows[is_other].reshape(-1, k), squared[is_other].reshape(-1, k)
