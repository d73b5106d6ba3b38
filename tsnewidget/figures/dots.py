"""Every row as a dot: vector marks while they are few, and a raster above that."""

import functools
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform
from scipy import fft

from tsnewidget.figures.canvas import POINTS_PER_PIXEL, Camera, Raster, ink, paper
from tsnewidget.figures.scene import Added, Scene, box, scrambled
from tsnewidget.figures.style import style


def draw_dots(ax: Axes, scene: Scene, strength: float = 1) -> None:
    """Dimmed rows lie beneath the others. A `strength` below 1 makes a faint ground for something else."""
    for rows, is_lit in ((np.flatnonzero(~scene.is_lit), False), (np.flatnonzero(scene.is_lit), True)):
        ceiling = strength * (1 if is_lit else style.FAINT)
        if len(rows) > style.MOST_MARKS:
            ax.add_artist(Raster(functools.partial(_painted, scene, rows, paper(ax), ceiling)))
        elif len(rows):
            depth = scene.points.depth
            # Rows often come sorted by class, and the last would cover the others.
            rows = rows[np.argsort(scrambled(rows) if depth is None else depth[rows])]
            diameters = 2 * dot_size(scene, Camera.of(ax))[0]
            if depth is not None:
                diameters *= np.interp(depth[rows], (0, 1), style.MARK_SIZES)
            ax.scatter(
                *scene.points.spots[:, rows],
                s=(POINTS_PER_PIXEL * diameters) ** 2,
                c=_colors(scene, rows, paper(ax)),
                marker="o",
                alpha=style.MARK_OPACITY * ceiling,
                linewidths=0,
            )


def dot_size(scene: Scene, camera: Camera) -> tuple[float, float]:
    """The radius and the opacity. Dots shrink as more come into sight, and then grow fainter."""
    stride = math.ceil(scene.n_rows / style.COUNTED_ROWS)
    count = stride * int(camera.sees(scene.points.spots[:, ::stride]).sum())
    sides = np.array([camera.width, camera.height])
    filled = np.clip(1.2 * box(scene.points.spots)[1] * camera.scale, sides / 4, sides) / camera.ratio
    area = filled.prod() / max(1, count)
    radius, opacity = (
        min(most, max(least, factor * area**power))
        for factor, power, least, most in (style.DOT_RADIUS, style.DOT_OPACITY)
    )
    if scene.view.view == "images":
        return min(radius, style.GROUND_RADIUS), opacity
    return scene.view.point_size / 2 if scene.view.point_size else radius, opacity


def draw_copies(ax: Axes, scene: Scene) -> bool:
    """Identical rows as one larger disc, a pie of their colours. Returns whether there is any."""
    if not scene.copies or scene.points.is_band:  # a band spreads them out
        return False
    radius, starts, slices = dot_size(scene, Camera.of(ax))[0], scene.copies["starts"], []
    for at, size in enumerate(np.minimum(style.DISC_RADIUS, radius * scene.copies["growth"])):
        if size < radius + style.DISC_GAIN:
            break
        rows = scene.copies["rows"][starts[at] : starts[at + 1]]
        kinds, counts = np.unique(
            np.where(scene.is_lit[rows], scene.codes[rows] + np.int64(1), 0), return_counts=True
        )
        commonest = np.argsort(-counts)[: style.DISC_SLICES]
        angles = 90 - 360 * np.append(0, counts[commonest]).cumsum() / counts[commonest].sum()
        for kind, start, end in zip(kinds[commonest], angles[1:], angles, strict=False):
            color = (*scene.palette[kind - 1], 1) if kind else (*to_rgb(style.DIMMED), style.FAINT)
            slices.append((rows[0], size, color, Path.wedge(start, end)))
    if slices:
        rows, sizes, colors, paths = zip(*slices, strict=True)
        areas = (POINTS_PER_PIXEL * np.array(sizes)) ** 2
        faded = np.array(colors) * (1, 1, 1, style.DISC_OPACITY)
        discs = ax.scatter(*scene.points.spots[:, rows], s=areas, c=faded, linewidths=0)
        discs.set_paths(paths)
        discs.set_transform(IdentityTransform())
    return bool(slices)


