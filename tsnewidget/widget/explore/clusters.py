"""Finding clusters, with the progress and the stabilities for the views to show."""

from concurrent.futures import Future

from tsnewidget.analysis.clusters.labelling import RESOLUTION, cluster, stabilities
from tsnewidget.analysis.clusters.stability import STABLE
from tsnewidget.inputs import Column
from tsnewidget.state import MapState
from tsnewidget.state.background import background
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import request
from tsnewidget.widget.run.controls import declared


class Clusters:
    def __init__(self, state: MapState, store: Store) -> None:
        self._state, self._store = state, store
        resolution = declared("Higher gives more and smaller clusters.", RESOLUTION)
        store.put("declarations", store.values["declarations"] | {"resolution": resolution})
        store.put("resolution", 1.0)
        store.put("clustering", None)
        store.in_page["clustering"] = lambda: None
        self._share()
        state.on_change({"color"}, self._share)

    def cluster(self, resolution: float, column: str, cell: str | None = None) -> Column:
        try:
            found = cluster(self._state, resolution, column, cell, self._progress)
        finally:
            self._store.put("clustering", None)
        self._store.put("resolution", resolution)
        return found

    @request
    def find_clusters(self, resolution: float) -> Future[str]:
        """Into the column in sight, if clusters were found there before."""
        shown = self._state.labels.columns.get(self._state.view.color or "")
        column = shown.name if shown and shown.found else "cluster"
        return background(lambda: self.cluster(resolution, column).name)

    def _progress(self, stage: str, fraction: float) -> None:
        self._state.source.check_open()
        told = {"stage": stage, "fraction": round(fraction * 20) / 20}
        if told != self._store.values["clustering"]:
            self._store.put("clustering", told)

    def _share(self) -> None:
        """Only of the classes in this map, since a page holds it too."""
        color = self._state.color
        known = stabilities(self._state.labels.columns.get(color.name)) if color else {}
        classes = [(name, known[name]) for name in (color and color.categories) or [] if name in known]
        self._store.put("stability", {"column": color and color.name, "classes": classes, "stable": STABLE})
