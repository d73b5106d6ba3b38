"""`dof` and maps above three dimensions, on MNIST reduced to 50. Writes the tables of method.md.

    python benchmarks/forces.py {tails,dimensions,clustering} [--mnist mnist.npz] [--rows N]

Times are those of the processor, with one thread. Errors are the repulsion's, against exact sums on a sample.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from datasets import add_mnist_option, load
from peers import fair_environment, peers_python
from report import publish, table
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score

from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import usable_cores
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

DOFS = (1, 0.3, 0.5, 0.7, 2, 5, 100)
AXES = 8
STAGES = (100, 250, 300, 500)
UMAP = f"""
import sys, numpy, umap
reducer = umap.UMAP(n_components={AXES}, n_neighbors=30, min_dist=0, random_state=0, n_jobs=1)
numpy.save(sys.argv[1], reducer.fit_transform(numpy.load(sys.argv[1])))
"""


def new_run(points: np.ndarray, **given: Any) -> Run:
    parameters = Parameters(n_jobs=1, **given)
    return Run(read(points, parameters).data, parameters)


def time_to(run: Run, end: int) -> float:
    """Advance to that iteration, and return the seconds that one took."""
    run.prepare()
    steps, began = end - run.iteration, time.process_time()
    while run.iteration < end:
        run.advance(end - run.iteration)
    return (time.process_time() - began) / steps


def error(run: Run) -> str:
    measured = run.gradient_error()
    assert measured
    return f"{100 * measured.of_forces:.1f} %"


def tails(points: np.ndarray, labels: np.ndarray) -> str:
    first, times, rows = new_run(points), {}, []
    for dof in DOFS:
        run = Run(first.data, first.requested.checked(dof=dof), first.cache)
        times[dof] = time_to(run, run.values["max_iter"])
        rows.append([dof, f"{1000 * times[dof]:.1f} ms", f"{times[dof] / times[1]:.2f}", error(run)])
    return table(["`dof`", "an iteration", "against the default", "error at the end"], sorted(rows))


def dimensions(points: np.ndarray, labels: np.ndarray) -> str:
    run = new_run(points, n_components=AXES)
    exact, rows = time_to(Run(run.data, run.requested.checked(method="exact"), run.cache), 1), []
    for end in STAGES:
        span, took = f"{run.iteration + 1} to {end:,}", time_to(run, end)
        rows.append([span, f"{1000 * took:.0f} ms", f"{exact / took:.0f}×", error(run)])
    header = ["iterations", "an iteration", f"faster than exact ({exact:.2g} s)", "error at the last"]
    return table(header, rows)


def clustering(points: np.ndarray, labels: np.ndarray) -> str:
    def mapped(**given: Any) -> np.ndarray:
        run = new_run(points, **given)
        time_to(run, run.values["max_iter"])
        return run.layout()

    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder) / "rows.npy", points)
        subprocess.run([peers_python(), "-c", UMAP, file], env=fair_environment(usable_cores()), check=True)
        spaces = {
            "50 principal components": points,
            "t-SNE in 2-D": mapped(),
            f"t-SNE in {AXES}-D": mapped(n_components=AXES),
            f"t-SNE in {AXES}-D, `exaggeration=4`": mapped(n_components=AXES, exaggeration=4),
            f"UMAP in {AXES}-D, 30 neighbours, `min_dist=0`": np.load(file),
        }
    rows = []
    for name, space in spaces.items():
        means = KMeans(10, n_init=10, random_state=0).fit_predict(space)
        dense = HDBSCAN(min_cluster_size=len(points) // 100, min_samples=10, copy=True).fit_predict(space)
        scores = (f"{adjusted_rand_score(labels, found):.2f}" for found in (means, dense))
        rows.append([name, *scores, dense.max() + 1, f"{100 * (dense < 0).mean():.0f} %"])
    return table(["clustered in", "k-means", "HDBSCAN", "its clusters", "its noise"], rows)


EXPERIMENTS = {
    "tails": (tails, 70_000),
    "dimensions": (dimensions, 70_000),
    "clustering": (clustering, 10_000),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiment", choices=EXPERIMENTS)
    parser.add_argument("--rows", type=int)
    add_mnist_option(parser)
    options = parser.parse_args()
    experiment, n = EXPERIMENTS[options.experiment]
    points, labels = load(f"mnist-{options.rows or n}", options.mnist)
    assert labels is not None
    setting = f"MNIST, {len(points):,} digits: `python benchmarks/forces.py {options.experiment}`."
    publish("method.md", options.experiment, f"{experiment(points, labels)}\n\n{setting}")
