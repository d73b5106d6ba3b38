"""Where a map comes from."""

import abc
import dataclasses
import math
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from tsnewidget.engine.cache import Cache
from tsnewidget.engine.placement import Placement
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Settings
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state.background import Deadline, Result
from tsnewidget.state.events import Event
from tsnewidget.state.history import Curve, Rate
from tsnewidget.state.snapshot import Report, Snapshot

#: The longest (s) that a caller waits for the worker to come out of the engine.
MOMENT = 0.5
#: For these the run reports "auto" itself, and no number.
_STAY_AUTO = ("learning_rate", "method", "max_step")


class Pace(NamedTuple):
    """What those who watch a run ask of it. By default nobody does."""

    #: The most iterations a second; 0 holds the run.
    speed: float = math.inf
    #: The run stops to be looked at on every multiple of this.
    stride: int = 1
    #: How long (s) it rests after the first step with a change, so that this step is seen sooner.
    rest: float = 0


class Step(NamedTuple):
    """The engine's latest turn. One with no settings is the start, or a restart."""

    settings: Settings | None = None
    iterations: int = 0
    seconds: float = 0
    #: Whether it was the first with a changed parameter.
    steered: bool = False


class Events:
    """All but `ordered` come on the worker's thread, and so their listeners must be quick."""

    def __init__(self) -> None:
        #: A caller has just given an order.
        self.ordered = Event()
        #: (run, step) The map has moved, or started afresh.
        self.stepped = Event()
        #: (before, after) The map has been turned to match another: its two snapshots.
        self.rotated = Event()
        #: Time has passed, perhaps in mid-stage.
        self.progressed = Event()
        #: (run) The run is coming to rest.
        self.resting = Event()
        #: The snapshot and the report will stay as they are for a while.
        self.settled = Event()


class Source(abc.ABC):
    """Any thread may use it. As it stands here the map is at rest."""

    #: What to say if the rows' features are needed, and only their coordinates are at hand.
    why_no_data = ""

    def __init__(self, run: Run) -> None:
        self.events = Events()
        self.pace: Callable[[], Pace] = Pace
        #: None until there is a starting layout.
        self.snapshot: Snapshot | None = None
        self.report = Report.of(run)
        self._cache = run.cache
        self.max_perplexity = run.max_perplexity
        self.curve, self.rate = Curve(), Rate()
        #: The slow stage under way, and the share of it that is done.
        self.stage: tuple[str, float] | None = None
        self.error: Exception | None = None
        self.closed = False
        _sources.add(self)

    @property
    def status(self) -> str:
        """One of "preparing", "running", "paused", "finished" and "failed"."""
        return "finished"

    @property
    def has_data(self) -> bool:
        return not self.why_no_data

    @property
    def cache(self) -> Cache:
        """The data, and its neighbours on demand."""
        self.check_data()
        return self._cache

    @property
    def shows_given(self) -> bool:
        """Whether the map that stands was made elsewhere."""
        snapshot = self.snapshot
        return snapshot is not None and snapshot.parameters is None

    @property
    def at_rest(self) -> bool:
        """Whether nothing more will happen unless it is asked for."""
        return True

    @property
    def unapplied(self) -> list[dict[str, Any]]:
        """For each change or restart that has yet to take effect, the parameters that it sets."""
        return []

    @property
    def values(self) -> dict[str, Any]:
        """The live parameters in force, or about to be."""
        # In this order, since a change reaches the report before it leaves the queue.
        unapplied, values = self.unapplied, dict(self.report.values)
        for changes in unapplied:
            # Only the run can say which number "auto" stands for.
            values |= {name: new for name, new in changes.items() if new != "auto" or name in _STAY_AUTO}
        return values

    @property
    def requested(self) -> Parameters:
        """What a restart takes: the caller's parameters, with the values last set."""
        changes = {name: value for each in self.unapplied for name, value in each.items()}
        return dataclasses.replace(self.report.requested, **changes)

    @property
    def afresh(self) -> Parameters:
        """What a new map of other rows or features takes."""
        self.check_data()
        return self.requested

    def current(self) -> Snapshot:
        """The map as it stands."""
        if self.snapshot is None:
            raise self.error or RuntimeError("The widget was closed before it had a map.")
        return self.snapshot

    def progress(self, stage: str, fraction: float) -> None:
        """Pass this to whatever may be slow in a job, or in a listener of `resting`."""
        self.check_open()

    def pause(self) -> None:
        self.check_open()

    def wait(self, deadline: Deadline) -> None:
        """Block until the work asked for so far is done, and raise what it raised."""
        if self.error:
            raise self.error

    @abc.abstractmethod
    def play(self) -> None: ...

    @abc.abstractmethod
    def step(self, count: int) -> None: ...

    @abc.abstractmethod
    def restart(self) -> None: ...

    @abc.abstractmethod
    def change(self, changes: dict[str, Any]) -> None: ...

    @abc.abstractmethod
    def submit(self, job: Callable[[Run], Result]) -> "Future[Result]":
        """Call `job` with the run, between iterations. A job that raises fails alone."""

    def checkpoint(self) -> tuple[Snapshot, dict[str, Any] | None]:
        """The map as it stands, and the `Run.state()` that goes on from it."""
        return self.current(), None

    def placement(self, run: Run, progress: Progress = silent) -> Placement:
        """In a job: what places new rows in the map as it stands."""
        return Placement(run, progress)

    def check_data(self, *_: Any) -> None:
        if self.why_no_data:
            raise ValueError(self.why_no_data)

    def close(self, patience: float = MOMENT) -> None:
        # Its last moments must not reach a widget that has moved on.
        self.closed, self.events, self.pace = True, Events(), Pace

    def check_open(self, *_: Any) -> None:
        """As a `Progress`, it ends slow work that is no longer wanted."""
        if self.closed:
            raise RuntimeError("This widget is closed. Make a new one with TSNEWidget(X).")


_sources: "weakref.WeakSet[Source]" = weakref.WeakSet()


def _close_all() -> None:
    for patience in (0, MOMENT / 2):
        for source in list(_sources):
            source.close(patience)


# `atexit` comes too late: by then Python has waited for the engine's pool to finish a whole stage.
threading._register_atexit(_close_all)  # type: ignore[attr-defined]  # noqa: SLF001
