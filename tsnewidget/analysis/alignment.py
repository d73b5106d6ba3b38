"""Turning maps of the same rows to match: orthogonal Procrustes, which changes no distance within a map."""

import contextlib

import numpy as np

from tsnewidget.engine.run import Run
from tsnewidget.state import LiveRun, MapState


def best_rotation(layout: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The orthogonal R, which may mirror, that brings `layout @ R` closest to `target` but for a shift."""
    centred = layout - layout.mean(axis=0, dtype=np.float64)
    left, _, right = np.linalg.svd(np.einsum("ij,ik", centred, target))
    return (left @ right).astype(np.float32)


def align(state: MapState, target: MapState) -> None:
    """Have a run's map turned to match the target's, if both stand still. Any thread may call it."""
    source = state.source
    if not isinstance(source, LiveRun) or source.shows_given:
        return

    def turn(run: Run) -> None:
        if state.view.explain:  # which draws the tree's cells along the run's own axes
            source.rotate(None)
        elif run.iteration and source.at_rest and target.source.at_rest and (still := target.source.snapshot):
            # Views show the first three axes, and only those of each frame are kept.
            rotation = np.eye(run.requested.n_components, dtype=np.float32)
            rotation[:3, :3] = best_rotation(run.layout()[:, :3], still.layout[:, :3])
            source.rotate(rotation)

    with contextlib.suppress(RuntimeError):  # it has been closed
        source.submit(turn)
