"""Keeping the labels of a saved map up to date, and never writing over labels that were made elsewhere."""

import concurrent.futures
import itertools
import shutil
import threading
import uuid
import warnings
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.saving import archive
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
    """Each write has a new revision. A file whose revision the labels do not know was written by another."""

    def __init__(self, path: Path, labels: Labels, rows: np.ndarray | None = None) -> None:
        """The file holds only `rows`, if they are given."""
        self.path, self.labels, self._rows = path, labels, rows
        self._written: int | None = labels.version
        self._is_followed = True
        labels.changed.connect(self._update)

    def close(self) -> None:
        """Later labels do not go to this file."""
        flush()
        self._is_followed = False

    def create(self, saved_map: dict[str, Any]) -> None:
        flush()
        with _writing:
            self._back_up()
            self._write(lambda part: archive.write(self.path, map=saved_map, labels=part), are_later=False)

    def _update(self) -> None:
        if not self._is_followed:
            return
        if self.path.is_file() and self.path.stat().st_size > _AT_ONCE_BYTES:
            _pending.add(background(self._rewrite))
        else:
            self._rewrite()

    def _rewrite(self) -> None:
        with _writing:
            if self._written == self.labels.version:  # an earlier turn has written these too
                return self._note_saved(self._written)
            try:
                if archive.read(self.path, "labels")[0]["revision"] not in self.labels.revisions:
                    raise ValueError("another widget has written to it since")
                return self._write(lambda part: archive.rewrite(self.path, "labels", part), are_later=True)
            except Exception as error:
                failure = (
                    f"The labels are not in {self.path}: {str(error).rstrip('.')}. Call save(path) again."
                )
        self.labels.mark_failed(failure)
        warnings.warn(failure, stacklevel=2)

    def _write(self, write: Callable[[dict[str, Any]], None], are_later: bool) -> None:
        (version, columns), revision = self._current(), uuid.uuid4().hex
        # `write_to` replaces only the columns that it knows from these.
        known = {"sources": self.labels.sources, "written": self.labels.written} if self._rows is None else {}
        write(
            {
                "revision": revision,
                "later_than_map": are_later,
                "columns": list(columns.values()),
                **{key: dict(each) for key, each in known.items()},
            }
        )
        self.labels.revisions.add(revision)
        self._note_saved(version)

    def _note_saved(self, version: int) -> None:
        self._written = version
        if self._rows is None:
            self.labels.mark_saved(version)

    def _current(self) -> tuple[int, dict[str, Column]]:
        version, columns = self.labels.current()
        rows = self._rows
        return version, columns if rows is None else {name: each.take(rows) for name, each in columns.items()}

    def _back_up(self) -> None:
        """A notebook that is run again from the top saves a new widget over the last session's labels."""
        try:
            (old,) = archive.read(self.path, "labels")
        except (OSError, archive.FormatError):
            return
        ours = self._current()[1]
        lost = [
            each.name
            for each in old["columns"]
            if not (each.name in ours and same_values(each, ours[each.name]))
        ]
        if lost and old["revision"] not in self.labels.revisions:
            names = (self.path.with_stem(f"{self.path.stem}.{number}") for number in itertools.count(1))
            backup = shutil.copy2(self.path, next(name for name in names if not name.exists()))
            warnings.warn(
                f"{self.path} held labels that this widget lacks, in {', '.join(map(repr, lost))}. "
                f"That file is kept as {backup}. Go on with them by TSNEWidget.load({str(backup)!r}, X).",
                stacklevel=5,
            )
