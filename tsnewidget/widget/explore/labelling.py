"""Naming the selection, and renaming, merging and undoing, for Python and for the views alike."""

from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.column import GROWING, is_missing
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.tables.table import counted, listed
from tsnewidget.state import MapState
from tsnewidget.state.labels import renamed, with_class
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.explore.computed import classes_judged

_DEFAULT_COLUMN = "label"
_MOST_OFFERED = 200


class Labelling:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store, self._labels = state, store, state.labels
        self._share()
        self._labels.follow(self._share)
        state.on_change("color", self._share)

    @request
    def label(self, name: Any, column: str | None = None) -> None:
        selection, rows = self._state.view.selection, self._state.origin.rows
        if not len(selection):
            raise ValueError("No rows are selected. Select some first, with the lasso or w.selection = rows.")
        name, whole = _class_name(name), self._whole(column)
        what = counted(len(selection), "row")
        description = f"unlabelling {what}" if name is None else f"labelling {what} “{name}”"
        self._edit(
            description, whole, with_class(whole, selection if rows is None else rows[selection], name)
        )

    @request
    def rename_label(self, old: Any, new: Any, column: str | None = None) -> None:
        new, whole = _class_name(new), self._whole(column)
        olds = [label(each) for each in ([old] if np.isscalar(old) else old)]
        classes, edited = whole.categories or [], whole
        # A cell that has renamed them once may run again.
        is_done = new in classes and whole.name in self._labels.columns
        if (unknown := [each for each in olds if each not in classes]) and not is_done:
            raise ValueError(f"{whole.name!r} has no class {unknown[0]!r}. It has {listed(classes)}.")
        for each in dict.fromkeys(olds):
            edited = renamed(edited, each, new) if each in classes else edited
        what = ", ".join(f"“{each}”" for each in olds)
        self._edit(f"removing {what}" if new is None else f"renaming {what} to “{new}”", whole, edited)

    @request
    def undo_label(self) -> None:
        self._labels.undo()

    def drop_labels(self, column: str | None = None) -> None:
        if (name := self._column_name(column)) not in self._labels.columns:
            raise ValueError(f"No labels were made in {name!r}, only in: {listed([*self._labels.columns])}.")
        self._labels.edit(f"dropping “{name}”", {name: None})

    @request
    def label_choices(self, column: str) -> dict[str, list[str]]:
        """For the name box to offer: the classes that the column has, and other columns of classes."""
        color = self._state.color
        columns = [*self._labels.columns, *([color.name] if color is not None and color.categories else [])]
        classes = self._whole(column).categories or []
        return {"classes": classes[:_MOST_OFFERED], "columns": list(dict.fromkeys(columns))}

    def exported(self) -> dict[str, Any]:
        return {"labelling": None}

    def _edit(self, description: str, old: Column, new: Column) -> None:
        is_own = old.name in self._labels.columns
        if not is_own:
            self._labels.sources[old.name] = (old,)
        if not is_own or old.categories != new.categories or not np.array_equal(old.codes, new.codes):  # type: ignore[arg-type]
            self._labels.edit(description, {new.name: new})
        if classes_judged(self._state.view.color) != new.name:  # which shows the edit in its own way
            self._state.update(color=new.name)

    def _column_name(self, given: Any) -> str:
        if given is None:
            shown, columns = self._state.view.color, self._labels.columns
            shown = shown if shown in columns else classes_judged(shown)
            return shown or next(reversed(columns), _DEFAULT_COLUMN)
        if not (isinstance(given, str) and given.strip()):
            raise ValueError(f"column={given!r} must be a column's name, such as 'cell_type'.")
        return given

    def _whole(self, given: Any) -> Column:
        """The column to edit, for all rows of X."""
        name = self._column_name(given)
        if name in self._labels.columns:
            return self._labels.columns[name]
        column = _for_all_rows(self._state, name)
        if column.numbers is not None and not column.missing.all():
            raise ValueError(f"{name!r} holds numbers, and no classes. Label in another column.")
        return column if column.numbers is None else _empty(name, len(column))

    def _share(self) -> None:
        labels = self._labels
        shared: dict[str, Any] = {
            "column": self._column_name(None),
            "columns": [*labels.columns],
            "undo": labels.last_edit,
        }
        shared |= {"unsaved": labels.unsaved, "failure": labels.failure}
        shared["file"] = labels.file and labels.file.path.name
        if shared != self._store.values.get("labelling"):
            self._store.put("labelling", shared)


def _class_name(given: Any) -> str | None:
    if is_missing(given):
        return None
    if not (np.isscalar(given) and label(given).strip()):
        raise ValueError(f"A class needs a name, such as 'B cells', or None for no class, but got {given!r}.")
    return label(given)


def _for_all_rows(state: MapState, name: str) -> Column:
    """From the widest map that has it."""
    if state.parent is not None and name in state.parent.columns.names:
        return _for_all_rows(state.parent, name)
    whole, rows = _empty(name, state.origin.table.n_rows), state.origin.rows
    if name not in state.columns.names:
        return whole
    if (column := state.columns[name]).codes is None or rows is None:
        return column
    codes = np.array(whole.codes)
    codes[rows] = column.codes
    return Column(name, column.categories, codes, taken_ranks=column.ranks, taken_n_ranks=column.n_ranks)


def _empty(name: str, n_rows: int) -> Column:
    return Column(name, [], np.full(n_rows, -1, np.int32), taken_n_ranks=GROWING)
