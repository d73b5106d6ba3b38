"""Labels as a log of edits to the caller's columns.

Each edit knows the notebook cell that made it. When a cell runs again, its new edits take the place of its
old ones in the log, so whatever was done since, in the view or by other cells, still follows them.

A file's labels come in as one edit. A notebook that runs from the top then repeats edits that the file has
had. Those are known by their result, or else by their signature, and are not made a second time.
"""

import dataclasses
import hashlib
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.tables.table import listed
from tsnewidget.state.labels.columns import Draft, differing, digest, empty
from tsnewidget.state.view_state import same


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
    #: Whether `save` found it in the file. It may then stand for edits that the notebook has yet to repeat.
    is_ahead: bool = False
    #: As `signed` gives them: its own, or those of the edits that a file's labels have had.
    signatures: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.source.name

    def signed(self, *what: Any, rows: bytes = b"") -> "Edit":
        """With a digest of its cell and of `what` it does, by which a later kernel knows it again."""
        signature = hashlib.sha256(ascii([self.cell, what]).encode() + rows).hexdigest()[:16]
        return dataclasses.replace(self, signatures=frozenset([signature])) if self.cell else self

    @classmethod
    def overlay(cls, source: Column, other: Column, rows: np.ndarray, **fields: Any) -> "Edit":
        """The `rows` get their classes in `other`."""
        exact = None if other.exact is None else np.empty(0, other.exact.dtype)
        part = dataclasses.replace(other, codes=np.asarray(other.codes)[rows], exact=exact)
        return cls(source, lambda draft: draft.overlay(rows, part), **fields)

    @classmethod
    def aside(cls, column: Column, taken: Collection[str]) -> "Edit":
        """Labels that must give way are kept under another name."""
        name = f"{column.name} (earlier)"
        while name in taken:
            name += "'"
        return cls.overlay(empty(name, len(column)), column, np.flatnonzero(~column.missing))


Edits = tuple[Edit, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class Log:
    edits: Edits = ()
    #: What they make, by name, the one last changed last.
    columns: dict[str, Column] = dataclasses.field(default_factory=dict)

    def of(self, edits: Edits) -> "Log":
        """That of other edits. A column that stays the same stays the same object."""
        columns = dict(self.columns)
        for name in dict.fromkeys(edit.name for edit in (*self.edits, *edits)):
            old, new = columns.get(name), self._column(name, edits)
            if not (old and new and _are_alike(old, new)):
                columns.pop(name, None)
                columns |= {name: new} if new else {}
        return Log(edits, columns)

    def without(self, cell: str) -> "Log":
        """An edit of no column keeps the cell's place. One that had none comes first."""
        at = next((at for at, edit in enumerate(self.edits) if edit.cell == cell), 0)
        others = tuple(edit for edit in self.edits if edit.cell != cell)
        return self.of((*others[:at], Edit(empty("", 0), None, cell), *others[at:]))

    def with_edit(self, edit: Edit, past: Collection[str]) -> "Log":
        """In its cell's place, or at the end if it needs what was made since. `past` is its column's."""
        edits = self.edits
        if repeated := self._with_repeated(edit, past):
            return repeated
        if any(each.cell is None and edit.signatures & each.signatures for each in _on(edit.name, edits)):
            return self
        at = max((at + 1 for at, each in enumerate(edits) if edit.cell and each.cell == edit.cell), default=0)
        if not at or self._lack(edit, edits[:at]):
            at = len(edits)
            if lack := self._lack(edit, edits):
                raise ValueError(lack)
        return self.of((*edits[:at], edit, *edits[at:]))

    def signatures(self, name: str) -> frozenset[str]:
        return frozenset().union(*(edit.signatures for edit in _on(name, self.edits)))

    def contents(self, name: str) -> Iterator[Column]:
        """That column after each of its edits."""
        log = Log()
        for edit in _on(name, self.edits):
            yield from (log := log.of((*log.edits, edit))).columns.values()

    def _with_repeated(self, edit: Edit, past: Collection[str]) -> "Log | None":
        """Before the file's labels, if they have gone on from its result. So its cell can yet change it."""
        edits, name, last = self.edits, edit.name, next(reversed(_on(edit.name, self.edits)), None)
        runs_again = any(each.cell == edit.cell for each in _on("", edits))
        if not (last and last.is_ahead) or edit.cell is None or runs_again:
            return None
        before, after = edits[: edits.index(last)], edits[edits.index(last) + 1 :]
        made = None if self._lack(edit, before) else self._column(name, (*before, edit))
        if not made:
            return None
        start, now = self._column(name, before) or edit.source, self.columns[name]
        is_changed, is_later = differing(start, made), differing(now, made)
        # In the file, most rows of the classes that it renames have another name already.
        is_renamed = edit.classes and 2 * differing(start, now)[is_changed].sum() > is_changed.sum()
        if not (is_renamed or digest(made) in past):
            return None
        if is_changed.any() and is_later[is_changed].all() and not edit.signatures & last.signatures:
            warnings.warn(
                f"The saved labels in {name!r} have had this change, and were changed again since, so they "
                "stay as they are. To make it anew, do so in the view or after TSNEWidget.load(path).",
                stacklevel=7,
            )
        rest = Edit.overlay(last.source, now, np.flatnonzero(is_later), is_ahead=True)
        return self.of(
            (*before, edit, dataclasses.replace(rest, signatures=last.signatures - edit.signatures), *after)
        )

    def _lack(self, edit: Edit, before: Edits) -> str | None:
        """Why it cannot follow these."""
        column = self._column(edit.name, before) if edit.classes or not edit.change else None
        if not (edit.change or column):
            return f"No labels were made in {edit.name!r}, only in: {listed([*self.columns])}."
        classes = (column or edit.source).categories or []
        unknown = sorted(set(edit.classes).difference(classes))
        return f"{edit.name!r} has no class {unknown[0]!r}. It has {listed(classes)}." if unknown else None

    def _column(self, name: str, edits: Edits) -> Column | None:
        """As these leave it. Those that have been made already are not made again."""
        todo, made, column, draft = _on(name, edits), _on(name, self.edits), None, None
        if todo[: len(made)] == made:
            todo, column = todo[len(made) :], self.columns.get(name)
        for edit in todo:
            if edit.change is None:
                column = draft = None
            else:
                edit.change(draft := draft or Draft(column or edit.source))
        return draft.column() if draft else column


def _are_alike(first: Column, second: Column) -> bool:
    return (first.categories, first.found) == (second.categories, second.found) and same(
        first.codes, second.codes
    )


def _on(name: str, edits: Edits) -> list[Edit]:
    return [edit for edit in edits if edit.name == name]
