"""`contrast`: what sets the selection, or each class of a column, apart."""

from typing import Any

import numpy as np

from tsnewidget.analysis.differences import Differences, differences
from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.formatting import label
from tsnewidget.inputs.tables.table import listed
from tsnewidget.parameters.rules import Number
from tsnewidget.state import MapState

_FIELDS = ["kind", "name", "label", "inside", "outside", "effect"]
_MOST_CLASSES = 1000
_NONE = np.empty(0, int)


def contrast(state: MapState, n: int | None, against: Any, by: str | None) -> Any:
    import pandas as pd

    n = Number(1, whole=True, also=(None,))("n", n)
    if by is None:
        groups = two_sides(state, None if against is None else _rows_of(state, against))
        return pd.DataFrame(_lines(differences(state, groups, 1, n)[0]), columns=_FIELDS)
    if against is not None:
        raise ValueError(
            "by holds each class against all other rows, so it takes no against. Pass one of them."
        )
    if not (names := (column := state.columns[by]).categories) or len(names) > _MOST_CLASSES:
        raise ValueError(f"by={by!r} must name a column of classes, with at most {_MOST_CLASSES:,} of them.")
    groups = np.where(column.missing, len(names), np.asarray(column.codes))
    found = differences(state, groups, len(names), n, left_out=[by])
    lines = [{"class": name} | line for name, each in zip(names, found, strict=True) for line in _lines(each)]
    return pd.DataFrame(lines, columns=["class", *_FIELDS])


def two_sides(state: MapState, against: tuple[np.ndarray, np.ndarray] | None) -> np.ndarray:
    """The `groups` of `differences`: the selection, and those fitted and added rows or else all fitted ones.

    A row that is on both sides counts as selected.
    """
    selected, others = state.selected, state.added.mask(*against or (np.arange(state.n_rows), _NONE))
    groups = np.where(selected, 0, np.where(others, 1, -1))
    if not selected.any():
        raise ValueError(
            "contrast compares the selection with other rows, but no rows are selected. "
            "Select some, with the lasso or w.selection = rows."
        )
    if not (groups == 1).any():
        raise ValueError("There is nothing to compare with: all rows of the other side are selected too.")
    return groups if (groups[state.n_rows :] >= 0).any() else groups[: state.n_rows]


def _rows_of(state: MapState, against: Any) -> tuple[np.ndarray, np.ndarray]:
    """A single value is a class of the colouring. Anything else gives rows, as a selection does."""
    if not np.isscalar(against):
        return state.added.rows_in(against)
    color = state.color or Column("")
    if label(against) not in (classes := color.categories or []):
        raise ValueError(
            f"against={against!r} is not among the classes that colour the map, which are: "
            f"{listed(classes)}. Colour by its column first, or pass its rows."
        )
    return np.flatnonzero(color.codes == classes.index(label(against))), _NONE


def _lines(found: dict[str, Differences]) -> Differences:
    return [{"kind": kind.removesuffix("s")} | each for kind in found for each in found[kind]]
