"""The links that the present map stretches: to draw, and as a value for each row."""

import threading
from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.analysis.tears import Links
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: The name of the colouring.
TORN = "torn"


class StretchedLinks:
    """They follow the map at rest. While it moves, views ask at their own pace."""

    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        self._links: Links | None = None
        self._latest: tuple[int, Column, dict[str, Any]] | None = None
        self._lock = threading.Lock()
        store.put("stretched", None)
        state.on_change("links", self._follow)
        state.source.events.settled.connect(self._follow)

    def torn(self, progress: Progress) -> Column:
        return self._judged(progress)[1]

    def drawn(self, progress: Progress = silent) -> dict[str, Any]:
        """The `Stretched` of js/explore/clusters/links.js."""
        return self._judged(progress)[2]

    def exported(self) -> dict[str, Any]:
        return {"stretched": self.drawn() if self._state.view.links else None}

    @request
    def judge_links(self) -> Future[None]:
        def judge() -> None:
            self.drawn(lambda *_: self._state.source.check_open())
            self._state.refresh_color()

        return background(judge)

    def _follow(self) -> None:
        if self._state.view.links:
            self.judge_links()

    def _judged(self, progress: Progress) -> tuple[int, Column, dict[str, Any]]:
        with self._lock:
            self._links = self._links or Links(self._state.source, progress)
            snapshot = self._state.source.current()
            if not (self._latest and self._latest[0] == snapshot.serial):
                torn, links, count = self._links(snapshot.layout)
                drawn = {"ends": links.astype(np.uint32).ravel(), "count": count, "frame": snapshot.serial}
                self._latest = snapshot.serial, Column(TORN, numbers=torn.round(6)), drawn
                self._store.put("stretched", drawn)
            return self._latest
