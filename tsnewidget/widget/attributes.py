"""A widget's attributes and keywords. It keeps no value: each is read from, and written to, its state."""

import contextlib
import contextvars
import functools
import inspect
import textwrap
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

import traitlets

from tsnewidget.parameters.declarations import LIVE, NAMES, Target, takes_parameters
from tsnewidget.parameters.suggestions import refuse_unknown
from tsnewidget.state.background import Condition, Deadline, started
from tsnewidget.state.view_state import SETTINGS, same
from tsnewidget.widget.teaching.playground import CHOICES

#: What a view's controls may assign.
CONTROLLED = (*LIVE, *SETTINGS, *CHOICES)
ASSIGNABLE = (*CONTROLLED, "color", "selection", "added_selection")
#: Keywords that are no settings, each with its default and its help.
_OF_THE_CALL = {
    "color": (None, "A value for each row, or a column's name. Labels get a legend, numbers a colour bar."),
    "hover": (None, "What pointing at a row shows: a value for each row, columns' names, a dict or a frame."),
    "images": (
        None,
        "A picture for each row: (rows, height, width[, 3]), files' paths, or their column's name.",
    ),
    "autostart": (True, "False holds the run at its starting layout."),
}
_in_observer = contextvars.ContextVar("in_observer", default=False)


def takes_keywords(*, playground: bool = False, **defaults: Any) -> Callable[[Target], Target]:
    """As `takes_parameters`, and with the widget's own keywords too."""
    own = _OF_THE_CALL | {name: (field.default, field.metadata["help"]) for name, field in SETTINGS.items()}
    own |= {name: (None, help) for name, help in CHOICES.items() if playground}

    def decorate(target: Target) -> Target:
        function: Any = vars(target)["__init__"] if isinstance(target, type) else target
        signature = inspect.signature(function)
        *named, rest = signature.parameters.values()
        for name, default in ({name: default for name, (default, _) in own.items()} | defaults).items():
            named.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
        function.__signature__ = signature.replace(parameters=[*named, rest])
        lines = [takes_parameters(target).__doc__ or "", "", "Other Parameters", "----------------"]
        for name, (default, help) in own.items():
            lines += [f"{name} : default={default!r}", textwrap.indent(textwrap.fill(help, 84), "    ")]
        target.__doc__ = "\n".join(lines)
        return target

    return decorate


def pop_own(y: Any, keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any], bool]:
    """Take the rows' labels, the view's settings and `autostart` out, and leave the run's parameters."""
    refuse_unknown(keywords, [*NAMES, *SETTINGS, *_OF_THE_CALL])
    labels = {name: keywords.pop(name, default) for name, (default, _) in _OF_THE_CALL.items()}
    if y is not None:
        if labels["color"] is not None:
            raise TypeError("y and color both give the colours. Pass one of them.")
        labels["color"] = y
    settings = {name: keywords.pop(name) for name in SETTINGS if name in keywords}
    return labels, settings, labels.pop("autostart")


def cannot_change(name: str) -> AttributeError:
    return AttributeError(
        f"{name} cannot change once a widget is made. Make another: TSNEWidget(X, {name}=...)."
    )


def refuse_mistyped(widget: Any, name: str) -> None:
    """Before an assignment, which would otherwise be taken in silence, and steer nothing."""
    is_new = not (name.startswith("_") or name in vars(widget) or hasattr(type(widget), name))
    if is_new and widget.comm is not None:
        try:
            refuse_unknown([name], dict.fromkeys([*NAMES, *ASSIGNABLE]))
        except TypeError as refusal:
            raise AttributeError(*refusal.args) from None


class _Attribute(traitlets.TraitType):
    """It is a trait so that `observe` and `link` work."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        value = obj._values()[self.name]
        return _public(str(self.name), value)

    def set(self, obj: Any, value: Any) -> None:
        if self.name not in ASSIGNABLE:
            raise AttributeError(f"{self.name} can only be read. Use start(), pause(), step() or restart().")
        obj._announcer.assign(self.name, lambda: obj._write(self.name, value))


def _public(name: str, value: Any) -> Any:
    """A colouring is known by its name, and is news also when another column takes that name."""
    return value.name if name == "color" and value is not None else value


def _fixed(name: str) -> property:
    def refuse(_: Any, value: Any) -> None:
        raise cannot_change(name)

    return property(lambda widget: getattr(widget._state.source.requested, name), refuse)


#: A base class with an attribute for each parameter and each field of the view.
Attributes: Any = type(
    "Attributes",
    (traitlets.HasTraits,),
    {name: _fixed(name) for name in NAMES}
    | {name: _Attribute() for name in (*ASSIGNABLE, "status", "iteration")},
)


class Announcer:
    """Tells observers of each new value, once and in order, and never on the worker's thread.

    What a caller changes is told on the caller's thread, before the call returns. What the run changes is
    told on a thread that lives while there is news, so an observer may take its time and call anything.
    """

    def __init__(self, widget: Any) -> None:
        self._widget, self._known = widget, widget._values()
        self._news: deque[list[Any]] = deque()  # name, old, new
        # Those who are assigning, and those who have yet to tell all. An interrupt could leave a count wrong.
        self._callers: set[object] = set()
        self._telling: set[object] = set()
        self._thread: threading.Thread | None = None
        self._lock = Condition()  # for the news, and who tells it

    def assign(self, assigned: str | None, write: Callable[[], None]) -> None:
        """An observer of the `assigned` name raises to the caller."""
        caller = object()
        try:
            with self._lock:
                self._telling.add(caller)
                self._callers.add(caller)
            write()
        finally:
            try:
                with self._lock:
                    self._callers.discard(caller)
                    self._note()
                    news, self._news = self._news, deque()
                with contextlib.ExitStack() as telling:  # which tells the rest also if one raises
                    for change in reversed(news):
                        telling.callback(self._tell, change, raises=change[0] == assigned)
            finally:
                with self._lock:
                    self._telling.discard(caller)
                    self._lock.notify_all()

    def now(self, *_: Any) -> None:
        if not self._callers:  # who will tell all
            self.assign(None, lambda: None)

    def later(self, *_: Any) -> None:
        with self._lock:
            self._note()
            if self._news and not (self._thread or self._callers):
                self._thread = started(self._work, "tsnewidget-observers", self._lock, lambda: self._thread)

    def wait(self, deadline: Deadline) -> None:
        """Until all have heard. An observer does not wait for observers, who may be waiting for it."""
        if not _in_observer.get():
            with self._lock:
                deadline.wait(functools.partial(self._lock.wait_for, self._is_quiet))

    def _is_quiet(self) -> bool:
        return not (self._thread or self._telling)

    def _note(self) -> None:
        old, self._known = self._known, self._widget._values()
        observed = self._widget._trait_notifiers
        for name, new in self._known.items():
            if (name in observed or traitlets.All in observed) and not same(old[name], new):
                if name == "iteration" and self._news and self._news[-1][0] == name:
                    self._news[-1][2] = new  # a slow observer hears the latest
                else:
                    self._news.append([name, _public(name, old[name]), _public(name, new)])

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._callers or not self._news:
                    self._thread = None
                    return self._lock.notify_all()
                change = self._news.popleft()
            self._tell(change, raises=False)

    def _tell(self, change: list[Any], raises: bool) -> None:
        outer = _in_observer.set(True)
        try:
            self._widget._notify_trait(*change)
        except Exception:
            if raises:
                raise
            self._widget.log.exception("An observer of %s failed.", change[0])
        finally:
            _in_observer.reset(outer)
