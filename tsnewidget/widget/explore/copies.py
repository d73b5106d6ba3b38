"""The sets of identical rows, which lie on one spot and are drawn as one larger dot."""

from typing import Any

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.state import MapState
from tsnewidget.state.source import Step
from tsnewidget.widget.comm.store import Store

_MOST_DRAWN = 2000


def share_copies(state: MapState, store: Store) -> None:
    snapshot = state.source.snapshot
    store.put("copies", first := discs(state, snapshot.layout if snapshot else None))

    def join(_: Run, step: Step) -> None:
        if step.iterations and store.values["copies"] is first:
            store.put("copies", copies(state.point_of_row))

    if first and not len(first["growth"]):
        state.source.events.stepped.connect(join)


def discs(state: MapState, layout: np.ndarray | None) -> dict[str, Any] | None:
    """A given map may put identical rows apart. They then get no disc until a run has joined them."""
    if (found := copies(state.point_of_row)) is None or layout is None:
        return found
    spots, starts = layout[found["rows"]], found["starts"].astype(int)
    are_joined = np.array_equal(spots, spots[starts[:-1]].repeat(np.diff(starts), axis=0))
    return found if are_joined else found | {"growth": found["growth"][:0]}


def copies(points: np.ndarray) -> dict[str, Any] | None:
    """The `Copies` of js/views/copies.js; None if all rows differ in their `points`."""
    counts = np.bincount(points)
    if len(counts) == len(points):
        return None
    rows = np.flatnonzero(counts[points] > 1)
    sizes = np.sort(counts[counts > 1])[::-1]
    return {
        "rows": rows[np.lexsort((points[rows], -counts[points[rows]]))].astype(np.uint32),
        "starts": np.append(0, np.cumsum(sizes)).astype(np.uint32),
        # Where all rows are repeated alike, none stands out.
        "growth": np.cbrt(sizes[sizes > counts.min()][:_MOST_DRAWN] / counts.min()).astype(np.float32),
    }
