"""New rows, placed in the map without moving it."""

from typing import Any, NamedTuple, Self

import numpy as np

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.placement import Placement
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.live_map import LiveMap


class _Batch(NamedTuple):
    points: Any  # in the form of the run's data
    anchors: np.ndarray  # the nearest fitted row of each, which it rides on while the map moves
    positions: np.ndarray
    serial: int  # of the snapshot in which it has those positions


class AddedPoints(LiveMap):
    _added = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        self._keep([])

    def add_points(self, X: Any) -> np.ndarray:
        """Place new rows in the map as it stands, show them as diamonds, and return their positions.

        They do not move the map. If the run moves it, they are placed anew when it comes to rest.
        """
        reader = self._input.reader
        table = reader.table(X)
        points = reader.points(table.matrix, table.column_label, Threads(self.n_jobs))

        def add(run: Run) -> np.ndarray:
            positions = Placement(run).place(points, run.threads)
            batch = _Batch(points, _nearest_rows(run, points), positions, self._worker.look().serial)
            self._keep([*self._batches, batch])
            return positions.copy()

        return self._worker.submit(add).result()

    def clear_points(self) -> Self:
        """Remove all that `add_points` has added."""
        self._worker.submit(lambda _: self._keep([])).result()
        return self

    @property
    def added_embedding(self) -> np.ndarray:
        """Where the added rows were last placed: (rows, n_components) float32, in the order of adding."""
        none = np.empty((0, self.n_components), np.float32)
        return np.concatenate([none, *(batch.positions for batch in self._batches)])

    def _rested(self, run: Run) -> None:
        super()._rested(run)
        serial, progress = self._worker.look().serial, self._worker.progress
        if all(batch.serial == serial for batch in self._batches):
            return
        place = Placement(run, progress).place
        self._keep(
            [
                batch._replace(positions=place(batch.points, run.threads, progress), serial=serial)
                for batch in self._batches
            ]
        )

    def _keep(self, batches: list[_Batch]) -> None:
        self._batches = batches
        self._added = [
            {"anchors": batch.anchors, "positions": batch.positions[:, :3], "serial": batch.serial}
            for batch in batches
        ]


def _nearest_rows(run: Run, points: Any) -> np.ndarray:
    data = run.cache.data
    if data.projection:
        points = data.projection.stack(Blocks(points, run.threads, silent))
    return data.row_of_point[run.cache.search(silent).query(points, 1)[0][:, 0]]
