"""Points without dense coordinates: their neighbours come first, and the order from those."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, places_in, portion
from tsnewidget.engine.neighbors.groups import Space
from tsnewidget.engine.neighbors.inverted_lists import partition
from tsnewidget.engine.threads import Threads

_NEAREST = 12  # fewer than any tier, so that every tier gives the same order
_COORDINATES = 16
_ROUNDS = 16


def search_and_order(
    finder: Finder, points: Any, threads: Threads, report: Report
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order, and each point's neighbours and distances with the points numbered by their place in it."""
    everyone = np.arange(points.shape[0], dtype=np.int32)
    indices, distances = find_all(finder, points, everyone, everyone, threads, portion(report, 0, 0.9))
    order = _order(indices, threads, portion(report, 0.9, 1))
    distances = distances[order]
    return order, places_in(order)[indices[order]], distances


def _order(indices: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
    """Average random coordinates over near neighbours until those have similar ones, then order by lists."""
    near = indices[:, :_NEAREST]
    shares, starts = (
        np.full(near.size, 1 / near.shape[1], np.float32),
        np.arange(len(near) + 1) * near.shape[1],
    )
    mean = sparse.csr_array((shares, near.ravel(), starts), (len(near), len(near)))
    coordinates = np.random.default_rng(0).standard_normal((len(near), _COORDINATES), np.float32)
    for step in range(_ROUNDS):
        report(0.5 * step / _ROUNDS)
        coordinates = mean @ coordinates
    return partition(Space(coordinates, "euclidean"), threads, portion(report, 0.5, 1)).order
