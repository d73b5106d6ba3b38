"""Inverted lists: the points by their nearest k-means centroid. Consecutive lists lie close together."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.groups import Space
from tsnewidget.engine.neighbors.finder import Report, find_all, portion
from tsnewidget.engine.neighbors.top_k import new_rows
from tsnewidget.engine.threads import Threads

_SMALLEST_MEAN_SIZE = 128
_SAMPLE_PER_LIST = 24
_ROUNDS = 2
# A sampled point is an outlier beyond this many times the median distance from its centroid, or if that has
# fewer than so many points.
_OUTLYING, _FEWEST = 1.6, 4


class InvertedLists(NamedTuple):
    centroids: np.ndarray  # (lists, features)
    sizes: np.ndarray  # (lists,)
    order: np.ndarray  # (points,) list after list
    spreads: np.ndarray  # (lists,) the mean distance from the centroid, which is squared if Euclidean


def partition(space: Space, threads: Threads, report: Report) -> InvertedLists:
    """About 3√n lists, which balances the cost of choosing among them against that of scanning the chosen."""
    points = space.points
    count = max(2, min(int(3 * math.sqrt(len(points))), len(points) // _SMALLEST_MEAN_SIZE))

    sample = np.random.default_rng(0).permutation(len(points))[: count * _SAMPLE_PER_LIST]
    centroids, outliers = _k_means(space, sample, count, threads, portion(report, 0, 0.2))
    if len(outliers):
        # A centroid says little about a point far from it. Left in the lists of the clusters around it, a
        # diffuse group would be scattered where no search expects it.
        extra = -(-len(outliers) // _SAMPLE_PER_LIST)
        centroids = np.vstack(
            [centroids, _k_means(space, outliers, extra, threads, portion(report, 0.2, 0.2))[0]]
        )
    count, centroids = len(centroids), centroids[_bisection_order(centroids)]
    everyone = np.arange(len(points))
    nearby, distances = nearest_centroids(
        space, everyone, centroids, min(2, count), threads, portion(report, 0.2, 1)
    )
    # Within a list, points that lean toward the same other list go together.
    by_lists = (nearby[:, 0].astype(np.int64) * count + nearby[:, -1]) << 31 | np.arange(len(points))
    order = (np.sort(by_lists) & 0x7FFFFFFF).astype(np.int32)
    sizes, totals = (np.bincount(nearby[:, 0], weights, count) for weights in (None, distances[:, 0]))
    return InvertedLists(centroids, sizes, order, totals / np.maximum(sizes, 1) / space.unit)


def centroid_search(space: Space, centroids: np.ndarray, k: int, threads: Threads) -> BruteForce:
    # Shuffled, since in their own order the centroids would come ever nearer and each would enter the top k.
    shuffled = np.random.default_rng(0).permutation(len(centroids))
    return BruteForce(in_stretches(space._replace(points=centroids), shuffled, threads), k, batch=1024)


def nearest_centroids(
    space: Space, chosen: np.ndarray, centroids: np.ndarray, k: int, threads: Threads, report: Report
) -> tuple[np.ndarray, np.ndarray]:
    finder = centroid_search(space, centroids, k, threads)
    return find_all(finder, space.points, chosen, new_rows(len(chosen)), threads, report)


def _k_means(
    space: Space, sample: np.ndarray, count: int, threads: Threads, report: Report
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` centroids of the sampled points, and the outliers, which none of them stands for."""
    centroids = space.points[sample[:count]]
    for step in range(_ROUNDS):
        this_round = portion(report, step / _ROUNDS, (step + 1) / _ROUNDS)
        homes, distances = nearest_centroids(
            space, sample, centroids, 1, threads, portion(this_round, 0, 0.8)
        )
        home, distance = homes[:, 0], distances[:, 0]
        _move_to_means(centroids, space.points, sample, home, threads, portion(this_round, 0.8, 1))
    sizes = np.bincount(home, minlength=count)
    middles = (np.cumsum(sizes) - sizes + sizes // 2)[home]
    medians = distance[np.lexsort((distance, home))[middles]]
    is_far = distance / _OUTLYING ** (2 if space.metric == "euclidean" else 1) > medians
    is_used = sizes >= min(_FEWEST, sizes.max())
    return centroids[is_used], sample[is_far | ~is_used[home]]


def _move_to_means(
    centroids: np.ndarray,
    points: np.ndarray,
    sample: np.ndarray,
    home: np.ndarray,
    threads: Threads,
    report: Report,
) -> None:
    """Move each centroid to the mean of the sampled points in its list."""
    shares = (1 / np.bincount(home)[home]).astype(np.float32)
    members = sparse.csc_array((shares, home, np.arange(len(home) + 1)), (len(centroids), len(home)))

    def move(start: int) -> None:
        # Summing offsets, not positions, keeps a tight cluster's detail in float32.
        features = slice(start, start + 16)
        centroids[:, features] += members @ (points[sample, features] - centroids[home, features])

    threads.map(move, range(0, points.shape[1], 16), report)


def _bisection_order(points: np.ndarray) -> np.ndarray:
    """The leaves of a tree that splits each set across its longest direction."""
    offsets = points - points.mean(axis=0)
    along = np.einsum("ij,j->i", offsets, offsets[0])
    for _ in range(3):  # each round turns the direction toward the principal axis
        along = np.einsum("ij,j->i", offsets, np.einsum("ij,i->j", offsets, np.sign(along)))
    order = np.argsort(along, kind="stable")
    if len(points) <= 12:
        return order
    # A cut at the mean tends to fall between clusters; keeping it off the ends bounds the depth.
    margin = len(points) // 8 + 1
    cut = min(max(np.count_nonzero(along < 0), margin), len(points) - margin)
    return np.concatenate([side[_bisection_order(points[side])] for side in (order[:cut], order[cut:])])
