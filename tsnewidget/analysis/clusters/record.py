"""What a column of labels remembers of the clusters that were found in it.

A cluster is known by its rows. So its stability stays with it under any name, and goes when its rows change.
"""

from typing import NamedTuple

import numpy as np

from tsnewidget.inputs import Column

_PRIME = 1_000_000_007


class Found(NamedTuple):
    """An entry of `Column.found`."""

    name: str
    #: The user's name for the class that was divided, with which `name` begins; or "".
    stem: str
    stability: float
    checksum: float


def checksums(column: Column) -> dict[str, float]:
    """For each class, a number that tells its set of rows from others."""
    names, rows = column.categories or [], np.arange(len(column), dtype=np.int64) + _PRIME // 3
    sums = np.bincount(np.asarray(column.codes) + 1, rows**2 % _PRIME * rows % _PRIME, len(names) + 1)
    return dict(zip(names, sums[1:].tolist(), strict=True))


def unchanged(column: Column) -> dict[str, Found]:
    """By their present names, the classes that have just the rows of a cluster."""
    by_rows = {each.checksum: each for each in map(Found._make, column.found)}
    return {name: by_rows[rows] for name, rows in checksums(column).items() if rows in by_rows}


def given_names(column: Column) -> list[str]:
    """For each class, the part of its name that the user gave."""
    known = {each.name: each for each in map(Found._make, column.found)} | unchanged(column)
    return [
        known[name].stem if name in known and known[name].name == name else name
        for name in column.categories or []
    ]
