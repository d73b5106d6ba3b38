"""Groups of rows that lie so far apart that float32 could not tell the rows within a group from each other.

Such groups are moved closer, each as a whole and all by one factor, until they are about a thousand times
their own size apart. Distances within a group stay as they are, and all others stay far longer.
"""

import dataclasses
import functools

import numpy as np
from scipy.spatial.distance import cdist

from tsnewidget.engine.blocks import Blocks, cached_height

MAX_ISLANDS = 32
#: Of the extent of the data. Detail finer than this is left with under ten bits of float32.
_FINE = 2.0**-14
_SEPARATION = 2.0**10
#: (anchors, rows) the largest difference in any column.
_gaps = functools.partial(cdist, metric="chebyshev")


@dataclasses.dataclass(frozen=True)
class Islands:
    #: (islands, d) a row of each.
    anchors: np.ndarray
    #: How far a row may lie from its anchor, in any one column.
    radius: float
    shrink: float

    @classmethod
    def find(cls, blocks: Blocks, sample: np.ndarray, extent: float) -> "Islands | None":
        """None unless the float64 rows of `blocks` need it. `extent` is that of their widest column."""
        reach = extent * _FINE
        if not np.isfinite(extent) or _grain(sample / extent) > _FINE:
            return None
        width = blocks.matrix.shape[1]
        anchors = np.empty((0, width))
        for found in blocks.map(functools.partial(_cover, reach=reach), cached_height(width)):
            anchors = _cover(np.vstack([anchors, found]), reach)
            if len(anchors) > MAX_ISLANDS:
                return None
        radius = max(blocks.map(lambda rows: _gaps(anchors, rows).min(axis=0).max(), cached_height(width)))
        separation = np.sort(_gaps(anchors, anchors), axis=1)[:, 1].min()
        if not 0 < radius * _SEPARATION < separation:
            return None
        return cls(anchors, radius, radius * _SEPARATION / separation)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        gaps = _gaps(self.anchors, rows)
        anchors = self.anchors[gaps.argmin(axis=0)]
        # A new row from the open sea stays by its nearest island, rather than overshoot the next.
        leash = self.radius * _SEPARATION / 16
        offsets = (rows - anchors) * (leash / np.maximum(gaps.min(axis=0), leash))[:, None]
        return offsets + (anchors - self.anchors[0]) * self.shrink


def _grain(sample: np.ndarray) -> float:
    """A typical distance between rows that are close: those next to each other along a random direction."""
    offsets = sample - sample[0]
    along = (offsets * np.random.default_rng(0).standard_normal(sample.shape[1])).sum(axis=1)
    steps = np.abs(np.diff(sample[np.argsort(along)], axis=0)).max(axis=1)
    return float(np.quantile(steps[steps > 0], 0.25)) if steps.any() else 0.0


def _cover(rows: np.ndarray, reach: float) -> np.ndarray:
    """The first rows that have all others within `reach`; it gives up at one more than `MAX_ISLANDS`."""
    anchors: list[np.ndarray] = []
    while len(rows) and len(anchors) <= MAX_ISLANDS:
        anchors.append(rows[0])
        rows = rows[_gaps(rows[:1], rows)[0] > reach]
    return np.array(anchors)
