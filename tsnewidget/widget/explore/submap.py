"""`embed_selection`: the selected rows, mapped by a widget of their own that is shown in this one's place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tsnewidget.parameters.declarations import SCALES, Parameters
from tsnewidget.state import MapState
from tsnewidget.state.view_state import LOOK
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.notebook.cell_lifecycle import release


class Submap:
    def __init__(self, state: MapState, store: Store, new_widget: Callable[[MapState], Any]) -> None:
        self.widget: Any = None
        self._state, self._store, self._new_widget = state, store, new_widget
        self._rows = state.view.selection
        self._relaying = False
        store.put("submap_shown", None)
        state.updated.connect(self._pass_down)

    def enter(self) -> Any:
        self._state.source.check_open()
        rows, requested = self._state.view.selection, self._state.source.afresh
        if len(rows) < 3:
            raise ValueError(f"A map needs at least 3 rows, but the selection has {len(rows)}. Select more.")
        parameters = _for_rows(requested, rows)
        widget = self._new_widget(self._state.subset(rows, parameters))
        widget._about_to_show()
        self.leave_submap()
        self.widget, self._rows = widget, rows
        self._pass_down({"color"})
        widget._updated.connect(self._pass_up)
        widget._closed.connect(self._forget)
        shown = {
            "reference": widget._reference,
            "rows": len(rows),
            "too_large": {
                name: given for name in SCALES if (given := vars(requested)[name]) != vars(parameters)[name]
            },
        }
        self._store.put("submap_shown", shown)
        return widget

    def release(self) -> None:
        if self.widget is not None:  # made by a click, it belongs to no cell
            release(self.widget)

    def exported(self) -> dict[str, Any]:
        return {"submap_shown": None}

    @request
    def enter_submap(self) -> None:
        self.enter()

    @request
    def leave_submap(self) -> None:
        if self.widget is not None:
            self.widget.close()

    def _forget(self) -> None:
        self.widget._updated.clear()
        self._state.labels.let_go(self.widget._state.origin.rows)
        self.widget = None
        self._store.put("submap_shown", None)

    def _pass_down(self, names: set[str]) -> None:
        if self.widget is not None and "color" in names:
            self.widget._features.coloring.mirror(self._state, self._rows)
        if self.widget is not None and (changed := [name for name in LOOK if {name, "color"} & names]):
            self.widget._state.update(**{name: getattr(self._state.view, name) for name in changed})
        if self.widget is not None and "selection" in names:
            within = self._state.selected[self._rows]
            self._relay(self.widget._state, None if within.all() else within)

    def _pass_up(self, names: set[str]) -> None:
        if "height" in names:  # it is shown in the whole's place
            self._state.update(height=self.widget.height)
        if "selection" in names:
            within = self.widget.selection
            self._relay(self._state, self._rows[within] if len(within) else self._rows)

    def _relay(self, state: MapState, selection: np.ndarray | None) -> None:
        """A selection in a submap is one in the whole, and the other way round."""
        if not self._relaying:
            self._relaying = True
            try:
                state.update(selection=selection)
            finally:
                self._relaying = False


def _for_rows(parameters: Parameters, rows: np.ndarray) -> Parameters:
    """The same parameters, less any perplexity that is too large for so few rows. The view says so."""

    def fitting(values: dict[str, Any]) -> dict[str, Any]:
        numbers = [name for name in SCALES if isinstance(values.get(name), float)]
        return values | {name: getattr(Parameters, name) for name in numbers if 3 * values[name] >= len(rows)}

    schedule = parameters.schedule and {at: fitting(entry) for at, entry in parameters.schedule.items()}
    init = parameters.init if isinstance(parameters.init, str) else parameters.init[rows]
    given = parameters.affinities
    affinities = given if isinstance(given, str | None) else given[rows][:, rows]
    of_rows: dict[str, Any] = {"schedule": schedule, "init": init, "affinities": affinities}
    return Parameters(**fitting(vars(parameters)) | of_rows)
