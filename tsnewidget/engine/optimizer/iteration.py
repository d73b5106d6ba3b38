"""Whole iterations in one kernel that every thread enters.

An iteration is a list of stages, each cut into parts, and a ticket names a part. A thread claims the next
ticket if the stages before it are done. If they are not, it sums a chunk of the attraction, which needs no
tree. So any number of threads can join at any moment, none needs the GIL in between, and what is computed
does not depend on who computes it.
"""

import enum
from typing import NamedTuple

import numpy as np

from tsnewidget.engine.affinities.packing import Edges
from tsnewidget.engine.forces.attraction import attract
from tsnewidget.engine.forces.exact import repel_exactly
from tsnewidget.engine.forces.kernel import MAX_EXPANDED_AXES, Dof
from tsnewidget.engine.forces.layout import Field, Layout
from tsnewidget.engine.forces.sorting import MOST_PARTS, PASSES, sort_pass
from tsnewidget.engine.forces.tree import (
    Tree,
    divide_low_nodes,
    grow,
    is_sorting,
    refit_branches,
    refit_leaves,
    review,
)
from tsnewidget.engine.forces.walk import Opening, Walk, repel
from tsnewidget.engine.jit.atomics import (
    ATTRACTED,
    CHUNKS,
    DONE,
    HALT,
    PATIENCE,
    SPINS,
    STEPS,
    TICKETS,
    TREE_FULL,
    WALK_FULL,
    claim,
    doze,
    give_way,
    increment,
    peek,
)
from tsnewidget.engine.jit.compiling import kernel
from tsnewidget.engine.optimizer.coarse import Grids, lay_out, solve
from tsnewidget.engine.optimizer.step import Memory, combine, motion_at, move

#: The tree is sorted afresh at least this often, for stragglers.
_SORT_EVERY = 16
_POINTS_PER_SORT_PART = 4096


class Stage(enum.IntEnum):
    REVIEW = 0  # whether to sort
    SORT = 1  # the first of its passes, each of which is a stage
    GROW_TOP = SORT + PASSES  # its second part lays out the grids
    DIVIDE_LOW_NODES = enum.auto()
    GROW_REST = enum.auto()
    REFIT_LEAVES = enum.auto()
    REFIT_BRANCHES = enum.auto()
    REPEL = enum.auto()
    SUM_PAIRS = enum.auto()  # in place of the tree's stages, for exact repulsion
    NORMALISE = enum.auto()  # waits for the attraction too
    COMBINE = enum.auto()  # from here on a step is completed, whatever happens
    SOLVE_COARSE = enum.auto()
    MOVE = enum.auto()


class Plan(NamedTuple):
    parts: np.ndarray  # how many each stage has
    first_iteration: int
    motions: np.ndarray  # a Motion for each step
    opening: Opening
    dof: Dof
    targets: tuple[int, int]  # the stretch of the tree's order to walk for
    normaliser: np.ndarray  # (1,) receives Z


