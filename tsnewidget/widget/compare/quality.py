"""The quality of the present map: as two scores, and as a value for each row."""

from concurrent.futures import Future

from tsnewidget.analysis.quality import Quality, Scorer
from tsnewidget.engine.neighbors import Neighbors
from tsnewidget.engine.threads import Progress
from tsnewidget.inputs import Column
from tsnewidget.state import MapState, Snapshot
from tsnewidget.state.background import Latest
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
        #: That of the present map, and its `kept_by_row` as a colouring.
        self.latest = Latest(state.source.current, self._scored)
        store.put("scores", None)

    def neighbors(self, progress: Progress) -> Neighbors:
        source = self._source
        return source.cache.neighbors(self.perplexity or source.report.settings.perplexity, progress)

    @request
    def score(self) -> Future[None]:
        """While the map moves, a view that asks sets the pace."""
        return self._state.refresh_later(self.latest)

    def _scored(self, snapshot: Snapshot, progress: Progress) -> tuple[Quality, Column]:
        self._scorer = self._scorer or Scorer(self._source.cache.data, self.neighbors(progress), progress)
        quality = self._scorer(snapshot.layout, progress)
        scores = {name: getattr(quality, name) for name in ("k", "neighbors_kept", "global_structure")}
        self._store.put("scores", scores | {"frame": snapshot.serial, "iteration": snapshot.iteration})
        return quality, Column(KEPT, numbers=quality.kept_by_row.astype(float).round(6))
