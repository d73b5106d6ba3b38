"""What hover says of a row, and what search looks through."""

import functools
from concurrent.futures import Future
from typing import Any

import narwhals as nw
import numpy as np

from tsnewidget.inputs import Column, Table
from tsnewidget.inputs.arrays import as_dense
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.coloring import Coloring, cells
from tsnewidget.widget.exploring.background import background
from tsnewidget.widget.transport import request

#: Columns travel with the widget up to this size in all, so that hover needs no kernel.
_CARRIED_BYTES = 8 << 20
#: Without `hover`, at most this many other columns are shown, and the features if they are no more.
_MOST_UNASKED = 8
_MOST_LISTED = 100
#: Above this many values, reading those columns would hold up the widget's call.
_MOST_READ_AT_ONCE = 500_000

#: For each of some rows, the name and the text of each column.
Texts = list[list[tuple[str, str]]]


class Descriptions(Coloring):
    _cells = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        table = self._table
        self._described = functools.cache(lambda: table.hover or _unasked_columns(table))
        is_quick = table.hover or table.n_rows * (len(_unasked_names(table)) or 1) <= _MOST_READ_AT_ONCE
        carried, room = [], _CARRIED_BYTES
        for column in self._described() if is_quick else []:
            if (size := _size(column)) <= room:
                carried.append(cells(column))
                room -= size
        wanted = len(self._described()) if is_quick else len(_unasked_names(table)) + _has_index(table)
        self._cells = {"columns": carried, "complete": len(carried) == wanted}

    def _exported(self) -> dict[str, Any]:
        # A file gets passed on, so it holds no column that its author did not name.
        columns = [cells(column) for column in self._table.hover]
        return super()._exported() | {"cells": {"columns": columns, "complete": True}}

    @request
    def _describe(self, rows: list[int]) -> Texts | Future[Texts]:
        described = self._described

        def describe() -> Texts:
            return [[(column.name, column.text(row)) for column in described()] for row in rows]

        # Only reading the columns is slow, and hover must not queue behind other readings.
        return describe() if described.cache_info().currsize else background(describe)

    @request
    def _features_of(self, row: int) -> list[tuple[str, str]]:
        """The row's features, if they have names and are few enough to read."""
        names = self._table.matrix_names
        if not names or len(names) > _MOST_LISTED:
            return []
        values = Column("", numbers=as_dense(self._table.matrix[row : row + 1])[0].astype(np.float64))
        return [(name, values.text(place)) for place, name in enumerate(names)]

    @request
    def _find(self, typed: str) -> Future[np.ndarray]:
        """A bit for each row that matches."""
        described, color, n_rows = self._described, self._color_column, self._table.n_rows

        def find() -> np.ndarray:
            found = np.zeros(n_rows, bool)
            for column in [*described(), *([] if color is None else [color])]:
                found |= matches(column, typed)
            return np.packbits(found, bitorder="little")

        return background(find)


def matches(column: Column, typed: str) -> np.ndarray:
    """The rows whose text contains `typed` in any case, or whose number it is. js/explore/cells.js agrees."""
    found, typed = cells(column), typed.lower()
    if "labels" in found:
        return np.array([*(typed in label.lower() for label in found["labels"]), False])[found["codes"]]
    try:
        return found["numbers"] == float(typed)
    except ValueError:
        return np.zeros(len(column), bool)


def other_names(table: Table) -> list[str]:
    """The columns that are no features: a frame's texts and labels, or `obs`."""
    features = set(table.feature_names)
    return [name for name in table.names if name not in features]


def _unasked_names(table: Table) -> list[str]:
    others = sorted(other_names(table), key=lambda name: name != "obs_names")[:_MOST_UNASKED]
    are_few = table.matrix_names and len(table.feature_names) <= _MOST_UNASKED
    return others + (table.feature_names if are_few else [])


def _has_index(table: Table) -> bool:
    """Whether the rows have labels of their own. Unnamed integers are only what filtering left."""
    index = getattr(table.source, "index", None)
    return nw.dependencies.is_pandas_index(index) and (index.name is not None or index.dtype.kind != "i")


def _unasked_columns(table: Table) -> list[Column]:
    columns = [table.column(name) for name in _unasked_names(table)]
    if _has_index(table):
        index = table.source.index
        columns.insert(0, Column.of(index.to_flat_index(), index.name or "index"))
    return columns


def _size(column: Column) -> int:
    if column.categories is None:
        return 8 * len(column)
    return sum(map(len, column.categories)) + len(column) * (1 if len(column.categories) < 256 else 4)
