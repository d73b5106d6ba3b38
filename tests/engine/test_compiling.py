"""Kernels mean what their Python says, and no cache, second compiler or fork can break them."""

import os
import subprocess
import sys

import numba
import numpy as np
import psutil
import pytest

from tsnewidget.engine.jit.compiling import kernel, subroutine

KERNELS = """
from tsnewidget.engine.jit.compiling import kernel
from toy.settings import (
    FACTOR,
)

@kernel
def scaled(number):
    return FACTOR * number
"""
CALL = "from toy.kernels import scaled; print(scaled(7), 'loaded' if scaled.stats.cache_hits else 'compiled')"
AHEAD = """
import psutil, sys
from toy.kernels import scaled
from tsnewidget.engine.jit.ahead import compile_ahead
"""


@pytest.fixture
def run(tmp_path):
    """Runs code in a process of its own, beside a package with one kernel, and returns what it prints."""
    (tmp_path / "toy").mkdir()
    sources = {"kernels": KERNELS, "settings": "from toy import root\nFACTOR = root.N", "root": "N = 6"}
    for name, source in sources.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)

    def run(code):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-W", "ignore::DeprecationWarning", "-c", code]
        ended = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90
        )
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout.strip()

    return run


def test_a_subroutine_leaves_no_machine_code_that_a_kernel_could_take_for_its_own():
    doubled = subroutine(lambda number: 2 * number)
    assert numba.njit(lambda number: doubled(number) + 1)(20) == 41
    (compiled,) = doubled.overloads.values()
    assert compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name) == 0


@pytest.mark.parametrize("view", [np.ascontiguousarray, np.asfortranarray, lambda table: table[::-1, ::2]])
def test_a_kernel_indexes_and_counts_as_python_does(view):
    @kernel
    def shuffle(table, picks, out):
        last = table[-1, -2]
        for i in range(len(picks)):
            row = picks[i]
            out[np.uint64(i)] = table[row, i % 3] ** 2 // 3 + row // 2 - (row % 3 << 1) + last / 4
            table[row][1] += i
            last = table[row, 1]
        return last

    picks, results = np.array([-1, 2, -4, 0, 2], np.int8), []
    for function in (shuffle, shuffle.py_func):
        table, out = view(np.arange(-9, 15, dtype=np.int32).reshape(4, 6)), np.zeros(5, np.float32)
        results.append((function(table, picks, out), table.tolist(), out.tolist()))
    assert results[0] == results[1]


def test_a_damaged_file_is_compiled_again_and_mended(run):
    code = """
import importlib, pathlib, toy.kernels
def call():
    scaled = importlib.reload(toy.kernels).scaled
    print(scaled(7), "loaded" if scaled.stats.cache_hits else "compiled")
call()
(file,) = pathlib.Path("cache").rglob("*.*")
whole = file.read_bytes()
machine_code = len(whole) // 4
for damaged in (b"", whole[:20], whole[:-9], whole[:machine_code] + b"wrong" + whole[machine_code + 5 :]):
    file.write_bytes(damaged)
    call()
    call()
"""
    assert run(code).splitlines() == ["42 compiled", *["42 compiled", "42 loaded"] * 4]


def test_an_edit_to_a_constant_two_imports_away_takes_effect(run, tmp_path):
    assert [run(CALL), run(CALL)] == ["42 compiled", "42 loaded"]
    (tmp_path / "toy" / "root.py").write_text("N = 10")
    assert run(CALL) == "70 compiled"


def test_a_kernel_that_was_compiled_ahead_is_not_compiled_here_or_again(run):
    code = f"{AHEAD}compile_ahead(lambda: scaled(0))\nprint(len(psutil.Process().children()))\n{CALL}"
    code += "\nprint(len(psutil.Process().children()))"
    assert [run(code).split(), run(code).split()] == [["1", "42", "loaded", "0"], ["0", "42", "loaded", "0"]]


@pytest.mark.parametrize(
    "mishap",
    [
        "compile_ahead(lambda: scaled(0)); psutil.Process().children()[0].kill()",
        "sys.executable = 'missing/python'; compile_ahead(lambda: scaled(0))",
        "open('toy/root.py', 'w').write('N = 10'); compile_ahead(lambda: scaled(0))",
    ],
)
def test_a_kernel_is_compiled_here_if_the_second_process_fails_or_sees_other_code(run, mishap):
    assert run(f"{AHEAD}{mishap}\n{CALL}") == "42 compiled"


def test_the_second_process_ends_with_the_first(run):
    code = f"{AHEAD}compile_ahead(lambda: scaled(0))\nprint(psutil.Process().children()[0].pid)"
    assert not psutil.pid_exists(int(run(code)))


@pytest.mark.skipif(os.name != "posix", reason="forks")
@pytest.mark.parametrize("busy", ["compile_slowly()", "hold_the_compiler()", "Slow().value"])
def test_the_child_of_a_fork_works_whatever_another_thread_was_doing(run, busy):
    code = f"""
import functools, gc, os, signal, threading, time, scipy.linalg, threadpoolctl
from numba.core.compiler_lock import global_compiler_lock
from toy.kernels import scaled
from tsnewidget.engine import threads
from tsnewidget.engine.jit import forking
from tsnewidget.engine.jit.simd import formula
from tsnewidget.engine.jit.compiling import subroutine

inside, parent = threading.Event(), os.getpid()
def stay(seconds):
    if os.getpid() == parent and not inside.is_set():
        inside.set()
        time.sleep(seconds)

@formula
def slowly(number):
    stay(0.2)
    return number + 1
next_number = subroutine(lambda number: slowly(number))
def compile_slowly():
    next_number.compile("(int64,)")

def hold_the_compiler():
    forking._PATIENCE_S = 0.1
    with global_compiler_lock:
        stay(60)

class Slow:
    value = functools.cached_property(lambda _: stay(60))
threads.Slow = Slow  # as if it were one of the package's

def work():
    with threads.serial_blas():
        {busy}
        time.sleep(60)

blas = threadpoolctl.threadpool_info()
threading.Thread(target=work, daemon=True).start()
inside.wait()
if os.fork() == 0:
    signal.alarm(30)
    restored = threadpoolctl.threadpool_info() == blas
    compile_slowly()
    print(scaled(7), Slow().value, gc.isenabled(), restored, flush=True)
    os._exit(0)
os.wait()
"""
    assert run(code) == "42 None True True"