def draw_added(ax: Axes, added: Added, is_lit: np.ndarray) -> None:
    """Diamonds, which shrink as they grow many. A coloured one has a rim, or it would vanish in its class."""
    count, is_plain, is_lit = len(is_lit), np.isnan(added.colors[:, :1]), is_lit[:, None]
    (factor, power, least, most), (rim, least_with_rim) = style.ADDED_RADIUS, style.ADDED_RIM
    share = min(1, max(ax.bbox.size) / Camera.of(ax).ratio / 600)  # of a map on the screen
    radius = max(least, share * min(most, factor * count**power))
    ax.scatter(
        *added.spots,
        s=2 * (POINTS_PER_PIXEL * radius) ** 2,
        c=np.where(is_lit, np.where(is_plain, ink(ax), added.colors), to_rgb(style.DIMMED)),
        alpha=np.where(is_lit[:, 0], 1, style.ADDED_DIMMED),
        marker="D",
        edgecolors=np.where(is_plain | ~is_lit, paper(ax), ink(ax)),
        linewidths=(rim - 1) / 2 * radius * (radius > least_with_rim or not is_plain.all()),
        rasterized=count > style.MOST_MARKS,
        zorder=2,
    )


def _colors(scene: Scene, rows: np.ndarray, page: np.ndarray) -> np.ndarray:
    """(rows, 3), for rows that are all lit or all dimmed."""
    if not scene.is_lit[rows].any():
        return np.broadcast_to(to_rgb(style.DIMMED), (len(rows), 3))
    colors, depth = scene.colors(rows), scene.points.depth
    return colors if depth is None else colors + style.HAZE * (1 - depth[rows, None]) * (page - colors)


def _painted(scene: Scene, rows: np.ndarray, page: np.ndarray, ceiling: float, camera: Camera) -> np.ndarray:
    """A pixel takes the mean colour of the dots on it, so that no class hides another."""
    radius, opacity = dot_size(scene, camera)
    reach = math.ceil(radius * camera.ratio)
    rows = rows[camera.sees(scene.points.spots.take(rows, axis=1), reach)]
    across, up = camera.pixels(scene.points.spots.take(rows, axis=1))
    shape = [fft.next_fast_len(side + 2 * reach + 1, real=True) for side in (camera.height, camera.width)]
    places = (up + reach).astype(np.intp) * shape[1] + (across + reach).astype(np.intp)
    colors, weights = _colors(scene, rows, page), np.ones(len(rows))
    if scene.points.depth is not None:  # near points outweigh far ones, and a higher opacity makes up for it
        weights = np.interp(scene.points.depth[rows] ** 3, (0, 1), (style.FAR_WEIGHT, 1))
        opacity **= 0.25

    offsets = np.arange(-reach, reach + 1)
    disc = fft.rfft2(np.clip(radius * camera.ratio + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1), shape)

    def spread(values: np.ndarray) -> np.ndarray:
        """By FFT, whose cost depends neither on the number of dots nor on their size."""
        sums = np.bincount(places, values, shape[0] * shape[1]).reshape(shape)
        spread = fft.irfft2(fft.rfft2(sums) * disc, shape)
        return spread[2 * reach : 2 * reach + camera.height, 2 * reach : 2 * reach + camera.width]

    cover = spread(weights)
    inked = cover > 1e-4  # the rest is rounding
    cover = cover[inked]
    means = [spread(weights * channel)[inked] / cover for channel in colors.T]
    odds = cover * opacity / (1 - opacity)  # so that the opacity keeps rising where dots pile up
    image = np.zeros((camera.height, camera.width, 4), np.uint8)
    image[inked] = np.rint(255 * np.stack([*means, ceiling * odds / (1 + odds)], axis=1))
    return image
