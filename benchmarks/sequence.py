"""`compare(..., sequence=True)` on a small network, beside fresh fits and UMAP's AlignedUMAP.

To run this: `pip install umap-learn`.
"""

import itertools
import time
from collections.abc import Callable

import numpy as np
from report import publish, seconds, table
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph
from sklearn.neural_network import MLPClassifier
from umap import AlignedUMAP

from tsnewidget import TSNE, compare

Steps = list[np.ndarray]
EPOCHS = (1, 2, 4, 6, 9, 12, 16, 20, 30, 40)
X, DIGIT = load_digits(return_X_y=True)


def sequences() -> dict[str, Steps]:
    network, checkpoints = MLPClassifier((64, 48, 32), random_state=0), []
    for epoch in range(1, EPOCHS[-1] + 1):
        network.partial_fit(X / 16, DIGIT, classes=range(10))
        layers = [X / 16]
        for weights, bias in zip(network.coefs_[:-1], network.intercepts_, strict=False):
            layers.append(np.maximum(layers[-1] @ weights + bias, 0))
        checkpoints += [layers[-1]] * (epoch in EPOCHS)
    last, random = layers[-1], np.random.default_rng(0)
    noisy = [last + random.normal(0, 0.01 * last.std(), last.shape) for _ in range(4)]
    return {"checkpoints": checkpoints, "layers": layers, "1 % noise": noisy, "unchanged": [last] * 3}


def in_sequence(steps: Steps) -> Steps:
    widget = compare(dict(enumerate(steps)), sequence=True).wait()
    widget.close()
    return list(widget.embeddings.values())


def fresh(steps: Steps) -> Steps:
    """Each is turned onto the one before."""
    maps = [TSNE().fit_transform(steps[0])]
    for step in steps[1:]:
        layout = TSNE().fit_transform(step)
        maps.append(layout @ orthogonal_procrustes(centred(layout), centred(maps[-1]))[0])
    return maps


def aligned_umap(steps: Steps) -> Steps:
    same_rows = [{row: row for row in range(len(steps[0]))} for _ in steps[1:]]
    return list(AlignedUMAP().fit(steps, relations=same_rows).embeddings_)


def centred(layout: np.ndarray) -> np.ndarray:
    return layout - layout.mean(axis=0)


def kept(steps: Steps, maps: Steps) -> np.ndarray:
    """For each step, the share of the rows' 10 nearest that its map keeps."""
    graphs = ([kneighbors_graph(each, 10) for each in pair] for pair in zip(steps, maps, strict=True))
    return np.array([true.multiply(found).sum() / true.sum() for true, found in graphs])


def movement(maps: Steps) -> list[str]:
    """The median row's move, the largest of a digit's centre, and how often that lands on another's."""
    rows, digits, traded = [], [], 0
    for before, after in itertools.pairwise(map(centred, maps)):
        radius = np.sqrt(before.var(axis=0).sum())
        rows.append(np.median(np.linalg.norm(after - before, axis=1)) / radius)
        apart = cdist(*([np.median(Y[each == DIGIT], axis=0) for each in range(10)] for Y in (after, before)))
        digits.append(apart.diagonal().max() / radius)
        traded += np.count_nonzero(apart.argmin(axis=1) != np.arange(10))
    return [f"{np.mean(rows):.3f}", f"{max(digits):.2f}", f"{traded} of {10 * len(rows)}"]


def main() -> None:
    contestants: dict[str, Callable[[Steps], Steps]] = {
        "fresh fits, turned": fresh,
        "`sequence=True`": in_sequence,
        "AlignedUMAP": aligned_umap,
    }
    every, rows = sequences(), []
    for fit in contestants.values():  # to compile
        fit(every["layers"][:2])
    for name, steps in every.items():
        shares = []
        for contestant, fit in contestants.items():
            began = time.perf_counter()
            maps = fit(steps)
            took = seconds(time.perf_counter() - began)
            shares.append(kept(steps, maps))
            quality = f"{shares[-1].mean():.3f}", f"{(shares[-1] - shares[0]).min():+.3f}"
            rows.append([f"{name} ({len(steps)})", contestant, took, *quality, *movement(maps)])
    header = ["steps", "", "time", "neighbours kept", "worst step against fresh"]
    header += ["a row moves", "a digit at most", "traded places"]
    publish("performance.md", "sequence", table(header, rows))


if __name__ == "__main__":
    main()
