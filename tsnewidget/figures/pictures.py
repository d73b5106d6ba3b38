"""The rows' own pictures, each centred on its point: as many as fit without overlap."""

import functools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from PIL import Image, ImageOps

from tsnewidget.figures.canvas import Camera, Raster, ink
from tsnewidget.figures.projection import scrambled
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style
from tsnewidget.inputs.columns.images import shrunk


def draw_pictures(ax: Axes, scene: Scene) -> None:
    ax.add_artist(Raster(functools.partial(_painted, scene, ink(ax))))


def spaced(across: np.ndarray, down: np.ndarray, rows: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """Which of `rows` get a square of side 1 around them. Higher `claims` are placed first."""
    if not len(claims):
        return np.empty(0, np.intp)
    cells = style.PICTURE_CELLS
    places = np.floor(cells * np.array([across, down])).astype(np.intp)
    columns, lines = places - places.min(axis=1, keepdims=True) + cells
    best = np.full((lines.max() + cells + 1, columns.max() + cells + 1), -1)
    order = np.argsort(claims + scrambled(rows))
    best[lines[order], columns[order]] = order  # the last stays
    # Equal claims are taken line by line, which packs them closer than any order by chance.
    candidates, blocked, placed = best[best >= 0], np.zeros(len(claims), bool), []
    for at in candidates[np.argsort(-claims[candidates], kind="stable")].tolist():
        if not blocked[at]:
            placed.append(at)
            line, column = lines[at] - cells, columns[at] - cells
            near = best[line : line + 2 * cells + 1, column : column + 2 * cells + 1]
            near = near[near >= 0]
            blocked[near] |= (abs(across[near] - across[at]) < 1) & (abs(down[near] - down[at]) < 1)
    return rows[placed]


def _painted(scene: Scene, plain: np.ndarray, camera: Camera) -> np.ndarray:
    assert scene.images is not None
    side, shape = max(1, round(scene.view.image_size * camera.ratio)), scene.images.shape[1:3]
    height, width = (max(1, round(side * each / max(shape))) for each in shape)
    gap = 0 if scene.has_ink else style.PICTURE_GAP * camera.ratio
    # An animation shows the same pictures throughout, or it would flicker.
    spots = (scene.final or scene).points.spots
    rows = np.flatnonzero(camera.sees(*camera.pixels(spots), side / 2))
    across, down = spots[:, rows] * camera.scale / [[width + gap], [-height - gap]]
    rows = spaced(across, down, rows, scene.is_lit[rows].astype(int))[::-1]  # dimmed ones beneath

    sheet, depth = Image.new("RGBA", (camera.width, camera.height)), scene.points.depth
    places = zip(*camera.pixels(scene.points.spots[:, rows]), strict=True)
    for row, pixels, (x, y) in zip(rows, shrunk(scene.images, rows, side), places, strict=True):
        color = scene.palette[scene.codes[row]] if scene.is_lit[row] else np.array(to_rgb(style.DIMMED))
        fill = tuple(round(255 * channel) for channel in (color if scene.coloring else plain))
        picture = Image.fromarray(pixels).resize((width, height))
        if scene.has_ink:
            tile = Image.new("RGBA", picture.size, fill)
            tile.putalpha(picture)
        else:
            tile = picture.convert("RGBA")
            if scene.coloring:
                tile = Image.alpha_composite(Image.new("RGBA", tile.size, fill), tile)
                tile = ImageOps.expand(tile, round(style.PICTURE_FRAME * camera.ratio), fill)
        opacity = 1 if depth is None else np.interp(depth[row], (0, 1), (style.PICTURE_FAR, 1))
        opacity = opacity if scene.is_lit[row] else style.PICTURE_DIMMED
        tile.putalpha(Image.fromarray((opacity * np.asarray(tile)[..., 3]).astype(np.uint8)))
        sheet.alpha_composite(tile, (round(x - tile.width / 2), round(camera.height - y - tile.height / 2)))
    return np.array(np.asarray(sheet)[::-1])
