"""`TSNEWidget()` with no data: data sets of known shape, each drawn beside its map."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tsnewidget.parameters.declarations import LIVE, Parameters
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.labels.owner import Labels
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.notebook.handover import switch_labels
from tsnewidget.widget.run.controls import declared
from tsnewidget.widget.teaching.datasets import DATASETS

#: The playground's keywords.
CHOICES = {
    "dataset": f"The playground's data, when there is no X: {', '.join(map(repr, DATASETS))}.",
    "n_points": "How many points the playground's data has.",
    "n_dimensions": "How many axes the playground's data has.",
}
#: The automatic one, which the lessons describe.
_PERPLEXITY = 30


class _NoData:
    """Unlike None, which a failed load may give, it is never passed by mistake."""

    def __repr__(self) -> str:
        return "<the playground>"


NO_DATA: Any = _NoData()


class Choice(NamedTuple):
    dataset: str
    n_points: int
    n_dimensions: int

    def drawn(self, labels: dict[str, Any] | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        """X, and the keywords that label its rows: the caller's `labels`, or else its own."""
        known = DATASETS[self.dataset]
        points, color, images = known.make(self.n_points, self.n_dimensions, np.random.default_rng(0))
        given = {name: value for name, value in (labels or {}).items() if value is not None}
        return points, {"color": {known.color_name: color}, "hover": None, "images": images} | given

    def described(self, state: MapState) -> dict[str, Any]:
        """The `Lesson` of js/teaching/playground.js."""
        known = DATASETS[self.dataset]
        return {
            "choice": self._asdict(),
            "title": known.title,
            "lesson": known.lesson,
            "settings": {name: getattr(Parameters(), name) for name in LIVE} | {"perplexity": _PERPLEXITY},
            "original": Snapshot(0, state.table.values()[:, : known.shown_axes].astype(np.float32)).frame,
        }


def pop_chosen(keywords: dict[str, Any], has_data: bool) -> dict[str, Any]:
    chosen = {name: value for name in CHOICES if (value := keywords.pop(name, None)) is not None}
    if chosen and has_data:
        refuse_choice(next(iter(chosen)))
    return chosen


def choose(dataset: Any = "sizes", **numbers: Any) -> Choice:
    """What is left out takes the value at which the data set's lesson shows best."""
    if not (isinstance(dataset, str) and dataset in DATASETS):
        raise ValueError(
            f"dataset={dataset!r} is unknown: it must be one of {', '.join(map(repr, DATASETS))}."
        )
    known = DATASETS[dataset]
    numbers = {"n_points": known.n_points, "n_dimensions": known.n_dimensions} | numbers
    return Choice(dataset, **{name: rule(name, numbers[name]) for name, rule in known.rules.items()})


def refuse_choice(name: str) -> NoReturn:
    raise ValueError(
        f"{name} sets the playground's data, but this widget has data of its own. "
        f"Leave out X to open the playground, or leave out {name}."
    )


class Playground:
    """Unlike other parts it outlasts a state, since each choice is a new one."""

    def __init__(
        self, chosen: dict[str, Any], parameters: Parameters, replace: Callable[[MapState], Any]
    ) -> None:
        self.choice = choose(**chosen)
        self._parameters, self._replace = parameters, replace
        #: A choice always draws the same rows, so its labels wait for its return.
        self._labels: dict[Choice, Labels] = {}

    def first_state(self, labels: dict[str, Any]) -> MapState:
        X, labels = self.choice.drawn(labels)
        return MapState.read(X, self._parameters, **labels)

    def choose(self, name: str, value: Any) -> None:
        if value == getattr(self.choice, name):
            return
        if name == "dataset":  # its note would not hold for what was tried on the last one
            self._play(
                choose(value),
                dataclasses.replace(self._parameters, perplexity="auto", global_perplexity=None),
            )
        else:
            self._play(choose(**self.choice._asdict() | {name: value}), self._state.source.requested)

    @request
    def reset_playground(self) -> None:
        """Go back to the size, the dimension and the parameters that the lesson describes."""
        kept = {name: getattr(self._parameters, name) for name in ("n_components", "n_jobs")}
        self._play(choose(self.choice.dataset), Parameters(**kept))

    def offer(self, state: MapState) -> dict[str, Any]:
        """What the views show beside the map of `state`, which is the present one from now on."""
        self._state, known, default = state, DATASETS[self.choice.dataset], Parameters()
        is_default = all(getattr(state.source.requested, name) == getattr(default, name) for name in LIVE)
        return self.choice.described(state) | {
            "declarations": {name: declared(help, known.rules.get(name)) for name, help in CHOICES.items()},
            "datasets": [[name, dataset.title] for name, dataset in DATASETS.items()],
            "as_in_lesson": is_default and self.choice == choose(self.choice.dataset),
            "sizes": known.sizes,
            "dimensions": known.dimensions,
        }

    def _play(self, choice: Choice, parameters: Parameters) -> None:
        self._state.source.check_open()
        X, labels = choice.drawn()
        state = MapState.read(X, parameters, **labels)
        self._labels[self.choice] = self._state.labels
        if choice in self._labels:
            state.share_labels(self._labels[choice])
        switch_labels(self._state, state)
        state.adopt_view(self._state, "color", "selection", "pinned")
        self.choice = choice
        self._replace(state)
