"""Maps of one data set side by side, linked, and ranked by how true they are to it."""

import html
import io
import os
import threading
import warnings
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import traitlets
from PIL import Image

from tsnewidget.analysis.quality import ranks
from tsnewidget.inputs import Table
from tsnewidget.io.code import as_functions
from tsnewidget.io.replacing import replacing
from tsnewidget.parameters.rules import Choice
from tsnewidget.state import MapState
from tsnewidget.state.background import Deadline
from tsnewidget.state.sync import Sync
from tsnewidget.state.view_state import LOOK, OF_THE_COLORING, REPLAY_MEGABYTES, SETTINGS
from tsnewidget.widget.attributes import refuse_mistyped
from tsnewidget.widget.comm.packets import pack
from tsnewidget.widget.comm.store import Store, StoreWidget
from tsnewidget.widget.compare.differences import OF_THE_DESCENT, differences, family, titles
from tsnewidget.widget.notebook.handover import receive_labels
from tsnewidget.widget.notebook.static_preview import StaticPreview
from tsnewidget.widget.pane import Pane
from tsnewidget.widget.share.figures import PICTURED
from tsnewidget.widget.share.page import page
from tsnewidget.widget.share.sharing import contents
from tsnewidget.widget.widget import TSNEWidget, new_pane

#: The fields of the view that all the maps show alike.
LINKED = {"color", "selection", *SETTINGS, *LOOK} - {*OF_THE_COLORING}


class Standing(NamedTuple):
    rank: int
    #: What sets this map apart from the others.
    parameters: dict[str, Any]
    neighbors_kept: float
    global_structure: float
    map: TSNEWidget


