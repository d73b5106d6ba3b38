"""The rows' pictures, for the browser: a stock that needs no kernel, and any others on request."""

import math
from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.inputs.columns.image_files import ImageFiles
from tsnewidget.inputs.columns.images import shrunk
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: Larger pictures are shrunk to this many pixels on their longer side.
_LONGEST_SIDE = 48
_STOCK_BYTES = 4 << 20
_EXPORTED_BYTES = 64 << 20


class Thumbnails:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store, self._images = state, store, state.table.images
        # Files are slow to read, so their stock waits until the map is drawn with them.
        self._is_stocked = not isinstance(self._images, ImageFiles)
        store.put("pictures", self._stock(_STOCK_BYTES if self._is_stocked else 0))
        store.in_page["pictures"] = lambda: self._stock(_EXPORTED_BYTES)
        state.on_change({"view"}, self._stock_if_drawn)
        self._stock_if_drawn()

    @request
    def pictures_of(self, rows: np.ndarray) -> dict[str, Any] | Future[dict[str, Any]]:
        return background(self._of, rows) if isinstance(self._images, ImageFiles) else self._of(rows)

    def _of(self, rows: np.ndarray) -> dict[str, Any]:
        assert self._images is not None
        return {"rows": rows, "pixels": shrunk(self._images, rows, _LONGEST_SIDE)}

    def _stock_if_drawn(self) -> None:
        if self._state.view.view == "images" and not self._is_stocked:
            self._is_stocked = True
            background(lambda: self._store.put("pictures", self._stock(_STOCK_BYTES)))

    def _stock(self, room: int) -> dict[str, Any] | None:
        """The `Pictures` of js/views/thumbnails.js. Rows drawn at random cover any map about evenly."""
        if (images := self._images) is None:
            return None
        height, width, channels = shape = (*self._of(np.arange(0))["pixels"].shape[1:], 1)[:3]
        count = min(len(images), room // math.prod(shape))
        rows = np.sort(np.random.default_rng(0).choice(len(images), count, replace=False))
        return dict(self._of(rows), width=width, height=height, channels=channels, ink=self._state.has_ink)
