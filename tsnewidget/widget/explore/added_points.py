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
from tsnewidget.widget.explore.coloring import OF_THE_COLORS, cells, coloring, colors_of


def share_added_rows(state: MapState, store: Store) -> None:
    def share() -> None:
        if state.added.n_rows or store.values.get("added") != []:
            store.put("added", shown_batches(state, state.color))

    share()
    state.on_change({"added", "columns", *OF_THE_COLORS}, share)


def shown_batches(
    state: MapState, color: Column | None, view: ViewState | None = None
) -> list[dict[str, Any]]:
    """The `Batch`es of js/explore/added-points.js, beside a map of this `color`."""
    if not (batches := state.added.batches):
        return []
    columns = [_like(color, batch.color_beside(color)) for batch in batches]
    of_classes = [column for column in columns if column is not None and column.numbers is None]
    of_numbers = [column for column in columns if column is not None and column.numbers is not None]
    looks = _class_colors(state, of_classes, color, view) | _number_colors(state, of_numbers, color, view)
    return [
        {
            "anchors": batch.anchors,
            "positions": batch.positions[:, :3],
            "serial": batch.serial,
            "colors": None if column is None else looks[column],
            "cells": [cells(each) for each in _described(state, batch, column)],
        }
        for batch, column in zip(batches, columns, strict=True)
    ]


def _described(state: MapState, batch: Batch, color: Column | None) -> list[Column]:
    """Only what the caller has named, here or for the map, since a saved page holds it too."""
    own = batch.columns
    names = own.hover or [name for name in state.columns.hover if name in own.names]
    columns = [*map(own.remember, names), *own.given.values(), *filter(None, [color]), batch.distances]
    return list({column.name: column for column in columns}.values())


def _class_colors(
    state: MapState, columns: list[Column], color: Column | None, view: ViewState | None
) -> dict[Column, Any]:
    """A class has the colour that it has in the map. `key` lists those that the map's legend lacks."""
    if color is None or color.numbers is not None:
        color = Column("", [], np.empty(0, np.int32), taken_n_ranks=GROWING)
    known = color.categories or []
    every = list(dict.fromkeys([*known, *(name for each in columns for name in each.categories or [])]))
    first = max(color.ranks.max(initial=-1) + 1, color.n_ranks)
    ranks = np.append(color.ranks, first + np.arange(len(every) - len(known)))
    widened = dataclasses.replace(color, categories=every, taken_ranks=ranks, taken_n_ranks=color.n_ranks)
    color_of = dict(zip(every, state.class_colors(widened, view), strict=True))
    looks, new = {}, set(every[len(known) :])
    for column in columns:
        names = column.categories or []
        key = [(name, color_of[name]) for name in names if name in new]
        looks[column] = _look(coloring(column, palette=[color_of[name] for name in names])) | {"key": key}
    return looks


def _number_colors(
    state: MapState, columns: list[Column], color: Column | None, view: ViewState | None
) -> dict[Column, Any]:
    """On the map's colour bar, or else on one of their own, whose `ends` are then given."""
    if not columns:
        return {}
    own = Column(columns[0].name, numbers=np.concatenate([np.asarray(column.numbers) for column in columns]))
    scale = own if color is None or color.numbers is None else color
    bar = colors_of(state, scale, view)
    ends = {"ends": bar["ends"] if scale is own else None}
    return {column: _look(coloring(column, bar["range"], bar["palette"][:-1])) | ends for column in columns}


def _look(colors: dict[str, Any]) -> dict[str, Any]:
    return {"palette": colors["palette"][:-1], "codes": colors["codes"], "key": [], "ends": None}


def _like(color: Column | None, column: Column | None) -> Column | None:
    """Integers are classes if few differ, so added rows may have been read otherwise than the map."""
    if color is None or column is None:
        return column
    if color.numbers is None:
        return column.as_labels() if color.exact is not None and column.exact is not None else column
    return column.as_numbers()
