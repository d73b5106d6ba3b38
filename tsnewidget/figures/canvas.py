"""The axes as a surface to paint on: its colours, its size, and a layer that is painted pixel by pixel."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, Transform

PIXELS_PER_INCH = 96
POINTS_PER_PIXEL = 72 / PIXELS_PER_INCH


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

    def sees(self, across: np.ndarray, up: np.ndarray, margin: float = 0) -> np.ndarray:
        return (
            (across >= -margin)
            & (across < self.width + margin)
            & (up >= -margin)
            & (up < self.height + margin)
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
        self._painted: tuple[Camera, np.ndarray] | None = None

    def draw(self, renderer: Any) -> None:
        if not (self.get_visible() and isinstance(self.axes, Axes)):
            return
        camera = Camera.of(self.axes, renderer.get_image_magnification())
        if self._painted is None or self._painted[0] != camera:  # saving a figure may draw it twice
            self._painted = camera, self._paint(camera)
        context = renderer.new_gc()
        renderer.draw_image(context, *self.axes.bbox.p0, self._painted[1])
        context.restore()
        self.stale = False
