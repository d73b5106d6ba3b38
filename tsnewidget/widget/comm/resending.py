"""Sending again, when a view asks, what other threads have sent. Colab passes on only the kernel's own."""

import threading
import weakref
from collections.abc import Iterable
from typing import Any

# Of all widgets, since a comparison has no requests of its own.
_sent_by_threads: "weakref.WeakKeyDictionary[Any, set[str]]" = weakref.WeakKeyDictionary()
_lock = threading.Lock()


def note_sent(widget: Any, traits: Iterable[str]) -> None:
    if threading.current_thread() is not threading.main_thread():
        with _lock:
            _sent_by_threads.setdefault(widget, set()).update(traits)


def resend() -> bool:
    """Returns whether there was anything."""
    with _lock:
        owed = list(_sent_by_threads.items())
        _sent_by_threads.clear()
    for widget, traits in owed:
        widget._resend(traits)
    return bool(owed)
