"""The counters through which the threads of an iteration keep in step, without the GIL."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tsnewidget.engine.simd import INT64, Value, formula
from tsnewidget.engine.simd.values import builder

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


@formula
def give_way() -> None:
    """Let another thread have the core: it may be the one that this one waits for."""
    emit, name = builder.get(), "SwitchToThread" if sys.platform == "win32" else "sched_yield"
    emit.call(cgutils.get_or_insert_function(emit.module, ir.FunctionType(ir.IntType(32), []), name), [])
