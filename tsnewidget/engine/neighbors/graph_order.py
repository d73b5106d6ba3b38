"""Points without dense coordinates: their neighbours come first, and the order from those."""

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.dense.groups import Space
from tsnewidget.engine.neighbors.dense.inverted_lists import partition
from tsnewidget.engine.neighbors.finder import Report, portion
from tsnewidget.engine.threads import Threads

_NEAREST = 12  # fewer than any tier, so that every tier gives the same order
_COORDINATES = 16
_ROUNDS = 16


def graph_order(indices: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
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
