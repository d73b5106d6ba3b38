"""Keeping labels and their file in step. A write first takes in whatever others have written there.

Row by row, a change on one side is kept. If both sides have changed a row, or began from different columns of
the caller's, the file's column is set aside under another name.
"""

import concurrent.futures
import contextlib
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from filelock import SoftFileLock, Timeout

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.io.replacing import writable
from tsnewidget.io.saving import archive
from tsnewidget.io.saving.added_points import relabelled
from tsnewidget.io.saving.hidden_names import without_hidden_names
from tsnewidget.state.background import background
from tsnewidget.state.labels.columns import Draft, differing, digest, empty
from tsnewidget.state.labels.edits import Edit
from tsnewidget.state.labels.owner import Labels

Saved = dict[str, Any]

#: A file up to this size is written before `label` returns, and a larger one in the background.
_AT_ONCE_BYTES = 8 << 20
_LOCK_SECONDS = 30

_pending: "weakref.WeakSet[concurrent.futures.Future[Any]]" = weakref.WeakSet()
_open: "weakref.WeakSet[LabelFile]" = weakref.WeakSet()


def flush() -> None:
    """Wait for the labels that are on their way to a file."""
    concurrent.futures.wait(list(_pending))


class LabelFile:
    """Each write has a new `revision`. The `lineage` stays for as long as no write discards the labels."""

    def __init__(self, path: Path, labels: Labels, rows: np.ndarray | None) -> None:
        self.path, self.labels, self.rows = path, labels, rows
        self.holds: dict[str, Column] | None = None
        self.failure: str | None = None
        self.lineage = self.revision = ""
        #: With the names that labels hide, which return if those are undone.
        self._map: Saved = {}
        #: The labels of that time, by which its added rows are named.
        self._labels_of_map: dict[str, Column] = {}
        self._original: Callable[[], Callable[[str], Column] | None] = lambda: None
        self._syncing = threading.Lock()
        _open.add(self)

    def open(self, saved_map: Saved, part: Saved) -> None:
        """Take the labels that were read from it, before any are made."""
        self._take_in(saved_map, part)
        self.labels.send_to(self)
        self.labels.tell()

    def create(
        self,
        saved_map: Saved,
        fingerprints: set[Fingerprint],
        original: Callable[[str], Column],
        overwrite: bool,
    ) -> None:
        """Write it all. A file with one of these `fingerprints` keeps its labels.

        `original` is the state's method that gives the caller's columns.
        """
        flush()
        self._original, columns = weakref.WeakMethod(original), self.labels.columns
        with self._locked() as remarks:
            old = None if overwrite else self._of_same_rows(fingerprints)
            if old is None or _lineage(old[1]) != self.lineage:
                self.holds, self.lineage, self.revision = None, uuid.uuid4().hex, ""
            remarks += self._take_in(*old, is_ahead=self.holds is None) if old else []
            self._map, self._labels_of_map = saved_map, columns
            self._write(later_than_map=self.labels.columns != columns)
            self.labels.send_to(self)

    def update(self) -> None:
        """Write the labels beside the map as it was saved."""
        if self.path.is_file() and self.path.stat().st_size > _AT_ONCE_BYTES:
            _pending.add(background(self._rewrite))
        else:
            self._rewrite()

    def refresh(self) -> None:
        """Show what others have written, or that the labels are no longer there."""
        with self._reporting(), self._syncing:
            self._catch_up()

    def _rewrite(self) -> None:
        self.failure = None
        with self._reporting(), self._locked() as remarks:
            remarks += self._catch_up()
            if self.holds != self.labels.columns:
                self._write(later_than_map=True)
        if self.failure:
            warnings.warn(self.failure, stacklevel=2)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            reason = str(error).rstrip(".")
            self.failure = f"The labels are not in {self.path}: {reason}. Call save(path) again."
        self.labels.tell()

    @contextlib.contextmanager
    def _locked(self) -> Iterator[list[str]]:
        """Against other threads and processes. Listeners may label, and so hear of it only afterwards."""
        lock = SoftFileLock(writable(self.path).with_name(f".{self.path.name[:60]}.lock"), _LOCK_SECONDS)
        remarks: list[str] = []
        try:
            with self._syncing, lock:
                yield remarks
        except Timeout:
            raise OSError(f"Another process is writing it. If none is, delete {lock.lock_file}.") from None
        finally:
            self.labels.tell()
        for other in list(_open):
            if other.path == self.path and other.revision != self.revision and other in other.labels.files:
                other.refresh()
        for remark in remarks:
            warnings.warn(remark, stacklevel=6)

    def _of_same_rows(self, fingerprints: set[Fingerprint]) -> tuple[Saved, Saved] | None:
        """The parts of the file that is about to be replaced, unless it is absent or empty."""
        if not (self.path.exists() and self.path.stat().st_size):
            return None
        remedy = "Save under another name, or pass overwrite=True to replace it."
        try:
            saved_map, part = archive.read(self.path, "map", "labels")
            with archive.checking(self.path):
                if _lineage(part) == self.lineage or Fingerprint.saved(saved_map) in fingerprints:
                    return saved_map, part
        except archive.FormatError as error:
            raise FileExistsError(f"{error.cause} {remedy}") from None
        raise FileExistsError(
            f"{self.path} holds a map of other rows or features. {remedy} "
            "Before that, take_labels(path) brings its labels here by the rows' names."
        )

    def _catch_up(self) -> list[str]:
        (part,) = archive.read(self.path, "labels")
        if _lineage(part) != self.lineage:
            raise ValueError("another map has been saved over it")
        return (
            []
            if part["revision"] == self.revision
            else self._take_in(*archive.read(self.path, "map", "labels"))
        )

    def _take_in(self, saved_map: Saved, part: Saved, is_ahead: bool = False) -> list[str]:
        """The result tells of columns that were set aside."""
        if part["revision"] == self.revision:
            return []
        labels, seen, remarks = self.labels, self.holds or {}, []
        with labels.lock:
            own, theirs = labels.columns, {each.name: self._for_all_rows(each) for each in part["columns"]}
            edits = [
                Edit(seen[name], None) for name in seen.keys() - theirs.keys() if own.get(name) is seen[name]
            ]
            for name, column in theirs.items():
                past = _past(part, name) if self.rows is None else []  # which is of all rows
                had = frozenset(part.get("signatures", {}).get(name, ()) if self.holds is None else ())
                rows, clashes = self._changes(column, past, had)
                if clashes:
                    edits.append(Edit.aside(column, {*theirs, *own}))
                    remarks.append(
                        f"{self.path} has other labels in {name!r}, which are kept as {edits[-1].name!r}."
                    )
                if rows is not None:
                    fields = {"is_ahead": is_ahead, "signatures": had - labels.log.signatures(name)}
                    edits.append(Edit.overlay(self._source(column), column, rows, **fields))
                if rows is not None and past and not clashes:
                    labels.past[name] = list(dict.fromkeys([*past, *labels.past[name][1:]]))
            labels.take_in(tuple(edits))
            is_saved = own == seen and labels.columns.keys() == theirs.keys() and not remarks
            self.holds = labels.columns if is_saved else theirs
        self._map, self._labels_of_map = saved_map, theirs
        self.lineage, self.revision = _lineage(part), part["revision"]
        return remarks

    def _changes(
        self, theirs: Column, past: list[str], had: frozenset[str]
    ) -> tuple[np.ndarray | None, bool]:
        """The rows to take from the file's column, if any, and whether it has others that would be lost."""
        source, ours = self._source(theirs), self.labels.columns.get(theirs.name)
        base = (self.holds or {}).get(theirs.name)
        if base and not differing(base, theirs).any():
            return None, False
        if self.holds is None and digest(theirs) in self.labels.past[theirs.name][1:]:  # ours are later
            return None, False
        if past and not base and not source.missing.all() and digest(source) not in [*past, digest(theirs)]:
            return None, True
        if not (ours and base):
            edits = [edit for edit in self.labels.log.edits if edit.name == theirs.name]
            are_later = ours and (digest(ours) in past or all(edit.signatures & had for edit in edits))
            base = ours if ours and are_later else source
        changed, own = differing(base, theirs), differing(base, ours or source)
        return np.flatnonzero(changed & ~own), bool((changed & own & differing(theirs, ours or source)).any())

    def _source(self, like: Column) -> Column:
        original = self._original()
        return self.labels.source(original(like.name) if original else empty(like.name, len(like)))

    def _for_all_rows(self, column: Column) -> Column:
        if self.rows is None:
            return column
        whole = Draft((self.holds or {}).get(column.name) or self._source(column))
        whole.overlay(self.rows, column)
        return whole.column()

    def _own_rows(self, column: Column) -> Column:
        return column if self.rows is None else column.take(self.rows)

    def _write(self, later_than_map: bool) -> None:
        columns, rows, revision = self.labels.columns, self.rows, uuid.uuid4().hex
        saved_map, own = without_hidden_names(self._map, [*map(self._own_rows, columns.values())])
        if saved_map["added"]:
            changes = {
                name: (
                    self._own_rows(self._labels_of_map.get(name) or self._source(like)),
                    self._own_rows(columns.get(name) or self._source(like)),
                )
                for name, like in (self._labels_of_map | columns).items()
            }
            saved_map["added"] = [relabelled(batch, changes) for batch in saved_map["added"]]
        past = {name: self.labels.past[name] for name in columns} if rows is None else {}
        part = {"revision": revision, "lineage": self.lineage, "later_than_map": later_than_map}
        signatures = {name: sorted(self.labels.log.signatures(name)) for name in past}
        archive.write(
            self.path, map=saved_map, labels=part | {"columns": own, "past": past, "signatures": signatures}
        )
        self.holds, self.revision, self.failure = columns, revision, None


def _lineage(part: Saved) -> str:
    return str(part.get("lineage", part["revision"]))  # 0.3.0 wrote none


def _past(part: Saved, name: str) -> list[str]:
    old = [column for key in ("sources", "written") for column in part.get(key, {}).get(name, ())]  # of 0.3.0
    return [*part.get("past", {}).get(name, ()), *map(digest, old)]
