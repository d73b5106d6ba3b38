"""What the selection is made of and what sets it apart, for its card."""

from concurrent.futures import Future

import numpy as np

from tsnewidget.analysis.contrast import two_sides
from tsnewidget.analysis.differences import Differences, differences, make_up
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

_SHOWN = 6


class Contrast:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        self._held: tuple[np.ndarray, np.ndarray] | None = None
        store.put("held_rows", 0)
        store.put("columns_version", 0)  # a view asks again when it rises
        state.on_change("columns", lambda: store.put("columns_version", store.values["columns_version"] + 1))

    @request
    def hold(self, is_held: bool) -> None:
        """Later selections are compared with the present one, or again with the rest."""
        view = self._state.view
        self._held = (view.selection, view.added_selection) if is_held else None
        self._store.put("held_rows", sum(map(len, self._held or ())))

    @request
    def contrast(self) -> Future[dict[str, Differences]] | None:
        """None if one side has no rows."""
        try:
            groups = two_sides(self._state, self._held)
        except ValueError:
            return None
        state = self._state
        return background(
            lambda: differences(state, groups, 1, _SHOWN)[0] | {"make_up": make_up(state, _SHOWN)}
        )
