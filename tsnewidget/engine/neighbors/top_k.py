"""Keeping the k nearest of the candidates that each row is offered.

A candidate is one 64-bit key: the 32 bits of its distance above its point number. Distances are not negative,
so keys sort by distance, and the k smallest do not depend on the order of offer.

While keys are compared, each row shuffles the numbers in a way of its own. Otherwise rows with many points
at one distance would list the same few, and the map would gather them around those.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel, subroutine
from tsnewidget.engine.jit.simd import (
    LANES,
    Memory,
    Value,
    bits,
    formula,
    lowest_bit,
    maximum,
    minimum,
    where,
)
from tsnewidget.engine.jit.simd.compress import compress_store
from tsnewidget.engine.jit.simd.operations import count_bits, splat_wide
from tsnewidget.engine.jit.simd.values import HAS_AVX512, INT32, INT64

#: Candidates are tested this many at a time, so their arrays must be readable up to a multiple of it.
OFFER = 64
#: The key of no candidate. It sorts last.
EMPTY = np.iinfo(np.int64).max
#: The point number of a row that is not one of the points.
NEW_ROW = -1

_INFINITY, _NUMBER = 0x7F800000, 0x7FFFFFFF
# Multiplying by these spreads consecutive numbers evenly over 31 bits.
_BY_POINT, _BY_ROW = 0x4F1BBCDD, 0x3504F335
_UNDO = pow(_BY_POINT, -1, 2**31)


class TopK(NamedTuple):
    keys: Any  # (rows, a little over capacity), in no order
    counts: Any  # (rows,) keys in use
    limits: Any  # (rows,) bits of a distance beyond which no candidate can be among the k nearest
    accepted: Any  # (rows,) how many candidates have been within the limit
    own: Any  # (rows,) each row's own point number, which it never lists
    k: int
    kept: int  # trimming leaves between k and this many: stopping near k is far cheaper than reaching it
    capacity: int  # a buffer that grows beyond this is trimmed


def empty_top_k(own: np.ndarray, k: int, eager: bool = False) -> TopK:
    """`eager` buffers are trimmed often, for a search that prunes by their limits."""
    kept = k + max(k // 6, 2)
    capacity = kept if eager else 2 * kept
    return TopK(
        keys=np.empty((len(own), capacity + OFFER + LANES), np.int64),
        counts=np.zeros(len(own), np.int32),
        limits=np.full(len(own), _INFINITY, np.int32),
        accepted=np.zeros(len(own), np.int32),
        own=own,
        k=k,
        kept=kept,
        capacity=capacity,
    )


def new_rows(count: int) -> np.ndarray:
    return np.full(count, NEW_ROW, np.int32)


def ranked(top_k: TopK) -> np.ndarray:
    """The k smallest keys of each row, in order, once `close` has seen the row."""
    top_k.keys[:, : top_k.kept].sort(axis=1)
    _renumber(top_k.keys, top_k.own, top_k.k, False)
    return top_k.keys[:, : top_k.k]


def least_keys(keys: np.ndarray, own: np.ndarray, k: int) -> np.ndarray:
    """The k smallest of each row, in order. `keys` is overwritten."""
    _renumber(keys, own, keys.shape[1], True)
    if keys.shape[1] > 2 * k:
        keys.partition(k - 1, axis=1)
    keys[:, : 2 * k].sort(axis=1)
    _renumber(keys, own, k, False)
    return keys[:, :k]


@formula
def _shuffled(number: Value, own: Value) -> Value:
    return number * _BY_POINT + own * _BY_ROW & _NUMBER


@formula
def point_of(key: Value, own: Value) -> Value:
    """The number in one of the keys of a `TopK`."""
    return (key - own * _BY_ROW) * _UNDO & _NUMBER


@kernel
def _renumber(keys: Any, own: Any, count: int, shuffle: bool) -> None:
    for row in range(len(own)):
        for place in range(count):
            key = keys[row, place]
            number = _shuffled(key, own[row]) if shuffle else point_of(key, own[row])
            keys[row, place] = key if key == EMPTY else key & ~_NUMBER | number


def pack(distances: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return distances.view(np.int32).astype(np.int64) << 32 | numbers


def numbers_of(keys: np.ndarray) -> np.ndarray:
    return keys.view(np.int32)[..., 0::2]


def distances_of(keys: np.ndarray) -> np.ndarray:
    return keys.view(np.float32)[..., 1::2]


@formula
def _within(distances: Memory, start: Value, limit: Value) -> Value:
    """Bit i says whether `distances[start + i]` is within the limit."""
    mask: Any = 0
    for offset in range(0, OFFER, LANES):
        mask = bits(distances.lanes(start + offset).view(INT32) <= limit) << offset | mask
    return mask


@formula
def key_of(distance: Value, number: Value) -> Value:
    return distance.view(INT32).to(INT64) << 32 | number


@formula
def _append(keys: Memory, row: Value, count: Value, offered: tuple[Any, ...], mask: Value) -> Value:
    """Append those of `OFFER` candidates that `mask` chooses, but for the row's own point."""
    distances, start, numbers, first, own = offered
    for offset in range(0, OFFER, LANES):
        number, distance = numbers.lanes(first + offset), distances.lanes(start + offset)
        lanes = distance.view(INT32).to(INT64) << splat_wide(Value(INT64(32))) | _shuffled(number, own).to(
            INT64
        )
        count = compress_store(keys, row, count, lanes, mask >> offset & ~bits(number.equals(own)))
    return count


