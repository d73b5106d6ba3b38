"""What a figure's colours and marks mean."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from tsnewidget.figures.canvas import ink
from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style
from tsnewidget.state.palettes import channels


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
    """Drawing a map gives the first two parts, and `with_colors` the others."""

    caption: str = ""
    density: Scale | None = None
    #: That of the colouring.
    name: str = ""
    entries: Sequence[Entry] = ()
    numbers: Scale | None = None

    def with_colors(self, ax: Axes, scenes: Sequence[Scene], codes: Sequence[int]) -> "Key":
        """For scenes in the same colours. It lists the classes with these `codes`."""
        scene = scenes[0]
        coloring, entries, numbers = None if scene.view.view == "density" else scene.coloring, [], None
        if coloring:
            entries += [Entry(scene.labels[code], scene.palette[code]) for code in codes]
            entries += [Entry("missing", scene.palette[-1])] * any(each.lit_counts[-1] for each in scenes)
            if "ends" in coloring and any(each.lit_counts[:-1].any() for each in scenes):
                numbers = Scale(scene.palette[:-1], coloring["ends"])
        if not all(each.is_lit.all() for each in scenes):
            entries.append(Entry("the rest", (*to_rgb(style.DIMMED), style.FAINT)))
        if added := scene.added:
            entries.append(Entry(f"{len(added.anchors):,} added", ink(ax), "D"))
            new = dict(pair for look in added.looks for pair in look["key"])
            entries += [Entry(label, to_rgb(color), "D") for label, color in new.items()]
            for look in filter(lambda look: look["ends"], added.looks):  # the map has no colour bar then
                numbers = Scale(channels(look["palette"]) / 255, look["ends"], "added")
        # A bare array is known only by its keyword, which is no name.
        name = coloring["name"] if coloring and coloring["name"] != "color" else ""
        return self._replace(name=name, entries=entries, numbers=numbers)


def shortened(entries: Sequence[Entry], count: int) -> list[Entry]:
    """The first few, and a word on the others."""
    return [*entries[:count]] + [Entry(f"and {len(entries) - count:,} more")] * (len(entries) > count)
