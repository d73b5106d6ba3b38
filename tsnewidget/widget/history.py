"""What is noted as a run goes: its KL curve, its rate, and frames to replay."""

import itertools
import time
from collections import deque
from typing import Any

import numpy as np

_MOST_POINTS = 300
_MOST_FRAMES = 250

_reels = itertools.count()


class Curve:
    """The KL divergence every `spacing` iterations. The spacing doubles whenever the curve grows too long."""

    def __init__(self) -> None:
        self.spacing = 10
        self._points: list[tuple[int, float]] = []

    def add(self, iteration: int, divergence: float) -> None:
        points = [point for point in self._points if point[0] < iteration]
        if len(points) >= _MOST_POINTS:
            points, self.spacing = points[::2], 2 * self.spacing
        self._points = [*points, (iteration, divergence)]  # replaced whole, since other threads read it

    @property
    def latest(self) -> float | None:
        points = self._points
        return points[-1][1] if points else None

    def arrays(self) -> dict[str, np.ndarray]:
        iterations, divergences = np.reshape(self._points, (-1, 2)).T
        return {"iterations": iterations, "divergences": divergences}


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


class Reel:
    """Frames of one run, evenly spread over it. When they outgrow the budget, every other one is dropped."""

    def __init__(self, frame_bytes: int) -> None:
        self.serial = next(_reels)
        self.frame_bytes = frame_bytes
        #: By iteration. Replaced whole, since other threads read it.
        self.frames: dict[int, dict[str, Any]] = {}
        self._spacing = 5

    def capacity(self, budget: float) -> int:
        return int(min(_MOST_FRAMES, budget / self.frame_bytes))

    def wants(self, iteration: int, budget: float) -> bool:
        latest = next(reversed(self.frames), -1)
        return self.capacity(budget) > 0 and iteration // self._spacing > latest // self._spacing

    def add(self, frame: dict[str, Any], budget: float) -> None:
        self._keep(self.frames | {frame["iteration"]: frame}, budget)

    def shrink(self, budget: float) -> None:
        self._keep(self.frames, budget)

    def _keep(self, frames: dict[int, dict[str, Any]], budget: float) -> None:
        capacity = self.capacity(budget)
        while len(frames) > capacity > 0:
            self._spacing *= 2
            first_of_stretch = {at // self._spacing: at for at in reversed(frames)}
            frames = {at: frames[at] for at in sorted(first_of_stretch.values())}
        self.frames = frames if capacity else {}
