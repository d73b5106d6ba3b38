"""The counters through which the threads of an iteration keep in step, without the GIL."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tsnewidget.engine.jit.simd import INT32, INT64, Value, formula
from tsnewidget.engine.jit.simd.values import builder

# Each has a cache line to itself.
TICKETS, DONE, STEPS, HALT = 0, 16, 32, 48
#: Why the steps were halted.
INTERRUPTED, TREE_FULL, WALK_FULL = 1, 2, 3


def new_board() -> np.ndarray:
    return np.zeros(64, np.int64)


@formula
def increment(board: Any, counter: Any) -> Value:
    """Add one, publishing this thread's writes, and return the count before."""
    return Value(builder.get().atomic_rmw("add", board.address(counter), INT64(1), "acq_rel"))


@formula
def peek(board: Any, counter: Any) -> Value:
    """Read a counter, and so see the writes of the threads that raised it."""
    return Value(builder.get().load_atomic(board.address(counter), "acquire", 8))


def _call_system(name: str, *arguments: int) -> None:
    emit, prototype = builder.get(), ir.FunctionType(INT32, [INT32] * len(arguments))
    emit.call(cgutils.get_or_insert_function(emit.module, prototype, name), list(map(INT32, arguments)))


@formula
def give_way() -> None:
    """Let another thread have the core: it may be the one that this one waits for."""
    _call_system("SwitchToThread" if sys.platform == "win32" else "sched_yield")


@formula
def doze() -> None:
    """Leave the core idle for a moment, so that a thread that was pushed off its own can move here."""
    _call_system("Sleep", 0) if sys.platform == "win32" else _call_system("usleep", 20)
