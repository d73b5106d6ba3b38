"""What is noted as a run goes: its KL curve and its rate."""

import time
from collections import deque

import numpy as np

_MOST_POINTS = 300


class Curve:
    """The KL divergence every `spacing` iterations. The spacing doubles whenever the curve grows too long."""

    def __init__(self) -> None:
        self.spacing = 10
        self._points: list[tuple[int, float]] = []
        #: From which iteration to which the run was in its early phase.
        self._early: list[tuple[int, int]] = []

    def add(self, iteration: int, divergence: float) -> None:
        points = [point for point in self._points if point[0] < iteration]
        if len(points) >= _MOST_POINTS:
            points, self.spacing = points[::2], 2 * self.spacing
        self._points = [*points, (iteration, divergence)]  # replaced whole, since other threads read it

    def add_early(self, start: int, end: int) -> None:
        *earlier, last = self._early or [(start, start)]
        self._early = [*earlier, (last[0], end)] if last[1] == start else [*earlier, last, (start, end)]

    @property
    def latest(self) -> float | None:
        points = self._points
        return points[-1][1] if points else None

    def arrays(self) -> dict[str, np.ndarray]:
        iterations, divergences = np.reshape(self._points, (-1, 2)).T
        return {"iterations": iterations, "divergences": divergences, "early": np.array(self._early, float)}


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
