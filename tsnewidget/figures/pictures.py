"""The rows' own pictures, each centred on its point: as many as fit without overlap."""

import functools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from PIL import Image, ImageOps
from scipy.spatial import KDTree

from tsnewidget.figures.canvas import Camera, Raster, ink
from tsnewidget.figures.scene import Scene, scrambled
from tsnewidget.figures.style import style
from tsnewidget.inputs.columns.images import shrunk


def draw_pictures(ax: Axes, scene: Scene) -> None:
    ax.add_artist(Raster(functools.partial(_painted, scene, ink(ax))))


def spaced(across: np.ndarray, down: np.ndarray, rows: np.ndarray, claims: np.ndarray) -> np.ndarray:
    """Which of `rows` get a square of side 1 around them. Higher `claims` are placed first."""
    spots, best = np.column_stack([down, across]), np.argsort(-claims - scrambled(rows))
    # The best of each cell, line by line, which packs equal claims closer than any order by chance.
    best = best[np.unique(np.floor(style.PICTURE_CELLS * spots[best]) @ (1, 1j), return_index=True)[1]]
    tree, blocked, placed = KDTree(spots[best]), np.zeros(len(best), bool), []
    for at in np.argsort(-claims[best], kind="stable").tolist():
        if not blocked[at]:
            placed.append(at)
            blocked[tree.query_ball_point(tree.data[at], 1, p=np.inf)] = True
    return rows[best[placed]]


def _painted(scene: Scene, plain: np.ndarray, camera: Camera) -> np.ndarray:
    assert scene.images is not None
    side, shape = max(1, round(scene.view.image_size * camera.ratio)), scene.images.shape[1:3]
    height, width = (max(1, round(side * each / max(shape))) for each in shape)
    gap = 0 if scene.has_ink else style.PICTURE_GAP * camera.ratio
    # An animation shows the same pictures throughout, or it would flicker.
    spots = (scene.final or scene).points.spots
    rows = np.flatnonzero(camera.sees(spots, side / 2))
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
