"""The one way in which maps follow each other: side by side, as a submap, or in another's place."""

import contextlib
import functools
from collections.abc import Collection

import numpy as np

from tsnewidget.state.map_state import MapState, Transient


class Sync:
    """A field of the view that changes in one map changes in the others, as far as each can show it.

    A map that has the value already is left alone, so a change comes to an end without any guard.
    """

    def __init__(self) -> None:
        self._members: dict[MapState, tuple[Collection[str], np.ndarray | None]] = {}

    def join(self, state: MapState, gives: Collection[str], rows: np.ndarray | None = None) -> None:
        """It `gives` these fields to the others, and has these `rows` of theirs, or all."""
        self._members = self._members | {state: (gives, rows)}
        state.updated.connect(functools.partial(self.pass_on, state))
        state.replaced.connect(functools.partial(self._replace, state))

    def close(self) -> None:
        self._members = {}

    def pass_on(self, source: MapState, names: Collection[str]) -> None:
        members = self._members
        if source not in members:
            return
        gives, own_rows = members[source]
        names = {*names} & {*gives}
        for target, (_, rows) in members.items():
            if target is source:
                continue
            if "color" in names:
                take_color(target, source, rows)
            if "selection" in names:
                _take_selection(target, rows, source, own_rows)
            for name in names - {"color", "selection"}:
                with contextlib.suppress(ValueError):  # such as `explain`, for a map in 3-D
                    target.update(**{name: getattr(source.view, name)})

    def _replace(self, old: MapState, new: MapState) -> None:
        if old in self._members:
            self.join(new, *self._members[old])
            self._members = {state: member for state, member in self._members.items() if state is not old}


def take_color(target: MapState, source: MapState, rows: np.ndarray | None = None) -> None:
    """The target has these `rows` of the source, or all."""
    column, columns, ranges = source.color, source.columns, source.view.color_ranges
    if column is None or column.name in columns.labelled:
        target.update(color=source.view.color)
    elif column.name in target.computed and column.name not in columns.given:
        if target.computed_color != column.name:  # each map has its own values
            target.color_later(column.name)
    else:
        column = column if rows is None else column.take(rows)
        target.update(
            color=column if column.name in columns.given else Transient(column), color_ranges=ranges
        )


def _take_selection(
    target: MapState, rows: np.ndarray | None, source: MapState, source_rows: np.ndarray | None
) -> None:
    """No selection in a part stands for all of its rows in the whole."""
    if (within := source_rows if rows is None else rows) is None:
        if not np.array_equal(target.view.selection, source.view.selection):  # an echo would drop added rows
            target.update(selection=source.view.selection)
        return
    whole, part = (target, source) if rows is None else (source, target)
    selected = whole.selected[within]
    in_part = np.flatnonzero(selected & ~selected.all())
    in_whole = within[part.view.selection] if len(part.view.selection) else within
    if not (np.array_equal(in_part, part.view.selection) or np.array_equal(in_whole, whole.view.selection)):
        target.update(selection=in_whole if target is whole else in_part)
