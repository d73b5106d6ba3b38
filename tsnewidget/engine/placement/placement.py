"""A map held still, with what it takes to find a new row's neighbours and place."""

import copy
import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from tsnewidget.engine.affinities.gaussian import calibrate, conditional, neighbor_count
from tsnewidget.engine.blocks import Blocks
from tsnewidget.engine.data import Data, are_equal, fingerprints
from tsnewidget.engine.forces.layout import Layout, new_layout
from tsnewidget.engine.forces.repulsion import DualTree, Probe
from tsnewidget.engine.forces.tree import MAX_DEPTH, Tree
from tsnewidget.engine.jit.simd import LANES
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.neighbors.strongest import strongest
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.placement.settling import settle
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Progress, Threads, silent
from tsnewidget.parameters.declarations import Parameters

#: Lower than a map's, since a new point only has to find its place, not to hold the map together.
PERPLEXITY = 5
_ROWS_PER_TASK = 512
_PAIRS_PER_TASK = 2**21
#: A precomputed distance this much below the next is a row's distance to itself, but for rounding.
_SAME = 1e-3


class Placement:
    """The map of a run as it is now. It can be pickled, and shared among threads.

    Each row's position depends on that row alone, and a row equal to a fitted one gets its position.
    """

    def __init__(self, run: Run, progress: Progress = silent) -> None:
        """Call this on the thread that drives the run."""
        # The copy shares the search's index, but not the neighbours that it found for the run.
        search, settings = copy.copy(run.cache.search(progress)), run.settings
        exaggeration = settings.motion.exaggeration
        self._hold(
            search,
            run.cache.data,
            run.positions(),
            settings.perplexity,
            settings.theta,
            exaggeration,
            run.map_dof,
        )

    def _hold(
        self,
        search: NeighborSearch,
        data: Data,
        positions: np.ndarray,
        perplexity: float,
        theta: float,
        exaggeration: float,
        dof: float = 1.0,
    ) -> None:
        self._search, self._data, self._positions = search, data, positions
        self._perplexity, self._theta, self._exaggeration = map(float, (perplexity, theta, exaggeration))
        self._dof = float(dof)

    def state(self) -> dict[str, Any]:
        """All that the places depend on. The search's index is left out: it follows from the data."""
        return {
            "neighbors": self._search.method,
            "data": self._data,
            "positions": self._positions,
            "perplexity": self._perplexity,
            "theta": self._theta,
            "exaggeration": self._exaggeration,
            "dof": self._dof,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        placement, fields = cls.__new__(cls), dict(state)
        search = NeighborSearch(state["data"], Parameters(neighbors=fields.pop("neighbors")), Threads(1))
        cls._hold(placement, search, **fields)
        return placement

    def __getstate__(self) -> dict[str, Any]:
        """For a Dask worker, which runs the same release and is spared building the index."""
        return {name: value for name, value in vars(self).items() if name not in ("_map", "_fingerprints")}

    @property
    def n_components(self) -> int:
        return self._positions.shape[1]

    def place(self, points: Any, threads: Threads, progress: Progress = silent) -> np.ndarray:
        """The positions of `points`, which have the form of the data that the run was given."""
        data = self._data
        if data.projection:
            points = data.projection.stack(Blocks(points, threads, progress))
        twins = self._twins(points, threads)
        placed, new = self._positions[twins], np.flatnonzero(twins < 0)
        if len(new):
            placed[new] = self._place_new(
                points if len(new) == len(twins) else points[new], threads, progress
            )
        return placed

    def _place_new(self, points: Any, threads: Threads, progress: Progress) -> np.ndarray:
        if self._data.is_network:
            indices, given = strongest(points, LANES, threads, lambda done: progress("neighbours", done))
            indices, shares = np.where(given > 0, indices, indices[:, :1]), given / given.sum(axis=1)[:, None]
            return self._settled(indices, shares.__getitem__, threads, progress)
        perplexity = min(PERPLEXITY, self._perplexity)
        k = neighbor_count(perplexity, self._data.max_neighbors + (not self._data.is_graph))
        indices, distances = self._search.query(points, k, progress, threads)
        gaussians = calibrate(indices, distances, min(perplexity, max(1, k - 1)), threads, progress)
        placed = self._settled(indices, functools.partial(conditional, gaussians), threads, progress)
        if self._data.metric == "precomputed":
            same = distances[:, 0] <= _SAME**2 * distances[:, min(1, k - 1)]
            placed[same] = self._positions[indices[same, 0]]
        return placed

    def _settled(
        self,
        indices: np.ndarray,
        shares_of: Callable[[Any], np.ndarray],
        threads: Threads,
        progress: Progress,
    ) -> np.ndarray:
        """Where rows come to rest, given their (rows, k) neighbours and how they are shared among those."""
        placed, k = np.empty((len(indices), self.n_components), np.float32), indices.shape[1]
        layout, tree = self._map
        method = Probe(self._theta, dof=self._dof)
        size = _ROWS_PER_TASK if tree else max(1, _PAIRS_PER_TASK // layout.n)
        # Rows that follow each other then take nearly the same way through the tree.
        order = np.argsort(tree.field.slot[indices[:, 0]]) if tree else np.arange(len(indices))

        def work(start: int) -> None:
            rows = order[start : start + size]
            weights = np.zeros((len(rows), LANES), np.float32)
            weights[:, :k] = shares_of(rows)
            neighbors = np.ascontiguousarray(indices[rows][:, np.minimum(np.arange(LANES), k - 1)])
            stack, places = np.empty(MAX_DEPTH * LANES, np.int64), placed[rows]
            settle(
                layout,
                tree,
                method.opening(self.n_components),
                method.kernel_dof,
                self._exaggeration,
                neighbors,
                weights,
                stack,
                places,
            )
            placed[rows] = places

        threads.map(work, range(0, len(placed), size), lambda fraction: progress("placing", fraction))
        return placed

    @functools.cached_property
    def _map(self) -> tuple[Layout, Tree | None]:
        layout = new_layout(self._positions)
        if not self._theta:
            return layout, None
        return layout, Workspace(layout, Threads(1)).measure(DualTree(1.0, dof=self._dof)).tree

    @functools.cached_property
    def _fingerprints(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of the fitted points, sorted, and the point that each belongs to."""
        keys = fingerprints(self._data.points, Threads(1))
        order = np.argsort(keys)
        return keys[order], order

    def _twins(self, points: Any, threads: Threads) -> np.ndarray:
        """The fitted point that each row equals, or -1. An approximate search could miss it."""
        twins = np.full(points.shape[0], -1)
        if self._data.metric == "precomputed":
            return twins
        (known, order), keys = self._fingerprints, fingerprints(points, threads)
        rows, places = np.arange(len(keys)), np.searchsorted(known, keys)
        while len(rows):  # a second round only where different points share a fingerprint
            alike = (places < len(known)) & (known.take(places, mode="clip") == keys[rows])
            rows, places = rows[alike], places[alike]
            equal = are_equal(points, rows, self._data.points, order[places])
            twins[rows[equal]] = order[places[equal]]
            rows, places = rows[~equal], places[~equal] + 1
        return twins
