"""The map as a file, as code and as a page."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.engine.threads import silent
from tsnewidget.inputs import Column
from tsnewidget.inputs.conversion import as_frame
from tsnewidget.inputs.row_arguments import columns_of
from tsnewidget.inputs.tables.table import unknown_name
from tsnewidget.io import saving
from tsnewidget.io.code import code
from tsnewidget.parameters.rules import Choice
from tsnewidget.state import MapState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.explore.added_points import shown_batches
from tsnewidget.widget.explore.coloring import colors_of
from tsnewidget.widget.run.timeline import Timeline
from tsnewidget.widget.share.page import page


def contents(
    maps: Sequence["Sharing"], columns: Any, replay: bool, also: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """The content of each map on a page, for the arguments of `save_html` and `also` these colourings."""
    replay = Choice((False, True))("replay", replay)
    found = _page_columns(columns, [each.state for each in maps])
    found += [name for name in also if name not in found]
    stores = [each.content(columns=found, replay=replay) for each in maps]
    if replay and not any(store["replay"] for store in stores):
        reason = "this map has none. Run it first, as with restart().wait(), or leave out replay"
        if not maps[0].timeline.capacity():
            reason = "replay_megabytes has no room for one. Raise it, and restart()"
        raise ValueError(f"replay=True needs earlier frames of a run, but {reason}.")
    return stores


class Sharing:
    """A request's `iteration` is where the view's timeline stands, if that is in the past."""

    def __init__(self, state: MapState, store: Store, timeline: Timeline) -> None:
        self.state, self._store, self.timeline = state, store, timeline
        self._saved_in: Path | None = None

    def content(
        self, frame: dict[str, Any] | None = None, columns: Sequence[Column | str] = (), replay: bool = False
    ) -> dict[str, Any]:
        """The store of a view with no kernel, which shows `frame` or else the present map."""
        self.state.refresh_color()
        frame, report = frame or self.state.source.current().frame, self.state.source.report
        status = "finished" if report.finished and frame["iteration"] == report.iteration else "paused"
        values = self._store.for_page()
        return values | {
            "saved_frame": frame,
            "saved_state": values["saved_state"] | {"status": status, "iteration": frame["iteration"]},
            "colorings": [self._offered(column) for column in columns],
            "added_uncolored": shown_batches(self.state, None) if columns else None,
            "replay": self.timeline.recorded(frame["iteration"]) if replay else None,
        }

    def _offered(self, column: Column | str) -> dict[str, Any]:
        """A column's colouring, or the computed one of this name, with the added rows beside it."""
        found = self.state.computed[column].column(silent) if isinstance(column, str) else column
        return colors_of(self.state, found) | {"added": shown_batches(self.state, found)}

    @request
    def save_map(self) -> str:
        """The whole map, in the kernel's folder. A view names no file, and replaces none but its own."""
        names = (Path(f"map{f'-{number}' * (number > 1)}.tsne").absolute() for number in itertools.count(1))
        self._saved_in = self._saved_in or next(path for path in names if not path.exists())
        saving.save(self.state.whole, self._saved_in, overwrite=False)
        return str(self._saved_in)

    @request
    def code(self, iteration: int | None = None) -> str:
        if iteration == 0:
            raise ValueError("No run ends on its starting layout. Move the timeline on.")
        return code(self.state, iteration)

    @request
    def page(self, iteration: int | None = None) -> np.ndarray:
        frame = None if iteration is None else self.timeline.past_frame(iteration)
        return np.frombuffer(page(self.content(frame)), np.uint8)


def _page_columns(given: Any, states: Sequence[MapState]) -> list[Column | str]:
    """Each from the first of `states` that has it. One that every map works out for itself stays a name."""
    if isinstance(given, Mapping) or as_frame(given) is not None:
        return list(columns_of(states[0].table, given, "columns"))
    computed = states[0].computed
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    columns: list[Column | str] = []
    for name in given if is_several else [] if given is None else [given]:
        if not isinstance(name, str | Integral | tuple):
            raise TypeError(
                f"columns takes names, but was given a {type(name).__name__}. "
                "Give values a name: columns={'score': values}."
            )
        if found := next(filter(None, (_named(state, name) for state in states)), None):
            columns += found
        elif isinstance(name, str) and name in computed:
            columns.append(name)
        elif (shown := states[0].color) is not None and name == shown.name:
            columns.append(shown)
        else:
            raise unknown_name(name, [*(each for state in states for each in state.columns.names), *computed])
    return columns


def _named(state: MapState, name: Any) -> list[Column]:
    index = state.table.index
    if names := [name] if name in state.columns.names else state.table.named(name):
        return [state.columns[each] for each in names]
    # A CSV needs the rows' own labels more than any column.
    return [Column.of(index, name)] if index is not None and name == (index.name or "index") else []
