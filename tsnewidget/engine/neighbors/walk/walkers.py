"""Measuring the points that a walk meets: by a kernel if they are rows of words, or else by any function."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import FLOAT, INT64, LANES, Memory, Value, aligned, formula, splat
from tsnewidget.engine.jit.simd.operations import totals
from tsnewidget.engine.jit.simd.small_integers import add_byte_squares, add_shared_bits, add_short_squares
from tsnewidget.engine.metrics import bit_distance
from tsnewidget.engine.neighbors.dense.distances import term
from tsnewidget.engine.neighbors.dense.groups import Groups
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.top_k import TopK, close
from tsnewidget.engine.neighbors.walk.trail import Trail, advance
from tsnewidget.engine.threads import Threads

# Points measured at once, and how far ahead they are fetched.
_TOGETHER, _AHEAD = 8, 16


class Bits(NamedTuple):
    set_bits: Any  # (points,)
    formula: tuple[float, float, float]


def word_rows(
    encode: Callable[[np.ndarray], np.ndarray], order: np.ndarray, threads: Threads, report: Report
) -> np.ndarray:
    """The words that `encode` gives for the points in `order`, filled up with zeros to whole vectors."""
    sample = encode(order[:1])
    words, step = sample.shape[1], 2**15 // sample.shape[1] + 1
    rows = aligned((len(order), words + -words % LANES), sample.dtype)

    def copy(first: int) -> None:
        rows[first : first + step, :words] = encode(order[first : first + step])

    threads.map(copy, range(0, len(order), step), report)
    return rows


@formula
def _some_met(trail: Trail, first: Value) -> tuple[Value, ...]:
    return tuple(trail.met[first + i].to(INT64) for i in range(_TOGETHER))


@formula
def _zeros(rows: Memory) -> tuple[Value, ...]:
    return (splat(0).to(rows[0, 0].element),) * _TOGETHER


@formula
def _add_words(sums: Any, rows: Memory, kind: Groups | Bits, own: Value, others: Any, word: Value) -> Any:
    def add(so_far: Value, a: Value, b: Value) -> Value:
        if isinstance(kind, Bits):
            return add_shared_bits(so_far, a, b)
        if a.element == FLOAT:
            return so_far + term(a - b, kind.manhattan)
        return (add_short_squares if kind.rounding.corner is None else add_byte_squares)(so_far, a, b)

    pairs = zip(sums, others, strict=True)
    return tuple(add(so_far, rows.lanes(own, word), rows.lanes(other, word)) for so_far, other in pairs)


@formula
def _prefetch(rows: Memory, words: Value, points: Any, word: Value) -> None:
    for point in points:
        rows.prefetch(point * words + word)


@formula
def _store(sums: Any, kind: Groups | Bits, own: Value, others: Any, trail: Trail, first: Value) -> None:
    lanes = totals(sums)
    if isinstance(kind, Bits):
        (counts,) = kind.set_bits.gather(2 * others, 1)
        lanes = bit_distance(counts + kind.set_bits[own] - 2 * lanes, lanes, kind.formula)
    trail.distances[first] = lanes


@kernel
def walk_words(rows: Any, kind: Groups | Bits, trail: Trail, top_k: TopK) -> None:
    """A `Walker`, given `word_rows` and what they are. Of groups it reads only how they are measured."""
    words = rows.shape[1]
    for row in range(len(top_k.own)):
        start, end = advance(trail, top_k, row)
        while start < end:
            for first in range(start - _AHEAD, end, _TOGETHER):
                if first + _AHEAD < end:
                    for word in range(0, words, LANES):
                        _prefetch(rows, words, _some_met(trail, first + _AHEAD), word)
                if first >= start:
                    sums, others = _zeros(rows), _some_met(trail, first)
                    for word in range(0, words, LANES):
                        sums = _add_words(sums, rows, kind, top_k.own[row], others, word)
                    _store(sums, kind, top_k.own[row], others, trail, first)
            start, end = advance(trail, top_k, row)
    close(top_k)


def walk_by(measure: Callable[[int, np.ndarray], np.ndarray], trail: Trail, top_k: TopK) -> None:
    """A `Walker`, given a function for the distances from one point to others."""
    # Looked up once, since finding the types of the arguments takes longer than a step.
    step = _step.compile((numba.typeof(trail), numba.typeof(top_k), numba.int64))
    for row, own in enumerate(top_k.own.tolist()):
        while (span := slice(*step(trail, top_k, row))).stop:
            trail.distances[span] = measure(own, trail.met[span])


@kernel
def _step(trail: Trail, top_k: TopK, row: int) -> tuple[int, int]:
    start, end = advance(trail, top_k, row)
    if not end and row == len(top_k.own) - 1:
        close(top_k)
    return start, end
