"""Rows that stand out from those around them are drawn once more, on top, as in js/views/rare-rows.js.

Only one is drawn in each small square, so they cannot make a region look much higher or purer than it is.
"""

import math

import numpy as np
from matplotlib.axes import Axes
from scipy import ndimage

from tsnewidget.figures.canvas import POINTS_PER_PIXEL, BeforeDrawing, Camera
from tsnewidget.figures.dots import dot_size
from tsnewidget.figures.scene import Scene, scrambled
from tsnewidget.figures.style import style


def draw_rare_rows(ax: Axes, scene: Scene) -> None:
    """The first in each square, until they cover their share. The squares keep their places on the map."""
    final = scene.final or scene  # an animation marks the same rows throughout, or it would flicker
    if not len(rare := _rare_rows(final)):
        return
    first, is_raster = Camera.of(ax), scene.n_rows > style.MOST_MARKS  # marks keep their first size
    marks, spots = ax.scatter([], [], marker="o", linewidths=0, rasterized=is_raster), final.points.spots

    def choose(camera: Camera) -> None:
        radius = max(style.RARE_RADIUS, dot_size(scene, camera if is_raster else first)[0])
        rows, pixels = rare[camera.sees(spots[:, rare])], radius * camera.ratio
        column, line = np.floor(spots[:, rows] / (style.RARE_SPACING * pixels / camera.scale))
        most = int(style.RARE_COVER * camera.width * camera.height / (np.pi * pixels**2))
        rows = rows[np.sort(np.unique(column + 1j * line, return_index=True)[1])[:most]]
        areas = [(2 * POINTS_PER_PIXEL * radius) ** 2]
        marks.set(offsets=scene.points.spots[:, rows].T, facecolor=scene.colors(rows), sizes=areas)

    ax.add_artist(BeforeDrawing(choose))


def _rare_rows(scene: Scene) -> np.ndarray:
    """The rarest kind comes first. Dimmed rows and those with no value are a kind that is never rare."""
    missing = len(scene.palette) - bool(scene.coloring)
    codes, are_numbers = np.arange(missing), bool(scene.coloring and "ends" in scene.coloring)
    kind_of = codes * style.NUMBER_KINDS // missing if are_numbers else codes % style.CLASS_KINDS
    ground = kind_of.max(initial=0) + 2  # so that it is next to no number
    kinds = np.where(scene.is_lit, np.append(kind_of, ground)[scene.codes], ground)

    per_cell, most = style.RARE_GRID
    side, spots = max(1, min(most, math.isqrt(scene.n_rows // per_cell))), scene.points.spots
    low, size = spots.min(axis=1, keepdims=True), np.ptp(spots, axis=1).max() or 1
    column, line = np.minimum(((spots - low) * (side / size)).astype(np.intp), side - 1)
    places = (line * side + column) * (ground + 1) + kinds
    counts = np.bincount(places, scene.panel, side**2 * (ground + 1)).reshape(side**2, -1)

    totals = counts.sum(axis=0)
    alike = ndimage.correlate1d(counts, [1, 1, 1], mode="constant") if are_numbers else counts
    is_rare = alike < style.RARE_SHARE * alike.max(axis=1, keepdims=True)
    is_rare &= are_numbers | (totals < style.SMALL_CLASS * totals.sum())
    is_rare[:, ground] = False
    rows = np.flatnonzero(is_rare.ravel()[places])
    return rows[np.argsort(totals[kinds[rows]] + scrambled(rows))]
