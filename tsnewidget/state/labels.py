"""The user's labels, as a log of edits to the caller's columns.

Each edit knows the notebook cell that made it. When a cell runs again, its edits are taken back and its new
ones take their place in the log, so whatever was done since, in the view or by other cells, still follows.
"""

import dataclasses
import threading
import weakref
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import Fingerprint, matching_rows
from tsnewidget.inputs.tables.table import listed
from tsnewidget.state.label_columns import Draft, differing, digest, empty
from tsnewidget.state.view_state import same

_MOST_UNDONE = 100
_RERUN = "running the cell again"


@dataclasses.dataclass(frozen=True, eq=False)
class Edit:
    #: The column that it starts from, if no edit before it has made one of that name.
    source: Column
    #: None drops the column.
    change: Callable[[Draft], None] | None
    #: The cell whose code made it: "" if that has no name, and None if it was made by hand.
    cell: str | None = None
    #: The classes that it needs.
    classes: Sequence[str] = ()
    #: Whether it stands for edits that were in a file before this notebook ran from the top.
    is_ahead: bool = False

    @classmethod
    def overlay(cls, source: Column, other: Column, rows: np.ndarray, **fields: Any) -> "Edit":
        """The `rows` get their classes in `other`."""
        exact = None if other.exact is None else np.empty(0, other.exact.dtype)
        part = dataclasses.replace(other, codes=np.asarray(other.codes)[rows], exact=exact)
        return cls(source, lambda draft: draft.overlay(rows, part), **fields)

    @classmethod
    def aside(cls, column: Column, taken: Collection[str], cell: str | None = None) -> "Edit":
        """Labels that must give way are kept under another name."""
        name = f"{column.name} (earlier)"
        while name in taken:
            name += "'"
        return cls.overlay(empty(name, len(column)), column, np.flatnonzero(~column.missing), cell=cell)


Log = tuple[Edit, ...]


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

    def update(self) -> None: ...

    def refresh(self) -> None: ...

    def is_same(self, other: Any) -> bool: ...


