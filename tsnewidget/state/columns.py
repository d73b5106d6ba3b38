"""All that is known of the rows, by name: the caller's table, and the columns given beside it or since."""

import copy
import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from tsnewidget.inputs import Column, Table


class Columns:
    """It never changes, so that work in the background sees one version throughout."""

    def __init__(self, table: Table) -> None:
        self._names: Callable[[], list[str]] = lambda: table.names
        self._read: Callable[[str], Column] = table.column
        self._read_so_far: dict[str, Column] = {}
        self._given = {} if table.color is None else {table.color.name: table.color}
        #: The user's labels for these rows, and for all rows of X.
        self.labelled: dict[str, Column] = {}
        self._labels: dict[str, Column] = {}
        #: The names of those that `hover` gave.
        self.hover: list[str] = []
        for column in table.hover:
            if not same_values(column, self._given.get(column.name, column)):
                column = dataclasses.replace(column, name=f"{column.name} (hover)")
            self._given[column.name] = column
            self.hover.append(column.name)
        #: One that is there only while it colours the map: a gene, say, or a score that follows the map.
        self.transient: Column | None = None

    @property
    def given(self) -> dict[str, Column]:
        """By `color`, `hover`, an assignment or labelling. They take the place of the table's own."""
        return self._given | self.labelled

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.given, *self._names()]))

    def __getitem__(self, name: str) -> Column:
        if self.transient is not None and name == self.transient.name:
            return self.transient
        if name in self.given:
            return self.given[name]
        return self._read_so_far[name] if name in self._read_so_far else self._read(name)

    def remember(self, name: str) -> Column:
        """For those that are read again and again."""
        if name in self.given or name in self._read_so_far:
            return self[name]
        return self._read_so_far.setdefault(name, self._read(name))

    def with_column(self, column: Column) -> "Columns":
        return self._copy(_given=self._given | {column.name: column}, transient=None)

    def with_labels(self, labels: dict[str, Column], rows: np.ndarray | None) -> "Columns":
        """`labels` are for all rows of X, of which these are `rows`."""
        if labels is self._labels:
            return self
        same = {name: self.labelled[name] for name in labels if labels[name] is self._labels.get(name)}
        labelled = {
            name: same[name] if name in same else column if rows is None else column.take(rows)
            for name, column in labels.items()
        }
        is_overtaken = self.transient is not None and self.transient.name in labels
        return self._copy(
            labelled=labelled, _labels=labels, transient=None if is_overtaken else self.transient
        )

    def with_transient(self, column: Column | None) -> "Columns":
        return self._copy(transient=column)

    def on(self, table: Table) -> "Columns":
        """The given ones, beside another reading of the same rows."""
        return Columns(table)._copy(_given=self._given, hover=self.hover)

    def take(self, rows: np.ndarray) -> "Columns":
        """For some of the rows. Labels keep their codes, and so their colours."""
        whole = self.with_labels({}, None)
        return whole._copy(
            _given={name: column.take(rows) for name, column in self._given.items()},
            transient=None,
            _read=lambda name: whole[name].take(rows),
            _read_so_far={},
        )

    def _copy(self, **changes: Any) -> "Columns":
        columns = copy.copy(self)
        vars(columns).update(changes)
        return columns


def voted(classes: Column, voters: np.ndarray) -> Column:
    """The commonest class, or lack of one, in each line of rows. Of those that tie, the first wins."""
    codes = np.asarray(classes.codes)[voters]
    support = sum(codes == each[:, None] for each in codes.T)
    return classes.take(voters[np.arange(len(voters)), np.argmax(support, axis=1)])


def same_values(first: Column, second: Column) -> bool:
    if first is second:
        return True
    if first.numbers is not None and second.numbers is not None:
        exact = first.exact is None or second.exact is None or first.exact.tobytes() == second.exact.tobytes()
        return exact and np.array_equal(first.numbers, second.numbers, equal_nan=True)
    if first.categories is None or second.categories is None:
        return False
    return np.array_equal(_texts(first), _texts(second))


def _texts(column: Column) -> np.ndarray:
    return np.array([*(column.categories or []), None], object)[column.codes]
