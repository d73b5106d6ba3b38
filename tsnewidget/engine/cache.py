"""What is worked out once from the data and then serves every restart and every sibling run."""

import contextlib
import threading
from collections.abc import Iterator

import numpy as np

from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import starting_layout
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch
from tsnewidget.engine.optimizer.presets import or_auto
from tsnewidget.engine.threads import Progress, Threads
from tsnewidget.parameters.declarations import Parameters

_DEPENDS_ON = ("n_components", "neighbors", "pca_components", "init", "random_state")


class Cache:
    def __init__(self, data: Data, parameters: Parameters) -> None:
        self.data = data  # replaced by its reduction, if one is asked for, when the search is made
        self._parameters = parameters
        self._lock = threading.RLock()
        self._search: NeighborSearch | None = None
        self._start: np.ndarray | None = None

    def serves(self, parameters: Parameters) -> bool:
        return all(
            np.array_equal(getattr(parameters, name), getattr(self._parameters, name)) for name in _DEPENDS_ON
        )

    def search(self, progress: Progress) -> NeighborSearch:
        """The search over the data, which by then has been reduced if that was asked for."""
        with self._turn(progress):
            if self._search is None:
                self.data = self.data.reduced(self._parameters, progress)
                self._search = NeighborSearch(self.data, self._parameters, Threads(self._parameters.n_jobs))
            return self._search

    def neighbors(self, perplexity: float, progress: Progress) -> Neighbors:
        with self._turn(progress):
            return self.search(progress).nearest(
                neighbor_count(perplexity, self.data.max_neighbors), progress
            )

    def start(self, progress: Progress) -> np.ndarray:
        with self._turn(progress):
            if self._start is None:
                self.search(progress)
                # The run's own neighbours, which spares a search. The nearest are the same in every tier.
                perplexity = max(30, or_auto(self._parameters.perplexity, 30))
                self._start = starting_layout(
                    self.data, self._parameters, lambda: self.neighbors(perplexity, progress)
                )
            return self._start

    @contextlib.contextmanager
    def _turn(self, progress: Progress) -> Iterator[None]:
        # A run that waits for its sibling's search can still be stopped.
        while not self._lock.acquire(timeout=0.05):
            progress("neighbours", 0.0)
        try:
            yield
        finally:
            self._lock.release()
