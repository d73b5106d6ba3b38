"""The features of one MapState, and what each depends on. They go when it does."""

from collections.abc import Callable
from typing import Any

from bokeh.plotting import figure

from tsnewidget.state import MapState
from tsnewidget.widget.comm.figure import figure_json
from tsnewidget.widget.comm.publisher import Publisher
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import Transport
from tsnewidget.widget.compare.quality import Scoring
from tsnewidget.widget.explore.added_points import AddedRows
from tsnewidget.widget.explore.clusters import Clusters
from tsnewidget.widget.explore.coloring import Coloring
from tsnewidget.widget.explore.computed import ComputedColorings
from tsnewidget.widget.explore.contrast import Contrast
from tsnewidget.widget.explore.copies import share_copies
from tsnewidget.widget.explore.earlier_colors import EarlierColors
from tsnewidget.widget.explore.feature_choice import FeatureChoice
from tsnewidget.widget.explore.hover import Hover
from tsnewidget.widget.explore.labelling import Labelling
from tsnewidget.widget.explore.links import StretchedLinks
from tsnewidget.widget.explore.selection import Selection
from tsnewidget.widget.explore.submap import Submap
from tsnewidget.widget.explore.thumbnails import Thumbnails
from tsnewidget.widget.pane import Pane
from tsnewidget.widget.run.controls import inapplicable, needs_restart, share_controls
from tsnewidget.widget.run.error_monitor import ErrorMonitor
from tsnewidget.widget.run.timeline import Timeline
from tsnewidget.widget.share.figures import Figures
from tsnewidget.widget.share.sharing import Sharing
from tsnewidget.widget.teaching.explanation import Explanation


class Features:
    """Views may call the requests of each attribute."""

    def __init__(
        self,
        state: MapState,
        transport: Transport,
        plot: figure,
        replace: Callable[[MapState], None],
        new_pane: Callable[[MapState], Pane],
    ) -> None:
        """`replace` shows another state in this one's widget, and `new_pane` in one of its own."""
        self.state = state
        self.store = store = Store()
        store.put("figure", figure_json(plot))
        share_copies(state, store)
        share_controls(state, store)
        self.error_monitor = ErrorMonitor(state.source)
        self.publisher = Publisher(state, store, transport, self._summary)
        self.error_monitor.start()  # after the publisher, so that no frame waits for a reading
        self.scoring = Scoring(state, store)
        self.links = StretchedLinks(state, store)
        self.computed = ComputedColorings(state, self.scoring, self.links)
        state.offer(self.computed)
        self.coloring = Coloring(state, store)
        self.earlier_colors = EarlierColors(state, store, self.coloring)
        self.added = AddedRows(state, store, self.coloring)
        self.hover = Hover(state, store)
        self.thumbnails = Thumbnails(state, store)
        self.selection = Selection(state, store)
        self.labelling = Labelling(state, store)
        self.clusters = Clusters(state, store)
        self.contrast = Contrast(state, store)
        self.timeline = Timeline(state)
        self.figures = Figures(state, self.coloring, self.added, self.timeline, self.links)
        self.explanation = Explanation(state, store)
        self.submap = Submap(state, store, new_pane)
        self.feature_choice = FeatureChoice(state, store, replace)
        exporters = (self.hover, self.thumbnails, self.explanation, self.submap, self.feature_choice)
        exports = [
            each.exported
            for each in (*exporters, self.labelling, self.earlier_colors, self.links, self.clusters)
        ]
        self.sharing = Sharing(
            state, store, self.publisher, plot, self.coloring, self.added, self.timeline, exports
        )

    def _summary(self) -> dict[str, Any]:
        of_controls = {"inapplicable": inapplicable(self.state), "needs_restart": needs_restart(self.state)}
        return self.error_monitor.summary() | of_controls

    def close(self, patience: float) -> None:
        self.submap.leave_submap()
        self.state.source.close(patience)
        self.publisher.close()
        self.store.changed.clear()
