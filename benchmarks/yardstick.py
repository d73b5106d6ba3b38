"""One routine that scores every contestant's map. It shares no code with tsnewidget."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
import scipy.ndimage
import scipy.sparse
from datasets import CACHE, load
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.neighbors import NearestNeighbors

PERPLEXITY = 30
#: Past this many rows, exact neighbours are found for a sample only.
ALL_ROWS_UP_TO, SAMPLE_ROWS = 100_000, 3000
_RANKED_ROWS, _PIXELS, _CELLS, _WHOLE = 1000, 1000, 30, 0.9


class Score(NamedTuple):
    kl: float
    recall: float  # share of each row's 10 nearest in the data that are among its 10 nearest in the map
    error: float  # share of rows whose nearest in the map has another label
    screen_recall: float  # the recall when each point is off by up to a thousandth of the map's span
    rank: float  # Spearman's correlation of the distances in the data and in the map


def score(name: str, mnist: Path | None, embedding: np.ndarray) -> Score:
    """For a sample of rows P cannot be symmetrised, so KL takes pᵢⱼ = p(j|i) / n, which adds a constant."""
    rows, neighbors, conditional, labels, distances = _truth(name, mnist)
    n, embedding = len(embedding), np.asarray(embedding, np.float64)
    sources, targets, p = np.repeat(rows, neighbors.shape[1]), neighbors.ravel(), conditional.ravel() / n
    if len(rows) == n:
        half = scipy.sparse.csr_array((p / 2, (sources, targets)), (n, n))
        joint = (half + half.T).tocoo()
        sources, targets, p = joint.row, joint.col, joint.data
    q = 1 / (1 + np.square(embedding[sources] - embedding[targets]).sum(1))
    summed = embedding if n <= ALL_ROWS_UP_TO else embedding[:: n // 20_000]
    normaliser = _similarity_sums(summed, np.ascontiguousarray(embedding.T)).mean() * n
    kl = (p * np.log(np.maximum(p, 1e-300) * normaliser / q)).sum() / p.sum()

    within_pixel = np.ptp(embedding, axis=0).max() / _PIXELS * _random().uniform(-0.5, 0.5, embedding.shape)
    in_map, on_screen = (_nearest(each, rows) for each in (embedding, embedding + within_pixel))
    recall, screen_recall = (
        (found[:, :, None] == neighbors[:, None, :10]).any(2).mean() for found in (in_map, on_screen)
    )
    error = np.nan if labels is None else (labels[in_map[:, 0]] != labels[rows]).mean()
    rank = spearmanr(distances, _some_distances(embedding)).statistic
    return Score(*map(float, (kl, recall, error, screen_recall, rank)))


def split_classes(labels: np.ndarray, embedding: np.ndarray) -> set[int]:
    """Those with under 90 % of their rows in one piece. Pieces lie a thirtieth of the map's span apart."""
    cells = (_CELLS * (embedding - embedding.min(0)) / np.ptp(embedding, axis=0).max()).astype(int)
    split = set()
    for label in np.unique(labels):
        occupied, own = np.zeros((_CELLS + 1,) * 2, bool), tuple(cells[labels == label].T)
        occupied[own] = True
        pieces = scipy.ndimage.label(occupied, np.ones((3, 3)))[0][own]
        if np.bincount(pieces).max() < _WHOLE * len(pieces):
            split.add(int(label))
    return split


def _random() -> np.random.Generator:
    return np.random.default_rng(0)


def _nearest(embedding: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return _without_self(KDTree(embedding).query(embedding[rows], 11)[1], rows)


def _some_distances(points: np.ndarray) -> np.ndarray:
    return pdist(points[_random().permutation(len(points))[:_RANKED_ROWS]])


def _without_self(found: np.ndarray, rows: np.ndarray) -> np.ndarray:
    # Among copies a row need not be its own nearest, or be found at all.
    self_last = np.argsort(found == rows[:, None], axis=1, kind="stable")
    return np.take_along_axis(found, self_last, 1)[:, :-1]


@functools.lru_cache(1)
def _truth(name: str, mnist: Path | None) -> tuple[Any, ...]:
    points, labels = load(name, mnist)
    n, file = len(points), CACHE / f"{name}-neighbors.npz"
    rows = np.arange(n) if n <= ALL_ROWS_UP_TO else _random().choice(n, SAMPLE_ROWS, replace=False)
    if not file.exists():
        search = NearestNeighbors(n_neighbors=3 * PERPLEXITY + 1, algorithm="brute").fit(points)
        distances, found = search.kneighbors(points[rows])
        np.savez(file, neighbors=_without_self(found, rows), conditional=_conditional(distances[:, 1:] ** 2))
    stored = np.load(file)
    return rows, stored["neighbors"], stored["conditional"], labels, _some_distances(points)


def _conditional(squared: np.ndarray) -> np.ndarray:
    """p(j|i), by bisection on the logarithm of each row's precision."""
    gaps = squared.astype(np.float64) - squared[:, :1]
    gaps /= gaps.mean(1, keepdims=True) + 1e-300
    log_precision = np.zeros((len(gaps), 1))
    for step in 16 * 0.5 ** np.arange(24):
        x = np.exp(log_precision) * gaps
        weights = np.exp(-np.minimum(x, 500))
        total = weights.sum(1, keepdims=True)
        entropy = np.log(total) + (weights * x).sum(1, keepdims=True) / total
        log_precision += step * np.sign(entropy - np.log(PERPLEXITY))
    return weights / total


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def _similarity_sums(targets: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Σⱼ 1 / (1 + |yᵢ − yⱼ|²) over all others, for each target."""
    sums = np.zeros(len(targets))
    for i in numba.prange(len(targets)):
        squared = np.ones(axes.shape[1])
        for axis in range(len(axes)):
            for j in range(len(squared)):
                squared[j] += (targets[i, axis] - axes[axis, j]) ** 2
        total = -1.0
        for j in range(len(squared)):
            total += 1 / squared[j]
        sums[i] = total
    return sums
