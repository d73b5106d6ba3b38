"""What hover and the pin say of a row, and what search looks through."""

import functools
from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.analysis.nearest import nearest_rows
from tsnewidget.inputs import Column, Table
from tsnewidget.inputs.conversion import as_dense
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.state.columns import Columns
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.explore.coloring import cells

#: Columns travel with the widget up to this size in all, so that hover needs no kernel.
_CARRIED_BYTES = 8 << 20
#: Without `hover`, at most this many other columns are shown, and the features if they are no more.
_MOST_UNASKED = 8
_MOST_LISTED = 100
_PINNED_NEIGHBORS = 10
#: Above this many values, reading those columns would hold up the widget's call.
_MOST_READ_AT_ONCE = 500_000

#: For each of some rows, the name and the text of each column.
Texts = list[list[tuple[str, str]]]


class Hover:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store, table = state, store, state.table
        asked = state.columns.hover
        self._names = asked or _unasked_names(table)
        #: Search looks through these too.
        self._unshown = [name for name in table.other_names if name not in self._names]
        self._has_index = not asked and _has_index(table, state.origin.rows)
        self._is_quick = bool(asked) or table.n_rows * (len(self._names) or 1) <= _MOST_READ_AT_ONCE
        self._is_read = False
        self._shared: list[Column] | None = None
        self._share()
        state.on_change({"columns"}, self._share)
        store.in_page["cells"] = self._named_cells

    def _named_cells(self) -> dict[str, Any]:
        """A page holds no column that its author did not name."""
        columns = self._state.columns
        names = dict.fromkeys([*columns.hover, *sorted(columns.labelled)])
        carried = [cells(columns[name]) for name in names]
        return {"columns": carried, "complete": True, "labelled": sorted(columns.labelled)}

    @request
    def describe(self, rows: list[int]) -> Texts | Future[Texts]:
        columns = self._state.columns

        def describe() -> Texts:
            described = self._described(columns)
            return [[(column.name, column.text(row)) for column in described] for row in rows]

        # Only reading the columns is slow, and hover must not queue behind other readings.
        return describe() if self._is_read else background(describe)

    @request
    def features_of(self, row: int) -> list[tuple[str, str]]:
        """The row's features, if they have names and are few enough to read."""
        table, columns = self._state.table, self._state.columns
        if not (names := table.matrix_names) or len(names) > _MOST_LISTED:
            return []
        values = as_dense(table.matrix[row : row + 1])[0].astype(np.float64)

        def text(name: str, value: float) -> str:
            # The matrix is quick to read, but it rounds long integers, and it has codes for labels.
            if name in table.coded or (abs(value) >= 2**53 and name in table.names):
                return columns.remember(name).text(row)
            return Column(name, numbers=np.array([value])).text(0)

        return [(name, text(name, value)) for name, value in zip(names, values, strict=True)]

    @request
    def nearest(self, row: int) -> Future[np.ndarray]:
        return background(nearest_rows, self._state.source.cache.data, row, _PINNED_NEIGHBORS)

    @request
    def find(self, typed: str) -> Future[dict[str, Any]]:
        """A bit for each row that matches, and the names of the columns in which they do."""
        columns, color = self._state.columns, self._state.color

        def find() -> dict[str, Any]:
            searched = [*self._described(columns), *map(columns.remember, self._unshown), color]
            found, names = np.zeros(self._state.n_rows, bool), []
            for name, column in {each.name: each for each in searched if each is not None}.items():
                if (rows := matches(column, typed)).any():
                    found |= rows
                    names.append(name)
            return {"bits": np.packbits(found, bitorder="little"), "columns": names}

        return background(find)

    def _share(self) -> None:
        columns = self._state.columns
        described = self._described(columns) if self._is_quick else self._labelled(columns)
        if described == self._shared:  # megabytes need not go again for a column that hover does not show
            return
        self._shared, carried, room = described, [], _CARRIED_BYTES
        for column in described:
            if (size := _size(column)) <= room:
                carried.append(cells(column))
                room -= size
        is_all = self._is_quick or not (self._names or self._has_index)
        is_all &= len(carried) == len(described)
        shared = {"columns": carried, "complete": is_all, "unshown": bool(self._unshown)}
        self._store.put("cells", shared | {"labelled": sorted(columns.labelled)})

    def _described(self, columns: Columns) -> list[Column]:
        described = [columns.given.get(column.name, column) for column in self._index]
        described += [columns.remember(name) for name in self._names]
        self._is_read = True
        return described + [column for column in self._labelled(columns) if column not in described]

    @staticmethod
    def _labelled(columns: Columns) -> list[Column]:
        return [columns.labelled[name] for name in sorted(columns.labelled)]

    @functools.cached_property
    def _index(self) -> list[Column]:
        if not self._has_index:
            return []
        index = self._state.table.index
        return [Column.of(index, index.name or "index")]


def matches(column: Column, typed: str) -> np.ndarray:
    """The rows whose text contains `typed` in any case, or whose number it is. The views agree."""
    found, typed = cells(column), typed.lower()
    if "labels" in found:
        return np.array([*(typed in label.lower() for label in found["labels"]), False])[found["codes"]]
    try:
        return found["numbers"] == float(typed)
    except ValueError:
        return np.zeros(len(column), bool)


def _unasked_names(table: Table) -> list[str]:
    others = sorted(table.other_names, key=lambda name: name != "obs_names")[:_MOST_UNASKED]
    are_few = table.matrix_names and len(table.feature_names) <= _MOST_UNASKED
    return others + (table.feature_names if are_few else [])


def _has_index(table: Table, rows: np.ndarray | None) -> bool:
    """Whether the rows have labels that say more than their numbers."""
    if (index := table.index) is None or "obs_names" in table.other_names:
        return False
    numbers = np.arange(len(index)) if rows is None else rows
    return index.name is not None or index.dtype.kind != "i" or not np.array_equal(index, numbers)


def _size(column: Column) -> int:
    if column.categories is None:
        return len(column) * (28 if column.shown_numbers is None else 8)  # those others go as text
    return sum(map(len, column.categories)) + len(column) * (1 if len(column.categories) < 256 else 4)
