"""One resumable t-SNE run, which the estimator, the widget and `schedule` all drive."""

from typing import Any

import numpy as np

from tsnewidget.engine.accuracy import GradientError
from tsnewidget.engine.affinities.gaussian import conditional
from tsnewidget.engine.affinities.packing import faint_share
from tsnewidget.engine.cache import Cache
from tsnewidget.engine.data import Data
from tsnewidget.engine.optimizer.explanation import Explanation, explain
from tsnewidget.engine.optimizer.optimizer import Optimizer
from tsnewidget.engine.schedule import Scheduler, Settings
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters import Parameters, Schedule

_TIDY_EVERY = 50


class Run:
    """The map is a function of the data, the parameters and the changes by iteration, and of nothing else.

    One thread drives a run. Only `check` and `interrupt` may be called from others.
    """

    def __init__(self, data: Data, parameters: Parameters) -> None:
        self.data = data
        self._scheduler = Scheduler(parameters, data)
        self.cache = Cache(data, self.requested)
        self.threads = Threads(self.requested.n_jobs)
        self._optimizer: Optimizer | None = None
        self._latest: Settings | None = None  # of the latest step

    def sibling(self, parameters: Parameters) -> "Run":
        """Another run on the same data, which shares the neighbour search and the start where it can."""
        run = Run(self.data, parameters)
        if self.cache.serves(run.requested):
            run.cache = self.cache
        return run

    # Steering

    @property
    def parameters(self) -> Parameters:
        """The values in force."""
        return self._scheduler.parameters

    @property
    def requested(self) -> Parameters:
        """What a restart takes: the caller's parameters, with the values last set."""
        return self._scheduler.requested

    @property
    def values(self) -> dict[str, Any]:
        """The live parameters in force, with the number that each "auto" stands for if it is one number."""
        return self._scheduler.values()

    @property
    def settings(self) -> Settings:
        return self._scheduler.settings()

    @property
    def perplexity(self) -> float:
        return self.settings.perplexity

    @property
    def max_perplexity(self) -> float:
        return self._scheduler.max_perplexity

    @property
    def iteration(self) -> int:
        return self._scheduler.iteration

    @property
    def finished(self) -> bool:
        return self._scheduler.finished

    @property
    def changes(self) -> Schedule:
        """The live changes, in the form of a schedule."""
        return self._scheduler.changes

    @property
    def steered(self) -> bool:
        return bool(self.changes)

    def check(self, **changes: Any) -> None:
        """Raise whatever `change` would."""
        self._scheduler.check(changes)

    def change(self, **changes: Any) -> None:
        self._scheduler.change(changes)

    def restart(self) -> None:
        self._scheduler.restart()
        self._optimizer = self._latest = None

    def replay(self) -> Parameters:
        """The parameters of a fresh run that ends on the present map."""
        return self._scheduler.replay()

    # Running

    def start(self, progress: Progress = silent) -> None:
        """Work out the starting layout, which needs no compilation."""
        self.cache.start(progress)
        self._scheduler.fit_to(self.cache.data)  # a reduction can make rows identical

    def prepare(self, progress: Progress = silent) -> None:
        """Do whatever must come before the next step, and take none."""
        self._weighed(progress).pack(self._edge_share(), progress)

    def advance(self, steps: int, progress: Progress = silent) -> int:
        """Take at most `steps` iterations, as many as fit in a moment, and return their number."""
        if self.finished:
            return 0
        optimizer, settings, share = self._weighed(progress), self.settings, self._edge_share()
        optimizer.pack(share, progress)
        steps = min(steps, self._scheduler.steps_to_next_change(), _TIDY_EVERY - self.iteration % _TIDY_EVERY)
        if done := optimizer.advance(
            settings, self.iteration, steps if share == faint_share(settings) else 1
        ):
            self._latest = settings
            self._scheduler.count_steps(done)
            if self.iteration % _TIDY_EVERY == 0:
                optimizer.tidy()
        return done

    def interrupt(self) -> None:
        """Cut the `advance` under way short. Nothing is lost."""
        if optimizer := self._optimizer:
            optimizer.interrupt()

    def _weighed(self, progress: Progress, settings: Settings | None = None) -> Optimizer:
        """The optimizer, with the affinities for these settings or the present ones."""
        if self._optimizer is None:
            self.start(progress)
            self._optimizer = Optimizer(self.cache, self.threads, self.settings, progress)
        self._optimizer.weigh((settings or self.settings).perplexity, progress)
        return self._optimizer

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
        return self._optimizer.positions() if self._optimizer else self.cache.start(silent).copy()

    def layout(self) -> np.ndarray:
        """The map, one position for each row."""
        positions, data = self.positions(), self.cache.data
        return positions if data.n_points == data.n_rows else positions.take(data.point_of_row, axis=0)

    def divergence(self, progress: Progress = silent) -> float:
        """KL(P‖Q) of the present map, for the whole, unexaggerated P that its latest step used."""
        settings = self._latest or self.settings
        return self._weighed(progress, settings).divergence(settings, progress)

    def estimate_divergence(self) -> float | None:
        """A cheap KL from the latest step's sums and a sample of rows; None if there is no such step."""
        return self._optimizer.estimate_divergence() if self._optimizer else None

    def gradient_error(self) -> GradientError | None:
        """The error of the latest step's gradient; None if there is no such step."""
        return self._optimizer.gradient_error() if self._optimizer else None

    def neighbors_of(self, row: int, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows in the data (of copies, the first), nearest first, and their p(j|row)."""
        optimizer, data = self._weighed(progress), self.cache.data
        affinities, place = optimizer.affinities, optimizer.place[data.point_of_row[row]]
        points = optimizer.order[affinities.indices[place, : affinities.k]]
        return data.row_of_point[points], conditional(affinities, place)

    def explain(self, row: int, progress: Progress = silent) -> Explanation:
        """How the force on one row is summed under the present settings."""
        optimizer, data = self._weighed(progress), self.cache.data
        positions, place = self.positions()[optimizer.order], int(optimizer.place[data.point_of_row[row]])
        found = explain(positions, optimizer.affinities, place, self.settings, self.threads)
        return found.renumbered(data.row_of_point[optimizer.order])
