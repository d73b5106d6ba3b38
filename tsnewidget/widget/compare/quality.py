"""The quality of the present map: as two scores, and as a value for each row."""

import threading
from concurrent.futures import Future

from tsnewidget.analysis.quality import Quality, Scorer
from tsnewidget.engine.neighbors import Neighbors
from tsnewidget.engine.threads import Progress, silent
from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request

#: The name of the colouring.
KEPT = "neighbours kept"


class Scoring:
    def __init__(self, state: MapState, store: Store) -> None:
        #: That whose neighbours are the true ones. By default the run's, which has searched them already.
        self.perplexity: float | None = None
        self._state, self._source, self._store = state, state.source, store
        self._scorer: Scorer | None = None
        self._latest: tuple[int, Quality, Column] | None = None
        self._lock = threading.Lock()  # so that each map is scored once
        store.put("scores", None)

    def quality(self) -> Quality:
        return self._scored(silent)[1]

    def kept_by_row(self, progress: Progress) -> Column:
        return self._scored(progress)[2]

    def neighbors(self, progress: Progress) -> Neighbors:
        source = self._source
        return source.cache.neighbors(self.perplexity or source.report.settings.perplexity, progress)

    @request
    def score(self) -> Future[None]:
        def score() -> None:
            self._scored(lambda *_: self._source.check_open())
            self._state.refresh_color()  # while the map moves, a view that asks sets the pace

        return background(score)

    def _scored(self, progress: Progress) -> tuple[int, Quality, Column]:
        source = self._source
        with self._lock:
            snapshot = source.current()
            if self._latest and self._latest[0] == snapshot.serial:
                return self._latest
            if self._scorer is None:
                neighbors = self.neighbors(progress)
                self._scorer = Scorer(source.cache.data, neighbors, progress)
            quality = self._scorer(snapshot.layout, progress)
            column = Column(KEPT, numbers=quality.kept_by_row.astype(float).round(6))
            self._latest = snapshot.serial, quality, column
            scores = {name: getattr(quality, name) for name in ("k", "neighbors_kept", "global_structure")}
            self._store.put("scores", scores | {"frame": snapshot.serial, "iteration": snapshot.iteration})
            return self._latest
