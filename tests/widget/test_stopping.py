"""A run ends promptly in each real stage. The measure is CPU time, which a busy machine does not stretch."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest

#: Each of these stages would take seconds.
SLOW = {
    "reducing": ((15_000, 2000), {"pca_components": 50}),
    "neighbours": ((60_000, 200), {"neighbors": "brute"}),
    "iterating": ((30_000, 2), {"method": "exact"}),
}


@pytest.mark.parametrize("stage", SLOW)
def test_close_ends_the_work_within_a_second(make, until, stage):
    shape, keywords = SLOW[stage]
    rng = np.random.default_rng(0)
    make(rng.random((3000, 60)), max_iter=1, **keywords).wait()  # compiles
    widget = make(rng.random(shape, np.float32), n_jobs=1, **keywords)
    until(lambda: widget.iteration if stage == "iterating" else (widget._worker.stage or "-")[0] == stage)
    thread, began = widget._worker._thread, time.process_time()
    widget.close()
    thread.join()
    assert time.process_time() - began < 1
    assert widget.iteration < widget.max_iter


def test_close_and_exit_do_not_wait_for_the_compiler():
    """Here it never ends."""
    code = """
import threading, numba.core.dispatcher, numpy, tsnewidget
entered = threading.Semaphore(0)
def compile(*_):
    entered.release()
    threading.Event().wait()
numba.core.dispatcher.Dispatcher.compile = compile
closed, left = (tsnewidget.TSNEWidget(numpy.random.default_rng(0).random((3000, 20))) for _ in "12")
entered.acquire(), entered.acquire()
closed.close()
print(closed.status, closed.embedding.shape, left.status)
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "paused (3000, 2) preparing\n", "")


def test_the_interpreter_exits_cleanly_from_within_the_real_compiler(tmp_path):
    code = """
import os, time, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.random.default_rng(0).random((300, 4)))
while (w._worker.stage or "-")[0] != "compiling": time.sleep(0.01)
time.sleep(0.5)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert (ended.returncode, ended.stderr) == (0, "")
