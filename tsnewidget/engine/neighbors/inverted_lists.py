"""Inverted lists: the points by their nearest k-means centroid. Consecutive lists lie close together."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.neighbors.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.finder import Report, find_all, portion
from tsnewidget.engine.neighbors.groups import Space
from tsnewidget.engine.neighbors.top_k import new_rows
from tsnewidget.engine.threads import Threads

_SMALLEST_MEAN_SIZE = 128
_SAMPLE_PER_LIST = 24
_ROUNDS = 2


class InvertedLists(NamedTuple):
    centroids: np.ndarray  # (lists, features)
    sizes: np.ndarray  # (lists,)
    order: np.ndarray  # (points,) list after list
    nearby: np.ndarray  # (points, few) the lists with the nearest centroids, a point's own first


def partition(space: Space, threads: Threads, report: Report, listed: int = 2) -> InvertedLists:
    """The lists, and `listed` nearby ones for each point.

    About 3√n lists balance the cost of choosing among them against that of scanning the chosen.
    """
    points = space.points
    count = max(2, min(int(3 * math.sqrt(len(points))), len(points) // _SMALLEST_MEAN_SIZE))

    def nearest_lists(chosen: np.ndarray, k: int, report: Report) -> np.ndarray:
        finder = centroid_search(space, centroids, k, threads)
        return find_all(finder, points, chosen, new_rows(len(chosen)), threads, report)[0]

    sample = np.random.default_rng(0).permutation(len(points))[: count * _SAMPLE_PER_LIST]
    centroids = points[sample[:count]]
    for step in range(_ROUNDS):
        this_round = portion(report, 0.1 * step, 0.1 * (step + 1))
        home = nearest_lists(sample, 1, portion(this_round, 0, 0.8))[:, 0]
        _move_to_means(centroids, points, sample, home, threads, portion(this_round, 0.8, 1))
    centroids = centroids[_bisection_order(centroids)]
    nearby = nearest_lists(np.arange(len(points)), min(listed, count), portion(report, 0.1 * _ROUNDS, 1))
    # Within a list, points that lean toward the same other list go together.
    by_lists = (nearby[:, 0].astype(np.int64) * count + nearby[:, 1]) << 31 | np.arange(len(points))
    order = (np.sort(by_lists) & 0x7FFFFFFF).astype(np.int32)
    return InvertedLists(
        centroids, np.bincount(nearby[:, 0], minlength=count), order, nearby.astype(np.min_scalar_type(count))
    )


def centroid_search(space: Space, centroids: np.ndarray, k: int, threads: Threads) -> BruteForce:
    # Shuffled, since in their own order the centroids would come ever nearer and each would enter the top k.
    shuffled = np.random.default_rng(0).permutation(len(centroids))
    return BruteForce(in_stretches(space._replace(points=centroids), shuffled, threads), k, batch=1024)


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
        features = slice(start, start + 64)
        centroids[:, features] += members @ (points[sample, features] - centroids[home, features])

    threads.map(move, range(0, points.shape[1], 64), report)


def _bisection_order(points: np.ndarray) -> np.ndarray:
    """The leaves of a tree that splits each set across its longest direction."""
    if len(points) <= 3:
        return np.arange(len(points))
    offsets = points - points.mean(axis=0)
    along = np.einsum("ij,j->i", offsets, offsets[0])
    for _ in range(3):  # each round turns the direction toward the principal axis
        along = np.einsum("ij,j->i", offsets, np.einsum("ij,i->j", offsets, np.sign(along)))
    # A cut at the mean tends to fall between clusters; keeping it off the ends bounds the depth.
    margin = len(points) // 8 + 1
    order, cut = (
        np.argsort(along, kind="stable"),
        min(max(np.count_nonzero(along < 0), margin), len(points) - margin),
    )
    return np.concatenate([side[_bisection_order(points[side])] for side in (order[:cut], order[cut:])])
