"""The benchmarks' inputs by name: (points, labels or None), made once and kept in benchmarks/.cache."""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from texts import embedded_glosses

CACHE = Path(__file__).parent / ".cache"
Dataset = tuple[np.ndarray, np.ndarray | None]


def add_mnist_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mnist", type=Path, help="an .npz with `images` and `labels`; by default, from OpenML"
    )


def mnist_images(file: Path | None) -> tuple[np.ndarray, np.ndarray]:
    """MNIST, by Yann LeCun, Corinna Cortes and Christopher J. C. Burges (CC BY-SA 3.0)."""
    if file:
        stored = np.load(file)
        return stored["images"], stored["labels"].astype(int)
    from sklearn.datasets import fetch_openml

    pixels, labels = fetch_openml("mnist_784", version=1, return_X_y=True, as_frame=False)
    return pixels.reshape(-1, 28, 28).astype(np.uint8), labels.astype(int)


def _mnist(file: Path | None, n: int) -> Dataset:
    """The first 50 principal components. Past 70,000 rows come copies shifted by up to two pixels."""
    images, labels = mnist_images(file)
    pixels = images.reshape(-1, 784).astype(np.float32)
    mean = pixels.mean(0)
    axes = np.linalg.eigh((pixels - mean).T @ (pixels - mean))[1][:, :-51:-1]
    shifts = sorted(itertools.product(range(-2, 3), repeat=2), key=np.linalg.norm)[: -(-n // len(images))]
    parts = [(np.roll(images, shift, (1, 2)).reshape(-1, 784) - mean) @ axes for shift in shifts]
    return np.concatenate(parts)[:n], np.tile(labels, len(shifts))[:n]


def _pixels(file: Path | None, n: int) -> Dataset:
    images, labels = mnist_images(file)
    return images.reshape(-1, 784)[:n], labels[:n]


def _embeddings(file: Path | None, n: int) -> Dataset:
    """Made to look like sentence embeddings: unit vectors around overlapping topics, with a slow spectrum."""
    rng = np.random.default_rng(0)
    spectrum = np.arange(1, 385) ** -0.35
    labels = rng.integers(200, size=n)
    points = (0.6 * rng.normal(size=(200, 384))[labels] + rng.normal(size=(n, 384))) * spectrum
    points = points @ np.linalg.qr(rng.normal(size=(384, 384)))[0]
    return points / np.linalg.norm(points, axis=1, keepdims=True), labels


def _noise(file: Path | None, n: int) -> Dataset:
    return np.random.default_rng(0).uniform(size=(n, 50)), None


def _outliers(file: Path | None, n: int) -> Dataset:
    """One tight cluster, and one row in 500 far from it."""
    points = np.random.default_rng(0).normal(size=(n, 50))
    points[::500] *= 1000
    return points, None


def _duplicates(file: Path | None, n: int) -> Dataset:
    """Digits drawn so unevenly that the commonest has thousands of copies."""
    points, labels = _mnist(file, n)
    rows = (n * np.random.default_rng(0).uniform(size=n) ** 4).astype(int)
    return points[rows], None if labels is None else labels[rows]


def _clusters(file: Path | None, n: int) -> Dataset:
    rng = np.random.default_rng(0)
    labels = rng.integers(1000, size=n)
    return 5 * rng.normal(size=(1000, 50))[labels] + rng.normal(size=(n, 50)), labels


KINDS: dict[str, Callable[[Path | None, int], Dataset]] = {
    "mnist": _mnist,
    "pixels": _pixels,
    "embeddings": _embeddings,
    "glosses": embedded_glosses,
    "noise": _noise,
    "outliers": _outliers,
    "duplicates": _duplicates,
    "clusters": _clusters,
}


def dataset_file(name: str, mnist: Path | None) -> Path:
    """The .npz of a data set named as kind-rows, such as "mnist-70000"."""
    file = CACHE / f"{name}.npz"
    if not file.exists():
        kind, n = name.split("-")
        points, labels = KINDS[kind](mnist, int(n))
        CACHE.mkdir(exist_ok=True)
        np.savez(
            file, points=np.ascontiguousarray(points, np.float32), labels=[] if labels is None else labels
        )
    return file


def load(name: str, mnist: Path | None) -> Dataset:
    stored = np.load(dataset_file(name, mnist))
    return stored["points"], stored["labels"] if len(stored["labels"]) else None
