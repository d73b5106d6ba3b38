"""A widget as a part of another: one map of a comparison, or a submap in the place of the whole."""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tsnewidget.state import MapState
from tsnewidget.state.events import Event

if TYPE_CHECKING:
    from tsnewidget.widget.parts import Parts


@dataclasses.dataclass(eq=False)
class Pane:
    """What the other needs of it, beyond its public calls. It outlasts any one state."""

    widget: Any
    #: Call it before each display.
    about_to_show: Callable[[], None]
    parts: "Parts" = dataclasses.field(init=False)
    #: What anywidget's `host.getModel` takes.
    reference: str = ""
    closed: Event = dataclasses.field(default_factory=Event)

    @property
    def state(self) -> MapState:
        return self.parts.state
