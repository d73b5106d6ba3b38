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
from collections import Counter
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
from tsnewidget.io.saving.hidden_names import colored_by_labels, without_hidden_names
from tsnewidget.io.saving.version_1 import read_any_version
from tsnewidget.state.background import background
from tsnewidget.state.labels.columns import Draft, differing, digest, empty
from tsnewidget.state.labels.edits import Call, Edit, edits_of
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
        self._take_in(saved_map, part, "load")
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
            if old is None or old[1]["lineage"] != self.lineage:
                self.holds, self.lineage, self.revision = None, uuid.uuid4().hex, ""
            if old and old[1]["revision"] != self.revision:
                remarks += self._take_in(*old, by="save" if self.holds is None else None)
            self._map, self._labels_of_map = saved_map, columns
            self._write(is_later=self.labels.columns != columns)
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
                self._write(is_later=True)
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
            saved_map, part = read_any_version(self.path)
            with archive.checking(self.path):
                if part["lineage"] == self.lineage or Fingerprint.saved(saved_map) in fingerprints:
                    return saved_map, part
        except archive.FormatError as error:
            raise FileExistsError(f"{error.cause} {remedy}") from None
        raise FileExistsError(
            f"{self.path} holds a map of other rows or features. {remedy} "
            "Before that, take_labels(path) brings its labels here by the rows' names."
        )

    def _catch_up(self) -> list[str]:
        if archive.read(self.path, "labels")[0]["revision"] == self.revision:  # the map may be large
            return []
        saved_map, part = read_any_version(self.path)
        if part["lineage"] != self.lineage:
            raise ValueError("another map has been saved over it")
        return self._take_in(saved_map, part)

    def _take_in(self, saved_map: Saved, part: Saved, by: Call | None = None) -> list[str]:
        """`by` is the call that first opens the file. The result tells of columns that were set aside."""
        labels, seen, remarks = self.labels, self.holds or {}, []
        with labels.lock:
            own, theirs = labels.columns, {each.name: self._for_all_rows(each) for each in part["columns"]}
            edits = [
                Edit(old, None) for name, old in seen.items() if name not in theirs and own.get(name) is old
            ]
            for name, column in theirs.items():
                past = part["past"].get(name, []) if self.rows is None else []  # which is of all rows
                had = Counter[str](part["signatures"].get(name, ()))
                rows, clashes = self._changes(column, past, had)
                if clashes:
                    edits.append(aside := Edit.aside(column, {*theirs, *own}))
                    remarks.append(f"{self.path} has other labels in {name!r}, kept as {aside.name!r}.")
                if rows is not None:
                    had -= labels.log.signatures(name)
                    edits.append(
                        Edit.overlay(self._source(column), column, rows, found_by=by, signatures=had)
                    )
                if rows is not None and past and not clashes:
                    labels.past[name] = list(dict.fromkeys([*past, *labels.past[name][1:]]))
            labels.take_in(tuple(edits))
            self.holds = theirs | {
                name: ours
                for name, ours in labels.columns.items()
                if name in theirs and not differing(ours, theirs[name]).any()
            }
        self._map, self._labels_of_map = saved_map, theirs
        self.lineage, self.revision = part["lineage"], part["revision"]
        return remarks

    def _changes(self, theirs: Column, past: list[str], had: Counter[str]) -> tuple[np.ndarray | None, bool]:
        """The rows to take from the file's column, if any, and whether it has others that would be lost."""
        log, name, source = self.labels.log, theirs.name, self._source(theirs)
        ours, base = log.columns.get(name, source), (self.holds or {}).get(name)
        if base and not differing(base, theirs).any():
            return None, False
        if self.holds is None and digest(theirs) in self.labels.past[name][1:]:  # ours are later
            return None, False
        if past and not base and not source.missing.all() and digest(source) not in [*past, digest(theirs)]:
            return None, True
        if not base or name not in log.columns:  # then it is as much of ours as the file has had
            by_code = [edit for edit in edits_of(name, log.edits) if edit.cell is not None]
            shared = log.column(name, tuple(edit for edit in by_code if edit.signatures & had))
            base = ours if not by_code and digest(ours) in past else shared or source
        changed, own = differing(base, theirs), differing(base, ours)
        return np.flatnonzero(changed & ~own), bool((changed & own & differing(theirs, ours)).any())

    def _source(self, like: Column) -> Column:
        if original := self._original():
            return self.labels.source(original(like.name))
        return self.labels.sources.get(like.name) or empty(like.name, len(like))

    def _for_all_rows(self, column: Column) -> Column:
        if self.rows is None:
            return column
        whole = Draft((self.holds or {}).get(column.name) or self._source(column))
        whole.overlay(self.rows, column)
        return whole.column()

    def _own_rows(self, column: Column) -> Column:
        return column if self.rows is None else column.take(self.rows)

    def _write(self, is_later: bool) -> None:
        """`is_later` says that the labels have changed since the map was saved."""
        log, revision = self.labels.log, uuid.uuid4().hex
        columns, own = log.columns, [*map(self._own_rows, log.columns.values())]
        saved_map, own = without_hidden_names(
            colored_by_labels(self._map, own) if is_later else self._map, own
        )
        if saved_map["added"]:
            changes = {
                name: (
                    self._own_rows(self._labels_of_map.get(name) or self._source(like)),
                    self._own_rows(columns.get(name) or self._source(like)),
                )
                for name, like in (self._labels_of_map | columns).items()
            }
            saved_map["added"] = [relabelled(batch, changes) for batch in saved_map["added"]]
        past = {name: self.labels.past[name] for name in columns} if self.rows is None else {}
        history = {"past": past, "signatures": {name: log.signatures(name) for name in past}}
        part = {"revision": revision, "lineage": self.lineage, "columns": own}
        archive.write(self.path, map=saved_map, labels=part | history)
        self.holds, self.revision, self.failure = columns, revision, None
