"""Added rows, for the views to draw as diamonds in the colours of the map, and to describe on hover."""

import dataclasses
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.column import GROWING
from tsnewidget.state import MapState
from tsnewidget.state.added_points import Batch
from tsnewidget.state.view_state import ViewState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.explore.coloring import OF_THE_COLORS, Coloring, cells, coloring


class AddedRows:
    def __init__(self, state: MapState, store: Store, colors: Coloring) -> None:
        self._state, self._store, self._coloring = state, store, colors
        self._share({"added"})
        state.changed.connect(self._share)

    def batches(
        self, color: Column | None, shown: dict[str, Any] | None, view: ViewState | None = None
    ) -> list[dict[str, Any]]:
        """The `Batch`es of js/explore/added-points.js, beside a map whose `color` is `shown` so."""
        batches = self._state.added.batches
        columns = [_like(color, batch.color_beside(color)) for batch in batches]
        looks = self._class_colors(columns, color, view) | self._number_colors(columns, shown, view)
        return [
            {
                "anchors": batch.anchors,
                "positions": batch.positions[:, :3],
                "serial": batch.serial,
                "colors": None if column is None else looks[column],
                "cells": [cells(each) for each in self._described(batch, column)],
            }
            for batch, column in zip(batches, columns, strict=True)
        ]

    def _share(self, names: set[str]) -> None:
        color, n_rows = self._state.color, self._state.added.n_rows
        if "added" in names or (n_rows and names & {*OF_THE_COLORS, "columns"}):
            shown = self._coloring.colors(color) if n_rows and color is not None else None
            self._store.put("added", self.batches(color, shown))

    def _described(self, batch: Batch, color: Column | None) -> list[Column]:
        """Only what the caller has named, here or for the map, since a saved page holds it too."""
        own = batch.columns
        names = own.hover or [name for name in self._state.columns.hover if name in own.names]
        columns = [*map(own.remember, names), *own.given.values(), *filter(None, [color]), batch.distances]
        return list({column.name: column for column in columns}.values())

    def _class_colors(
        self, columns: list[Column | None], color: Column | None, view: ViewState | None
    ) -> dict[Column, Any]:
        """A class has the colour that it has in the map. `key` lists those that the map's legend lacks."""
        columns_of_classes = [column for column in columns if column is not None and column.numbers is None]
        if color is None or color.numbers is not None:
            color = Column("", [], np.empty(0, np.int32), taken_n_ranks=GROWING)
        known = color.categories or []
        every = list(
            dict.fromkeys([*known, *(name for each in columns_of_classes for name in each.categories or [])])
        )
        first = max(color.ranks.max(initial=-1) + 1, color.n_ranks)
        ranks = np.append(color.ranks, first + np.arange(len(every) - len(known)))
        widened = dataclasses.replace(color, categories=every, taken_ranks=ranks, taken_n_ranks=color.n_ranks)
        color_of, new = (
            dict(zip(every, self._state.class_colors(widened, view), strict=True)),
            set(every[len(known) :]),
        )
        looks = {}
        for column in columns_of_classes:
            names = column.categories or []
            key = [(name, color_of[name]) for name in names if name in new]
            looks[column] = _look(coloring(column, palette=[color_of[name] for name in names])) | {"key": key}
        return looks

    def _number_colors(
        self, columns: list[Column | None], shown: dict[str, Any] | None, view: ViewState | None
    ) -> dict[Column, Any]:
        """On the map's colour bar, or else on one of their own, whose `ends` are then given."""
        numeric = [column for column in columns if column is not None and column.numbers is not None]
        ends = None
        if numeric and not (shown and "range" in shown):
            numbers = np.concatenate([np.asarray(column.numbers) for column in numeric])
            shown = self._coloring.colors(Column(numeric[0].name, numbers=numbers), view)
            ends = shown["ends"]
        if shown is None:
            return {}
        return {
            column: _look(coloring(column, shown["range"], shown["palette"][:-1])) | {"ends": ends}
            for column in numeric
        }


def _look(colors: dict[str, Any]) -> dict[str, Any]:
    return {"palette": colors["palette"][:-1], "codes": colors["codes"], "key": [], "ends": None}


def _like(color: Column | None, column: Column | None) -> Column | None:
    """Integers are classes if few differ, so added rows may have been read otherwise than the map."""
    if color is None or column is None:
        return column
    if color.numbers is None:
        return column.as_labels() if color.exact is not None and column.exact is not None else column
    return column.as_numbers()
