"""A fork copies only the thread that calls it. A lock that another thread held would stay shut for ever."""

import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

#: Longer than any kernel takes to compile. The holder may be waiting for the thread that forks.
_PATIENCE_S = 10


def hold_across_fork(lock: Any) -> None:
    """Make a fork wait for `lock`, so that the child finds whole what it guards. Later locks go first."""
    here = threading.local()

    def take() -> None:
        here.taken = False  # in case of Ctrl-C
        here.taken = lock.acquire(timeout=_PATIENCE_S)

    _register(
        before=take,
        after_in_parent=lambda: here.taken and lock.release(),
        after_in_child=lambda: lock.release() if here.taken else lock._at_fork_reinit(),
    )


def after_fork(function: Callable[[], None]) -> None:
    """Have every child call `function` as it starts."""
    _register(after_in_child=function)


def _register(**hooks: Any) -> None:
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


def _unlock_cached_properties() -> None:
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("tsnewidget.")]
    for kind in (value for module in modules for value in vars(module).values() if isinstance(value, type)):
        for member in vars(kind).values():
            if isinstance(member, functools.cached_property):
                vars(member)["lock"] = threading.RLock()


# Until Python 3.12, a cached property has one lock for all instances, held while it is worked out.
if sys.version_info < (3, 12):
    after_fork(_unlock_cached_properties)
