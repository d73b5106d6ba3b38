"""The links that the present map stretches: to draw, and as a value for each row."""

from concurrent.futures import Future
from typing import Any

import numpy as np

from tsnewidget.analysis.tears import Links
from tsnewidget.engine.threads import Progress
from tsnewidget.inputs import Column
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.background import Latest
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: The name of the colouring.
TORN = "torn"


class StretchedLinks:
    """They follow the map at rest. While it moves, views ask at their own pace."""

    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        self._links: Links | None = None
        #: The `Stretched` of js/explore/clusters/links.js for the present map, and its colouring.
        self.latest = Latest(state.source.current, self._judged)
        store.put("stretched", None)
        store.in_page["stretched"] = lambda: self.latest()[0] if state.view.links else None
        state.on_change({"links"}, self._follow)
        state.source.events.settled.connect(self._follow)

    @request
    def judge_links(self) -> Future[None]:
        return self._state.refresh_later(self.latest)

    def _follow(self) -> None:
        if self._state.view.links:
            self.judge_links()

    def _judged(self, snapshot: Snapshot, progress: Progress) -> tuple[dict[str, Any], Column]:
        self._links = self._links or Links(self._state.source, progress)
        torn, links, count = self._links(snapshot.layout)
        drawn = {"ends": links.astype(np.uint32).ravel(), "count": count, "frame": snapshot.serial}
        self._store.put("stretched", drawn)
        return drawn, Column(TORN, numbers=torn.round(6))
