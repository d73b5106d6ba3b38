"""What is worked out once from the data and then serves every restart and every sibling run."""

import contextlib
import threading
import weakref
from collections.abc import Iterator

import numpy as np

from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.data import Data
from tsnewidget.engine.initialization import starting_layout
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch, tier
from tsnewidget.engine.optimizer.presets import or_auto
from tsnewidget.engine.threads import Progress, Threads
from tsnewidget.parameters.declarations import Parameters


class Cache:
    def __init__(self, data: Data, parameters: Parameters) -> None:
        self.data = data  # replaced by its reduction, if one is asked for, when the search is made
        self.runs: weakref.WeakSet[object] = weakref.WeakSet()  # those that it serves
        self._parameters = parameters
        self._searching, self._starting = threading.Lock(), threading.Lock()
        self._search: NeighborSearch | None = None
        self._tiers: dict[int, Neighbors] = {}  # by width: the latest, as many as there are runs
        self._starts: dict[tuple[object, ...], np.ndarray] = {}

    def serves(self, parameters: Parameters) -> bool:
        own = self._parameters
        return (parameters.neighbors, parameters.pca_components) == (own.neighbors, own.pca_components)

    def search(self, progress: Progress) -> NeighborSearch:
        """The search over the data, which by then has been reduced if that was asked for."""
        if self._search is None:
            with _turn(self._searching, progress):
                if self._search is None:
                    self.data = self.data.reduced(self._parameters, progress)
                    threads = Threads(self._parameters.n_jobs)
                    self._search = NeighborSearch(self.data, self._parameters, threads)
        return self._search

    def neighbors(self, perplexity: float, progress: Progress, at_least: int = 1) -> Neighbors:
        """As many as the perplexity needs, or more."""
        search, most = self.search(progress), self.data.max_neighbors
        width = tier(max(at_least, neighbor_count(perplexity, most)), most)
        if found := self._tiers.get(width):  # without waiting for a sibling's search of another tier
            return found
        with _turn(self._searching, progress):
            if width not in self._tiers:
                while len(self._tiers) >= max(1, len(self.runs)):  # first, since one more may not fit
                    del self._tiers[next(iter(self._tiers))]
                self._tiers[width] = search.nearest(width, progress)
            return self._tiers[width]

    def start(self, parameters: Parameters, progress: Progress) -> np.ndarray:
        """The layout that a run with these parameters starts from."""
        key = parameters.n_components, parameters.random_state, np.asarray(parameters.init).tobytes()
        # The run's own neighbours, which spares a search. The nearest are the same in every tier.
        perplexity = max(30, or_auto(parameters.perplexity, 30))
        self.search(progress)
        with _turn(self._starting, progress):
            if key not in self._starts:
                self._starts[key] = starting_layout(
                    self.data, parameters, lambda: self.neighbors(perplexity, progress), progress
                )
            return self._starts[key]


@contextlib.contextmanager
def _turn(lock: threading.Lock, progress: Progress) -> Iterator[None]:
    """A run that waits for its sibling's search can still be stopped."""
    while not lock.acquire(timeout=0.05):
        progress("neighbours", 0.0)
    try:
        yield
    finally:
        lock.release()
