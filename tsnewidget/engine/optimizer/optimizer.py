"""The layout, the memory of its steps, and the edges that pull on it.

Inside, points are renumbered so that neighbours lie together in memory.
"""

import math
from collections.abc import Sequence

import numpy as np

from tsnewidget.engine.affinities.interface import Affinities
from tsnewidget.engine.affinities.packing import NO_EDGES, Edges, pack_edges
from tsnewidget.engine.forces.divergence import edge_cost
from tsnewidget.engine.forces.layout import Layout, new_layout, rows
from tsnewidget.engine.forces.repulsion import Repulsion
from tsnewidget.engine.forces.tree import restored_tree, sorting_of
from tsnewidget.engine.jit.ahead import compile_ahead
from tsnewidget.engine.neighbors.finder import places_in
from tsnewidget.engine.optimizer.accuracy import ErrorSample, GradientError
from tsnewidget.engine.optimizer.step import Motion, new_memory
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.threads import Progress, Threads

# How much makes one call of a few hundredths of a second.
_EDGES_PER_CALL, _PAIRS_PER_CALL = 1.5e8, 2e8
_ESTIMATE_ROWS = 4096
_SMALLEST_REACH = 1e-5


class Optimizer:
    def __init__(self, start: np.ndarray, counts: np.ndarray, order: np.ndarray, threads: Threads) -> None:
        """`start` and `counts` are in the data's numbering, and `order` gives the point in each place."""
        self.order, self.place, self._threads = order, places_in(order), threads
        # A heap clears an area in proportion to its mass. Past the others' number it would crowd them out.
        self.layout = new_layout(start[order], np.minimum(counts[order] / counts.min(), len(order)))
        self._memory = new_memory(len(self.layout.positions))
        self._workspace = Workspace(self.layout, threads, self._memory)
        self._latest: Repulsion | None = None  # by which the workspace's field was summed

    @classmethod
    def compile_ahead(cls, n_axes: int, repulsion: Repulsion) -> None:
        """Have the iteration kernel compiled meanwhile. It takes longer than all the others together."""
        toy = cls(np.eye(2, n_axes, dtype=np.float32), np.ones(2), np.arange(2), Threads(1))
        compile_ahead(lambda: toy._take_no_step(repulsion))

    def compile(self, repulsion: Repulsion) -> None:
        edge_cost(
            self.edges, self.layout, repulsion.kernel_dof, 0, 0, 1
        )  # first, since the other may still be on its way
        self._take_no_step(repulsion)

    def _take_no_step(self, repulsion: Repulsion) -> None:
        self._workspace.take(repulsion, np.zeros((0, len(Motion._fields)), np.float32))

    def tie(self, affinities: Affinities, progress: Progress) -> None:
        """Pull along these edges from now on."""
        self._workspace.set_edges(NO_EDGES)  # to free the old before making the new
        self._error_sample: ErrorSample | None = None
        self._latest = None
        edges, total, entropy = pack_edges(affinities, self._threads, progress)
        self._workspace.set_edges(edges)
        entropy -= affinities.excess_entropy
        # Step sizes are given for edges that total 2 for each point, as they do if no row is repeated.
        self._step_scale = total / (2 * self.layout.n)
        # Q is in proportion to the two masses of a pair.
        self._entropy = entropy - 2 * float(edges.total @ np.log(self.layout.mass[edges.point], dtype=float))

    @property
    def edges(self) -> Edges:
        return self._workspace.edges

    def positions(self) -> np.ndarray:
        """A copy, in the data's numbering."""
        return np.ascontiguousarray(rows(self.layout, self.layout.positions)).take(self.place, axis=0)

    def steps_in_a_moment(self, repulsion: Repulsion) -> int:
        """As many as take some hundredths of a second, and at least one."""
        pairs = repulsion.pairs(self.layout.n, len(self.layout.axes))
        return math.ceil(1 / (len(self.edges.words) / _EDGES_PER_CALL + pairs / _PAIRS_PER_CALL))

    def advance(self, repulsion: Repulsion, motions: Sequence[Motion], iteration: int) -> int:
        """Take a step for each motion, unless interrupted, and count them."""
        table = np.array(motions, np.float32)
        table[:, Motion._fields.index("learning_rate")] *= self._step_scale
        table[:, Motion._fields.index("pull")] /= self._step_scale
        done = self._workspace.take(repulsion, table, iteration)
        self._latest = repulsion if done == len(motions) else None  # a dropped step leaves forces half made
        return done

    def interrupt(self) -> None:
        """From any thread: end `advance` early, if need be by dropping the step under way."""
        self._workspace.interrupt()

    def tidy(self) -> None:
        """Keep the map within what float32 resolves: centred, and not shrunk to nothing by exaggeration.

        Forces are linear in so small a map, so enlarging it leaves its shape and its course as they are.
        """
        layout = self.layout
        for axis in rows(layout, layout.positions).T:
            axis -= axis.mean()
        reach = float(abs(layout.positions).max())
        if 0 < reach < _SMALLEST_REACH:
            for flat in (layout.positions, self._memory.velocity):
                flat *= _SMALLEST_REACH / reach

    # The state

    def state(self) -> dict[str, np.ndarray]:
        """Copies of all that the next steps depend on, in the optimiser's own numbering."""
        state = {name: rows(self.layout, flat).copy() for name, flat in self._per_point().items()}
        tree = self._workspace.tree
        return state | {"order": self.order} | (sorting_of(tree) if tree.size[0] else {})

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Take back a `state()`. If the points were numbered otherwise then, only the bits will differ."""
        then = places_in(state["order"])[self.order]
        for name, flat in self._per_point().items():
            rows(self.layout, flat)[:] = state[name][then]
        if "links" in state and np.array_equal(state["order"], self.order):
            self._workspace.tree = restored_tree(self.layout, state)

    def _per_point(self) -> dict[str, np.ndarray]:
        state = {"positions": self.layout.positions, **self._memory._asdict()}
        del state["previous"]
        return state

    # Measuring

    def divergence(self, repulsion: Repulsion) -> float:
        n, size = self.layout.n, 4 * self.edges.chunk_size
        survey = Workspace(self.layout, self._threads).measure(repulsion.finer())
        sums = self._threads.map(
            lambda start: edge_cost(
                self.edges, self.layout, repulsion.kernel_dof, start, min(n, start + size), 1
            ),
            range(0, n, size),
        )
        return self._divergence(np.sum(sums, axis=0), survey.normaliser)

    def estimate_divergence(self) -> float | None:
        if self._latest is None:
            return None
        n = self.layout.n
        sums = edge_cost(
            self.edges, self._before(), self._latest.kernel_dof, 0, n, math.ceil(n / _ESTIMATE_ROWS)
        )
        return self._divergence(sums, self._workspace.normaliser)

    def _divergence(self, sums: Sequence[float], normaliser: float) -> float:
        cost, weight = sums
        return float(self._entropy + cost / weight + math.log(normaliser))

    def gradient_error(self, repulsion: Repulsion, exaggeration: float) -> GradientError:
        """That of the latest step if it used this repulsion, which costs little; or else of the next."""
        self._error_sample = sample = self._error_sample or ErrorSample(self.edges, self._threads)
        if repulsion == self._latest:
            return sample.error(self._before(), self._workspace, repulsion, exaggeration)
        return sample.error(
            self.layout, Workspace(self.layout, self._threads).measure(repulsion), repulsion, exaggeration
        )

    def _before(self) -> Layout:
        """The layout at which the latest forces were measured."""
        return self.layout._replace(positions=self._memory.previous)