@formula
def _up_to(keys: Memory, row: Value, start: Value, pivot: Value) -> Value:
    return bits(keys.lanes(row, start) <= splat_wide(pivot))


@formula
def _keep_up_to(keys: Memory, row: Value, start: Value, pivot: Value, filled: Value) -> Value:
    return compress_store(keys, row, filled, keys.lanes(row, start), _up_to(keys, row, start, pivot))


@formula
def _fill(keys: Memory, row: Value, start: Value, key: Value) -> None:
    keys[row, start] = splat_wide(key)


@formula
def _widen(bounds: tuple[Value, Value], keys: Memory, row: Value, start: Value) -> tuple[Value, Value]:
    return minimum(bounds[0], keys.lanes(row, start)), maximum(bounds[1], keys.lanes(row, start))


@formula
def _extremes(bounds: tuple[Value, Value]) -> tuple[Value, Value]:
    least, greatest = ([lanes[lane] for lane in range(LANES)] for lanes in bounds)
    return functools.reduce(minimum, least), functools.reduce(maximum, greatest)


@subroutine
def pivot(top_k: TopK, row: int, fewest: int, most: int) -> int:
    """Bisect for a key that has between `fewest` and `most` of a row's keys up to it, if it has more."""
    keys, count = top_k.keys, top_k.counts[row]
    if count <= most:
        return EMPTY
    _fill(keys, row, count, keys[row, 0])
    bounds = splat_wide(EMPTY), splat_wide(0)
    for start in range(0, count, LANES):
        bounds = _widen(bounds, keys, row, start)
    low, high = _extremes(bounds)
    _fill(keys, row, count, EMPTY)
    middle, below = 0, 0
    while not fewest <= below <= most:
        middle, below = low + (high - low >> 1), 0
        for start in range(0, count, LANES):
            below += count_bits(_up_to(keys, row, start, middle))
        low, high = where(below < fewest, middle + 1, low), where(below < fewest, high, middle)
    return middle


@subroutine
def trim(top_k: TopK, row: int) -> None:
    """Keep between `k` and `kept` of a row's keys, which must be more, and lower its limit."""
    keys, count, last = top_k.keys, top_k.counts[row], pivot(top_k, row, top_k.k, top_k.kept)
    filled = 0
    for start in range(0, count, LANES):
        filled = _keep_up_to(keys, row, start, last, filled)
    top_k.counts[row] = filled
    top_k.limits[row] = last >> 32


@subroutine
def offer(top_k: TopK, row: int, distances: Any, start: int, numbers: Any, first: int, size: int) -> None:
    """Offer a row the `size` points `numbers[first:]`, whose distances are `distances[start:]`."""
    own = top_k.own[row]
    for offset in range(0, size, OFFER):
        mask = _within(distances, start + offset, top_k.limits[row])
        mask &= -1 if size - offset >= OFFER else (1 << (size - offset)) - 1
        if mask:
            count = np.int64(top_k.counts[row])
            if HAS_AVX512:
                count = _append(
                    top_k.keys, row, count, (distances, start + offset, numbers, first + offset, own), mask
                )
            else:
                while mask:
                    place = offset + lowest_bit(mask)
                    mask &= mask - 1
                    number = numbers[np.uint64(first + place)]
                    top_k.keys[row, np.uint64(count)] = key_of(
                        distances[np.uint64(start + place)], _shuffled(number, own)
                    )
                    count += number != own
            top_k.accepted[row] += count - top_k.counts[row]
            top_k.counts[row] = count
            if count > top_k.capacity:
                trim(top_k, row)


@subroutine
def close(top_k: TopK) -> None:
    """Leave each row's nearest in its first `kept` places, for `ranked`."""
    for row in range(len(top_k.counts)):
        if top_k.counts[row] > top_k.kept:
            trim(top_k, row)
        for start in range(top_k.counts[row], top_k.kept, LANES):
            _fill(top_k.keys, row, start, EMPTY)
