"""Picking candidates by coordinates of 7 or 16 bits, which is faster, and then measuring them truly."""

import math
from typing import Any

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import (
    LANES,
    Memory,
    Value,
    formula,
    lane_numbers,
    minimum,
    prefetch,
    total,
    where,
)
from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.distances import BYTE_SQUARES
from tsnewidget.engine.neighbors.dense.groups import Rounding, Space
from tsnewidget.engine.neighbors.finder import Finder, Report, find_all, portion
from tsnewidget.engine.neighbors.top_k import key_of, least_keys
from tsnewidget.engine.threads import Threads

# Within this radius, coordinates fit 16 bits and squared distances 31.
_RADIUS = 16_000
# With a typical difference of this many steps, rounding moves a neighbour by a few ranks at most.
_STEPS = 32
# In 7 bits fewer must do. Their errors even out over this many features, and fewer need more steps.
_BYTE_STEPS, _BYTE_FEATURES = 3, 512
# The usual steps from the k-th nearest to the 2k-th. With fewer, as in noise, the spares are too few.
_BYTE_GAP = 2
# The steps by which a new row may lie outside the bytes' range. Rounding moves it as far.
_MOST_CLIPPED = 4
# Searching this share of the points again, among themselves, costs less than finer rounding for all.
_BLURRED = 0.05
_SAMPLE = 256
# Candidates measured at once, so that their loads and sums overlap.
_TOGETHER = 6


def is_worth_rounding(space: Space) -> bool:
    """Whether rounding saves more than measuring the candidates again costs."""
    count, features = space.points.shape
    return space.metric == "euclidean" and features >= 32 and count >= max(3e6 / features, 4 * _SAMPLE)


def rounded(space: Space, k: int, threads: Threads, report: Report) -> Space:
    """The space with the coarsest rounding that blurs the `k` nearest of only a few points, if any does."""
    points, step = space.points, 2**17 // space.points.shape[1] + 1

    def extent(start: int) -> tuple[np.ndarray, np.ndarray, float]:
        rows = points[start : start + step]
        return rows.min(axis=0), rows.max(axis=0), np.einsum("ij,ij->i", rows, rows).max()

    extents = threads.map(extent, range(0, len(points), step), portion(report, 0, 0.5))
    least, greatest, squares = map(np.array, zip(*extents, strict=True))
    corner, radius = least.min(axis=0), math.sqrt(squares.max())
    # Rounding moves a point by at most half a step in each feature.
    byte_radius = max(math.sqrt(BYTE_SQUARES - 1) - math.sqrt(len(corner)), 1) / 2
    roundings = [
        Rounding(min(127 / float((greatest - corner).max()), byte_radius / radius), corner),
        Rounding(_RADIUS / radius),
    ]
    # The nearest of one point in k lies about as far as the k-th nearest of all.
    chosen = np.random.default_rng(0).choice(len(points), _SAMPLE + len(points) // k, replace=False)
    few = Space(points[chosen], space.metric)
    finder = BruteForce(in_stretches(few, np.arange(len(chosen)), threads), 2)
    sample = np.arange(_SAMPLE, dtype=np.int32)
    _, distances = find_all(finder, few.points, sample, sample, threads, portion(report, 0.5, 1))
    is_crowded = np.median(np.diff(np.sqrt(distances))) * roundings[0].scale < _BYTE_GAP
    spaces = (space._replace(rounding=rounding) for rounding in roundings[int(is_crowded) :])
    return next((each for each in spaces if unresolved(each, distances[:, :1]).mean() <= _BLURRED), space)


def can_round(rows: np.ndarray, rounding: Rounding) -> np.ndarray:
    """Which new rows lie within the range that was made for the points, or hardly beyond it."""
    scale, corner = rounding
    with np.errstate(over="ignore"):
        radii = scale * np.sqrt(np.einsum("ij,ij->i", rows, rows))
        if corner is None:
            return radii <= 2**14
        beyond = rows - rows.clip(corner, corner + 127 / scale)
        clipped = scale * np.sqrt(np.einsum("ij,ij->i", beyond, beyond))
    return (radii < math.sqrt(BYTE_SQUARES) / 2) & (clipped <= _MOST_CLIPPED)


def unresolved(space: Space, distances: np.ndarray) -> np.ndarray:
    """Which rows have all their neighbours, at these squared distances, too near for rounding to rank."""
    corner, features = space.rounding.corner, space.points.shape[1]
    least = _STEPS**2 * features if corner is None else _BYTE_STEPS**2 * max(features, _BYTE_FEATURES)
    return distances[:, -1] < least / space.unit


def with_spares(space: Space, k: int) -> int:
    """How many candidates to pick for `k` neighbours."""
    return min(k + k // 8, len(space.points) - 1) if space.rounding.scale else k


class Reranked:
    """The `k` truly nearest of the candidates that a search of rounded points picks."""

    def __init__(self, picker: Finder, points: np.ndarray, k: int) -> None:
        self._picker, self._points, self.k = picker, points, k
        self.batch, self.work = picker.batch, picker.work + 4.0 * picker.k * points.shape[1]

    def find(self, rows: np.ndarray, own: np.ndarray) -> np.ndarray:
        keys = self._picker.find(rows, own).copy()
        _rerank(rows, self._points, keys)
        return least_keys(keys, own, self.k)


@formula
def _places(first: Value, count: Value) -> tuple[Value, ...]:
    return tuple(minimum(first + i, count - 1) for i in range(_TOGETHER))


@formula
def _numbers(keys: Memory, row: Value, places: tuple[Value, ...]) -> tuple[Value, ...]:
    return tuple(keys[row, place] & 0x7FFFFFFF for place in places)


@formula
def _add_squares(sums: Any, rows: Memory, row: Value, points: Memory, numbers: Any, start: Value) -> Any:
    """Add the squared differences of the 16 features from `start` on."""
    differences = [rows.lanes(row, start) - points.lanes(number, start) for number in numbers]
    return tuple(so_far + lanes * lanes for so_far, lanes in zip(sums, differences, strict=True))


@formula
def _last_squares(rows: Memory, row: Value, points: Memory, numbers: Any, features: Value) -> Any:
    """Those of the last features, which the whole vectors from feature 0 on do not reach."""
    squares = _add_squares([0.0] * _TOGETHER, rows, row, points, numbers, features - LANES)
    return tuple(where(lane_numbers() >= (-features & (LANES - 1)), lanes, 0.0) for lanes in squares)


@formula
def _store(keys: Memory, row: Value, places: Any, numbers: Any, sums: Any) -> None:
    for place, number, lanes in zip(places, numbers, sums, strict=True):
        keys[row, place] = key_of(total(lanes), number)


@kernel
def _rerank(rows: Any, points: Any, keys: Any) -> None:
    """Put the true squared distance into each of `keys` (rows, candidates). Needs 16 features or more."""
    features = rows.shape[1]
    for row in range(len(keys)):
        for first in range(0, keys.shape[1], _TOGETHER):
            places = _places(first, keys.shape[1])
            numbers = _numbers(keys, row, places)
            for ahead in _numbers(keys, row, _places(first + _TOGETHER, keys.shape[1])):
                for start in range(0, features, LANES):
                    prefetch(points, ahead * features + start)
            sums = _last_squares(rows, row, points, numbers, features)
            for start in range(0, features - LANES, LANES):
                sums = _add_squares(sums, rows, row, points, numbers, start)
            _store(keys, row, places, numbers, sums)
