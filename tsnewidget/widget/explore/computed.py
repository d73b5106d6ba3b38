"""The colourings that are worked out from the data or the map, by name."""

import dataclasses
import functools
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future

import numpy as np

from tsnewidget.analysis.disagreement import disagreement, suggested
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.inputs import Column, Table
from tsnewidget.state import MapState
from tsnewidget.state.added_points import NEAREST
from tsnewidget.state.background import Latest, background
from tsnewidget.state.map_state import Computed
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.compare.quality import KEPT, Scoring
from tsnewidget.widget.explore.links import TORN, StretchedLinks

#: Its name beside a column of the caller's that is called `KEPT`.
_OUR_KEPT = f"{KEPT} (computed)"
COPIES, GAPS = "copies", "gaps"
DISAGREEMENT = "disagreement"
_DISAGREEMENT = re.compile(rf"{DISAGREEMENT} \((.*)\)", re.DOTALL)


class ComputedColorings(Mapping[str, Computed]):
    """It lists those worth offering now, and knows more. A column of the caller's keeps its name."""

    def __init__(self, state: MapState, scoring: Scoring, links: StretchedLinks) -> None:
        self._state, self._scoring = state, scoring
        #: Those that take more than this map to work out, which a comparison adds.
        self.added: dict[str, Computed] = {}
        self._own = {
            **dict.fromkeys([KEPT, _OUR_KEPT], Computed(self._kept, (0, 1))),
            TORN: Computed(lambda progress: links.latest(progress)[1], (0, 1)),
            NEAREST: Computed(_once(lambda progress: state.added.spacing(scoring.neighbors(progress)))),
            COPIES: Computed(_once(lambda _: _copies(state.point_of_row))),
            GAPS: Computed(_once(lambda _: _gaps(state.table))),
        }
        self._disagreement: tuple[Column, Column] | None = None

    def __getitem__(self, name: str) -> Computed:
        if name in (names := self._state.columns.names):
            raise KeyError(name)
        if found := self.added.get(name) or self._own.get(name):
            return found
        if name == DISAGREEMENT:
            return Computed(functools.partial(self._disagreeing, self._classes_shown()), (0, 1))
        if (classes := classes_judged(name)) in names:
            return Computed(functools.partial(self._disagreeing, classes), (0, 1))
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        state = self._state
        classes = dict.fromkeys(filter(None, [self._classes_shown(), *state.columns.labelled]))
        kept = _OUR_KEPT if KEPT in state.columns.names else KEPT
        names = [kept, TORN, *(f"{DISAGREEMENT} ({name})" for name in classes)] * state.source.has_data
        if state.source.has_data and not state.source.cache.data.is_network:
            names.append(NEAREST)
        names += [COPIES] * bool(state.point_of_row.max() + 1 < state.n_rows)
        names += [GAPS] * (state.table.gaps is not None)
        return (name for name in [*self.added, *names] if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @request
    def suggest(self, rows: list[int]) -> Future[list[str]] | None:
        """While a disagreement is in sight: the other class that each row's neighbours suggest."""
        if (name := classes_judged(self._state.view.color)) is None:
            return None
        classes, data = self._state.columns.remember(name), self._state.source.cache.data
        return background(lambda: suggested(classes, rows, data, self._scoring.neighbors(silent)))

    def _kept(self, progress: Progress) -> Column:
        _, column = self._scoring.latest(progress)
        return dataclasses.replace(column, name=_OUR_KEPT) if KEPT in self._state.columns.names else column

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


def _once(work: Callable[[Progress], Column]) -> Latest[Column]:
    return Latest(lambda: None, lambda _, progress: work(progress))


def _copies(points: np.ndarray) -> Column:
    counts = np.bincount(points)[points]
    return Column(COPIES, numbers=counts.astype(np.float64), exact=counts)


def _gaps(table: Table) -> Column:
    return Column.of(np.zeros(table.n_rows, int) if table.gaps is None else table.gaps, GAPS)


def classes_judged(coloring: str | None) -> str | None:
    """The column whose disagreement has this name."""
    found = _DISAGREEMENT.fullmatch(coloring or "")
    return found[1] if found else None
