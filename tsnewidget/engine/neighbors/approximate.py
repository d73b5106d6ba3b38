"""The approximate search: each row scans the inverted lists with the nearest centroids."""

import numpy as np

from tsnewidget.engine.neighbors.brute import BruteForce
from tsnewidget.engine.neighbors.distances import visit_all
from tsnewidget.engine.neighbors.finder import Report, find_all, portion
from tsnewidget.engine.neighbors.groups import BLOCK, Groups, Space, lay_out
from tsnewidget.engine.neighbors.inverted_lists import InvertedLists, centroid_search
from tsnewidget.engine.neighbors.quantization import with_spares
from tsnewidget.engine.neighbors.top_k import EMPTY, NEW_ROW, new_rows, numbers_of
from tsnewidget.engine.threads import Threads

#: The share of the true neighbours that the search must find.
RECALL = 0.95
#: How many nearby lists to note for each point while it is assigned to one. Most searches need no more.
NEARBY_LISTS = 32

_SAMPLE = 512
_STANDARD_ERRORS = 3
# Scanning more than this share of the points, list by list, is hardly cheaper than scanning them all.
_WORTHWHILE_SHARE = 0.6


class ProbedLists:
    batch = 2048

    def __init__(
        self, lists: InvertedLists, groups: Groups, centroids: Groups, probes: int, work: float, k: int
    ) -> None:
        self._nearby, self._groups, self._centroids = lists.nearby, groups, centroids
        self.probes, self.work, self.k = probes, work, k

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self._probe(rows, own, self.probes)

    def _probe(self, rows: np.ndarray, own: np.ndarray, probes: int) -> np.ndarray:
        if own[0] != NEW_ROW and probes <= self._nearby.shape[1]:
            lists = self._nearby[own, :probes]
        else:
            lists = numbers_of(BruteForce(self._centroids, probes).find(rows, new_rows(len(rows))))
        visits = lists.astype(np.int64) << 32 | np.arange(len(rows))[:, None]
        # Each row's two nearest lists go first, so that the others meet a tight limit.
        rounds = [np.sort(part, axis=None) for part in (visits[:, :2], visits[:, 2:])]
        keys = visit_all(rows, own, self._groups, np.concatenate(rounds), self.k)
        short = keys[:, -1] == EMPTY
        if short.any():
            keys[short] = self._probe(rows[short], own[short], min(2 * probes, len(self._groups.sizes)))
        return keys


def calibrated(
    space: Space, lists: InvertedLists, k: int, threads: Threads, report: Report
) -> ProbedLists | None:
    """The narrowest search that reaches `RECALL` on a sample, or None if brute force is the better way."""
    points, count = space.points, len(lists.sizes)
    groups = lay_out(space, lists.order, lists.sizes, threads, portion(report, 0, 0.3))
    ranking = centroid_search(space, lists.centroids, int(_WORTHWHILE_SHARE * count), threads)
    places = np.random.default_rng(1).choice(len(points), min(_SAMPLE, len(points)), replace=False)
    sample = lists.order[np.sort(places)]
    truth, _ = find_all(BruteForce(groups, k), points, sample, sample, threads, portion(report, 0.3, 0.9))
    probed, _ = find_all(ranking, points, sample, new_rows(len(sample)), threads, portion(report, 0.9, 1))

    probes = probes_needed(groups.of_point[truth], probed, count)
    if probes is None:
        return None
    scanned = (lists.sizes[probed[:, :probes]] + BLOCK / 2).sum(axis=1).mean()
    if scanned > _WORTHWHILE_SHARE * len(points):
        return None
    work = (count + scanned) * groups.coordinates.shape[1]
    return ProbedLists(lists, groups, ranking.groups, probes, work, with_spares(space, k))


def probes_needed(true_lists: np.ndarray, probed: np.ndarray, count: int) -> int | None:
    """How many of the `probed` lists (sample, p), nearest first, assure `RECALL`; None if p is too few.

    `true_lists` (sample, k) says which of the `count` lists holds each true neighbour. A neighbour is found
    exactly when its list is probed, so one pass gives the recall of every width.
    """
    size, k = true_lists.shape
    rows = count * np.arange(size)[:, None]
    in_list = np.bincount((rows + true_lists).ravel(), minlength=count * size)
    recall = np.cumsum(in_list[rows + probed], axis=1) / k
    enough = recall.mean(axis=0) - _STANDARD_ERRORS * recall.std(axis=0) / np.sqrt(size) >= RECALL
    return int(enough.argmax()) + 1 if enough.any() else None
