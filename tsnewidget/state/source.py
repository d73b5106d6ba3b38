"""Where a map comes from: the interface, and the source whose map never moves."""

import abc
import dataclasses
import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tsnewidget.engine.data import Data
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Settings
from tsnewidget.parameters import Parameters
from tsnewidget.state.events import Event
from tsnewidget.state.history import Curve, Rate
from tsnewidget.state.snapshot import Report, Snapshot

Result = TypeVar("Result")

#: The longest (s) that a caller waits for the worker to come out of the engine.
MOMENT = 0.5


class Pace(NamedTuple):
    """What those who watch a run ask of it. By default nobody does."""

    #: The most iterations a second; 0 holds the run.
    speed: float = math.inf
    #: The run stops to be looked at on every multiple of this.
    stride: int = 1
    #: How long (s) it rests after the first step with a change, so that this step is seen sooner.
    hush: float = 0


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
        #: Time has passed, perhaps in mid-stage.
        self.progressed = Event()
        #: (run) The run is coming to rest.
        self.resting = Event()
        #: The snapshot and the report will stay as they are for a while.
        self.settled = Event()


class Source(abc.ABC):
    """Any thread may use it. As it stands here the map is at rest, and a request to move it is refused."""

    def __init__(self, run: Run) -> None:
        self.events = Events()
        self.pace: Callable[[], Pace] = Pace
        #: None until there is a starting layout.
        self.snapshot: Snapshot | None = None
        self.report = Report.of(run)
        #: The data, and its neighbours on demand.
        self.cache = run.cache
        self.max_perplexity = run.max_perplexity
        self.curve, self.rate = Curve(), Rate()
        #: The slow stage under way, and the share of it that is done.
        self.stage: tuple[str, float] | None = None
        self.error: Exception | None = None
        self.closed = False

    @property
    @abc.abstractmethod
    def status(self) -> str:
        """One of "preparing", "running", "paused", "finished" and "failed"."""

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

    def current(self) -> Snapshot:
        """The map as it stands."""
        if self.snapshot is None:
            raise self.error or RuntimeError("The widget was closed before it had a map.")
        return self.snapshot

    def progress(self, stage: str, fraction: float) -> None:
        """Pass this to whatever may be slow in a job, or in a listener of `resting`."""
        self.check_open()

    def play(self) -> None:
        self.check_open()

    def pause(self) -> None:
        self.check_open()

    def wait(self, timeout: float | None = None) -> None:
        """Block until the work asked for so far is done, and raise what it raised."""
        if self.error:
            raise self.error

    def step(self, count: int) -> None:
        raise _no_run()

    def restart(self) -> None:
        raise _no_run()

    def change(self, changes: dict[str, Any]) -> None:
        raise _no_run()

    def submit(self, job: Callable[[Run], Result]) -> "Future[Result]":
        """Call `job` with the run, between iterations. A job that raises fails alone."""
        raise _no_run()

    def close(self, patience: float = MOMENT) -> None:
        # Its last moments must not reach a widget that has moved on.
        self.closed, self.events, self.pace = True, Events(), Pace

    def check_open(self) -> None:
        if self.closed:
            raise RuntimeError("This widget is closed. Make a new one with TSNEWidget(X).")


_STAY_AUTO = ("learning_rate", "method", "max_step")


def _no_run() -> ValueError:
    return ValueError("This needs a run, but the map was given. Start one with TSNEWidget(X, init=the map).")


class FixedEmbedding(Source):
    """Coordinates that were made elsewhere. No neighbour is searched until something asks the cache."""

    def __init__(self, embedding: Any, data: Data, parameters: Parameters) -> None:
        layout = np.array(embedding, np.float32)
        if layout.ndim != 2 or len(layout) != data.n_rows or not np.isfinite(layout).all():
            raise ValueError(
                f"An embedding must have finite coordinates for each of the {data.n_rows:,} rows of X, "
                f"but this one has shape {layout.shape} and {np.sum(~np.isfinite(layout)):,} that are not."
            )
        # This run never starts. It says what the parameters mean for the data.
        super().__init__(Run(data, dataclasses.replace(parameters, n_components=layout.shape[1])))
        self.report, self.snapshot = self.report._replace(finished=True), Snapshot(0, layout)

    @property
    def status(self) -> str:
        return "finished"
