"""All that is true of a map, with no widget in it. docs/how-it-works/front-end.md describes it."""

from tsnewidget.state.live_run import LiveRun
from tsnewidget.state.map_state import MapState
from tsnewidget.state.snapshot import Snapshot
from tsnewidget.state.source import Source
from tsnewidget.state.view_state import ViewState

__all__ = ["LiveRun", "MapState", "Snapshot", "Source", "ViewState"]
