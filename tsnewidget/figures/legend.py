"""A key as matplotlib's colour bars and legend, to the right of the axes and within a given room."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from tsnewidget.figures.canvas import AS_TYPED, inches_from, paper, size_of, wrapped
from tsnewidget.figures.key import Entry, Key, Scale, shortened
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style

#: In inches.
_BAR_LENGTH, _BAR_WIDTH, _GAP = 1.4, 0.11, 0.1
#: The shares of the usual font that are tried in turn.
_SHRINKING = (1, 0.85, 0.72, 0.6)
#: In multiples of the font's size: what an entry's mark and gaps add to its text, and the widest text.
_AROUND, _WIDEST = np.array([2.4, 0.3]), 32


def area_of_legend(scene: Scene) -> float:
    """In square inches, were every class listed."""
    sizes = [size_of(wrapped(scene.labels[code], _WIDEST)) for code in scene.lit_classes[: style.MOST_NAMES]]
    return sum((size + _AROUND).prod() for size in sizes) * _inches("small") ** 2


def draw_titles(ax: Axes, title: str, caption: str) -> None:
    """A title of the user's stays."""
    width = ax.bbox.width / ax.figure.dpi
    if not ax.get_title():
        ax.set_title(wrapped(title, width / _inches("medium")), size="medium", **AS_TYPED)
    if caption:
        ax.set_xlabel(wrapped(caption, width / _inches("small")), size="small")


def draw_key(ax: Axes, key: Key, heading: str, room: tuple[float, float]) -> None:
    """From the top down. `room` is its greatest width and height, in inches."""
    scales, top = list(filter(None, [key.numbers, key.density])), 0.0
    step = min(_BAR_LENGTH + 2 * _GAP, room[1] / (len(scales) + bool(key.entries) or 1))
    for scale in scales:
        if not scale.words:  # the colouring's own
            scale, heading = scale._replace(words=heading), ""
        _draw_bar(ax, scale, (_GAP, top - step + _GAP, _BAR_WIDTH, max(_GAP, step - 2 * _GAP)))
        top -= step
    if key.entries:
        _draw_legend(ax, key.entries, heading, top, (room[0], room[1] + top))


def _draw_legend(
    ax: Axes, entries: Sequence[Entry], heading: str, top: float, room: tuple[float, float]
) -> None:
    for count, share in _attempts(min(len(entries), style.MOST_NAMES)):
        shown, font = shortened(entries, count), share * _inches("small")
        width, height = room[0] / font, room[1] / font
        widest = np.clip(width - _AROUND[0] - 1, 1, _WIDEST)
        title, labels = wrapped(heading, widest), [wrapped(entry.label, widest) for entry in shown]
        height -= bool(title) * (size_of(title)[1] + _AROUND[1])
        if columns := _columns(labels, width - 1, height - 1):
            break
    points = 72 * font
    marks = [Line2D([], [], ls="", marker=it.marker, color=it.color, ms=0.7 * points, mew=0) for it in shown]
    # The labels are written in afterwards, since matplotlib would leave out one that starts with _.
    legend = ax.legend(
        marks,
        ["-"] * len(marks),
        loc="upper left",
        bbox_to_anchor=(0, top),
        bbox_transform=inches_from(ax, 1, 1),
        title=title,
        ncols=columns or 1,
        frameon=False,
        fontsize=points,
        title_fontsize=points,
        alignment="left",
        borderpad=0,
        handlelength=1,
        handletextpad=0.4,
        labelspacing=_AROUND[1],
        columnspacing=1,
    )
    legend.get_title().set(**AS_TYPED)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, **AS_TYPED)


def _attempts(count: int) -> Iterator[tuple[int, float]]:
    """How many entries, in what share of the usual font: ever smaller letters, and then ever fewer."""
    yield from ((count, share) for share in _SHRINKING)
    while count:
        yield (count := int(0.9 * count)), _SHRINKING[-1]


def _columns(labels: list[str], width: float, height: float) -> int:
    """The fewest in which they fit; 0 if there are none."""
    sizes = np.array([size_of(label) + _AROUND for label in labels])
    for count in range(math.ceil(sizes[:, 1].sum() / max(height, 1)), len(labels) + 1):
        columns = np.array_split(sizes, count)
        if max(column[:, 1].sum() for column in columns) <= height:
            return count if sum(column[:, 0].max() for column in columns) <= width else 0
    return 0


def _draw_bar(ax: Axes, scale: Scale, bounds: tuple[float, float, float, float]) -> None:
    colors = ScalarMappable(Normalize(0, 1), ListedColormap(scale.colors))
    place = ax.inset_axes(bounds, transform=inches_from(ax, 1, 1), facecolor=paper(ax))
    bar = ax.figure.colorbar(colors, cax=place)
    bar.outline.set_visible(False)
    bar.set_ticks([0, 1], labels=scale.ends, size="small", **AS_TYPED)
    bar.ax.tick_params(length=0)
    bar.set_label(wrapped(scale.words, (bounds[3] + 2 * _GAP) / _inches("small")), size="small", **AS_TYPED)


def _inches(size: str) -> float:
    """Of one of matplotlib's named font sizes, which follow the user's settings."""
    return float(FontProperties(size=size).get_size_in_points()) / 72
