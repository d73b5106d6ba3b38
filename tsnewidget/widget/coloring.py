"""Colours for a column: a palette, and each row's place in it."""

import colorsys
import math
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
import traitlets
from bokeh.palettes import Viridis256

from tsnewidget.inputs import Column
from tsnewidget.inputs.labels import color_column
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.transport import request

#: Six of Okabe and Ito's colours, and six that stay far from them and from each other under simulated
#: protanopia, deuteranopia and tritanopia. None is grey, and all show on white and on black.
LABEL_COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#8878f8", "#a00860", "#785008", "#90b888", "#f8b8d8", "#60f098"),
)
#: Viridis without its ends, which vanish on a dark and on a light page.
NUMBER_COLORS = Viridis256[24:248]
MISSING_COLOR = "#a8a8a8"
_MOST_COLORS = 1024
_MOST_CHOICES = 100


class _Color(traitlets.TraitType[str | None, Any]):
    """It is a trait so that `observe` and `link` work."""

    def get(self, obj: Any, cls: Any = None) -> str | None:
        return obj._color_name

    def set(self, obj: Any, value: Any) -> None:
        if isinstance(value, str) and value in obj._offered_colorings():
            obj._color_by_name(value)
            return
        column = color_column(obj._table, value)
        if column is not None:
            obj._given_colors[column.name] = column
        obj._color_by(column)


def _check_switch(_: Any, value: Any) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise ValueError(f"class_names={value!r} must be True or False.")


class Coloring(LiveMap):
    #: The name of what colours the points. Assign a name, a value for each row, or None.
    color = _Color(allow_none=True)
    class_names = Shared(False, _check_switch)
    _coloring = Shared()
    _color_column: Column | None = None

    @property
    def _color_name(self) -> str | None:
        return None if self._color_column is None else self._color_column.name

    def _set_up(self) -> None:
        super()._set_up()
        self._given_colors = {column.name: column for column in self._table.shown_columns}
        self._color_by(self._table.color)

    def _more_colorings(self) -> dict[str, Callable[[], Column | Future[Column]]]:
        """A hook: colourings that are no column of the table, by name."""
        return {}

    def _color_range(self, name: str) -> tuple[float, float] | None:
        """A hook: the ends of the colour bar, where they are not to follow the values."""
        return None

    def _offered_colorings(self) -> list[str]:
        return list(dict.fromkeys([*self._more_colorings(), *self._given_colors, *self._table.names]))

    def _column(self, name: str) -> Column:
        return self._given_colors[name] if name in self._given_colors else self._table.column(name)

    def _color_by(self, column: Column | None) -> None:
        self._wanted_color: object = column
        old, self._color_column = self._color_name, column
        self._coloring = None if column is None else coloring(column, self._color_range(column.name))
        if self._color_name != old:
            self._notify_trait("color", old, self._color_name)

    def _color_if_offered(self, name: str | None) -> None:
        if name is None or name in self._offered_colorings():
            self.color = name

    def _color_by_name(self, name: str) -> Future[None] | None:
        make = self._more_colorings().get(name)
        column = make() if make else self._column(name)
        if not isinstance(column, Future):
            self._color_by(column)
            return None
        self._wanted_color, shown = column, Future[None]()

        def show(done: Future[Column]) -> None:
            try:
                if self._wanted_color is done:  # or a later choice has overtaken it
                    self._color_by(done.result())
                shown.set_result(None)
            except Exception as error:
                shown.set_exception(error)

        column.add_done_callback(show)
        return shown

    @request
    def _color_with(self, name: str | None) -> Future[None] | None:
        if name is not None:
            return self._color_by_name(name)
        self._color_by(None)
        return None

    @request
    def _color_choices(self, typed: str) -> dict[str, Any]:
        """The first few names that contain `typed`, since 20,000 genes are no menu."""
        typed = typed.casefold()
        names = [name for name in self._offered_colorings() if typed in name.casefold()]
        if typed:
            names.sort(key=lambda name: (name.casefold() != typed, not name.casefold().startswith(typed)))
        return {"names": names[:_MOST_CHOICES], "more": max(0, len(names) - _MOST_CHOICES)}


def coloring(column: Column, ends: tuple[float, float] | None = None) -> dict[str, Any]:
    """The `Coloring` of js/core/colors.js."""
    if column.categories is not None and column.codes is not None:
        colors = [_label_color(code) for code in range(min(len(column.categories), _MOST_COLORS))]
        palette = [colors[code % _MOST_COLORS] for code in range(len(column.categories))]
        codes = np.where(column.codes < 0, len(palette), column.codes)
        key = {"labels": column.categories, "counts": np.bincount(codes, minlength=len(palette))}
    else:
        palette, numbers = list(NUMBER_COLORS), np.asarray(column.numbers, np.float64)
        finite = numbers[np.isfinite(numbers)]
        low, high = ends or (_colored_range(finite) if finite.size else (0.0, 0.0))
        shares = np.clip((numbers / 2 - low / 2) / (high / 2 - low / 2 or 1), 0, 1)  # halves cannot overflow
        codes = np.where(np.isnan(numbers), len(palette), np.rint(shares * (len(palette) - 1)))
        beyond = ((finite < low).any(), (finite > high).any())
        key = {"range": (low, high), "beyond": beyond, "cells": cells(column)}
    return {
        "name": column.name,
        "palette": [*palette, MISSING_COLOR],
        "codes": codes.astype(np.min_scalar_type(len(palette))),
        "missing": np.count_nonzero(codes == len(palette)),
        **key,
    }


def _colored_range(numbers: np.ndarray) -> tuple[float, float]:
    """All of the range, unless the outer hundredths would leave the rest under a quarter of the colours."""
    least, low, high, most = np.quantile(numbers, [0, 0.01, 0.99, 1], method="nearest")
    return (low, high) if 0 < high / 2 - low / 2 < most / 8 - least / 8 else (least, most)


def cells(column: Column) -> dict[str, Any]:
    """The `Cells` of js/explore/cells.js: every row's value, for hover and search."""
    labels, codes, exact = column.categories, column.codes, column.exact
    if labels is None or codes is None:
        numbers = np.asarray(column.numbers)
        if exact is None or (exact.dtype.kind in "iu" and abs(numbers).max() < 2**53):
            return {"name": column.name, "numbers": numbers}
        _, rows, codes = np.unique(exact, return_index=True, return_inverse=True)  # dates, or long integers
        labels = [column.text(row) for row in rows]
    codes = np.where(codes < 0, len(labels), codes).astype(np.min_scalar_type(len(labels)))
    return {"name": column.name, "labels": labels, "codes": codes}


def _label_color(code: int) -> str:
    if code < len(LABEL_COLORS):
        return LABEL_COLORS[code]
    # Irrational turns of hue and luma keep any run of further labels apart, and clear of black and white.
    hue, luma = code * 0.618034 * math.tau, 0.38 + 0.32 * (code * 0.414214 % 1)
    channels = colorsys.yiq_to_rgb(luma, 0.27 * math.cos(hue), 0.22 * math.sin(hue))
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
