"""Visiting a matrix a block of rows at a time, so that no pass needs a copy of the whole."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from tsnewidget.engine.threads import Progress, Threads, silent

_CACHED_VALUES = 2**17  # a block of float64 that stays in a core's cache


def strided_rows(n_rows: int, count: int) -> np.ndarray:
    """At most `count` row numbers, spread over all the rows.

    The steps follow the golden ratio, which cannot fall in step with a period in the data.
    """
    if n_rows <= count:
        return np.arange(n_rows)
    return np.unique((np.arange(count) * 0.6180339887498949 % 1 * n_rows).astype(np.intp))


def cached_height(width: int) -> int:
    """How many rows of this width make a block that stays in cache."""
    return max(1, _CACHED_VALUES // max(1, width))


def applied(steps: Iterable[Callable[[Any], Any]], block: Any) -> Any:
    for step in steps:
        block = step(block)
    return block


@dataclasses.dataclass(frozen=True)
class Blocks:
    """The rows of a matrix. Their division into blocks never depends on the threads."""

    matrix: Any
    threads: Threads
    progress: Progress = silent
    #: Applied in turn to each block before it is used.
    steps: tuple[Callable[[Any], Any], ...] = ()
    #: The rows to visit, if not all of them once each.
    rows: np.ndarray | None = None

    def __len__(self) -> int:
        return self.matrix.shape[0] if self.rows is None else len(self.rows)

    def through(self, step: Callable[[Any], Any]) -> Self:
        return dataclasses.replace(self, steps=(*self.steps, step))

    def take(self, where: slice | np.ndarray) -> Any:
        return applied(self.steps, self.matrix[where if self.rows is None else self.rows[where]])

    def map(self, function: Callable[[Any], Any], height: int) -> Iterator[Any]:
        """`function` of each block of `height` rows, in order."""
        slices, wave = self._slices(height), 4 * self.threads.count  # a wave's results are held at once
        for first in range(0, len(slices), wave):
            self.progress("reducing", first / len(slices))
            yield from self.threads.map(
                lambda where: function(self.take(where)), slices[first : first + wave]
            )

    def stack(self, function: Callable[[Any], np.ndarray], height: int, width: int) -> np.ndarray:
        """The results of `function`, a row for each row, in one float32 matrix."""
        stacked = np.empty((len(self), width), np.float32)

        def fill(where: slice) -> None:
            stacked[where] = function(self.take(where))

        self.threads.map(fill, self._slices(height), lambda fraction: self.progress("reducing", fraction))
        return stacked

    def _slices(self, height: int) -> list[slice]:
        return [slice(start, start + height) for start in range(0, len(self), height)]
