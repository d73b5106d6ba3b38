"""What is noted as a run goes: its KL curve and its rate."""

import time
from collections import deque
from typing import Any, Self

import numpy as np

from tsnewidget.state.snapshot import Report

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


class Rate:
    """Iterations a second, over the last moments of unbroken running."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._marks: deque[tuple[float, int]] = deque(maxlen=60)

    def mark(self, iteration: int) -> None:
        now = time.monotonic()
        self._marks.append((now, iteration))
        then, earlier = self._marks[0]
        if now > then and iteration > earlier:
            self.value = (iteration - earlier) / (now - then)

    def reset(self) -> None:
        self._marks.clear()
