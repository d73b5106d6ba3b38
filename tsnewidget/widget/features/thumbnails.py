"""The rows' pictures, for the browser: a stock that needs no kernel, and any others on request."""

from typing import Any

import numpy as np
from PIL import Image

from tsnewidget.state import MapState
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: Larger pictures are shrunk to this many pixels on their longer side.
_LONGEST_SIDE = 48
_STOCK_BYTES = 4 << 20
_EXPORTED_BYTES = 64 << 20


class Thumbnails:
    def __init__(self, state: MapState, store: Store) -> None:
        self._images, self._has_ink = state.table.images, state.has_ink
        store.put("pictures", self._stock(_STOCK_BYTES))

    def exported(self) -> dict[str, Any]:
        return {"pictures": self._stock(_EXPORTED_BYTES)}

    @request
    def pictures_of(self, rows: np.ndarray) -> dict[str, Any]:
        assert self._images is not None
        return {"rows": rows, "pixels": _shrunk(self._images, rows)}

    def _stock(self, room: int) -> dict[str, Any] | None:
        """The `Pictures` of js/views/thumbnails.js. Rows drawn at random cover any map about evenly."""
        if (images := self._images) is None:
            return None
        count = min(len(images), room // _shrunk(images, np.arange(1)).nbytes)
        rows = np.sort(np.random.default_rng(0).choice(len(images), count, replace=False))
        pixels = _shrunk(images, rows)
        return {
            "width": pixels.shape[2],
            "height": pixels.shape[1],
            "channels": 1 if pixels.ndim == 3 else 3,
            "ink": self._has_ink,
            "rows": rows,
            "pixels": pixels,
        }


def _shrunk(images: np.ndarray, rows: np.ndarray) -> np.ndarray:
    height, width = images.shape[1:3]
    if (scale := _LONGEST_SIDE / max(height, width)) >= 1:
        return images[rows]
    size = (max(1, round(scale * width)), max(1, round(scale * height)))
    return np.array([Image.fromarray(images[row]).resize(size, reducing_gap=2) for row in rows])
