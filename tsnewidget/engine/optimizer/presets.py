"""What each `optimizer` does with the parameters: the meaning of "auto", and each iteration's Motion."""

import math
from typing import Any

from tsnewidget.engine.optimizer.step import Motion
from tsnewidget.parameters.declarations import MAX_TREE_COMPONENTS, Parameters

_MAX_OWN_STEP, _NO_LIMIT = 5.0, 1e6
#: Lasting gains help while the map unfolds. Later they would overshoot when the exaggeration is raised.
_GAIN_DECAY, _EARLY_GAIN_DECAY = 0.8, 0.99
#: The share of the early phase with full exaggeration. With less, a class can tear in a million points.
_HOLD = 0.35
#: With a second scale. A slow fall lets clusters drift from the arrangement that it gave them, so the fall
#: is short, and neighbours get that many more iterations after it.
_WIDE_HOLD, _WIDE_LATE = 0.8, 50
#: The logarithm of the exaggeration falls as this power of the time left. A slow approach keeps neighbours.
_FALL_POWER = 4
#: The coarse step's size, against a point's own.
_COARSE_RATE = 0.05
#: The pull to the centre is _PULL / (n + _PULL_OFFSET)², which gives each point about the same room at any n.
_PULL, _PULL_OFFSET = 0.02, 1000
#: The iterations after the early phase: as many as _LATE_WORK steps of single points buy, within limits.
_LATE_WORK, _FEWEST_LATE, _MOST_LATE = 800_000, 50, 400


def or_auto(given: Any, automatic: Any) -> Any:
    return automatic if given == "auto" else given


class Classic:
    """The papers' descent: full exaggeration, and then none."""

    name = "classic"
    momentum = 0.8
    #: The share of the early phase with full exaggeration.
    hold = 1.0
    #: The iterations of the early phase, those after it, and those that a change needs to take effect.
    early, late, settling = 250, 750, 250

    def __init__(self, parameters: Parameters, n_points: int) -> None:
        self._parameters, self._n_points = parameters, n_points
        # None and "auto" mean what they do in openTSNE.
        self.exaggeration = parameters.exaggeration or 1.0
        self.early_exaggeration = or_auto(parameters.early_exaggeration, max(12.0, self.exaggeration))

    def length(self, early: int) -> int:
        """All iterations, given those of the early phase."""
        return max(self.early + self.late, early + self.settling)

    def motion(self, early_left: float) -> Motion:
        """`early_left` is the share of the early phase that is still to come."""
        given, exaggeration = self._parameters, self._exaggeration(early_left)
        rate = (
            self._n_points / exaggeration if isinstance(given.learning_rate, str) else 4 * given.learning_rate
        )
        max_step = min(or_auto(given.max_step, _NO_LIMIT), _NO_LIMIT)
        return Motion(
            exaggeration=exaggeration,
            learning_rate=rate,
            momentum=or_auto(given.early_momentum if early_left else given.momentum, self.momentum),
            gain_decay=_GAIN_DECAY,
            max_own_step=_MAX_OWN_STEP if given.max_step == "auto" else max_step,
            max_step=max_step,
            coarse_rate=0.0,
            pull=0.0,
        )

    def _exaggeration(self, early_left: float) -> float:
        return self.early_exaggeration if early_left else self.exaggeration

    def first_late_motion(self) -> Motion:
        """Past the automatic step size, points swing wildly through the early phase. Once the exaggeration
        is gone, that velocity would fling them out of their clusters, so it is dropped.
        """
        motion = self.motion(0.0)
        return motion._replace(momentum=0.0) if self._overshoots(self.motion(1.0)) else motion

    def _overshoots(self, motion: Motion) -> bool:
        """Whether its step size is above the automatic one."""
        return motion.learning_rate > self._n_points / motion.exaggeration


class Multiscale(Classic):
    """Adds the coarse step, lowers the exaggeration gradually, and keeps the map from growing without end."""

    name = "multiscale"
    momentum, early = 0.85, 200

    def __init__(self, parameters: Parameters, n_points: int) -> None:
        super().__init__(parameters, n_points)
        self.late = 10 * round(min(_MOST_LATE, max(_FEWEST_LATE, _LATE_WORK / n_points)) / 10)
        self.hold = _HOLD
        if parameters.global_perplexity:
            self.hold, self.late = _WIDE_HOLD, self.late + _WIDE_LATE
        if not isinstance(parameters.learning_rate, str):
            self.early, self.late = Classic.early, Classic.late

    def length(self, early: int) -> int:
        return max(self.early, early) + self.late

    def motion(self, early_left: float) -> Motion:
        motion, n = super().motion(early_left), self._n_points
        stable = min(1.0, n / max(1.0, motion.exaggeration) / motion.learning_rate)
        if early_left and self._parameters.max_step == "auto":
            # An exaggerated map is small, and lasting gains would throw single points far out of it.
            motion = motion._replace(max_own_step=_MAX_OWN_STEP / math.sqrt(max(1.0, motion.exaggeration)))
        return motion._replace(
            # Only gains that fall quickly can rein in a step that is too large.
            gain_decay=_EARLY_GAIN_DECAY if early_left and not self._overshoots(motion) else _GAIN_DECAY,
            coarse_rate=_COARSE_RATE * stable,
            pull=_PULL / (n + _PULL_OFFSET) ** 2,
        )

    def _exaggeration(self, early_left: float) -> float:
        first, last = self.early_exaggeration, self.exaggeration
        return last * math.pow(first / last, min(1.0, early_left / (1 - self.hold)) ** _FALL_POWER)


def preset_for(parameters: Parameters, n_points: int) -> Classic:
    has_grids = parameters.optimizer == "multiscale" and parameters.n_components <= MAX_TREE_COMPONENTS
    return (Multiscale if has_grids else Classic)(parameters, n_points)
