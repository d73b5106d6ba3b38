"""Dense points laid out for vector arithmetic, and the kernel that measures distances to them.

A distance is a sum over differences, feature by feature. Unlike |a|² − 2a·b + |b|² that cannot cancel,
and a pair gets the same bits whichever search, batch or thread measures it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.core.registry import cpu_target

from tsnewidget.engine.compiling import kernel
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.shortlist import Shortlists, close, empty_shortlists, offer, ranked
from tsnewidget.engine.simd import LANES, Memory, Value, formula, minimum, splat
from tsnewidget.engine.threads import Threads

#: Points to a block.
BLOCK = 2 * LANES
#: Rows measured against a block at once: as many as keep their sums in the processor's registers.
TILE = 6 if "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2] else 2
#: Points measured before their distances are offered.
STRETCH = 8 * BLOCK


class Groups(NamedTuple):
    """Points in groups, each group starting a new block."""

    coordinates: Any  # (blocks, features, BLOCK)
    numbers: Any  # (blocks · BLOCK,) the point in each place
    starts: Any  # (groups,) a group's first place
    sizes: Any  # (groups,)
    of_point: Any  # (points,) the group of each point
    manhattan: bool | None  # None for Euclidean: a type of its own, so that each metric compiles apart


def lay_out(
    points: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    metric: str,
    threads: Threads,
    report: Report | None = None,
) -> Groups:
    """The points in the given order, cut into groups of the given sizes."""
    gaps = -sizes % BLOCK
    group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    numbers = np.zeros(((len(order) + gaps.sum()) // BLOCK, BLOCK), np.int32)
    numbers.ravel()[np.arange(len(order)) + (np.cumsum(gaps) - gaps)[group]] = order
    of_point = np.empty_like(group)
    of_point[order] = group
    coordinates = _aligned((len(numbers), points.shape[1], BLOCK))
    step = max(1, 2**13 // points.shape[1])

    def copy(start: int) -> None:
        coordinates[start : start + step] = points.take(numbers[start : start + step], axis=0).swapaxes(1, 2)

    threads.map(copy, range(0, len(numbers), step), report)
    starts = np.cumsum(sizes + gaps) - (sizes + gaps)
    return Groups(coordinates, numbers.ravel(), starts, sizes, of_point, metric == "manhattan" or None)


def even_sizes(count: int, size: int) -> np.ndarray:
    """Groups of `size`, and one of what remains."""
    return np.diff(np.arange(0, count, size), append=count)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """An array that starts on a cache line: a vector that straddles two takes two loads."""
    floats = np.empty(math.prod(shape) + LANES, np.float32)
    skip = -floats.ctypes.data // 4 % LANES
    return floats[skip : skip - LANES].reshape(shape)


def tile_space() -> np.ndarray:
    """Scratch for `visit`."""
    return _aligned((TILE * STRETCH,))


def visit_all(rows: np.ndarray, own: np.ndarray, groups: Groups, visits: np.ndarray, k: int) -> np.ndarray:
    """The keys of each row's `k` nearest among the groups that it visits."""
    shortlists = empty_shortlists(own, k)
    visit(rows, groups, visits, shortlists, tile_space(), True)
    return ranked(shortlists)


@formula
def term(difference: Value, manhattan: Value | None) -> Value:
    """One feature's share of a Manhattan distance, or of a squared Euclidean one."""
    return difference * difference if manhattan is None else abs(difference)


@formula
def _tile_rows(visits: Memory, start: Value, end: Value) -> tuple[Value, ...]:
    """The rows of `visits[start:end]`, the last repeated to fill a tile."""
    return tuple(visits[minimum(start + i, end - 1)] & 0x7FFFFFFF for i in range(TILE))


@formula
def _zeros() -> tuple[Value, ...]:
    return tuple(splat(0.0) for _ in range(TILE * BLOCK // LANES))


@formula
def _add_feature(
    sums: tuple[Value, ...], queries: Memory, rows: tuple[Value, ...], groups: Groups, block: Value, f: Value
) -> tuple[Value, ...]:
    halves = [groups.coordinates.lanes(block, f, lane) for lane in range(0, BLOCK, LANES)]
    terms = [term(half - queries[row, f], groups.manhattan) for row in rows for half in halves]
    return tuple(a + b for a, b in zip(sums, terms, strict=True))


@formula
def _store(sums: tuple[Value, ...], tile: Memory, column: Value) -> None:
    for i, lanes in enumerate(sums):
        row, lane = divmod(i * LANES, BLOCK)
        tile[column + row * STRETCH + lane] = lanes


@kernel
def visit(queries: Any, groups: Groups, visits: Any, shortlists: Shortlists, tile: Any, last: bool) -> None:
    """For each of `visits`, which are `group << 32 | row`, offer that group's points to that row of `queries`.

    Consecutive visits to one group share its loads.
    """
    start = 0
    while start < len(visits):
        group, end = visits[start] >> 32, start + 1
        while end < len(visits) and end < start + TILE and visits[end] >> 32 == group:
            end += 1
        rows = _tile_rows(visits, start, end)
        for offset in range(0, groups.sizes[group], STRETCH):
            first, size = groups.starts[group] + offset, minimum(groups.sizes[group] - offset, STRETCH)
            for column in range(0, size, BLOCK):
                sums = _zeros()
                for feature in range(queries.shape[1]):
                    sums = _add_feature(sums, queries, rows, groups, (first + column) // BLOCK, feature)
                _store(sums, tile, column)
            for i in range(end - start):
                offer(
                    shortlists, visits[start + i] & 0x7FFFFFFF, tile, i * STRETCH, groups.numbers, first, size
                )
        start = end
    if last:
        close(shortlists)
