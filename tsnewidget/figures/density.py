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
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style
from tsnewidget.inputs.columns.formatting import grouped

#: The most nodes along the map's longer side.
_MOST_NODES = 800

#: From densities as shares of the highest, and the points' own colours, to colours and opacities.
Tone = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


class Grid(NamedTuple):
    #: (lines, columns) from the bottom up: points per unit of the map's area, or in 1-D of its length.
    values: np.ndarray
    #: (lines, columns, 3): the mean colour of the points around each node.
    colors: np.ndarray
    #: Left, right, bottom and top.
    extent: tuple[float, ...]


def draw_density(ax: Axes, scene: Scene, peak: float | None) -> Scale:
    """The rows that are lit, over the whole map in grey. The scale ends at `peak`, or else at their own."""
    rows, is_band, sigma = np.flatnonzero(scene.is_lit), scene.points.is_band, _sigma(scene)
    tone: Tone = functools.partial(_ramp if scene.view.view == "density" else _tint, is_dark(ax))
    if is_band:
        tone = functools.partial(_middle, tone)
    if len(rows) < scene.n_rows:
        _shade(ax, scene, parzen(scene, np.arange(scene.n_rows), sigma, False), _backdrop)
    grid = parzen(scene, rows, sigma, scene.view.view == "class_density")
    top = peak or grid.values.max()
    _shade(ax, scene, grid, tone, top)

    own = scene.colors(rows[:1]) if scene.view.density_class is not None and len(rows) else np.full(3, 0.5)
    shades = np.column_stack(tone(np.linspace(0, 1, 64), np.broadcast_to(own, (64, 3))))
    words = f"points per unit{'²' * (not is_band)}" + f" (of {len(rows):,})" * (
        len(rows) < scene.n_rows and not peak
    )
    return Scale(shades, ("0", _rounded(top, 3)), f"{words}, σ = {_rounded(sigma, 2)}")


def highest_density(scene: Scene) -> float:
    return float(parzen(scene, np.flatnonzero(scene.is_lit), _sigma(scene), False).values.max())


def _sigma(scene: Scene) -> float:
    size = box(scene.points.spots)[1].max() or 1
    return scene.view.bandwidth * style.BANDWIDTH * size * scene.n_rows**-0.2


def parzen(scene: Scene, rows: np.ndarray, sigma: float, colored: bool) -> Grid:
    """Each of these rows is shared among the four nodes around it, and the sums are blurred by a Gaussian."""
    axes, spots = 1 if scene.points.is_band else 2, scene.points.spots
    spacing = max(sigma / style.DENSITY_NODES, box(spots)[1].max() / _MOST_NODES)
    reach = style.DENSITY_REACH * sigma
    first = np.floor((spots.min(axis=1) - reach) / spacing)
    counts = (np.ceil((spots.max(axis=1) + reach) / spacing) - first).astype(int) + 1
    shares, (column, line) = np.modf(spots.take(rows, axis=1) / spacing - first[:, None])
    nodes, shape = (line * counts[0] + column).astype(np.intp), counts[::-1]
    # Sharing has already spread a point by a variance of 1/6.
    deviation = np.sqrt(max((sigma / spacing) ** 2 - 1 / 6, 0.01))

    def blurred(weights: np.ndarray | float) -> np.ndarray:
        sums = sum(
            np.bincount(nodes + up * counts[0] + right, weights * across * along, shape.prod())
            for right, across in enumerate((1 - shares[0], shares[0]))
            for up, along in enumerate((1 - shares[1], shares[1]))
        )
        grid = np.reshape(sums, shape) / spacing**axes
        if axes == 1:
            grid = grid.sum(axis=0, keepdims=True)
        return ndimage.gaussian_filter(grid, [deviation * (axes - 1), deviation], mode="constant")

    values = blurred(1)
    colors, low = np.zeros((*values.shape, 3)), (first - 0.5) * spacing
    if colored:
        colors = np.dstack([blurred(each) / np.maximum(values, 1e-300) for each in scene.colors(rows).T])
    return Grid(values, colors, tuple(np.column_stack([low, low + counts * spacing]).ravel()))


def _shade(ax: Axes, scene: Scene, grid: Grid, tone: Tone, peak: float = 0) -> None:
    levels = grid.values / (peak or grid.values.max() or 1)
    pixels = np.rint(255 * np.dstack(tone(levels, grid.colors))).astype(np.uint8)
    extent, top = grid.extent, style.BAND_HEIGHT * box(scene.points.spots)[1][0] or 0.1
    if scene.points.is_band:
        extent = (*extent[:2], -top, top)
    image = ax.imshow(pixels, origin="lower", extent=extent, interpolation="bilinear", zorder=1)
    if scene.points.is_band:
        along = np.linspace(extent[0], extent[1], 2 * levels.size + 1)[1::2]
        outline = ax.fill_between(along, -top * levels[0], top * levels[0], visible=False)
        image.set_clip_path(outline.get_paths()[0], ax.transData)
        outline.remove()


def _ramp(dark: bool, levels: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ramp = LinearSegmentedColormap.from_list("", style.RAMP_ON_DARK if dark else style.RAMP_ON_LIGHT)
    return ramp(levels)[..., :3], np.minimum(1, levels / style.RAMP_FADE)


def _tint(dark: bool, levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points' own colour: first ever more opaque, then ever deeper."""
    return own + style.TINT_DEPTH * levels[..., None] ** 2 * (dark - own), 1 - (1 - levels) ** 4


def _backdrop(levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    opacity = style.FAINT * np.minimum(1, levels / style.BACKDROP_FADE)
    return np.broadcast_to(to_rgb(style.DIMMED), own.shape), opacity


def _middle(tone: Tone, levels: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return tone(np.interp(levels, (0, 1), style.VIOLIN_TONES), own)


def _rounded(number: float, digits: int) -> str:
    return grouped(float(f"{number:.{digits}g}"))
