"""Which colours a column's classes get, and what `palette` and `color_range` may be."""

import colorsys
import difflib
import functools
import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.columns.column import GROWING
from tsnewidget.inputs.columns.formatting import label

#: Six of Okabe and Ito's colours, and six that stay far from them and from each other under simulated
#: protanopia, deuteranopia and tritanopia. None is grey, and all show on white and on black.
LABEL_COLORS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#8878f8", "#a00860", "#785008", "#90b888", "#f8b8d8", "#60f098"),
)
MISSING_COLOR = "#a8a8a8"
_MOST_COLORS = 1024
#: A colour map with more colours than this is a gradient, and not a list.
_MOST_LISTED = 32
_HEX = re.compile(r"#[0-9a-fA-F]{6}")

#: Colours by label, colours in order, or the name of a matplotlib colour map. Each colour is "#rrggbb".
Palette = dict[str, str] | list[str] | str | None


def class_colors(column: Column, palette: Palette, own: Mapping[str, Any]) -> list[str]:
    """One for each of its categories: from `palette`, or else the data's `own`, or else the usual one."""
    labels, ranks = column.categories or [], column.ranks.tolist()
    if palette is None or isinstance(palette, dict):
        named, present = _readable(own), set(labels)
        # A class that was renamed keeps the colour of its place.
        by_rank = {rank: color for rank, (name, color) in enumerate(named.items()) if name not in present}
        named |= palette or {}
        by_rank |= {rank: named[name] for name, rank in column.former_ranks.items() if name in named}
    else:
        named, by_rank = {}, dict(enumerate(_listed(palette, column.n_ranks)))
    taken = {*named.values(), *by_rank.values()}
    return [
        named.get(name) or by_rank.get(rank) or _usual_color(rank, taken)
        for name, rank in zip(labels, ranks, strict=True)
    ]


def gradient(palette: list[str] | str, count: int) -> list[str]:
    """Evenly spaced colours, from one end to the other."""
    from matplotlib import colormaps, colors

    if isinstance(palette, str):
        scale = colormaps[palette]
    else:
        scale = colors.LinearSegmentedColormap.from_list("", palette * 2 if len(palette) == 1 else palette)
    return [colors.to_hex(color) for color in scale(np.linspace(0, 1, count))]


def channels(colors: list[str]) -> np.ndarray:
    """(colours, 3) uint8."""
    return np.frombuffer(bytes.fromhex("".join(color[1:] for color in colors)), np.uint8).reshape(-1, 3)


def checked_palette(name: str, given: Any) -> Palette:
    if given is None:
        return None
    if hasattr(given, "items"):
        return {label(key): _hex(color) for key, color in given.items()}
    if isinstance(given, list | tuple | np.ndarray) and len(given):
        return [_hex(color) for color in given]
    from matplotlib import colormaps, colors

    if isinstance(given, colors.Colormap):
        return given.name if colormaps.get(given.name) == given else [*map(_hex, given(np.arange(given.N)))]
    if not isinstance(given, str):
        raise ValueError(
            f"{name}={given!r} must be a mapping from labels to colours, a list of colours, "
            "or the name of a matplotlib colour map."
        )
    if given not in colormaps:
        nearest = difflib.get_close_matches(given, list(colormaps), 1) or ["viridis"]
        raise ValueError(f"{name}={given!r} is none of matplotlib's colour maps. Try {nearest[0]!r}.")
    return str(given)


def checked_range(name: str, given: Any) -> list[float | None] | None:
    if given is None:
        return None
    ends = list(given) if isinstance(given, list | tuple | np.ndarray) else []
    if len(ends) == 2 and all(end is None or (isinstance(end, Real) and math.isfinite(end)) for end in ends):
        low, high = (None if end is None else float(end) for end in ends)
        if low is None or high is None or low < high:
            return [low, high]
    raise ValueError(
        f"{name}={given!r} must be (low, high): two finite numbers, the lower first. Either may be None."
    )


def _hex(color: Any) -> str:
    if isinstance(color, str) and _HEX.fullmatch(color):
        return str(color).lower()  # the usual form needs no matplotlib, which is slow to import
    from matplotlib.colors import is_color_like, to_hex

    if not is_color_like(color):
        raise ValueError(
            f"palette has {color!r}, which is no colour. Use a name such as 'red', '#rrggbb', "
            "or three numbers from 0 to 1."
        )
    return to_hex(color)


def _readable(own: Mapping[str, Any]) -> dict[str, str]:
    """Colours that came with the data are no reason to refuse it."""
    try:
        return {name: _hex(color) for name, color in own.items()}
    except ValueError:
        return {}


def _listed(palette: list[str] | str, n_classes: int) -> list[str]:
    if isinstance(palette, list):
        return palette
    from matplotlib import colormaps

    size = colormaps[palette].N
    if size <= _MOST_LISTED:
        return gradient(palette, size)
    if n_classes != GROWING:
        return gradient(palette, min(n_classes, _MOST_COLORS))
    # The two ends, and then the middle of a widest gap each time, which counting with reversed bits gives.
    colors = gradient(palette, 256)
    return [colors[int(f"{number:08b}"[::-1], 2)] for number in (0, 255, *range(1, 255))]


def _usual_color(rank: int, taken: set[str]) -> str:
    if rank < 0:
        return MISSING_COLOR
    color = _numbered_color(rank % _MOST_COLORS)
    return _numbered_color(rank % _MOST_COLORS + _MOST_COLORS) if color in taken else color


@functools.cache
def _numbered_color(number: int) -> str:
    if number < len(LABEL_COLORS):
        return LABEL_COLORS[number]
    # Irrational turns of hue and luma keep any run of further labels apart, and clear of black and white.
    hue, luma = number * 0.618034 * math.tau, 0.38 + 0.32 * (number * 0.414214 % 1)
    rgb = colorsys.yiq_to_rgb(luma, 0.27 * math.cos(hue), 0.22 * math.sin(hue))
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()
