"""Placing new rows: `transform` against openTSNE's, on MNIST reduced to 50 dimensions.

    python benchmarks/placement.py [--mnist mnist.npz]

Each program fits the training digits and places the test digits in its own map. openTSNE also places them
in our map, which compares the placing alone. Accuracy is that of a vote among the 10 nearest fitted points.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from datasets import add_mnist_option, load
from peers import fair_environment, peers_python
from report import publish, seconds, table

TRAINING_DIGITS = 60_000
WARM_UP_ROWS = 4_000


def timed(transform, rows):
    started = time.perf_counter()
    placed = np.asarray(transform(rows))
    return placed, time.perf_counter() - started


def run_ours(folder: Path, fitted: np.ndarray, new: np.ndarray, threads: int) -> None:
    from tsnewidget import TSNE

    # Another model loads the kernels, so that the timed call still pays for preparing its own search.
    TSNE(max_iter=1).fit(fitted[:WARM_UP_ROWS]).transform(new[:10])
    model = TSNE(n_jobs=threads).fit(fitted)
    placed, took = timed(model.transform, new)
    np.savez(folder / "tsnewidget.npz", map=model.embedding_, placed=placed, seconds=took)


def run_opentsne(folder: Path, fitted: np.ndarray, new: np.ndarray, threads: int) -> None:
    import openTSNE

    own = openTSNE.TSNE(n_iter=750, n_jobs=threads, random_state=0).fit(fitted)
    ours = np.load(folder / "tsnewidget.npz")["map"].astype(float)
    in_ours = openTSNE.TSNEEmbedding(ours, own.affinities, random_state=0, **own.gradient_descent_params)
    for name, embedding in [("openTSNE", own), ("openTSNE, in our map", in_ours)]:
        placed, took = timed(embedding.transform, new)
        # Its transform recentres the map, so that is read afterwards.
        np.savez(folder / f"{name}.npz", map=np.asarray(embedding), placed=placed, seconds=took)


def main() -> None:
    from tsnewidget.engine.threads import usable_cores

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_mnist_option(parser)
    parser.add_argument("--fitted", type=int, default=TRAINING_DIGITS)
    parser.add_argument("--placed", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()

    points, labels = load("mnist-70000", options.mnist)
    fitted, new = (
        slice(min(options.fitted, TRAINING_DIGITS)),
        slice(TRAINING_DIGITS, TRAINING_DIGITS + options.placed),
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(folder / "rows.npz", fitted=points[fitted], new=points[new], threads=options.threads)
        for python, contestant in [(sys.executable, "ours"), (peers_python(), "openTSNE")]:
            command = [python, __file__, "--contestant", contestant, folder]
            subprocess.run(command, env=fair_environment(options.threads), check=True)
        setting = f"{len(points[fitted]):,} digits were fitted and {len(points[new]):,} placed."
        publish("performance.md", "placement", f"{results(folder, labels[fitted], labels[new])}\n\n{setting}")


def results(folder: Path, fitted_labels: np.ndarray, new_labels: np.ndarray) -> str:
    from sklearn.neighbors import KNeighborsClassifier

    ours, rows = np.load(folder / "tsnewidget.npz")["seconds"], []
    for name in ("tsnewidget", "openTSNE", "openTSNE, in our map"):
        result = np.load(folder / f"{name}.npz")
        vote = KNeighborsClassifier(10).fit(result["map"], fitted_labels)
        took, accuracy = float(result["seconds"]), vote.score(result["placed"], new_labels)
        rows.append([name, seconds(took), f"{took / ours:.1f}×", f"{accuracy:.4f}"])
    return table(["`transform`", "time", "against ours", "10-NN accuracy"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--contestant"]:
        run, folder = {"ours": run_ours, "openTSNE": run_opentsne}[sys.argv[2]], Path(sys.argv[3])
        rows = np.load(folder / "rows.npz")
        run(folder, rows["fitted"], rows["new"], int(rows["threads"]))
    else:
        main()
