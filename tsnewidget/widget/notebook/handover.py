"""Labels outlive their widget in a notebook.

The next widget of the same rows carries on with them, and any other that has some of their rows' names is
offered them. A cell that runs again first takes back the edits that it made itself.
"""

import contextlib
import weakref
from typing import Any, NamedTuple

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import row_names
from tsnewidget.io import saving
from tsnewidget.state import MapState
from tsnewidget.state.label_columns import differing
from tsnewidget.state.labels import Labelled, Labels
from tsnewidget.widget.notebook.cell_lifecycle import (
    after_cell,
    cell_begins,
    in_notebook,
    next_place,
    running_cell,
)


class _Place(NamedTuple):
    cell: str | None
    #: How many maps that cell had made before.
    number: int


#: Where the widget of each was made.
_places: weakref.WeakKeyDictionary[Labels, _Place] = weakref.WeakKeyDictionary()
#: Those that await a widget, the latest last, with their rows' names. They hold none of the data.
_left: dict[Labels, Any] = {}
#: The run of a cell that last edited each, or took its edits back.
_runs: weakref.WeakKeyDictionary[Labels, Any] = weakref.WeakKeyDictionary()


def leave_labels(state: MapState) -> None:
    """Its widget is closing, or its cell is running again."""
    labels = state.labels
    if labels in _places and state.origin.rows is None and (labels.columns or labels.file):
        labels.fingerprints.add(state.fingerprint)
        _left.pop(labels, None)
        _left[labels] = row_names(state.table.index)


def receive_labels(state: MapState) -> None:
    """It is new. If a cell makes several maps of the same rows, each gets what its predecessor left."""
    if in_notebook():
        _receive(state, _Place(*next_place()))


def switch_labels(old: MapState, new: MapState) -> None:
    """A widget turns to other rows, perhaps for good, or back to rows that it has shown before."""
    leave_labels(old)
    if old.labels in _places:
        _receive(new, _places[old.labels])


def editing_cell(labels: Labels) -> str | None:
    """The cell to which an edit that is made now belongs."""
    cell, run = running_cell()
    if cell and labels.has_edits_of(cell):
        _rerun(labels)
    if cell:
        _runs[labels] = run
    return cell


def _receive(state: MapState, place: _Place) -> None:
    fitting = [labels for labels in _left if _may_take(state, place, labels)]
    if labels := max(reversed(fitting), key=lambda each: _places[each] == place, default=None):
        del _left[labels]
        if _places[labels] != place or not place.cell:  # nothing says that this widget is meant for its file
            labels.files = []
        state.labels.files = []
        state.share_labels(labels)
        _rerun(labels)
        for file in labels.files:
            file.refresh()
        for name in labels.columns:
            labels.give_way(state.original_column(name))
        if state.color is None:
            state.show_labels()
    _places[state.labels] = place
    # A later map of this cell may yet take them.
    after_cell(lambda: _offer(state))


def _may_take(state: MapState, place: _Place, labels: Labels) -> bool:
    """A widget from `load` shows its file, and so goes on only from a predecessor that had the same."""
    was, file = _places[labels], state.labels.file
    if (place.cell and was.cell == place.cell and was.number > place.number) or labels.n_rows != state.n_rows:
        return False
    if file:
        saving.flush()
        return bool(was == place and place.cell and labels.file and labels.file.is_same(file))
    return state.fingerprint in labels.fingerprints and bool(labels.columns or was == place)


def _offer(state: MapState) -> None:
    state.labels.offer = None
    for labels, names in reversed([each for each in _left.items() if each[0].columns]):
        earlier = Labelled(labels.columns, labels.fingerprints, names)
        with contextlib.suppress(ValueError):  # which says that the rows cannot be matched
            _, columns = earlier.on([state.fingerprint], row_names(state.table.index))
            if any(_is_news(column, state.labels.columns.get(column.name)) for column in columns):
                state.labels.offer = earlier
                break
    state.labels.tell()


def _is_news(earlier: Column, own: Column | None) -> bool:
    return bool((~earlier.missing & (own is None or differing(earlier, own))).any())


def _rerun(labels: Labels) -> None:
    """Once for each run of a cell."""
    cell, run = running_cell()
    if cell and _runs.get(labels) is not run:
        _runs[labels] = run
        labels.begin_rerun(cell)
        after_cell(labels.end_rerun)


def _take_back(cell: str) -> None:
    """Labels that await a widget stay whole until they have one: the cell may have turned to other data."""
    for labels in list(_places):
        if labels not in _left and labels.has_edits_of(cell):
            _rerun(labels)


cell_begins.connect(_take_back)
