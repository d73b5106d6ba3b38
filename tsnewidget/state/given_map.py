"""Sources that open on a map made elsewhere: with its data, so that t-SNE can carry on, or without."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.placement import Placement
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters, checked_changes
from tsnewidget.state.live_run import LiveRun
from tsnewidget.state.snapshot import Snapshot
from tsnewidget.state.source import Source


class GivenMap(LiveRun):
    """A run whose start was given. It counts as finished until it is played or steered."""

    def __init__(self, run: Run, snapshot: Snapshot) -> None:
        super().__init__(run, snapshot)
        if snapshot.parameters is None:
            self.report, self._ran_to_end = self.report._replace(finished=True), True

    @property
    def afresh(self) -> Parameters:
        requested = self.requested
        early = requested.early_exaggeration_iter or "auto"
        return dataclasses.replace(requested, init=Parameters.init, early_exaggeration_iter=early)

    def change(self, changes: dict[str, Any]) -> None:
        # A control that is linked to the widget hands back the value that it was given.
        if not (self.shows_given and checked_changes(changes).items() <= self.values.items()):
            super().change(changes)

    def placement(self, run: Run, progress: Progress = silent) -> Placement:
        return Placement(run, progress) if run.iteration else _InAnyUnit(run, progress, self.current().layout)


class _InAnyUnit(Placement):
    """The kernel of t-SNE has a width of 1, so new rows settle in a copy of the map at t-SNE's scale."""

    def __init__(self, run: Run, progress: Progress, layout: np.ndarray) -> None:
        super().__init__(run, progress)
        positions = layout[run.cache.data.row_of_point]
        octaves = np.log2((positions.std(axis=0, dtype=float).mean() or 1) / _usual_spread(len(positions)))
        self._unit = np.float32(2.0 ** np.rint(octaves) if abs(octaves) > 1.5 else 1)  # scales exactly
        self._positions = positions / self._unit

    def place(self, points: Any, threads: Threads, progress: Progress = silent) -> np.ndarray:
        return super().place(points, threads, progress) * self._unit


def start_from(layout: np.ndarray) -> np.ndarray:
    """The layout as it is, unless it is so wide, in pixels say, that no run would pull it together."""
    spread = _usual_spread(len(layout))
    if abs(layout).max() <= 100 * spread:
        return layout
    centred = layout - layout.mean(axis=0, dtype=float)
    return (centred * (2 * spread / (abs(centred).max() or 1))).astype(np.float32)


def _usual_spread(n_points: int) -> float:
    """About the standard deviation of a finished t-SNE map."""
    return 3 * n_points**0.25


class Viewer(Source):
    """Coordinates without their data. They never move."""

    why_no_data = (
        "This needs the data, but the widget has only the map. "
        "Pass X too: TSNEWidget(X, embedding=...), or TSNEWidget.load(path, X)."
    )

    def __init__(self, snapshot: Snapshot, saved_run: Any = None, fault: str = "") -> None:
        """`saved_run` is what a file held of the run. It is kept so that saving again loses nothing.

        `fault` is why the features cannot be used, if X was given.
        """
        n_rows, n_axes = snapshot.layout.shape
        #: Stands in for the data, in which all rows differ.
        self.outline = Data(snapshot.layout, "euclidean", np.arange(n_rows))
        # This run never starts. It gives each parameter a value.
        super().__init__(Run(self.outline, Parameters(n_components=min(n_axes, 3))))
        requested = dataclasses.replace(self.report.requested, n_components=n_axes)
        self.report = self.report._replace(iteration=snapshot.iteration, finished=True, requested=requested)
        self.snapshot, self.saved_run, self.fault = snapshot, saved_run, fault
        if fault:
            self.why_no_data = f"This needs the features, which cannot be used. {fault}"

    play = step = restart = change = submit = Source.check_data  # type: ignore[assignment]
