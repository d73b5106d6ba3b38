"""The map at one iteration, and its compact form for the browser."""

import dataclasses
import functools
import itertools
from typing import Any

import numpy as np

_serials = itertools.count()


@dataclasses.dataclass(eq=False)
class Snapshot:
    iteration: int
    layout: np.ndarray
    serial: int = dataclasses.field(default_factory=_serials.__next__)

    @functools.cached_property
    def frame(self) -> dict[str, Any]:
        """At most three axes, at 16 bits each: enough for the eye, and half the bytes."""
        axes = np.array(self.layout.T[:3], order="C")  # NumPy is far quicker along rows
        low, high = axes.min(axis=1), axes.max(axis=1)
        axes -= low[:, None]
        axes /= np.where(high > low, high - low, 1)[:, None]
        axes *= 65535
        return {
            "serial": self.serial,
            "iteration": self.iteration,
            "low": low.tolist(),
            "high": high.tolist(),
            "levels": np.rint(axes, out=axes).astype(np.uint16),
        }
