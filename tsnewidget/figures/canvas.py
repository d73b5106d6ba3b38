"""The axes as a surface to paint on: its colours and size, a layer of pixels, and the room for text."""

import functools
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import ScaledTranslation, Transform

from tsnewidget.figures.style import style

PIXELS_PER_INCH = 96
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH
#: Keywords for a text in which $ and _ mean nothing.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
_WORD = re.compile(r".{1,24}?(?:[ _/-]+|$)|.")


def paper(ax: Axes) -> np.ndarray:
    *color, opacity = ax.patch.get_facecolor()
    return np.array(color) if opacity else np.ones(3)


def is_dark(ax: Axes) -> bool:
    return bool(paper(ax).mean() < 0.5)


def ink(ax: Axes) -> np.ndarray:
    return np.full(3, 0.95 if is_dark(ax) else 0.08)


def inches_from(ax: Axes, across: float, up: float) -> Transform:
    """Inches from a place on the axes, which is given in shares of their sides."""
    return ax.figure.dpi_scale_trans + ScaledTranslation(across, up, ax.transAxes)


class Camera(NamedTuple):
    """What the axes show, and on how many pixels."""

    left: float
    right: float
    bottom: float
    top: float
    width: int
    height: int
    #: Pixels for each CSS pixel.
    ratio: float

    @classmethod
    def of(cls, ax: Axes, magnification: float = 1) -> "Camera":
        width, height = (max(1, round(side * magnification)) for side in ax.bbox.size)
        ratio = magnification * ax.figure.dpi / PIXELS_PER_INCH
        (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
        return cls(left, right, bottom, top, width, height, ratio)

    @property
    def scale(self) -> float:
        """Pixels to a unit of the map."""
        return self.width / abs(self.right - self.left)

    def pixels(self, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rightward and upward from the lower left corner."""
        across = (spots[0] - self.left) * (self.width / (self.right - self.left))
        return across, (spots[1] - self.bottom) * (self.height / (self.top - self.bottom))

    def sees(self, spots: np.ndarray, margin: float = 0) -> np.ndarray:
        """Whether each is in sight, or within this many pixels of that."""
        across, up = self.pixels(spots)
        return (np.minimum(across, up) >= -margin) & (
            np.maximum(across - self.width, up - self.height) < margin
        )


class BeforeDrawing(Artist):
    """Lets other artists follow the limits and the size that the axes have in the end."""

    def __init__(self, update: Callable[[Camera], object]) -> None:
        super().__init__()
        self._update = update

    def draw(self, renderer: Any) -> None:
        self._update(Camera.of(self.axes))


class Raster(Artist):
    """Painted when the figure is drawn, so that it is sharp at any dpi and within any limits.

    `paint` gives (height, width, 4) uint8, from the bottom line up.
    """

    zorder = 1

    def __init__(self, paint: Callable[[Camera], np.ndarray]) -> None:
        super().__init__()
        self._paint = paint
        self._painted: dict[Camera, np.ndarray] = {}

    def draw(self, renderer: Any) -> None:
        if not self.get_visible():
            return
        camera = Camera.of(self.axes, renderer.get_image_magnification())
        if camera not in self._painted:  # saving a figure may draw it twice
            self._painted = {camera: self._paint(camera)}
        context = renderer.new_gc()
        renderer.draw_image(context, *self.axes.bbox.p0, self._painted[camera])
        context.restore()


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
