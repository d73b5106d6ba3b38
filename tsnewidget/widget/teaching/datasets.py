"""The playground's data sets: small, and of a shape that is known. The first axes of each show that shape."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from tsnewidget.parameters.rules import Number

_SIZES = (50, 75, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2000, 3000, 5000)
_DIMENSIONS = (2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
_SOLID: dict[str, Any] = {"n_dimensions": 3, "shown_axes": 3, "dimensions": _DIMENSIONS[1:]}


class Sample(NamedTuple):
    points: np.ndarray
    color: np.ndarray
    images: np.ndarray | None = None


class Dataset(NamedTuple):
    title: str
    lesson: str
    make: Callable[[int, int, Generator], Sample]
    color_name: str
    n_points: int = 300
    n_dimensions: int = 2
    shown_axes: int = 2
    sizes: tuple[int, ...] = _SIZES  # the sliders' stops; anything between the ends will do
    dimensions: tuple[int, ...] = _DIMENSIONS

    @property
    def rules(self) -> dict[str, Number]:
        stops = {"n_points": self.sizes, "n_dimensions": self.dimensions}
        return {name: Number(each[0], each[-1], whole=True) for name, each in stops.items()}


def _clouds(clouds: dict[str, tuple[float, float]], n: int, d: int, rng: Generator) -> Sample:
    """Gaussians of equal number, each with a centre on the first axis and a standard deviation."""
    which = np.arange(n) * len(clouds) // n
    centres, spreads = np.array(list(clouds.values()))[which].T
    points = rng.normal(size=(n, d)) * spreads[:, None]
    points[:, 0] += centres
    return Sample(points, np.array(list(clouds))[which])


def _blurred(shape: np.ndarray, d: int, blur: float, rng: Generator) -> np.ndarray:
    """`shape` in the first of `d` axes, with noise on all."""
    return np.pad(shape, ((0, 0), (0, d - shape.shape[1]))) + rng.normal(scale=blur, size=(len(shape), d))


def _families(n: int, d: int, rng: Generator) -> Sample:
    family, member = np.divmod(np.arange(n) * 16 // n, 4)
    corners = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    return Sample(
        _blurred(40 * corners[family] + 8 * corners[member], d, 1, rng), np.array(list("ABCD"))[family]
    )


def _pairs(n: int, d: int, rng: Generator) -> Sample:
    cluster, half = np.divmod(np.arange(n) * 8 // n, 2)
    centres = 12 * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])[cluster] + np.outer(half, [4, 0])
    return Sample(_blurred(centres, d, 1, rng), np.array(["left", "right"])[half])


def _noise(n: int, d: int, rng: Generator) -> Sample:
    points = rng.normal(size=(n, d))
    return Sample(points, points[:, 0])


def _rings(n: int, d: int, rng: Generator) -> Sample:
    second, angle = np.divmod(np.arange(n) * 4 * np.pi / n, 2 * np.pi)
    tilt = np.where(second, 0.25, -0.25) * np.pi  # so that neither is seen edge on
    shape = np.c_[np.cos(angle) + second, np.sin(angle) * np.cos(tilt), np.sin(angle) * np.sin(tilt)]
    return Sample(_blurred(shape, d, 0.015, rng), np.where(second, "second", "first"))


def _trefoil(n: int, d: int, rng: Generator) -> Sample:
    t = np.arange(n) * 2 * np.pi / n
    shape = np.c_[np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    return Sample(_blurred(shape, d, 0.03, rng), np.degrees(t))


def _grid(n: int, d: int, rng: Generator) -> Sample:
    row, column = np.divmod(np.arange(n), math.ceil(math.sqrt(n)))
    across = rng.normal(scale=0.25, size=(n, d - 2))
    return Sample(np.c_[column, row, across], row + column + 0.0)


def _digits(n: int, d: int, rng: Generator) -> Sample:
    from sklearn.datasets import load_digits  # slow to import

    pixels, digit = (column[:n] for column in load_digits(return_X_y=True))
    centred = pixels - pixels.mean(axis=0)
    principal_axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    images = (255 - pixels * 255 / 16).astype(np.uint8).reshape(-1, 8, 8)
    return Sample(centred @ principal_axes[:, :d], digit, images)


#: tests/widget/teaching/test_playground.py holds each lesson against the map.
DATASETS = {
    "sizes": Dataset(
        "Clusters of unequal size",
        "One cluster is ten times as wide as the other, yet the map draws them about the same size. Each "
        "point's neighbourhood stretches to fit its surroundings, so size on a map says little.",
        partial(_clouds, {"wide": (0, 10), "tight": (60, 1)}),
        color_name="cluster",
    ),
    "distances": Dataset(
        "Clusters at unequal distances",
        "One gap is five times the other, yet the map spaces the clusters about evenly. The far one moves "
        "away only when neighbourhoods outgrow a cluster, as at a perplexity of 150, and then not to scale.",
        partial(_clouds, {"first": (0, 1), "near": (10, 1), "far": (60, 1)}),
        color_name="cluster",
    ),
    "families": Dataset(
        "Families of clusters",
        "Sixteen clusters form four families. No neighbourhood reaches past its own cluster, so the map "
        "spaces all sixteen evenly. At a global perplexity of 200 the families gather.",
        _families,
        color_name="family",
        n_points=1500,
        n_dimensions=10,
    ),
    "pairs": Dataset(
        "Clusters in two halves",
        "Each cluster is two Gaussians that touch, and so they do in the map. At a dof of 0.5 the "
        "kernel's tails are heavier, and each cluster splits in two.",
        _pairs,
        color_name="half",
        n_points=1000,
        n_dimensions=20,
    ),
    "noise": Dataset(
        "Pure noise",
        "This is one Gaussian cloud, so every clump and gap in the map is chance. At a perplexity of 5 "
        "it falls apart into islands that look like findings. In Explore, the stretched links tie them "
        "together, and no cluster that is found is stable.",
        _noise,
        color_name="first axis",
        n_points=400,
    ),
    "nested": Dataset(
        "Nested clusters",
        "A tight cluster lies inside a wide one. In 50 dimensions an outer point's nearest neighbours are "
        "nearly all inner, so the map mixes the two. At a perplexity of 100 the outer one becomes a ring.",
        partial(_clouds, {"outer": (0, 10), "inner": (0, 1)}),
        color_name="cluster",
        n_dimensions=50,
    ),
    "rings": Dataset(
        "Linked rings",
        "Each ring passes through the other. The map keeps both whole and loses the link, which no small "
        "neighbourhood can see. In a fresh run at a perplexity of 250, they cross as their shadows do.",
        _rings,
        color_name="ring",
        **_SOLID,
    ),
    "trefoil": Dataset(
        "Trefoil knot",
        "This is one closed loop, and every shadow of it crosses itself. The map cuts it instead, so a gap "
        "need not be in the data: follow the colours (yellow joins purple). At a perplexity of 150 the "
        "loop closes.",
        _trefoil,
        color_name="angle",
        **_SOLID,
    ),
    "grid": Dataset(
        "Grid",
        "The points are evenly spaced. The map keeps their order, but swells the middle and squeezes the "
        "edges. In a fresh run at a perplexity of 5, it tears.",
        _grid,
        color_name="row + column",
        n_points=400,
        sizes=tuple(side**2 for side in (7, 10, 12, 15, 20, 25, 30, 40, 50, 70)),
    ),
    "digits": Dataset(
        "Handwritten digits",
        "The first two principal axes of these 8 × 8 pictures heap the digits together. The map, which never "
        "sees the labels, parts them. Given only the first 3 dimensions, it mixes many of them too.",
        _digits,
        color_name="digit",
        n_points=1797,
        n_dimensions=64,
        sizes=(*(size for size in _SIZES if size < 1797), 1797),
        dimensions=(*_DIMENSIONS[:-1], 64),
    ),
}
