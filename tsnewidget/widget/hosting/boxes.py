"""Maps inside ipywidgets' boxes, which do not tell their children when they are displayed."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from IPython import get_ipython
from IPython.display import display
from ipywidgets import Box, Stack, Widget


class Boxable(Widget):
    """Keeps its id once closed. If a box holds a widget with none, a reloaded page loads no widget at all."""

    @property
    def model_id(self) -> str:
        return self.comm.comm_id if self.comm else self._model_id


def follow_boxes() -> None:
    """From now on, the static picture of each map in a box is displayed after that box."""
    if shell := get_ipython():
        shell.display_formatter.ipython_display_formatter.for_type(Box, _display)


def _display(box: Box) -> None:
    if hasattr(box, "_ipython_display_"):
        return box._ipython_display_()
    if not (maps := [each for each in _maps_in([box]) if each.comm]):
        raise NotImplementedError  # IPython then displays it as usual
    for each in maps:
        each._repr_mimebundle_()  # as for a display of its own: it takes its figure, and expects a view
    display(box._repr_mimebundle_(), raw=True)
    for each in maps:
        each._still.place(box.model_id)
    for inner in _within([box]):
        if isinstance(inner, Box):
            inner.observe(functools.partial(_withdraw_departed, box.model_id), "children")


def _withdraw_departed(place: str, change: Any) -> None:
    """With no view left to hide it, the picture of a map that left its box would appear below that."""
    for each in set(_maps_in(change.old)) - set(_maps_in(change.new)):
        each._still.withdraw(place)


def _maps_in(widgets: Iterable[Widget]) -> list[Any]:
    return list(dict.fromkeys(each for each in _within(widgets) if hasattr(each, "_still")))


def _within(widgets: Iterable[Widget]) -> Iterator[Widget]:
    for widget in widgets:
        yield widget
        if isinstance(widget, Box) and not isinstance(widget, Stack):  # which gives only one child a view
            yield from _within(widget.children)
