"""Embeddings of the same rows, mapped in order so that each map follows from the one before.

A step is an ordinary run. It starts from the last map, shrunk to the size of any start, and is then turned
onto that map. So it has the whole early phase to find its own neighbours, and clusters keep their places.
"""

import dataclasses
import threading
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.analysis.alignment import best_rotation
from tsnewidget.analysis.nearest import nearest_in, share_in_common, shared_count
from tsnewidget.engine.initialization import shrunk
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Progress
from tsnewidget.inputs import Input
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state.background import Condition, Deadline, started
from tsnewidget.state.given_map import Viewer
from tsnewidget.state.snapshot import Report, Snapshot


class Embedding(NamedTuple):
    given: Input
    parameters: Parameters
    #: Its coordinates, if it is a ready map.
    layout: np.ndarray | None


class Mapped(NamedTuple):
    layout: np.ndarray
    #: For each row, the share of its nearest in the data that it had in the step before. NaN in the first.
    kept: np.ndarray


class _Stopped(Exception):
    """Leaves the step in hand, which starts again if the sequence goes on."""


class Steps(Viewer):
    """It maps one step at a time, in a thread, and shows the newest until another is chosen."""

    why_no_data = "A sequence shows its maps without their data. For this, use one step's widget: c.maps[-1]."

    def __init__(self, embeddings: list[Embedding]) -> None:
        reports = [Report.of(Run(given.data, own)) for given, own, _ in embeddings]  # each may be refused
        first = embeddings[0]
        super().__init__(Snapshot(0, np.zeros((first.given.table.n_rows, first.parameters.n_components))))
        self.report, self.snapshot = reports[0]._replace(finished=True), None
        self.embeddings, self.k = embeddings, shared_count([each.given.data for each in embeddings])
        self.mapped: list[Mapped] = []
        self.shown = 0
        self._is_chosen = False
        self._latest: tuple[Any, np.ndarray] | None = None  # what the last step mapped, and its neighbours
        self._thread: threading.Thread | None = None
        self._lock = Condition()  # for the thread and the steps, and so that events come in order

    @property
    def status(self) -> str:
        if self.error or self._thread:
            return "failed" if self.error else "running"
        return "finished" if len(self.mapped) == len(self.embeddings) else "paused"

    @property
    def at_rest(self) -> bool:
        return self._thread is None

    def play(self) -> None:  # type: ignore[override]
        with self._lock:
            self.check_open()
            if self.status == "paused":
                self._thread = started(self._work, "tsnewidget-worker", self._lock, lambda: self._thread)
            self.events.settled()

    def pause(self) -> None:
        with self._lock:
            self._thread = None
            self._lock.notify_all()
            self.events.settled()

    def close(self, patience: float = 0) -> None:
        super().close()
        self.pause()

    def wait(self, deadline: Deadline) -> None:
        with self._lock:
            deadline.wait(lambda seconds: self._lock.wait_for(lambda: self.at_rest, seconds))
        super().wait(deadline)

    def current(self) -> Snapshot:
        """Waits for the first map."""
        with self._lock:
            Deadline(None).wait(
                lambda seconds: self._lock.wait_for(lambda: self.mapped or self.at_rest, seconds)
            )
        if self.status == "paused" and not self.mapped:
            raise RuntimeError("No step has been mapped yet. Call start() first.")
        return super().current()

    def show(self, step: int) -> None:
        with self._lock:
            self.shown, self._is_chosen = self.check_mapped(step), True
            self.snapshot = Snapshot(0, self.mapped[step].layout)
            self.events.settled()

    def check_mapped(self, step: int) -> int:
        if not 0 <= step < len(self.mapped):
            raise ValueError("That step has not been mapped yet. Call start().wait() first.")
        return step

    def _work(self) -> None:
        def go_on(*_: Any) -> None:
            if self._thread is not threading.current_thread():
                raise _Stopped

        try:
            for step in range(len(self.mapped), len(self.embeddings)):
                mapped, latest = self._mapped(self.embeddings[step], go_on)
                with self._lock:
                    go_on()
                    self.mapped, self._latest = [*self.mapped, mapped], latest
                    if not self._is_chosen:
                        self.shown, self.snapshot = step, Snapshot(0, mapped.layout)
                    self._lock.notify_all()
                    self.events.settled()
        except _Stopped:
            return
        except Exception as error:
            self.error = error
        self.pause()

    def _mapped(self, embedding: Embedding, progress: Progress) -> tuple[Mapped, tuple[Any, np.ndarray]]:
        """Its run, and so its neighbour graph, lasts only as long as this call."""
        given, parameters, layout = embedding
        last, n_rows = self.mapped[-1].layout if self.mapped else None, given.table.n_rows
        matrices = given.table.matrix, given.data.affinities
        values = [Fingerprint.of(matrix) for matrix in matrices if matrix is not None]
        if last is not None and self._latest and values == self._latest[0]:
            return Mapped(last, np.ones(n_rows, np.float32)), self._latest
        run = Run(
            given.data, parameters if last is None else dataclasses.replace(parameters, init=shrunk(last))
        )
        if layout is None:
            while not run.finished:
                run.advance(run.values["max_iter"], progress)
                progress("running", 0)
            layout = run.layout()
        nearest, _ = nearest_in(
            run.cache, given.reader, self.k, run.settings.perplexity, run.threads, progress
        )
        if last is None or self._latest is None:
            return Mapped(layout, np.full(n_rows, np.nan, np.float32)), (values, nearest)
        kept = share_in_common([self._latest[1], nearest]).astype(np.float32)
        return Mapped(layout @ best_rotation(layout, last), kept), (values, nearest)
