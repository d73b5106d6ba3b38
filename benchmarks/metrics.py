"""Maps of binary fingerprints of 2,048 bits, against a Euclidean map of as many rows with 50 features.

    python benchmarks/metrics.py [--rows 100000]

The fingerprints are made like those of a library of compounds: each is a scaffold with three substituents,
and some fragments and bits are far commoner than others. Recall is against SciPy's distances.
"""

import argparse
import time

import numpy as np
from datasets import add_mnist_option, load
from report import publish, seconds, table
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget import TSNE
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.threads import Threads, usable_cores
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

BITS, ROWS, NEIGHBORS, CHECKED = 2048, 100_000, 90, 20


def fingerprints(n: int, share: float) -> np.ndarray:
    """With about this share of the bits set."""
    rng = np.random.default_rng(0)
    commonness = rng.lognormal(0, 1.2 - 1.4 * share, BITS)
    rate = -np.log1p(-share) * commonness / commonness.mean()

    def parts(count: int, weight: float) -> np.ndarray:
        sizes = rng.uniform(0.5, 1.5, (count, 1))
        return (rng.exponential(size=(count, BITS)) < weight * sizes * rate)[
            (count * rng.random(n) ** 2).astype(int)
        ]

    return parts(max(1, n // 20), 0.55) | parts(2000, 0.2) | parts(2000, 0.2) | parts(2000, 0.2)


def fit_time(X: np.ndarray, metric: str, threads: int) -> float:
    TSNE(metric=metric, max_iter=1).fit(X[:6000])
    clock = time.process_time if threads == 1 else time.perf_counter
    started = clock()
    TSNE(metric=metric, n_jobs=threads).fit(X)
    return clock() - started


def recall(bits: np.ndarray, metric: str) -> float:
    """A point as near as a true neighbour counts as one."""
    data = read(bits, Parameters(metric=metric), shown=False).data
    found, _ = NeighborSearch(data, Parameters(), Threads(1)).query(data.points[:CHECKED], NEIGHBORS)
    rows = bits[data.row_of_point]
    true = np.hstack([cdist(rows[:CHECKED], part, metric) for part in np.array_split(rows, 100)])
    return float((np.take_along_axis(true, found, 1) <= np.sort(true)[:, NEIGHBORS - 1, None]).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_mnist_option(parser)
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()
    n, threads = options.rows, options.threads

    euclidean = fit_time(load(f"mnist-{n}", options.mnist)[0], "euclidean", threads)
    rows = [["MNIST's 50 principal components", "euclidean", seconds(euclidean), "1×", ""]]
    for share, form, name in [(0.025, sparse.csr_array, "sparse matrix"), (0.5, np.asarray, "boolean array")]:
        bits = fingerprints(n, share)
        for metric in ("jaccard", "hamming"):
            took = fit_time(form(bits), metric, threads)
            ratio, found = f"{took / euclidean:.1f}×", f"{recall(bits, metric):.3f}"
            rows.append([f"{bits.mean():.1%} of the bits set, {name}", metric, seconds(took), ratio, found])
    text = table([f"{n:,} rows", "metric", f"fit, n_jobs={threads}", "against Euclidean", "recall@90"], rows)
    publish("neighbors.md", "fingerprints", text) if n == ROWS else print(text)


if __name__ == "__main__":
    main()
