"""`compare`: maps of one data set side by side, linked, and ranked by how true they are to it."""

import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import anywidget
import numpy as np
import traitlets
from IPython.display import display

from tsnewidget.engine.run import Run
from tsnewidget.inputs import Input
from tsnewidget.parameters import Parameters
from tsnewidget.widget import assets
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.comparing.ranking import ranks
from tsnewidget.widget.comparing.still import still_of
from tsnewidget.widget.comparing.variants import Variant, variants
from tsnewidget.widget.hosting.boxes import Boxable
from tsnewidget.widget.hosting.cells import release_on_rerun
from tsnewidget.widget.hosting.still import StillOutput
from tsnewidget.widget.judging import KEPT
from tsnewidget.widget.packets import pack
from tsnewidget.widget.replay import REPLAY_MEGABYTES
from tsnewidget.widget.sharing.page import page
from tsnewidget.widget.widget import TSNEWidget


def compare(
    X: Any,
    *,
    color: Any = None,
    hover: Any = None,
    images: Any = None,
    autostart: bool = True,
    **keywords: Any,
) -> "Comparison":
    """Run maps of `X` side by side: one for each value of the parameter that is given as a list.

    >>> c = compare(X, perplexity=[5, 30, 100], color=labels)
    >>> c.wait().ranking()[0].map.embedding

    It takes the keywords of `TSNEWidget`. Each map is the one that its parameters give alone.
    """
    settings = TSNEWidget._pop_settings(keywords)
    each = variants(X, keywords, {"color": color, "hover": hover, "images": images})
    comparison = Comparison(each, {"replay_megabytes": REPLAY_MEGABYTES / len(each)} | settings)
    return comparison.start() if autostart else comparison


class Standing(NamedTuple):
    rank: int
    #: What sets this map apart from the others.
    parameters: dict[str, Any]
    neighbors_kept: float
    global_structure: float
    map: TSNEWidget


class _Pane(TSNEWidget):
    """One map of a comparison, whose input and run were made together with the others'."""

    #: The least among its siblings: the neighbours of that one search judge them all.
    _common_perplexity: float | None = None

    def _read(self, X: Any, parameters: Parameters, **labels: Any) -> tuple[Input, Run]:
        if isinstance(X, Variant):
            return X.given, X.run
        self._common_perplexity = None
        return super()._read(X, parameters, **labels)

    def _judged_perplexity(self) -> float:
        return self._common_perplexity or super()._judged_perplexity()

    def _saved(self) -> None:
        super()._saved()
        if self.iteration and self.status != "running":
            self._judge_later()


