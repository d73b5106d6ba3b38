"""The gradient's error, measured while the run goes on, beside the time that an iteration takes."""

import time
from typing import Any, NamedTuple

from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Settings
from tsnewidget.state.source import Source, Step

#: A measurement is followed by a rest of this many times its own cost, and of at least these seconds.
_REST_PER_COST, _LEAST_INTERVAL = 80, 0.25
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
    seconds: float | None  # for an iteration, without pacing or drawing; None if none was taken


class ErrorMonitor:
    """Takes readings on the worker's thread. Any thread may look at them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._clear()
        source.events.stepped.connect(self._note)
        source.events.resting.connect(self._read)

    @property
    def latest(self) -> GradientError | None:
        readings = self._readings
        return readings[-1].error if readings else None

    def readings(self) -> list[dict[str, Any]]:
        in_force = Approximation.of(self._source.report.settings)
        return [
            approximation._asdict()
            | error._asdict()
            | {"iteration": iteration, "seconds": seconds, "in_force": approximation == in_force}
            for approximation, iteration, error, seconds in self._readings
        ]

    def _clear(self) -> None:
        #: The latest of each approximation tried, the newest last.
        self._readings: list[Reading] = []
        #: That of the steps that are being timed.
        self._timed: Approximation | None = None
        self._perplexity: float | None = None
        self._dof: float | None = None
        self._seconds, self._steps = 0.0, 0
        self._due, self._on_trial = 0.0, False

    def _note(self, run: Run, step: Step) -> None:
        """Count the steps just taken, and take a reading if one is due."""
        if step.settings is None:
            return self._clear()
        now, approximation = time.perf_counter(), Approximation.of(step.settings)
        if self._timed is None:
            self._due = now + _LEAST_INTERVAL
        if approximation != self._timed:
            self._on_trial = self._timed is not None
            self._timed, self._seconds, self._steps = approximation, 0.0, 0
        self._seconds += step.seconds
        self._steps += step.iterations
        tried = self._on_trial and (self._steps >= _TRIAL_STEPS or self._seconds >= _TRIAL_SECONDS)
        if tried or now >= self._due:
            self._read(run)

    def _read(self, run: Run) -> None:
        began, approximation = time.perf_counter(), Approximation.of(run.settings)
        # Errors and times under another kernel are no match for these.
        readings = {each.approximation: each for each in self._readings if run.settings.dof == self._dof}
        earlier = readings.pop(approximation, None)
        is_known = earlier and earlier is self._readings[-1] and earlier.iteration == run.iteration
        if is_known or not (run.iteration and (error := run.gradient_error())):
            return
        is_timed = approximation == self._timed and self._steps
        seconds = self._seconds / self._steps if is_timed else earlier and earlier.seconds
        reading = Reading(approximation, run.iteration, error, seconds)
        self._readings = [*readings.values(), reading][-_MOST_READINGS:]
        self._dof = run.settings.dof
        now = time.perf_counter()
        # The first reading for a perplexity also gathers the sample's rows of P, which the next need not.
        cost = now - began if run.perplexity == self._perplexity else min(now - began, seconds or 0)
        self._due, self._perplexity = now + max(_LEAST_INTERVAL, _REST_PER_COST * cost), run.perplexity
        self._seconds, self._steps, self._on_trial = 0.0, 0, False
