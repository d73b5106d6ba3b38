"""Ten million rows placed by a Dask cluster on a map fitted to a sample, with each worker's memory.

    python benchmarks/out_of_core.py [--mnist mnist.npz]

The rows are MNIST's test digits in 50 dimensions, drawn at random and given fresh noise, so that no two are
alike. Each block is made on a worker, placed, written to a file and dropped. The map is fitted to a sample
made in the same way from the training digits.
"""

import argparse
import tempfile
import threading
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import psutil
from datasets import add_mnist_option, load
from distributed import Client, LocalCluster
from report import publish, table
from sklearn.neighbors import KNeighborsClassifier

from tsnewidget import TSNE
from tsnewidget.engine.threads import usable_cores

BLOCK = 50_000
NOISE = 20  # in each dimension; the first has a deviation of about 580, the last of 100
STRETCHES = 5


def drawn(number: int, n_digits: int) -> np.ndarray:
    return np.random.default_rng(number).integers(n_digits, size=BLOCK)


def with_noise(rows: np.ndarray, seed: int) -> np.ndarray:
    return rows + NOISE * np.random.default_rng([seed, 1]).standard_normal(rows.shape, np.float32)


def make_block(file: Path, number: int) -> np.ndarray:
    digits = np.load(file, mmap_mode="r")
    return with_noise(digits[drawn(number, len(digits))], number)


def watch_memory(
    processes: list[psutil.Process], finished: threading.Event, samples: list[list[int]]
) -> None:
    while not finished.wait(0.05):
        samples.append([process.memory_info().rss for process in processes])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_mnist_option(parser)
    parser.add_argument("--rows", type=int, default=10_000_000, help=f"in whole blocks of {BLOCK:,}")
    parser.add_argument("--sample", type=int, default=30_000)
    parser.add_argument("--workers", type=int, default=usable_cores())
    options = parser.parse_args()

    points, labels = load("mnist-70000", options.mnist)
    n_blocks, sample = -(-options.rows // BLOCK), slice(min(options.sample, 60_000))
    model = TSNE().fit(with_noise(points[sample], n_blocks))
    model.transform(points[-10:])  # compiled once, here, rather than by every worker

    cluster = LocalCluster(n_workers=options.workers, threads_per_worker=1, dashboard_address=None)
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "digits.npy", points[60_000:])
        blocks = (dask.delayed(make_block)(folder / "digits.npy", number) for number in range(n_blocks))
        X = da.concatenate([da.from_delayed(block, (BLOCK, 50), np.float32) for block in blocks])

        workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
        finished, samples = threading.Event(), []
        watcher = threading.Thread(target=watch_memory, args=(workers, finished, samples), daemon=True)
        watcher.start()
        started = time.perf_counter()
        da.to_npy_stack(str(folder / "map"), model.transform(X))
        seconds = time.perf_counter() - started
        finished.set()
        watcher.join()

        written = [np.load(folder / "map" / f"{number}.npy") for number in range(n_blocks)]
    assert all(block.shape == (BLOCK, 2) and np.isfinite(block).all() for block in written)
    vote = KNeighborsClassifier(10).fit(model.embedding_, labels[sample])
    accuracy = vote.score(written[-1], labels[60_000:][drawn(n_blocks - 1, 10_000)])

    peaks = [
        ", ".join(f"{peak / 1e6:.0f}" for peak in stretch.max(axis=0))
        for stretch in np.array_split(np.array(samples), STRETCHES)
    ]
    shares = [f"to {part / STRETCHES:.0%}" for part in range(1, STRETCHES + 1)]
    publish(
        "performance.md",
        "out-of-core",
        f"{len(X):,} rows ({X.nbytes / 1e9:.1f} GB) were placed on a map of {len(model.embedding_):,} in "
        f"{seconds:.0f} s. The last block's 10-NN accuracy is {accuracy:.3f}.\n\n"
        + table(["share of the time", *shares], [["peak MB of each worker", *peaks]]),
    )


if __name__ == "__main__":
    main()
