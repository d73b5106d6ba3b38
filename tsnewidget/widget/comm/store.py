"""The values that every view shows and a notebook saves, and the widget that carries them."""

import threading
import uuid
import weakref
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import anywidget
import traitlets
from IPython.display import display

from tsnewidget.state.events import Event
from tsnewidget.widget.comm import assets
from tsnewidget.widget.comm.packets import pack
from tsnewidget.widget.notebook.cell_lifecycle import release_on_rerun
from tsnewidget.widget.notebook.static_preview import StaticPreview

#: Colab passes on only what the kernel's own thread sends. Of all widgets, since some have no requests.
_sent_by_threads: "weakref.WeakKeyDictionary[StoreWidget, set[str]]" = weakref.WeakKeyDictionary()
_noting = threading.Lock()  # for that dictionary


class Store:
    """js/ reads each value with `app.get(name)`.

    Every name must be put before the widget opens. With an underscore before it, it becomes a trait.
    """

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        #: By name, what gives the value for a saved page, which has no kernel and gets passed on.
        self.in_page: dict[str, Callable[[], Any]] = {}
        #: (name) On the thread that put it, which may be the worker's.
        self.changed = Event()

    def put(self, name: str, value: Any) -> None:
        """It takes anything that `pack` does."""
        self.values[name] = value
        self.changed(name)

    def for_page(self) -> dict[str, Any]:
        return self.values | {name: value() for name, value in self.in_page.items()}


class _Stored(traitlets.TraitType):
    """Traits are all that a notebook saves. These only pass on the store's values, and tell no observer."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._store.values[str(self.name)[1:]]

    def set(self, obj: Any, value: Any) -> None:
        """A host may hand back what it was sent."""


class StoreWidget(anywidget.AnyWidget):
    _shared = traitlets.List(traitlets.Unicode()).tag(sync=True)
    #: What anywidget's `host.getModel` takes, for this widget and for the hidden one.
    _reference = traitlets.Unicode().tag(sync=True)
    _library = traitlets.Unicode().tag(sync=True)
    _static_preview = traitlets.Dict().tag(sync=True)
    _preview: StaticPreview
    _is_open = False

    def _open(self, store: Store) -> None:
        """Nothing reaches the browser before this, so a refused call leaves nothing behind."""
        self._use(store)
        self._shared = [f"_{name}" for name in store.values]
        self.add_traits(**{name: _Stored().tag(sync=True, to_json=_packed) for name in self._shared})
        self._esm, self._css, self._library = assets.loader(), assets.styles(), assets.library_reference()
        model_id = uuid.uuid4().hex
        self._reference = f"anywidget:{model_id}"
        anywidget.AnyWidget.__init__(self, model_id=model_id)
        self._own_layout = self.layout  # a widget too; the user may put another in its place
        release_on_rerun(self)
        self._is_open = True

    def _use(self, store: Store) -> None:
        self._store = store
        store.changed.connect(lambda name: self._send_values([f"_{name}"]))
        self._send_values(self._shared)

    def _send_values(self, names: list[str]) -> None:
        if self.comm is not None:
            self.send_state(names)

    def send_state(self, key: str | Iterable[str] | None = None) -> None:
        super().send_state(names := [key] if isinstance(key, str) else key or self.keys)
        if threading.current_thread() is not threading.main_thread():
            with _noting:
                _sent_by_threads.setdefault(self, set()).update(names)

    def _resend(self, names: set[str]) -> None:
        if "_static_preview" in names:
            self._preview.publish(self._static_preview["data"])
        if self.comm is not None:
            super().send_state(names)

    @property
    def model_id(self) -> str:
        """It outlasts `close`: if a box holds a widget with none, a reloaded page loads no widget at all.

        A display reads it, and so does a box that takes the widget, which gives no other sign.
        """
        if self._is_open and self.comm:
            self._about_to_show()
        return self.comm.comm_id if self.comm else self._model_id

    def _about_to_show(self) -> None:
        """Called before each display."""

    def close(self) -> None:
        self._is_open = False
        if self.comm is not None:
            self._own_layout.close()
        super().close()

    def __reduce_ex__(self, _: Any) -> NoReturn:
        raise TypeError(
            "A widget cannot be pickled or copied, since it is tied to this kernel. "
            "Keep a map with w.save(path), and open it again with TSNEWidget.load(path, X)."
        )

    def _ipython_display_(self) -> None:
        if self.comm is None:
            display({"text/plain": repr(self)}, raw=True)
        else:
            self._preview.show(self)


def resend() -> bool:
    """Send again the traits that other threads have sent. Returns whether there were any."""
    with _noting:
        owed = list(_sent_by_threads.items())
        _sent_by_threads.clear()
    for widget, traits in owed:
        widget._resend(traits)
    return bool(owed)


def _packed(value: Any, _: Any) -> bytes:
    return pack(value)
