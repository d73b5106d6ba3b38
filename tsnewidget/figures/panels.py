"""Scenes on axes, with their titles and keys, and all of it inside the figure.

Nothing here touches pyplot, so any thread may draw.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from tsnewidget.figures.canvas import PIXELS_PER_INCH
from tsnewidget.figures.class_names import area_of_names
from tsnewidget.figures.density import highest_density
from tsnewidget.figures.drawing import draw_map, draw_texts, shape_of
from tsnewidget.figures.key import Key
from tsnewidget.figures.legend import area_of_legend, draw_key, draw_titles
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style

#: The longer side of a map in inches: alone, in a panel, and at most where it grows with its classes.
_ALONE, _IN_A_PANEL, _LARGEST = 5, 3.4, 12
_MOST_COLUMNS = 4
#: The most of the user's axes that a key may take, and the inches around each map of a new figure.
_KEY_SHARE, _MARGIN = 0.42, 0.15
#: Letters are rounded to pixels, so at another dpi a text may be this much wider.
_SLACK = 1.1


def draw_figure(
    figure: Figure, scenes: Sequence[Scene], titles: Sequence[str], columns: int = 0
) -> list[Axes]:
    """On an empty figure, which is sized to hold the maps with their keys."""
    columns = columns or math.ceil(len(scenes) / math.ceil(len(scenes) / _MOST_COLUMNS))
    lines, shape = math.ceil(len(scenes) / columns), shape_of(scenes)
    side = max(_ALONE if len(scenes) == 1 else _IN_A_PANEL, *(_side_for(scene, shape) for scene in scenes))
    width, height = side * shape
    figure.set_layout_engine("none")
    figure.set_size_inches(columns * width, lines * height)
    axes = [figure.add_subplot(lines, columns, at + 1) for at in range(len(scenes))]
    for at, ax in enumerate(axes):  # edge to edge, until the texts have been measured
        ax.set_position((at % columns / columns, 1 - (at // columns + 1) / lines, 1 / columns, 1 / lines))
    for group in _groups(axes, scenes, titles):
        group.write_titles(group.draw(shape, (side, side)))

    beyond = np.array([_beyond(ax) for ax in axes]) + _MARGIN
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


def draw_on(axes: Sequence[Axes], scenes: Sequence[Scene], titles: Sequence[str]) -> None:
    """On the user's axes, which give up the room that their keys take."""
    shape = shape_of(scenes)
    for group in _groups(axes, scenes, titles):
        inset = _Inset(group.axes, group.keyed)
        room = _KEY_SHARE * inset.whole().width, _slot(group.keyed).height
        users = {artist for ax in group.axes for artist in ax.get_children()}
        # The first drawing measures the key. The second suits the size that is left.
        for _ in range(2):
            for artist in {artist for ax in group.axes for artist in ax.get_children()} - users:
                artist.remove()
            key = group.draw(shape, room)
            inset.make_room()
        group.write_titles(key)
        inset.make_room()


class _Inset:
    """Keeps axes far enough inside their slots for their key, titles and captions.

    It acts whenever the figure is drawn, so it holds under any layout, also one that the user applies later.
    """

    def __init__(self, axes: Sequence[Axes], keyed: Axes) -> None:
        self._axes, self._keyed = axes, keyed
        self._below = self._right = self._above = 0.0

    def make_room(self) -> None:
        _, self._below, _, self._above = np.max([_beyond(ax) for ax in self._axes], axis=0)
        self._right = _beyond(self._keyed)[2]
        for ax in self._axes:
            ax.set_anchor("N")  # so that titles are level, whatever each map gives up
            if isinstance(ax.get_axes_locator(), _Locator | None):  # an inset's own stays
                ax.set_axes_locator(_Locator(self, ax))
            ax.apply_aspect(ax.get_axes_locator()(ax, None))

    def whole(self) -> Bbox:
        """All the slots, and the figure's margin where they are the last on the right."""
        whole, place = Bbox.union([_slot(ax) for ax in self._axes]), self._keyed.get_subplotspec()
        if place and place.is_last_col() and place.get_topmost_subplotspec().is_last_col():
            whole.x1 = _page(self._keyed).x1
        return whole

    def locate(self, ax: Axes) -> Bbox:
        slots = Bbox.union([_slot(each) for each in self._axes])
        kept = np.clip((self.whole().width - self._right) / slots.width, 1 - _KEY_SHARE, 1)
        slot, page = _slot(ax), _page(ax)
        left, top = slots.x0 + kept * (slot.x0 - slots.x0), min(slot.y1, page.y1 - self._above)
        height = max(top - max(slot.y0, page.y0 + self._below), slot.height / 4)
        inset = Bbox.from_bounds(left, top - height, kept * slot.width, height)
        return inset.transformed(ax.figure.dpi_scale_trans + ax.figure.transSubfigure.inverted())


