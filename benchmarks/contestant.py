"""Time one program on one data set, in a process of its own: contestant.py NAME DATA.npz RESULT.npz THREADS

With --warm-up it stops after the warm-up.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

# Each runs with its defaults, which include perplexity 30, or with its fastest options.


def tsnewidget(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from tsnewidget import TSNE

    return TSNE(max_iter=iterations, n_jobs=threads).fit_transform(points)


def h2pack(search: str) -> Callable[[np.ndarray, int, int], np.ndarray]:
    def fit(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
        from tsne_h2pack import TSNE

        return TSNE(max_iter=iterations, knn_method=search, n_jobs=threads, random_state=0).fit_transform(
            points
        )

    return fit


def intelex(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from sklearnex.manifold import TSNE

    return TSNE(max_iter=iterations, n_jobs=threads, random_state=0).fit_transform(points)


def manifolds(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from manifolds_rs import TSNE

    return TSNE(n_epochs=iterations, approx="fft_3k").fit_transform(points)


def open_tsne(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from openTSNE import TSNE

    return TSNE(n_iter=iterations - 250, n_jobs=threads, random_state=0).fit(points)


def scikit_learn(points: np.ndarray, threads: int, iterations: int) -> np.ndarray:
    from sklearn.manifold import TSNE

    return TSNE(max_iter=iterations, n_jobs=threads, random_state=0).fit_transform(points)


CONTESTANTS = {
    "tsnewidget": tsnewidget,
    "tsnewidget-avx2": tsnewidget,  # compare.py sets its environment
    "tsne-h2pack": h2pack("faiss"),
    "tsne-h2pack-exact": h2pack("exact"),
    "scikit-learn-intelex": intelex,
    "manifolds-rs": manifolds,
    "openTSNE": open_tsne,
    "scikit-learn": scikit_learn,
}
SLOW = {"openTSNE", "scikit-learn"}

if __name__ == "__main__":
    name, data, result, threads = sys.argv[1:5]
    points = np.load(data)["points"]
    # The warm-up loads libraries and kernels. Enough rows to take the same paths; few for the slow programs.
    CONTESTANTS[name](points[: 500 if name in SLOW else 20_000], int(threads), 260)
    if "--warm-up" in sys.argv:
        sys.exit()
    start = time.perf_counter()
    embedding = CONTESTANTS[name](points, int(threads), 1000)
    seconds = time.perf_counter() - start
    # Linux's own count, since getrusage would include the parent's peak.
    kibibytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    np.savez(result, embedding=np.asarray(embedding), seconds=seconds, megabytes=kibibytes * 1024 / 1e6)
