"""All that one figure shows, with a map of any number of axes as points in the plane."""

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from tsnewidget.figures.style import style
from tsnewidget.inputs.columns.images import Images
from tsnewidget.state.palettes import channels
from tsnewidget.state.view_state import ViewState

#: The directions of the page's right, its top and the viewer, from which the widget first shows a 3-D map.
BASIS = Rotation.from_euler("yx", np.multiply(style.FIRST_TURN, (1, -1))).as_matrix()


class Points(NamedTuple):
    #: (2, rows): rightward and upward, in the map's units.
    spots: np.ndarray
    #: From 0 (far) to 1 (near), for a 3-D map.
    depth: np.ndarray | None = None
    #: Whether the map has one axis, so that heights mean nothing.
    is_band: bool = False

    @classmethod
    def of(cls, layout: np.ndarray) -> "Points":
        spots = placed(layout)
        if layout.shape[1] == 1:
            spots[1] = _band(spots[0])
        if layout.shape[1] < 3:
            return cls(spots, is_band=layout.shape[1] == 1)
        near, spread = layout[:, :3] @ BASIS[2], math.sqrt(layout[:, :3].var(axis=0, dtype=float).sum())
        return cls(spots, np.clip(0.5 + (near - near.mean()) / (style.DEPTH_RANGE * spread or 1), 0, 1))


class Added(NamedTuple):
    """The rows of `add_points`."""

    spots: np.ndarray
    #: The fitted row that each rides on while the map moves.
    anchors: np.ndarray
    #: (rows, 3), from 0 to 1; NaN for a row that has none.
    colors: np.ndarray
    #: The `colors` of the batches that have any.
    looks: list[dict[str, Any]]

    @classmethod
    def of(cls, batches: list[dict[str, Any]], points: Points, serial: int) -> "Added":
        """From what widget/explore/added_points.py makes, beside the snapshot of this `serial`."""
        spots, colors = [], []
        for batch in batches:
            anchors, look = batch["anchors"], batch["colors"] or {"palette": [], "codes": 0}
            spots.append(
                placed(batch["positions"]) if batch["serial"] == serial else points.spots[:, anchors]
            )
            palette = np.vstack([channels(look["palette"]) / 255, np.full(3, np.nan)])
            colors.append(np.broadcast_to(palette[look["codes"]], (len(anchors), 3)))
        anchors = np.concatenate([batch["anchors"] for batch in batches])
        return cls(
            np.hstack(spots), anchors, np.vstack(colors), [it["colors"] for it in batches if it["colors"]]
        )


@dataclasses.dataclass(frozen=True, eq=False)
class Scene:
    points: Points
    view: ViewState = dataclasses.field(default_factory=ViewState)
    #: As widget/explore/coloring.py and copies.py make them.
    coloring: dict[str, Any] | None = None
    copies: dict[str, Any] | None = None
    added: Added | None = None
    images: Images | None = None
    has_ink: bool = False
    #: (links, 2) the rows at the ends of the stretched links.
    links: np.ndarray | None = None
    #: In a figure that is split by a column, True for the rows of this panel.
    panel: np.ndarray | None = None
    #: Whether it has a key. "auto" lists only the classes that are not named on the map.
    legend: bool | str = "auto"
    #: In an animation, the scene that it ends on.
    final: "Scene | None" = None

    @property
    def n_rows(self) -> int:
        return self.points.spots.shape[1]

    @property
    def is_density(self) -> bool:
        return self.view.view in ("density", "class_density")

    @property
    def labels(self) -> list[str]:
        return self.coloring.get("labels", []) if self.coloring else []

    @functools.cached_property
    def codes(self) -> np.ndarray:
        return self.coloring["codes"] if self.coloring else np.zeros(self.n_rows, np.uint8)

    @functools.cached_property
    def palette(self) -> np.ndarray:
        """(codes, 3), from 0 to 1."""
        return channels(self.coloring["palette"] if self.coloring else [style.PLAIN]) / 255

    def colors(self, rows: np.ndarray) -> np.ndarray:
        return self.palette.take(self.codes[rows], axis=0)

    @functools.cached_property
    def is_lit(self) -> np.ndarray:
        """False for dimmed rows: those outside the selection, the panel or the class of a density."""
        view = self.view
        lit = np.full(self.n_rows, not (len(view.selection) or len(view.added_selection)))
        lit[view.selection] = True
        if view.view == "class_density" and view.density_class in self.labels:
            lit &= self.codes == self.labels.index(view.density_class)
        return lit if self.panel is None else lit & self.panel

    @property
    def is_added_lit(self) -> np.ndarray:
        """An added row dims with its nearest fitted one, unless added rows are selected themselves."""
        assert self.added is not None
        anchors, selected = self.added.anchors, self.view.added_selection
        return np.isin(np.arange(len(anchors)), selected) if len(selected) else self.is_lit[anchors]

    @functools.cached_property
    def lit_counts(self) -> np.ndarray:
        """For each colour of the palette."""
        return np.bincount(self.codes[self.is_lit], minlength=len(self.palette))

    @property
    def lit_classes(self) -> list[int]:
        return np.flatnonzero(self.lit_counts[: len(self.labels)]).tolist()

    @functools.cached_property
    def named_classes(self) -> list[int]:
        """Those whose names are wanted, the largest first. Every panel of a split has the same."""
        sizes = np.bincount(self.codes)[: len(self.labels) if self.view.class_names else 0]
        return sorted(np.flatnonzero(sizes).tolist(), key=lambda code: -sizes[code])[: style.MOST_NAMES]

    def moved(self, points: Points) -> "Scene":
        """The same at an earlier iteration."""
        added = self.added and self.added._replace(spots=points.spots[:, self.added.anchors])
        return dataclasses.replace(self, points=points, added=added, final=self)


def placed(positions: np.ndarray) -> np.ndarray:
    """(2, rows) for any positions on the map's axes."""
    axes = np.array(positions.T[:3], np.float64, order="C")
    if len(axes) == 1:
        return np.vstack([axes, np.zeros_like(axes)])
    return axes if len(axes) == 2 else BASIS[:2] @ axes


def box(spots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and the size of the least rectangle around them."""
    low, high = spots.min(axis=1), spots.max(axis=1)
    return (low + high) / 2, high - low


def scrambled(rows: np.ndarray) -> np.ndarray:
    """From 0 to 1, fixed for a row, and evenly spread over any run of rows (by the golden ratio)."""
    return rows.astype(np.uint32) * np.uint32(0x9E3779B9) / 2**32


def _band(x: np.ndarray) -> np.ndarray:
    """Heights that spread the points into a violin, which is thick where they are many."""
    bins = min(style.BAND_BINS, math.ceil(2 * math.sqrt(len(x))))
    along = (x - x.min()) * bins / (np.ptp(x) or 1) + 1
    smooth = np.convolve(np.bincount((along + 0.5).astype(np.intp)), [1, 2, 1])[1:]
    thickness = np.interp(along, np.arange(len(smooth)), smooth / smooth.max())
    return style.BAND_HEIGHT * np.ptp(x) * thickness * (2 * scrambled(np.arange(len(x))) - 1)
