"""From a map of any number of axes to points in the plane."""

import math
from typing import NamedTuple

import numpy as np

from tsnewidget.figures.style import style


def _askew(rightward: float, upward: float) -> np.ndarray:
    basis = np.eye(3)
    for axis, angle in enumerate((rightward, upward)):
        cos, sin = math.cos(angle), math.sin(angle)
        basis[[axis, 2]] = np.array([[cos, sin], [-sin, cos]]) @ basis[[axis, 2]]
    return basis


#: The directions of the page's right, its top and the viewer, from which the widget first shows a 3-D map.
BASIS = _askew(*style.FIRST_TURN)


class Points(NamedTuple):
    #: (2, rows): rightward and upward, in the map's units.
    spots: np.ndarray
    #: From 0 (far) to 1 (near), for a 3-D map.
    depth: np.ndarray | None = None
    #: Whether the map has one axis, so that heights mean nothing.
    is_band: bool = False

    @classmethod
    def of(cls, layout: np.ndarray) -> "Points":
        spots = placed(layout)
        if layout.shape[1] == 1:
            spots[1] = _band(spots[0])
        if layout.shape[1] < 3:
            return cls(spots, is_band=layout.shape[1] == 1)
        near, spread = layout[:, :3] @ BASIS[2], math.sqrt(layout[:, :3].var(axis=0, dtype=float).sum())
        return cls(spots, np.clip(0.5 + (near - near.mean()) / (style.DEPTH_RANGE * spread or 1), 0, 1))


def placed(positions: np.ndarray) -> np.ndarray:
    """(2, rows) for any positions on the map's axes."""
    axes = np.array(positions.T[:3], np.float64, order="C")
    if len(axes) == 1:
        return np.vstack([axes, np.zeros_like(axes)])
    return axes if len(axes) == 2 else BASIS[:2] @ axes


def box(spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the size of the least rectangle around them."""
    low, high = spots.min(axis=1), spots.max(axis=1)
    return (low + high) / 2, high - low


def scrambled(rows: np.ndarray) -> np.ndarray:
    """From 0 to 1, fixed for a row, and evenly spread over any run of rows (by the golden ratio)."""
    return rows.astype(np.uint32) * np.uint32(0x9E3779B9) / 2**32


def _band(x: np.ndarray) -> np.ndarray:
    """Heights that spread the points into a violin, which is thick where they are many."""
    bins = min(style.BAND_BINS, math.ceil(2 * math.sqrt(len(x))))
    along = (x - x.min()) * bins / (np.ptp(x) or 1) + 1
    smooth = np.convolve(np.bincount((along + 0.5).astype(np.intp)), [1, 2, 1])[1:]
    thickness = np.interp(along, np.arange(len(smooth)), smooth / smooth.max())
    return style.BAND_HEIGHT * np.ptp(x) * thickness * (2 * scrambled(np.arange(len(x))) - 1)
