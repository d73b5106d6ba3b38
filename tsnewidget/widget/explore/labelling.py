"""Naming the selection, and renaming, merging and undoing, for Python and for the views alike."""

import dataclasses
import os
from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.inputs.columns.column import is_missing
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.fingerprint import Fingerprint, row_names
from tsnewidget.inputs.tables.table import counted, listed
from tsnewidget.io import saving
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.state.labels.columns import digest, empty
from tsnewidget.state.labels.edits import Edit
from tsnewidget.state.labels.owner import RERUN, Labelled
from tsnewidget.state.labels.repeats import columns_last_time
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.explore.computed import classes_judged
from tsnewidget.widget.notebook.cell_lifecycle import CellRun, running_cell
from tsnewidget.widget.notebook.handover import before_this_run, editing_cell

_DEFAULT_COLUMN = "label"
_MOST_OFFERED = 200
_NO_COLUMN = empty("", 0)


class Labelling:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store, self._labels = state, store, state.labels
        self._colored_by: CellRun | None = None
        self.note_selection()
        self._share()
        self._labels.follow(self._share)
        store.in_page["labelling"] = lambda: None
        state.on_change({"color"}, self._share)
        state.on_change({"selection"}, self.note_selection)

    def note_selection(self) -> None:
        """It has been set, if only to the rows that it had."""
        self._selected_by_hand = running_cell().cell is None

    def note_color(self) -> None:
        """Code has assigned it."""
        self._colored_by = running_cell()

    def editing_cell(self) -> str | None:
        """No cell can make a lasso again, so an edit of one is by hand wherever it is done."""
        is_lasso = self._selected_by_hand and len(self._state.view.selection)
        return None if is_lasso else editing_cell(self._labels)

    @request
    def label(self, name: Any, column: str | None = None) -> None:
        selection, rows = self._state.view.selection, self._state.origin.rows
        if not len(selection):
            raise ValueError("No rows are selected. Select some first, with the lasso or w.selection = rows.")
        cell = self.editing_cell()
        kind = np.asarray(name).dtype if isinstance(name, int | np.integer | np.bool_) else None
        name, what = _class_name(name), counted(len(selection), "row")
        rows = selection if rows is None else rows[selection]
        description = f"unlabelling {what}" if name is None else f"labelling {what} “{name}”"
        edit = Edit(_NO_COLUMN, lambda draft: draft.label(rows, name, kind), cell)
        self._edit(description, self._in_column(edit.signed(name, rows=rows.tobytes()), column))

    @request
    def rename_label(self, old: Any, new: Any, column: str | None = None) -> None:
        cell, new = editing_cell(self._labels), _class_name(new)
        olds = list(dict.fromkeys(map(label, [old] if np.isscalar(old) else old)))
        what = ", ".join(f"“{each}”" for each in olds) if len(olds) < 5 else f"{len(olds):,} classes"
        edit = self._in_column(Edit.renaming(_NO_COLUMN, olds, new, cell), column)
        self._edit(f"removing {what}" if new is None else f"renaming {what} to “{new}”", edit)

    @request
    def undo_label(self) -> None:
        if before_this_run(self._labels) is not None and self._labels.last_edit == RERUN:
            self._labels.undo()  # a step that the caller has not seen
        self._labels.undo()

    def drop_labels(self, column: str | None = None) -> None:
        cell, name = editing_cell(self._labels), self._column_name(column)
        source = self._labels.source(self._state.original_column(name))
        self._labels.edit(f"dropping “{name}”", Edit(source, None, cell).signed())

    def take_labels(self, source: MapState | str | os.PathLike[str]) -> None:
        cell = editing_cell(self._labels)
        if isinstance(source, str | os.PathLike):
            return self._take(saving.labels_in(source), cell)
        if not isinstance(source, MapState):
            raise TypeError(
                f"take_labels takes a TSNEWidget or a saved map's path, but got {type(source).__name__}."
            )
        if source.labels is self._labels:  # a cell that runs again names this widget's predecessor
            source = source.whole
            columns = before_this_run(self._labels) or self._labels.columns
        else:
            columns = source.columns.labelled
        viewed = [] if source.source.has_data else [Fingerprint.of(source.source.current().layout)]
        self._take(Labelled(columns, {*source.fingerprints, *viewed}, row_names(source.table.index)), cell)

    @request
    def answer_offer(self, accepts: bool) -> None:
        if accepts and self._labels.offer:
            self._take(self._labels.offer, None)
        self._labels.offer = None
        self._labels.tell()

    @request
    def check_file(self) -> Future[None] | None:
        """Another process may have labelled it, or saved over it."""
        return background(file.refresh) if (file := self._labels.file) else None

    @request
    def label_choices(self, column: str) -> dict[str, list[str]]:
        """For the name box to offer: the classes that the column has, and other columns of classes."""
        color = self._state.color
        columns = [*self._labels.columns, *([color.name] if color is not None and color.categories else [])]
        name = self._column_name(column)
        classes = (self._labels.columns.get(name) or self._state.original_column(name)).categories or []
        return {"classes": classes[:_MOST_OFFERED], "columns": list(dict.fromkeys(columns))}

    def _edit(self, description: str, *edits: Edit) -> None:
        self._labels.edit(description, *edits)
        name = edits[-1].name
        # Its disagreement shows the edit in its own way.
        if name in self._labels.columns and classes_judged(self._state.view.color) != name:
            self._state.update(color=name)

    def _take(self, earlier: Labelled, cell: str | None) -> None:
        """A row that has no label there keeps one that was made here."""
        if not earlier.columns:
            raise ValueError("There are no labels to take: none were made there.")
        whole, labels = self._state.whole, self._labels
        given = [Fingerprint.of(whole.source.current().layout)] if whole.source.shows_given else []
        is_known, columns = earlier.on({*whole.fingerprints, *given}, row_names(whole.table.index))
        edits = []
        for column in columns:
            rows = np.flatnonzero(~column.missing if column.name in labels.columns else is_known)
            source = labels.source(whole.original_column(column.name))
            edits.append(Edit.overlay(source, column, rows, cell=cell).signed(digest(column)))
        labels.offer = None
        self._edit(f"taking the labels in {listed(list(earlier.columns))}", *edits)

    def _column_name(self, given: Any) -> str:
        if given is None:
            shown, columns = self._state.view.color, self._labels.columns
            shown = shown if shown in columns else classes_judged(shown)
            return shown or next(reversed(columns), _DEFAULT_COLUMN)
        if not (isinstance(given, str) and given.strip()):
            raise ValueError(f"column={given!r} must be a column's name, such as 'cell_type'.")
        return given

    def _in_column(self, edit: Edit, given: Any) -> Edit:
        """With what the edits of that column start from, for all rows of X."""
        name = self._column_name(given)
        if given is None:
            earlier = columns_last_time(self._labels.log, edit, self._colored_by == running_cell())
            name = earlier[0] if earlier and name not in earlier else name
        column = self._labels.source(self._state.original_column(name))
        if name not in self._labels.columns and column.numbers is not None and not column.missing.all():
            raise ValueError(f"{name!r} holds numbers, and no classes. Label in another column.")
        return dataclasses.replace(edit, source=column)

    def _share(self) -> None:
        labels = self._labels
        shared: dict[str, Any] = {
            "column": self._column_name(None),
            "columns": [*labels.columns],
            "undo": labels.last_edit,
            "unsaved": labels.unsaved,
            "failure": next((file.failure for file in labels.files if file.failure), None),
            "file": labels.file and labels.file.path.name,
            "offer": labels.offer and [*labels.offer.columns],
        }
        if shared != self._store.values.get("labelling"):
            self._store.put("labelling", shared)


def _class_name(given: Any) -> str | None:
    if is_missing(given):
        return None
    if not (np.isscalar(given) and label(given).strip()):
        raise ValueError(f"A class needs a name, such as 'B cells', or None for no class, but got {given!r}.")
    return label(given)
