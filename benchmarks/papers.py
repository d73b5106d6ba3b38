"""The experiments of van der Maaten (2013, 2014), run again. Writes the results of papers.md.

notebooks/04-the-papers-reproduced.ipynb calls the same functions on less data.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from datasets import add_mnist_option, load
from matplotlib.figure import Figure
from report import FIGURES, publish, seconds, table
from scipy.spatial import KDTree
from yardstick import score

from tsnewidget import TSNE
from tsnewidget.engine.forces.layout import field_at, new_layout
from tsnewidget.engine.forces.repulsion import METHODS
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import PAPER, Parameters

VARIANTS: dict[str, dict[str, Any]] = {
    "Barnes-Hut, centre of mass": {"method": "barnes_hut", "expansion_order": 0},
    "dual-tree, centre of mass": {"method": "dual_tree", "expansion_order": 0},
    "Barnes-Hut, expansions": {"method": "barnes_hut", "expansion_order": 3},
    "dual-tree, expansions": {"method": "dual_tree", "expansion_order": 3},
}
EXACT = {"exact": {"method": "exact"}}


class Trial(NamedTuple):
    seconds: float  # of the iterations alone
    error: float  # 1-NN
    kl: float


Trials = dict[str, dict[float, Trial]]


def nearest_neighbor_error(embedding: np.ndarray, labels: np.ndarray) -> float:
    return float((labels[KDTree(embedding).query(embedding, 2)[1][:, 1]] != labels).mean())


def paper_run(points: np.ndarray) -> Run:
    parameters = Parameters(**PAPER)
    return Run(read(points, parameters).data, parameters)


def trial(first: Run, labels: np.ndarray, **changes: Any) -> Trial:
    """The paper's settings with `changes`, on the neighbours and the start of `first`."""
    run = Run(first.data, first.requested.checked(**changes), first.cache)
    run.prepare()
    start = time.perf_counter()
    while not run.finished:
        run.advance(1000)
    return Trial(time.perf_counter() - start, nearest_neighbor_error(run.layout(), labels), run.divergence())


def against_theta(points: np.ndarray, labels: np.ndarray, thetas: list[float]) -> Trials:
    first = paper_run(points)
    return {
        name: {theta: trial(first, labels, theta=theta, **v) for theta in thetas}
        for name, v in VARIANTS.items()
    }


def against_size(points: np.ndarray, labels: np.ndarray, sizes: list[int]) -> Trials:
    runs = {n: paper_run(points[:n]) for n in sizes}
    return {
        name: {n: trial(runs[n], labels[:n], **v) for n in sizes} for name, v in (VARIANTS | EXACT).items()
    }


def plot(trials: Trials, xlabel: str, xscale: str = "linear") -> Figure:
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    for axes, measure, label in zip(
        figure.subplots(1, 3), Trial._fields, ["seconds", "1-NN error", "KL"], strict=True
    ):
        for name, line in trials.items():
            values = [getattr(one, measure) for one in line.values()]
            axes.plot(list(line), values, "o--" if "centre" in name else "o-", label=name)
        axes.set(
            xlabel=xlabel, ylabel=label, xscale=xscale, yscale="log" if measure == "seconds" else "linear"
        )
        axes.set_xticks(list(line), [f"{x:,}" for x in line])
        axes.set_xticks([], minor=True)
        if measure == "error":
            axes.set_ylim(bottom=0)
    figure.legend(
        *axes.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=5,
        frameon=False,
        fontsize="small",
    )
    return figure


def trials_table(trials: Trials, prefix: str) -> str:
    columns = [f"{prefix} = {x:,}" for x in next(iter(trials.values()))]
    cells = {
        name: [f"{seconds(t.seconds)}, {t.error:.3f}" for t in line.values()] for name, line in trials.items()
    }
    return table(["time, 1-NN error", *columns], [[name, *row] for name, row in cells.items()])


