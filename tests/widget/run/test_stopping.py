"""A run can be ended in each real stage."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest

#: Each of these stages would take seconds.
SLOW = {
    "reducing": ((15_000, 2000), {"pca_components": 50}),
    "neighbours": ((60_000, 200), {"neighbors": "brute"}),
    "iterating": ((30_000, 2), {"method": "exact"}),
}


@pytest.mark.parametrize("stage", SLOW)
def test_close_ends_the_work_within_its_stage(make, listen, until, stage):
    shape, keywords = SLOW[stage]
    widget = make(np.random.default_rng(0).random(shape, np.float32), n_jobs=1, **keywords)
    view = listen(widget)

    def present_stage():
        state = view.request("greet", frame=-1)["state"]
        return state["stage"] or (state["iteration"] and "iterating"), state["fraction"] < 1

    until(lambda: present_stage() == (stage, True))
    widget.close()
    until(lambda: "tsnewidget-worker" not in [thread.name for thread in threading.enumerate()])
    assert present_stage() == (stage, True)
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
import threading, numpy, tsnewidget
from numba.core import event
class Passes(event.Listener):
    began = threading.Event()
    def on_start(self, _): self.began.set()
    def on_end(self, _): pass
event.register("numba:run_pass", Passes())
w = tsnewidget.TSNEWidget(numpy.random.default_rng(0).random((300, 4)))
assert Passes.began.wait(100)
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert (ended.returncode, ended.stderr) == (0, "")
