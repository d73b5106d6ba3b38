"""A file holds what the widget shows, and no name that was changed, dropped or left outside a submap."""

import dataclasses
from typing import Any

from tsnewidget.inputs import Column
from tsnewidget.state.palettes import class_colors


def without_hidden_names(saved: dict[str, Any], labels: list[Column]) -> tuple[dict[str, Any], list[Column]]:
    """The map's part and the labels, as they are to be written.

    Labels take the place of the caller's column, and a colour that came with an old name moves to the new.
    """
    labelled, view = {column.name: column for column in labels}, dict(saved["view"])
    columns = {name: column for name, column in saved["columns"].items() if name not in labelled}
    color = None if saved["color"] is None or saved["color"].name in labelled else saved["color"]
    shown = columns | labelled | ({color.name: color} if color else {})

    own_colors = {
        name: dict(zip(shown[name].categories or [], class_colors(shown[name], None, own), strict=True))
        for name, own in saved["own_colors"].items()
        if own and name in shown
    }
    if isinstance(palette := view["palettes"].get("classes"), dict):
        kept = {name: each for column in shown.values() for name, each in _named(column, palette).items()}
        view["palettes"] = view["palettes"] | {"classes": kept}
        view["palette"] = kept if isinstance(view["palette"], dict) else view["palette"]
    if view["color"] not in shown or view["density_class"] not in (shown[view["color"]].categories or []):
        view["color"], view["density_class"] = view["color"] if view["color"] in shown else None, None

    kept_map = saved | {"columns": columns, "color": color, "own_colors": own_colors, "view": view}
    return kept_map, [*map(_without_former_names, labels)]


def colored_by_labels(saved: dict[str, Any], labels: list[Column]) -> dict[str, Any]:
    """The map's part after a change of labels, which colours the map and outdates a computed colouring."""
    if not (labels or saved["color_is_computed"]):
        return saved
    return saved | {"color": None, "view": saved["view"] | {"color": labels[-1].name if labels else None}}


def _without_former_names(column: Column) -> Column:
    """A renamed cluster is still known by its rows."""
    names = set(column.categories or [])
    found = tuple(each if each[0] in names else ("", "", *each[2:]) for each in column.found)
    return dataclasses.replace(column, former_ranks={}, found=found)


def _named(column: Column, palette: dict[str, str]) -> dict[str, str]:
    """The colours that the palette gives its classes, by their names or their former ones."""
    by_rank = {rank: palette[name] for name, rank in column.former_ranks.items() if name in palette}
    classes = zip(column.categories or [], column.ranks.tolist(), strict=True)
    return {name: color for name, rank in classes if (color := palette.get(name, by_rank.get(rank)))}
