"""The neighbours of the caller's rows, from those of the distinct points."""

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.neighbors.search import Neighbors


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
