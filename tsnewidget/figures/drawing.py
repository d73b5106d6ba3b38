"""A scene within the axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from tsnewidget.figures.canvas import PIXELS_PER_INCH, inches_from, ink
from tsnewidget.figures.class_names import draw_class_names, rim_for_names
from tsnewidget.figures.density import draw_density
from tsnewidget.figures.dots import draw_added, draw_copies, draw_dots
from tsnewidget.figures.key import Key
from tsnewidget.figures.pictures import draw_pictures
from tsnewidget.figures.rare_rows import draw_rare_rows
from tsnewidget.figures.scene import BASIS, Scene, box
from tsnewidget.figures.style import style


def draw_map(ax: Axes, scene: Scene, shape: np.ndarray, peak: float | None = None) -> Key:
    """In a box of this `shape`. `peak` is for densities that share a colour bar."""
    _frame(ax, scene, shape)
    if scene.view.view == "scatter":
        draw_dots(ax, scene)
        draw_rare_rows(ax, scene)
        key = Key(style.DISC_CAPTION * draw_copies(ax, scene))
    elif scene.view.view == "images":
        draw_dots(ax, scene, strength=style.GROUND_OPACITY)
        draw_pictures(ax, scene)
        key = Key()
    else:
        key = draw_density(ax, scene, peak)
    if scene.links is not None and len(scene.links):
        opacity = min(style.LINK_OPACITY[0], style.LINK_OPACITY[1] / len(scene.links) ** 0.5)
        ends = scene.points.spots.T[scene.links]
        ax.add_collection(LineCollection(ends, colors=[ink(ax)], linewidths=0.6, alpha=opacity))
    if scene.added:
        draw_added(ax, scene.added, scene.is_added_lit)
    return key


def draw_texts(ax: Axes, scene: Scene) -> set[int]:
    """What is written on the map. Returns the classes that it names."""
    if scene.points.depth is not None:
        _draw_tripod(ax)
    return draw_class_names(ax, scene) if scene.named_classes else set()


def erase(ax: Axes) -> None:
    """Remove what `draw_map` and `draw_texts` drew."""
    for artist in [*ax.artists, *ax.collections, *ax.images, *ax.lines, *ax.texts]:
        artist.remove()


def shape_of(scenes: Sequence[Scene]) -> np.ndarray:
    """A width and a height that suit all these maps, as shares of the longer. Neither is a sliver."""
    sizes = np.array([_box_of(scene)[1] for scene in scenes])
    return np.maximum((sizes / sizes.max(axis=1, keepdims=True)).max(axis=0), 0.3)


def _box_of(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    shown = scene.final or scene
    centre, size = box(np.hstack([part.spots for part in (shown.points, shown.added) if part]))
    return centre, size if size.any() else np.ones(2)


def _frame(ax: Axes, scene: Scene, shape: np.ndarray) -> None:
    """Show the whole map at one scale, with room at its edge for marks and names."""
    view, (centre, size) = scene.view, _box_of(scene)
    locator = ax.get_axes_locator()
    slot = locator(ax, None) if locator else ax.get_position(original=True)
    room = slot.size * ax.figure.bbox.size * PIXELS_PER_INCH / ax.figure.dpi
    room = shape * (room / shape).min()
    if view.view == "scatter":
        margin = 3 + max(6, (view.point_size or 0) * 0.75, style.DISC_RADIUS * bool(scene.copies))
    else:
        margin = view.image_size / 2 + style.PICTURE_GAP if view.view == "images" else 20
    margin = max(margin, rim_for_names(scene, room))
    half = room / 2 * (size / np.maximum(room - 2 * margin, room / 2)).max()
    xlim, ylim = np.column_stack([centre - half, centre + half])
    ax.set(xlim=xlim, ylim=ylim, xticks=[], yticks=[], aspect="equal", adjustable="box")
    ax.spines[:].set_visible(False)
    ax.apply_aspect(slot)


def _draw_tripod(ax: Axes) -> None:
    """It shows from which side a 3-D map is seen."""
    inches = inches_from(ax, 1, 0)
    origin, look = np.array([-0.35, 0.25]), {"transform": inches, "color": ink(ax), "alpha": 0.6}
    for name, direction in zip("xyz", BASIS[:2].T, strict=True):
        ax.plot(*np.column_stack([origin, origin + 0.2 * direction]), linewidth=0.7, **look)
        x, y = origin + 0.2 * direction + 0.07 * direction / np.hypot(*direction)
        ax.text(x, y, name, size="x-small", ha="center", va="center", **look)
