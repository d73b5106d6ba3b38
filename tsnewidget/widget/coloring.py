"""Colours for a column: a palette, and each row's place in it."""

import colorsys
from typing import Any

import numpy as np
from bokeh.palettes import Viridis256

from tsnewidget.inputs import Column
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.live_map import LiveMap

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


class Coloring(LiveMap):
    _coloring = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        self._color_by(self._table.color)

    def _color_by(self, column: Column | None) -> None:
        self._coloring = None if column is None else coloring(column)


def coloring(column: Column) -> dict[str, Any]:
    """The `Coloring` of js/core/colors.js."""
    if column.categories is not None and column.codes is not None:
        colors = [_label_color(code) for code in range(min(len(column.categories), _MOST_COLORS))]
        palette = [colors[code % _MOST_COLORS] for code in range(len(column.categories))]
        codes = np.where(column.codes < 0, len(palette), column.codes)
        key = {"labels": column.categories, "counts": np.bincount(codes, minlength=len(palette))}
    else:
        palette, numbers = list(NUMBER_COLORS), np.asarray(column.numbers, np.float64)
        finite = numbers[np.isfinite(numbers)]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
        shares = np.clip((numbers / 2 - low / 2) / (high / 2 - low / 2 or 1), 0, 1)  # halves cannot overflow
        codes = np.where(np.isnan(numbers), len(palette), np.rint(shares * (len(palette) - 1)))
        key = {"range": (low, high)}
    return {
        "name": column.name,
        "palette": [*palette, MISSING_COLOR],
        "codes": codes.astype(np.min_scalar_type(len(palette))),
        "missing": np.count_nonzero(codes == len(palette)),
        **key,
    }


def _label_color(code: int) -> str:
    if code < len(LABEL_COLORS):
        return LABEL_COLORS[code]
    # Irrational turns of hue and lightness keep any run of further labels apart.
    channels = colorsys.hls_to_rgb(code * 0.618034 % 1, 0.36 + 0.32 * (code * 0.414214 % 1), 0.62)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()
