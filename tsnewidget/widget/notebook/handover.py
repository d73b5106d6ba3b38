"""Labels outlive their widget in a notebook: the next widget of the same rows carries on with them."""

import dataclasses
import hashlib
import itertools
import weakref
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.inputs import Column, Table
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.io import saving
from tsnewidget.state import MapState
from tsnewidget.state.columns import same_values
from tsnewidget.state.labels import Labels
from tsnewidget.widget.notebook.cell_lifecycle import after_cell, in_notebook, next_place

_COLUMNS_TRIED, _MOST_MARKS, _SAMPLE = 8, 3, 1000


class _Rows(NamedTuple):
    fingerprint: Fingerprint
    #: Digests of columns that tell the rows apart. Rows with no names keep these under other features.
    marks: set[bytes]

    @classmethod
    def of(cls, state: MapState) -> "_Rows":
        marks = () if state.fingerprint.names else itertools.islice(_marks(state.table), _MOST_MARKS)
        return cls(state.fingerprint, set(marks))

    def are(self, other: "_Rows") -> bool:
        return self.fingerprint.same_rows(other.fingerprint) or bool(self.marks & other.marks)


#: Labels that await a widget, the latest last. They hold none of the data.
_left: dict[Labels, list[_Rows]] = {}
#: The cell in which each was begun, and how many maps that cell had made before.
_places: weakref.WeakKeyDictionary[Labels, tuple[str | None, int]] = weakref.WeakKeyDictionary()
#: The version that was handed on, which need not be left again.
_handed: weakref.WeakKeyDictionary[Labels, int] = weakref.WeakKeyDictionary()


def leave_labels(state: MapState) -> None:
    """Its widget is closing, or its cell is running again."""
    labels = state.labels
    is_whole = labels in _places and state.origin.rows is None
    if is_whole and (labels.columns or labels.file) and _handed.get(labels) != labels.version:
        _left[labels] = [*_left.pop(labels, []), _Rows.of(state)]


def receive_labels(state: MapState) -> None:
    """It is new. If a cell makes several maps of the same rows, each gets what its predecessor left."""
    if not in_notebook():
        return
    cell, number = _places[state.labels] = next_place()
    if not (found := _left_for(state)):
        return
    own = [labels for labels in found if _places[labels] == (cell, number)]
    free = [labels for labels in found if _places[labels][0] != cell or _places[labels][1] < number]
    if own and cell:
        # Only then, since the cell may name another file, and its edits are not meant for this one.
        after_cell(lambda: _take_file(state.labels, own[-1]))
    if offered := [labels for labels in (*free, *own) if labels.columns]:
        _take(state, offered[-1])
    elif cell:  # they are for a later map of this cell, if it still makes one
        after_cell(lambda: _take_rest(state))


def switch_labels(old: MapState, new: MapState) -> None:
    """A widget turns to other rows, perhaps for good, or back to rows that it has shown before."""
    leave_labels(old)
    if old.labels in _places:
        _places[new.labels] = _places[old.labels]
        _left.pop(new.labels, None)
        if not new.labels.columns:
            _take_rest(new)


def _take_rest(state: MapState) -> None:
    if rest := [labels for labels in _left_for(state) if labels.columns]:
        _take(state, rest[-1])


def _take_file(labels: Labels, left: Labels) -> None:
    """Edits go on to the same file, unless that would take a column out of it."""
    if not left.columns:
        _left.pop(left, None)
    if (file := left.file) and not labels.file and left.columns.keys() <= labels.columns.keys():
        saving.flush()
        left.let_go(None)
        labels.revisions |= left.revisions
        labels.send_to(file)


def _left_for(state: MapState) -> list[Labels]:
    left = {
        labels: rows for labels, rows in _left.copy().items() if rows[0].fingerprint.n_rows == state.n_rows
    }
    own = _Rows.of(state) if left else None
    return [labels for labels, rows in left.items() if own and any(map(own.are, rows))]


def _take(state: MapState, left: Labels) -> None:
    """Labels never hide a column that they have not seen: they step aside, under another name."""
    changes: dict[str, Column | None] = {}
    names, has_own = state.columns.names, bool(state.labels.columns or state.labels.file)
    for name, column in left.columns.items() if left.unsaved or not has_own else ():
        is_labelled = name in state.labels.columns
        known = () if is_labelled else (*left.sources.get(name, ()), *left.written.get(name, ()))
        if name in names and not any(same_values(state.columns[name], each) for each in (column, *known)):
            other = f"{name} (earlier)"
            while other in names or other in left.columns:
                other += "'"
            changes |= ({} if has_own else {name: None}) | {other: dataclasses.replace(column, name=other)}
        elif has_own and not is_labelled:
            changes[name] = column
    if not has_own:
        state.labels.take_over(left)
    if changes:
        state.labels.edit("taking over earlier labels", changes)
    if state.color is None and state.labels.columns:
        state.update(color=next(reversed(state.labels.columns)))
    del _left[left]
    _handed[left] = left.version


def _marks(table: Table) -> Iterator[bytes]:
    for column in itertools.islice(_candidates(table), _COLUMNS_TRIED):
        values = np.asarray(column.codes if column.numbers is None else column.numbers)
        steps = np.diff(sample := values[strided_rows(len(values), _SAMPLE)])
        # Any rows might be counted off, or fall in the same few classes.
        if len(np.unique(sample)) > len(sample) / 2 and (steps < 0).any() and (steps > 0).any():
            yield hashlib.sha256(values.tobytes() + ascii(column.categories).encode()).digest()


def _candidates(table: Table) -> Iterator[Column]:
    """Columns that are the same whichever features are chosen. Genes would be slow to read."""
    for key, matrix in table.source.obsm.items() if table.representations else ():
        if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.size:
            yield Column.of(matrix[:, 0], key)
    for name in sorted(table.other_names if table.representations else table.names):
        yield table.column(name)
