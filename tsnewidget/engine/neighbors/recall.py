"""The check that every approximate search must pass, on a sample whose true neighbours are known."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all
from tsnewidget.engine.threads import Threads

_SAMPLE, _REQUIRED, _STANDARD_ERRORS = 512, 0.95, 3
# The least width that passes is found to within this factor.
_PRECISION = 1.15


class RecallCheck:
    """A fixed sample of the points in `group`, and the distance of each one's k-th nearest."""

    def __init__(
        self, exact: Finder, points: Any, group: np.ndarray, threads: Threads, report: Report
    ) -> None:
        places = np.random.default_rng(1).choice(len(group), min(_SAMPLE, len(group)), replace=False)
        self.sample, self._points, self._threads = group[np.sort(places)], points, threads
        self._radii, self._k = self._distances(exact, report)[:, -1:], exact.k

    def recalls(self, finder: Finder, report: Report) -> np.ndarray:
        """That of each sampled point. A point as near as a true neighbour counts as one."""
        return (self._distances(finder, report)[:, : self._k] <= self._radii).mean(axis=1)

    def passes(self, recalls: np.ndarray) -> bool:
        return recalls.mean() - _STANDARD_ERRORS * recalls.std() / math.sqrt(len(recalls)) >= _REQUIRED

    def narrowest(
        self, search: Callable[[int], Finder], least: int, most: float, report: Report, widening: float = 3
    ) -> int | None:
        """About the least width at which `search(width)` passes, or None if that is over `most`."""

        def passes(width: int) -> bool:
            return self.passes(self.recalls(search(width), report))

        failed = width = least
        while not passes(width):
            if width + 1 > most:
                return None
            failed, width = width, int(min(widening * width, most))
        while width > _PRECISION * failed + 1:
            middle = round(math.sqrt(failed * width))
            failed, width = (failed, middle) if passes(middle) else (middle, width)
        return width

    def _distances(self, finder: Finder, report: Report) -> np.ndarray:
        return find_all(finder, self._points, self.sample, self.sample, self._threads, report)[1]
