"""Runs on the same data that go on side by side, and search its neighbours only once."""

from collections.abc import Sequence

from tsnewidget.engine.affinities.gaussian import neighbor_count
from tsnewidget.engine.cache import Cache
from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors import Neighbors, NeighborSearch, tier
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Progress
from tsnewidget.parameters.declarations import Parameters

_SEARCH_DEPENDS_ON = ("neighbors", "pca_components")


def sibling_runs(data: Data, each: Sequence[Parameters]) -> list[Run]:
    """A run for each set of parameters. It gives the map that it would give alone."""
    searches: dict[tuple[object, ...], _EveryTier] = {}
    runs: list[Run] = []
    for parameters in each:
        if elder := next((run for run in runs if run.cache.serves(parameters)), None):
            runs.append(elder.sibling(parameters))
            continue
        run = Run(data, parameters)
        key = tuple(getattr(run.requested, name) for name in _SEARCH_DEPENDS_ON)
        run.cache = _OwnStart(searches.setdefault(key, _EveryTier(data, run.requested)), run.requested)
        runs.append(run)
    return runs


class _EveryTier(Cache):
    """A search keeps only its latest tier, and runs of different perplexity would take turns to drop it."""

    def __init__(self, data: Data, parameters: Parameters) -> None:
        super().__init__(data, parameters)
        self._tiers: dict[int, Neighbors] = {}

    def neighbors(self, perplexity: float, progress: Progress) -> Neighbors:
        self.search(progress)
        most = self.data.max_neighbors
        width = tier(neighbor_count(perplexity, most), most)
        if width not in self._tiers:
            with self._turn(progress):
                # A sibling may have searched it while this run waited.
                self._tiers[width] = self._tiers.get(width) or super().neighbors(perplexity, progress)
        return self._tiers[width]


class _OwnStart(Cache):
    """Runs that start differently, or in another number of dimensions, still have the same neighbours."""

    def __init__(self, shared: Cache, parameters: Parameters) -> None:
        super().__init__(shared.data, parameters)
        self._shared = shared

    def search(self, progress: Progress) -> NeighborSearch:
        search = self._shared.search(progress)
        self.data = self._shared.data
        return search

    def neighbors(self, perplexity: float, progress: Progress) -> Neighbors:
        return self._shared.neighbors(perplexity, progress)
