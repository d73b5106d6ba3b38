"""New rows in any form, placed in a map: at once, or lazily for a Dask array."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.placement import Placement
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.inputs import Reader
from tsnewidget.inputs.conversion import is_dask
from tsnewidget.inputs.refusals import RowError

# What is worked on at once, which bounds the memory whatever the number of rows.
_MAX_ROWS = 2**16
_MAX_VALUES = 2**24


@dataclasses.dataclass(frozen=True, eq=False)
class Placer:
    reader: Reader
    placement: Placement

    def __call__(self, X: Any, threads: Threads, progress: Progress = silent) -> Any:
        """(n, n_components) float32; a Dask array if `X` is one."""
        table = self.reader.table(X)
        if is_dask(table.matrix):
            return self._lazily(table.matrix)
        return self._place(table.matrix, table.column_label, 0, threads, progress)

    def _place(
        self, matrix: Any, label: Callable[[int], str], first_row: int, threads: Threads, progress: Progress
    ) -> np.ndarray:
        n, width = matrix.shape
        height = _MAX_ROWS if sparse.issparse(matrix) else max(1, min(_MAX_ROWS, _MAX_VALUES // width))
        placed = np.empty((n, self.placement.n_components), np.float32)
        for start in range(0, n, height):
            try:
                points = self.reader.points(matrix[start : start + height], label, threads)
            except RowError as error:
                raise error.shifted(first_row + start) from None

            def report(stage: str, fraction: float, start: int = start) -> None:
                progress("placing", start / n) if n > height else progress(stage, fraction)

            placed[start : start + height] = self.placement.place(points, threads, report)
        return placed

    def _lazily(self, array: Any) -> Any:
        import dask

        # As one task of its own the model travels to each worker once, not inside every block's task.
        model = dask.delayed(self, traverse=False)
        array = array.rechunk({1: -1})
        starts = np.cumsum([0, *array.chunks[0][:-1]]).tolist()
        first_rows = dask.array.from_array(np.array(starts)[:, None], chunks=1)
        return dask.array.blockwise(
            _place_block, "ik", model, None, array, "ij", first_rows, "il",
            new_axes={"k": self.placement.n_components},
            adjust_chunks={"i": array.chunks[0]},
            align_arrays=False,
            concatenate=True,
            meta=np.empty((0, 0), np.float32),
        )  # fmt: skip


def _place_block(placer: Placer, block: Any, first_row: np.ndarray) -> np.ndarray:
    # Dask runs a block on each of its threads already.
    return placer._place(block, "column {}".format, first_row.item(), Threads(1), silent)
