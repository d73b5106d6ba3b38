"""The Bokeh figure. It starts empty: js/ fills its two glyphs and moves its ranges."""

import json
from typing import Any

from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, Range1d
from bokeh.plotting import figure
from bokeh.themes import Theme

from tsnewidget.figures.style import style

# For what the user adds and leaves unstyled. This grey can be read on a light page and on a dark one.
_GREY = "#7c7c7c"
_AXIS_PARTS = ("axis_line", "major_tick_line", "minor_tick_line", "axis_label_text", "major_label_text")
#: The raster always fills the frame, so it has ranges of its own that never move.
_FRAME = "frame"
_THEME = Theme(
    json={
        "attrs": {
            "Title": {"align": "center", "text_color": _GREY, "text_font_size": "14px"},
            "Axis": {f"{part}_color": _GREY for part in _AXIS_PARTS},
        }
    }
)


def new_figure() -> figure:
    plot = figure(
        x_range=Range1d(start=-1, end=1),
        y_range=Range1d(start=-1, end=1),
        x_axis_location=None,
        y_axis_location=None,
        tools="",
        toolbar_location=None,
        context_menu=None,
        sizing_mode="stretch_both",
        min_border=0,
        # Transparent, so that the notebook's theme shows through.
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
    )
    plot.grid.visible = False
    pixels = ColumnDataSource({"image": []})
    filling: dict[str, Any] = {"x": 0, "y": 0, "dw": 1, "dh": 1, "origin": "top_left"}
    raster = plot.image_rgba(source=pixels, name="raster", **filling)
    raster.x_range_name = raster.y_range_name = _FRAME
    marks = ColumnDataSource({name: [] for name in ("x", "y", "size", "color")})
    plot.scatter(
        source=marks,
        size="size",
        fill_color="color",
        fill_alpha=style.MARK_OPACITY,
        line_color=None,
        name="marks",
    )
    return plot


def figure_json(plot: figure) -> str:
    # Only now, since assigning extra ranges of their own is how users add any.
    plot.extra_x_ranges = {_FRAME: Range1d(), **plot.extra_x_ranges}
    plot.extra_y_ranges = {_FRAME: Range1d(), **plot.extra_y_ranges}
    return json.dumps(json_item(plot, theme=_THEME))
