"""The counters through which the threads of an iteration keep in step, without the GIL."""

import sys
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tsnewidget.engine.jit.simd import INT32, INT64, Value, formula
from tsnewidget.engine.jit.simd.values import builder

# Each has a cache line to itself.
TICKETS, DONE, CHUNKS, ATTRACTED, STEPS, HALT = range(0, 96, 16)
#: Why the steps were halted.
INTERRUPTED, TREE_FULL, WALK_FULL = 1, 2, 3
#: A waiting thread looks this often before it gives way, and before it dozes, which takes longer on Windows.
SPINS, PATIENCE = 2000, 12_000 if sys.platform == "win32" else 2200


def new_board() -> np.ndarray:
    return np.zeros(96, np.int64)


@formula
def increment(board: Any, counter: Any) -> Value:
    """Add one, publishing this thread's writes, and return the count before."""
    return Value(builder.get().atomic_rmw("add", board.address(counter), INT64(1), "acq_rel"))


@formula
def claim(board: Any, counter: Any, count: Any) -> Value:
    """Add one if the counter is still at `count`, and return whether it was."""
    emit = builder.get()
    outcome = emit.cmpxchg(board.address(counter), count.llvm, (count + 1).llvm, "acq_rel", "acquire")
    return Value(emit.extract_value(outcome, 1))


@formula
def peek(board: Any, counter: Any) -> Value:
    """Read a counter, and so see the writes of the threads that raised it."""
    return Value(builder.get().load_atomic(board.address(counter), "acquire", 8))


def _call_system(name: str, *arguments: ir.Value, returns: ir.Type = INT32) -> ir.Value:
    emit, prototype = builder.get(), ir.FunctionType(returns, [each.type for each in arguments])
    return emit.call(cgutils.get_or_insert_function(emit.module, prototype, name), arguments)


@formula
def give_way() -> None:
    """Let another thread have the core: it may be the one that this one waits for."""
    _call_system("SwitchToThread" if sys.platform == "win32" else "sched_yield")


@formula
def doze() -> None:
    """Leave the core idle for a moment, so that a thread that was pushed off its own can move here."""
    if sys.platform != "win32":
        _call_system("usleep", INT32(20))
        return
    # Sleep(0) returns at once, and Sleep(1) after up to 15.6 ms, for which the others would then wait.
    null, high_resolution, all_access = INT64(0), INT32(2), INT32(0x1F0003)
    timer = _call_system("CreateWaitableTimerExW", null, null, high_resolution, all_access, returns=INT64)
    due = cgutils.alloca_once_value(builder.get(), INT64(-200))  # from now, in units of 100 ns
    _call_system("SetWaitableTimer", timer, due, INT32(0), null, null, INT32(0))
    _call_system("WaitForSingleObject", timer, INT32(20))
    _call_system("CloseHandle", timer)
