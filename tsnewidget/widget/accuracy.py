"""The gradient's error, measured while the run goes on, beside the time that an iteration takes."""

import time
from typing import Any, NamedTuple

from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Settings
from tsnewidget.widget.live_map import LiveMap

#: A measurement is followed by a rest of this many times its own cost, and of at least these seconds.
_THRIFT, _LEAST_INTERVAL = 80, 0.25
#: A new approximation is measured as soon as this many iterations, or seconds, of it have been timed.
_TRIAL_STEPS, _TRIAL_SECONDS = 10, 0.1
_MOST_READINGS = 6


class Approximation(NamedTuple):
    method: str
    theta: float
    expansion_order: int | None

    @classmethod
    def of(cls, settings: Settings) -> "Approximation":
        return cls(
            settings.method, settings.theta, None if settings.method == "exact" else settings.expansion_order
        )


class Reading(NamedTuple):
    approximation: Approximation
    iteration: int
    error: GradientError
    seconds: float  # for an iteration, without pacing or drawing


class Gauge:
    """Takes readings on the worker's thread. Any thread may look at them."""

    def __init__(self) -> None:
        #: The latest of each approximation tried, the newest last.
        self.readings: list[Reading] = []
        self._approximation: Approximation | None = None
        self._perplexity: float | None = None
        self._seconds, self._steps = 0.0, 0
        self._due, self._on_trial = 0.0, False

    def note(self, run: Run, seconds: float, steps: int, settings: Settings) -> None:
        """Count the steps just taken, and take a reading if one is due."""
        now, approximation = time.monotonic(), Approximation.of(settings)
        if self._approximation is None:
            self._due = now + _LEAST_INTERVAL
        if approximation != self._approximation:
            self._on_trial = self._approximation is not None
            self._approximation, self._seconds, self._steps = approximation, 0.0, 0
        self._seconds += seconds
        self._steps += steps
        if self._on_trial and self._steps == 1:  # which still had the former θ's edges
            return
        tried = self._on_trial and (self._steps >= _TRIAL_STEPS or self._seconds >= _TRIAL_SECONDS)
        if tried or now >= self._due:
            self.read(run)

    def read(self, run: Run) -> None:
        began = time.monotonic()
        if not (self._approximation and self._steps and (error := run.gradient_error())):
            return
        reading = Reading(self._approximation, run.iteration, error, self._seconds / self._steps)
        others = [other for other in self.readings if other.approximation != reading.approximation]
        self.readings = [*others, reading][-_MOST_READINGS:]
        now = time.monotonic()
        # The first reading for a perplexity also gathers the sample's rows of P, which the next need not.
        cost = now - began if run.perplexity == self._perplexity else min(now - began, reading.seconds)
        self._due, self._perplexity = now + max(_LEAST_INTERVAL, _THRIFT * cost), run.perplexity
        self._seconds, self._steps, self._on_trial = 0.0, 0, False


class Accuracy(LiveMap):
    @property
    def gradient_error(self) -> GradientError | None:
        """The gradient's latest measured error against exact sums, on a sample; None at the start."""
        readings = self._gauge.readings
        return readings[-1].error if readings else None

    def _set_up(self) -> None:
        super()._set_up()
        self._gauge = Gauge()

    def _stepped(self, run: Run) -> None:
        super()._stepped(run)
        if run.iteration:
            self._gauge.note(run, *self._worker.last_step)
        else:
            self._gauge = Gauge()

    def _rested(self, run: Run) -> None:
        super()._rested(run)
        self._gauge.read(run)

    def _more_state(self) -> dict[str, Any]:
        in_force = Approximation.of(self._worker.run.settings)
        readings = [
            approximation._asdict()
            | error._asdict()
            | {"iteration": iteration, "seconds": seconds, "in_force": approximation == in_force}
            for approximation, iteration, error, seconds in self._gauge.readings
        ]
        return super()._more_state() | {"readings": readings}
