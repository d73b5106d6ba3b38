"""The map on matplotlib's axes, as the notebook's static picture, and as an animation."""

import dataclasses
import numbers
import os
from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.figures.scene import Added, Points, Scene
from tsnewidget.inputs import Column
from tsnewidget.io.replacing import replacing, writable
from tsnewidget.parameters.rules import Choice, Number
from tsnewidget.parameters.suggestions import refuse_unknown
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.view_state import ViewState
from tsnewidget.widget.explore.added_points import shown_batches
from tsnewidget.widget.explore.coloring import colors_of
from tsnewidget.widget.explore.copies import discs
from tsnewidget.widget.explore.links import StretchedLinks
from tsnewidget.widget.notebook.static_preview import WIDTH
from tsnewidget.widget.run.timeline import Timeline

#: The fields of the view that a figure shows, besides its colouring.
DRAWN = (
    *("view", "selection", "palette", "color_range", "point_size"),
    *("class_names", "links", "bandwidth", "density_class", "image_size"),
)
#: When one of these changes, the static picture is out of date.
PICTURED = {"color", "added", *DRAWN}
_MOST_PANELS = 100


class Figures:
    def __init__(self, state: MapState, timeline: Timeline, links: StretchedLinks) -> None:
        self._state, self._timeline, self._links = state, timeline, links

    def plot(self, color: Any, ax: Any, split: Any, look: dict[str, Any]) -> Any:
        snapshot, is_several = self._state.source.current(), self._is_several(color)
        scenes = [self.scene(snapshot, each, look) for each in (color if is_several else [color])]
        axes = self.draw(scenes, [""] * len(scenes), ax, split)
        return axes if is_several else axes[0]

    def draw(self, scenes: Sequence[Scene], titles: Sequence[str], ax: Any, split: Any) -> np.ndarray:
        """Returns axes for each scene, or with `split` a line of them, which has a panel for each class."""
        if split is None:
            return _draw(scenes, titles, ax)
        panels = self._panels(split, len(scenes))
        parts = [dataclasses.replace(scene, panel=rows) for scene in scenes for _, rows in panels]
        titles = [f"{title}: {name}" if title else name for title in titles for name, _ in panels]
        return _draw(parts, titles, ax, len(panels) if len(scenes) > 1 else 0).reshape(len(scenes), -1)

    def scene(self, snapshot: Snapshot, color: Any, look: dict[str, Any]) -> Scene:
        """With another colouring or look, if one is given. The widget keeps its own."""
        refuse_unknown(look, [*DRAWN, "legend", "color", "ax", "split"])
        look = dict(look)
        legend = Choice(("auto", False, True))("legend", look.pop("legend", "auto"))
        if color is not None:
            look = look | {"color": color}
            if self._state.view.view == "density":  # which would show no colour
                look = {"view": "scatter"} | look
        _, column, view = self._state.preview(**look)
        links = self._links.latest()[0]["ends"].reshape(-1, 2) if view.links else None
        return dataclasses.replace(self._scene(snapshot, column, view), legend=legend, links=links)

    def picture(self) -> tuple[bytes, str] | None:
        """The map as a PNG and as HTML. It waits for nothing, and any thread may ask."""
        if (snapshot := self._state.source.snapshot) is None:
            return None
        from tsnewidget.figures.preview import picture

        scene = self._scene(snapshot, self._state.color, self._state.view)
        distinct = f" ({self._state.point_of_row.max() + 1:,} distinct)" if scene.copies else ""
        rows = f"{scene.n_rows:,} rows{distinct}"
        if self._state.source.shows_given:
            return picture(scene, f"Map of {rows}", WIDTH)
        return picture(scene, f"t-SNE of {rows} at iteration {snapshot.iteration:,}", WIDTH)

    def save_animation(self, path: str | os.PathLike[str], seconds: float, height: int) -> None:
        snapshot = self._state.source.current()
        if not (recorded := self._timeline.recorded(snapshot.iteration)):
            raise ValueError(
                "An animation needs earlier frames of a run, but this map has none. Let it run first, "
                "with replay_megabytes above 0: w.restart().wait()."
            )
        scene, frames = self.scene(snapshot, None, {}), [*recorded["frames"], snapshot.frame]
        self.save_frames(path, seconds, height, frames, lambda at: (f"Iteration {at:,}", scene))

    def save_frames(
        self,
        path: str | os.PathLike[str],
        seconds: float,
        height: int,
        frames: list[dict[str, Any]],
        still: Callable[[int], tuple[str, Scene]],
    ) -> None:
        from tsnewidget.figures.animation import write_animation

        path = writable(path)  # a wrong folder is told before the work
        if (kind := path.suffix.lower()[1:]) not in ("gif", "webp"):
            raise ValueError(
                f"An animation is a GIF or a WebP, but {path.name!r} is neither. Use .gif or .webp."
            )
        seconds, height = Number(0.1, 30)("seconds", seconds), Number(100, 2160, whole=True)("height", height)
        with replacing(path) as file:
            write_animation(file, still, frames, kind, seconds, height)

    def _scene(self, snapshot: Snapshot, column: Column | None, view: ViewState) -> Scene:
        state, points = self._state, Points.of(snapshot.layout)
        coloring = None if column is None else colors_of(state, column, view)
        batches = shown_batches(state, column, view)
        added = Added.of(batches, points, snapshot.serial) if batches else None
        copies, images = discs(state, snapshot.layout), state.table.images
        return Scene(points, view, coloring, copies, added, images, state.has_ink)

    def _panels(self, split: Any, lines: int) -> list[tuple[str, np.ndarray]]:
        """The title and the rows of each class that has any."""
        column = self._state.preview(color=split)[1]
        assert column is not None
        classes = column.as_labels()
        codes, labels = np.asarray(classes.codes), [*(classes.categories or []), "missing"]
        present = sorted(np.unique(codes).tolist(), key=lambda code: code < 0)
        if lines * len(present) > _MOST_PANELS:
            raise ValueError(
                f"split would give {lines * len(present):,} panels, and {_MOST_PANELS} is the most. "
                "Split by a column with fewer classes; pandas.qcut makes classes of numbers."
            )
        return [(labels[code], codes == code) for code in present]

    def _is_several(self, color: Any) -> bool:
        """Whether it lists colourings, and not a value for each row."""
        is_list = isinstance(color, list | tuple) or nw.dependencies.is_pandas_index(color)
        if not is_list or not 0 < len(color) <= _MOST_PANELS:
            return False
        named = self._state.table.named
        if isinstance(color, tuple) and named(color):
            return False
        if any(isinstance(each, numbers.Number) and not named(each) for each in color):
            return False
        return len(color) != self._state.n_rows or any(np.ndim(each) for each in color)


def _draw(scenes: Sequence[Scene], titles: Sequence[str], ax: Any, columns: int = 0) -> np.ndarray:
    """On these axes, or on a new figure of pyplot's. Returns an array of the axes."""
    from matplotlib.axes import Axes

    from tsnewidget.figures.panels import draw_figure, draw_on

    if ax is None:
        from matplotlib import pyplot

        return np.array(draw_figure(pyplot.figure(), scenes, titles, columns))
    axes = np.ravel(ax)
    if not all(isinstance(each, Axes) and each.name == "rectilinear" for each in axes):
        raise TypeError(f"ax={ax!r} must be flat axes, also for a 3-D map. Use those of pyplot.subplots().")
    if len(axes) != len(scenes):
        raise ValueError(
            f"ax has {len(axes)} axes, but there are {len(scenes)} maps to draw. Give one for each."
        )
    draw_on(list(axes), scenes, titles)
    return axes
