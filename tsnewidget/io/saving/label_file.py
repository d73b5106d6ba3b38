"""Keeping labels and their file in step. A write first takes in whatever others have written there."""

import concurrent.futures
import contextlib
import threading
import uuid
import warnings
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from filelock import SoftFileLock, Timeout

from tsnewidget.inputs import Column
from tsnewidget.inputs.fingerprint import Fingerprint
from tsnewidget.io.replacing import writable
from tsnewidget.io.saving import archive
from tsnewidget.io.saving.hidden_names import hideable, with_names_back, without_hidden_names
from tsnewidget.state.background import background
from tsnewidget.state.label_columns import Draft, differing, digest, empty
from tsnewidget.state.labels import Edit, Labels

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
        self.path, self.rows, self._labels = path, rows, labels
        self.holds: dict[str, Column] | None = None
        self.failure: str | None = None
        self.lineage = self._revision = ""
        #: What labels may hide of the map's part. It returns when they are undone or dropped.
        self._given: dict[str, Saved] = {}
        self._syncing = threading.Lock()
        self._warnings: list[str] = []
        _open.add(self)

    def open(self, saved_map: Saved, part: Saved) -> None:
        """Take the labels that were read from it, before any are made."""
        self._given = hideable(saved_map)
        self._take_in(part, is_loading=True)
        for name, column in self._labels.columns.items():  # `write_to` may have come after the last write
            self._labels.written[name].append(column)
        self._labels.send_to(self)
        self._labels.tell()

    def create(self, saved_map: Saved, fingerprints: set[Fingerprint], overwrite: bool) -> None:
        """Write the whole file. One of the same rows, by these `fingerprints`, keeps its labels."""
        flush()
        with self._locked():
            part = None if overwrite or not self.path.exists() else self._of_same_rows(fingerprints)
            if part is None or _lineage(part) != self.lineage:
                self.holds, self.lineage, self._revision = None, uuid.uuid4().hex, ""
            columns = self._labels.columns
            if part is not None:
                self._take_in(part)
            self._given = hideable(saved_map)
            self._write(saved_map, later_than_map=self._labels.columns != columns)
            self._labels.send_to(self)

    def update(self) -> None:
        """Write the labels alone."""
        if self.path.is_file() and self.path.stat().st_size > _AT_ONCE_BYTES:
            _pending.add(background(self._rewrite))
        else:
            self._rewrite()

    def refresh(self) -> None:
        """Show what others have written, or that the labels are no longer there."""
        with self._reporting(), self._syncing:
            self._catch_up()
        self._labels.tell()

    def is_same(self, other: "LabelFile") -> bool:
        return (self.path, self.lineage) == (other.path, other.lineage)

    def _rewrite(self) -> None:
        self.failure = None
        with self._reporting(), self._locked():
            self._catch_up()
            if self.holds != self._labels.columns:
                (saved_map,) = archive.read(self.path, "map")
                self._write(with_names_back(saved_map, self._given, self.holds or {}), later_than_map=True)
        if self.failure:
            self._labels.tell()
            warnings.warn(self.failure, stacklevel=2)

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            self.failure = (
                f"The labels are not in {self.path}: {str(error).rstrip('.')}. Call save(path) again."
            )

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        """Against other threads and processes. Listeners may label, and so are told only afterwards."""
        lock = SoftFileLock(writable(self.path).with_name(f".{self.path.name}.lock"), _LOCK_SECONDS)
        try:
            with self._syncing, lock:
                yield
        except Timeout:
            raise OSError(
                f"Another process is writing {self.path}. If none is, delete {lock.lock_file}."
            ) from None
        finally:
            self._labels.tell()
        for other in list(_open):
            if other.path == self.path and other._revision != self._revision and other in other._labels.files:
                other.refresh()
        while self._warnings:
            warnings.warn(self._warnings.pop(), stacklevel=6)

    def _of_same_rows(self, fingerprints: set[Fingerprint]) -> Saved | None:
        """The labels of the file that is about to be replaced. An empty file has nothing to lose."""
        if not self.path.stat().st_size:
            return None
        remedy = "Save under another name, or pass overwrite=True to replace it."
        try:
            saved_map, part = archive.read(self.path, "map", "labels")
            with archive.checking(self.path):
                is_same = _lineage(part) == self.lineage or Fingerprint.saved(saved_map) in fingerprints
        except archive.FormatError as error:
            raise FileExistsError(f"{error.cause} {remedy}") from None
        if not is_same:
            raise FileExistsError(
                f"{self.path} holds a map of other rows or features. {remedy} "
                "Before that, take_labels(path) brings its labels here by the rows' names."
            )
        return part

    def _catch_up(self) -> None:
        (part,) = archive.read(self.path, "labels")
        if _lineage(part) != self.lineage:
            raise ValueError("another map has been saved over it")
        self._take_in(part)

    def _take_in(self, part: Saved, is_loading: bool = False) -> None:
        """Row by row, what only the file has changed since it was last seen becomes ours."""
        labels = self._labels
        with labels.lock:
            if part["revision"] == self._revision:
                return
            seen, was_saved = self.holds or {}, (self.holds or {}) == labels.columns
            theirs = {column.name: self._for_all_rows(column) for column in part["columns"]}
            dropped = [each for name, each in seen.items() if name not in theirs]
            edits = [Edit(each, None) for each in dropped if labels.columns.get(each.name) is each]
            for column in theirs.values():
                edits += self._merging(column, part, {*theirs, *labels.columns}, is_loading)
            labels.take_in(edits)
            is_saved = was_saved and labels.columns.keys() == theirs.keys()
            self.holds = labels.columns if is_saved and not self._warnings else theirs
            self.lineage, self._revision = _lineage(part), part["revision"]

    def _merging(self, theirs: Column, part: Saved, taken: set[str], is_loading: bool) -> list[Edit]:
        labels, name, is_first = self._labels, theirs.name, self.holds is None
        ours, source, seen = labels.columns.get(name), self._source(name), (self.holds or {}).get(name)
        if (
            (digest(theirs) in labels.versions[name])
            if is_first
            else (seen and not differing(seen, theirs).any())
        ):
            return []  # we have been there, and gone on
        origins, versions = _history(part, name)
        if ours is None or seen is None:  # both go back to the caller's column, unless the file has had ours
            seen = ours if ours and digest(ours) in versions else source
        changed, own = differing(seen, theirs), differing(seen, ours or source)
        is_related = is_loading or not origins or source.missing.all() or digest(source) in origins | versions
        edits = []
        if is_related:
            rows = np.flatnonzero(changed & ~own)
            edits.append(Edit.overlay(source, theirs, rows, is_ahead=is_first and not is_loading))
        if is_related and not (changed & own & differing(theirs, ours or source)).any():
            labels.versions[name] |= versions
            labels.origins[name] = labels.origins[name] if ours or not origins else origins
            return edits
        aside = Edit.aside(theirs, taken)
        self._warnings.append(
            f"{self.path} has other labels in {name!r} than this widget. "
            f"They are kept as {aside.source.name!r}."
        )
        return [aside, *edits]

    def _source(self, name: str) -> Column:
        original = self._labels.original()
        return self._labels.source(original(name) if original else empty(name, self._labels.n_rows))

    def _for_all_rows(self, column: Column) -> Column:
        if self.rows is None:
            return column
        whole = Draft((self.holds or {}).get(column.name) or self._source(column.name))
        whole.overlay(self.rows, column)
        return whole.column()

    def _write(self, saved_map: Saved, later_than_map: bool) -> None:
        labels, rows, revision = self._labels, self.rows, uuid.uuid4().hex
        with labels.lock:
            columns, had = labels.columns, set(labels.class_names)
            history = {
                name: {
                    "origins": sorted(labels.origins.get(name, ())),
                    "versions": sorted(labels.versions[name]),
                }
                for name in (columns if rows is None else ())
            }
        own = [column if rows is None else column.take(rows) for column in columns.values()]
        saved_map, own = without_hidden_names(saved_map, own, had)
        part = {"revision": revision, "lineage": self.lineage, "later_than_map": later_than_map}
        archive.write(self.path, map=saved_map, labels=part | {"columns": own, "history": history})
        self.holds, self._revision, self.failure = columns, revision, None


def _lineage(part: Saved) -> str:
    return str(part.get("lineage", part["revision"]))  # 0.3.0 wrote none


def _history(part: Saved, name: str) -> tuple[set[str], set[str]]:
    """Digests of the column that these labels began as, and of what they have been since."""
    if found := part.get("history", {}).get(name):
        return set(found["origins"]), set(found["versions"])
    # 0.3.0 kept the columns themselves.
    origins, versions = (set(map(digest, part.get(key, {}).get(name, ()))) for key in ("sources", "written"))
    return origins, versions
