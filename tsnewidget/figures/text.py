"""A user's text on a figure: as it was typed, in lines, and how much room it takes."""

import functools
import re
from typing import Any

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from tsnewidget.figures.style import style

#: Keywords for a text in which $ and _ mean nothing.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_WORD = re.compile(r".{1,24}?(?:[ _/-]+|$)|.")


def size_of(text: str, weight: str = "normal") -> np.ndarray:
    """Its width and height, in multiples of the font's size."""
    font, lines = FontProperties(size=1, weight=weight), text.split("\n")
    return np.array([max(_width(line, font) for line in lines), style.NAME_LEADING * len(lines)])


def wrapped(text: str, width: float) -> str:
    """In lines no wider than this multiple of the font's size, as far as it has words to break between."""
    lines = [""]
    for word in _WORD.findall(" ".join(text.split())):
        if lines[-1] and size_of((lines[-1] + word).strip())[0] > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


@functools.lru_cache(4096)
def _width(line: str, font: FontProperties) -> float:
    """A little more than in theory, since letters are rounded to pixels."""
    return 1.05 * float(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0])
