"""The selection, as a bit for each row, fitted and then added, and what its card says of it."""

from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.analysis.contrast import two_sides
from tsnewidget.analysis.differences import Differences, differences, make_up
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

_SHOWN = 6


class Selection:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        #: Which view's edit is being assigned, so that the view knows its own echo.
        self._edit: Any = None
        self._held: tuple[np.ndarray, np.ndarray] | None = None
        store.put("selection_bits", None)
        store.put("held_rows", 0)
        store.put("columns_version", 0)  # a view asks for the contrast again when it rises
        if state.selected.any():
            self._share()
        state.on_change({"selection", "added_selection"}, self._share)
        state.on_change(
            {"columns"}, lambda: store.put("columns_version", store.values["columns_version"] + 1)
        )

    def _share(self) -> None:
        edit, self._edit = self._edit, None  # what an observer assigns in turn is no echo
        bits = np.packbits(self._state.selected, bitorder="little")
        self._store.put("selection_bits", {"bits": bits, "edit": edit})

    @request
    def select(self, bits: np.ndarray, edit: Any = None) -> None:
        self._edit, n_rows = edit, self._state.n_rows + self._state.added.n_rows
        try:
            self._state.update(selection=np.unpackbits(bits, count=n_rows, bitorder="little").view(bool))
        finally:
            self._edit = None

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
