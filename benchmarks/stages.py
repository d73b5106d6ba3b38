"""Where our time goes, beside what the hardware allows."""

import argparse
import timeit
from collections.abc import Callable

import numpy as np
from datasets import add_mnist_option, load
from report import publish, table, timed

from tsnewidget.engine.forces.tree import CHILDREN, START, STOP
from tsnewidget.engine.jit.atomics import new_board
from tsnewidget.engine.optimizer.iteration import Plan, Stage, iterate
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import serial_blas, silent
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


def stage_seconds(run: Run, parts: dict[int, int], sort: bool = False) -> float:
    """Some stages of one iteration alone, on the present map, which they leave in place.

    A sort happens only if a walk follows, so it gets one with no targets.
    """
    workspace, settings = run._optimizer._workspace, run.settings
    counts = np.array([parts.get(stage, 0) for stage in Stage])
    still = np.array([settings.motion._replace(learning_rate=0.0, momentum=0.0, max_step=0.0)], np.float32)
    layout, n_walks = workspace.layout, parts.get(Stage.REPEL_AND_ATTRACT, 0)
    opening, targets = settings.repulsion.opening(len(layout.axes)), (0, 0 if sort else layout.n)
    plan = Plan(counts, n_walks, 0 if sort else 1, still, opening, None, targets, np.ones(1))
    shared = layout, workspace._memory, workspace.edges, workspace.field, workspace.tree, workspace._grids
    return fastest(
        lambda: iterate(new_board(), plan, *shared, workspace._tables[0], workspace._walks[0], layout.axes)
    )


def main(points: np.ndarray) -> None:
    bandwidth, arithmetic = machine()
    parameters, n = Parameters(n_jobs=1), len(points)
    warm = Run(read(points[:20_000], parameters).data, parameters)
    warm.advance(1)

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
    walk = {Stage.REPEL_AND_ATTRACT: 1}
    repelling = stage_seconds(run, walk)
    sorting = stage_seconds(run, walk | {Stage.SORT_AND_ATTRACT: 1}, sort=True) * sorts / run.iteration
    attracting = stage_seconds(run, {Stage.SORT_AND_ATTRACT: 1 + len(edges.place_mask)})
    leaves, branches = (stage_seconds(run, {part: 1}) for part in (Stage.REFIT_LEAVES, Stage.REFIT_BRANCHES))
    step = {Stage.NORMALISE: 1, Stage.COMBINE: len(workspace._grids.nodes), Stage.SOLVE_COARSE: 1}
    moving = stage_seconds(run, step | {Stage.SORT_AND_ATTRACT: 1, Stage.MOVE: 1})
    alone = (Stage.SORT_AND_ATTRACT, Stage.REFIT_BRANCHES, Stage.NORMALISE, Stage.SOLVE_COARSE)
    serial = sorting + stage_seconds(run, dict.fromkeys(alone, 1))

    target, source, lanes = workspace.trace(run.settings.repulsion, range(n)).T
    sizes, is_leaf = links[:, STOP] - links[:, START], links[target, CHILDREN] == 0
    pairs = (sizes[target] * sizes[source])[is_leaf & (lanes == 0)].sum()
    expansions = np.where(is_leaf, sizes[target] * (lanes != 0), np.bitwise_count(lanes)).sum()
    search = run.cache.search(silent)._finder(96, run.threads, lambda fraction: None)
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
        ("refitting the cells", leaves + branches, 20 * n, 0),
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
    share = serial / sum(row[1] for row in each)
    summary = (
        f"All iterations took {iterating:.1f} s, and the serial share of one is {share:.0%}. The floors "
        f"take one core at {bandwidth / 1e9:.0f} GB/s and {arithmetic / 1e9:.0f} billion multiply-adds "
        "a second."
    )
    publish("performance.md", "stages", f"{table(['stage', 'time', 'floor', 'set by'], rows)}\n\n{summary}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    main(load("mnist-70000", parser.parse_args().mnist)[0])
