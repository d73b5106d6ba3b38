"""`selection`: row numbers in Python, and a bit for each row on the way to and from the browser."""

from typing import Any

import numpy as np
import traitlets

from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.transport import request


def row_numbers(given: Any, n_rows: int) -> np.ndarray:
    """Sorted, distinct and read-only, from row numbers, a mask or None."""
    is_lazy = isinstance(given, set | frozenset) or hasattr(given, "__next__")
    rows = np.atleast_1d([] if given is None else list(given) if is_lazy else given)
    if rows.ndim != 1 or (rows.size and rows.dtype.kind not in "biu"):
        raise ValueError(
            f"selection takes row numbers, or True or False for each row, but was given {rows.dtype} "
            f"of shape {rows.shape}."
        )
    if rows.dtype.kind == "b":
        if len(rows) != n_rows:
            raise ValueError(f"selection was given a mask of {len(rows)} values, but X has {n_rows} rows.")
    elif (outside := rows[(rows < 0) | (rows >= n_rows)]).size:
        raise ValueError(
            f"selection has row {outside[0]}, but the rows of X are numbered 0 to {n_rows - 1}, "
            "whatever its index is."
        )
    else:
        rows = _mask(rows.astype(np.intp), n_rows)
    rows = np.flatnonzero(rows)
    rows.flags.writeable = False  # an edit in place would reach no view and no observer
    return rows


def _mask(rows: np.ndarray, n_rows: int) -> np.ndarray:
    mask = np.zeros(n_rows, bool)
    mask[rows] = True
    return mask


class _Rows(traitlets.TraitType[np.ndarray, Any]):
    default_value = row_numbers(None, 0)

    def set(self, obj: Any, value: Any) -> None:
        # traitlets compares with ==, which says nothing of two arrays.
        old, new = obj.selection, row_numbers(value, obj._table.n_rows)
        if not np.array_equal(old, new):
            obj._trait_values[self.name] = new
            obj._share_selection()
            obj._notify_trait(self.name, old, new)


class Selection(LiveMap):
    #: The selected rows' numbers, in rising order.
    selection = _Rows()
    _selection_bits = Shared()
    #: Which view's edit is being assigned, so that the view knows its own echo.
    _edit: Any = None

    def _set_up(self) -> None:
        super()._set_up()
        self.selection = None

    def _selected(self) -> np.ndarray:
        """True for each selected row."""
        return _mask(self.selection, self._table.n_rows)

    def _share_selection(self) -> None:
        edit, self._edit = self._edit, None  # what an observer assigns in turn is no echo
        bits = np.packbits(self._selected(), bitorder="little")
        self._selection_bits = {"bits": bits, "edit": edit}

    @request
    def _select(self, bits: np.ndarray, edit: Any = None) -> None:
        self._edit = edit
        try:
            self.selection = np.unpackbits(bits, count=self._table.n_rows, bitorder="little").view(bool)
        finally:
            self._edit = None
