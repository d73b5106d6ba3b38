"""A scene on axes, and on figures of their own. Nothing here touches pyplot, so any thread may draw."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tsnewidget.figures.canvas import PIXELS_PER_INCH, inches_from, ink
from tsnewidget.figures.class_names import draw_class_names
from tsnewidget.figures.density import draw_density
from tsnewidget.figures.dots import draw_added, draw_copies, draw_dots
from tsnewidget.figures.key import Key, draw_key
from tsnewidget.figures.pictures import draw_pictures
from tsnewidget.figures.projection import BASIS, box
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style

#: The longer side of a map in inches: alone, and in a panel.
_ALONE, _IN_A_PANEL = 5, 3.4
_MOST_COLUMNS = 4


def draw_map(ax: Axes, scene: Scene, *, texts: bool = True) -> Key:
    """All that lies within the axes."""
    limits = _frame(ax, scene)
    density, has_discs = None, False
    if scene.view.view == "scatter":
        draw_dots(ax, scene)
        has_discs = draw_copies(ax, scene)
    elif scene.view.view == "images":
        draw_dots(ax, scene, strength=style.GROUND_OPACITY)
        draw_pictures(ax, scene)
    else:
        density = draw_density(ax, scene)
    if scene.added:
        draw_added(ax, scene.added)
    if texts and scene.view.class_names and scene.labels:
        draw_class_names(ax, scene)
    if texts and scene.points.depth is not None:
        _draw_tripod(ax)
    ax.set(**limits)
    return Key.of(ax, scene, density, has_discs)


def draw_panel(figure: Figure, scenes: Sequence[Scene], titles: Sequence[str]) -> list[Axes]:
    """On an empty figure, which is sized to hold the maps with their keys."""
    lines = math.ceil(len(scenes) / _MOST_COLUMNS)
    columns, side = math.ceil(len(scenes) / lines), _ALONE if len(scenes) == 1 else _IN_A_PANEL
    width, height = side * np.max([shape_of(scene) for scene in scenes], axis=0)
    figure.set_layout_engine("none")
    figure.set_size_inches(width, height)
    axes = [figure.add_subplot(lines, columns, at + 1) for at in range(len(scenes))]
    for ax, scene, title in zip(axes, scenes, titles, strict=True):
        ax.set_position((0, 0, 1, 1))
        draw_key(ax, draw_map(ax, scene), title)

    # Each axes fills the figure so far, and what reaches beyond it is the room that its key needs.
    reaches = np.array([ax.get_tightbbox().extents for ax in axes]) / figure.dpi
    beyond = np.maximum(0, np.hstack([-reaches[:, :2], reaches[:, 2:] - (width, height)])) + 0.1
    left, below, _, above = beyond.max(axis=0)
    widths = np.array([left + width + beyond[column::columns, 2].max() for column in range(columns)])
    size = np.array([widths.sum(), lines * (below + height + above)])
    figure.set_size_inches(*size)
    for at, ax in enumerate(axes):
        line, column = divmod(at, columns)
        corner = left + widths[:column].sum(), size[1] * (1 - (line + 1) / lines) + below
        ax.set_position((*(corner / size), *((width, height) / size)))
        ax.set_in_layout(True)  # so that the user's tight_layout() works
    return axes


def erase(ax: Axes) -> None:
    """Remove what `draw_map` drew."""
    for artist in [*ax.artists, *ax.collections, *ax.images, *ax.lines, *ax.texts]:
        artist.remove()


def shape_of(scene: Scene) -> np.ndarray:
    """The map's width and height, as shares of the longer. Neither is a sliver."""
    size = _box_of(scene)[1]
    return np.maximum(size / size.max(), 0.3)


def _box_of(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    shown = scene.final or scene
    centre, size = box(np.hstack([part.spots for part in (shown.points, shown.added) if part]))
    return centre, size if size.any() else np.ones(2)


def _frame(ax: Axes, scene: Scene) -> dict[str, tuple[float, float]]:
    """Show the whole map at one scale, with room for the marks at its edge. Returns the limits."""
    view, (centre, size) = scene.view, _box_of(scene)
    size = size.max() * shape_of(scene)
    if view.view == "scatter":
        margin = 3 + max(6, (view.point_size or 0) * 0.75, style.DISC_RADIUS * bool(scene.copies))
    else:
        margin = view.image_size / 2 + style.PICTURE_GAP if view.view == "images" else 20
    room = ax.get_position(original=True).size * ax.figure.bbox.size * PIXELS_PER_INCH / ax.figure.dpi
    scale = (np.maximum(room - 2 * margin, room / 2) / size).min()
    xlim, ylim = np.column_stack([centre - size / 2 - margin / scale, centre + size / 2 + margin / scale])
    limits = {"xlim": tuple(xlim), "ylim": tuple(ylim)}
    ax.set(**limits, xticks=[], yticks=[], aspect="equal", adjustable="box")
    ax.spines[:].set_visible(False)
    ax.apply_aspect()
    return limits


def _draw_tripod(ax: Axes) -> None:
    """It shows from which side a 3-D map is seen."""
    inches = inches_from(ax, 1, 0)
    origin, look = np.array([-0.35, 0.25]), {"transform": inches, "color": ink(ax), "alpha": 0.6}
    for name, direction in zip("xyz", BASIS[:2].T, strict=True):
        ax.plot(*np.column_stack([origin, origin + 0.2 * direction]), linewidth=0.7, **look)
        x, y = origin + 0.2 * direction + 0.07 * direction / np.hypot(*direction)
        ax.text(x, y, name, size="x-small", ha="center", va="center", **look)
