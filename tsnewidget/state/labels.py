"""The columns of classes that the user makes or edits, with the way back through every edit."""

import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.formatting import labels
from tsnewidget.state.view_state import same

_MOST_UNDONE = 100
_versions = itertools.count(1)


class Edit(NamedTuple):
    """What it takes to undo one."""

    description: str
    #: The `_plain` form that each changed column had, or None if it is new.
    before: dict[str, dict[str, Any] | None]
    version: int


class File(Protocol):
    """A saved map, to which edits go."""

    path: Path
    #: Those that it holds; None for all.
    rows: np.ndarray | None

    def update(self, labels: "Labels") -> None: ...


class Labels:
    """Those of all rows of X. Every map of these rows, or of some of them, holds the same object."""

    def __init__(self) -> None:
        #: By name, the one last edited last. An edit makes a new dict, so any thread may read it.
        self.columns: dict[str, Column] = {}
        #: It tells one content of `columns` from another. Undoing an edit brings the earlier number back.
        self.version = 0
        #: By name, what the caller had when the column was first edited, and what was last written back.
        self.sources: dict[str, tuple[Column, ...]] = {}
        self.written: dict[str, tuple[Column, ...]] = {}
        #: The one last named for all rows, and for each submap's.
        self.files: list[File] = []
        #: Why the last attempt to save them failed, if it did.
        self.failure: str | None = None
        #: Those of the files that these labels came from or went to, and so may write over.
        self.revisions: set[str] = set()
        self._saved_version = 0
        self._edits: deque[Edit] = deque(maxlen=_MOST_UNDONE)
        self._followers: list[weakref.WeakMethod[Callable[[], None]]] = []
        self._lock = threading.RLock()

    @property
    def unsaved(self) -> bool:
        return bool(self.columns) and self.version != self._saved_version

    @property
    def file(self) -> File | None:
        """The one that holds all rows."""
        return next((file for file in self.files if file.rows is None), None)

    @property
    def last_edit(self) -> str | None:
        """What `undo` would take back."""
        return self._edits[-1].description if self._edits else None

    def follow(self, method: Callable[[], None]) -> None:
        """Call it whenever anything here changes, for as long as its object lives."""
        self._followers = [*(each for each in self._followers if each()), weakref.WeakMethod(method)]

    def edit(self, description: str, changes: dict[str, Column | None]) -> None:
        """Add, replace or (with None) remove columns, as one step."""
        with self._lock:
            before = {name: _plain(self.columns[name]) if name in self.columns else None for name in changes}
            self._edits.append(Edit(description, before, self.version))
            self._take(changes, next(_versions))
        self._publish()

    def undo(self) -> None:
        with self._lock:
            if not self._edits:
                raise ValueError("There is no change of labels to undo.")
            _, before, version = self._edits.pop()
            self._take({name: _from_plain(old) if old else None for name, old in before.items()}, version)
        self._publish()

    def send_to(self, file: File) -> None:
        """From now on, in place of the file that has the same path or the same rows."""
        self.let_go(file.rows)
        self.files = [*(each for each in self.files if each.path != file.path), file]
        file.update(self)

    def let_go(self, rows: np.ndarray | None) -> None:
        """Later edits do not go to the file of these rows."""
        self.files = [each for each in self.files if not same(each.rows, rows)]

    def current(self) -> tuple[int, dict[str, Column]]:
        """`version` and `columns` of one moment."""
        with self._lock:
            return self.version, self.columns

    def restore(self, columns: dict[str, Column]) -> None:
        """Take the labels of a file, before any are made."""
        with self._lock:
            self._take(columns, next(_versions))
            self._saved_version = self.version
            for name in columns:  # `write_to` may have come after the file was last written
                self.note_written(name)
        self._tell()

    def mark_saved(self, version: int) -> None:
        self._saved_version, self.failure = version, None
        self._tell()

    def mark_failed(self, reason: str) -> None:
        self.failure = reason
        self._tell()

    def note_written(self, name: str) -> None:
        """The caller has this column too. A few versions are kept, as there may be several AnnData."""
        self.written[name] = (self.columns[name], *self.written.get(name, ())[:3])

    def take_over(self, other: "Labels") -> None:
        """Carry on where the other stands, before any labels are made here."""
        with self._lock, other._lock:
            self.columns, self.version = other.columns, other.version
            self.sources, self.written = dict(other.sources), dict(other.written)
            self._saved_version, self._edits = other._saved_version, other._edits.copy()
            self.revisions |= other.revisions
        self._tell()

    def _take(self, changes: Mapping[str, Column | None], version: int) -> None:
        others = {name: column for name, column in self.columns.items() if name not in changes}
        self.columns = others | {name: column for name, column in changes.items() if column is not None}
        self.version = version

    def _publish(self) -> None:
        self._tell()
        for file in self.files:
            file.update(self)

    def _tell(self) -> None:
        for follower in self._followers:
            if method := follower():
                method()


