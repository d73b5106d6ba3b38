"""Time one program on one data set, in a process of its own.

contestant.py NAME ITERATIONS THREADS DATA.npz [RESULT.npz]. With no result it stops after the warm-up.
ITERATIONS is 0 for the program's default, which is 1,000 for every t-SNE but ours.
"""

import functools
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

# Each runs with its defaults, which include perplexity 30, or with its fastest options.


def tsnewidget(points: np.ndarray, threads: int, iterations: int, **given: str) -> np.ndarray:
    from tsnewidget import TSNE

    return TSNE(n_jobs=threads, **given, **({"max_iter": iterations} if iterations else {})).fit_transform(
        points
    )


def h2pack(points: np.ndarray, threads: int, iterations: int, search: str) -> np.ndarray:
    from tsne_h2pack import TSNE

    model = TSNE(max_iter=iterations or 1000, knn_method=search, n_jobs=threads, random_state=0)
    return model.fit_transform(points)


def intelex(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from sklearnex.manifold import TSNE

    return TSNE(max_iter=iterations or 1000, n_jobs=threads, random_state=0).fit_transform(points)


def manifolds(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from manifolds_rs import TSNE

    return TSNE(n_epochs=iterations or 1000, approx="fft_3k").fit_transform(points)


def open_tsne(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from openTSNE import TSNE

    return TSNE(n_iter=(iterations or 1000) - 250, n_jobs=threads, random_state=0).fit(points)


def scikit_learn(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    return TSNE(max_iter=iterations or 1000, n_jobs=threads, random_state=0).fit_transform(points)


def umap(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from umap import UMAP

    return UMAP(n_epochs=iterations or None, n_jobs=threads).fit_transform(
        points
    )  # a seed costs it its threads


def pacmap(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from pacmap import PaCMAP

    return PaCMAP(num_iters=(100, 100, (iterations or 450) - 200)).fit_transform(points)


OURS, CLASSIC = "tsnewidget", "tsnewidget, classic"
RELEASED = "tsnewidget 0.3.0"  # timing.py sets its path
CONTESTANTS: dict[str, Callable[[np.ndarray, int, int], np.ndarray]] = {
    OURS: tsnewidget,
    CLASSIC: functools.partial(tsnewidget, optimizer="classic"),
    RELEASED: tsnewidget,
    "tsne-h2pack": functools.partial(h2pack, search="faiss"),
    "tsne-h2pack-exact": functools.partial(h2pack, search="exact"),
    "scikit-learn-intelex": intelex,
    "manifolds-rs": manifolds,
    "openTSNE": open_tsne,
    "scikit-learn": scikit_learn,
    "UMAP": umap,
    "PaCMAP": pacmap,
}
SLOW = {"openTSNE", "scikit-learn"}

if __name__ == "__main__":
    name, iterations, threads, data, *result = sys.argv[1:]
    points = np.load(data)["points"]
    # The warm-up loads libraries and kernels. Enough rows to take the same paths, and no more.
    rows = 500 if name in SLOW else 20_000 if name.startswith(OURS) else 6000
    if name == OURS and not result:  # only many rows call for the kernels of a walk
        tsnewidget(points[:120_000], int(threads), 1)
    CONTESTANTS[name](points[:rows], int(threads), 20 if name == "UMAP" else 260)
    if not result:
        sys.exit()
    start = time.perf_counter()
    embedding = CONTESTANTS[name](points, int(threads), int(iterations))
    seconds = time.perf_counter() - start
    # Linux's own count, since getrusage would include the parent's peak.
    kibibytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    np.savez(*result, embedding=np.asarray(embedding), seconds=seconds, megabytes=kibibytes * 1024 / 1e6)
