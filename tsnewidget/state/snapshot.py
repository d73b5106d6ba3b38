"""What a source publishes. Neither changes once made, so any thread may read them."""

import dataclasses
import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import Settings
from tsnewidget.parameters.declarations import Parameters, Schedule

_serials = itertools.count()


class Report(NamedTuple):
    """Where a run stands. It is cheap, and so is renewed after every step and change."""

    iteration: int
    finished: bool
    #: The live parameters in force.
    values: dict[str, Any]
    settings: Settings
    requested: Parameters
    #: The live changes, by iteration.
    changes: Schedule

    @classmethod
    def of(cls, run: Run) -> "Report":
        return cls(run.iteration, run.finished, run.values, run.settings, run.requested, dict(run.changes))


@dataclasses.dataclass(frozen=True, eq=False)
class Snapshot:
    """The map at one iteration. It takes a copy of the layout, and so is renewed only when it is wanted."""

    iteration: int
    layout: np.ndarray
    #: Those of a fresh run that ends on this layout, live changes included. None if it was made elsewhere.
    parameters: Parameters | None = None
    #: The orthogonal matrix by which that run's layout is multiplied to give this one, if it is aligned.
    rotation: np.ndarray | None = None
    #: Rises with each new layout.
    serial: int = dataclasses.field(default_factory=_serials.__next__)

    def __post_init__(self) -> None:
        self.layout.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and other.serial == self.serial

    def rotated(self, positions: np.ndarray) -> np.ndarray:
        """Where positions on the run's own axes lie in this layout."""
        return positions if self.rotation is None else positions @ self.rotation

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


def layout_of(frame: dict[str, Any]) -> np.ndarray:
    """(rows, axes) float32, as exact as a frame is."""
    low, high = np.array([frame["low"], frame["high"]], np.float32)
    return low + frame["levels"].T * ((high - low) / np.float32(65535))
