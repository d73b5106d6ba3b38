"""What sets the selection apart, for its card."""

from concurrent.futures import Future

from tsnewidget.analysis.contrast import Differences, differences
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

_SHOWN = 6


class Contrast:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state = state
        store.put("columns_version", 0)  # a view asks again when it rises
        state.on_change("columns", lambda: store.put("columns_version", store.values["columns_version"] + 1))

    @request
    def contrast(self) -> Future[dict[str, Differences]]:
        return background(differences, self._state, self._state.selected, _SHOWN)