class _Locator(NamedTuple):
    """What matplotlib and its `tight_layout` ask of an axes' locator."""

    inset: _Inset
    ax: Axes

    def __call__(self, ax: Axes, _: object) -> Bbox:
        return self.inset.locate(ax)

    def get_subplotspec(self) -> object:
        return self.ax.get_subplotspec()


class _Group:
    """Maps in the same colours, which share one key."""

    def __init__(self, members: Sequence[tuple[Axes, Scene, str]]) -> None:
        self.axes, self.scenes, self.titles = zip(*members, strict=True)
        #: The key stands beside the one at the top right.
        self.keyed = max(self.axes, key=lambda ax: tuple(_slot(ax).max.round(3)))

    def draw(self, shape: np.ndarray, room: tuple[float, float]) -> Key:
        """`room` is for the key, in inches."""
        first = self.scenes[0]
        peak = max(map(highest_density, self.scenes)) if first.is_density and len(self.scenes) > 1 else None
        unnamed = set[int]()
        for ax, scene in zip(self.axes, self.scenes, strict=True):
            key = draw_map(ax, scene, shape, peak)
            named = draw_texts(ax, scene)
            unnamed |= set(scene.lit_classes) - (named if scene.legend == "auto" else set())
        key = key.with_colors(self.keyed, self.scenes, sorted(unnamed))
        if first.legend is not False:
            draw_key(self.keyed, key, key.name if any(self.titles) or self.keyed.get_title() else "", room)
        return key

    def write_titles(self, key: Key) -> None:
        for ax, title in zip(self.axes, self.titles, strict=True):
            draw_titles(ax, title or key.name, key.caption)


def _groups(axes: Sequence[Axes], scenes: Sequence[Scene], titles: Sequence[str]) -> list[_Group]:
    def colors(member: tuple[Axes, Scene, str]) -> object:
        scene, coloring = member[1], member[1].coloring or {}
        # Each map has units of its own, and so a scale of density.
        own_scale = id(scene.points) if scene.is_density else None
        return [*(coloring.get(part) for part in ("name", "palette", "labels", "range")), own_scale]

    return [
        _Group([*members]) for _, members in itertools.groupby(zip(axes, scenes, titles, strict=True), colors)
    ]


def _side_for(scene: Scene, shape: np.ndarray) -> float:
    """A map with room for all its names, or one that its legend does not dwarf."""
    names = area_of_names(scene) * (style.NAME_SIZES[0] / PIXELS_PER_INCH) ** 2 / style.NAME_SHARE
    legend = area_of_legend(scene) * 2 if scene.legend is not False else 0
    return min(_LARGEST, math.sqrt(max(names / shape.prod(), legend)))


def _slot(ax: Axes) -> Bbox:
    """The room that the axes were given, in inches."""
    to_inches = ax.figure.transSubfigure + ax.figure.dpi_scale_trans.inverted()
    return ax.get_position(original=True).transformed(to_inches)


def _page(ax: Axes) -> Bbox:
    return ax.figure.bbox.transformed(ax.figure.dpi_scale_trans.inverted())


def _beyond(ax: Axes) -> np.ndarray:
    """The inches that texts and keys need to the left of the axes, below, to the right and above."""
    reach = ax.get_tightbbox().extents - ax.bbox.extents
    return np.maximum(0, reach * (-1, -1, 1, 1)) / ax.figure.dpi * _SLACK
