"""Keeping the k nearest of the candidates that each row is offered.

A candidate is one 64-bit key: the 32 bits of its distance above its point number. Distances are not negative,
so keys sort by distance and then by number, and the k smallest do not depend on the order of offer.
"""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import subroutine
from tsnewidget.engine.jit.simd import LANES, Memory, Value, bits, formula, lowest_bit
from tsnewidget.engine.jit.simd.operations import count_bits, splat_wide
from tsnewidget.engine.jit.simd.values import INT32, INT64

#: Candidates are tested this many at a time, so an array of them must be readable up to a multiple of it.
OFFER = 64
#: The key of no candidate. It sorts last.
EMPTY = np.iinfo(np.int64).max
#: The point number of a row that is not one of the points.
NEW_ROW = -1

_INFINITY = 0x7F800000


class TopK(NamedTuple):
    keys: Any  # (rows, a little over capacity), in no order
    counts: Any  # (rows,) keys in use
    limits: Any  # (rows,) bits of a distance beyond which no candidate can be among the k nearest
    own: Any  # (rows,) each row's own point number, which it never lists
    k: int
    kept: int  # trimming leaves between k and this many: stopping near k is far cheaper than reaching it
    capacity: int  # a buffer that grows beyond this is trimmed


def empty_top_k(own: np.ndarray, k: int, eager: bool = False) -> TopK:
    """`eager` buffers are trimmed often, for a search that prunes by their limits."""
    kept = k + max(k // 3, 2)
    capacity = kept if eager else 2 * kept
    return TopK(
        keys=np.empty((len(own), capacity + OFFER + LANES), np.int64),
        counts=np.zeros(len(own), np.int32),
        limits=np.full(len(own), _INFINITY, np.int32),
        own=own,
        k=k,
        kept=kept,
        capacity=capacity,
    )


def new_rows(count: int) -> np.ndarray:
    return np.full(count, NEW_ROW, np.int32)


def ranked(top_k: TopK) -> np.ndarray:
    """The k smallest keys of each row, in order, once `close` has seen the row."""
    keys = top_k.keys[:, : top_k.kept]
    keys.sort(axis=1)
    return keys[:, : top_k.k]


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
def _count_up_to(keys: Memory, row: Value, start: Value, pivot: Value) -> Value:
    return count_bits(bits(keys.lanes(row, start) <= splat_wide(pivot)))


@formula
def _blank(keys: Memory, row: Value, start: Value) -> None:
    keys[row, start] = splat_wide(Value(INT64(EMPTY)))


@subroutine
def trim(top_k: TopK, row: int) -> None:
    """Lower a row's limit to a key that has between `k` and `kept` keys up to it, and drop the others.

    This is quickselect, except that it counts the keys below each pivot and moves them only once.
    """
    keys, count = top_k.keys, top_k.counts[row]
    _blank(keys, row, count)
    too_low, too_high, pivot, place, below = -1, EMPTY, 0, 0, 0
    while not top_k.k <= below <= top_k.kept:
        # A prime stride reaches every key, in an order that sorted input cannot exploit.
        place += 2_147_483_647
        pivot = keys[row, np.uint64(place) % np.uint64(count)]
        if too_low < pivot < too_high:
            below = 0
            for start in range(0, count, LANES):
                below += _count_up_to(keys, row, start, pivot)
            if below < top_k.k:
                too_low = pivot
            else:
                too_high = pivot
    filled = 0
    for place in range(count):
        key = keys[row, place]
        keys[row, np.uint64(filled)] = key
        filled += key <= pivot
    top_k.counts[row] = filled
    top_k.limits[row] = pivot >> 32


@subroutine
def offer(top_k: TopK, row: int, distances: Any, start: int, numbers: Any, first: int, size: int) -> None:
    """Offer a row the `size` points `numbers[first:]`, whose distances are `distances[start:]`."""
    own = top_k.own[row]
    for offset in range(0, size, OFFER):
        mask = _within(distances, start + offset, top_k.limits[row])
        if size - offset < OFFER:
            mask &= (1 << (size - offset)) - 1
        if mask:
            count = np.int64(top_k.counts[row])
            while mask:
                place = offset + lowest_bit(mask)
                mask &= mask - 1
                number = numbers[np.uint64(first + place)]
                top_k.keys[row, np.uint64(count)] = key_of(distances[np.uint64(start + place)], number)
                count += number != own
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
            _blank(top_k.keys, row, start)
