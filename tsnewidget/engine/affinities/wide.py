"""A second, wide scale, at a cost that does not grow with its perplexity.

Of a point's 3 · perplexity neighbours, those that the search has found anyway get their own weights. The
farther ones are sampled: the points are dealt into s groups, and a neighbour within the point's own group
stands for about s. The points are dealt in the search's order, so each group covers the data evenly.
"""

import math
from typing import NamedTuple

import numpy as np

from tsnewidget.engine.affinities.gaussian import Gaussians, Sample, calibrate, conditional, neighbor_count
from tsnewidget.engine.affinities.symmetrize import GaussianAffinities
from tsnewidget.engine.blocks import strided_rows
from tsnewidget.engine.data import Data
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.metrics import UNLISTED
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters

#: The most far neighbours that a point gets.
FAR_NEIGHBORS = 80
_ENTROPY_ROWS = 2048


class WideScale(NamedTuple):
    #: p(j|i) over the near neighbours, and over the sample of the far ones if there are any.
    parts: tuple[Gaussians, ...] = ()
    #: How many a far neighbour stands for.
    weight: float = 1.0

    def averaged_with(self, narrow: Gaussians, mass: np.ndarray) -> GaussianAffinities:
        excess = (
            _excess_entropy(narrow, self.parts[0], self.parts[1], self.weight) if self.weight > 1 else 0.0
        )
        return GaussianAffinities(narrow, mass, self.parts, excess)


def wide_scale(
    data: Data,
    near: Neighbors,
    perplexity: float,
    parameters: Parameters,
    threads: Threads,
    progress: Progress,
) -> WideScale:
    n_far = neighbor_count(perplexity, data.max_neighbors) - near.indices.shape[1]
    if n_far <= 0:
        return WideScale((calibrate(near.indices, near.distances, perplexity, threads, progress),))
    # Part of a graph would lack most edges, and the whole is no more than was given.
    n_groups = 1 if data.is_graph else math.ceil(n_far / FAR_NEIGHBORS)
    indices, distances = _far_neighbors(data, near, n_far, n_groups, parameters, threads, progress)
    sample = Sample(distances, n_far / distances.shape[1])
    inner = calibrate(near.indices, near.distances, perplexity, threads, progress, sample)
    gaps = distances[:, 0].astype(float) - near.distances[:, 0]
    peak = sample.weight * inner.peak * np.exp(-np.minimum(inner.precision * gaps, 80))
    outer = Gaussians(indices, distances, indices.shape[1], inner.precision, peak.astype(np.float32))
    return WideScale((inner, outer), sample.weight)


def _excess_entropy(narrow: Gaussians, inner: Gaussians, outer: Gaussians, s: float) -> float:
    """What sampling adds to Σ f(p), f(p) = p log p, judged by one far edge of each of some rows.

    A pair with the weight a as near neighbours and b as sampled ones adds f(a + b) − f(a), where the s pairs
    that it stands for would each add f(a + b / s) − f(a).
    """
    rows = strided_rows(len(outer.indices), _ENTROPY_ROWS)
    slots, far = np.arange(len(rows)) % outer.k, conditional(outer, rows)
    partners, forth = outer.indices[rows, slots], far[np.arange(len(rows)), slots]

    def back(part: Gaussians) -> np.ndarray:
        return (conditional(part, partners) * (part.indices[partners, : part.k] == rows[:, None])).sum(axis=1)

    def f(p: np.ndarray) -> np.ndarray:
        return p * np.log(p + 1e-300)

    a, b = back(narrow) + back(inner), forth + back(outer)
    excess = f(a + b) - f(a) - s * (f(a + b / s) - f(a))
    per_weight = np.average(excess / np.maximum(b, 1e-300), weights=forth + 1e-300)
    return float(far.sum(axis=1).mean() / 2 * per_weight)


def _far_neighbors(
    data: Data,
    near: Neighbors,
    n_far: int,
    n_groups: int,
    parameters: Parameters,
    threads: Threads,
    progress: Progress,
) -> tuple[np.ndarray, np.ndarray]:
    """A sample of each point's next `n_far` neighbours after the `near` ones, in the form of those."""
    n = data.n_points
    groups = [np.arange(first, n, n_groups, dtype=np.int32) for first in range(n_groups)]
    # A search within a group finds some of the near neighbours again.
    repeats = max(threads.map(lambda group: _most_within(near.indices[group], group[0], n_groups), groups))
    count = min(round(n_far / n_groups), len(groups[-1]) - 1 - repeats)
    if count < 1:  # a point's whole group is near it
        return _far_neighbors(data, near, n_far, 1, parameters, threads, progress)
    indices = np.arange(n, dtype=np.int32)[:, None].repeat(count, axis=1)
    distances = np.full((n, count), UNLISTED**2, np.float32)
    # A few large groups take turns on all threads, and of many small ones each has a thread to itself.
    are_small = n_groups >= 8 * threads.count
    inner, outer = (Threads(1), threads) if are_small else (threads, Threads(1))

    def search(group: np.ndarray) -> None:
        def report(stage: str, fraction: float) -> None:
            progress(stage, (group[0] + fraction) / n_groups)

        within = NeighborSearch(data.take(near.order[group]), parameters, inner)
        found = within.nearest(count + repeats, silent if are_small else report)
        places = group[found.order]
        _keep_far(near, found._replace(order=places), indices, distances, np.zeros(n, np.int32))

    outer.map(search, groups, lambda fraction: progress("neighbours", fraction))
    return indices, distances


def _most_within(neighbors: np.ndarray, group: int, n_groups: int) -> int:
    return int(np.count_nonzero(neighbors % n_groups == group, axis=1).max())


@kernel
def _keep_far(
    near: Neighbors, found: Neighbors, indices: np.ndarray, distances: np.ndarray, near_to: np.ndarray
) -> None:
    """Fill a group's rows with the first `found` that are not `near`. `near_to` is n zeros."""
    for member in range(len(found.order)):
        row, kept = found.order[member], 0
        for neighbor in near.indices[row]:
            near_to[neighbor] = row + 1
        for slot in range(found.indices.shape[1]):
            neighbor = found.order[found.indices[member, slot]]
            if near_to[neighbor] != row + 1 and kept < indices.shape[1]:
                indices[row, kept] = neighbor
                # An approximate search may have missed the very nearest.
                distances[row, kept] = max(found.distances[member, slot], near.distances[row, 0])
                kept += 1
