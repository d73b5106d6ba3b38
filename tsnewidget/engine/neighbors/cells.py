"""k-means cells, numbered so that consecutive cells lie close together."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.brute import brute_force
from tsnewidget.engine.neighbors.finder import Report, find_all, portion
from tsnewidget.engine.neighbors.shortlist import STRANGER
from tsnewidget.engine.threads import Threads

_SMALLEST_MEAN_SIZE = 64
_SAMPLE_PER_CELL = 16
_ROUNDS = 2
_F = 3


class Cells(NamedTuple):
    centres: np.ndarray  # (cells, features)
    sizes: np.ndarray  # (cells,)
    order: np.ndarray  # (points,) cell after cell


def divide(points: np.ndarray, metric: str, threads: Threads, report: Report) -> Cells:
    """About 3√n cells, which balances the cost of choosing among cells against that of scanning them."""
    count = max(2, min(int(_F * math.sqrt(len(points))), len(points) // _SMALLEST_MEAN_SIZE))

    def nearest_centres(chosen: np.ndarray, k: int, report: Report) -> np.ndarray:
        finder = brute_force(centres, np.arange(count), metric, k, threads)
        finder.batch = 1024
        return find_all(finder, points, chosen, np.full(len(chosen), STRANGER, np.int32), threads, report)[0]

    sample = np.random.default_rng(0).permutation(len(points))[: count * _SAMPLE_PER_CELL]
    centres = points[sample[:count]]
    for step in range(_ROUNDS):
        cell = nearest_centres(sample, 1, portion(report, 0.1 * step, 0.1 * (step + 1)))[:, 0]
        # Summing offsets, not positions, keeps a tight cluster's detail in float32.
        members = sparse.csc_array(
            (np.ones(len(cell), np.float32), cell, np.arange(len(cell) + 1)), (count, len(cell))
        )
        centres += (
            members @ (points[sample] - centres[cell]) / np.bincount(cell, minlength=count).clip(1)[:, None]
        )
    centres = centres[_bisection_order(centres)]
    first, second = nearest_centres(np.arange(len(points)), 2, portion(report, 0.1 * _ROUNDS, 1)).T.astype(
        np.int64
    )
    # Within a cell, points that lean toward the same other cell go together.
    order = np.sort((first * count + second) << 31 | np.arange(len(points))) & 0x7FFFFFFF
    return Cells(centres, np.bincount(first, minlength=count), order.astype(np.int32))


def _bisection_order(points: np.ndarray) -> np.ndarray:
    """The leaves of a tree that splits each set across its principal axis, a whole level at a time."""
    order, starts = np.arange(len(points)), np.zeros(1, np.int64)
    for _ in range(len(points).bit_length() + 1):
        sizes = np.diff(starts, append=len(points))
        node = np.repeat(np.arange(len(starts)), sizes)
        offsets = points[order].astype(np.float64)
        offsets -= (np.add.reduceat(offsets, starts) / sizes[:, None])[node]
        along = np.zeros(len(points))
        along[starts] = 1
        for _ in range(4):
            axes = np.add.reduceat(offsets * np.sign(along)[:, None], starts)
            along = np.einsum("ij,ij->i", offsets, axes[node])
        by_side = np.lexsort((along, node))
        order = order[by_side]
        starts = np.flatnonzero(np.diff(2 * node + (along[by_side] > 0), prepend=-1))
    return order
