"""The check that every approximate search must pass, on a sample whose true neighbours are known."""

from typing import Any

import numpy as np

from tsnewidget.engine.neighbors.finder import Finder, Report, find_all
from tsnewidget.engine.threads import Threads

#: The share of the true neighbours that a search must find.
RECALL = 0.95

_SAMPLE = 512
_STANDARD_ERRORS = 3


def assured(recalls: np.ndarray) -> float:
    """The mean recall that those of a sample assure."""
    return float(recalls.mean() - _STANDARD_ERRORS * recalls.std() / np.sqrt(len(recalls)))


class RecallCheck:
    """A fixed sample of the points, in the given `order`, and the distance of each one's k-th nearest."""

    def __init__(
        self, exact: Finder, points: Any, order: np.ndarray, threads: Threads, report: Report
    ) -> None:
        places = np.random.default_rng(1).choice(len(order), min(_SAMPLE, len(order)), replace=False)
        self.sample, self.points, self._threads = order[np.sort(places)], points, threads
        self._radii = self._distances(exact, report)[:, -1:]
        self._k = exact.k

    def recalls(self, finder: Finder, report: Report) -> np.ndarray:
        """That of each sampled point. A point as near as a true neighbour counts as one."""
        return (self._distances(finder, report)[:, : self._k] <= self._radii).mean(axis=1)

    def recall(self, finder: Finder, report: Report) -> float:
        return assured(self.recalls(finder, report))

    def _distances(self, finder: Finder, report: Report) -> np.ndarray:
        return find_all(finder, self.points, self.sample, self.sample, self._threads, report)[1]