class Comparison(StoreWidget):
    """What `compare` returns. `maps` are its widgets, in the order of the values."""

    _references = traitlets.List(traitlets.Unicode()).tag(sync=True)

    maps: Sequence[TSNEWidget] = ()
    #: The colourings that a page offers without being asked.
    _always_offered: Sequence[str] = ()

    def __init__(
        self, states: list[MapState], settings: dict[str, Any], listed: dict[str, int], lesson: Any = None
    ) -> None:
        """`listed` counts each parameter's values. A `lesson` comes with the playground's data."""
        self._listed, self._store = listed, Store()
        self._lock = threading.Lock()  # so that the latest description has the last word
        self._preview = StaticPreview(self._picture)
        self._store.put("still_name", self._preview.name)
        self._store.put("lesson", lesson)
        for state in states:
            state.update(**{"replay_megabytes": REPLAY_MEGABYTES / len(states)} | settings)
        receive_labels(states[0])
        for state in states[1:]:
            state.share_labels(states[0].labels)
            if state.color is None and state.labels.columns:
                state.update(color=states[0].view.color)
        self._panes = [new_pane(state, autostart=False) for state in states]
        self.maps = tuple(pane.widget for pane in self._panes)
        families, sync = self._families(), Sync()
        for pane, own in zip(self._panes, families, strict=True):
            # The neighbours of one search, that for the least perplexity, judge a whole family.
            siblings = [state for state, other in zip(states, families, strict=True) if other == own]
            pane.parts.scoring.perplexity = min(each.source.report.settings.perplexity for each in siblings)
            sync.join(pane.state, LINKED)
            self._follow(pane)
        self._references = [pane.reference for pane in self._panes]
        self._open(self._store)

    def start(self) -> Self:
        """Run all the maps, but for ready ones."""
        return self._for_each(self._runs, "start")

    def pause(self) -> Self:
        """Pause all the maps."""
        return self._for_each(self._runs, "pause")

    def restart(self) -> Self:
        """Run all the maps from the start, but for ready ones."""
        return self._for_each(self._runs, "restart")

    def wait(self, timeout: float | None = None) -> Self:
        """Block until every map has done what was asked of it. After `timeout` seconds, TimeoutError."""
        deadline = Deadline(timeout)
        for pane in self.maps:
            pane.wait(deadline.left)
        return self

    def close(self) -> None:
        """Close all the maps."""
        self._for_each(self.maps, "close")
        super().close()

    def ranking(self) -> list[Standing]:
        """The maps, best first, each with `rank`, `parameters`, `neighbors_kept`, `global_structure` and
        `map`.

        Each map gets a place for either score. The least sum wins, and a tie goes to more neighbours kept. KL
        plays no part, since it falls as the perplexity rises. Maps are ranked only against those that measure
        the same distances: the scores cannot say which metric or features suit the data.
        """
        scores = [(each.neighbors_kept, each.global_structure) for each in map(TSNEWidget.quality, self.maps)]
        if not _are_level(self._states):
            at = ", ".join(f"{pane.iteration:,}" for pane in self.maps)
            warnings.warn(
                f"The maps are at iterations {at}, so a rank may only tell which has run further. "
                "Let them finish: c.start().wait().ranking().",
                stacklevel=2,
            )
        places = ranks(scores, self._families())
        rows = zip(places, self._differences(), scores, self.maps, strict=True)
        standings = [Standing(rank, values, *pair, pane) for rank, values, pair, pane in rows]
        return sorted(standings, key=lambda standing: standing.rank)

    @property
    def selection(self) -> np.ndarray:
        """The rows selected in every map. To observe it, observe that of any one of them."""
        return self.maps[0].selection

    @selection.setter
    def selection(self, rows: Any) -> None:
        self.maps[0].selection = rows

    @property
    def height(self) -> int | None:
        """That of the whole comparison, in CSS pixels."""
        return self.maps[0].height

    @height.setter
    def height(self, pixels: int | None) -> None:
        self.maps[0].height = pixels

    def to_code(self) -> str:
        """Python that takes `X` and sets `Y` to all the maps as they stand."""
        functions = {f"map_{number}": pane.to_code() for number, pane in enumerate(self.maps, 1)}
        return f"{as_functions(functions)}\n\nY = {self._gathered(list(functions))}\n"

    def save_html(
        self, path: str | os.PathLike[str], *, columns: Any = None, replay: bool = False, slider: bool = False
    ) -> None:
        """Write the maps as they stand, with their scores, to one file that needs no network.

        `columns` and `replay` are as for one map. `slider` shows one at a time, chosen by a slider.
        """
        slider = Choice((False, True))("slider", slider)
        for pane in self._runs:
            pane.quality()
        panes = contents([pane.parts.sharing for pane in self._panes], columns, replay, self._always_offered)
        # What the maps have in common, such as their pictures, is written once.
        common = {name: value for name, value in panes[0].items() if _same_in_all(name, panes)}
        own = [{name: value for name, value in pane.items() if name not in common} for pane in panes]
        store = self._store.values | {
            "still_name": None,
            "remarks": self._notes(in_page=True),
            "sliders": self._sliders() if slider else None,
        }
        with replacing(path) as file:
            file.write(page({"comparison": store, "common": common, "panes": own}))

    def plot(self, color: Any = None, ax: Any = None, *, split: Any = None, **look: Any) -> np.ndarray:
        """Draw the maps side by side, each as by its own `plot`, and return an array of their axes.

        With `split`, each map has a line of panels.
        """
        scenes = [pane.parts.figures.scene(pane.state.source.current(), color, look) for pane in self._panes]
        return self._panes[0].parts.figures.draw(scenes, self._store.values["titles"], ax, split)

    def __setattr__(self, name: str, value: Any) -> None:
        """What belongs to the maps would otherwise be taken in silence, and change nothing."""
        if not (name.startswith("_") or hasattr(type(self), name)) and hasattr(TSNEWidget, name):
            raise AttributeError(f"A comparison has no {name} of its own. Assign c.maps[0].{name} instead.")
        refuse_mistyped(self, name)
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Comparison: {'; '.join(self._store.values['titles'])}>"

    def _about_to_show(self) -> None:
        for pane in self._panes:
            pane.about_to_show()

    @property
    def _states(self) -> list[MapState]:
        return [pane.state for pane in self._panes]

    @property
    def _runs(self) -> list[TSNEWidget]:
        """A map that was given stays as it is."""
        return [pane.widget for pane in self._panes if not pane.state.source.shows_given]

    def _for_each(self, panes: Sequence[TSNEWidget], method: str) -> Self:
        for pane in panes:
            getattr(pane, method)()
        return self

    def _follow(self, pane: Pane) -> None:
        source, parts = pane.state.source, pane.parts
        pane.state.replaced.connect(lambda _: self._follow(pane))

        def stored(name: str) -> None:
            if name == "saved_frame" and source.report.iteration and source.status != "running":
                parts.scoring.score()
            if name in ("scores", "saved_state"):
                self._describe()
            if name == "scores":
                self._preview.refresh()

        parts.store.changed.connect(stored)
        pane.state.on_change(PICTURED, self._preview.refresh)
        source.events.ordered.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        with self._lock:
            states, families = self._states, self._families()
            scores = [pane.parts.store.values["scores"] for pane in self._panes]
            places: list[int | None] | None = None
            if all(scores) and _are_level(states):
                found = ranks(
                    [(each["neighbors_kept"], each["global_structure"]) for each in scores], families
                )
                places = [
                    rank if families.count(own) > 1 else None
                    for rank, own in zip(found, families, strict=True)
                ]
            now: dict[str, Any] = {"titles": self._headings(), "ranks": places, "remarks": self._notes()}
            now["has_rivals"] = len(set(families)) < len(families)
            now["shows_kl"] = len(set(families)) == 1 and self._differences()[0].keys() <= OF_THE_DESCENT
            for name, value in now.items():
                if value != self._store.values.get(name, ()):
                    self._store.put(name, value)
                    self._preview.refresh()

    def _picture(self) -> tuple[bytes, str] | None:
        """The static one: a PNG with the maps in a row, and HTML that gives each its title and scores."""
        images, parts = [], []
        for pane, title in zip(self._panes, self._store.values["titles"], strict=True):
            if (picture := pane.parts.figures.picture()) is None:
                return None
            scores = not pane.state.source.shows_given and pane.parts.store.values["scores"]
            images.append(Image.open(io.BytesIO(picture[0])))
            told = _SCORES.format_map(scores) if scores else ""
            parts.append(f"<p><b>{html.escape(title)}</b>{told}</p>{picture[1]}")
        width, height = images[0].width, max(image.height for image in images)
        row, file = Image.new("RGBA", (width * len(images), height)), io.BytesIO()
        for place, image in enumerate(images):
            row.paste(image, (place * width, (height - image.height) // 2))
        row.save(file, "png", compress_level=3)
        return file.getvalue(), "".join(parts)

    # What sets the maps apart

    def _families(self) -> list[Hashable]:
        return list(map(family, self._states))

    def _differences(self) -> list[dict[str, Any]]:
        return differences(self._states, self._listed)

    def _headings(self) -> list[str]:
        return titles(self._differences())

    def _sliders(self) -> list[dict[str, Any]]:
        """The `Slider`s of js/compare/sliders.js."""
        each, sliders = self._differences(), []
        for name, count in self._listed.items():
            texts = [title.partition(" = ")[2] for title in titles([{name: own[name]} for own in each])]
            sliders.append({"name": name, "count": count, "texts": texts})
        return sliders

    def _notes(self, in_page: bool = False) -> list[str]:
        return notes_on(self._states[0].table, in_page) if len(set(self._families())) == 1 else [_APART]

    def _gathered(self, calls: Sequence[str]) -> str:
        """An expression for all the maps, from the name of the function that makes each."""
        return f"[{', '.join(f'{call}(X)' for call in calls)}]"


_SCORES = ": neighbours kept {neighbors_kept:.1%}, global structure {global_structure:.3f}"
_APART = "Each map is scored by its own distances, and ranked only against maps that have the same."


def _are_level(states: list[MapState]) -> bool:
    """Whether a ranking is fair: all have finished, or all have run equally far."""
    reports = [state.source.report for state in states]
    return all(report.finished for report in reports) or len({report.iteration for report in reports}) == 1


def notes_on(table: Table, in_page: bool) -> list[str]:
    """What a single widget would say of its input. A page's reader can take no advice."""
    notes = [table.summary if in_page else table.note]
    if dominant := table.dominant_feature:
        advice = "" if in_page else " standardize=True weighs the features alike."
        notes.append(f"{dominant!r} decides nearly all distances.{advice}")
    return notes


def _same_in_all(name: str, stores: list[dict[str, Any]]) -> bool:
    return len({pack(store[name]) for store in stores}) == 1
