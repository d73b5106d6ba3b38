"""All that one figure shows."""

import dataclasses
import functools
from typing import Any

import numpy as np

from tsnewidget.figures.projection import Points
from tsnewidget.inputs.images import Images
from tsnewidget.state.palettes import channels
from tsnewidget.state.view_state import ViewState

#: Those of js/core/colors.js.
PLAIN, DIMMED = "#2b7bba", "#909090"
#: The opacity of dimmed rows where they pile up.
FAINT = 0.35


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    points: Points
    view: ViewState = dataclasses.field(default_factory=ViewState)
    #: As widget/features/coloring.py and copies.py make them.
    coloring: dict[str, Any] | None = None
    copies: dict[str, Any] | None = None
    images: Images | None = None
    has_ink: bool = False
    #: (2, rows) for the added rows, and the fitted row that each rides on while the map moves.
    added: np.ndarray = dataclasses.field(default_factory=lambda: np.empty((2, 0)))
    anchors: np.ndarray = dataclasses.field(default_factory=lambda: np.empty(0, int))
    #: In an animation, where the rows end up.
    final: Points | None = None

    @property
    def n_rows(self) -> int:
        return self.points.spots.shape[1]

    @property
    def name(self) -> str:
        """That of the colouring. A bare array is known only by its keyword, which is no name."""
        return self.coloring["name"] if self.coloring and self.coloring["name"] != "color" else ""

    @property
    def labels(self) -> list[str]:
        return self.coloring.get("labels", []) if self.coloring else []

    @functools.cached_property
    def codes(self) -> np.ndarray:
        return self.coloring["codes"] if self.coloring else np.zeros(self.n_rows, np.uint8)

    @functools.cached_property
    def palette(self) -> np.ndarray:
        """(codes, 3), from 0 to 1."""
        return channels(self.coloring["palette"] if self.coloring else [PLAIN]) / 255

    def colors(self, rows: np.ndarray) -> np.ndarray:
        return self.palette.take(self.codes[rows], axis=0)

    @functools.cached_property
    def is_lit(self) -> np.ndarray:
        """False for the rows that are dimmed: those outside the selection, or the class of a density."""
        view = self.view
        lit = np.full(self.n_rows, not len(view.selection))
        lit[view.selection] = True
        if view.view == "class_density" and view.density_class in self.labels:
            lit &= self.codes == self.labels.index(view.density_class)
        return lit

    def moved(self, points: Points) -> "Scene":
        """The same at an earlier iteration."""
        return dataclasses.replace(
            self, points=points, added=points.spots[:, self.anchors], final=self.points
        )
