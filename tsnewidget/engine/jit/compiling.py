"""How kernels are compiled and cached."""

import contextlib
import functools
import gc
import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import Linkage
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
    options: dict[str, Any] = _OPTIONS | {"pipeline_class": _KernelCompiler}
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
        compiled._cache = _Cache(function)
    return compiled


def subroutine(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. It gets no Python entry, which saves compile time."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": _SubroutineCompiler}
    return numba.njit(**options)(function)


class _KernelCompiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        library = self.state.library = self.state.targetctx.codegen().create_library(function.__qualname__)
        library.enable_object_caching()
        library._optimize_final_module = lambda: self.optimize(library)
        was_collecting = gc.isenabled()
        gc.disable()  # the compiler makes so many objects that a fifth of its time would go on collections
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()

    def optimize(self, library: Any) -> None:
        # A kernel keeps its subroutines to itself. Otherwise it would call whichever copy the process had
        # loaded first, and copies that were optimised apart round differently.
        _set_linkage(library._final_module, Linkage.linkonce_odr, Linkage.internal)
        type(library)._optimize_final_module(library)


class _SubroutineCompiler(_KernelCompiler):
    def optimize(self, library: Any) -> None:
        """Leave optimising, and making machine code, to the kernels that call it."""
        own = library._final_module
        _set_linkage(own, Linkage.external, Linkage.linkonce_odr)
        library._shared_module = own.clone()
        _set_linkage(own, Linkage.linkonce_odr, Linkage.available_externally)


def _set_linkage(module: Any, old: Linkage, new: Linkage) -> None:
    for function in module.functions:
        if function.linkage == old and not function.is_declaration:
            function.linkage = new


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
