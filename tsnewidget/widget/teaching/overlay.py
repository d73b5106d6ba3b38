"""`explain`: how the force on one point comes about, read from the run for js/teaching/ to draw."""

import time
from concurrent.futures import Future
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from tsnewidget.engine.optimizer.explanation import Cells
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import EXACT_UP_TO
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.exploring.pin import Pin
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.transport import request

PARTS = ("neighbors", "tree", "forces")
_CANDIDATES = 1000


def _check_parts(widget: LiveMap, given: Any) -> list[str]:
    if isinstance(given, bool | np.bool_):
        given = PARTS * bool(given)
    asked = [given] if isinstance(given, str) else given
    if not (isinstance(asked, list | tuple) and all(part in PARTS for part in asked)):
        raise ValueError(f"explain={given!r} must be True, False, or any of {', '.join(map(repr, PARTS))}.")
    if asked and widget.n_components != 2:
        raise ValueError(f"explain needs a flat map, but n_components={widget.n_components}. Use 2.")
    return [part for part in PARTS if part in asked]


class Overlay(Pin):
    #: The parts of the overlay that are shown. Assign True, False, a name or several.
    explain = Shared((), _check_parts)
    #: The latest one of a map at rest, for a page with no kernel.
    _saved_explanation = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        self._saved_explanation = None

    def _stepped(self, run: Run) -> None:
        super()._stepped(run)
        if self._saved_explanation:
            self._saved_explanation = None

    def _exported(self) -> dict[str, Any]:
        if not self.explain or self.comm is None or self.status == "failed":
            return super()._exported()
        row = self.pinned if self.pinned is not None else (self._saved_explanation or {}).get("row")
        return super()._exported() | {"saved_explanation": self._explanation(row).result()}

    @request
    def _explanation(self, row: int | None) -> Future[dict[str, Any]]:
        """The `Explanation` of js/teaching/inquiry.js, for `row` or for one that makes a good example."""
        worker = self._worker

        def read(run: Run) -> dict[str, Any]:
            run.prepare(worker.progress)
            began = time.monotonic()
            found = _explained(run, _typical_row(run.layout()) if row is None else row)
            found["seconds"] = time.monotonic() - began
            if worker is self._worker and (run.finished or worker.status == "paused"):
                self._saved_explanation = found
            return found

        return worker.submit(read)


def _explained(run: Run, row: int) -> dict[str, Any]:
    found, (neighbors, weights), settings = run.explain(row), run.neighbors_of(row), run.settings
    exact = settings.method == "exact"
    return {
        "row": row,
        "iteration": run.iteration,
        "method": settings.method,
        "theta": run.parameters.theta,
        "exact_up_to": EXACT_UP_TO if run.parameters.method == "auto" else None,
        "perplexity": settings.perplexity,
        "exaggeration": settings.motion.exaggeration,
        "others": run.cache.data.n_points - 1,
        "path": _boxes(found.path),
        "summarised": _boxes(found.summarised),
        "target": found.target,
        "near": None if exact else found.near,
        "neighbors": neighbors,
        "weights": weights.astype(np.float32),
        "attraction": found.attraction.tolist(),
        "repulsion": found.repulsion.tolist(),
    }


def _boxes(cells: Cells) -> dict[str, np.ndarray]:
    """Told by rows and not by coordinates, so that a box stays with its points in the frames that follow."""
    sides = cells.upper - cells.lower
    shares = (cells.centre - cells.lower) / np.where(sides > 0, sides, 1)
    return {"outermost": cells.outermost, "centre": shares.astype(np.float32), "mass": cells.mass}


def _typical_row(layout: np.ndarray) -> int:
    """In company, with something on every side, but not at the very middle, where the largest cells meet."""
    rows = np.arange(0, len(layout), 1 + len(layout) // _CANDIDATES)
    spots = layout[rows]
    loneliness = KDTree(spots).query(spots, [min(30, len(spots))])[0][:, 0]
    remoteness = np.linalg.norm(spots - spots.mean(axis=0) - 0.5 * spots.std(axis=0), axis=1)
    return int(rows[np.argmin(np.where(loneliness <= np.median(loneliness), remoteness, np.inf))])
