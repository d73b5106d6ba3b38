"""A sequence of embeddings as one map that moves from step to step."""

import copy
import dataclasses
import functools
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from tsnewidget.analysis.sequence import Embedding, Steps
from tsnewidget.figures.scene import Scene
from tsnewidget.inputs import Column, Input
from tsnewidget.inputs.tables.table import listed
from tsnewidget.io.code import sequence_code
from tsnewidget.io.replacing import replacing
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.map_state import Computed, Transient
from tsnewidget.state.opening import on_layout
from tsnewidget.state.sync import Sync
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.compare.comparison import LINKED, notes_on
from tsnewidget.widget.explore.coloring import colors_of
from tsnewidget.widget.notebook.handover import receive_labels
from tsnewidget.widget.parts import Parts
from tsnewidget.widget.share.page import page
from tsnewidget.widget.share.sharing import contents
from tsnewidget.widget.widget import TSNEWidget, new_pane

#: The name of the colouring.
KEPT = "kept from the step before"


class MapSequence(TSNEWidget):
    """With `sequence=True`, `compare` returns one widget with a slider for the steps.

    It is a viewer of the step in sight, which `embedding`, `to_frame` and `save` give. It selects, labels and
    colours as any widget does, by the columns of the first embedding. `start`, `pause` and `wait` concern the
    mapping of all steps.
    """

    def __init__(self, embeddings: dict[Any, Embedding], settings: dict[str, Any]) -> None:
        self._names, self._steps = list(embeddings), Steps(list(embeddings.values()))
        table = copy.copy(self._steps.embeddings[0].given.table)
        table.summary = f"{table.n_rows:,} rows in {len(embeddings)} steps, with the columns of the first"
        table.remarks, table.left_out, table.scales_matter = (), (), False
        state = MapState(Input(self._steps.outline, table, None), self._steps)  # type: ignore[arg-type]
        state.update(**settings)
        receive_labels(state)
        self._set_up(state, False)
        if state.color is None:
            state.update(color=KEPT)

    @property
    def shown(self) -> Any:
        """The key of the step in sight: the last one mapped, until you assign one or move the slider."""
        return self._names[self._steps.shown]

    @shown.setter
    def shown(self, name: Any) -> None:
        self._show_step(self._number(name))

    @property
    def embeddings(self) -> dict[Any, np.ndarray]:
        """The map of each step that has been mapped, by its key."""
        return {name: step.layout.copy() for name, step in zip(self._names, self._steps.mapped, strict=False)}

    @property
    def kept(self) -> dict[Any, np.ndarray]:
        """By the key of each step after the first: the share of each row's 10 nearest that it had before."""
        return {self._names[step]: self._kept(step).to_numpy() for step in range(1, len(self._steps.mapped))}

    @functools.cached_property
    def maps(self) -> tuple[TSNEWidget, ...]:
        """A widget for each step's map with its data, as for `quality()`, the pin's neighbours or a submap.

        They are made when first asked for, once all steps are mapped, and share the selection, the labels
        and the view with the sequence.
        """
        self.start().wait()
        own, widgets = self._state, []
        for step, (given, parameters, _) in enumerate(self._steps.embeddings):
            carrying_on = dataclasses.replace(parameters, early_exaggeration_iter=0)
            state = on_layout(given, self._steps.mapped[step].layout, carrying_on)
            state.share_labels(own.labels)
            pane = new_pane(state, autostart=False)
            pane.parts.computed.added[KEPT] = Computed(lambda _, step=step: self._kept(step), (0, 1))  # type: ignore[misc]
            sync = Sync()  # one for all would pass each change between every two of them
            sync.join(own, LINKED)
            sync.join(state, LINKED)
            sync.pass_on(own, LINKED)
            widgets.append(pane.widget)
        return tuple(widgets)

    def close(self) -> None:
        """Stop mapping, and close `maps` too. `embeddings` stays readable."""
        for widget in vars(self).get("maps", ()):
            widget.close()
        super().close()

    def to_code(self) -> str:
        """Python that takes the dict `X` and sets `Y` to `embeddings`."""
        given = [each.given.table for each in self._steps.embeddings]
        runs = [each.parameters for each in self._steps.embeddings if each.layout is None]
        return sequence_code([*runs, self._steps.embeddings[0].parameters][0], given)

    def save_html(self, path: str | os.PathLike[str], *, columns: Any = None) -> None:  # type: ignore[override]
        """Write the steps so far, with the slider, to one page. `columns` is as for one map."""
        with replacing(path) as file:
            file.write(page(*contents([self._parts.sharing], columns, False, [KEPT])))

    def plot(
        self, color: Any = None, ax: Any = None, *, split: Any = None, steps: Any = None, **look: Any
    ) -> Any:
        """Draw a panel for each step so far, or for the keys in `steps`, and return an array of axes.

        With `split`, each step has a line of panels.
        """
        self._steps.current()
        is_several = isinstance(steps, Iterable) and not isinstance(steps, str) and steps not in self._names
        asked = self._names[: len(self._steps.mapped)] if steps is None else steps if is_several else [steps]
        if not (numbers := [self._number(name) for name in asked]):
            raise ValueError("steps is empty. Give the keys of the steps to draw, or leave it out for all.")
        scenes = [self._scene(step, color, look) for step in numbers]
        return self._parts.figures.draw(scenes, [*map(self._title, numbers)], ax, split)

    def save_animation(self, path: str | os.PathLike[str], *, seconds: float = 5, height: int = 720) -> None:
        """Write the steps so far as a looping .gif or .webp, in which the points glide between them."""
        if len(mapped := self._steps.mapped) < 2:
            raise ValueError("An animation needs two steps, but fewer are mapped. Call start().wait() first.")
        # Each step has two frames, so that the points rest on its map.
        frames = [Snapshot(at, mapped[at // 2].layout).frame for at in range(2 * len(mapped))]
        still = functools.lru_cache(1)(lambda step: (self._title(step), self._scene(step, None, {})))
        self._parts.figures.save_frames(path, seconds, height, frames, lambda at: still(at // 2))

    def __repr__(self) -> str:
        steps = f"{len(self._steps.mapped)} of {len(self._names)} steps"
        return f"<MapSequence: {self._state.n_rows:,} rows, {steps} mapped>"

    @request
    def _show_step(self, step: int) -> None:
        self._steps.show(step)
        self._state.refresh_color()

    @request
    def _code(self, iteration: int | None = None) -> str:
        return self.to_code()

    def _number(self, name: Any) -> int:
        if name not in self._names:
            raise ValueError(f"There is no step {name!r}. The steps are: {listed([*map(str, self._names)])}.")
        return self._steps.check_mapped(self._names.index(name))

    def _title(self, step: int) -> str:
        return str(self._names[step])

    def _kept(self, step: int) -> Column:
        mapped = self._steps.mapped
        shares = mapped[step].kept if mapped else np.full(self._state.n_rows, np.nan)
        return Column(KEPT, numbers=shares.astype(float).round(6))

    def _scene(self, step: int, color: Any, look: dict[str, Any]) -> Scene:
        if color is None and self._state.computed_color == KEPT:
            color, look = KEPT, {"view": self.view} | look
        color = Transient(self._kept(step)) if isinstance(color, str) and color == KEPT else color
        return self._parts.figures.scene(Snapshot(0, self._steps.mapped[step].layout), color, look)

    def _attach(self, state: MapState) -> Parts:
        parts, steps = super()._attach(state), self._steps
        parts.computed.added[KEPT] = Computed(lambda _: self._kept(steps.shown), (0, 1))
        store, notes = parts.store, self._notes(in_page=False)
        store.put("sequence", self._described(notes))
        steps.events.settled.connect(lambda: store.put("sequence", self._described(notes)))
        store.in_page["sequence"] = lambda: self._described(self._notes(in_page=True)[: len(steps.mapped)])
        store.in_page["saved_steps"] = lambda: [
            {"frame": Snapshot(0, each.layout).frame, "coloring": colors_of(state, self._kept(step))}
            for step, each in enumerate(steps.mapped)
        ]
        return parts

    def _notes(self, in_page: bool) -> list[str]:
        return [". ".join(notes_on(each.given.table, in_page)) for each in self._steps.embeddings]

    def _described(self, notes: list[str]) -> dict[str, Any]:
        """The `Sequence` of js/compare/sequence.js, with a step for each note."""
        steps, names = self._steps, [*map(self._title, range(len(notes)))]
        means = [float(each.kept.mean()) if step else None for step, each in enumerate(steps.mapped)]
        return {"names": names, "notes": notes, "kept": means, "shown": steps.shown}
