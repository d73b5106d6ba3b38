"""The ways to sum the repulsion. `method` picks one, and nothing else asks which."""

import abc
import dataclasses

from tsnewidget.engine.forces.walk import Opening

#: φ is smooth on a scale of 1, so an expansion is good for a small cell at any distance.
_SOFTENING = 0.5
#: The errors of cell pairs cancel better in more dimensions. These make one θ mean about one accuracy.
_CALIBRATION = {1: 0.7, 2: 1.15, 3: 1.35}
_FINE_THETA = 0.3


@dataclasses.dataclass(frozen=True)
class Repulsion(abc.ABC):
    theta: float = 0.0
    expansion_order: int = 3

    @abc.abstractmethod
    def opening(self, n_axes: int) -> Opening | None:
        """When the tree's cells may be summarised; None if there is no tree."""

    def finer(self) -> "Repulsion":
        """A sum whose Z is good enough to report the KL by."""
        return DualTree(_FINE_THETA)


class Exact(Repulsion):
    def opening(self, n_axes: int) -> None:
        return None

    def finer(self) -> Repulsion:
        return self


class BarnesHut(Repulsion):
    def opening(self, n_axes: int) -> Opening:
        # This is width / d < θ, where a square of radius r is √2 r wide.
        return Opening(cells=0.0, points=self.theta**2 / 2, softening=0.0, expand=self.expansion_order > 0)


class DualTree(BarnesHut):
    def opening(self, n_axes: int) -> Opening:
        for_points = super().opening(n_axes)
        cells = min(1.0, _CALIBRATION.get(n_axes, 1) * self.theta) ** 2
        return for_points._replace(cells=cells, softening=_SOFTENING * for_points.expand)


METHODS: dict[str, type[Repulsion]] = {"exact": Exact, "barnes_hut": BarnesHut, "dual_tree": DualTree}
