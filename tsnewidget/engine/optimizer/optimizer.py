"""The layout, its velocity and gains, and the forces that move them.

Inside, points are renumbered so that neighbours lie together in memory.
"""

import math

import numpy as np
import scipy.sparse

from tsnewidget.engine import accuracy
from tsnewidget.engine.affinities.gaussian import Affinities, calibrate, joint, row_blocks, row_buffer
from tsnewidget.engine.affinities.packing import NO_EDGES, faint_share, pack_edges
from tsnewidget.engine.cache import Cache
from tsnewidget.engine.forces.layout import Layout, field_at, new_layout, rows
from tsnewidget.engine.optimizer.divergence import stretch
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.schedule import Settings
from tsnewidget.engine.threads import Progress, Threads

# How much makes one call of a few hundredths of a second.
_EDGES_PER_CALL, _PAIRS_PER_CALL = 1e8, 2e8
_ESTIMATE_ROWS = 4096
_FINE_THETA = 0.3
_SMALLEST_REACH = 1e-5


class Optimizer:
    affinities: Affinities

    def __init__(self, cache: Cache, threads: Threads, settings: Settings, progress: Progress) -> None:
        self._cache, self._threads = cache, threads
        #: The point in each place, and the place of each point.
        self.order = cache.neighbors(settings.perplexity, progress).order
        self.place = np.argsort(self.order)
        self._layout = new_layout(cache.start(progress)[self.order])
        self._workspace = Workspace(self._layout, threads)
        self._sample = accuracy.sample_points(self._layout.n)
        self._perplexity = self._share = math.nan
        self._latest: Settings | None = None
        progress("compiling", 0.0)
        self._workspace.take(settings, n_steps=0)

    def weigh(self, perplexity: float, progress: Progress) -> None:
        """Bring the neighbours and their affinities up to date."""
        if perplexity != self._perplexity:
            _, indices, distances = self._cache.neighbors(perplexity, progress)
            progress("affinities", 0.0)
            self.affinities = calibrate(indices, distances, perplexity, self._threads, progress)
            self._sample_joint: scipy.sparse.coo_array | None = None
            self._perplexity, self._share, self._latest = perplexity, math.nan, None

    def pack(self, share: float, progress: Progress) -> None:
        """Bring the edges up to date: all of P but its faintest `share`."""
        if share != self._share:
            self._share = math.nan
            self._workspace.set_edges(NO_EDGES)  # to free the old before making the new
            edges, self._entropy = pack_edges(self.affinities, share, self._threads, progress)
            self._workspace.set_edges(edges)
            self._share = share

    def positions(self) -> np.ndarray:
        """A copy, in the data's numbering."""
        return np.ascontiguousarray(rows(self._layout, self._layout.positions)).take(self.place, axis=0)

    def advance(self, settings: Settings, iteration: int, steps: int) -> int:
        """Take as many of `steps` as fit in some hundredths of a second, at least one, and count them."""
        n = self._layout.n
        calls = n * self.affinities.k / _EDGES_PER_CALL + n * n / _PAIRS_PER_CALL * (
            settings.method == "exact"
        )
        steps = min(steps, math.ceil(1 / calls))
        done = self._workspace.take(settings, iteration, steps)
        self._latest = settings if done == steps else None  # a dropped step leaves forces half made
        return done

    def interrupt(self) -> None:
        """From any thread: end `advance` early, if need be by dropping the step under way."""
        self._workspace.interrupt()

    def tidy(self) -> None:
        """Keep the map within what float32 resolves: centred, and not shrunk to nothing by exaggeration.

        Forces are linear in so small a map, so enlarging it leaves its shape and its course as they are.
        """
        layout = self._layout
        positions, velocity = rows(layout, layout.positions), rows(layout, layout.velocity)
        for axis in positions.T:
            axis -= axis.mean()
        reach = float(abs(positions).max())
        if 0 < reach < _SMALLEST_REACH:
            positions *= _SMALLEST_REACH / reach
            velocity *= _SMALLEST_REACH / reach

    def divergence(self, settings: Settings, progress: Progress) -> float:
        if math.isnan(self._share):  # the entropy comes with the edges
            self.pack(faint_share(settings), progress)
        fine = settings if settings.method == "exact" else settings._replace(method="dual_tree")
        survey = Workspace(self._layout, self._threads)
        survey.take(fine._replace(theta=_FINE_THETA, expansion_order=3))
        sums = self._threads.map(
            lambda block: self._stretch(self._layout, range(*block)), row_blocks(self.affinities)
        )
        return self._entropy + sum(sums) / self._layout.n + math.log(survey.normaliser)

    def estimate_divergence(self) -> float | None:
        if self._latest is None:
            return None
        sample = range(0, self._layout.n, math.ceil(self._layout.n / _ESTIMATE_ROWS))
        return (
            self._entropy
            + self._stretch(self._before(), sample) / len(sample)
            + math.log(self._workspace.normaliser)
        )

    def gradient_error(self) -> accuracy.GradientError | None:
        if self._latest is None:
            return None
        before, sample = self._before(), self._sample
        if self._sample_joint is None:
            self._sample_joint = joint(self.affinities, sample)
        attraction = accuracy.exact_attraction(self._sample_joint, sample, rows(before, before.positions))
        survey = Workspace(before, self._threads, sample)
        survey.take(self._latest._replace(method="exact"))
        return accuracy.compare_gradients(
            followed=rows(before, before.gradient)[sample],
            potential=field_at(self._workspace.field, sample)[:, 0],
            normaliser=self._workspace.normaliser,
            attraction=self._latest.motion.exaggeration * attraction,
            exact_field=field_at(survey.field, np.arange(len(sample))),
        )

    def _before(self) -> Layout:
        """The layout at which the latest forces were measured."""
        return self._layout._replace(positions=self._layout.previous)

    def _stretch(self, layout: Layout, over: range) -> float:
        return stretch(self.affinities, layout, over.start, over.stop, over.step, row_buffer(self.affinities))
