"""Labels outlive their widget in a notebook.

The next widget of the same rows carries on with them, and any other that has some of their rows' names is
offered them. A cell that runs again first takes back the edits that it made itself.
"""

import contextlib
import dataclasses
import weakref
from collections.abc import Iterator
from typing import Any

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import row_names
from tsnewidget.state import MapState
from tsnewidget.state.labels.columns import differing
from tsnewidget.state.labels.owner import Labelled, Labels
from tsnewidget.widget.notebook.cell_lifecycle import (
    after_cell,
    cell_begins,
    in_notebook,
    next_place,
    running_cell,
)


@dataclasses.dataclass
class _Record:
    #: The cell that made their widget, and how many maps it had made before.
    place: tuple[str | None, int]
    #: The run of a cell that last edited them, and what they were before it took its edits back.
    run: Any = None
    before: dict[str, Column] | None = None


_records: weakref.WeakKeyDictionary[Labels, _Record] = weakref.WeakKeyDictionary()
#: Those that await a widget, the latest last, with their rows' names. They hold none of the data.
_left: dict[Labels, Any] = {}


def leave_labels(state: MapState) -> None:
    """Its widget is closing, or its cell is running again."""
    labels = state.labels
    if labels in _records and state.origin.rows is None and (labels.columns or labels.file):
        labels.fingerprints.add(state.fingerprint)
        _left.pop(labels, None)
        _left[labels] = row_names(state.table.index)


def receive_labels(state: MapState) -> None:
    """It is new. If a cell makes several maps of the same rows, each gets what its predecessor left."""
    if in_notebook():
        _receive(state, next_place())


def switch_labels(old: MapState, new: MapState) -> None:
    """A widget turns to other rows, perhaps for good, or back to rows that it has shown before."""
    leave_labels(old)
    if new.labels in _left:
        del _left[new.labels]
    elif old.labels in _records:
        _receive(new, _records[old.labels].place)


def editing_cell(labels: Labels) -> str | None:
    """The cell to which an edit that is made now belongs."""
    cell, run = running_cell()
    if cell and labels in _records:
        if _has_edits_of(cell, labels):
            _take_back(labels)
        if _records[labels].run is not run:
            _records[labels].run, _records[labels].before = run, None
    return cell


def before_this_run(labels: Labels) -> dict[str, Column] | None:
    """The columns as they were, if the running cell has taken edits back."""
    record = _records.get(labels)
    return record.before if record and record.run is running_cell().token else None


def _receive(state: MapState, place: tuple[str | None, int]) -> None:
    loaded = state.labels.file
    if labels := next(_fitting(state, place), None):
        del _left[labels]
        state.labels.files = []
        state.share_labels(labels)
        if not (place[0] and _records[labels].place == place):  # nothing says that it is meant for that file
            labels.files = []
        for file in labels.files:
            file.refresh()
        _take_back(labels)
        for name in () if loaded else labels.columns:
            labels.give_way(state.original_column(name))
        if state.color is None:
            state.show_labels()
    _records.setdefault(state.labels, _Record(place)).place = place
    after_cell(lambda: _offer(state))  # a later map of this cell may yet take them


def _fitting(state: MapState, place: tuple[str | None, int]) -> Iterator[Labels]:
    """Those that it may take, its predecessor's first. A widget from `load` takes only its own file's."""
    (cell, number), loaded = place, state.labels.file
    candidates = sorted(_left, key=lambda each: _records[each].place == place)
    for labels in reversed(candidates):
        was, file = _records[labels].place, labels.file
        if loaded:
            fits = (
                cell and was == place and file and (file.path, file.lineage) == (loaded.path, loaded.lineage)
            )
        else:
            is_of_later_map = cell and was[0] == cell and was[1] > number
            fits = (labels.columns or was == place) and not is_of_later_map
        if fits and not state.fingerprints.isdisjoint(labels.fingerprints):
            yield labels


def _offer(state: MapState) -> None:
    own, state.labels.offer = state.labels.columns, None
    for labels, names in reversed([each for each in _left.items() if each[0].columns]):
        earlier = Labelled(labels.columns, labels.fingerprints, names)
        with contextlib.suppress(ValueError):  # which says that the rows cannot be matched
            _, columns = earlier.on([state.fingerprint], row_names(state.table.index))
            if any(
                (~new.missing & (new.name not in own or differing(new, own[new.name]))).any()
                for new in columns
            ):
                state.labels.offer = earlier
                break
    state.labels.tell()


def _has_edits_of(cell: str, labels: Labels) -> bool:
    return any(edit.cell == cell and edit.name for edit in labels.log.edits)


def _take_back(labels: Labels) -> None:
    """Once for each run of a cell. Their file waits until it has ended, since it may name another."""
    (cell, run), record, file = running_cell(), _records[labels], labels.file
    if not cell or record.run is run:
        return
    record.run, record.before = run, labels.columns
    labels.let_go(None)
    labels.take_back(cell)
    log = labels.log

    def resume() -> None:
        if file and not labels.file:
            labels.send_to(file)
            labels.tell() if labels.log is log else labels.publish()

    after_cell(resume)


def _begin(cell: str) -> None:
    """Labels that await a widget stay whole until they have one: the cell may have turned to other data."""
    for labels in list(_records):
        if labels not in _left and _has_edits_of(cell, labels):
            _take_back(labels)


cell_begins.connect(_begin)
