"""The Parzen density of the map: of all points alike, or in the colours of their classes."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.path import Path
from scipy import ndimage

from tsnewidget.figures.canvas import is_dark
from tsnewidget.figures.key import Key, Scale
from tsnewidget.figures.scene import Scene, box
from tsnewidget.figures.style import style
from tsnewidget.inputs.columns.formatting import grouped

#: The most nodes along the map's longer side.
_MOST_NODES = 800


class Grid(NamedTuple):
    #: (lines, columns) from the bottom up: points per unit of the map's area, or in 1-D of its length.
    values: np.ndarray
    #: (lines, columns, 3): the mean colour of the points around each node.
    colors: np.ndarray
    #: Left, right, bottom and top.
    extent: tuple[float, ...]


def draw_density(ax: Axes, scene: Scene, peak: float | None) -> Key:
    """The rows that are lit, over the whole map in grey. The scale ends at `peak`, or else at their own."""
    rows, sigma, by_class = np.flatnonzero(scene.is_lit), _sigma(scene), scene.view.view == "class_density"
    if is_part := len(rows) < scene.n_rows:
        grid = parzen(scene, np.arange(scene.n_rows), sigma, False)
        levels = grid.values / grid.values.max()
        opacity = style.FAINT * np.minimum(1, levels / style.BACKDROP_FADE)
        _shade(ax, scene, grid, levels, np.dstack([grid.colors + to_rgb(style.DIMMED), opacity]))
    grid = parzen(scene, rows, sigma, by_class)
    top = peak or grid.values.max()
    levels = grid.values / (top or 1)
    _shade(ax, scene, grid, levels, _tones(ax, scene, levels, grid.colors))

    own = scene.colors(rows[:1]) if scene.view.density_class is not None and len(rows) else np.full(3, 0.5)
    words = (
        f"points per unit{'²' * (not scene.points.is_band)}{f' (of {len(rows):,})' * (is_part and not peak)}"
    )
    shades = _tones(ax, scene, np.linspace(0, 1, 64)[None], own)[0]
    scale = Scale(shades, ("0", _rounded(top, 3)), f"{words}, σ = {_rounded(sigma, 2)}")
    return Key(style.CLASS_DENSITY_CAPTION if by_class else style.DENSITY_CAPTION, scale)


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


def _shade(ax: Axes, scene: Scene, grid: Grid, levels: np.ndarray, tones: np.ndarray) -> None:
    """A 1-D map is cut to a violin, whose height follows `levels`."""
    pixels = np.rint(255 * tones).astype(np.uint8)
    image = ax.imshow(pixels, origin="lower", extent=grid.extent, interpolation="bilinear", zorder=1)
    if scene.points.is_band:
        (left, right), top = grid.extent[:2], style.BAND_HEIGHT * box(scene.points.spots)[1][0] or 0.1
        edge = np.column_stack([np.linspace(left, right, 2 * levels.size + 1)[1::2], top * levels[0]])
        image.set_extent((left, right, -top, top))
        image.set_clip_path(Path(np.vstack([edge, edge[::-1] * (1, -1)])), ax.transData)


def _tones(ax: Axes, scene: Scene, levels: np.ndarray, own: np.ndarray) -> np.ndarray:
    """(lines, columns, 4), from densities as shares of the highest and from the points' own colours."""
    if scene.points.is_band:
        levels = np.interp(levels, (0, 1), style.VIOLIN_TONES)
    if scene.view.view == "class_density":  # first ever more opaque, then ever deeper
        deepened = own + style.TINT_DEPTH * levels[..., None] ** 2 * (is_dark(ax) - own)
        return np.dstack([deepened, 1 - (1 - levels) ** 4])
    ramp = LinearSegmentedColormap.from_list("", style.RAMP_ON_DARK if is_dark(ax) else style.RAMP_ON_LIGHT)
    return ramp(levels, np.minimum(1, levels / style.RAMP_FADE))


def _rounded(number: float, digits: int) -> str:
    return grouped(float(f"{number:.{digits}g}"))
