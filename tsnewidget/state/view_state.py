"""How a map is shown, as plain values that can be saved."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from tsnewidget.inputs import Column
from tsnewidget.inputs.tables.table import listed
from tsnewidget.parameters.rules import Choice, Number
from tsnewidget.state.palettes import Palette, checked_palette, checked_range

VIEWS = ("scatter", "density", "class_density", "images")
EXPLAINED_PARTS = ("neighbors", "tree", "forces")
REPLAY_MEGABYTES = 64
#: Smaller maps would be over too soon to see, so they are paced while someone watches.
PACED_BELOW_ROWS, PACE = 20_000, 100


def _setting(default: Any, help: str, rule: Callable[[str, Any], Any] | None = None) -> Any:
    """Those with no `rule` depend on the data, and MapState checks them."""
    return dataclasses.field(default=default, metadata={"help": help, "rule": rule})


def _parts(name: str, given: Any) -> list[str]:
    if isinstance(given, bool | np.bool_):
        given = EXPLAINED_PARTS * bool(given)
    asked = [given] if isinstance(given, str) else given
    if not (isinstance(asked, list | tuple) and all(part in EXPLAINED_PARTS for part in asked)):
        parts = ", ".join(map(repr, EXPLAINED_PARTS))
        raise ValueError(f"{name}={given!r} must be True, False, or any of {parts}.")
    return [part for part in EXPLAINED_PARTS if part in asked]


@dataclasses.dataclass(frozen=True, eq=False)
class ViewState:
    """None of it changes the map."""

    #: The name of the column that colours the points.
    color: str | None = None
    #: The selected rows' numbers: sorted, distinct and read-only.
    selection: np.ndarray = dataclasses.field(default_factory=lambda: np.broadcast_to(0, 0))
    #: The same for the rows of `add_points`, which are numbered from 0 among themselves.
    added_selection: np.ndarray = dataclasses.field(default_factory=lambda: np.broadcast_to(0, 0))
    view: str = _setting("scatter", "Or 'density', 'class_density' or 'images'.", Choice(VIEWS))
    palette: Palette = _setting(  # noqa: RUF009
        None,
        "Colours by label, a list of colours, or the name of a matplotlib colour map.\n"
        "The widget remembers one for classes and one for numbers. An AnnData's own colours are the default.",
        checked_palette,
    )
    color_range: list[float | None] | None = _setting(  # noqa: RUF009
        None,
        "The numbers at the ends of the colour bar. None is automatic, also for one end.\n"
        "The widget remembers one for each column. Dates count in years, and durations in seconds.",
        checked_range,
    )
    #: `palette` and `color_range` are those of the present colouring. These hold them for when it changes:
    #: one palette for "classes" and one for "numbers", and a range for each column's name.
    palettes: dict[str, Palette] = dataclasses.field(default_factory=dict)
    color_ranges: dict[str, list[float | None]] = dataclasses.field(default_factory=dict)
    point_size: float | None = _setting(
        None,
        "A dot's diameter in CSS pixels. None fits it to the dots in sight.",
        Number(0.5, 40, also=(None,)),
    )
    height: int | None = _setting(
        None,
        "The whole widget's height in CSS pixels. None fits a laptop's notebook, or fills a page's window.",
        Number(300, 4000, whole=True, also=(None,)),
    )
    pinned: int | None = _setting(None, "The number of the row whose nearest neighbours are shown.")
    class_names: bool = _setting(False, "Write the classes' names on the map.", Choice((False, True)))
    links: bool = _setting(
        False,
        "Draw the strong neighbour links that the map has stretched. A false gap has a bundle across it.\n"
        "A link is stretched if it is over three times as long as the mean link. The 1,000 strongest are "
        "drawn. `color='torn'` gives each row's share of stretched links, by weight.",
        Choice((False, True)),
    )
    bandwidth: float = _setting(
        1.0, "The width of the density's Gaussian, as a multiple of the automatic one.", Number(0.01, 100)
    )
    density_class: str | None = _setting(None, "The label whose density is shown; None blends them all.")
    image_size: float = _setting(
        40.0, "The longer side of a picture, in CSS pixels. Strokes start at 20.", Number(4, 256)
    )
    explain: Any = _setting(  # noqa: RUF009
        (), "Show how the force on one point comes about: True, or 'neighbors', 'tree' or 'forces'.", _parts
    )
    speed: float = _setting(
        math.inf,
        f"The most iterations a second while someone watches; {PACE} below {PACED_BELOW_ROWS:,} rows.",
        Number(0.1),
    )
    redraw_every: int = _setting(1, "Draw only at multiples of this many iterations.", Number(1, whole=True))
    replay_megabytes: float = _setting(
        REPLAY_MEGABYTES, "The memory for the timeline's frames, at 2 bytes a coordinate.", Number(0)
    )

    def differences(self, other: "ViewState") -> dict[str, Any]:
        """Its values, where they are not the other's."""
        return {name: own for name, own in vars(self).items() if not same(own, getattr(other, name))}

    def recolored(self, color: Column | None, changes: Collection[str]) -> "ViewState":
        """With the palette and the range that go with `color`. It remembers those among the `changes`."""
        kind = "classes" if color is None or color.numbers is None else "numbers"
        palettes, ranges, name = self.palettes, self.color_ranges, "" if color is None else color.name
        if "palette" in changes and "palettes" not in changes:
            if isinstance(self.palette, dict):
                _warn_if_idle(self.palette, color)
                palettes = palettes | {"classes": self.palette}
            else:
                palettes = palettes | dict.fromkeys([kind] if color else ["classes", "numbers"], self.palette)
        if "color_range" in changes and "color_ranges" not in changes:
            if self.color_range and kind == "classes":
                raise ValueError("color_range needs a colouring by numbers. Pass such a column as color=.")
            ranges = {other: ends for other, ends in ranges.items() if other != name}
            ranges |= {name: self.color_range} if self.color_range else {}
        ends = ranges.get(name) if kind == "numbers" else None
        return dataclasses.replace(
            self, palette=palettes.get(kind), color_range=ends, palettes=palettes, color_ranges=ranges
        )


#: The fields that are keywords of the widget, and that a view may assign.
SETTINGS = {field.name: field for field in dataclasses.fields(ViewState) if field.metadata}
#: The fields that linked maps have in common, besides the colouring and the selection.
LOOK = ("palettes", "color_ranges", "point_size", "height")
#: These follow from `LOOK` and the colouring.
OF_THE_COLORING = ("palette", "color_range")


def checked_settings(values: dict[str, Any]) -> dict[str, Any]:
    """By the rule of each that has one."""
    rules = {name: SETTINGS[name].metadata["rule"] for name in values if name in SETTINGS}
    return values | {name: rule(name, values[name]) for name, rule in rules.items() if rule}


def _warn_if_idle(colors: dict[str, str], color: Column | None) -> None:
    if colors and color is not None and colors.keys().isdisjoint(color.categories or []):
        warnings.warn(
            f"palette names {listed(list(colors))}, but the classes of {color.name!r} are: "
            f"{listed(color.categories or [])}. It applies once such classes colour the map.",
            stacklevel=2,
        )


def same(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(first, second)
