"""Where each class is the clear majority, as in js/views/class-places.js."""

import math
from typing import NamedTuple

import numpy as np

from tsnewidget.figures.scene import Scene
from tsnewidget.figures.style import style


class Located(NamedTuple):
    code: int
    #: (2, rows): the cells of a sample of its rows, each of which stands for `weight` rows.
    cells: np.ndarray
    weight: int
    #: (anchors, 2): rows around which it is the clear majority, in the map's units, the most central first.
    anchors: np.ndarray


class ClassPlaces:
    """The rows, counted on a fine grid."""

    def __init__(self, scene: Scene) -> None:
        spots, counts = scene.points.spots, np.bincount(scene.codes, minlength=len(scene.palette))
        self._low = spots.min(axis=1)
        self._per_unit = (style.NAME_GRID - 1) / (np.ptp(spots, axis=1).max() or 1)

        in_all, of_each = style.NAME_SAMPLE
        strides = np.clip(counts // of_each, 1, math.ceil(scene.n_rows / in_all))
        order = np.argsort(scene.codes, kind="stable")
        codes, starts = scene.codes[order], np.cumsum(counts) - counts
        sample = order[(np.arange(scene.n_rows) - starts[codes]) % strides[codes] == 0]
        codes, cells = scene.codes[sample], self.cells(spots[:, sample].T).T
        # The rows below and to the left of each corner, from which four look-ups give those in any rectangle.
        self._sums = np.zeros((style.NAME_GRID + 1,) * 2)
        np.add.at(self._sums, tuple(cells + 1), strides[codes])
        self._sums = self._sums.cumsum(axis=0).cumsum(axis=1)

        #: Those that have an anchor, the largest first.
        self.classes = []
        for code in named_codes(scene):
            own = codes == code
            anchors = self._anchors(spots[:, sample[own]].T, cells[:, own], strides[code])
            if len(anchors):
                self.classes.append(Located(code, cells[:, own], strides[code], anchors))

    def cells(self, spots: np.ndarray) -> np.ndarray:
        """For (…, 2) spots."""
        return np.floor((spots - self._low) * self._per_unit).astype(np.intp)

    def rows_within(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """In the rectangles from these cells to those, each (…, 2)."""
        (left, bottom), (right, top) = (np.clip(end, 0, style.NAME_GRID).T for end in (first, last + 1))
        sums = self._sums
        return sums[right, top] - sums[left, top] - sums[right, bottom] + sums[left, bottom]

    def _anchors(self, spots: np.ndarray, cells: np.ndarray, weight: int) -> np.ndarray:
        tried = np.arange(0, len(spots), math.ceil(len(spots) / style.NAME_TRIALS))
        distances = abs(cells[:, tried, None] - cells[:, None]).max(axis=0)
        crowd = min(style.NAME_CROWD, math.ceil(len(spots) / 2))
        reach = np.partition(distances, crowd - 1)[:, crowd - 1 : crowd]
        everyone = self.rows_within(cells.T[tried] - reach, cells.T[tried] + reach)
        anchors = spots[tried[weight * (distances <= reach).sum(axis=1) >= style.MAJORITY * everyone]]
        # The root favours the middle of the larger part, where a class is split in two.
        remoteness = np.sqrt(np.hypot(*(anchors[:, None] - anchors).T)).sum(axis=0)
        return anchors[np.argsort(remoteness, kind="stable")]


def named_codes(scene: Scene) -> list[int]:
    """The classes whose names are wanted, the largest first. Every panel of a split has the same."""
    if not (scene.view.class_names and scene.labels):
        return []
    sizes = np.bincount(scene.codes)[: len(scene.labels)]
    return sorted(np.flatnonzero(sizes).tolist(), key=lambda code: -sizes[code])[: style.MOST_NAMES]
