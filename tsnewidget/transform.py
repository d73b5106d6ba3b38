"""`TSNE.transform`: new rows in any form are read and placed in parts, or lazily for a Dask array."""

import dataclasses
from typing import Any

import numpy as np
from scipy import sparse

from tsnewidget.engine.placement import Placement
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.inputs import Reader
from tsnewidget.inputs.conversion import is_dask
from tsnewidget.inputs.refusals import Label, RowError

# What is worked on at once, which bounds the memory whatever the number of rows.
_MAX_ROWS = 2**16
_MAX_VALUES = 2**24


@dataclasses.dataclass(frozen=True, eq=False)
class Transform:
    reader: Reader
    placement: Placement

    def __call__(self, X: Any, threads: Threads, progress: Progress = silent) -> Any:
        """(n, n_components) float32; a Dask array if `X` is one."""
        table = self.reader.table(X)
        if is_dask(table.matrix):
            return self._lazily(table.matrix)
        return self._place(table.matrix, table.column_label, 0, threads, progress)

    def _place(
        self, matrix: Any, label: Label, first_row: int, threads: Threads, progress: Progress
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
        array, meta = array.rechunk({1: -1}), np.empty((0, 0), np.float32)
        chunks = array.chunks[0], self.placement.n_components
        return array.map_blocks(_place_block, model, chunks=chunks, meta=meta)


def _place_block(block: Any, transform: Transform, block_info: Any) -> np.ndarray:
    first_row = block_info[0]["array-location"][0][0]
    # Dask runs a block on each of its threads already.
    return transform._place(block, "column {}".format, first_row, Threads(1), silent)
