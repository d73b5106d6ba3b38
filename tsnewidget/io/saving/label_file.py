"""Keeping the labels of a saved map up to date, and never writing over labels that were made elsewhere."""

import concurrent.futures
import itertools
import shutil
import threading
import uuid
import warnings
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.io.saving import archive
from tsnewidget.state.background import background
from tsnewidget.state.columns import same_values
from tsnewidget.state.labels import Labels

#: A file up to this size is written before `label` returns, and a larger one in the background.
_AT_ONCE_BYTES = 8 << 20

_writing = threading.RLock()
_pending: "weakref.WeakSet[concurrent.futures.Future[Any]]" = weakref.WeakSet()


def flush() -> None:
    """Wait for the labels that are on their way to a file."""
    concurrent.futures.wait(list(_pending))


class LabelFile:
    """Each write has a new revision. If the file has any but the last, another widget has written to it."""

    def __init__(self, path: Path, rows: np.ndarray | None, revision: str = "", version: int = -1) -> None:
        """It holds `version` of the labels, for `rows` if they are given."""
        self.path, self.rows, self._revision, self._version = path, rows, revision, version

    def create(self, labels: Labels, saved_map: dict[str, Any]) -> None:
        flush()
        with _writing:
            self._back_up(labels)
            self._write(labels, saved_map)

    def update(self, labels: Labels) -> None:
        if (
            self._version != labels.version
            and self.path.is_file()
            and self.path.stat().st_size > _AT_ONCE_BYTES
        ):
            _pending.add(background(self._rewrite, labels))
        else:
            self._rewrite(labels)

    def _rewrite(self, labels: Labels) -> None:
        try:
            with _writing:
                if (version := self._version) != labels.version:  # or an earlier turn has written these too
                    if archive.read(self.path, "labels")[0]["revision"] != self._revision:
                        raise ValueError("another widget has written to it since")
                    version = self._write(labels)
                if self.rows is None:
                    labels.mark_saved(version)
        except Exception as error:
            failure = f"The labels are not in {self.path}: {str(error).rstrip('.')}. Call save(path) again."
            labels.mark_failed(failure)
            warnings.warn(failure, stacklevel=2)

    def _write(self, labels: Labels, saved_map: dict[str, Any] | None = None) -> int:
        """The whole file, or without `saved_map` its labels alone. The result is their version."""
        (version, columns), revision = self._current(labels), uuid.uuid4().hex
        part = {"revision": revision, "later_than_map": not saved_map, "columns": list(columns.values())}
        if self.rows is None:  # `write_to` replaces only the columns that it knows from these
            part |= {"sources": dict(labels.sources), "written": dict(labels.written)}
            labels.revisions.add(revision)
        if saved_map:
            archive.write(self.path, map=saved_map, labels=part)
        else:
            archive.rewrite(self.path, "labels", part)
        self._revision, self._version = revision, version
        return version

    def _current(self, labels: Labels) -> tuple[int, dict[str, Column]]:
        (version, columns), rows = labels.current(), self.rows
        return version, columns if rows is None else {name: each.take(rows) for name, each in columns.items()}

    def _back_up(self, labels: Labels) -> None:
        """A notebook that is run again from the top saves a new widget over the labels of the run before."""
        try:
            (old,) = archive.read(self.path, "labels")
        except (OSError, archive.FormatError):
            return
        ours = self._current(labels)[1]
        lost = [
            each.name
            for each in old["columns"]
            if not (each.name in ours and same_values(each, ours[each.name]))
        ]
        if lost and not (self.rows is None and old["revision"] in labels.revisions):
            names = (self.path.with_stem(f"{self.path.stem}.{number}") for number in itertools.count(1))
            backup = shutil.copy2(self.path, next(name for name in names if not name.exists()))
            warnings.warn(
                f"{self.path} held labels that this widget lacks, in {', '.join(map(repr, lost))}. "
                f"That file is kept as {backup}. Go on with them by TSNEWidget.load({str(backup)!r}, X).",
                stacklevel=5,
            )
