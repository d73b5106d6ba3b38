"""Calling the iteration kernel: the working memory of its threads, and growing that when it runs out."""

import numpy as np

from tsnewidget.engine.affinities.packing import NO_EDGES, Edges
from tsnewidget.engine.forces.attraction import partner_table
from tsnewidget.engine.forces.exact import exact_field
from tsnewidget.engine.forces.layout import Layout
from tsnewidget.engine.forces.repulsion import Repulsion
from tsnewidget.engine.forces.tree import MAX_DEPTH, new_tree
from tsnewidget.engine.forces.walk import Opening, Walk, new_walk
from tsnewidget.engine.jit.atomics import HALT, INTERRUPTED, STEPS, TREE_FULL, WALK_FULL, new_board
from tsnewidget.engine.optimizer.coarse import new_grids
from tsnewidget.engine.optimizer.iteration import Plan, iterate, stage_parts
from tsnewidget.engine.optimizer.step import Memory, Motion, new_memory
from tsnewidget.engine.threads import Threads
from tsnewidget.parameters.declarations import MAX_TREE_COMPONENTS

_POINTS_PER_THREAD, _POINTS_PER_WALK = 400, 50_000
_POINTS_PER_NODE, _FIRST_WALK_ROOM = 6, 1 << 14
_WALKS_IN_A_BALL_TREE = 8
_STILL = np.zeros((1, len(Motion._fields)), np.float32)
_NO_TREE = Opening(0.0, 0.0, 0.0, False)


class Workspace:
    """Steps a layout along its edges or, without edges, only measures its field."""

    def __init__(
        self, layout: Layout, threads: Threads, memory: Memory | None = None, sample: np.ndarray | None = None
    ) -> None:
        """Exact sums are taken for the `sample` alone, if there is one."""
        self.layout, self._threads, self._memory = layout, threads, memory or new_memory(0)
        self._n_threads = min(threads.count, 1 + layout.n // _POINTS_PER_THREAD)
        self._board = new_board()
        self._normaliser = np.ones(1)
        self.tree = new_tree(layout, 0)
        self._grids = new_grids(layout) if len(layout.axes) <= MAX_TREE_COMPONENTS else None
        self.field = self._exact_field = exact_field(
            layout, np.arange(layout.n) if sample is None else sample
        )
        self._walks: list[Walk]
        self._make_walks(_FIRST_WALK_ROOM)
        self.set_edges(NO_EDGES)

    @property
    def normaliser(self) -> float:
        """Z at the latest step."""
        return float(self._normaliser[0])

    def set_edges(self, edges: Edges) -> None:
        self.edges = edges
        self._tables = [partner_table(self.layout, edges) for _ in range(self._n_threads)]

    def interrupt(self) -> None:
        self._board[HALT] = INTERRUPTED

    def measure(self, repulsion: Repulsion) -> "Workspace":
        """Fill `field` and `normaliser`. There must be no edges."""
        self.take(repulsion, _STILL)
        return self

    def take(self, repulsion: Repulsion, motions: np.ndarray, iteration: int = 0) -> int:
        """Take a step for each row of `motions`, or fewer if interrupted, and return how many."""
        done = 0
        while True:
            done += self._attempt(repulsion, motions[done:], iteration + done, range(self.layout.n))
            if self._board[HALT] == TREE_FULL:
                self.tree = new_tree(
                    self.layout, 2 * len(self.tree.links) or self.layout.n // _POINTS_PER_NODE + 64
                )
            elif self._board[HALT] == WALK_FULL:
                self._make_walks(4 * len(self._walks[0].deferred))
            else:
                return done

    def trace(self, repulsion: Repulsion, targets: range) -> np.ndarray:
        """Repeat the latest walk for the leaf that starts in `targets`, and return its `Walk.trace`."""
        trace = np.zeros((MAX_DEPTH * int(self.tree.size[0]) + 1, 3), np.int64)
        self._walks, self._n_threads = [self._walks[0]._replace(trace=trace)], 1
        self._attempt(repulsion, _STILL, 0, targets)
        return trace[1 : 1 + trace[0, 0]]

    def _make_walks(self, room: int) -> None:
        self._walks = [new_walk(len(self.layout.axes), room) for _ in range(self._n_threads)]

    def _attempt(self, repulsion: Repulsion, motions: np.ndarray, iteration: int, targets: range) -> int:
        opening = repulsion.opening(len(self.layout.axes))
        exact = opening is None
        self.field = self._exact_field if exact else self.tree.field
        # Each walk repeats the top of the tree, so only a large map is cut finer than one walk a thread.
        # Those of a ball tree share nothing.
        cuts = min(4, 1 + self.layout.n // _POINTS_PER_WALK) if self._grids else _WALKS_IN_A_BALL_TREE
        n_walks = 0 if exact else self._n_threads * cuts
        n_chunks, exact_blocks = len(self.edges.place_mask), len(self.field.members) * exact
        is_coarse = motions[:, Motion._fields.index("coarse_rate")].any()
        n_grids = len(self._grids.nodes) if self._grids and is_coarse else 0
        plan = Plan(
            parts=stage_parts(self.layout, n_chunks, self._n_threads, n_walks, exact_blocks, n_grids),
            first_iteration=iteration,
            motions=motions,
            opening=opening or _NO_TREE,
            dof=repulsion.kernel_dof,
            targets=(targets.start, targets.stop),
            normaliser=self._normaliser,
        )
        self._board[:] = 0

        def work(thread: int) -> None:
            shared = self.layout, self._memory, self.edges, self.field, self.tree, self._grids
            iterate(self._board, plan, *shared, self._tables[thread], self._walks[thread], self.layout.axes)

        self._threads.map(work, range(self._n_threads if len(motions) else 1))
        steps = int(self._board[STEPS])
        if steps and exact:
            self.tree.size[0] = 0
        return steps
