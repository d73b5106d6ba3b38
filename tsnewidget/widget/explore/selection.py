"""The selection, as a bit for each row, fitted and then added, on the way to and from the views."""

from typing import Any

import numpy as np

from tsnewidget.state import MapState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request


class Selection:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        #: Which view's edit is being assigned, so that the view knows its own echo.
        self._edit: Any = None
        store.put("selection_bits", None)
        if len(state.view.selection):
            self._share()
        state.changed.connect(
            lambda names: self._share() if names & {"selection", "added_selection"} else None
        )

    def _share(self) -> None:
        edit, self._edit = self._edit, None  # what an observer assigns in turn is no echo
        bits = np.packbits(self._state.selected_with_added, bitorder="little")
        self._store.put("selection_bits", {"bits": bits, "edit": edit})

    @request
    def select(self, bits: np.ndarray, edit: Any = None) -> None:
        self._edit, n_rows = edit, self._state.n_rows + self._state.added.n_rows
        try:
            self._state.update(selection=np.unpackbits(bits, count=n_rows, bitorder="little").view(bool))
        finally:
            self._edit = None
