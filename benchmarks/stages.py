"""Where our time goes, beside what the hardware allows."""

import argparse
import time
import timeit
from collections.abc import Callable, Iterable
from typing import Any
from unittest import mock

import numpy as np
from datasets import add_mnist_option, load
from report import publish, table, timed

from tsnewidget import TSNE
from tsnewidget.engine.affinities.packing import NO_EDGES, Edges
from tsnewidget.engine.forces.tree import CHILDREN, START, STOP
from tsnewidget.engine.jit.atomics import new_board
from tsnewidget.engine.neighbors.finder import unheard
from tsnewidget.engine.optimizer.iteration import Plan, Stage, iterate
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads, serial_blas, silent
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

# Multiplications (alone or fused with an addition) in the formulas, in two dimensions.
_PER_PAIR, _PER_EXPANSION = 5, 36


def fastest(function: Callable[[], object]) -> float:
    return min(timeit.repeat(function, number=1, repeat=7))


def milliseconds(seconds: float) -> str:
    return f"{float(f'{1e3 * seconds:.3g}'):,g} ms"


def machine() -> tuple[float, float]:
    """One core's bytes read from memory, and float32 multiply-adds, per second."""
    memory, square = np.ones(1 << 26, np.float32), np.ones((1500, 1500), np.float32)
    with serial_blas():
        return memory.nbytes / fastest(lambda: memory @ memory), 1500**3 / fastest(lambda: square @ square)


def stage_seconds(run: Run, *stages: int, sort: bool = False, edges: Edges = NO_EDGES, **parts: int) -> float:
    """Some stages of one iteration alone, on the present map, which they leave in place.

    Each has one part, unless its name is given with a number.
    """
    workspace, settings = run._optimizer._workspace, run.settings
    counts = np.zeros(Stage.MOVE + 1, np.int64)
    counts[[*stages, *(Stage[name] for name in parts)]] = [1] * len(stages) + list(parts.values())
    still = np.array([settings.motion._replace(learning_rate=0.0, momentum=0.0, max_step=0.0)], np.float32)
    layout = workspace.layout
    opening = settings.repulsion.opening(len(layout.axes))
    plan = Plan(counts, 0 if sort else 1, still, opening, None, (0, layout.n), np.ones(1))
    shared = layout, workspace._memory, edges, workspace.field, workspace.tree, workspace._grids

    def call(plan: Plan) -> float:
        own = workspace._tables[0], workspace._walks[0]
        return fastest(lambda: iterate(new_board(), plan, *shared, *own, layout.axes))

    return call(plan) - call(plan._replace(motions=still[:0]))


def unshared_seconds(points: np.ndarray) -> tuple[float, float]:
    """Those of a fit on one thread that are spent outside the work that threads would share, and all."""
    shared, plain = [], Threads.map

    def watched(threads: Threads, function: Callable, items: Iterable, *report: Any) -> list:
        items, before, start = list(items), len(shared), time.perf_counter()
        results = plain(threads, function, items, *report)
        if len(items) > 1 or function.__qualname__.startswith("Workspace."):
            shared[before:] = [time.perf_counter() - start]  # in place of any within it
        return results

    with mock.patch.object(Threads, "map", watched):
        whole = timed(lambda: TSNE(n_jobs=1).fit(points))
    return whole - sum(shared), whole


