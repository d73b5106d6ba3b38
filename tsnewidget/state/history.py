"""What is noted as a run goes: its KL curve, its rate and its history."""

import dataclasses
import functools
import time
from collections import deque
from typing import Any, Self

import numpy as np

from tsnewidget.state.snapshot import Report, layout_of

_MOST_POINTS = 300


class Curve:
    """The KL divergence and the exaggeration every `spacing` iterations, which doubles as the curve grows."""

    def __init__(self) -> None:
        self.spacing = 10
        self._points: list[tuple[int, float, float]] = []

    def state(self) -> dict[str, Any]:
        return {"spacing": self.spacing, "points": [list(point) for point in self._points]}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        curve = cls()
        curve.spacing, curve._points = state["spacing"], [tuple(point) for point in state["points"]]
        return curve

    def add(self, report: Report, divergence: float) -> None:
        points = [point for point in self._points if point[0] < report.iteration]
        if len(points) >= _MOST_POINTS:
            points, self.spacing = points[::2], 2 * self.spacing
        # Replaced whole, since other threads read it.
        self._points = [*points, (report.iteration, divergence, report.settings.motion.exaggeration)]

    @property
    def latest(self) -> float | None:
        points = self._points
        return points[-1][1] if points else None

    def arrays(self) -> dict[str, np.ndarray]:
        iterations, divergences, exaggerations = np.reshape(self._points, (-1, 3)).T
        return {"iterations": iterations, "divergences": divergences, "exaggerations": exaggerations}


@dataclasses.dataclass(frozen=True, eq=False)
class History:
    """A run so far, as the curve and the timeline show it."""

    #: The iterations at which the KL divergence was noted.
    iterations: np.ndarray
    #: Estimates, but for those at which the run came to rest.
    kl_divergence: np.ndarray
    _frames: list[dict[str, Any]] = dataclasses.field(repr=False)

    @property
    def frame_iterations(self) -> np.ndarray:
        return np.array([frame["iteration"] for frame in self._frames])

    @functools.cached_property
    def frames(self) -> np.ndarray:
        """(frames, rows, at most 3 axes) float32, exact to 1 part in 65,535. The last is the present map."""
        return np.stack([layout_of(frame) for frame in self._frames])


class Rate:
    """Iterations a second, over the last moments of unbroken running."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._marks: deque[tuple[float, int]] = deque(maxlen=60)

    def mark(self, iteration: int) -> None:
        now = time.perf_counter()
        self._marks.append((now, iteration))
        then, earlier = self._marks[0]
        if now > then and iteration > earlier:
            self.value = (iteration - earlier) / (now - then)

    def reset(self) -> None:
        self._marks.clear()
