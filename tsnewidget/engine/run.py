"""One resumable t-SNE run, which the estimator, the widget and `schedule` all drive."""

from typing import Any

import numpy as np

from tsnewidget.engine.accuracy import GradientError
from tsnewidget.engine.affinities import conditional
from tsnewidget.engine.data import Data
from tsnewidget.engine.descent.descent import Descent
from tsnewidget.engine.descent.edges import faint_share
from tsnewidget.engine.descent.explanation import Explanation, explain
from tsnewidget.engine.groundwork import Groundwork
from tsnewidget.engine.steering import Settings, Steering
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters import Parameters, Schedule

_TIDY_EVERY = 50


class Run:
    """The map is a function of the data, the parameters and the changes by iteration, and of nothing else.

    One thread drives a run. Only `check` and `interrupt` may be called from others.
    """

    def __init__(self, data: Data, parameters: Parameters) -> None:
        self.data = data
        self._steering = Steering(parameters, data)
        self.groundwork = Groundwork(data, self.requested)
        self.threads = Threads(self.requested.n_jobs)
        self._descent: Descent | None = None
        self._latest: Settings | None = None  # of the latest step

    def sibling(self, parameters: Parameters) -> "Run":
        """Another run on the same data, which shares the neighbour search and the start where it can."""
        run = Run(self.data, parameters)
        if self.groundwork.serves(run.requested):
            run.groundwork = self.groundwork
        return run

    # Steering

    @property
    def parameters(self) -> Parameters:
        """The values in force."""
        return self._steering.parameters

    @property
    def requested(self) -> Parameters:
        """What a restart takes: the caller's parameters, with the values last set."""
        return self._steering.requested

    @property
    def settings(self) -> Settings:
        return self._steering.settings()

    @property
    def perplexity(self) -> float:
        return self.settings.perplexity

    @property
    def max_perplexity(self) -> float:
        return self._steering.max_perplexity

    @property
    def iteration(self) -> int:
        return self._steering.iteration

    @property
    def finished(self) -> bool:
        return self._steering.finished

    @property
    def changes(self) -> Schedule:
        """The live changes, in the form of a schedule."""
        return self._steering.changes

    @property
    def steered(self) -> bool:
        return bool(self.changes)

    def check(self, **changes: Any) -> None:
        """Raise whatever `change` would."""
        self._steering.check(changes)

    def change(self, **changes: Any) -> None:
        self._steering.change(changes)

    def restart(self) -> None:
        self._steering.restart()
        self._descent = self._latest = None

    def replay(self) -> Parameters:
        """The parameters of a fresh run that ends on the present map."""
        return self._steering.replay()

    # Running

    def start(self, progress: Progress = silent) -> None:
        """Work out the starting layout, which needs no compilation."""
        self.groundwork.start(progress)
        self._steering.fit_to(self.groundwork.data)  # a reduction can make rows identical

    def prepare(self, progress: Progress = silent) -> None:
        """Do whatever must come before the next step, and take none."""
        self._weighed(progress).pack(self._edge_share(), progress)

    def advance(self, steps: int, progress: Progress = silent) -> int:
        """Take at most `steps` iterations, as many as fit in a moment, and return their number."""
        if self.finished:
            return 0
        descent, settings, share = self._weighed(progress), self.settings, self._edge_share()
        descent.pack(share, progress)
        steps = min(steps, self._steering.steps_to_next_change(), _TIDY_EVERY - self.iteration % _TIDY_EVERY)
        if done := descent.advance(settings, self.iteration, steps if share == faint_share(settings) else 1):
            self._latest = settings
            self._steering.count_steps(done)
            if self.iteration % _TIDY_EVERY == 0:
                descent.tidy()
        return done

    def interrupt(self) -> None:
        """Cut the `advance` under way short. Nothing is lost."""
        if descent := self._descent:
            descent.interrupt()

    def _weighed(self, progress: Progress, settings: Settings | None = None) -> Descent:
        """The descent, with the affinities for these settings or the present ones."""
        if self._descent is None:
            self.start(progress)
            self._descent = Descent(self.groundwork, self.threads, self.settings, progress)
        self._descent.weigh((settings or self.settings).perplexity, progress)
        return self._descent

    def _edge_share(self) -> float:
        """What the next step leaves out of P.

        Packing the edges anew takes as long as dozens of steps. It waits for one, so that a new θ or
        exaggeration is seen at once.
        """
        now, before = self.settings, self._latest or self.settings
        can_wait = (before.perplexity, before.method) == (now.perplexity, now.method)
        return faint_share(before if can_wait else now)

    # Reading

    def positions(self) -> np.ndarray:
        """The map of the distinct points."""
        return self._descent.positions() if self._descent else self.groundwork.start(silent).copy()

    def layout(self) -> np.ndarray:
        """The map, one position for each row."""
        positions = self.positions()
        return positions.take(self.groundwork.data.point_of_row, axis=0)

    def divergence(self, progress: Progress = silent) -> float:
        """KL(P‖Q) of the present map, for the whole, unexaggerated P that its latest step used."""
        settings = self._latest or self.settings
        return self._weighed(progress, settings).divergence(settings, progress)

    def estimate_divergence(self) -> float | None:
        """A cheap KL from the latest step's sums and a sample of rows; None if there is no such step."""
        return self._descent.estimate_divergence() if self._descent else None

    def gradient_error(self) -> GradientError | None:
        """The error of the latest step's gradient; None if there is no such step."""
        return self._descent.gradient_error() if self._descent else None

    def neighbors_of(self, row: int, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows in the data (of copies, the first), nearest first, and their p(j|row)."""
        descent, data = self._weighed(progress), self.groundwork.data
        affinities, place = descent.affinities, descent.place[data.point_of_row[row]]
        points = descent.order[affinities.indices[place, : affinities.k]]
        return data.row_of_point[points], conditional(affinities, place)

    def explain(self, row: int, progress: Progress = silent) -> Explanation:
        """How the force on one row is summed under the present settings."""
        descent, data = self._weighed(progress), self.groundwork.data
        positions, place = self.positions()[descent.order], int(descent.place[data.point_of_row[row]])
        found = explain(positions, descent.affinities, place, self.settings, self.threads)
        return found.renumbered(data.row_of_point[descent.order])
