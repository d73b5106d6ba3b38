"""The timeline: frames of the run so far, and the parameter changes along it."""

import contextlib
import itertools
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.state import MapState
from tsnewidget.state.history import History
from tsnewidget.state.snapshot import Snapshot, layout_of
from tsnewidget.state.source import Source, Step
from tsnewidget.widget.comm.transport import request

_MOST_FRAMES = 250
_BYTES_PER_COORDINATE = 2

_serials = itertools.count()


class _Drag(NamedTuple):
    """A slider's attribute, and the iterations between which it was moved."""

    name: str
    first: int
    last: int


class Timeline:
    """Its frames are evenly spread over the run. When they outgrow the budget, every other one is dropped."""

    _drags: dict[float | None, _Drag]

    def __init__(self, state: MapState) -> None:
        self._state = state
        self._frame_bytes = state.n_rows * min(3, state.source.requested.n_components) * _BYTES_PER_COORDINATE
        self._lock = threading.Lock()  # for the frames, which a smaller budget thins from another thread
        self._clear()
        state.source.events.stepped.connect(self._record)
        state.source.events.rotated.connect(self._rotate)
        state.on_change({"replay_megabytes"}, lambda: self._keep({}))

    @request
    def timeline(self) -> dict[str, Any]:
        iterations = list(self._frames)
        return {
            "serial": self._serial,
            "iterations": iterations,
            "megabytes": len(iterations) * self._frame_bytes / 1e6,
            "changes": self._marks(),
        }

    @request
    def past_frame(self, iteration: int) -> dict[str, Any] | None:
        """The kept frame nearest to `iteration`, since the one asked for may have been dropped meanwhile."""
        frames = self._frames
        return frames[min(frames, key=lambda at: abs(at - iteration))] if frames else None

    def recorded(self, until: int) -> dict[str, Any] | None:
        """What answers both requests in a page whose map is that of `until`; None if no frame is earlier."""
        frames = {at: frame for at, frame in self._frames.items() if at < until}
        timeline = self.timeline() | {"iterations": list(frames)}
        return {"timeline": timeline, "frames": list(frames.values())} if frames else None

    def history(self) -> History:
        present, curve = self._state.source.current().frame, self._state.source.curve.arrays()
        earlier = [frame for at, frame in self._frames.items() if at < present["iteration"]]
        return History(curve["iterations"].astype(int), curve["divergences"], [*earlier, present])

    @contextlib.contextmanager
    def dragging(self, name: str, drag: float | None) -> Iterator[None]:
        """Around an assignment. All that are made with one `drag` get one mark."""
        source = self._state.source
        first = self._drags[drag].first if drag in self._drags else source.report.iteration
        yield
        if drag:
            is_late = bool(source.unapplied)  # it then applies after the step under way
            self._drags = self._drags | {drag: _Drag(name, first, source.report.iteration + is_late)}

    def _marks(self) -> list[dict[str, Any]]:
        """The `Change`s of js/run/timeline.js."""
        report, drags = self._state.source.report, self._drags.values()
        planned, made = report.requested.schedule or {}, report.changes
        marks: dict[int, dict[str, Any]] = {}
        starts: dict[_Drag, int] = {}
        for at in sorted(at for at in {*planned, *made} if at <= report.iteration):
            for name, new in (planned.get(at, {}) | made.get(at, {})).items():
                drag = next((it for it in drags if it.name == name and it.first <= at <= it.last), None)
                start = starts.setdefault(drag, at) if drag else at
                mark = marks.setdefault(start, {"iteration": start, "values": {}})
                old, _ = mark["values"].get(name, (self._before.get(at, self._values)[name], None))
                mark["last"], mark["values"][name] = at, (old, new)
        return list(marks.values())

    def _clear(self) -> None:
        with self._lock:
            self._serial, self._spacing = next(_serials), 5
            #: By iteration. Replaced whole, since other threads read it.
            self._frames: dict[int, dict[str, Any]] = {}
            self._drags = {}
            #: The live parameters after the last step, and before each change, by its iteration.
            self._values = self._state.source.report.values
            self._before = _before_changes(self._state.source)

    def capacity(self) -> int:
        return int(min(_MOST_FRAMES, 1e6 * self._state.view.replay_megabytes / self._frame_bytes))

    def _record(self, run: Run, step: Step) -> None:
        if not step.iterations:
            self._clear()
        self._note_values(run.iteration - step.iterations)
        latest = next(reversed(self._frames), -1)
        if self.capacity() and run.iteration // self._spacing > latest // self._spacing:
            self._keep({run.iteration: self._state.source.current().frame})

    def _rotate(self, before: Snapshot, after: Snapshot) -> None:
        """Earlier frames turn with the map, so that a replay ends with no jump."""
        axes = np.eye(after.layout.shape[1], dtype=np.float32)
        turn = (before.rotated(axes).T @ after.rotated(axes))[:3, :3]
        self._keep({at: Snapshot(at, layout_of(frame) @ turn).frame for at, frame in self._frames.items()})

    def _note_values(self, began: int) -> None:
        report = self._state.source.report
        if began in report.changes:
            self._before.setdefault(began, self._values)
        if report.iteration in (report.requested.schedule or {}):
            self._before[report.iteration] = self._values | report.changes.get(began, {})
        self._values = report.values

    def _keep(self, new: dict[int, dict[str, Any]]) -> None:
        with self._lock:
            frames, capacity = self._frames | new, self.capacity()
            while len(frames) > capacity > 0:
                self._spacing *= 2
                first_of_stretch = {at // self._spacing: at for at in reversed(frames)}
                frames = {at: frames[at] for at in sorted(first_of_stretch.values())}
            self._frames = frames if capacity else {}


def _before_changes(source: Source) -> dict[int, dict[str, Any]]:
    """Of a run that was loaded: the values, as they were given, before each change so far."""
    report, snapshot, before = source.report, source.snapshot, {}
    if report.iteration and snapshot and snapshot.parameters:
        values, planned = vars(snapshot.parameters), report.requested.schedule or {}
        for at in sorted(at for at in {*planned, *report.changes} if at <= report.iteration):
            before[at], values = values, values | planned.get(at, {}) | report.changes.get(at, {})
    return before
