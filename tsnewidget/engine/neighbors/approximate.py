"""The approximate search: each row scans the cells with the nearest centres, as many as its recall needs."""

import numpy as np

from tsnewidget.engine.neighbors.blocks import BLOCK, Blocks, lay_out, tile_space, visit
from tsnewidget.engine.neighbors.brute import BruteForce, brute_force
from tsnewidget.engine.neighbors.cells import Cells
from tsnewidget.engine.neighbors.finder import Report, find_all, portion
from tsnewidget.engine.neighbors.shortlist import NOBODY, STRANGER, empty_shortlists, numbers_of, ranked
from tsnewidget.engine.threads import Threads

RECALL = 0.95
_SAMPLE = 512
_STANDARD_ERRORS = 3
_ROUNDS = [2, 6]


class NearestCells:
    batch = 2048

    def __init__(self, blocks: Blocks, centres: Blocks, probes: int, candidates: float, k: int) -> None:
        self._blocks, self._centres, self.probes, self.k = blocks, centres, probes, k
        self.candidates = candidates
        self.work = candidates * blocks.coordinates.shape[1]

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self._probe(rows, own, self.probes)

    def _probe(self, rows: np.ndarray, own: np.ndarray, probes: int) -> np.ndarray:
        cells = numbers_of(BruteForce(self._centres, probes).find(rows, np.full_like(own, STRANGER)))
        visits = cells.astype(np.int64) << 32 | np.arange(len(rows))[:, None]
        # The nearest cells go first, so that the others meet a tight limit.
        rounds = [np.sort(part, axis=None) for part in np.split(visits, _ROUNDS, axis=1)]
        shortlists = empty_shortlists(own, self.k)
        visit(rows, self._blocks, np.concatenate(rounds), shortlists, tile_space(), True)
        keys = ranked(shortlists)
        short = keys[:, -1] == NOBODY
        if short.any():
            keys[short] = self._probe(rows[short], own[short], min(2 * probes, len(self._blocks.sizes)))
        return keys


def calibrated(
    points: np.ndarray, cells: Cells, metric: str, k: int, threads: Threads, report: Report
) -> NearestCells | None:
    """The narrowest search that reaches `RECALL` on a sample, or None if brute force is the cheaper way."""
    count = len(cells.sizes)
    blocks = lay_out(points, cells.order, cells.sizes, metric, threads, portion(report, 0, 0.2))
    ranking = brute_force(cells.centres, np.arange(count), metric, (count + 1) // 2, threads)
    sample = (
        np.random.default_rng(1)
        .choice(len(points), min(_SAMPLE, len(points)), replace=False)
        .astype(np.int32)
    )
    exact = BruteForce(blocks, k)
    exact.batch = 128
    truth, _ = find_all(exact, points, sample, sample, threads, portion(report, 0.2, 0.9))
    probed, _ = find_all(
        ranking, points, sample, np.full_like(sample, STRANGER), threads, portion(report, 0.9, 1)
    )

    # A true neighbour is found exactly when its cell is probed, so one pass gives the recall of every width.
    cell_of = np.empty(len(points), np.int64)
    cell_of[cells.order] = np.repeat(np.arange(count), cells.sizes)
    rows = np.arange(len(sample))[:, None]
    in_cell = np.bincount((rows * count + cell_of[truth]).ravel(), minlength=len(sample) * count)
    recall = np.cumsum(in_cell[rows * count + probed], axis=1) / k
    enough = recall.mean(axis=0) - _STANDARD_ERRORS * recall.std(axis=0) / np.sqrt(len(sample)) >= RECALL
    probes = int(np.argmax(enough)) + 1
    candidates = count + (cells.sizes[probed[:, :probes]] + BLOCK / 2).sum(axis=1).mean()
    if not enough.any() or candidates > 0.6 * len(points):
        return None
    return NearestCells(blocks, ranking._blocks, probes, candidates, k)
