"""Letting go of what a cell made, when that cell runs again.

ipywidgets holds every widget until it is closed, and IPython holds every result. Once both hold a widget only
weakly, Python itself tells whether the user still wants it: one in a variable lives on, and any other is
collected, which closes it.
"""

import functools
import gc
import itertools
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from IPython import get_ipython
from ipywidgets import Widget

from tsnewidget.state.events import Event
from tsnewidget.widget.throttle import flush_all

# Every open widget by its id, under the one name that ipywidgets 7 and 8 share.
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    _instances = Widget.widgets

#: (cell) It is about to run, and its widgets of last time have been released.
cell_begins = Event()


def in_marimo() -> bool:
    """marimo closes the connection of every widget that a cell made, when that cell runs again."""
    return "marimo" in sys.modules and sys.modules["marimo"].running_in_notebook()


def in_notebook() -> bool:
    return in_marimo() or _in_kernel()


def _in_kernel() -> bool:
    return hasattr(get_ipython(), "get_parent")


def next_place() -> tuple[str | None, int]:
    """The running cell, if the host names it, and how often this was called since it began."""
    if not _in_kernel():
        return None, 0
    cells = _cells_of(get_ipython())
    return cells.cell, next(cells.places) if cells.cell else 0


class CellRun(NamedTuple):
    #: The cell's id; "" if it has none, as in a script; None for a view's request or a callback.
    cell: str | None
    #: It is another object for each run.
    token: Any = None


def running_cell() -> CellRun:
    """The one whose code is calling."""
    if in_marimo():
        run = sys.modules["marimo._runtime.context"].get_context().execution_context
        return CellRun(None) if run is None or run.setting_element_value else CellRun(run.cell_id, run)
    return _cells_of(get_ipython()).caller() if _in_kernel() else CellRun("")


def after_cell(job: Callable[[], Any]) -> None:
    """Or at once, if no end of a cell will be heard of."""
    _cells_of(get_ipython()).jobs.append(job) if _in_kernel() and running_cell().cell else job()


def release_on_rerun(widget: Widget) -> None:
    """Its `_release` method, if it has one, is called then."""
    if in_marimo():
        widget.comm.close = functools.partial(_release_and_close, weakref.ref(widget), widget.comm.close)
        # Left to wrap the widget itself, marimo would cache the wrapper, and so the widget, for ever.
        widget._display_ = functools.cache(lambda: sys.modules["marimo"].ui.anywidget(widget))
    elif _in_kernel():
        _cells_of(get_ipython()).note(widget)


def _release_and_close(reference: "weakref.ref[Widget]", close: Any, **options: Any) -> None:
    if (widget := reference()) is not None and widget.comm is not None:
        widget.comm.send = lambda *_, **__: None  # marimo's page would raise for each message
        release(widget)
    close(**options)


class _Cells:
    """Follows one kernel's cells. Widgets made with a map go with it, as a box or a link would hold it."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._made: dict[str, set[str]] = {}
        self._request = None
        self.jobs: list[Callable[[], Any]] = []
        self._begin()
        shell.events.register("pre_run_cell", self._begin)
        shell.events.register("post_run_cell", self._end)

    def note(self, widget: Widget) -> None:
        self._earlier.discard(widget._model_id)
        self._has_map = True

    def caller(self) -> CellRun:
        request = self._shell.get_parent().get("header", {})
        is_cell = (request.get("msg_id"), request.get("msg_type")) == (self._request, "execute_request")
        is_cell &= threading.current_thread() is self._thread
        return CellRun(self.cell or "", self._request) if is_cell else CellRun(None)

    def _begin(self, _: Any = None) -> None:
        message = self._shell.get_parent()
        request, metadata = message.get("header", {}).get("msg_id"), message.get("metadata", {})
        if request == self._request:  # a magic such as %%capture runs a cell within the cell
            return
        self._request, self._thread = request, threading.current_thread()
        self.cell = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
        self.places = itertools.count()
        listed = [_instances[key] for key in self._made.pop(self.cell, ()) if key in _instances]
        released = [widget.close.__self__ for widget in listed]  # the widget itself, if this is a proxy
        self._forget_results({id(widget) for widget in released})
        for widget in released:
            release(widget)
        self._earlier, self._has_map, self._has_released = set(_instances), False, bool(released)
        if self.cell:
            cell_begins(self.cell)

    def _end(self, _: Any = None) -> None:
        while self.jobs:
            self.jobs.pop(0)()
        flush_all()  # whoever runs a notebook without a browser stops listening after the last cell
        if self.cell and self._has_map:
            self._made[self.cell] = _instances.keys() - self._earlier
        if self._has_released:
            gc.collect()  # only now has the cell given its variables new values

    def _forget_results(self, released: set[int]) -> None:
        """Take widgets out of `Out`, `_7` and `_`, but not out of the user's own variables."""

        def holds(value: Any) -> bool:
            parts = value.values() if type(value) is dict else value if type(value) in (list, tuple) else ()
            return any(id(part) in released for part in (value, *parts))

        if not released:
            return
        variables, hidden = self._shell.user_ns, self._shell.user_ns_hidden
        results = variables.get("_oh", {})
        for count in [count for count, value in results.items() if holds(value)]:
            del results[count]
        for name, value in list(hidden.items()):
            if name.startswith("_") and name != "_oh" and holds(value):
                hidden[name] = None
                if variables.get(name) is value:
                    variables[name] = None
        for name in ("_", "__", "___"):
            if holds(getattr(self._shell.displayhook, name)):
                setattr(self._shell.displayhook, name, None)


_cells_of = functools.cache(_Cells)


def release(widget: Widget) -> None:
    """Hold the widget only weakly from now on."""
    key, handler = widget._model_id, weakref.WeakMethod(widget._handle_msg)
    if key in _instances:
        # It stays listed, so that a page that is reloaded still finds it.
        _instances[key] = weakref.proxy(widget, lambda _: _instances.pop(key, None))
    widget.comm.on_msg(lambda message: (handle := handler()) and handle(message))
    if hasattr(widget, "_release"):
        widget._release()
