"""The exact search that measures every distance."""

import numpy as np

from tsnewidget.engine.neighbors.blocks import STRETCH, Blocks, even_sizes, lay_out, tile_space, visit
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.shortlist import empty_shortlists, ranked
from tsnewidget.engine.threads import Threads


class BruteForce:
    batch = STRETCH

    def __init__(self, blocks: Blocks, k: int) -> None:
        self.k, self.work, self._blocks = k, float(blocks.coordinates.size), blocks

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        groups = np.arange(len(self._blocks.sizes))
        home = (
            np.searchsorted(
                self._blocks.starts, np.argmax(self._blocks.numbers == own[len(own) // 2]), "right"
            )
            - 1
        )
        groups = np.argsort(np.abs(groups - home))
        shortlists = empty_shortlists(own, self.k)
        visits = (groups[:, None] << 32 | np.arange(len(rows))).ravel()
        visit(rows, self._blocks, visits, shortlists, tile_space(), True)
        return ranked(shortlists)


def brute_force(
    points: np.ndarray, order: np.ndarray, metric: str, k: int, threads: Threads, report: Report | None = None
) -> BruteForce:
    return BruteForce(lay_out(points, order, even_sizes(len(points), STRETCH), metric, threads, report), k)
