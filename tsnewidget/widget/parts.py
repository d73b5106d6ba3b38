"""The parts of the widget that shows one MapState, and what each depends on. They go when it does."""

from collections.abc import Callable

from bokeh.plotting import figure

from tsnewidget.state import MapState
from tsnewidget.widget.comm.bokeh_figure import figure_json
from tsnewidget.widget.comm.store import Store
from tsnewidget.widget.comm.transport import Transport
from tsnewidget.widget.compare.quality import Scoring
from tsnewidget.widget.explore.added_points import share_added_rows
from tsnewidget.widget.explore.clusters import Clusters
from tsnewidget.widget.explore.coloring import Coloring
from tsnewidget.widget.explore.computed import ComputedColorings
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
from tsnewidget.widget.run.controls import share_controls
from tsnewidget.widget.run.publisher import Publisher
from tsnewidget.widget.run.timeline import Timeline
from tsnewidget.widget.share.figures import Figures
from tsnewidget.widget.share.sharing import Sharing
from tsnewidget.widget.teaching.explanation import Explanation


class Parts:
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
        store.in_page["figure"] = lambda: figure_json(plot)
        share_copies(state, store)
        share_controls(state, store)
        self.publisher = Publisher(state, store, transport)
        self.scoring = Scoring(state, store)
        self.links = StretchedLinks(state, store)
        self.computed = ComputedColorings(state, self.scoring, self.links)
        state.offer(self.computed)
        self.coloring = Coloring(state, store)
        self.earlier_colors = EarlierColors(state, store)
        share_added_rows(state, store)
        self.hover = Hover(state, store)
        self.thumbnails = Thumbnails(state, store)
        self.selection = Selection(state, store)
        self.labelling = Labelling(state, store)
        self.clusters = Clusters(state, store)
        self.timeline = Timeline(state)
        self.figures = Figures(state, self.timeline, self.links)
        self.explanation = Explanation(state, store)
        self.submap = Submap(state, store, new_pane)
        self.feature_choice = FeatureChoice(state, store, replace)
        self.sharing = Sharing(state, store, self.timeline)

    def close(self, patience: float) -> None:
        self.submap.leave_submap()
        self.state.source.close(patience)
        self.publisher.close()
        self.store.changed.clear()
