"""The timeline: frames of the run so far, and the parameter changes along it."""

import itertools
import threading
from typing import Any

from tsnewidget.engine.run import Run
from tsnewidget.state import MapState
from tsnewidget.state.source import Step
from tsnewidget.widget.comm.transport import request

_MOST_FRAMES = 250
_BYTES_PER_COORDINATE = 2

_serials = itertools.count()


class Timeline:
    """Its frames are evenly spread over the run. When they outgrow the budget, every other one is dropped."""

    def __init__(self, state: MapState) -> None:
        self._state = state
        self._frame_bytes = state.n_rows * min(3, state.source.requested.n_components) * _BYTES_PER_COORDINATE
        self._lock = threading.Lock()
        self._clear()
        state.source.events.stepped.connect(self._record)
        state.on_change("replay_megabytes", lambda: self._keep({}))

    @request
    def timeline(self) -> dict[str, Any]:
        report, iterations = self._state.source.report, list(self._frames)
        planned, made = report.requested.schedule or {}, report.changes
        return {
            "reel": self._serial,
            "iterations": iterations,
            "megabytes": len(iterations) * self._frame_bytes / 1e6,
            "changes": [
                {"iteration": at, "values": planned.get(at, {}) | made.get(at, {})}
                for at in sorted({*planned, *made})
                if at <= report.iteration
            ],
        }

    @request
    def past_frame(self, iteration: int) -> dict[str, Any] | None:
        """The kept frame nearest to `iteration`, since the one asked for may have been dropped meanwhile."""
        frames = self._frames
        return frames[min(frames, key=lambda at: abs(at - iteration))] if frames else None

    def _clear(self) -> None:
        with self._lock:
            self._serial, self._spacing = next(_serials), 5
            #: By iteration. Replaced whole, since other threads read it.
            self._frames: dict[int, dict[str, Any]] = {}

    def _capacity(self) -> int:
        return int(min(_MOST_FRAMES, 1e6 * self._state.view.replay_megabytes / self._frame_bytes))

    def _record(self, run: Run, step: Step) -> None:
        if not step.iterations:
            self._clear()
        latest = next(reversed(self._frames), -1)
        if self._capacity() and run.iteration // self._spacing > latest // self._spacing:
            self._keep({run.iteration: self._state.source.current().frame})

    def _keep(self, new: dict[int, dict[str, Any]]) -> None:
        with self._lock:
            frames, capacity = self._frames | new, self._capacity()
            while len(frames) > capacity > 0:
                self._spacing *= 2
                first_of_stretch = {at // self._spacing: at for at in reversed(frames)}
                frames = {at: frames[at] for at in sorted(first_of_stretch.values())}
            self._frames = frames if capacity else {}
