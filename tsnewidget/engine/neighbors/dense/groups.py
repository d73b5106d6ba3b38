"""Dense points, laid out so that one vector holds one feature of many of them."""

from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.jit.simd import LANES, aligned
from tsnewidget.engine.neighbors.finder import Report
from tsnewidget.engine.neighbors.top_k import OFFER
from tsnewidget.engine.threads import Threads

#: Points to a block.
BLOCK = 2 * LANES


class Rounding(NamedTuple):
    """How coordinates become integers: see `quantization`."""

    scale: float  # steps to a unit, or 0 if they stay floats
    #: With None they take 16 bits. Otherwise 7, counted from this point, which has each feature's least.
    corner: Any = None


EXACT = Rounding(0.0)


class Space(NamedTuple):
    """Dense points, and how to measure between them."""

    points: np.ndarray
    metric: str
    rounding: Rounding = EXACT

    @property
    def unit(self) -> float:
        """What a true distance of 1 measures here."""
        return self.rounding.scale**2 or 1.0

    @property
    def kind(self) -> tuple[str, bool, bool]:
        """Spaces of one kind share their compiled kernels."""
        return self.metric, bool(self.rounding.scale), self.rounding.corner is None


class Groups(NamedTuple):
    """Points in groups, each group starting a new block."""

    coordinates: Any  # (blocks, words, BLOCK), as `encoded` gives them
    numbers: Any  # (blocks · BLOCK,) the point in each place
    starts: Any  # (groups,) a group's first place
    sizes: Any  # (groups,)
    of_point: Any  # (points,) the group of each point
    rounding: Rounding
    manhattan: bool | None  # None for Euclidean: a type of its own, so that each metric compiles apart


def encoded(rows: np.ndarray, rounding: Rounding) -> np.ndarray:
    """Rows as 32-bit words: a float each, or else two or four integers each, and then Σ x²."""
    if not rounding.scale:
        return rows
    features, in_bytes = rows.shape[-1], rounding.corner is not None
    flat, origin = rows.reshape(-1, features), rounding.corner if in_bytes else np.zeros(features, np.float32)
    words = np.zeros((len(flat), -(-features // (4 if in_bytes else 2)) + 1), np.int32)
    integers, limits = (
        (words.view(np.int8), (0, 127)) if in_bytes else (words.view(np.int16), (-32767, 32767))
    )
    _encode(flat, origin, np.float32(rounding.scale), np.array(limits, np.float32), integers, words)
    return words.reshape(*rows.shape[:-1], -1)


@kernel
def _encode(rows: Any, origin: Any, scale: Any, limits: Any, integers: Any, words: Any) -> None:
    least, most = limits[0], limits[1]
    for row in range(len(rows)):
        norm = np.int32(0)
        for feature in range(len(origin)):
            steps = np.int32(np.rint(min(max((rows[row, feature] - origin[feature]) * scale, least), most)))
            integers[row, feature] = steps
            norm = np.int32(norm + np.int32(steps * steps))
        words[row, words.shape[1] - 1] = norm


def lay_out(
    space: Space, order: np.ndarray, sizes: np.ndarray, threads: Threads, report: Report | None = None
) -> Groups:
    """The points in the given order, cut into groups of the given sizes."""
    gaps = -sizes % BLOCK
    starts = np.cumsum(sizes + gaps) - (sizes + gaps)
    group = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    numbers = np.zeros(((len(order) + gaps.sum()) // BLOCK, BLOCK), np.int32)
    numbers.ravel()[np.arange(len(order)) + (np.cumsum(gaps) - gaps)[group]] = order
    of_point = np.zeros(len(space.points), np.int32)
    of_point[order] = group

    words = encoded(space.points[0], space.rounding)
    coordinates = aligned((len(numbers), len(words), BLOCK), words.dtype)
    step = max(1, 2**12 // space.points.shape[1])

    def copy(start: int) -> None:
        rows = space.points.take(numbers[start : start + step], axis=0)
        coordinates[start : start + step] = encoded(rows, space.rounding).swapaxes(1, 2)

    threads.map(copy, range(0, len(numbers), step), report)
    manhattan = space.metric == "manhattan" or None
    return Groups(
        coordinates, np.pad(numbers.ravel(), (0, OFFER)), starts, sizes, of_point, space.rounding, manhattan
    )


def even_sizes(count: int, size: int) -> np.ndarray:
    """Groups of `size`, and one of what remains."""
    return np.diff(np.arange(0, count, size), append=count)