class Labels:
    """Those of all rows of X. Every map of these rows, or of some of them, holds the same object."""

    def __init__(self, n_rows: int) -> None:
        self.n_rows = n_rows
        #: By name, the one last edited last. An edit makes a new dict, so any thread may read it.
        self.columns: dict[str, Column] = {}
        #: Those that these rows have had, under any choice of features.
        self.fingerprints: set[Fingerprint] = set()
        #: By column, a digest of each content that it has had.
        self.versions: defaultdict[str, set[str]] = defaultdict(set)
        #: By column, digests of the caller's column that it began as.
        self.origins: dict[str, set[str]] = {}
        #: By column, the last few contents that the caller was given, and may have filtered since.
        self.written: defaultdict[str, deque[Column]] = defaultdict(lambda: deque(maxlen=4))
        #: Every name that a class has had.
        self.class_names: set[str] = set()
        #: The one last named for all rows, and for each submap's.
        self.files: list[File] = []
        #: Earlier labels that the view offers to take.
        self.offer: Labelled | None = None
        #: Gives the caller's column of a name, while a map of all rows lives.
        self.original: Callable[[], Callable[[str], Column] | None] = lambda: None
        #: While a cell runs again, the columns as they were before.
        self.before_rerun: dict[str, Column] | None = None
        self._is_write_due = False
        self._sources: dict[str, Column] = {}
        self._log: Log = ()
        self._undo: deque[tuple[str, Log]] = deque(maxlen=_MOST_UNDONE)
        self._followers: list[weakref.WeakMethod[Callable[[], None]]] = []
        #: For the log and the columns. Followers are never told under it.
        self.lock = threading.RLock()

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
        """What edits of that column start from. Labels that were written back to it are not that."""
        name = original.name
        if name not in self._sources or not (name in self.columns or self._has_been(original)):
            self._sources[name], self.origins[name] = original, {digest(original)}
        return self._sources[name]

    def follow(self, method: Callable[[], None]) -> None:
        """Call it whenever anything here changes, for as long as its object lives."""
        self._followers = [*(each for each in self._followers if each()), weakref.WeakMethod(method)]

    def tell(self) -> None:
        for follower in self._followers:
            if method := follower():
                method()

    # Editing

    def edit(self, description: str, *edits: Edit) -> None:
        """As one step."""
        with self.lock:
            before, columns = self._log, self.columns
            for edit in edits:
                self._go_to(self._with(edit))
            if self.columns != columns:
                self._undo.append((description, before))
        self._publish()

    def undo(self) -> None:
        with self.lock:
            if self.before_rerun is not None and self.last_edit == _RERUN:  # which its caller has not seen
                self._go_to(self._undo.pop()[1])
            if not self._undo:
                raise ValueError("There is no change of labels to undo.")
            self._go_to(self._undo.pop()[1])
        self._publish()

    def take_in(self, edits: Iterable[Edit]) -> None:
        """Those of a file. They are not this widget's to undo."""
        with self.lock:
            added = tuple(edits)
            self._undo = deque(((description, log + added) for description, log in self._undo), _MOST_UNDONE)
            self._go_to(self._log + added)

    # Cells

    def has_edits_of(self, cell: str) -> bool:
        return any(edit.cell == cell and edit.source.name for edit in self._log)

    def begin_rerun(self, cell: str) -> None:
        """Take its edits back, and keep their place. Files wait until it ends, as it may name another."""
        with self.lock:
            if self.before_rerun is None:
                self.before_rerun = self.columns
            if self.has_edits_of(cell):
                self._undo.append((_RERUN, self._log))
            at = next((at for at, edit in enumerate(self._log) if edit.cell == cell), 0)
            others = tuple(edit for edit in self._log if edit.cell != cell)
            self._go_to((*others[:at], Edit(empty("", 0), None, cell), *others[at:]))
        self.tell()

    def end_rerun(self) -> None:
        """Taking edits back writes nothing by itself: the cell may have failed, or turned to another map."""
        is_due, self.before_rerun, self._is_write_due = self._is_write_due, None, False
        if is_due:
            self._publish()

    def give_way(self, original: Column) -> None:
        """Labels never hide a column of the caller's that they have not seen."""
        name = original.name
        if (
            original.missing.all()
            or digest(original) == digest(self._sources[name])
            or self._has_been(original)
        ):
            return
        with self.lock:
            cells = {edit.cell for edit in self._edits_of(name, self._log)}
            aside = Edit.aside(self.columns[name], self.columns, cells.pop() if len(cells) == 1 else None)
            self._go_to((*(edit for edit in self._log if edit.source.name != name), aside))
            self._undo.clear()
            self.versions.pop(name, None)
        self._publish()

    # Files

    def send_to(self, file: File) -> None:
        """From now on, in place of the file that has the same path or the same rows."""
        self.let_go(file.rows)
        self.files = [*(each for each in self.files if each.path != file.path), file]

    def let_go(self, rows: np.ndarray | None) -> None:
        """Later edits do not go to the file of these rows."""
        self.files = [each for each in self.files if not same(each.rows, rows)]

    def _publish(self) -> None:
        self.tell()
        self._is_write_due = self.before_rerun is not None
        for file in () if self._is_write_due else self.files:
            file.update()

    # The log

    def _has_been(self, column: Column) -> bool:
        return digest(column) in self.versions[column.name]

    def _with(self, edit: Edit) -> Log:
        """The log with the edit in its cell's place, or at the end if it needs what was made since."""
        log, name = self._log, edit.source.name
        last = next(reversed(self._edits_of(name, log)), None)
        if last and last.is_ahead and edit.cell is not None:
            at = log.index(last)
            after = None if self._lack(edit, log[:at]) else self._column(name, (*log[:at], edit))
            if after is not None and self._has_been(after):  # the file's labels have had this edit
                now = self.columns[name]
                rest = Edit.overlay(last.source, now, np.flatnonzero(differing(now, after)), is_ahead=True)
                return (*log[:at], edit, rest, *log[at + 1 :])
        at = max((at + 1 for at, each in enumerate(log) if edit.cell and each.cell == edit.cell), default=0)
        if not at or self._lack(edit, log[:at]):
            at = len(log)
            if lack := self._lack(edit, log):
                raise ValueError(lack)
        return (*log[:at], edit, *log[at:])

    def _lack(self, edit: Edit, log: Log) -> str | None:
        """Why it cannot follow these edits."""
        name = edit.source.name
        column = self._column(name, log) if edit.classes or not edit.change else None
        if not edit.change and column is None:
            return f"No labels were made in {name!r}, only in: {listed([*self.columns])}."
        classes = (edit.source if column is None else column).categories or []
        unknown = sorted(set(edit.classes) - set(classes)) if edit.classes else []
        return f"{name!r} has no class {unknown[0]!r}. It has {listed(classes)}." if unknown else None

    def _go_to(self, log: Log) -> None:
        columns = dict(self.columns)
        for name in dict.fromkeys(edit.source.name for edit in (*self._log, *log)):
            old, new = columns.get(name), self._column(name, log)
            if old is new or (
                old
                and new
                and (old.categories, old.found) == (new.categories, new.found)
                and same(old.codes, new.codes)
            ):
                continue
            columns.pop(name, None)
            if new is not None:
                columns[name], source = new, self._edits_of(name, log)[-1].source
                self._sources[name] = source
                self.class_names.update(new.categories or [], new.former_ranks, source.categories or [])
                self.versions[name] |= {digest(new)} if differing(new, source).any() else set()
        self._log, self.columns = log, columns

    def _column(self, name: str, log: Log) -> Column | None:
        """As these edits leave it. Those that have been made already are not made again."""
        edits, made = self._edits_of(name, log), self._edits_of(name, self._log)
        column, edits = (
            (self.columns.get(name), edits[len(made) :]) if edits[: len(made)] == made else (None, edits)
        )
        draft = None
        for edit in edits:
            if edit.change is None:
                column = draft = None
            else:
                draft = draft or Draft(column or edit.source)
                edit.change(draft)
        return draft.column() if draft else column

    @staticmethod
    def _edits_of(name: str, log: Log) -> list[Edit]:
        return [edit for edit in log if edit.source.name == name]
