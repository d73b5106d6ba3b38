"""Visiting the blocks of a Dask array where they are, so that only the small results travel."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tsnewidget.engine.blocks import Blocks, applied
from tsnewidget.engine.threads import Progress, Threads, serial_blas, silent
from tsnewidget.inputs.conversion import is_dask

_VALUES_PER_TASK = 2**22
_WAVE = 32  # tasks whose results are held at once


def blocks_of(matrix: Any, threads: Threads, progress: Progress = silent) -> Blocks:
    return (DaskBlocks if is_dask(matrix) else Blocks)(matrix, threads, progress)


class DaskBlocks(Blocks):
    """The same blocks as those of the array in memory, whatever its chunks, and so the same bits."""

    def map(self, function: Callable[[Any], Any], height: int) -> Iterator[Any]:
        import dask

        per_task = height * max(1, _VALUES_PER_TASK // (height * self.matrix.shape[1]))
        chunks = self.matrix.rechunk((per_task, -1), method="tasks").to_delayed().ravel()
        visit = dask.delayed(functools.partial(_visit, (*self.steps, function), height), traverse=False)
        for first in range(0, len(chunks), _WAVE):
            self.progress("reducing", first / len(chunks))
            for results in dask.compute(*map(visit, chunks[first : first + _WAVE])):
                yield from results

    def stack(self, function: Callable[[Any], np.ndarray], height: int, width: int) -> np.ndarray:
        stacked = np.empty((len(self), width), np.float32)
        for number, result in enumerate(self.map(function, height)):
            stacked[number * height : (number + 1) * height] = result
        return stacked


def _visit(steps: tuple[Callable[[Any], Any], ...], height: int, chunk: Any) -> list[Any]:
    with serial_blas():
        return [applied(steps, chunk[start : start + height]) for start in range(0, chunk.shape[0], height)]
