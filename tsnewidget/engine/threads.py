"""Sharing work among threads, so that the result never depends on how many there are."""

import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from tsnewidget.engine.jit.forking import after_fork, hold_across_fork

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Hears the name of a slow stage and the fraction of it done. It may raise to abandon the stage.
Progress = Callable[[str, float], None]


def silent(stage: str, fraction: float) -> None:
    """The progress of a run that nobody watches."""


@functools.cache
def usable_cores() -> int:
    """The cores left to this process by its affinity mask and its container's quota."""
    return joblib.cpu_count()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for all runs. It is keyed by process because threads do not survive a fork."""
    return ThreadPoolExecutor(max(1, usable_cores() - 1), thread_name_prefix="tsnewidget")


class Threads:
    """A number of threads, counted as scikit-learn counts `n_jobs`."""

    def __init__(self, n_jobs: int | None) -> None:
        n_jobs = n_jobs or 1
        self.count = n_jobs if n_jobs > 0 else max(1, usable_cores() + 1 + n_jobs)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        report: Callable[[float], None] | None = None,
    ) -> list[Result]:
        """`function` of each item, in order. The caller works too, so a busy pool never blocks it.

        `report` hears the fraction done, on the caller's thread. If it raises, no further item starts.
        """
        queue = deque(enumerate(items))
        results: list[Any] = [None] * len(queue)

        def work(report: Callable[[float], None] | None) -> None:
            try:
                while True:
                    try:
                        index, item = queue.popleft()
                    except IndexError:
                        return
                    if report:
                        report(index / len(results))
                    results[index] = function(item)
            finally:
                queue.clear()

        helpers = [_pool(os.getpid()).submit(work, None) for _ in range(min(self.count, len(queue)) - 1)]
        try:
            work(report)
        finally:
            helpers = [helper for helper in helpers if not helper.cancel()]
            if helpers:
                wait(helpers)
        for helper in helpers:
            helper.result()
        return results


_blas = functools.cache(ThreadpoolController)
_blas_lock = threading.Lock()
_blas_limit = contextlib.ExitStack()
_blas_users = 0


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its rounding depends on how it splits the work.

    The limit is process-wide, so it is lifted only when the last of several runs leaves.
    """
    global _blas_users
    with _blas_lock:
        if _blas_users == 0:
            _blas_limit.enter_context(_blas().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if _blas_users == 0:
                _blas_limit.close()


def _lift_blas_limit() -> None:
    """The runs that set it have no thread in a child, and would never leave."""
    global _blas_users
    _blas_users = 0
    _blas_limit.close()


hold_across_fork(_blas_lock)
after_fork(_lift_blas_limit)
