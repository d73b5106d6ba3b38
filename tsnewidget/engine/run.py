"""One resumable t-SNE run, which the estimator, the widget and `schedule` all drive."""

import dataclasses
from typing import Any, Self

import numpy as np

from tsnewidget.engine.affinities.gaussian import calibrate
from tsnewidget.engine.affinities.given import GivenAffinities
from tsnewidget.engine.affinities.interface import Affinities
from tsnewidget.engine.affinities.wide import WideScale, wide_scale
from tsnewidget.engine.cache import Cache
from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.engine.optimizer.explanation import Explanation, explain
from tsnewidget.engine.optimizer.optimizer import Optimizer
from tsnewidget.engine.schedule import Scales, Scheduler, Settings
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters, Schedule

_TIDY_EVERY = 50


class Run:
    """The map is a function of the data, the parameters and the changes by iteration, and of nothing else.

    One thread drives a run. Only `check` and `interrupt` may be called from others.
    """

    def __init__(self, data: Data, parameters: Parameters, cache: Cache | None = None) -> None:
        """With the `cache` of a sibling run, if it `serves` these parameters, they share the search."""
        self.data = data
        self._scheduler = Scheduler(parameters, data)
        self.cache = cache or Cache(data, self.requested)
        self.cache.runs.add(self)
        self.threads = Threads(self.requested.n_jobs)
        self._optimizer: Optimizer | None = None
        self._restored: dict[str, np.ndarray] | None = None  # the state that the optimiser will start from
        self._tied_at: Scales | None = None  # those of the optimiser's edges
        self._stepped_at: Scales | None = None  # and those of the latest step
        self._stepped_dof: float | None = None
        self._compiled_for: type | None = None  # the kind of `dof` that the optimiser's kernels are ready for
        self._affinities: Affinities | None = None
        self._wide: dict[tuple[float, int], WideScale] = {}  # the latest, which took a search

    def state(self) -> dict[str, Any]:
        """All that the rest of the run depends on besides the data, as plain values and arrays of its own."""
        return {
            "scheduler": self._scheduler.state(),
            "optimizer": self._optimizer.state() if self._optimizer else self._restored,
            "stepped_at": self._stepped_at and list(self._stepped_at),
            "stepped_dof": self._stepped_dof,
        }

    @classmethod
    def from_state(cls, data: Data, state: dict[str, Any]) -> Self:
        """A run that goes on to the same bits as the one whose `state()` this is."""
        run = cls(data, Parameters(**state["scheduler"]["first"]))
        run._scheduler.restore(state["scheduler"])
        run._restored, run._stepped_dof = state["optimizer"], state["stepped_dof"]
        run._stepped_at = state["stepped_at"] and Scales(*state["stepped_at"])
        if run._stepped_at:
            run._scheduler.keep_perplexity(run._stepped_at.perplexity)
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
    def map_dof(self) -> float:
        """The `dof` that made the present map."""
        return self._stepped_dof or self.parameters.dof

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
        self._optimizer = self._restored = self._stepped_at = self._stepped_dof = None

    def replay(self) -> Parameters:
        """The parameters of a fresh run that ends on the present map."""
        return self._scheduler.replay()

    # Running

    def start(self, progress: Progress = silent) -> np.ndarray:
        """The starting layout of the distinct points, which needs no compilation."""
        start = self.cache.start(self.requested, progress)
        self._scheduler.fit_to(self.cache.data)  # a reduction can make rows identical
        return start

    def prepare(self, progress: Progress = silent) -> None:
        """Do whatever must come before the next step, and take none."""
        self._tied(progress)

    def advance(self, steps: int, progress: Progress = silent) -> int:
        """Take at most `steps` iterations, as many as fit in a moment, and return their number."""
        if self.finished:
            return 0
        optimizer, settings = self._tied(progress), self.settings
        steps = min(
            steps,
            optimizer.steps_in_a_moment(settings.repulsion),
            self._scheduler.steps_to_next_change(),
            _TIDY_EVERY - self.iteration % _TIDY_EVERY,
        )
        if done := optimizer.advance(settings.repulsion, self._scheduler.motions(steps), self.iteration):
            self._stepped_at, self._stepped_dof = settings.scales, settings.dof
            self._scheduler.count_steps(done)
            if self.iteration % _TIDY_EVERY == 0:
                optimizer.tidy()
        return done

    def interrupt(self) -> None:
        """Cut the `advance` under way short. Nothing is lost."""
        if optimizer := self._optimizer:
            optimizer.interrupt()

    def _tied(self, progress: Progress, scales: Scales | None = None) -> Optimizer:
        """The optimiser, with the edges of these scales or the present ones."""
        if self._optimizer is None:
            self._optimizer, self._restored, self._tied_at = self._new_optimizer(progress), None, None
        scales = scales or self.settings.scales
        if scales != self._tied_at:
            self._tied_at = self._affinities = None
            self._affinities = self._new_affinities(scales, self._optimizer, progress)
            self._optimizer.tie(self._affinities, progress)
            self._tied_at = scales
        repulsion = self.settings.repulsion
        if type(repulsion.kernel_dof) is not self._compiled_for:
            progress("compiling", 0.0)
            self._optimizer.compile(repulsion)
            self._compiled_for = type(repulsion.kernel_dof)
        return self._optimizer

    def _new_affinities(self, scales: Scales, optimizer: Optimizer, progress: Progress) -> Affinities:
        data = self.cache.data
        if data.affinities is not None:
            return GivenAffinities(data.affinities, optimizer.order, optimizer.place)
        near = self.cache.neighbors(scales.perplexity, progress)
        key = scales.global_perplexity or 0, near.indices.shape[1]
        if key not in self._wide:
            self._wide.clear()
            self._wide[key] = (
                wide_scale(data, near, key[0], self.requested, self.threads, progress)
                if key[0]
                else WideScale()
            )
        progress("affinities", 0.0)
        gaussians = calibrate(near.indices, near.distances, scales.perplexity, self.threads, progress)
        return self._wide[key].averaged_with(gaussians, optimizer.layout.mass[: data.n_points])

    def _new_optimizer(self, progress: Progress) -> Optimizer:
        start = self.start(progress)
        if self.threads.count > 1:
            progress("compiling", 0.0)
            Optimizer.compile_ahead(self.requested.n_components, self.settings.repulsion)
        order = self.cache.neighbors(self.perplexity, progress).order
        optimizer = Optimizer(start, self.cache.data.counts, order, self.threads)
        if self._restored:
            optimizer.restore(self._restored)
        return optimizer

    # Reading

    def positions(self) -> np.ndarray:
        """The map of the distinct points."""
        if self._restored:
            self.cache.search(silent)  # which reduces the data, and so decides which points are distinct
            return self._restored["positions"][places_in(self._restored["order"])]
        return self._optimizer.positions() if self._optimizer else self.start().copy()

    def layout(self) -> np.ndarray:
        """The map, one position for each row."""
        positions, data = self.positions(), self.cache.data
        return positions if data.n_points == data.n_rows else positions.take(data.point_of_row, axis=0)

    def divergence(self, progress: Progress = silent) -> float:
        """KL(P‖Q) of the present map, for the unexaggerated P and the `dof` that its latest step used."""
        repulsion = dataclasses.replace(self.settings.repulsion, dof=self.map_dof)
        return self._tied(progress, self._stepped_at).divergence(repulsion)

    def estimate_divergence(self) -> float | None:
        """A cheap KL from the latest step's sums and a sample of rows; None if there is no such step."""
        return self._optimizer.estimate_divergence() if self._optimizer and self._tied_at else None

    def gradient_error(self) -> GradientError | None:
        """The error of the gradient under the present θ and method; None until there are edges."""
        if not (self._optimizer and self._tied_at):
            return None
        return self._optimizer.gradient_error(self.settings.repulsion, self.settings.motion.exaggeration)

    def neighbors_of(self, row: int, progress: Progress = silent) -> tuple[np.ndarray, np.ndarray]:
        """The nearest rows in the data (of copies, the first), nearest first, and their p(j|row)."""
        optimizer, data = self._tied(progress), self.cache.data
        assert self._affinities
        places, weights = self._affinities.neighbors_of(optimizer.place[data.point_of_row[row]])
        return data.row_of_point[optimizer.order[places]], weights

    def explain(self, row: int, progress: Progress = silent) -> Explanation:
        """How the force on one row is summed under the present settings."""
        optimizer, data = self._tied(progress), self.cache.data
        place = int(optimizer.place[data.point_of_row[row]])
        found = explain(optimizer.layout, optimizer.edges, place, self.settings, self.threads)
        return found.renumbered(data.row_of_point[optimizer.order])
