"""The owner of the user's labels: their log, the way back through it, and who hears of a change."""

import dataclasses
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import Fingerprint, matching_rows
from tsnewidget.inputs.tables.table import listed
from tsnewidget.state.labels.columns import digest, empty
from tsnewidget.state.labels.edits import Edit, Edits, Log
from tsnewidget.state.labels.repeats import with_repeated
from tsnewidget.state.view_state import same

_MOST_UNDONE = 100
RERUN = "running the cell again"


class Labelled(NamedTuple):
    """Labels apart from their map, with what tells which rows they are of."""

    columns: dict[str, Column]
    fingerprints: Collection[Fingerprint]
    #: As `row_names` gives them.
    names: Any

    def on(self, fingerprints: Collection[Fingerprint], names: Any) -> tuple[np.ndarray, list[Column]]:
        """Which of those rows are among these, and the labels for all of them."""
        if shared := set(fingerprints) & set(self.fingerprints):
            return np.ones(shared.pop().n_rows, bool), list(self.columns.values())
        if names is None or self.names is None:
            raise ValueError(
                "These labels are of other rows, or of the same in another order, and there are no names to "
                "match them by. Give both an index of names, such as barcodes. Numbers are no names."
            )
        if not (is_known := (rows := matching_rows(self.names, names)) >= 0).any():
            raise ValueError(
                f"These labels are of rows such as {self.names[0]!r}, and none of those is in this map, "
                f"which has {listed(list(names[:3]))}."
            )
        columns = [
            dataclasses.replace(each, codes=np.where(is_known, np.asarray(each.codes)[rows], -1))
            for each in self.columns.values()
        ]
        return is_known, columns


class File(Protocol):
    """A saved map, to which edits go."""

    path: Path
    #: Those that it holds; None for all.
    rows: np.ndarray | None
    #: The `Labels.columns` that it has.
    holds: dict[str, Column] | None
    #: Why the labels are not in it, if they are not.
    failure: str | None
    #: It tells this file from another that was saved over it.
    lineage: str

    def update(self) -> None: ...

    def refresh(self) -> None: ...


class Labels:
    """Those of all rows of X. Every map of these rows, or of some of them, holds the same object."""

    def __init__(self) -> None:
        self.log = Log()
        #: For each column, digests of the caller's column that it began as, and then of each content since.
        self.past: defaultdict[str, list[str]] = defaultdict(list)
        #: Those that these rows have had, under any choice of features.
        self.fingerprints: set[Fingerprint] = set()
        #: The one last named for all rows, and for each submap's.
        self.files: list[File] = []
        #: Earlier labels that the view offers to take.
        self.offer: Labelled | None = None
        #: The caller's columns that edits start from.
        self.sources: dict[str, Column] = {}
        #: For the log and the past. Followers are never told under it.
        self.lock = threading.RLock()
        self._undo: deque[tuple[str, Edits]] = deque(maxlen=_MOST_UNDONE)
        self._followers: list[weakref.WeakMethod[Callable[[], None]]] = []

    @property
    def columns(self) -> dict[str, Column]:
        """An edit makes a new dict, so any thread may read it."""
        return self.log.columns

    @property
    def file(self) -> File | None:
        """The one that holds all rows."""
        return next((file for file in self.files if file.rows is None), None)

    @property
    def unsaved(self) -> bool:
        file = self.file
        return bool(self.columns) and not (file and file.holds == self.columns and not file.failure)

    @property
    def last_edit(self) -> str | None:
        """What `undo` would take back."""
        return self._undo[-1][0] if self._undo else None

    def source(self, original: Column) -> Column:
        """What edits of the caller's column start from. Labels that were written back to it are not that."""
        name, past = original.name, self.past[original.name]
        if name not in self.columns and (content := digest(original)) not in past[1:]:
            self.sources[name], self.past[name] = original, past if past[:1] == [content] else [content]
        return self.sources.get(name, original)

    def edit(self, description: str, *edits: Edit) -> None:
        """As one step."""
        with self.lock:
            log = self.log
            for edit in edits:
                log = with_repeated(log, edit) or log.with_edit(edit)
            self._step_to(log, description)
        self.publish()

    def undo(self) -> None:
        with self.lock:
            if not self._undo:
                raise ValueError("There is no change of labels to undo.")
            self._go_to(self.log.of(self._undo.pop()[1]))
        self.publish()

    def take_back(self, cell: str) -> None:
        """Its edits, as a step that goes to no file: the cell may fail, or turn to another map."""
        with self.lock:
            self._step_to(self.log.without(cell), RERUN)
        self.tell()

    def take_in(self, edits: Edits) -> None:
        """Those of a file. They are not this widget's to undo."""
        with self.lock:
            self._undo = deque(((step, each + edits) for step, each in self._undo), _MOST_UNDONE)
            self._go_to(self.log.of(self.log.edits + edits))

    def give_way(self, original: Column) -> None:
        """Labels never hide a column of the caller's that they have not seen."""
        if original.missing.all() or digest(original) in self.past[name := original.name]:
            return
        with self.lock:
            others = (edit for edit in self.log.edits if edit.name != name)
            self._go_to(self.log.of((*others, Edit.aside(self.columns[name], self.columns))))
            self._undo.clear()
        self.publish()

    def send_to(self, file: File) -> None:
        """From now on, in place of the file that has the same path or the same rows."""
        self.let_go(file.rows)
        self.files = [*(each for each in self.files if each.path != file.path), file]

    def let_go(self, rows: np.ndarray | None) -> None:
        """Later edits do not go to the file of these rows."""
        self.files = [each for each in self.files if not same(each.rows, rows)]

    def follow(self, method: Callable[[], None]) -> None:
        """Call it whenever anything here changes, for as long as its object lives."""
        self._followers = [*(each for each in self._followers if each()), weakref.WeakMethod(method)]

    def tell(self) -> None:
        for follower in self._followers:
            if method := follower():
                method()

    def publish(self) -> None:
        self.tell()
        for file in self.files:
            file.update()

    def _step_to(self, log: Log, description: str) -> None:
        if log.columns != self.columns:
            self._undo.append((description, self.log.edits))
        self._go_to(log)

    def _go_to(self, log: Log) -> None:
        for name, column in log.columns.items():
            if column is not self.columns.get(name):
                past = self.past[name] or [digest(empty(name, len(column)))]
                self.past[name] = list(dict.fromkeys([*past, digest(column)]))
        self.log = log