class Comparison(Boxable, anywidget.AnyWidget):
    """What `compare` returns. `maps` are its widgets, in the order of the values."""

    _titles = Shared()
    _ranks = Shared()
    _remarks = Shared()
    _still_name = Shared()
    _shared = traitlets.List(["_titles", "_ranks", "_remarks", "_still_name"]).tag(sync=True)
    _panes = traitlets.List(traitlets.Unicode()).tag(sync=True)
    _library = traitlets.Unicode().tag(sync=True)

    maps: Sequence[TSNEWidget] = ()

    def __init__(self, each: list[Variant], settings: dict[str, Any]) -> None:
        self._values = [variant.values for variant in each]
        self._titles = [variant.title for variant in each]
        self._families = [variant.family for variant in each]
        self._remarks = _remarks(each)
        self._still = StillOutput(lambda: still_of(self.maps, self._titles))
        self._still_name = self._still.name
        self.maps = panes = tuple(_Pane(variant, autostart=False, **settings) for variant in each)
        for pane, variant in zip(panes, each, strict=True):
            siblings = [other for other in each if other.family == variant.family]
            pane._common_perplexity = min(other.run.perplexity for other in siblings)
            pane.observe(self._share_value, ["selection", *pane.trait_names(setting=True)])
            pane.observe(self._share_color, "_coloring")
            pane.observe(self._show_ranks, "_scores")
            pane.observe(lambda _: self._still.refresh(), ["_scores", "_coloring"])
        self._panes = [f"anywidget:{pane.model_id}" for pane in panes]
        self._esm, self._css, self._library = assets.loader(), assets.styles(), assets.library_reference()
        super().__init__()
        release_on_rerun(self)

    def start(self) -> Self:
        return self._for_all("start")

    def pause(self) -> Self:
        return self._for_all("pause")

    def restart(self) -> Self:
        return self._for_all("restart")

    def wait(self, timeout: float | None = None) -> Self:
        """Block until every map has done what was asked of it. After `timeout` seconds, TimeoutError."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        for pane in self.maps:
            pane.wait(max(0, deadline - time.monotonic()))
        return self

    def close(self) -> None:
        self._for_all("close")
        super().close()

    def ranking(self) -> list[Standing]:
        """The maps as they stand, best first. Each is ranked among those that measure the same distances."""
        qualities = [pane.quality() for pane in self.maps]
        scores = [(quality.neighbors_kept, quality.global_structure) for quality in qualities]
        rows = zip(ranks(scores, self._families), self._values, scores, self.maps, strict=True)
        standings = [Standing(rank, values, *pair, pane) for rank, values, pair, pane in rows]
        return sorted(standings, key=lambda standing: standing.rank)

    @property
    def selection(self) -> np.ndarray:
        """The rows selected in every map. To observe it, observe that of any one of them."""
        return self.maps[0].selection

    @selection.setter
    def selection(self, rows: Any) -> None:
        self.maps[0].selection = rows

    def save_html(self, path: str | os.PathLike[str]) -> None:
        """Write the maps as they stand, with their scores, to one file that needs no network."""
        self.ranking()
        panes = [pane._portrait() for pane in self.maps]
        # What the maps have in common, such as their pictures, is written once.
        common = {name: value for name, value in panes[0].items() if _same_in_all(name, panes)}
        own = [{name: value for name, value in pane.items() if name not in common} for pane in panes]
        store = {"titles": self._titles, "ranks": self._ranks, "remarks": self._remarks}
        content = {"comparison": store, "common": common, "panes": own}
        Path(path).write_bytes(page(content))

    def __setattr__(self, name: str, value: Any) -> None:
        """What belongs to the maps would otherwise be taken in silence, and change nothing."""
        if not (name.startswith("_") or hasattr(type(self), name)) and hasattr(TSNEWidget, name):
            raise AttributeError(f"A comparison has no {name} of its own. Assign c.maps[0].{name} instead.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Comparison: {'; '.join(self._titles)}>"

    def _ipython_display_(self) -> None:
        if self.comm is None:
            display({"text/plain": repr(self)}, raw=True)
        else:
            self._still.show(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        self._for_all("_about_to_show")
        return super()._repr_mimebundle_(**kwargs)

    def _for_all(self, method: str) -> Self:
        for pane in self.maps:
            getattr(pane, method)()
        return self

    def _share_value(self, change: Any) -> None:
        for pane in self.maps:
            setattr(pane, change.name, change.new)

    def _share_color(self, change: Any) -> None:
        column = change.owner._color_column
        for pane in self.maps:
            if column is None or column.name != KEPT:
                if pane._wanted_color is not column:
                    pane._color_by(column)
            elif pane._color_name != KEPT:  # each map keeps other neighbours
                pane._color_by_name(KEPT)

    def _show_ranks(self, _: Any) -> None:
        scores = [
            (each["neighbors_kept"], each["global_structure"]) for pane in self.maps if (each := pane._scores)
        ]
        if len(scores) == len(self.maps):
            found = zip(ranks(scores, self._families), self._families, strict=True)
            self._ranks = [rank if self._families.count(family) > 1 else None for rank, family in found]


def _remarks(each: list[Variant]) -> list[str]:
    """What a single widget would say of its input, said once."""
    table = each[0].given.table
    if len({variant.family for variant in each}) > 1:
        return ["Each map is scored by its own distances, and ranked only against maps that have the same."]
    remarks = [table.note]
    if dominant := table.dominant_feature:
        remarks.append(
            f"{dominant!r} decides nearly all distances. standardize=True weighs the features alike."
        )
    return remarks


def _same_in_all(name: str, stores: list[dict[str, Any]]) -> bool:
    return len({pack(store[name]) for store in stores}) == 1
