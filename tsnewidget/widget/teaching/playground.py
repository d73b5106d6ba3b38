"""`TSNEWidget()` with no data: data sets of known shape, each drawn beside its map."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import traitlets

from tsnewidget.parameters import LIVE, Parameters
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.frames import Snapshot
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.teaching.datasets import DATASETS
from tsnewidget.widget.transport import request

_NO_DATA: Any = object()


class Choice(NamedTuple):
    dataset: str
    n_points: int
    n_dimensions: int

    def drawn(self) -> tuple[np.ndarray, dict[str, Any]]:
        """X, and the keywords that label its rows."""
        known = DATASETS[self.dataset]
        points, color, images = known.make(self.n_points, self.n_dimensions, np.random.default_rng(0))
        return points, {"color": {known.color_name: color}, "images": images}


def choose(dataset: Any = "sizes", **numbers: Any) -> Choice:
    """What is left out takes the value at which the data set's lesson shows best."""
    if not (isinstance(dataset, str) and dataset in DATASETS):
        raise ValueError(
            f"dataset={dataset!r} is unknown: it must be one of {', '.join(map(repr, DATASETS))}."
        )
    known = DATASETS[dataset]
    numbers = {"n_points": known.n_points, "n_dimensions": known.n_dimensions} | numbers
    for name, (least, *_, most) in {"n_points": known.sizes, "n_dimensions": known.dimensions}.items():
        if not (isinstance(numbers[name], Integral) and least <= numbers[name] <= most):
            raise ValueError(
                f"{name}={numbers[name]!r} is out of range: for dataset={dataset!r} it must be a whole "
                f"number from {least} to {most:,}."
            )
    return Choice(dataset, int(numbers["n_points"]), int(numbers["n_dimensions"]))


def _is_default(parameters: Parameters) -> bool:
    default = Parameters()
    return all(getattr(parameters, name) == getattr(default, name) for name in LIVE)


class _Chosen(traitlets.TraitType[Any, Any]):
    """One field of the playground's Choice. It is a trait so that a view may assign it."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._choice and getattr(obj._choice, str(self.name))

    def set(self, obj: Any, value: Any) -> None:
        if obj._choice is None:
            raise ValueError(
                f"{self.name} sets the playground's data, but this widget has data of its own. "
                f"Leave out X to open the playground, or leave out {self.name}."
            )
        if value != self.get(obj):
            kept = {} if self.name == "dataset" else obj._choice._asdict()
            obj._play(choose(**kept | {str(self.name): value}), obj._worker.run.requested)


class Playground(LiveMap):
    dataset = _Chosen().tag(setting=True)
    n_points = _Chosen().tag(setting=True)
    n_dimensions = _Chosen().tag(setting=True)
    _playground = Shared()
    _choice: Choice | None = None

    def __init__(self, X: Any = _NO_DATA, **keywords: Any) -> None:
        if X is _NO_DATA:
            self._choice = choose(**{name: keywords.pop(name) for name in Choice._fields if name in keywords})
            X, labels = self._choice.drawn()
            keywords = labels | keywords
        super().__init__(X, **keywords)

    def _play(self, choice: Choice, parameters: Parameters) -> None:
        X, labels = choice.drawn()
        given, run = self._read(X, parameters, **labels)
        old, self._choice = self._choice, choice
        self._replace(given, run)
        for name, before, now in zip(Choice._fields, old or (), choice, strict=True):
            if now != before:
                self._notify_trait(name, before, now)

    @request
    def _reset_playground(self) -> None:
        """Go back to the size, the dimension and the parameters that the lesson describes."""
        self._play(choose(self.dataset), Parameters(n_components=self.n_components, n_jobs=self.n_jobs))

    def _set_up(self) -> None:
        super()._set_up()
        if self._choice is None:
            return
        known = DATASETS[self._choice.dataset]
        self._playground = {
            "choice": self._choice._asdict(),
            "datasets": [[name, dataset.title] for name, dataset in DATASETS.items()],
            "lesson": known.lesson,
            "as_in_lesson": self._choice == choose(self._choice.dataset)
            and _is_default(self._worker.run.requested),
            "sizes": known.sizes,
            "dimensions": known.dimensions,
            "original": Snapshot(0, self._table.values()[:, : known.shown_axes].astype(np.float32)).frame,
        }
