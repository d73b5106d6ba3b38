"""The Parzen density of the map: of all points alike, or in the colours of their classes."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from scipy import ndimage

from tsnewidget.figures.canvas import is_dark
from tsnewidget.figures.key import Scale
from tsnewidget.figures.projection import box
from tsnewidget.figures.scene import DIMMED, Scene
from tsnewidget.inputs.columns.formatting import grouped

#: Nodes per bandwidth, the most along the map's longer side, and how many bandwidths the Gaussian reaches.
_FINENESS, _MOST_NODES, _REACH = 8, 800, 4
#: Those of js/views/shading.js, on a light page and on a dark one.
_RAMPS = (
    ("#cfe8e4", "#86cbc6", "#46a3c0", "#2f72b0", "#2c438f", "#1a1a54"),
    ("#1c2452", "#2a4a94", "#2f80b4", "#4db3bd", "#a0dcc4", "#f3fbdc"),
)

#: From densities as shares of the highest, and the points' own colours, to colours and opacities.
Tone = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Grid(NamedTuple):
    #: (lines, columns) from the bottom up: points per unit of the map's area, or in 1-D of its length.
    values: np.ndarray
    #: (lines, columns, 3): the mean colour of the points around each node.
    colors: np.ndarray
    #: Left, right, bottom and top.
    extent: tuple[float, ...]


def draw_density(ax: Axes, scene: Scene) -> Scale:
    """The rows that are lit, on their own scale, over the whole map in grey."""
    rows, is_band = np.flatnonzero(scene.is_lit), scene.points.is_band
    sigma = scene.view.bandwidth * 0.07 * (box(scene.points.spots)[1].max() or 1) * scene.n_rows**-0.2
    tone: Tone = functools.partial(_ramp if scene.view.view == "density" else _tint, is_dark(ax))
    if is_band:
        tone = functools.partial(_middle, tone)
    if len(rows) < scene.n_rows:
        _shade(ax, scene, parzen(scene, np.arange(scene.n_rows), sigma, False), _backdrop)
    grid = parzen(scene, rows, sigma, scene.view.view == "class_density")
    _shade(ax, scene, grid, tone)

    own = scene.colors(rows[:1]) if scene.view.density_class is not None and len(rows) else np.full(3, 0.5)
    shades = np.column_stack(tone(np.linspace(0, 1, 64), np.broadcast_to(own, (64, 3))))
    words = f"points per unit{'²' * (not is_band)}" + f" (of {len(rows):,})" * (len(rows) < scene.n_rows)
    return Scale(shades, ("0", _rounded(grid.values.max(), 3)), f"{words}, σ = {_rounded(sigma, 2)}")


def parzen(scene: Scene, rows: np.ndarray, sigma: float, colored: bool) -> Grid:
    """Each of these rows is counted at its nearest node, and the counts are blurred by a Gaussian."""
    axes = 1 if scene.points.is_band else 2
    centre, size = box(scene.points.spots)
    spacing = max(sigma / _FINENESS, size.max() / _MOST_NODES)
    counts = np.ceil((size + 2 * _REACH * sigma) / spacing).astype(int) + 1
    low = centre - counts * spacing / 2
    across, up = ((scene.points.spots.take(rows, axis=1) - low[:, None]) / spacing).astype(np.intp)
    shape = (counts[1] if axes == 2 else 1, counts[0])
    nodes = up * counts[0] + across if axes == 2 else across

    def blurred(weights: np.ndarray | None) -> np.ndarray:
        sums = np.bincount(nodes, weights, shape[0] * shape[1]).reshape(shape) / spacing**axes
        return ndimage.gaussian_filter(sums, [sigma / spacing * (axes - 1), sigma / spacing], mode="constant")

    values, colors = blurred(None), np.zeros((*shape, 3))
    if colored:
        colors = np.dstack([blurred(each) / np.maximum(values, 1e-300) for each in scene.colors(rows).T])
    return Grid(values, colors, tuple(np.column_stack([low, low + counts * spacing]).ravel()))


def _shade(ax: Axes, scene: Scene, grid: Grid, tone: Tone) -> None:
    levels = grid.values / (grid.values.max() or 1)
    pixels = np.rint(255 * np.dstack(tone(levels, grid.colors))).astype(np.uint8)
    extent, top = grid.extent, box(scene.points.spots)[1][0] / 8 or 0.1
    if scene.points.is_band:
        extent = (*extent[:2], -top, top)
    image = ax.imshow(pixels, origin="lower", extent=extent, interpolation="bilinear", zorder=1)
    if scene.points.is_band:
        along = np.linspace(extent[0], extent[1], 2 * levels.size + 1)[1::2]
        outline = ax.fill_between(along, -top * levels[0], top * levels[0], visible=False)
        image.set_clip_path(outline.get_paths()[0], ax.transData)
        outline.remove()


def _ramp(dark: bool, levels: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the page's colour to its opposite."""
    return LinearSegmentedColormap.from_list("", _RAMPS[dark])(levels)[..., :3], np.minimum(1, 8 * levels)


def _tint(dark: bool, levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points' own colour: first ever more opaque, then ever deeper."""
    return own + 0.45 * levels[..., None] ** 2 * (dark - own), 1 - (1 - levels) ** 4


def _backdrop(levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.broadcast_to(to_rgb(DIMMED), own.shape), 0.3 * np.minimum(1, 3 * levels)


def _middle(tone: Tone, levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A violin's outline shows the density already, so it takes the middle tones."""
    return tone(0.2 + 0.55 * levels, own)


def _rounded(number: float, digits: int) -> str:
    return grouped(float(f"{number:.{digits}g}"))