def repulsion_table(embedding: np.ndarray) -> str:
    """One evaluation of the repulsion on a finished map, tree included, on one thread."""
    from scipy.sparse import csr_array
    from sklearn.manifold._t_sne import _kl_divergence_bh

    n, sample = len(embedding), np.arange(0, len(embedding), 37)

    def ours(theta: float, method: str, expansion_order: int) -> np.ndarray:
        survey = Workspace(new_layout(embedding), Threads(1)).measure(METHODS[method](theta, expansion_order))
        return 2 * field_at(survey.field, sample)[:, 1:] / survey.normaliser

    def scikit_learn(theta: float) -> np.ndarray:
        no_attraction = csr_array((n, n), dtype=np.float32)
        gradient = _kl_divergence_bh(embedding.ravel(), no_attraction, 1, n, 2, theta, compute_error=False)[1]
        return gradient.reshape(n, 2)[sample]

    true, thetas, rows = ours(0.0, "exact", 0), [0.1, 0.2, 0.35, 0.5, 0.8], []
    for name, variant in [*VARIANTS.items(), ("scikit-learn's Barnes-Hut", None)]:
        rows.append([name])
        for theta in thetas:
            start = time.perf_counter()
            found = ours(theta, **variant) if variant else scikit_learn(theta)
            took, error = time.perf_counter() - start, np.linalg.norm(found - true) / np.linalg.norm(true)
            rows[-1].append(f"{1e3 * took:,.1f} ms, {100 * error:.2g} %")
    return table(["time, error", *(f"θ = {theta}" for theta in thetas)], rows)


def settings_table(name: str, mnist: Path | None) -> str:
    """Whole fits with one change each. The classic descent is long enough for θ to change along it."""
    changes: dict[str, dict[str, Any]] = {
        "the defaults (θ = 0.5)": {},
        "θ = 0.7": {"theta": 0.7},
        "θ = 0.9": {"theta": 0.9},
        "θ = 0.9, then 0.5 from iteration 250": {"theta": 0.9, "schedule": {250: {"theta": 0.5}}},
        "θ = 0.9, then 0.5 from iteration 700": {"theta": 0.9, "schedule": {700: {"theta": 0.5}}},
        "θ = 0.5, then 0.9 from iteration 500": {"schedule": {500: {"theta": 0.9}}},
        "1-D": {"n_components": 1},
        "3-D": {"n_components": 3},
    }
    points, rows = load(name, mnist)[0], []
    for title, change in changes.items():
        TSNE(max_iter=1, **change).fit(points[:20_000])
        start = time.perf_counter()
        embedding = TSNE(optimizer="classic", **change).fit_transform(points)
        rows.append(
            [
                title,
                seconds(time.perf_counter() - start),
                *(f"{x:.3f}" for x in score(name, mnist, embedding)[:3]),
            ]
        )
    return table(["", "time", "KL", "recall@10", "1-NN error"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    parser.add_argument("--rows", type=int, default=70_000)
    everything = ["paper", "theta", "size", "repulsion", "settings", "pictures"]
    parser.add_argument("--only", nargs="*", choices=everything, default=everything)
    given = parser.parse_args()
    name = f"mnist-{given.rows}"
    points, labels = load(name, given.mnist)
    assert labels is not None

    if "paper" in given.only:
        pixels = load(f"pixels-{given.rows}", given.mnist)[0]
        TSNE.paper(max_iter=1).fit(pixels[:2000])
        start = time.perf_counter()
        embedding = TSNE.paper().fit_transform(pixels)
        ours = [
            "`TSNE.paper()`",
            seconds(time.perf_counter() - start),
            f"{nearest_neighbor_error(embedding, labels):.3f}",
        ]
        publish(
            "papers.md",
            "paper",
            table(["", "time", "1-NN error"], [["published, 2014", "751 s", 0.033], ours]),
        )
    if "theta" in given.only:
        trials = against_theta(points, labels, [0.3, 0.5, 0.8])
        publish("papers.md", "theta", trials_table(trials, "θ"))
        plot(trials, "θ").savefig(FIGURES / "against-theta.png", dpi=100)
    if "size" in given.only:
        trials = against_size(points, labels, [n for n in (1000, 2500, 7000, 18_000) if n <= given.rows])
        publish("papers.md", "size", trials_table(trials, "N"))
        plot(trials, "N", "log").savefig(FIGURES / "against-size.png", dpi=100)
    if "repulsion" in given.only:
        publish("papers.md", "repulsion", repulsion_table(TSNE().fit_transform(points)))
    if "settings" in given.only:
        publish("papers.md", "settings", settings_table(name, given.mnist))
    if "pictures" in given.only:
        mnist = ["--mnist", given.mnist] if given.mnist else []
        subprocess.run([sys.executable, Path(__file__).with_name("browser.py"), *mnist], check=True)


if __name__ == "__main__":
    main()
