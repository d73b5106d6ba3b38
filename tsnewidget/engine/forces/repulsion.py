"""The ways to sum the repulsion. `method` picks one, and nothing else asks which."""

import abc
import dataclasses

from tsnewidget.engine.forces.kernel import MAX_EXPANDED_AXES
from tsnewidget.engine.forces.walk import Opening

#: φ is smooth on a scale of 1, so a summary is good for a small cell at any distance.
_SOFTENING, _BALL_SOFTENING = 0.5, 0.3
#: The errors of cell pairs cancel better in more dimensions. These make one θ mean about one accuracy.
_CALIBRATION = {1: 0.7, 2: 1.15, 3: 1.35}
_BALL_CALIBRATION = 0.7
#: About how many cells and points a point meets in a ball tree.
_BALL_PARTNERS = 2000
_FINE_THETA = 0.3


@dataclasses.dataclass(frozen=True)
class Repulsion(abc.ABC):
    theta: float = 0.0
    expansion_order: int = 3
    dof: float = 1.0

    @property
    def kernel_dof(self) -> float | None:
        """`dof` as the kernels take it."""
        return None if self.dof == 1 else float(self.dof)

    @abc.abstractmethod
    def opening(self, n_axes: int) -> Opening | None:
        """When the tree's cells may be summarised; None if there is no tree."""

    def pairs(self, n: int, n_axes: int) -> int:
        """About how many are summed one by one, if they outweigh the edges, and otherwise 0."""
        return n * min(n, _BALL_PARTNERS) * (n_axes > MAX_EXPANDED_AXES)

    def finer(self) -> "Repulsion":
        """A sum whose Z is good enough to report the KL by."""
        return DualTree(_FINE_THETA, dof=self.dof)


class Exact(Repulsion):
    def opening(self, n_axes: int) -> None:
        return None

    def pairs(self, n: int, n_axes: int) -> int:
        return n * n

    def finer(self) -> Repulsion:
        return self


class BarnesHut(Repulsion):
    def opening(self, n_axes: int) -> Opening:
        # This is width / d < θ, where a square of radius r is √2 r wide.
        points = self.theta**2 / 2
        if n_axes <= MAX_EXPANDED_AXES:
            return Opening(cells=0.0, points=points, softening=0.0, expand=self.expansion_order > 0)
        softening = _BALL_SOFTENING * min(1.0, self.dof)
        return Opening(cells=0.0, points=points * _BALL_CALIBRATION**2, softening=softening, expand=False)

    @property
    def _for_tails(self) -> float:
        """The factor on a cell pair's θ that keeps the error of dof = 1, as fitted on maps of MNIST.

        Light tails make an even map, in which the repulsion is the small rest of large pushes from all sides.
        """
        return 0.8 + 0.2 * self.dof if self.dof <= 1 else 0.4 + 0.6 / self.dof**2

    @property
    def _smoothness(self) -> float:
        """The square of the scale on which φ is smooth. Its pole is at d² = −dof."""
        return min(self.dof, self.dof ** (1 / 3))


class DualTree(BarnesHut):
    """Above three dimensions it is Barnes-Hut."""

    def opening(self, n_axes: int) -> Opening:
        for_points = super().opening(n_axes)
        if n_axes > MAX_EXPANDED_AXES:
            return for_points
        cells = min(1.0, _CALIBRATION[n_axes] * self._for_tails * self.theta) ** 2
        return for_points._replace(cells=cells, softening=_SOFTENING * self._smoothness * for_points.expand)


class Probe(BarnesHut):
    """Barnes-Hut for a new point, which can do with a rougher field than those that make the map."""

    def opening(self, n_axes: int) -> Opening:
        opening = super().opening(n_axes)
        return opening._replace(softening=self._smoothness) if opening.expand else opening


METHODS: dict[str, type[Repulsion]] = {"exact": Exact, "barnes_hut": BarnesHut, "dual_tree": DualTree}
