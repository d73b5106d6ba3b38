"""Compiled kernels on disk, one file for each kernel and kind of arguments.

A file opens with a hash of its content and of all that the code was made from. Whatever fails that check,
be it stale, cut short or damaged, is compiled again and replaced. numba's own cache would run damaged code,
miss an edit in another file, and has an index that two processes can garble.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from tsnewidget.engine.jit.ahead import HandedOver, Job, rehearsing

_HASH_BYTES = 32
_IMPORT = re.compile(r"^import ([\w.]+)|^from ([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)

Signature = tuple[Any, ...]


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self._sources = source_digest(function.__module__)  # now, while the files are what was imported
        self._folder: Path | None = None
        with contextlib.suppress(RuntimeError):  # no folder is writable: compile in each process
            self._folder = Path(CompileResultCacheImpl(function).locator.get_cache_path())
        self._jobs: dict[Signature, Job] = {}

    def load_overload(self, signature: Signature, context: Any) -> CompileResult | None:
        """numba asks this before it compiles, and holds its lock meanwhile."""
        code = self._opened(signature, self._read(signature))
        if code is None and rehearsing.get():
            if signature not in self._jobs:
                with contextlib.suppress(OSError):  # no process can be started
                    deliver = functools.partial(self._write, signature)
                    self._jobs[signature] = Job(self._function, signature, deliver)
            raise HandedOver
        if code is None and signature in self._jobs:
            code = self._opened(signature, self._jobs[signature].wait())
        if code is None:
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Signature, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process only
            self._write(signature, self.content(signature, result))

    def content(self, signature: Signature, result: CompileResult) -> bytes:
        code = dumps(result._reduce())
        return self._hash(signature, code) + code

    def _write(self, signature: Signature, content: bytes) -> None:
        if path := self._path(signature):
            draft = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
            with contextlib.suppress(OSError):  # a full disk costs only the next process its time
                path.parent.mkdir(parents=True, exist_ok=True)
                try:
                    draft.write_bytes(content)
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)

    def _read(self, signature: Signature) -> bytes:
        if path := self._path(signature):
            with contextlib.suppress(OSError):
                return path.read_bytes()
        return b""

    def _opened(self, signature: Signature, content: bytes) -> bytes | None:
        code = content[_HASH_BYTES:]
        return code if content[:_HASH_BYTES] == self._hash(signature, code) else None

    def _hash(self, signature: Signature, code: bytes) -> bytes:
        return hashlib.sha256(self._sources + self._variant(signature) + code).digest()

    def _path(self, signature: Signature) -> Path | None:
        variant = hashlib.sha256(self._variant(signature)).hexdigest()[:16]
        return self._folder and self._folder / f"{self._name}-{variant}.nbc"

    def _variant(self, signature: Signature) -> bytes:
        """What tells apart the versions of a kernel that may be wanted side by side."""
        processor = cpu_target.target_context.codegen().magic_tuple()
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        checks = os.environ.get("NUMBA_BOUNDSCHECK")
        return repr((self._name, list(map(str, signature)), processor, tools, checks)).encode()


@functools.cache
def source_digest(module_name: str) -> bytes:
    """A hash of a module and of all that it imports from its own package or this one, however indirectly."""
    packages = {name.partition(".")[0] for name in (module_name, __name__)}
    names = [module_name]
    for name in names:
        own = (each for each in _imports(name) if each.partition(".")[0] in packages and each in sys.modules)
        names += sorted(set(own) - set(names))
    return hashlib.sha256("".join(map(_source, names)).encode()).digest()


@functools.cache
def _source(module_name: str) -> str:
    module: Any = sys.modules[module_name]
    file = getattr(module, "__file__", None)  # neither the prompt has one, nor a package without __init__.py
    return module.__loader__.get_data(file).decode() if file else ""


@functools.cache
def _imports(module_name: str) -> list[str]:
    """All that could be a module, in the imports at the top of one."""
    found = []
    for whole, parent, members in _IMPORT.findall(_source(module_name)):
        found += [whole or parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members))]
    return found
