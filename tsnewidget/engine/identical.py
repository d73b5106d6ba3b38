"""Finding identical rows, which the engine treats as one point."""

from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.blocks import cached_height
from tsnewidget.engine.threads import Threads


def fingerprints(points: Any, threads: Threads) -> np.ndarray:
    """A uint64 for each row, equal for rows with the same bits and rarely for others."""
    points = _words(points)
    n, width = points.shape
    weights = np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | np.uint64(1)
    if sparse.issparse(points):
        bits = points.data.astype(np.float32, copy=False).view(np.uint32).astype(np.uint64)
        return sparse.csr_array((bits, points.indices, points.indptr), points.shape) @ weights
    height = cached_height(width)

    def of_block(start: int) -> np.ndarray:
        return np.einsum("ij,j->i", points[start : start + height].astype(np.uint64), weights)

    return np.concatenate(threads.map(of_block, range(0, n, height)))


def _words(points: Any) -> Any:
    """Dense rows as unsigned integers, among which a missing value equals itself."""
    return points if sparse.issparse(points) else points.view(f"u{min(4, points.itemsize)}")


def are_equal(left: Any, left_rows: np.ndarray, right: Any, right_rows: np.ndarray) -> np.ndarray:
    """Whether left[left_rows[i]] equals right[right_rows[i]], for each i."""
    left, right, equal = _words(left), _words(right), np.empty(len(left_rows), bool)
    height = 4096 if sparse.issparse(left) else cached_height(left.shape[1])
    for start in range(0, len(equal), height):
        part = slice(start, start + height)
        equal[part] = (left[left_rows[part]] != right[right_rows[part]]).sum(axis=1) == 0
    return equal


def distinct_rows(points: Any, threads: Threads) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each set of identical rows, in order, and for every row the number of its set."""
    keys = fingerprints(points, threads)
    rows = np.arange(len(keys))
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return rows, rows
    first = rows.copy()
    unsettled = rows
    while len(unsettled):  # a second round only where different rows share a fingerprint
        order = unsettled[np.argsort(keys[unsettled])]
        starts = np.flatnonzero(np.r_[True, keys[order[1:]] != keys[order[:-1]]])
        leaders = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(order)))
        followers, leaders = order[order != leaders], leaders[order != leaders]
        equal = are_equal(points, followers, points, leaders)
        first[followers[equal]] = leaders[equal]
        unsettled = followers[~equal]
    is_first = first == rows
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first]


def keep_rows(points: Any, rows: np.ndarray) -> Any:
    """`points[rows]` for ascending rows. A dense matrix is overwritten, which saves a second copy."""
    if len(rows) == points.shape[0]:
        return points
    if sparse.issparse(points) or 2 * len(rows) < len(points):
        return points[rows]
    height = cached_height(points.shape[1])
    kept = points[: len(rows)]
    for start in range(0, len(rows), height):
        kept[start : start + height] = points[rows[start : start + height]]
    return kept
