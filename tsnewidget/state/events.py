"""Telling listeners that something has happened."""

from collections.abc import Callable
from typing import Any


class Event:
    """Calling it calls each listener in turn, on the same thread."""

    def __init__(self) -> None:
        self._listeners: tuple[Callable[..., Any], ...] = ()

    def connect(self, listener: Callable[..., Any]) -> None:
        self._listeners += (listener,)

    def clear(self) -> None:
        self._listeners = ()

    def __call__(self, *details: Any) -> None:
        for listener in self._listeners:
            listener(*details)
