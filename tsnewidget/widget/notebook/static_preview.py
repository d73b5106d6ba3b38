"""A static picture of the map, in an output of its own below the widget's.

A live view hides it, so it shows just where the widget cannot. Were it part of the
widget's output, a host that knows widgets would never fall back on it, and updates would rebuild the view.

A host forgets display ids when its page reloads. So each picture also goes into a trait, from which
js/share/static-preview.js writes it into the output.
"""

import base64
import importlib
import secrets
from collections.abc import Callable
from typing import Any

from IPython import get_ipython
from IPython.display import display, update_display

from tsnewidget.widget.throttle import Throttle

WIDTH = 640
# The output has the same types and metadata from the start, or VS Code would replace all the cell's outputs
# at an update, the live view among them. Until there is a map, its PNG is a transparent line.
_METADATA = {"image/png": {"width": WIDTH}}
_BLANK = (
    "iVBORw0KGgoAAAANSUhEUgAAAoAAAAABCAQAAADkt9f8AAAAEklEQVR42mNgGAWjYBSMghEKAAUBAAEK+1mvAAAAAElFTkSuQmCC"
)


class StaticPreview:
    """Displays a widget and, after it, what `draw` returns: a PNG and its HTML, or None."""

    def __init__(self, draw: Callable[[], tuple[bytes, str] | None]) -> None:
        #: The class of the output's element, and its display id.
        self.name = f"tsne-still-{secrets.token_hex(8)}"
        self._draw = draw
        self._widget: Any = None
        # Never at once: drawing would hold up the run or the control that called for it.
        self._updating = Throttle(self._update, interval=0.5, burst=0)
        # Before the run starts, beside which importing matplotlib would keep the kernel busy for seconds.
        # A thread might race the user's own import.
        if get_ipython():
            importlib.import_module("tsnewidget.figures.preview")

    def show(self, widget: Any) -> None:
        bundle, metadata = widget._repr_mimebundle_()
        display(bundle, metadata=metadata, raw=True)
        display(self._bundle(_BLANK, ""), metadata=_METADATA, raw=True, display_id=self.name)
        self._widget = widget
        self.refresh()

    def refresh(self) -> None:
        if self._widget is not None:
            self._updating()

    def publish(self, bundle: dict[str, str]) -> None:
        update_display(bundle, metadata=_METADATA, raw=True, display_id=self.name)

    def _update(self) -> None:
        if drawn := self._draw():
            png, markup = drawn
            bundle = self._bundle(base64.b64encode(png).decode(), markup + self._style)
            self.publish(bundle)
            output = {"name": self.name, "data": bundle, "metadata": _METADATA}
            self._widget.set_trait("_static_preview", output)

    def _bundle(self, png: str, markup: str) -> dict[str, str]:
        """Labels such as $x$ are not TeX."""
        html = f'<div class="{self.name} tex2jax_ignore mathjax_ignore">{markup}</div>'
        return {"text/html": html, "image/png": png}

    @property
    def _style(self) -> str:
        """Hides JupyterLab's "model not found" in the output above, for which the picture is the answer."""
        above = f".jp-OutputArea-child:has(+ * .{self.name})"
        return (
            f"<style>{above} .jp-OutputArea-output.jupyter-widgets:not(:has(*)) {{ display: none; }}</style>"
        )
