"""A static picture of the map, in an output of its own below the widget's.

A live view hides it (js/features/still.js), so it shows just where the widget cannot. Were it part of the
widget's output, a host that knows widgets would never fall back on it, and updates would rebuild the view.
"""

import base64
import secrets
import threading
from collections.abc import Callable
from typing import Any

import traitlets
from IPython.display import display, update_display

from tsnewidget.widget.attributes import Shared
from tsnewidget.widget.coloring import Coloring
from tsnewidget.widget.hosting import picture
from tsnewidget.widget.hosting.boxes import Boxable, follow_boxes
from tsnewidget.widget.throttle import Throttle

_BLANK = {"text/html": ""}
#: Each run of a cell makes a new box. Only the pictures of the latest are kept up to date.
_MOST_PLACES = 4


class StillOutput:
    """Displays a widget and, after it, what `draw` returns: a PNG and its HTML, or None."""

    def __init__(self, draw: Callable[[], tuple[bytes, str] | None]) -> None:
        #: The class of the output's element.
        self.name = f"tsne-still-{secrets.token_hex(8)}"
        self._draw = draw
        self._display_ids: list[str] = []
        self._lock = threading.Lock()
        # Never at once: drawing would hold up the run or the control that called for it.
        self._updating = Throttle(self._update, interval=0.5, burst=0)
        follow_boxes()

    def show(self, widget: Any) -> None:
        bundle, metadata = widget._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        self.place("alone")

    def place(self, key: str) -> None:
        """Add an output to the running cell. Those with one `key` are withdrawn together."""
        display(_BLANK, raw=True, display_id=self.name + key)
        with self._lock:
            self._display_ids = [*self._without(key), self.name + key][-_MOST_PLACES:]
        self.refresh()

    def withdraw(self, key: str) -> None:
        with self._lock:
            self._display_ids = self._without(key)
            update_display(_BLANK, raw=True, display_id=self.name + key)

    def _without(self, key: str) -> list[str]:
        return [each for each in self._display_ids if each != self.name + key]

    def refresh(self) -> None:
        if self._display_ids:
            self._updating()

    def _update(self) -> None:
        if self._display_ids and (drawn := self._draw()):
            png, markup = drawn
            bundle = {
                # Labels such as $x$ are not TeX.
                "text/html": f'<div class="{self.name} tex2jax_ignore mathjax_ignore">{markup}</div>',
                "image/png": base64.b64encode(png).decode(),
            }
            metadata = {"image/png": {"width": picture.WIDTH}}
            with self._lock:
                for display_id in self._display_ids:
                    update_display(bundle, metadata=metadata, raw=True, display_id=display_id)


class Still(Boxable, Coloring):
    _still_name = Shared()
    _still: StillOutput | None = None

    def _set_up(self) -> None:
        super()._set_up()
        self._pictured: Any = None
        if self._still is None:
            self._still = StillOutput(self._picture)
            self._still_name = self._still.name

    def _ipython_display_(self) -> None:
        if self.comm is None:
            display({"text/plain": repr(self)}, raw=True)
        elif self._still:
            self._still.show(self)

    def _picture(self) -> tuple[bytes, str] | None:
        snapshot, coloring = self._worker.snapshot, self._coloring
        # Between two inputs, the colours may be those of the other.
        if snapshot is None or (coloring and len(coloring["codes"]) != len(snapshot.layout)):
            return None
        self._pictured = snapshot
        png = picture.draw(snapshot.layout, coloring)
        caption = f"t-SNE of {len(snapshot.layout):,} rows at iteration {snapshot.iteration:,}"
        return png, picture.markup(png, coloring, caption)

    def _saved(self) -> None:
        super()._saved()
        self._redraw_still()

    @traitlets.observe("_coloring")
    def _redraw_still(self, _: Any = None) -> None:
        if self._still and self.comm:
            self._still.refresh()

    def close(self) -> None:
        was_open = self.comm is not None
        super().close()
        if was_open and self._still and self._pictured is not self._worker.snapshot:
            self._still.refresh()
