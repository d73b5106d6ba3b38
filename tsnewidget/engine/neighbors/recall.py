"""The check that every approximate search must pass, on a sample whose true neighbours are known."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all
from tsnewidget.engine.threads import Threads

_STANDARD_ERRORS = 3
# A search that fails is widened by the first factor, until the least width is known to within the second.
_WIDENING, _PRECISION = 8, 1.15


class RecallCheck:
    """A fixed sample of the points in `group`, and the distance of each one's k-th nearest."""

    def __init__(
        self,
        exact: Finder,
        points: Any,
        group: np.ndarray,
        threads: Threads,
        report: Report,
        size: int = 512,
        required: float = 0.95,
    ) -> None:
        places = np.random.default_rng(1).choice(len(group), min(size, len(group)), replace=False)
        self.sample, self._points, self._threads = group[np.sort(places)], points, threads
        self._radii, self._k, self._required = self._distances(exact, report)[:, -1:], exact.k, required

    def recall(self, finder: Finder, report: Report) -> float:
        """The mean that the sample assures. A point as near as a true neighbour counts as one."""
        recalls = (self._distances(finder, report)[:, : self._k] <= self._radii).mean(axis=1)
        return float(recalls.mean() - _STANDARD_ERRORS * recalls.std() / np.sqrt(len(recalls)))

    def narrowest(self, search: Callable[[int], Finder], least: int, most: float, report: Report) -> int | None:
        """About the least width at which `search(width)` passes, or None if that is over `most`."""

        def passes(width: int) -> bool:
            return self.recall(search(width), report) >= self._required

        failed = width = least
        while not passes(width):
            if width + 1 > most:
                return None
            failed, width = width, int(min(_WIDENING * width, most))
        while width > _PRECISION * failed + 1:
            middle = round(math.sqrt(failed * width))
            failed, width = (failed, middle) if passes(middle) else (middle, width)
        return width

    def _distances(self, finder: Finder, report: Report) -> np.ndarray:
        return find_all(finder, self._points, self.sample, self.sample, self._threads, report)[1]
