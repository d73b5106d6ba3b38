"""Each class's name, written on the map where the class is densest."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from tsnewidget.figures.canvas import AS_TYPED, ink, paper, shortened
from tsnewidget.figures.projection import box
from tsnewidget.figures.scene import Scene

#: More would not fit on a page.
_MOST_NAMES = 200
#: A class is located from about this many rows, by the crowd within this share of the map's size.
_SAMPLE, _NEAR = 200, 1 / 12


class _Name(Text):
    """It gives way where it would cover the name of a larger class."""

    larger: list["_Name"]
    room: Bbox | None = None

    def draw(self, renderer: Any) -> None:
        room = self.get_window_extent(renderer).padded(2)
        is_free = not any(other.room and other.room.overlaps(room) for other in self.larger)
        self.room = room if is_free else None
        if is_free:
            super().draw(renderer)


def draw_class_names(ax: Axes, scene: Scene) -> None:
    counts = np.bincount(scene.codes, minlength=len(scene.labels))[: len(scene.labels)]
    order, starts = np.argsort(scene.codes, kind="stable"), np.cumsum(counts) - counts
    reach, names = _NEAR * box(scene.points.spots)[1].max(), list[_Name]()
    ground = {"facecolor": paper(ax), "alpha": 0.7, "linewidth": 0, "boxstyle": "round,pad=0.15"}
    style = {
        "ha": "center",
        "va": "center",
        "size": "small",
        "weight": "bold",
        "color": ink(ax),
        "bbox": ground,
    }
    for code in np.argsort(-counts, kind="stable")[: min(_MOST_NAMES, np.count_nonzero(counts))]:
        rows = order[starts[code] :][: counts[code] : counts[code] // _SAMPLE + 1]
        x, y = _densest(scene.points.spots[:, rows], reach)
        name = _Name(x, y, shortened(scene.labels[code], 30), **style, **AS_TYPED)
        name.larger = names.copy()
        names.append(name)
        ax.add_artist(name)


def _densest(spots: np.ndarray, reach: float) -> np.ndarray:
    """The mean of a class that is split in two would lie where it has no point."""
    near = np.hypot(*(spots[:, None] - spots[..., None])) <= reach
    return spots[:, near[near.sum(axis=1).argmax()]].mean(axis=1)
