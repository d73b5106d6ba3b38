"""The benchmarks' inputs by name: (points, labels or None), made once and kept in benchmarks/.cache."""

import argparse
import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import synthetic
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from synthetic import Dataset
from texts import embedded_glosses, embedded_passages, glosses

CACHE = Path(__file__).parent / ".cache"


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


def _words(file: Path | None, n: int) -> Dataset:
    """WordNet's glosses as TF-IDF, reduced to 100 directions."""
    texts, topics = glosses(n)
    counts = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts)
    return normalize(TruncatedSVD(100, random_state=0).fit_transform(counts)), topics


def _replicates(file: Path | None, n: int) -> Dataset:
    """Each of a few digits 25 times, with a little noise."""
    points, labels = _mnist(file, n // 25)
    return np.random.default_rng(0).normal(points.repeat(25, 0), 10), np.repeat(labels, 25)


REAL: dict[str, Callable[[Path | None, int], Dataset]] = {
    "mnist": _mnist,
    "pixels": _pixels,
    "glosses": embedded_glosses,
    "passages": embedded_passages,
    "words": _words,
    "replicates": _replicates,
}


def dataset_file(name: str, mnist: Path | None) -> Path:
    """The .npz of a data set named as kind-rows, such as "mnist-70000"."""
    file = CACHE / f"{name}.npz"
    if not file.exists():
        kind, n = name.split("-")
        rng = np.random.default_rng(0)
        points, labels = REAL[kind](mnist, int(n)) if kind in REAL else getattr(synthetic, kind)(rng, int(n))
        CACHE.mkdir(exist_ok=True)
        np.savez(
            file, points=np.ascontiguousarray(points, np.float32), labels=[] if labels is None else labels
        )
    return file


def load(name: str, mnist: Path | None) -> Dataset:
    stored = np.load(dataset_file(name, mnist))
    return stored["points"], stored["labels"] if len(stored["labels"]) else None
