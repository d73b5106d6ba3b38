"""`explain`: how the force on one point comes about, read from the run for js/teaching/ to draw."""

import time
from concurrent.futures import Future
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from tsnewidget.engine.optimizer.explanation import Cells
from tsnewidget.engine.run import Run
from tsnewidget.engine.schedule import EXACT_UP_TO
from tsnewidget.state import MapState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

_CANDIDATES = 1000


class Explanation:
    """The store keeps the latest one of a map at rest, for a page with no kernel."""

    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        store.put("saved_explanation", None)
        store.in_page["saved_explanation"] = self._for_page
        state.source.events.stepped.connect(self._forget)

    @request
    def explanation(self, row: int | None) -> Future[dict[str, Any]]:
        """The `Explanation` of js/teaching/explanation-request.js, for `row` or for a good example."""
        source = self._state.source

        def read(run: Run) -> dict[str, Any]:
            run.prepare(source.progress)
            began = time.perf_counter()
            found = _explained(run, _typical_row(run.layout()) if row is None else row)
            found["seconds"] = time.perf_counter() - began
            if run.finished or source.status in ("paused", "finished"):
                self._store.put("saved_explanation", found)
            return found

        return source.submit(read)

    def _for_page(self) -> dict[str, Any] | None:
        view, source, saved = self._state.view, self._state.source, self._store.values["saved_explanation"]
        if not view.explain or source.closed or source.error:
            return saved
        return self.explanation((saved or {}).get("row") if view.pinned is None else view.pinned).result()

    def _forget(self, *_: Any) -> None:
        if self._store.values["saved_explanation"]:
            self._store.put("saved_explanation", None)


def _explained(run: Run, row: int) -> dict[str, Any]:
    found, (neighbors, weights), settings = run.explain(row), run.neighbors_of(row), run.settings
    exact = settings.method == "exact"
    return {
        "row": row,
        "iteration": run.iteration,
        "method": settings.method,
        "theta": run.values["theta"],
        "exact_up_to": EXACT_UP_TO if run.values["method"] == "auto" else None,
        "perplexities": [] if run.data.affinities is not None else list(filter(None, settings.scales)),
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
