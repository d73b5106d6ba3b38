"""The kernel that measures from rows to groups of points, on which every dense search runs.

A distance is a sum over differences, feature by feature. Unlike |a|² − 2a·b + |b|² that cannot cancel,
and a pair gets the same bits whichever batch or thread measures it. Rounded coordinates do take that
shorter way, which is exact in integers.
"""

from typing import Any

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, Memory, Value, aligned, formula, minimum, splat
from tsnewidget.engine.jit.simd.small_integers import (
    PRODUCT_BITS,
    add_byte_products,
    add_short_products,
    byte_products,
)
from tsnewidget.engine.jit.simd.values import FLOAT, HAS_AVX512
from tsnewidget.engine.neighbors.dense.groups import BLOCK, Groups, encoded
from tsnewidget.engine.neighbors.top_k import TopK, close, empty_top_k, offer, ranked

#: Points measured before their distances are offered.
STRETCH = 8 * BLOCK
# Rows measured against a block at once: as many as keep their sums in the processor's registers.
_TILE = 6 if HAS_AVX512 else 2
#: The squared distances of points in bytes must be below this. Their low bits then say all.
BYTE_SQUARES = 2 << PRODUCT_BITS
_ROW = 0x7FFFFFFF


def visit_all(rows: np.ndarray, own: np.ndarray, groups: Groups, visits: np.ndarray, k: int) -> np.ndarray:
    """The keys of each row's `k` nearest among the groups that it visits."""
    top_k = empty_top_k(own, k)
    visit(encoded(rows, groups.rounding), groups, visits, top_k, tile_space(), True)
    return ranked(top_k)


def tile_space() -> np.ndarray:
    """Scratch for `visit`."""
    return aligned((_TILE * STRETCH,), np.float32)


@formula
def term(difference: Value, manhattan: Value | None) -> Value:
    """One feature's share of a Manhattan distance, or of a squared Euclidean one."""
    return difference * difference if manhattan is None else abs(difference)


@formula
def _tile_rows(visits: Memory, start: Value, end: Value) -> tuple[Value, ...]:
    """The rows of `visits[start:end]`, the last repeated to fill a tile."""
    return tuple(visits[minimum(start + i, end - 1)] & _ROW for i in range(_TILE))


@formula
def _zeros(queries: Memory) -> tuple[Value, ...]:
    return (splat(0).to(queries[0, 0].element),) * (_TILE * BLOCK // LANES)


@formula
def _feature_words(queries: Memory, words: Value) -> Value:
    return words if queries[0, 0].element == FLOAT else words - 1


def _pairs(queries: Memory, rows: tuple[Value, ...], groups: Groups, block: Value, word: Value) -> list[Any]:
    """One word of the block's points beside that of each row, in the order of the sums."""
    halves = [groups.coordinates.lanes(block, word, lane) for lane in range(0, BLOCK, LANES)]
    return [(half, queries[row, word]) for row in rows for half in halves]


@formula
def _add_word(
    sums: tuple[Value, ...],
    queries: Memory,
    rows: tuple[Value, ...],
    groups: Groups,
    block: Value,
    word: Value,
) -> tuple[Value, ...]:
    def add(so_far: Value, a: Value, b: Value) -> Value:
        if a.element == FLOAT:
            return so_far + term(a - b, groups.manhattan)
        return (add_short_products if groups.rounding.corner is None else add_byte_products)(so_far, a, b)

    pairs = _pairs(queries, rows, groups, block, word)
    return tuple(add(so_far, *pair) for so_far, pair in zip(sums, pairs, strict=True))


@formula
def _distances(sums: Any, queries: Memory, rows: Any, groups: Groups, block: Value, last: Value) -> Any:
    if sums[0].element == FLOAT:
        return sums
    norms = _pairs(queries, rows, groups, block, last)
    pairs = zip(sums, norms, strict=True)
    if groups.rounding.corner is None:
        return tuple(a + b - 2 * products for products, (a, b) in pairs)
    return tuple(a + b - 2 * byte_products(products) & BYTE_SQUARES - 1 for products, (a, b) in pairs)


@formula
def _store(sums: tuple[Value, ...], tile: Memory, column: Value) -> None:
    for i, lanes in enumerate(sums):
        row, lane = divmod(i * LANES, BLOCK)
        tile[column + row * STRETCH + lane] = lanes.to(FLOAT)


@kernel
def visit(queries: Any, groups: Groups, visits: Any, top_k: TopK, tile: Any, last: bool) -> None:
    """For each of `visits`, `group << 32 | row`, offer that group's points to that row of `queries`.

    Consecutive visits to one group share its loads. After the `last` visits the buffers are closed.
    """
    start, words = 0, _feature_words(queries, queries.shape[1])
    while start < len(visits):
        group, end = visits[start] >> 32, start + 1
        while end < len(visits) and end < start + _TILE and visits[end] >> 32 == group:
            end += 1
        rows = _tile_rows(visits, start, end)
        for offset in range(0, groups.sizes[group], STRETCH):
            first, size = groups.starts[group] + offset, minimum(groups.sizes[group] - offset, STRETCH)
            for column in range(0, size, BLOCK):
                sums, block = _zeros(queries), (first + column) // BLOCK
                for word in range(words):
                    sums = _add_word(sums, queries, rows, groups, block, word)
                _store(_distances(sums, queries, rows, groups, block, words), tile, column)
            for i in range(end - start):
                offer(top_k, visits[start + i] & _ROW, tile, i * STRETCH, groups.numbers, first, size)
        start = end
    if last:
        close(top_k)
