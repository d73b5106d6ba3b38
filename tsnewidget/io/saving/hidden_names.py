"""A file holds what the widget shows, and no name that was changed or dropped."""

import dataclasses
from collections.abc import Collection
from typing import Any

from tsnewidget.inputs import Column
from tsnewidget.state.palettes import class_colors


def without_hidden_names(
    saved: dict[str, Any], labels: list[Column], had: set[str]
) -> tuple[dict[str, Any], list[Column]]:
    """The map's part and the labels, as they are to be written. `had` are names that classes have had.

    Labels take the place of the caller's column, and a colour that came with an old name moves to the new.
    """
    names, view, own_colors = (
        {column.name for column in labels},
        dict(saved["view"]),
        dict(saved["own_colors"]),
    )
    columns = {name: column for name, column in saved["columns"].items() if name not in names}
    color = None if saved["color"] is None or saved["color"].name in names else saved["color"]
    shown = {
        name
        for each in (*columns.values(), *labels, *filter(None, [color]))
        for name in each.categories or []
    }
    hidden = had - shown

    palette = view["palettes"].get("classes")
    by_name = dict(palette) if isinstance(palette, dict) else {}
    for column in labels:
        classes, own = column.categories or [], own_colors.get(column.name)
        if own:
            own_colors[column.name] = dict(zip(classes, class_colors(column, None, own), strict=True))
        by_rank = {rank: by_name[name] for name, rank in column.former_ranks.items() if name in by_name}
        ranks = zip(classes, column.ranks.tolist(), strict=True)
        by_name = {name: by_rank[rank] for name, rank in ranks if rank in by_rank} | by_name
    if isinstance(palette, dict):
        kept = {name: each for name, each in by_name.items() if name not in hidden}
        view["palettes"] = view["palettes"] | {"classes": kept}
        view["palette"] = kept if isinstance(view["palette"], dict) else view["palette"]
    if view["density_class"] in hidden:
        view["density_class"] = None

    present = {*names, *columns, color and color.name}
    view["color"] = view["color"] if view["color"] in present else None
    own_colors = {name: colors for name, colors in own_colors.items() if name in present}
    kept_map = saved | {"columns": columns, "color": color, "own_colors": own_colors, "view": view}
    return kept_map, [*map(_without_former_names, labels)]


def _without_former_names(column: Column) -> Column:
    """A renamed cluster is still known by its rows."""
    names = set(column.categories or [])
    found = tuple(each if each[0] in names else ("", "", *each[2:]) for each in column.found)
    return dataclasses.replace(column, former_ranks={}, found=found)


def hideable(saved: dict[str, Any]) -> dict[str, Any]:
    return {"palettes": saved["view"]["palettes"]} | {key: saved[key] for key in ("columns", "own_colors")}


def with_names_back(
    saved: dict[str, Any], given: dict[str, Any], labelled: Collection[str]
) -> dict[str, Any]:
    """The map's part with what the `labelled` columns have hidden of the `hideable` that was `given`."""
    palettes = dict(saved["view"]["palettes"])
    if isinstance(palettes.get("classes"), dict) and isinstance(given["palettes"].get("classes"), dict):
        palettes["classes"] = given["palettes"]["classes"] | palettes["classes"]
    back = {
        key: saved[key] | {name: each for name, each in given[key].items() if name in labelled}
        for key in ("columns", "own_colors")
    }
    return saved | back | {"view": saved["view"] | {"palettes": palettes}}
