"""Labels as a log of edits to the caller's columns.

Each edit knows the notebook cell that made it. A cell that runs again leaves gaps where its edits were, and
its new edits fill them. So whatever was done since, in the view or by other cells, still follows them.
"""

import dataclasses
import hashlib
import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Literal

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.tables.table import listed
from tsnewidget.state.labels.columns import Draft, empty
from tsnewidget.state.view_state import same

Call = Literal["save", "load"]


@dataclasses.dataclass(frozen=True, eq=False)
class Edit:
    #: The column that it starts from, if no edit before it has made one of that name.
    source: Column
    #: None drops the column.
    change: Callable[[Draft], None] | None
    #: The cell whose code made it: "" if that has no name, and None if no code did.
    cell: str | None = None
    #: The classes that it renames.
    classes: Sequence[str] = ()
    #: The call that found it in a file.
    found_by: Call | None = None
    #: As `signed` gives them: its own, or those of the edits that a file's labels have had.
    signatures: Counter[str] = dataclasses.field(default_factory=Counter)
    #: Of a gap, the column of the edit that was there.
    was_of: str | None = None

    @property
    def name(self) -> str:
        return self.source.name

    def signed(self, *what: Any, rows: bytes = b"") -> "Edit":
        """With the digests by which a later kernel knows it: of `what` it does, and of that and its cell."""
        cells = () if self.cell is None else {"", self.cell}
        digests = (hashlib.sha256(ascii([cell, what]).encode() + rows).hexdigest()[:16] for cell in cells)
        return dataclasses.replace(self, signatures=Counter(digests))

    @classmethod
    def renaming(cls, source: Column, olds: Sequence[str], new: str | None, cell: str | None) -> "Edit":
        return cls(source, lambda draft: draft.rename(olds, new), cell, olds).signed(olds, new)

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
    #: A gap is an edit of no column.
    edits: Edits = ()
    #: What they make, by name, the one last changed last.
    columns: dict[str, Column] = dataclasses.field(default_factory=dict)

    def of(self, edits: Edits) -> "Log":
        """That of other edits. A column that stays the same stays the same object."""
        columns = dict(self.columns)
        for name in dict.fromkeys(edit.name for edit in (*self.edits, *edits)):
            old, new = columns.get(name), self.column(name, edits)
            if not (old and new and _are_alike(old, new)):
                columns.pop(name, None)
                columns |= {name: new} if new else {}
        return Log(edits, columns)

    def without(self, cell: str) -> "Log":
        """A cell that has made no edit gets a gap before all that were made since a file came in."""

        def gap(was_of: str | None = None) -> Edit:
            return Edit(empty("", 0), None, cell, was_of=was_of)

        edits = self.edits
        if any(edit.cell == cell for edit in edits):
            return self.of(
                tuple(gap(each.name or each.was_of) if each.cell == cell else each for each in edits)
            )
        at = max((at + 1 for at, edit in enumerate(edits) if edit.found_by), default=0)
        return self.of((*edits[:at], gap(), *edits[at:]))

    def with_edit(self, edit: Edit) -> "Log":
        """In its cell's next gap, or at the end if it needs what was made since. The last gap stays open."""
        edits = self.edits
        own = [at for at, each in enumerate(edits) if edit.cell and each.cell == edit.cell]
        last = max((at for at in own if edits[at].name), default=-1)
        if (gaps := [at for at in own if at > last]) and not self.lack(edit, edits[: gaps[0]]):
            return self.of((*edits[: gaps[0]], edit, *edits[gaps[0] + (len(gaps) > 1) :]))
        if lack := self.lack(edit, edits):
            raise ValueError(lack)
        return self.of((*edits, edit))

    def lack(self, edit: Edit, before: Edits) -> str | None:
        """Why it cannot follow these."""
        column = self.column(edit.name, before) if edit.classes or not edit.change else None
        if not (edit.change or column):
            return f"No labels were made in {edit.name!r}, only in: {listed([*self.columns])}."
        classes = (column or edit.source).categories or []
        unknown = sorted(set(edit.classes).difference(classes))
        return f"{edit.name!r} has no class {unknown[0]!r}. It has {listed(classes)}." if unknown else None

    def column(self, name: str, edits: Edits) -> Column | None:
        """As these leave it. Those that have been made already are not made again."""
        todo, made, column, draft = edits_of(name, edits), edits_of(name, self.edits), None, None
        if todo[: len(made)] == made:
            todo, column = todo[len(made) :], self.columns.get(name)
        for edit in todo:
            if edit.change is None:
                column = draft = None
            else:
                edit.change(draft := draft or Draft(column or edit.source))
        return draft.column() if draft else column

    def column_after(self, edit: Edit) -> Column | None:
        """As one of its edits leaves it, without those that follow."""
        before = itertools.takewhile(lambda each: each is not edit, self.edits)
        return self.column(edit.name, (*before, edit))

    def signatures(self, name: str) -> Counter[str]:
        return Counter(each for edit in edits_of(name, self.edits) for each in edit.signatures.elements())

    def contents(self, name: str) -> Iterator[Column]:
        """That column after each of its edits."""
        log = Log()
        for edit in edits_of(name, self.edits):
            yield from (log := log.of((*log.edits, edit))).columns.values()


def _are_alike(first: Column, second: Column) -> bool:
    return (first.categories, first.found) == (second.categories, second.found) and same(
        first.codes, second.codes
    )


def edits_of(name: str, edits: Edits) -> Edits:
    return tuple(edit for edit in edits if edit.name == name)
