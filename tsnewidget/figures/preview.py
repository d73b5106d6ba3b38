"""A map as a PNG, and as HTML that needs no script and no style sheet.

The key is HTML, since a browser has fonts for every script and follows the notebook's theme.
"""

import base64
import dataclasses
import html
import io
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from tsnewidget.figures.canvas import PIXELS_PER_INCH
from tsnewidget.figures.drawing import draw_map, erase, shape_of
from tsnewidget.figures.key import Key, Scale, shortened
from tsnewidget.figures.scene import Scene

_HEIGHT, _MOST_LABELS = 480, 60
_RATIO = 1.5  # pixels of the PNG for each of the page


def picture(scene: Scene, caption: str, width: int) -> tuple[bytes, str]:
    png, key = _bare_png(scene, width)
    lines = filter(None, [" &ensp; ".join(_legend(key)), key.caption, html.escape(caption)])
    image = f'<img src="{_address(png)}" width="{width}" alt="{html.escape(caption)}">'
    return png, f"{image}<p><small>{'<br>'.join(lines)}</small></p>"


def _bare_png(scene: Scene, width: int) -> tuple[bytes, Key]:
    """The map without names, and its key. Dots in a plane suit any page, so they have no ground."""
    scene = dataclasses.replace(scene, view=dataclasses.replace(scene.view, class_names=False))
    across, up = shape_of([scene])
    inches = np.array([width, min(_HEIGHT, round(width * up / across))]) / PIXELS_PER_INCH
    is_clear = scene.view.view == "scatter" and scene.points.depth is None and not scene.added
    figure = Figure(tuple(inches), _RATIO * PIXELS_PER_INCH, facecolor=(1, 1, 1, not is_clear), layout="none")
    ax, canvas, file = figure.add_axes((0, 0, 1, 1), facecolor="none"), FigureCanvasAgg(figure), io.BytesIO()
    key = draw_map(ax, scene, inches / inches.max()).with_colors(ax, [scene], scene.lit_classes)
    canvas.draw()
    erase(ax)  # or the rows would wait for the garbage collector
    Image.fromarray(np.asarray(canvas.buffer_rgba())).save(file, "png", compress_level=3)
    return file.getvalue(), key


def _legend(key: Key) -> list[str]:
    parts = [f"<b>{html.escape(key.name)}</b>"] if key.name else []
    entries = [
        f"{_swatch([color], 9, marker == 'D')}&nbsp;{html.escape(label)}"
        for label, color, marker in shortened(key.entries, _MOST_LABELS)
    ]
    scales = list(filter(None, [key.numbers, key.density]))
    # One with no words of its own is the colouring's, and follows its name.
    parts += [_bar(scale) for scale in scales if not scale.words]
    return parts + entries + [f"{scale.words}: {_bar(scale)}" for scale in scales if scale.words]


def _bar(scale: Scale) -> str:
    return f"&nbsp;{_swatch(scale.colors, 120)}&nbsp;".join(scale.ends)


def _swatch(colors: Any, width: int, is_diamond: bool = False) -> str:
    """An image, since viewers strip styles."""
    columns = np.rint(255 * np.array(colors))[np.linspace(0, len(colors) - 1, width).astype(int)]
    file = io.BytesIO()
    swatch = Image.fromarray(np.tile(columns.astype(np.uint8), (9, 1, 1)))
    if is_diamond:  # with a rim, which shows on a dark page
        swatch = ImageOps.expand(swatch.crop((0, 0, 6, 6)), 1, "silver").convert("RGBA")
        swatch = swatch.rotate(45, Image.Resampling.BILINEAR, expand=True)
    swatch.save(file, "png")
    return f'<img src="{_address(file.getvalue())}" alt="">'


def _address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
