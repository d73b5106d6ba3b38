"""How kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.compiler import Compiler

# Without numba's runtime a kernel cannot allocate, but neither does it count references to its arrays,
# which threads would contend for.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It runs without the GIL and allocates nothing."""
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _Cache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It gets no Python entry, which saves compile time."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _OptimisedByCaller}
    return numba.njit(**options)(function)


class _OptimisedByCaller(Compiler):
    """numba optimises a function by itself, and then once more inside each caller. The last time will do."""

    def compile_extra(self, function: Any) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library._optimize_final_module = lambda: None
        return super().compile_extra(function)


class _Cache(FunctionCache):
    """numba's cache, which by itself would miss an edit to code that a kernel calls in another file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = source_digest(function.__module__)  # now, while the files are what was imported

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), self._sources, os.environ.get("NUMBA_BOUNDSCHECK"))


@functools.cache
def source_digest(module_name: str) -> str:
    """A hash of a module and of every module of this package that it draws on."""
    names = [module_name]
    for name in names:
        for value in list(vars(sys.modules[name]).values()):
            origin = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
            if str(origin).startswith("tsnewidget.engine.") and origin not in names:
                names.append(str(origin))
    sources = (Path(inspect.getfile(sys.modules[name])).read_bytes() for name in sorted(names))
    return hashlib.sha256(b"".join(sources)).hexdigest()
