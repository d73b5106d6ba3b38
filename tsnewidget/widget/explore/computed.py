"""The colourings that are worked out from the data or the map, by name."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tsnewidget.analysis.disagreement import disagreement
from tsnewidget.engine.threads import Progress
from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.added_points import NEAREST
from tsnewidget.widget.compare.quality import KEPT, Scoring

COPIES = "copies"
DISAGREEMENT = "disagreement"
_DISAGREEMENT = re.compile(rf"{DISAGREEMENT} \((.*)\)", re.DOTALL)


class Computed(NamedTuple):
    #: It gives the same object for as long as the values hold.
    column: Callable[[Progress], Column]
    #: The ends of its colour bar, if they are the same for every map and every iteration.
    ends: tuple[float, float] | None = None


class ComputedColorings(Mapping[str, Computed]):
    """It lists those worth offering now, and knows more. A column of the caller's keeps its name."""

    def __init__(self, state: MapState, scoring: Scoring) -> None:
        self._state, self._scoring = state, scoring
        #: Those that take more than this map to work out, which a comparison adds.
        self.added: dict[str, Computed] = {}
        self._spacing: Column | None = None
        self._disagreement: tuple[Column, Column] | None = None

    def __getitem__(self, name: str) -> Computed:
        if name in self.added and name not in self._state.columns.names:
            return self.added[name]
        if name == KEPT:
            return Computed(self._scoring.kept_by_row, (0, 1))
        classes = classes_judged(name) or (name == DISAGREEMENT and self._classes_shown())
        is_known = classes or name in (COPIES, NEAREST, DISAGREEMENT)
        if not is_known or name in (names := self._state.columns.names):
            raise KeyError(name)
        if name == NEAREST:
            return Computed(self._nearest)
        if name == COPIES:
            return Computed(lambda _: self._copies)
        if classes and classes not in names:
            raise KeyError(name)
        return Computed(functools.partial(self._disagreeing, classes or None), (0, 1))

    def __iter__(self) -> Iterator[str]:
        state = self._state
        classes = dict.fromkeys(filter(None, [self._classes_shown(), *state.columns.labelled]))
        names = [KEPT, *(f"{DISAGREEMENT} ({name})" for name in classes)] * state.source.has_data
        if state.added.batches and state.source.has_data and not state.source.cache.data.is_network:
            names.append(NEAREST)
        names += [COPIES] * bool(state.point_of_row.max() + 1 < state.n_rows)
        return (name for name in [*self.added, *names] if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @functools.cached_property
    def _copies(self) -> Column:
        points = self._state.point_of_row
        counts = np.bincount(points)[points]
        return Column(COPIES, numbers=counts.astype(np.float64), exact=counts)

    def _nearest(self, progress: Progress) -> Column:
        if self._spacing is None:
            self._spacing = self._state.added.spacing(self._scoring.neighbors(progress))
        return self._spacing

    def _classes_shown(self) -> str | None:
        if (color := self._state.color) is None:
            return None
        return color.name if color.numbers is None else classes_judged(color.name)

    def _disagreeing(self, name: str | None, progress: Progress) -> Column:
        if name is None or (classes := self._state.columns.remember(name)).codes is None:
            raise ValueError(
                f"{DISAGREEMENT!r} needs a column of classes. Colour by one first, or name it: "
                f"color='{DISAGREEMENT} (cell_type)'."
            )
        if (latest := self._disagreement) is None or latest[0] is not classes:
            neighbors = self._scoring.neighbors(progress)
            shares = disagreement(classes.codes, self._state.source.cache.data.point_of_row, neighbors)
            latest = self._disagreement = classes, Column(f"{DISAGREEMENT} ({name})", numbers=shares.round(6))
        return latest[1]


def classes_judged(coloring: str | None) -> str | None:
    """The column whose disagreement has this name."""
    found = _DISAGREEMENT.fullmatch(coloring or "")
    return found[1] if found else None