def stage_parts(
    layout: Layout, n_chunks: int, n_threads: int, n_walks: int, exact_blocks: int, n_grids: int
) -> np.ndarray:
    """For exact repulsion if there are `exact_blocks`, and otherwise for the tree.

    With no grids there is no coarse step, and with no chunks no step at all.
    """
    parts = np.zeros(Stage.MOVE + 1, np.int64)
    parts[[Stage.GROW_TOP, Stage.SUM_PAIRS, Stage.NORMALISE]] = 2, exact_blocks, 1
    if not exact_blocks:
        parts[Stage.REVIEW] = 1
        parts[Stage.DIVIDE_LOW_NODES : Stage.SUM_PAIRS] = n_threads, 1, n_threads, 1, n_walks
    if not exact_blocks and len(layout.axes) <= MAX_EXPANDED_AXES:  # a ball tree sorts as it is built
        most = min(MOST_PARTS, 1 + layout.n // _POINTS_PER_SORT_PART)
        parts[Stage.SORT : Stage.GROW_TOP] = min(n_threads, most)
    if n_chunks:
        parts[Stage.COMBINE :] = n_grids or n_threads, n_grids > 0, n_threads
    return parts


@kernel
def iterate(
    board: np.ndarray,
    plan: Plan,
    layout: Layout,
    memory: Memory,
    edges: Edges,
    field: Field,
    tree: Tree,
    grids: Grids | None,
    table: np.ndarray,
    walk: Walk,
    axes: tuple[int, ...],
) -> None:
    """Take the plan's steps, counted on the board. A halt drops a step that has not begun to move."""
    per_step, spins, n_chunks = 0, 0, len(edges.place_mask)
    for parts in plan.parts:
        per_step += parts
    while True:
        ticket = peek(board, TICKETS)
        step, part, stage = ticket // per_step, ticket % per_step, 0
        if step >= len(plan.motions):
            return
        while part >= plan.parts[stage]:
            part -= plan.parts[stage]
            stage += 1
        parts, done, chunks = plan.parts[stage], peek(board, DONE), (step + 1) * n_chunks
        if done < ticket - part or (stage == Stage.NORMALISE and peek(board, ATTRACTED) < chunks):
            chunk, spins = peek(board, CHUNKS), spins + 1
            if done >= step * per_step and chunk < chunks and claim(board, CHUNKS, chunk):
                if not peek(board, HALT):
                    attract(layout, edges, chunk % n_chunks, table, plan.dof)
                increment(board, ATTRACTED)
                spins = 0
            elif spins > PATIENCE:
                doze()
            elif spins > SPINS:
                give_way()
            continue
        if not claim(board, TICKETS, ticket):
            continue

        spins = 0
        if stage >= Stage.COMBINE:
            motion = motion_at(plan.motions, step)
            if board[STEPS] <= step:
                pass
            elif stage == Stage.COMBINE:
                combine(layout, field, grids, plan.normaliser[0], motion, part, parts)
            elif stage == Stage.MOVE:
                move(layout, memory, grids, motion, part, parts)
            elif grids is not None:
                solve(grids, motion.coarse_rate * motion.learning_rate)
        elif peek(board, HALT):
            pass
        elif stage == Stage.SUM_PAIRS:
            repel_exactly(layout, field, part, plan.dof)
        elif stage == Stage.NORMALISE:
            normaliser = 0.0
            for block in range(len(field.totals)):
                normaliser += field.totals[block]
            plan.normaliser[0], board[STEPS] = max(normaliser, 1e-30), step + 1
        elif stage == Stage.REFIT_LEAVES:
            refit_leaves(layout, tree, part, parts)
        elif stage == Stage.REFIT_BRANCHES:
            refit_branches(layout, tree)
        elif stage == Stage.REPEL:
            first, length = plan.targets[0], plan.targets[1] - plan.targets[0]
            start, stop = first + length * part // parts, first + length * (part + 1) // parts
            if not repel(tree, plan.opening, start, stop, walk, board, plan.dof, axes):
                board[HALT] = WALK_FULL
        elif stage == Stage.REVIEW:
            if len(tree.links) == 0:
                board[HALT] = TREE_FULL
            else:
                review(layout, tree, (plan.first_iteration + step) % _SORT_EVERY == 0)
        elif stage < Stage.GROW_TOP:
            if len(axes) <= MAX_EXPANDED_AXES and is_sorting(tree):
                sort_pass(layout, tree.sorting, stage - Stage.SORT.value, part, parts)
        elif stage == Stage.DIVIDE_LOW_NODES:
            if is_sorting(tree):
                divide_low_nodes(layout, tree, part, parts, axes)
        elif part == 0:
            only_top, has_tree = stage == Stage.GROW_TOP, not plan.parts[Stage.SUM_PAIRS.value]
            if has_tree and is_sorting(tree) and not grow(layout, tree, only_top, axes):
                board[HALT] = TREE_FULL
        elif grids is not None and plan.parts[Stage.SOLVE_COARSE.value]:
            lay_out(layout, grids)
        increment(board, DONE)
