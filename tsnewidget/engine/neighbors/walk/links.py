"""The links that a walk follows."""

from typing import Any

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, aligned, prefetch
from tsnewidget.engine.neighbors.finder import Report, portion
from tsnewidget.engine.threads import Threads

#: A point has this many, of which half lead to its nearest.
LINKS = 32


def links_of(nearest: np.ndarray, bounds: np.ndarray, threads: Threads, report: Report) -> np.ndarray:
    """(points, LINKS). Those that rank a point highest get its other links, on any number of threads.

    Points of the same stretch between `bounds` rank last: a row that has scanned one has scanned the other.
    """
    count, forward = len(nearest), min(LINKS // 2, nearest.shape[1])
    links, counts = aligned((count, LINKS), np.int32), np.full(count, forward, np.int32)
    by_rank = np.empty((min(LINKS, nearest.shape[1]), count), np.int32)

    def copy(first: int) -> None:
        rows, own = slice(first, first + 4096), np.arange(first, min(first + 4096, count))[:, None]
        links[rows], end = own, np.searchsorted(bounds, own, side="right")
        near = np.where(nearest[rows] < 0, links[rows, :1], nearest[rows])
        is_inside = (near >= bounds[end - 1]) & (near < bounds[end])
        near = np.take_along_axis(near, np.argsort(is_inside, axis=1, kind="stable")[:, : len(by_rank)], 1)
        links[rows, :forward], by_rank[:, rows] = near[:, :forward], near.T

    threads.map(copy, range(0, count, 4096), portion(report, 0, 0.2))
    share = -(-count // threads.count)
    for rank, points in enumerate(by_rank):
        report(0.2 + 0.8 * rank / len(by_rank))
        threads.map(
            lambda first: _link_back(points, first, first + share, links, counts),  # noqa: B023
            range(0, count, share),
        )
    return links


@kernel
def _link_back(points: Any, first: int, last: int, links: Any, counts: Any) -> None:
    """Link those of the rows' `points` that are from `first` to `last` back, while they have room."""
    for row in range(len(points)):
        point, ahead = points[row], points[min(row + 24, len(points) - 1)]
        for link in range(0, LINKS, LANES):
            prefetch(links, min(max(ahead, first), last) * LINKS + link)
        if first <= point < last and counts[point] < LINKS:
            repeats = 0
            for link in range(LINKS):
                repeats += links[point, link] == row
            if not repeats:
                links[point, counts[point]] = row
                counts[point] += 1
