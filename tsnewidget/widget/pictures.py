"""The rows' pictures, for the browser: a stock that needs no kernel, and any others on request."""

from typing import Any

import numpy as np
from PIL import Image

from tsnewidget.engine.blocks import strided_rows
from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.live_map import LiveMap
from tsnewidget.widget.transport import request

#: Larger pictures are shrunk to this many pixels on their longer side.
_LONGEST_SIDE = 48
_STOCK_BYTES = 4 << 20
_EXPORTED_BYTES = 64 << 20


class Pictures(LiveMap):
    _pictures = Shared()

    def _set_up(self) -> None:
        super()._set_up()
        images = self._table.images
        self._pictures = None if images is None else _stock(images, _STOCK_BYTES)

    def _exported(self) -> dict[str, Any]:
        images = self._table.images
        return super()._exported() | ({} if images is None else {"pictures": _stock(images, _EXPORTED_BYTES)})

    @request
    def _pictures_of(self, rows: np.ndarray) -> dict[str, Any]:
        assert self._table.images is not None
        return {"rows": rows, "pixels": _shrunk(self._table.images, rows)}


def _stock(images: np.ndarray, room: int) -> dict[str, Any]:
    """The `Pictures` of js/views/album.js. Rows drawn at random cover any map about evenly."""
    count = min(len(images), room // _shrunk(images, np.arange(1)).nbytes)
    rows = np.sort(np.random.default_rng(0).choice(len(images), count, replace=False))
    pixels = _shrunk(images, rows)
    return {
        "width": pixels.shape[2],
        "height": pixels.shape[1],
        "channels": 1 if pixels.ndim == 3 else 3,
        "ink": _are_ink(images[strided_rows(len(images), 100)]),
        "rows": rows,
        "pixels": pixels,
    }


def _shrunk(images: np.ndarray, rows: np.ndarray) -> np.ndarray:
    height, width = images.shape[1:3]
    if (scale := _LONGEST_SIDE / max(height, width)) >= 1:
        return images[rows]
    size = (max(1, round(scale * width)), max(1, round(scale * height)))
    return np.array([Image.fromarray(images[row]).resize(size, reducing_gap=2) for row in rows])


def _are_ink(images: np.ndarray) -> bool:
    """Whether they are grey strokes on a blank ground, which look best in their class's colour."""
    if images.ndim != 3:
        return False
    edges = np.concatenate([images[:, [0, -1]].ravel(), images[:, :, [0, -1]].ravel()])
    return bool(np.median(edges) == 0)
