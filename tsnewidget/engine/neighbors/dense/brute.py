"""The exact search that measures every distance."""

import numpy as np

from tsnewidget.engine.neighbors.dense.distances import STRETCH, visit_all
from tsnewidget.engine.neighbors.dense.groups import Groups, Space, even_sizes, lay_out
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.threads import Threads


class BruteForce:
    def __init__(self, groups: Groups, k: int, batch: int = STRETCH) -> None:
        self.groups, self.k, self.batch, self.work = groups, k, batch, float(groups.coordinates.size)

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        # Starting beside the rows themselves sets tight limits early.
        home = self.groups.of_point[own[len(own) // 2]]
        nearest_first = np.argsort(np.abs(np.arange(len(self.groups.sizes)) - home))
        visits = nearest_first[:, None] << 32 | np.arange(len(rows))
        return visit_all(rows, own, self.groups, visits.ravel(), self.k)


def in_stretches(space: Space, order: np.ndarray, threads: Threads, report: Report | None = None) -> Groups:
    """The layout that suits brute force: no place is left empty."""
    return lay_out(space, order, even_sizes(len(order), STRETCH), threads, report)
