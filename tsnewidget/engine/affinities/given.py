"""A P that the caller gave, as a graph of similarities whose rows have any length."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
from scipy import sparse

from tsnewidget.engine.affinities.interface import Band
from tsnewidget.engine.jit.simd import LANES
from tsnewidget.engine.threads import Progress, Threads


@dataclasses.dataclass(frozen=True)
class GivenAffinities:
    graph: sparse.csr_array  # in the data's numbering
    order: np.ndarray  # the point in each place
    place: np.ndarray  # and the place of each point
    excess_entropy: float = 0.0

    @property
    def n_points(self) -> int:
        return len(self.order)

    @property
    def max_entries(self) -> int:
        return self.graph.nnz

    def neighbors_of(self, point: int) -> tuple[np.ndarray, np.ndarray]:
        row = self.graph[self.order[[point]]]
        strongest_first = np.argsort(-row.data, kind="stable")
        return self.place[row.indices[strongest_first]], row.data[strongest_first] / row.data.sum()

    def bands(self, size: int, threads: Threads, progress: Progress) -> Callable[[int], Band]:
        return functools.partial(self._band, size)

    def _band(self, size: int, number: int) -> Band:
        rows = self.graph[self.order[number * size : (number + 1) * size]]
        ends, partners = rows.indptr.astype(np.int64), self.place[rows.indices].astype(np.int32)
        return Band(ends[:-1], ends[1:], partners, np.pad(rows.data, (0, LANES)))
