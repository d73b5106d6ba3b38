"""The approximate search among sparse rows: a row reads only the postings that can bring a point nearest.

The points met there get an estimate of their distance, in which the mean row stands in for what was not read.
The most promising are then measured exactly.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import (
    FLOAT,
    INT32,
    INT64,
    LANES,
    Memory,
    Value,
    formula,
    maximum,
    minimum,
    prefetch,
    total,
    where,
)
from tsnewidget.engine.neighbors.finder import Finder, Report, portion
from tsnewidget.engine.neighbors.recall import RecallCheck
from tsnewidget.engine.neighbors.sparse.exact import (
    Rows,
    SparseSearch,
    checked_distance,
    for_estimates,
    overlap,
    overlap_of,
)
from tsnewidget.engine.neighbors.sparse.postings import (
    COMMON,
    RUN,
    Postings,
    postings_of,
    with_common_columns,
)
from tsnewidget.engine.neighbors.top_k import (
    EMPTY,
    OFFER,
    TopK,
    close,
    empty_top_k,
    key_of,
    least_keys,
    offer,
    ranked,
)
from tsnewidget.engine.threads import Threads

# A row searches again, with this many times the budget, if more than a few of its neighbours were among the
# less promising half of its candidates: its estimates are then too rough.
_RETRY, _FEW = 3, 0.2
_LEAST_BUDGET_PER_NEIGHBOR = 8
# What it costs, in terms of dense distances, to read a posting, to fetch a candidate and to read its entries.
_POSTING_WORK, _CANDIDATE_WORK, _ENTRY_WORK = 500, 4_000, 100
_WORTHWHILE_SHARE = 0.7
# A posting's priority is cut to its exponent and three more bits.
_LEVEL_SHIFT = 20
_LEVELS = 2 ** (31 - _LEVEL_SHIFT)
# Marks a point as met, however little it shares.
_TRACE = 1e-30
# How many candidates ahead memory is fetched.
_AHEAD = 8


class _Scratch(NamedTuple):
    levels: Any  # (_LEVELS,) postings at each level of priority
    shared: Any  # (points,) zero between rows
    met: Any  # (points + OFFER,) the points in the postings read
    estimates: Any  # (points + OFFER,)
    common: Any  # (COMMON + 1,) the row's entries in the common columns


class PrunedSearch:
    batch = 4096

    def __init__(self, exact: SparseSearch, postings: Postings, budget: int) -> None:
        """A row of the usual length reads about `budget` postings, and a longer one more."""
        self.exact, self._postings, self._budget, self.k = exact, postings, budget, exact.k
        count, dearness = len(postings.baselines), 2 if len(postings.common) else 1
        self._length = len(exact.points.lines.values) / count
        reading, measuring = budget * _POSTING_WORK, _CANDIDATE_WORK + _ENTRY_WORK * self._length
        # Rough estimates need as much spent on measuring as on reading. Dearer ones need less.
        self._candidates = min(3 * self.k // 2 + int(reading / measuring / dearness), count)
        self.work = dearness * reading + self._candidates * measuring
        self.is_worthwhile = self.work < _WORTHWHILE_SHARE * exact.work

    def widened(self, factor: float) -> "PrunedSearch":
        return PrunedSearch(self.exact, self._postings, int(factor * self._budget))

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        return least_keys(self.candidates(rows, own), own, self.k)

    def candidates(self, rows: Any, own: np.ndarray) -> np.ndarray:
        """The keys, with true distances, of each row's most promising points, the most promising first."""
        exact, count = self.exact, len(self._postings.baselines)
        queries, top_k = exact.rows_of(rows), empty_top_k(own, self._candidates)
        budgets = (self._budget * (np.diff(rows.indptr) / self._length).clip(1)).astype(np.int64)
        scratch = _Scratch(
            np.empty(_LEVELS, np.int64),
            np.zeros(count, np.float32),
            np.zeros(count + OFFER, np.int32),
            np.empty(count + OFFER, np.float32),
            np.empty(COMMON + 1, np.float32),
        )
        _pick(for_estimates(queries), budgets, self._postings, exact.manhattan, top_k, scratch)
        keys = ranked(top_k).copy()
        _rerank(queries, exact.points, exact.manhattan, keys, np.zeros(rows.shape[1], np.float32))
        return keys


