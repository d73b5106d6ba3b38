"""Doing something at once, unless it has just been done too often."""

import threading
import time
import weakref
from collections.abc import Callable

_postponed: "weakref.WeakSet[Throttle]" = weakref.WeakSet()


class Throttle:
    """Makes a `burst` of calls at once, then one every `interval` seconds. The last is never lost."""

    def __init__(self, action: Callable[[], None], interval: float, burst: int) -> None:
        self._action, self._interval, self._credit = action, interval, interval * burst
        self._paid_until = 0.0
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()  # for the timer, and so that calls do not overlap

    def __call__(self) -> None:
        with self._lock:
            if self._timer:
                return
            now = time.perf_counter()
            debt = min(max(self._paid_until - now, 0), self._credit) + self._interval
            self._paid_until = now + debt
            if (delay := debt - self._credit) <= 0:
                return self._action()
            # ipykernel keeps a thread that has sent a message, so a timer that has run must hold nothing.
            calls = [self.flush]
            self._timer = threading.Timer(delay, lambda: calls.pop()())
            self._timer.name, self._timer.daemon = "tsnewidget-throttle", True
            self._timer.start()
            _postponed.add(self)

    def flush(self) -> None:
        """Make the postponed call now, if there is one."""
        with self._lock:
            if self.cancel():
                self._action()

    def cancel(self) -> bool:
        with self._lock:
            timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
            return timer is not None


def flush_all() -> None:
    for throttle in list(_postponed):
        throttle.flush()
