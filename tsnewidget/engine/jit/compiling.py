"""The two kinds of compiled function."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite.binding import ffi
from numba.core.compiler_lock import global_compiler_lock

from tsnewidget.engine.jit.caching import KernelCache
from tsnewidget.engine.jit.forking import hold_across_fork
from tsnewidget.engine.jit.pipeline import KernelCompiler, SubroutineCompiler

# Without numba's runtime a kernel cannot allocate, but neither does it count references to its arrays,
# which threads would contend for.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}

# A child could not use a compiler that another thread had left halfway.
hold_across_fork(ffi.lib._lock._lock)
hold_across_fork(global_compiler_lock._lock)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It runs without the GIL and allocates nothing."""
    options: dict[str, Any] = _OPTIONS | {"pipeline_class": KernelCompiler}
    compiled = numba.njit(**options)(function)
    compiled._cache = KernelCache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It gets no Python entry, which saves compile time."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": SubroutineCompiler}
    return numba.njit(**options)(function)
