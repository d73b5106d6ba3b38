"""The pinned row's true nearest neighbours in the data."""

from concurrent.futures import Future

import numpy as np

from tsnewidget.analysis.nearest import nearest_rows
from tsnewidget.state import Source
from tsnewidget.state.background import background
from tsnewidget.widget.comm.transport import request

_NEIGHBORS = 10


class Pin:
    def __init__(self, source: Source) -> None:
        self._source = source

    @request
    def nearest(self, row: int) -> Future[np.ndarray]:
        return background(nearest_rows, self._source.cache.data, row, _NEIGHBORS)
