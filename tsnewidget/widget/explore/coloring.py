"""Colours for a column: a palette, and each row's place in it."""

from concurrent.futures import Future
from typing import Any

import numpy as np
from bokeh.palettes import Viridis256

from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.palettes import MISSING_COLOR, class_colors, gradient
from tsnewidget.state.view_state import ViewState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: Viridis without its ends, which vanish on a dark and on a light page.
NUMBER_COLORS = Viridis256[24:248]
_MOST_CHOICES = 100
OF_THE_COLORS = {"color", "palette", "color_range"}


class Coloring:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        self._share()
        state.on_change(OF_THE_COLORS, self._share)

    @request
    def color_with(self, name: str | None) -> Future[None] | None:
        if name is not None and name in self._state.computed:
            return self._state.color_later(name)
        self._state.update(color=name)
        return None

    @request
    def color_choices(self, typed: str) -> dict[str, Any]:
        """The first few names that contain `typed`, since 20,000 genes are no menu."""
        typed, offered = typed.casefold(), dict.fromkeys([*self._state.computed, *self._state.columns.names])
        names = [name for name in offered if typed in name.casefold()]
        if typed:
            names.sort(key=lambda name: (name.casefold() != typed, not name.casefold().startswith(typed)))
        return {"names": names[:_MOST_CHOICES], "more": max(0, len(names) - _MOST_CHOICES)}

    def _share(self) -> None:
        column = self._state.color
        self._store.put("coloring", None if column is None else colors_of(self._state, column))


def colors_of(state: MapState, column: Column, view: ViewState | None = None) -> dict[str, Any]:
    """The `coloring` that it would have as the map's, with the palette and the range chosen for it."""
    view = (view or state.view).recolored(column, ())
    if column.numbers is None:
        return coloring(column, palette=state.class_colors(column, view))
    computed = state.computed.get(column.name)
    palette = gradient(view.palette, 255) if isinstance(view.palette, list | str) else None
    colors = coloring(column, computed and computed.ends, palette, view.color_range)
    return colors | {"computed": computed is not None}


def coloring(
    column: Column,
    ends: tuple[float, float] | None = None,
    palette: list[str] | None = None,
    asked: list[float | None] | None = None,
) -> dict[str, Any]:
    """The `Coloring` of js/drawing/colors.js. The ends that are `asked` for come before the usual `ends`."""
    if column.categories is not None and column.codes is not None:
        palette = palette or class_colors(column, None, {})
        codes = np.where(column.codes < 0, len(palette), column.codes)
        key = {"labels": column.categories, "counts": np.bincount(codes, minlength=len(palette))}
    else:
        palette, numbers = palette or list(NUMBER_COLORS), np.asarray(column.numbers, np.float64)
        finite = numbers[np.isfinite(numbers)]
        low, high = ends or (_colored_range(finite) if finite.size else (0.0, 0.0))
        if asked:  # an automatic end gives way to the other
            low = min(low, high if asked[1] is None else asked[1]) if asked[0] is None else asked[0]
            high = max(low, high) if asked[1] is None else asked[1]
        shares = np.clip((numbers / 2 - low / 2) / (high / 2 - low / 2 or 1), 0, 1)  # halves cannot overflow
        codes = np.where(np.isnan(numbers), len(palette), np.rint(shares * (len(palette) - 1)))
        first, last = column.format([low, high])
        texts = "≤ " * bool((finite < low).any()) + first, "≥ " * bool((finite > high).any()) + last
        key = {"range": (low, high), "ends": texts, "cells": cells(column)}
    return {
        "name": column.name,
        "palette": [*palette, MISSING_COLOR],
        "codes": codes.astype(np.min_scalar_type(len(palette))),
        "missing": np.count_nonzero(codes == len(palette)),
        **key,
    }


def _colored_range(numbers: np.ndarray) -> tuple[float, float]:
    """All of the range, unless the outer hundredths would leave the rest under a quarter of the colours.

    Then the rest takes at least half, and the outliers stand out at the ends.
    """
    least, low, high, most = np.quantile(numbers, [0, 0.01, 0.99, 1], method="nearest")
    half = high / 2 - low / 2
    return (
        (max(least, low - half), min(most, high + half)) if 0 < half < most / 8 - least / 8 else (least, most)
    )


def cells(column: Column) -> dict[str, Any]:
    """The `ColumnValues` of js/explore/hover/column-values.js: every row's value, for hover and search."""
    if column.shown_numbers is not None:
        return {"name": column.name, "numbers": column.shown_numbers}
    column = column.as_labels()  # dates, durations and long integers too
    labels, codes = column.categories or [], np.asarray(column.codes)
    codes = np.where(codes < 0, len(labels), codes).astype(np.min_scalar_type(len(labels)))
    return {"name": column.name, "labels": labels, "codes": codes}