class RetriedSearch:
    """A pruned search that rows with too rough estimates repeat with a greater budget."""

    def __init__(self, search: PrunedSearch) -> None:
        self._search, self.k, self.batch, self.work = search, search.k, search.batch, search.work

    def find(self, rows: Any, own: np.ndarray) -> np.ndarray:
        keys = self._search.candidates(rows, own)
        nearest = least_keys(keys.copy(), own, self.k)
        surprises = np.count_nonzero(
            keys[:, (self.k + keys.shape[1]) // 2 :] >> 32 < nearest[:, -1:] >> 32, axis=1
        )
        again = np.flatnonzero(surprises > _FEW * self.k)
        if len(again):
            nearest[again] = _retried(self._search.widened(_RETRY)).find(rows[again], own[again])
        return nearest


def _retried(search: PrunedSearch) -> Finder:
    return RetriedSearch(search) if search.is_worthwhile else search.exact


def calibrated(exact: SparseSearch, matrix: Any, threads: Threads, report: Report) -> Finder:
    """The search with the least budget that has enough recall, or `exact` if that is hardly dearer."""
    budget, points = _LEAST_BUDGET_PER_NEIGHBOR * exact.k, for_estimates(exact.points)
    entries = sparse.csr_array((points.lines.values, matrix.indices, matrix.indptr), matrix.shape)
    plain = postings_of(entries, points.norms, exact.manhattan, threads, portion(report, 0, 0.4))
    if not PrunedSearch(exact, plain, budget).is_worthwhile:
        return exact
    everyone, checking = np.arange(matrix.shape[0], dtype=np.int32), portion(report, 1, 1)
    check = RecallCheck(exact, matrix, everyone, threads, portion(report, 0.4, 1))
    common = with_common_columns(plain, entries, points.norms - points.shifts**2)
    # Two searches of about the same cost show which estimates suit the data.
    pilots = {2 * budget: plain, budget: common}
    best = max(
        pilots, key=lambda size: check.recalls(PrunedSearch(exact, pilots[size], size), checking).mean()
    )
    search = functools.partial(PrunedSearch, exact, pilots[best])
    enough = check.narrowest(search, budget, budget * exact.work / search(budget).work, checking)
    return _retried(search(enough)) if enough else exact


@formula
def _level(priority: Value) -> Value:
    return priority.view(INT32) >> _LEVEL_SHIFT & (_LEVELS - 1)


@formula
def _line_of(queries: Rows, entry: Value, postings: Postings) -> tuple[Value, Value]:
    """The line of the postings that have this entry's sign, and by how much the entry exceeds the mean."""
    column, a = queries.lines.places[entry].to(INT64), queries.lines.values[entry]
    excess = maximum(abs(a) - where(a < 0, -postings.mean[column], postings.mean[column]), 0.1 * abs(a))
    return 2 * column + where(a < 0, 1, 0), excess


@subroutine
def _prefix(postings: Postings, line: int, excess: float, lowest: int, budget: int, levels: Any) -> int:
    """Where a line's priorities fall below the level `lowest`. The postings up to there count in `levels`.

    A long line's postings rank lower: each is less likely to be the only sign of a neighbour.
    """
    start, end = postings.lines.starts[line], postings.lines.starts[line + 1]
    weight = excess / np.sqrt(np.sqrt(np.float32(end - start + 1)))
    place = minimum((start + RUN) & -RUN, end)
    levels[_LEVELS - 1] += place - start
    while place < end and place - start < budget:
        level = _level(weight * postings.impacts[np.uint64(place // RUN)])
        if level < lowest:
            break
        step = minimum(((place - start) // 8 + RUN) & -RUN, end - place)
        levels[np.uint64(level)] += step
        place += step
    return place


@formula
def _common_overlap(entries: Memory, common: Memory, point: Value, manhattan: Value) -> Value:
    words = common.lanes(point, 0)
    pairs = (entries.lanes(0), words << 16), (entries.lanes(LANES), words & -(2**16))
    by_metric = (sum(overlap(a, b.view(FLOAT), kind) for a, b in pairs) for kind in (True, False))
    return total(where(manhattan.broadcast(), *by_metric))


@kernel
def _pick(
    queries: Rows, budgets: Any, postings: Postings, manhattan: bool, top_k: TopK, scratch: _Scratch
) -> None:
    """Offer each of `queries` the points in its postings of highest priority, at estimated distances."""
    levels, shared, met, estimates, common = scratch
    starts, points, sizes = postings.lines
    for row in range(len(budgets)):
        first, last, budget = queries.lines.starts[row], queries.lines.starts[row + 1], budgets[row]
        for level in range(_LEVELS):
            levels[level] = 0
        for entry in range(first, last):
            line, excess = _line_of(queries, entry, postings)
            prefetch(points, starts[line])
            prefetch(sizes, starts[line])
            _prefix(postings, line, excess, np.int64(0), budget, levels)
        lowest, spent = _LEVELS, 0
        while lowest > 0 and spent < budget:
            lowest -= 1
            spent += levels[lowest]

        # The least remote points may be near without sharing a column. They also make up the numbers.
        count = minimum(top_k.k + 1, len(shared))
        for place in range(count):
            met[place] = points[starts[len(starts) - 2] + place]
            shared[met[place]] = _TRACE
        for slot in range(COMMON):
            common[slot] = 0
        for entry in range(first, last):
            line, excess = _line_of(queries, entry, postings)
            slot = postings.slots[line >> 1]
            common[slot] = queries.lines.values[entry]
            size = where(slot < COMMON, 0.0, abs(common[slot]) if len(postings.common) else excess)
            end = _prefix(postings, line, excess, lowest, budget, levels)
            for posting in range(np.uint64(starts[line]), np.uint64(end)):
                point = np.uint64(points[posting])
                met[np.uint64(count)] = point
                count += shared[point] == 0
                shared[point] += maximum(overlap_of(size, sizes[posting], manhattan), _TRACE)

        norm = np.float32(2 * queries.norms[row])
        for place in range(count):
            point, later = np.uint64(met[place]), met[place + 4 * _AHEAD]
            prefetch(postings.baselines, later)
            if len(postings.common):
                prefetch(postings.common, later * LANES)
                shared[point] += _common_overlap(common, postings.common, point, manhattan)
            estimates[place] = maximum(norm + postings.baselines[point] - shared[point], 0.0)
            shared[point] = 0
        offer(top_k, row, estimates, 0, met, 0, count)
    close(top_k)


@kernel
def _rerank(queries: Rows, points: Rows, manhattan: bool, keys: Any, dense: Any) -> None:
    """Put the true distance into each of `keys` (rows, candidates). `dense` (columns,) is left zero."""
    starts, columns, values = points.lines
    for row in range(len(keys)):
        for entry in range(queries.lines.starts[row], queries.lines.starts[row + 1]):
            dense[queries.lines.places[entry]] = queries.lines.values[entry]
        for place in range(keys.shape[1]):
            later = keys[row, min(place + 2 * _AHEAD, keys.shape[1] - 1)] & 0x7FFFFFFF
            prefetch(starts, later)
            prefetch(points.norms, later)
            prefetch(points.shifts, later)
            later = min(keys[row, min(place + _AHEAD, keys.shape[1] - 1)] & 0x7FFFFFFF, len(starts) - 2)
            for entry in range(0, 3 * LANES, LANES):  # the processor foresees the rest of a long row
                prefetch(columns, starts[later] + entry)
                prefetch(values, starts[later] + entry)
            if keys[row, place] != EMPTY:
                point, shared = keys[row, place] & 0x7FFFFFFF, 0.0
                for other in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
                    shared += overlap_of(
                        np.float64(dense[np.uint64(columns[other])]), np.float64(values[other]), manhattan
                    )
                keys[row, place] = key_of(
                    checked_distance(queries, row, points, point, shared, manhattan), point
                )
        for entry in range(queries.lines.starts[row], queries.lines.starts[row + 1]):
            dense[queries.lines.places[entry]] = 0
