"""What the approximate search of sparse rows knows of them: their columns, strongest entries first."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.jit.simd import LANES, aligned
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.sparse.exact import Lines, overlap, row_sums
from tsnewidget.engine.neighbors.top_k import numbers_of, pack
from tsnewidget.engine.threads import Threads

#: Postings are read this many at a time.
RUN = 32
#: How many of the commonest columns may be kept dense.
COMMON = 2 * LANES

_ENTRIES_PER_TASK = 2**19
# A column of this many rows can hold all of a row's neighbours.
_ENOUGH_ROWS = 300


class Postings(NamedTuple):
    #: Line 2c lists the points with a positive entry in column c, and line 2c + 1 those with a negative one,
    #: each with the entry's size. They are in order of impact: that size over the point's remoteness,
    #: its distance from the mean row. The last line lists every point, the least remote first.
    lines: Lines
    impacts: Any  # that of every `RUN`-th posting
    mean: Any  # (columns,)
    #: (points,) what estimates start from: each point's remoteness, or with common columns its norm.
    baselines: Any
    slots: Any  # (columns,) a common column's place among those, or else `COMMON`
    #: (points, 16) the common columns, or no rows. Word i holds the top 16 bits of entries i and 16 + i.
    common: Any


def by_strongest_column(matrix: Any) -> np.ndarray:
    """An order that keeps neighbours together, as they tend to share a row's largest entry."""
    # A rare column holds only a few of the neighbours, however large the entry.
    counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
    weights = abs(matrix.data) * np.sqrt(counts.clip(max=_ENOUGH_ROWS), dtype=np.float32)[matrix.indices]
    largest = np.maximum.reduceat(np.append(pack(weights, matrix.indices), 0), matrix.indptr[:-1])
    return np.argsort(numbers_of(largest), kind="stable").astype(np.int32)


def postings_of(
    matrix: Any, norms: np.ndarray, manhattan: bool, threads: Threads, report: Report
) -> Postings:
    count, width = matrix.shape
    mean = (np.bincount(matrix.indices, matrix.data, width) / count).astype(np.float32)
    shared = row_sums(matrix, overlap(mean[matrix.indices], matrix.data, manhattan))
    remoteness = norms + overlap(mean, mean, manhattan).sum() / 2 - shared
    remoteness = remoteness.clip(1e-3 * np.median(remoteness) + 1e-20).astype(np.float32)

    signed = (np.abs(matrix.data), 2 * matrix.indices + (matrix.data < 0), matrix.indptr)
    columns = sparse.csr_array(signed, (count, 2 * width)).tocsc()
    everyone = sparse.csc_array(np.ones((count, 1), np.float32))
    lines = Lines.of(sparse.hstack([columns, everyone], format="csc"))
    _sort_by_impact(lines, remoteness, threads, report)
    impacts = lines.values[::RUN] / remoteness[lines.places[::RUN]]
    return Postings(
        lines, impacts, mean, remoteness, np.full(width, COMMON, np.int32), aligned((0, LANES), np.int32)
    )


def with_common_columns(postings: Postings, matrix: Any, norms: np.ndarray) -> Postings:
    """Dearer estimates, for data such as raw counts, whose commonest columns decide most of a distance."""
    count, width = matrix.shape
    commonest = np.argsort(-np.bincount(matrix.indices, minlength=width), kind="stable")[:COMMON]
    slots = postings.slots.copy()
    slots[commonest] = np.arange(len(commonest))
    entries, common = matrix[:, commonest].tocoo(), aligned((count, LANES), np.int32)
    halves = common.view(np.int16).reshape(count, LANES, 2)
    halves[entries.row, entries.col % LANES, entries.col // LANES] = entries.data.view(np.int32) >> 16
    return postings._replace(baselines=norms.astype(np.float32), slots=slots, common=common)


def _sort_by_impact(lines: Lines, remoteness: np.ndarray, threads: Threads, report: Report) -> None:
    starts, points, sizes = lines
    cuts = np.unique(
        np.searchsorted(starts, np.append(np.arange(0, starts[-1], _ENTRIES_PER_TASK), starts[-1]))
    )

    def sort(task: int) -> None:
        bounds = starts[cuts[task] : cuts[task + 1] + 1]
        part, line = slice(bounds[0], bounds[-1]), np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        impacts = sizes[part] / remoteness[points[part]]
        order = np.argsort((line << 32) - impacts.view(np.int32), kind="stable")
        points[part], sizes[part] = points[part][order], sizes[part][order]

    threads.map(sort, range(len(cuts) - 1), report)
