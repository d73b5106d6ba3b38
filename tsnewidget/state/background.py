"""Slow work: the one executor for what must hold up neither the kernel nor a run, and waiting for it."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from typing import Any, Generic, TypeVar

from tsnewidget.engine.threads import Progress, silent

Result = TypeVar("Result")

# Threads start on demand. There are enough that the scoring of a comparison's maps leaves some free.
background = ThreadPoolExecutor(16, "tsnewidget-background").submit


class Latest(Generic[Result]):
    """Calling it gives the result of slow `work` on a `subject`, which is done anew once that has changed."""

    def __init__(self, subject: Callable[[], Any], work: Callable[[Any, Progress], Result]) -> None:
        self._subject, self._work = subject, work
        self._done: tuple[Any, Result] | None = None
        self._lock = threading.Lock()  # so that the work is done once, and in order

    def __call__(self, progress: Progress = silent) -> Result:
        with self._lock:
            subject = self._subject()
            if self._done is None or self._done[0] != subject:
                self._done = subject, self._work(subject, progress)
            return self._done[1]


class Condition(threading.Condition):
    """One whose `with` enters and leaves the lock itself, which no interrupt can come between.

    The standard one does that in Python, where an interrupt leaves the lock held, and the kernel then hangs.
    """

    __enter__: Any = property(attrgetter("_lock.__enter__"))
    __exit__: Any = property(attrgetter("_lock.__exit__"))


def started(
    work: Callable[[], None], name: str, lock: Condition, noted: Callable[[], threading.Thread | None]
) -> threading.Thread:
    """The caller holds `lock` until it has `noted` the thread. After an interrupt before that, it ends."""

    def run() -> None:
        with lock:
            if noted() is not threading.current_thread():
                return
        work()

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread


class Deadline:
    """The one rule for every `wait`: `timeout` seconds for all of it, or with None no limit."""

    def __init__(self, timeout: float | None) -> None:
        self._end = time.perf_counter() + (math.inf if timeout is None else timeout)

    @property
    def left(self) -> float:
        return max(0, self._end - time.perf_counter())

    def wait(self, is_done_within: Callable[[float], object]) -> None:
        """In slices, or Windows would not hear an interrupt."""
        while not is_done_within(min(self.left, 0.1)):
            if not self.left:
                raise TimeoutError("The time is up, and the work goes on.")
