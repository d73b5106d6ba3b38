"""Made-up data of known shape. Each function gives (points, labels or None)."""

import numpy as np
from numpy.random import Generator
from sklearn.decomposition import PCA

Dataset = tuple[np.ndarray, np.ndarray | None]


def noise(rng: Generator, n: int) -> Dataset:
    return rng.uniform(size=(n, 50)), None


def outliers(rng: Generator, n: int) -> Dataset:
    """One tight cluster, and one row in 500 far from it."""
    points = rng.normal(size=(n, 50))
    points[::500] *= 1000
    return points, None


def clusters(rng: Generator, n: int) -> Dataset:
    """Many, of about 70 rows, with no edges between them."""
    labels = rng.integers(n // 70, size=n)
    return rng.normal(5 * rng.normal(size=(n // 70, 50))[labels]), labels


def unequal(rng: Generator, n: int) -> Dataset:
    """Ten clusters, each half as large as the one before, and of different spread."""
    labels = np.minimum(rng.geometric(0.5, n) - 1, 9)
    return rng.normal(3 * rng.normal(size=(10, 20))[labels], rng.uniform(0.3, 2, (10, 1))[labels]), labels


def hierarchy(rng: Generator, n: int) -> Dataset:
    """Five groups of five clusters."""
    labels = rng.integers(25, size=n)
    centres = 6 * rng.normal(size=(5, 30)).repeat(5, 0) + 1.5 * rng.normal(size=(25, 30))
    return rng.normal(centres[labels]), labels


def roll(rng: Generator, n: int) -> Dataset:
    """A rolled-up sheet, in eight bands."""
    along = rng.uniform(size=n)
    angle = 1.5 * np.pi * (1 + 2 * along)
    return np.c_[angle * np.cos(angle), rng.uniform(0, 21, n), angle * np.sin(angle)], (8 * along).astype(int)


def sphere(rng: Generator, n: int) -> Dataset:
    points = rng.normal(size=(n, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True), (points > 0) @ [1, 2, 4]


def rings(rng: Generator, n: int) -> Dataset:
    """Twenty closed curves, like the views of objects that turn."""
    labels, angles = rng.integers(20, size=n), rng.uniform(0, 2 * np.pi, (n, 1)) * [1, 2, 3]
    harmonics = np.c_[np.ones(n), np.cos(angles), np.sin(angles)] / [0.5, 1, 2, 3, 1, 2, 3]
    return rng.normal(np.einsum("nh,nhf->nf", harmonics, rng.normal(size=(20, 7, 30))[labels]), 0.1), labels


def counts(rng: Generator, n: int) -> Dataset:
    """Sparse counts of 1,000 genes along a tree of seven branches, prepared as for single cells."""
    labels, steps = rng.integers(7, size=n), rng.normal(size=(7, 1000)) * (rng.uniform(size=(7, 1000)) < 0.3)
    starts = np.zeros_like(steps)
    for branch in range(1, 7):
        parent = (branch - 1) // 2
        starts[branch] = starts[parent] + steps[parent]
    rates = np.exp(rng.normal(-1, 1, 1000) + starts[labels] + rng.uniform(size=(n, 1)) * steps[labels])
    found = rng.poisson(rates * rng.lognormal(0, 0.3, (n, 1)))
    return PCA(50, random_state=0).fit_transform(np.log1p(1000 * found / found.sum(1, keepdims=True))), labels
