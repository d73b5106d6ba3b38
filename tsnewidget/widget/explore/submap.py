"""`embed_selection`: the selected rows, mapped by a widget of their own that is shown in this one's place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tsnewidget.parameters.declarations import SCALES, Parameters
from tsnewidget.state import MapState
from tsnewidget.state.sync import Sync
from tsnewidget.state.view_state import LOOK
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.notebook.cell_lifecycle import release
from tsnewidget.widget.pane import Pane


class Submap:
    def __init__(self, state: MapState, store: Store, new_pane: Callable[[MapState], Pane]) -> None:
        self.widget: Any = None
        self._state, self._store, self._new_pane = state, store, new_pane
        store.put("submap_shown", None)
        store.in_page["submap_shown"] = lambda: None

    def enter(self) -> Any:
        self._state.source.check_open()
        rows, requested = self._state.view.selection, self._state.source.afresh
        if len(rows) < 3:
            raise ValueError(f"A map needs at least 3 rows, but the selection has {len(rows)}. Select more.")
        parameters = _for_rows(requested, rows)
        pane, sync = self._new_pane(self._state.subset(rows, parameters)), Sync()
        pane.about_to_show()
        self.leave_submap()
        self.widget = pane.widget
        sync.join(self._state, ("color", "selection", *LOOK))
        sync.join(pane.state, ("selection", "height"), rows)  # it is shown in the whole's place
        sync.pass_on(self._state, ["color"])
        pane.closed.connect(lambda: self._forget(pane.state, sync))
        shown = {
            "reference": pane.reference,
            "rows": len(rows),
            "too_large": {
                name: given for name in SCALES if (given := vars(requested)[name]) != vars(parameters)[name]
            },
        }
        self._store.put("submap_shown", shown)
        return pane.widget

    def release(self) -> None:
        if self.widget is not None:  # made by a click, it belongs to no cell
            release(self.widget)

    @request
    def enter_submap(self) -> None:
        self.enter()

    @request
    def leave_submap(self) -> None:
        if self.widget is not None:
            self.widget.close()

    def _forget(self, part: MapState, sync: Sync) -> None:
        sync.close()
        self._state.labels.let_go(part.origin.rows)
        self.widget = None
        self._store.put("submap_shown", None)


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
