"""How far the gradient that was followed lies from the true one, measured on a sample of points."""

from typing import NamedTuple

import numpy as np

from tsnewidget.engine.affinities.packing import Edges, rows_of_p
from tsnewidget.engine.forces.attraction import attraction_of, rounded_reciprocal
from tsnewidget.engine.forces.layout import Layout, field_at
from tsnewidget.engine.forces.repulsion import Exact, Repulsion
from tsnewidget.engine.optimizer.workspace import Workspace
from tsnewidget.engine.threads import Threads

SAMPLE_SIZE = 128


class GradientError(NamedTuple):
    relative: float  # |followed − true| / |true|; it grows as the map settles and the true gradient vanishes
    cosine: float  # of the angle between them; the step descends while this is positive
    of_forces: float  # |followed − true| / |repulsion|, which shows the effect of θ at any stage


class ErrorSample:
    """A fixed sample of points, for which exact sums cost little."""

    def __init__(self, edges: Edges, threads: Threads) -> None:
        n, self._threads = len(edges.point), threads
        self._points = np.sort(np.random.default_rng(0).choice(n, min(n, SAMPLE_SIZE), replace=False))
        self._rows = rows_of_p(edges, self._points)

    def error(
        self, layout: Layout, summed: Workspace, method: Repulsion, exaggeration: float
    ) -> GradientError:
        """`summed` holds the approximate field and Z of the layout, by that `method`."""
        points = self._points
        exact = Workspace(layout, self._threads, sample=points).measure(Exact(dof=method.dof))
        true_field, field = field_at(exact.field, np.arange(len(points))), field_at(summed.field, points)
        # The true Z would take every pair. The sample's share of it tells how far off ours is.
        share = max(layout.mass[points] @ field[:, 0], 1e-30)
        repulsion = true_field[:, 1:] / (2 * summed.normaliser * exact.normaliser / share)
        attraction, rounded = (
            exaggeration * attraction_of(self._rows, points, layout, method.kernel_dof, invert)
            for invert in (np.reciprocal, rounded_reciprocal)
        )
        true, followed = attraction + repulsion, rounded + field[:, 1:] / (2 * summed.normaliser)
        error, of_true, of_followed, of_repulsion = (
            max(float(np.sqrt(np.square(vector).sum())), 1e-100)
            for vector in (followed - true, true, followed, repulsion)
        )
        return GradientError(
            error / of_true, float((followed * true).sum()) / of_true / of_followed, error / of_repulsion
        )
