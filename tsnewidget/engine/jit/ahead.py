"""Compiling a kernel in a second process, while this one compiles and runs what comes before it.

Threads would not do: numba compiles one function at a time. If the second process fails in any way, the
kernel is compiled here when it is called in earnest.
"""

import atexit
import contextlib
import importlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

# It finds this package where we did, and spends no time on tidying memory that it is about to give up.
_PROGRAM = f"""
import gc, pickle, sys
gc.disable()
sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import serve
serve()
"""
_PATIENCE_S = 60

rehearsing: ContextVar[bool] = ContextVar("rehearsing", default=False)


class HandedOver(Exception):
    """Ends a rehearsal."""


def compile_ahead(rehearsal: Callable[[], Any]) -> None:
    """Call `rehearsal` as far as the first kernel that is not compiled yet, and have that compiled meanwhile.

    It should call the kernel on this thread, with arguments of the real types but nothing to do.
    """
    # In a frozen or embedded program, `sys.executable` would start that program again.
    if Path(sys.executable or "").name.lower().startswith("python"):
        token = rehearsing.set(True)
        try:
            with contextlib.suppress(HandedOver):
                rehearsal()
        finally:
            rehearsing.reset(token)


class Job:
    """A process that compiles one kernel. `deliver` gets the content of its cache file."""

    def __init__(self, kernel: Callable[..., Any], signature: Any, deliver: Callable[[bytes], None]) -> None:
        self._content, self._owner = b"", os.getpid()
        request = pickle.dumps(sys.path) + pickle.dumps((kernel.__module__, kernel.__name__, signature))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # or its threads spin on our core as they start
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        atexit.register(self._end)
        self._thread = threading.Thread(target=self._collect, args=(request, deliver), daemon=True)
        self._thread.start()

    def wait(self) -> bytes:
        self._thread.join()
        return self._content

    def _collect(self, request: bytes, deliver: Callable[[bytes], None]) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired, OSError):
            self._content = self._process.communicate(request, _PATIENCE_S)[0]
        self._end()
        atexit.unregister(self._end)
        if self._process.returncode == 0:
            deliver(self._content)

    def _end(self) -> None:
        if os.getpid() == self._owner:  # and not a fork of it
            self._process.kill()
            self._process.wait()


def serve() -> None:
    """The second process: compile the kernel that the input names, and print its file for the cache."""
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    module, name, signature = pickle.load(sys.stdin.buffer)
    kernel = getattr(importlib.import_module(module), name)
    output.write(kernel._cache.content(signature, kernel._compiler.compile(signature, None)))
    output.flush()
    os._exit(0)
