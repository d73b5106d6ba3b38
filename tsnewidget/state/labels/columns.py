"""Editing and comparing columns of classes."""

import dataclasses
import hashlib
from collections.abc import Sequence

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.column import GROWING
from tsnewidget.inputs.columns.formatting import labels


class Draft:
    """A column while it is edited. No code moves, so an edit costs only its own rows."""

    def __init__(self, column: Column) -> None:
        column = as_classes(column)
        self._name, self._codes = column.name, np.array(column.codes)
        #: The classes that have rows, in their order.
        self._code_of = {name: code for code, name in enumerate(column.categories or [])}
        self._counts = np.bincount(self._codes + 1, minlength=len(self._code_of) + 1)
        self._kind: np.dtype | None = None
        self.found = column.found
        self._take_style(column)

    def label(self, rows: np.ndarray, name: str | None, kind: np.dtype | None = None) -> None:
        """`kind` is the type that the name was given in. An empty column takes it."""
        self._kind = self._kind if self._code_of else kind
        self._assign(rows, [] if name is None else [name], np.full(len(rows), -1 if name is None else 0))

    def rename(self, olds: Sequence[str], new: str | None) -> None:
        """The first class keeps its place and its colour, unless `new` exists already."""
        olds = [name for name in olds if name in self._code_of]
        if olds and new is not None and new not in self._code_of:
            first = olds.pop(0)
            self._code_of = {new if name == first else name: code for name, code in self._code_of.items()}
            self._ranks[new] = self._former[first] = self._ranks.pop(first)
        if olds:
            self.label(np.flatnonzero(np.isin(self._codes, [self._code_of[name] for name in olds])), new)

    def overlay(self, rows: np.ndarray, other: Column) -> None:
        """`other` has the classes of these rows. If it knows all classes, they take its order and colours."""
        self._assign(rows, names := other.categories or [], np.asarray(other.codes))
        self.found = tuple(dict.fromkeys([*self.found, *other.found]))
        if self._code_of.keys() <= set(names):
            self._code_of = {name: self._code_of[name] for name in names if name in self._code_of}
            self._take_style(other)

    def column(self) -> Column:
        names, places = list(self._code_of), np.full(len(self._counts), -1, np.int32)
        places[list(self._code_of.values())] = np.arange(len(names))
        codes, exact = places[self._codes], _typed(names, self._kind)
        ranks = np.array([self._ranks[name] for name in names], np.int64)
        exact = None if exact is None else exact[codes]
        former = {name: rank for name, rank in self._former.items() if name not in self._code_of}
        return Column(self._name, names, codes, None, exact, ranks, self._n_ranks, former, self.found)

    def _take_style(self, column: Column) -> None:
        self._ranks = dict(zip(column.categories or [], column.ranks.tolist(), strict=True))
        self._n_ranks, self._former = column.n_ranks, dict(column.former_ranks)
        self._kind = None if column.exact is None else column.exact.dtype

    def _assign(self, rows: np.ndarray, names: list[str], codes: np.ndarray) -> None:
        """A class left with no row goes, and a new one that takes its place takes its colour too."""
        new = [name for name in names if name not in self._code_of]
        self._code_of |= {name: len(self._counts) - 1 + number for number, name in enumerate(new)}
        now = np.array([*(self._code_of[name] for name in names), -1], np.int32)[codes]
        counts = np.pad(self._counts, (0, len(new)))
        counts -= np.bincount(self._codes[rows] + 1, minlength=len(counts))
        self._counts, self._codes[rows] = counts + np.bincount(now + 1, minlength=len(counts)), now
        self._code_of = {name: code for name, code in self._code_of.items() if self._counts[code + 1]}

        gone = {name: rank for name, rank in self._ranks.items() if name not in self._code_of}
        free, last = [rank for rank in reversed(gone.values()) if rank >= 0], max([-1, *self._ranks.values()])
        for name in filter(self._code_of.__contains__, new):
            self._ranks[name] = free.pop() if free else (last := last + 1)
        self._ranks = {name: self._ranks[name] for name in self._code_of}
        used = set(self._ranks.values())
        self._former = {name: rank for name, rank in (self._former | gone).items() if rank in used}


def _typed(names: list[str], kind: np.dtype | None) -> np.ndarray | None:
    """Integers, booleans and dates keep their type while every class is one. The last value is for gaps."""
    if kind is None or not names:
        return None
    texts = np.array([*names, names[0]])
    try:
        values = texts == "True" if kind.kind == "b" else texts.astype(kind)
    except (ValueError, OverflowError):
        return None
    return values if labels(values[:-1]) == names else None


def empty(name: str, n_rows: int) -> Column:
    return Column(name, [], np.full(n_rows, -1, np.int32), taken_n_ranks=GROWING)


def as_classes(column: Column) -> Column:
    """A column of numbers has none."""
    return column if column.numbers is None else empty(column.name, len(column))


def differing(first: Column, second: Column) -> np.ndarray:
    """True for each row that they put in different classes."""
    first, second = as_classes(first), as_classes(second)
    code_of = {name: code for code, name in enumerate(first.categories or [])}
    codes = np.array([*(code_of.get(name, -2) for name in second.categories or []), -1], np.int32)
    return np.asarray(first.codes) != codes[second.codes]


def followed(added: Column, voters: np.ndarray, before: Column, after: Column) -> Column:
    """The classes of added rows, once those of the map have gone from `before` to `after`.

    A class stays while one of its rows in the map does. Otherwise an added row goes with the nearest of them
    among its `voters`, or else with the most.
    """
    if not before.categories or (added.numbers is not None and added.exact is None):
        return added
    classes = added if added.numbers is None else added.as_labels()
    old, new = np.asarray(before.codes), np.asarray(after.codes)
    staying = np.bincount(old[~differing(before, after)] + 1, minlength=len(before.categories) + 1)[1:]
    code_of = {name: code for code, name in enumerate(before.categories) if not staying[code]}
    own = np.array([*(code_of.get(name, -1) for name in classes.categories or []), -1])[classes.codes]
    if not len(rows := np.flatnonzero(own >= 0)):
        return added
    _, firsts, counts = np.unique(old + (np.int64(new) << 32), return_index=True, return_counts=True)
    commonest = {old[row]: row for row in firsts[np.argsort(counts, kind="stable")]}
    guides = np.column_stack([voters[rows], [commonest[code] for code in own[rows]]])
    draft = Draft(classes)
    draft.overlay(rows, after.take(guides[np.arange(len(rows)), (old[guides] == own[rows, None]).argmax(1)]))
    return dataclasses.replace(draft.column(), former_ranks={})


def digest(column: Column) -> str:
    """It tells one content from another without giving a name away. Files hold these."""
    if column.numbers is not None:
        return hashlib.sha256(column.numbers.astype("<f8").tobytes()).hexdigest()[:16]
    place_of = {name: place for place, name in enumerate(sorted(column.categories or []))}
    codes = np.array([*map(place_of.get, column.categories or []), -1], "<i4")[column.codes]
    return hashlib.sha256(codes.tobytes() + ascii(list(place_of)).encode()).hexdigest()[:16]
