"""Dense points, laid out so that one vector holds one feature of many of them."""

import math
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.simd import LANES
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.top_k import OFFER
from tsnewidget.engine.threads import Threads

#: Points to a block.
BLOCK = 2 * LANES


class Space(NamedTuple):
    """Dense points, and how to measure between them."""

    points: np.ndarray
    metric: str
    #: If not 0, coordinates are multiplied by this and rounded to 16-bit integers: see `quantization`.
    scale: float = 0.0


class Groups(NamedTuple):
    """Points in groups, each group starting a new block."""

    coordinates: Any  # (blocks, words, BLOCK), as `encoded` gives them
    numbers: Any  # (blocks · BLOCK,) the point in each place
    starts: Any  # (groups,) a group's first place
    sizes: Any  # (groups,)
    of_point: Any  # (points,) the group of each point
    scale: float
    manhattan: bool | None  # None for Euclidean: a type of its own, so that each metric compiles apart


def encoded(rows: np.ndarray, scale: float) -> np.ndarray:
    """Rows as 32-bit words: a float each, or with a scale a pair of integers each, and then Σ x²."""
    if not scale:
        return rows
    features = rows.shape[-1]
    pairs = np.zeros((*rows.shape[:-1], features + features % 2 + 2), np.int16)
    scaled = rows * np.float32(scale)
    pairs[..., :features] = np.rint(scaled, out=scaled)
    words, wide = pairs.view(np.int32), pairs.astype(np.int32)
    words[..., -1] = np.einsum("...i,...i->...", wide, wide)
    return words


def lay_out(
    space: Space, order: np.ndarray, sizes: np.ndarray, threads: Threads, report: Report | None = None
) -> Groups:
    """The points in the given order, cut into groups of the given sizes."""
    gaps = -sizes % BLOCK
    starts = np.cumsum(sizes + gaps) - (sizes + gaps)
    group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    numbers = np.zeros(((len(order) + gaps.sum()) // BLOCK, BLOCK), np.int32)
    numbers.ravel()[np.arange(len(order)) + (np.cumsum(gaps) - gaps)[group]] = order
    of_point = np.empty_like(group)
    of_point[order] = group

    words = encoded(space.points[0], space.scale)
    coordinates = aligned((len(numbers), len(words), BLOCK), words.dtype)
    step = max(1, 2**12 // space.points.shape[1])

    def copy(start: int) -> None:
        rows = space.points.take(numbers[start : start + step], axis=0)
        coordinates[start : start + step] = encoded(rows, space.scale).swapaxes(1, 2)

    threads.map(copy, range(0, len(numbers), step), report)
    manhattan = space.metric == "manhattan" or None
    return Groups(
        coordinates, np.pad(numbers.ravel(), (0, OFFER)), starts, sizes, of_point, space.scale, manhattan
    )


def even_sizes(count: int, size: int) -> np.ndarray:
    """Groups of `size`, and one of what remains."""
    return np.diff(np.arange(0, count, size), append=count)


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An array of words that starts on a cache line: a vector that straddles two takes two loads."""
    words = np.empty(math.prod(shape) + LANES, dtype)
    skip = -words.ctypes.data // 4 % LANES
    return words[skip : skip - LANES].reshape(shape)
