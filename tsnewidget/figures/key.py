"""What a figure's colours and marks mean, and that as matplotlib's legend and colour bars."""

import math
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgb
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform

from tsnewidget.figures.canvas import AS_TYPED, inches_from, ink, paper, shortened
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style
from tsnewidget.state.palettes import channels

_MOST_LABELS, _LABELS_PER_COLUMN = 60, 20
#: In inches.
_BAR_LENGTH, _BAR_WIDTH = 1.4, 0.11
_CAPTIONS = {"density": style.DENSITY_CAPTION, "class_density": style.CLASS_DENSITY_CAPTION}


class Entry(NamedTuple):
    label: str
    #: Three or four channels, from 0 to 1.
    color: Any = (0, 0, 0, 0)
    marker: str = "o"


class Scale(NamedTuple):
    #: (steps, 3 or 4), from 0 to 1.
    colors: np.ndarray
    ends: tuple[str, str]
    words: str = ""


class Key(NamedTuple):
    #: That of the colouring.
    name: str
    entries: list[Entry]
    numbers: Scale | None
    density: Scale | None
    caption: str

    @classmethod
    def of(cls, ax: Axes, scene: Scene, density: Scale | None, has_discs: bool) -> "Key":
        """It names only the classes that are lit."""
        coloring, entries, numbers = None if scene.view.view == "density" else scene.coloring, [], None
        if coloring:
            *counts, missing = np.bincount(scene.codes[scene.is_lit], minlength=len(scene.palette))
            codes = np.flatnonzero(counts[: len(scene.labels)])
            named = [Entry(scene.labels[code], scene.palette[code]) for code in codes[:_MOST_LABELS]]
            entries += _listed(named, len(codes))
            entries += [Entry("missing", scene.palette[-1])] * bool(missing)
            numbers = (
                Scale(scene.palette[:-1], coloring["ends"]) if "ends" in coloring and any(counts) else None
            )
        if not scene.is_lit.all():
            entries.append(Entry("the rest", (*to_rgb(style.DIMMED), style.FAINT)))
        if added := scene.added:
            entries.append(Entry(f"{len(added.anchors):,} added", ink(ax), "D"))
            new = dict(pair for look in added.looks for pair in look["key"])
            entries += _listed([Entry(label, to_rgb(color), "D") for label, color in new.items()], len(new))
            for look in filter(lambda look: look["ends"], added.looks):  # the map has no colour bar then
                numbers = Scale(channels(look["palette"]) / 255, look["ends"], "added")
        caption = style.DISC_CAPTION if has_discs else _CAPTIONS.get(scene.view.view, "")
        return cls(scene.name if coloring else "", entries, numbers, density, caption)


def _listed(first: list[Entry], count: int) -> list[Entry]:
    return first[:_MOST_LABELS] + [Entry(f"and {count - _MOST_LABELS:,} more")] * (count > _MOST_LABELS)


def draw_key(ax: Axes, key: Key, title: str = "") -> None:
    """Outside the axes. The colouring's name is their title, unless there is another."""
    name, title = shortened(key.name, 50), title or ax.get_title()
    if not ax.get_title():
        ax.set_title(shortened(title, 70) or name, size="medium", **AS_TYPED)
    heading = name if title else ""
    beside = inches_from(ax, 1, 0.5)
    if numbers := key.numbers:
        if not numbers.words:
            numbers, heading = numbers._replace(words=heading), ""
        foot = -_BAR_LENGTH / 2 + 0.08 * min(len(key.entries), _LABELS_PER_COLUMN)
        _draw_bar(ax, numbers, beside, (0.1, foot, _BAR_WIDTH, _BAR_LENGTH))
        place = {"loc": "upper left", "bbox_to_anchor": (0, foot - 0.05)}
    else:
        place = {"loc": "center left", "bbox_to_anchor": (0, 0)}
    if key.entries:
        _draw_legend(ax, key.entries, **place, title=heading, bbox_transform=beside)
    if key.density:
        _draw_bar(ax, key.density, inches_from(ax, 0.5, 0), (-_BAR_LENGTH / 2, -0.4, _BAR_LENGTH, _BAR_WIDTH))
    if key.caption:
        ax.set_xlabel(key.caption, size="small")


def _draw_legend(ax: Axes, entries: list[Entry], **place: Any) -> None:
    marks = [Line2D([], [], ls="", marker=each.marker, color=each.color, ms=6, mew=0) for each in entries]
    # The labels are written in afterwards, since matplotlib would leave out one that starts with _.
    legend = ax.legend(
        marks,
        ["-"] * len(marks),
        **place,
        ncols=math.ceil(len(entries) / _LABELS_PER_COLUMN),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        alignment="left",
        handlelength=1,
        handletextpad=0.4,
        labelspacing=0.3,
        columnspacing=1,
    )
    legend.get_title().set(**AS_TYPED)
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=shortened(entry.label, 40), **AS_TYPED)


def _draw_bar(ax: Axes, scale: Scale, inches: Transform, bounds: tuple[float, ...]) -> None:
    colors = ScalarMappable(Normalize(0, 1), ListedColormap(scale.colors))
    is_upright = bounds[3] > bounds[2]
    bar = ax.figure.colorbar(
        colors,
        cax=ax.inset_axes(bounds, transform=inches, facecolor=paper(ax)),
        orientation="vertical" if is_upright else "horizontal",
    )
    bar.outline.set_visible(False)
    bar.set_ticks([0, 1], labels=scale.ends, size="small", **AS_TYPED)
    bar.ax.tick_params(length=0)
    bar.set_label(scale.words, size="small", **AS_TYPED)