def _plain(column: Column) -> dict[str, Any]:
    """`codes` are positions in `categories`, or −1. `type` is NumPy's, if the classes are numbers."""
    categories = list(column.categories or [])
    return {
        "name": column.name,
        "categories": categories,
        "codes": np.asarray(column.codes).astype(np.min_scalar_type(-1 - len(categories))),
        "ranks": column.ranks.tolist(),
        "n_ranks": column.n_ranks,
        "former": dict(column.former_ranks),
        "type": None if column.exact is None else column.exact.dtype.name,
    }


def _from_plain(saved: dict[str, Any]) -> Column:
    categories, codes = list(saved["categories"]), np.asarray(saved["codes"], np.int32)
    exact = _typed(categories, saved["type"])
    return Column(
        saved["name"],
        categories,
        codes,
        exact=None if exact is None else exact[codes],
        taken_ranks=np.array(saved["ranks"], np.int64),
        taken_n_ranks=saved["n_ranks"],
        former_ranks=saved["former"],
    )


def _typed(categories: list[str], type_name: str | None) -> np.ndarray | None:
    """Integers, booleans and dates keep their type while every class is one. The last value is for gaps."""
    if type_name is None or not categories:
        return None
    texts = np.array([*categories, categories[0]])
    try:
        values = texts == "True" if type_name == "bool" else texts.astype(type_name)
    except (ValueError, OverflowError):
        return None
    return values if labels(values[:-1]) == categories else None


def with_class(column: Column, rows: np.ndarray, name: str | None) -> Column:
    """`rows` get the class `name`, or none. A class left with no row goes; the others keep their ranks."""
    saved, codes = _plain(column), np.array(column.codes)
    categories, ranks = saved["categories"], saved["ranks"]
    if is_new := name is not None and name not in categories:
        categories.append(name)
    codes[rows] = -1 if name is None else categories.index(name)
    is_kept = np.bincount(codes + 1, minlength=len(categories) + 1)[1:] > 0
    if is_new:  # if it takes the place of a class, it takes its colour too
        free = [rank for rank, kept in zip(ranks, is_kept, strict=False) if not kept and rank >= 0]
        ranks.append(free[0] if free else max([-1, *ranks]) + 1)
    return _edited(
        column,
        saved
        | {
            "categories": list(itertools.compress(categories, is_kept)),
            "codes": np.append(np.cumsum(is_kept, dtype=np.int32) - 1, np.int32(-1))[codes],
            "ranks": list(itertools.compress(ranks, is_kept)),
        },
    )


def renamed(column: Column, old: str, new: str | None) -> Column:
    """The class keeps its place and its rank, unless it is merged into one that exists."""
    saved = _plain(column)
    code = saved["categories"].index(old)
    if new is None or new in saved["categories"]:
        return with_class(column, column.codes == code, new)
    saved["categories"][code] = new
    return _edited(column, saved)


def _edited(old: Column, saved: dict[str, Any]) -> Column:
    """It remembers the names that have gone from the ranks that are still in use."""
    names, ranks = set(saved["categories"]), set(saved["ranks"])
    every = saved["former"] | dict(zip(old.categories or [], old.ranks.tolist(), strict=True))
    former = {name: rank for name, rank in every.items() if name not in names and rank in ranks}
    return _from_plain(saved | {"former": former})
