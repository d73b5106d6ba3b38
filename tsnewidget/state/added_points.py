"""New rows, placed in the map without moving it."""

import contextlib
from concurrent.futures import Future
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.inputs import Reader
from tsnewidget.inputs.annotated import is_anndata
from tsnewidget.state.events import Event
from tsnewidget.state.source import Source


class Batch(NamedTuple):
    given: Any  # a copy of the caller's rows
    points: Any  # the same in the form of the run's data
    anchors: np.ndarray  # the nearest fitted row of each, which it rides on while the map moves
    positions: np.ndarray
    serial: int  # of the snapshot in which it has those positions


class AddedPoints:
    """Only the worker changes them."""

    def __init__(self, reader: Reader, source: Source) -> None:
        self.batches: list[Batch] = []
        self.changed = Event()
        self._reader, self._source = reader, source
        source.events.resting.connect(self._place_anew)

    @property
    def positions(self) -> np.ndarray:
        none = np.empty((0, self._source.requested.n_components), np.float32)
        return np.concatenate([none, *(batch.positions for batch in self.batches)])

    def add(self, X: Any) -> Future[np.ndarray]:
        self._source.check_data()
        table = self._reader.table(X)
        table.detach()
        points = self._reader.points(table.matrix, table.column_label, Threads(self._source.requested.n_jobs))

        def add(run: Run) -> np.ndarray:
            snapshot = self._source.current()
            positions = snapshot.rotated(self._source.placement(run).place(points, run.threads))
            batch = Batch(table.source, points, _nearest_rows(run, points), positions, snapshot.serial)
            self._keep([*self.batches, batch])
            return positions.copy()

        return self._source.submit(add)

    def clear(self) -> Future[None]:
        return self._source.submit(lambda _: self._keep([]))

    def take_over(self, other: "AddedPoints") -> None:
        """Add the other's rows, less those that lack the features that are measured now."""
        same_features = other._reader.features == self._reader.features
        for batch in other.batches:
            if same_features or is_anndata(batch.given):
                with contextlib.suppress(ValueError):
                    self.add(batch.given)

    def _place_anew(self, run: Run) -> None:
        snapshot, progress = self._source.current(), self._source.progress
        serial, rotated = snapshot.serial, snapshot.rotated
        if all(batch.serial == serial for batch in self.batches):
            return
        place = self._source.placement(run, progress).place
        self._keep(
            [
                batch._replace(positions=rotated(place(batch.points, run.threads, progress)), serial=serial)
                for batch in self.batches
            ]
        )

    def _keep(self, batches: list[Batch]) -> None:
        self.batches = batches
        self.changed()


def _nearest_rows(run: Run, points: Any) -> np.ndarray:
    data = run.cache.data
    if data.projection:
        points = data.projection.stack(Blocks(points, run.threads, silent))
    return data.row_of_point[run.cache.search(silent).query(points, 1)[0][:, 0]]
