"""A static picture of the map, in an output of its own below the widget's.

A live view hides it, so it shows just where the widget cannot. Were it part of the
widget's output, a host that knows widgets would never fall back on it, and updates would rebuild the view.
"""

import base64
import secrets
from collections.abc import Callable
from typing import Any

from IPython.display import display, update_display

from tsnewidget.widget.comm.throttle import Throttle
from tsnewidget.widget.notebook import picture


class StaticPreview:
    """Displays a widget and, after it, what `draw` returns: a PNG and its HTML, or None."""

    def __init__(self, draw: Callable[[], tuple[bytes, str] | None]) -> None:
        #: The class of the output's element, and its display id.
        self.name = f"tsne-still-{secrets.token_hex(8)}"
        self._draw, self._is_shown = draw, False
        # Never at once: drawing would hold up the run or the control that called for it.
        self._updating = Throttle(self._update, interval=0.5, burst=0)

    def show(self, widget: Any) -> None:
        bundle, metadata = widget._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        display({"text/html": ""}, raw=True, display_id=self.name)
        self._is_shown = True
        self.refresh()

    def refresh(self) -> None:
        if self._is_shown:
            self._updating()

    def _update(self) -> None:
        if drawn := self._draw():
            png, markup = drawn
            bundle = {
                # Labels such as $x$ are not TeX.
                "text/html": f'<div class="{self.name} tex2jax_ignore mathjax_ignore">{markup}</div>',
                "image/png": base64.b64encode(png).decode(),
            }
            metadata = {"image/png": {"width": picture.WIDTH}}
            update_display(bundle, metadata=metadata, raw=True, display_id=self.name)
