"""A map as a PNG, and as HTML that needs no script and no style sheet."""

import base64
import html
import io
import math
from typing import Any

import numpy as np
from PIL import Image

#: That of js/core/colors.js.
PLAIN = "#2b7bba"
WIDTH, _HEIGHT = 640, 480
_DENSITY = 1.5  # pixels of the PNG for each of the page
_MOST_LABELS = 60
#: Of the disc for many identical rows, as in js/views/copies.js.
_MOST_RADIUS = 20


def draw(layout: np.ndarray, coloring: dict[str, Any] | None, copies: dict[str, Any] | None = None) -> bytes:
    """The first two axes at one scale, on nothing. A pixel takes the mean colour of the dots on it."""
    spots = _plane(layout)
    spots -= (spots.min(axis=1, keepdims=True) + spots.max(axis=1, keepdims=True)) / 2
    extent = 2.1 * spots.max(axis=1)
    discs = _discs(copies) if copies and layout.shape[1] > 1 else []  # a band spreads identical rows out
    margin = 10 + 2 * min(_MOST_RADIUS, 4 * discs[0][1] if discs else 0)
    spots *= _DENSITY / (max(extent[0] / (WIDTH - margin), extent[1] / (_HEIGHT - margin)) or 1)
    width, height = round(_DENSITY * WIDTH), round(2.1 * spots[1].max() + margin * _DENSITY)
    pixels = np.rint(height / 2 - spots[1]).astype(int) * width + np.rint(width / 2 + spots[0]).astype(int)

    palette = _channels(coloring["palette"] if coloring else [PLAIN])
    colors = palette[coloring["codes"] if coloring else np.zeros(len(layout), int)]
    taken, place = np.unique(pixels, return_inverse=True)
    sums = np.stack([*(np.bincount(place, channel) for channel in colors.T), np.bincount(place)], axis=1)

    room = width * height / _DENSITY**2 / len(layout)
    radius = _DENSITY * min(4, max(0.5, 0.42 * room**0.33))
    canvas = np.zeros((height * width, 4), np.float32)
    for offset, cover in zip(*_disc(radius, width), strict=True):
        canvas[taken + offset] += cover * sums
    for rows, growth in discs:
        offsets, covers = _disc(min(growth * radius, _MOST_RADIUS * _DENSITY), width)
        canvas[pixels[rows[0]] + offsets] += np.outer(covers, [*colors[rows].mean(axis=0), 1])

    inked = np.flatnonzero(canvas[:, 3])
    ink, depth = np.hsplit(canvas[inked], [3])
    image = np.zeros((height * width, 4), np.uint8)
    image[inked] = np.rint(np.hstack([ink / depth, 255 * (1 - 0.2**depth)]))
    return _png(image.reshape(height, width, 4))


def markup(png: bytes, coloring: dict[str, Any] | None, caption: str) -> str:
    """The picture over its legend and caption. Swatches are images too: viewers strip styles."""
    legend = f"{' &ensp; '.join(_legend(coloring))}<br>" if coloring else ""
    return (
        f'<img src="{_address(png)}" width="{WIDTH}" alt="{html.escape(caption)}">'
        f"<p><small>{legend}{html.escape(caption)}</small></p>"
    )


def _discs(copies: dict[str, Any]) -> list[tuple[np.ndarray, float]]:
    """The rows of each set that is drawn larger, and by how much."""
    rows, starts = copies["rows"], copies["starts"]
    return [
        (rows[starts[at] : starts[at + 1]], growth) for at, growth in enumerate(copies["growth"].tolist())
    ]


def _disc(radius: float, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that it touches, counted from its centre, and how much of each it covers."""
    reach = math.ceil(radius)
    down, right = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    covers = np.minimum(1, radius + 0.5 - np.hypot(down, right))
    return (down * width + right)[covers > 0], covers[covers > 0]


def _plane(layout: np.ndarray) -> np.ndarray:
    """(2, rows). A 1-D map becomes a band, as in js/core/frames.js."""
    if layout.shape[1] > 1:
        return np.array(layout.T[:2], np.float64, order="C")
    heights = np.arange(len(layout)) * 0.6180339887498949 % 1
    return np.stack([layout[:, 0], heights * np.ptp(layout) / 8])


def _legend(coloring: dict[str, Any]) -> list[str]:
    palette, counts = coloring["palette"], coloring.get("counts", [])
    parts = [f"<b>{html.escape(coloring['name'])}</b>"] if coloring["name"] != "color" else []
    if "ends" in coloring:
        parts.append(f"&nbsp;{_swatch(palette[:-1], 120)}&nbsp;".join(coloring["ends"]))
    used = [(palette[code], label) for code, label in enumerate(coloring.get("labels", [])) if counts[code]]
    named = used[:_MOST_LABELS] + [(palette[-1], "missing")] * bool(coloring["missing"])
    parts += [f"{_swatch([color], 9)}&nbsp;{html.escape(label)}" for color, label in named]
    if len(used) > _MOST_LABELS:
        parts.append(f"and {len(used) - _MOST_LABELS:,} more")
    return parts


def _swatch(colors: list[str], width: int) -> str:
    columns = _channels(colors)[np.linspace(0, len(colors) - 1, width).astype(int)]
    return f'<img src="{_address(_png(np.tile(columns, (9, 1, 1))))}" alt="">'


def _channels(colors: list[str]) -> np.ndarray:
    return np.frombuffer(bytes.fromhex("".join(color[1:] for color in colors)), np.uint8).reshape(-1, 3)


def _png(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png", compress_level=3)
    return file.getvalue()


def _address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
