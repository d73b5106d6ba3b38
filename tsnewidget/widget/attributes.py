"""The kinds of attribute that a widget has: values shared with the browser, and the run's parameters."""

import math
import threading
from collections.abc import Callable
from numbers import Real
from typing import Any

import traitlets

from tsnewidget.parameters import LIVE, NAMES
from tsnewidget.widget.packets import pack

#: Takes the widget and a value, and returns the value to keep or raises a ValueError.
Check = Callable[[Any, Any], Any]


class Shared(traitlets.TraitType[Any, Any]):
    """Anything that `pack` takes, sent to every view and saved with the notebook.

    js/ reads it with `app.get(name)`, less any leading underscore. With a `check` it is a setting:
    a keyword of the widget, which a view may also assign with `app.set`.
    """

    def __init__(self, default: Any = None, check: Check | None = None) -> None:
        super().__init__(default, allow_none=check is None)
        self.check = check
        self.metadata |= {"sync": True, "shared": True, "to_json": lambda value, _: pack(value)}
        if check:
            self.metadata |= {"setting": True}

    def validate(self, widget: Any, value: Any) -> Any:
        return self.check(widget, value) if self.check else value


def between(name: str, least: float, most: float, *, whole: bool = False) -> Check:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"

    def check(_: Any, value: Any) -> float:
        if isinstance(value, Real) and least <= float(value) <= most and not (whole and value % 1):
            return int(float(value)) if whole else float(value)
        raise ValueError(f"{name}={value!r} is out of range: it must be a {'whole ' * whole}number {span}.")

    return check


def at_least(name: str, least: float, *, whole: bool = False) -> Check:
    return between(name, least, math.inf, whole=whole)


class _Live(traitlets.TraitType[Any, Any]):
    """A parameter whose value the worker keeps. It is a trait so that `observe` and `link` work."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        return obj._worker.parameters()[self.name]

    def set(self, obj: Any, value: Any) -> None:
        obj._announcer.change({self.name: value})


class Announcer:
    """Tells observers of each new value of a live parameter, once, whether a caller or the run has set it."""

    def __init__(self, widget: Any) -> None:
        self._widget = widget
        self._announced = widget._worker.parameters()
        self._lock = threading.Lock()

    def change(self, changes: dict[str, Any]) -> None:
        with self._lock:
            self._widget._worker.change(changes)
            news = self._news()
        for change in news:
            self._widget._notify_trait(*change)

    def catch_up(self) -> None:
        """On the worker's thread. A caller that holds the lock is waiting for it, and will announce all."""
        if not self._lock.acquire(blocking=False):
            return
        news = self._news()
        self._lock.release()
        for change in news:
            try:
                self._widget._notify_trait(*change)
            except Exception:  # an observer's fault is not the run's
                self._widget.log.exception("An observer of %s failed.", change[0])

    def _news(self) -> list[tuple[str, Any, Any]]:
        old, self._announced = self._announced, self._widget._worker.parameters()
        return [(name, old[name], new) for name, new in self._announced.items() if new != old[name]]


def cannot_change(name: str) -> AttributeError:
    return AttributeError(
        f"{name} cannot change once a widget is made. Make another: TSNEWidget(X, {name}=...)."
    )


def _fixed(name: str) -> property:
    def refuse(_: Any, value: Any) -> None:
        raise cannot_change(name)

    return property(lambda widget: getattr(widget._worker.run.requested, name), refuse)


#: A base class with one attribute for each field of Parameters.
ParameterAttributes: Any = type(
    "ParameterAttributes",
    (traitlets.HasTraits,),
    {name: _Live().tag(live=True) if name in LIVE else _fixed(name) for name in NAMES},
)