def main(points: np.ndarray) -> None:
    bandwidth, arithmetic = machine()
    parameters, n = Parameters(n_jobs=1), len(points)
    TSNE(max_iter=1).fit(points)  # loads the kernels

    reading = timed(lambda: read(points, parameters, shown=False))
    run = Run(read(points, parameters).data, parameters)
    starting = timed(run.start)
    searching = timed(lambda: run.cache.neighbors(30, silent))
    preparing = timed(run.prepare)
    workspace, sorts, spread, iterating = run._optimizer._workspace, 0, 0.0, 0.0
    while not run.finished:
        iterating += timed(lambda: run.advance(1))
        sorts, spread = sorts + (workspace.tree.sorted_spread[0] != spread), workspace.tree.sorted_spread[0]

    edges, links = workspace.edges, workspace.tree.links
    top, sort = Stage.GROW_TOP, range(Stage.REFIT_LEAVES + 1)
    # Each of these leaves a sort unfinished, and the last finishes it.
    begun, divided, grown = (
        stage_seconds(run, Stage.REVIEW, *range(top, top + k), sort=True) for k in (1, 2, 3)
    )
    sorting = stage_seconds(run, *sort, Stage.REFIT_BRANCHES, sort=True)
    refitting = stage_seconds(run, Stage.REFIT_LEAVES, Stage.REFIT_BRANCHES)
    sorting = (sorting - refitting) * sorts / run.iteration
    repelling = stage_seconds(run, Stage.REPEL)
    attracting = stage_seconds(run, Stage.NORMALISE, edges=edges)
    step = Stage.NORMALISE, Stage.SOLVE_COARSE
    moving = stage_seconds(run, *step, Stage.MOVE, GROW_TOP=2, COMBINE=len(workspace._grids.nodes))
    alone, beside = (
        stage_seconds(run, *step),
        stage_seconds(run, Stage.REVIEW, Stage.REFIT_BRANCHES, GROW_TOP=2),
    )
    unshared, whole = unshared_seconds(points)
    serial, overlapped = (
        unshared + run.iteration * alone,
        run.iteration * beside + sorts * (begun + grown - divided),
    )

    target, source, lanes = workspace.trace(run.settings.repulsion, range(n)).T
    sizes, is_leaf = links[:, STOP] - links[:, START], links[target, CHILDREN] == 0
    pairs = (sizes[target] * sizes[source])[is_leaf & (lanes == 0)].sum()
    expansions = np.where(is_leaf, sizes[target] * (lanes != 0), np.bitwise_count(lanes)).sum()
    index = run.cache.search(silent)._index
    search = index._finder(index._space, 96, run.threads, unheard)
    some = np.arange(0, n, 100, np.int32)
    scanned = search.mean_scanned(run.data.points[some], some) * points.shape[1]

    # (name, seconds, bytes that must move, multiplications that must be made)
    once = [
        ("reading the input", reading, 2 * points.nbytes, 0),
        ("starting layout", starting, points.nbytes, 0),
        ("neighbours", searching, 0, n * scanned),
        ("affinities", preparing, 2 * 8 * 90 * n + edges.words.nbytes, 0),
    ]
    each = [
        (
            f"sorting (in {sorts} iterations of {run.iteration:,})",
            sorting,
            6 * 8 * n * sorts / run.iteration,
            0,
        ),
        ("refitting the cells", refitting, 20 * n, 0),
        ("attraction", attracting, edges.words.nbytes + 12 * len(edges.partners), 0),
        ("repulsion", repelling, 0, _PER_PAIR * pairs + _PER_EXPANSION * expansions),
        ("moving the points, with the coarse step", moving, 72 * n, 0),
    ]
    rows = [
        [
            name + suffix,
            milliseconds(took),
            milliseconds(max(moved / bandwidth, made / arithmetic)),
            "arithmetic" if made else "memory",
        ]
        for group, suffix in ((once, ""), (each, ", per iteration"))
        for name, took, moved, made in group
    ]
    summary = (
        f"The fit took {whole:.1f} s, and its iterations {iterating:.1f} s. For {serial / whole:.1%} of it "
        f"only one thread can work. Another {overlapped / whole:.1%} is steps of the tree that "
        f"one thread takes while the others sum the attraction. The floors take one core at "
        f"{bandwidth / 1e9:.0f} GB/s and {arithmetic / 1e9:.0f} billion multiply-adds a second."
    )
    publish("performance.md", "stages", f"{table(['stage', 'time', 'floor', 'set by'], rows)}\n\n{summary}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    main(load("mnist-70000", parser.parse_args().mnist)[0])
