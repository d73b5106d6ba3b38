"""Stopping, failing, and many things at once."""

import functools
import gc
import itertools
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.engine.run import Run

ENDLESS = 10**9


def workers():
    return [thread for thread in threading.enumerate() if thread.name == "tsnewidget-worker"]


def test_pause_holds_the_map_still_and_ends_the_thread(make, until):
    widget = make(max_iter=ENDLESS)
    until(lambda: widget.iteration > 20)
    iteration, embedding = widget.pause().iteration, widget.embedding
    assert widget.status == "paused"
    until(lambda: not workers())
    assert widget.iteration == iteration
    assert_array_equal(widget.embedding, embedding)


def test_a_pause_while_preparing_takes_no_step(make, monkeypatch):
    entered, paused, prepare = threading.Event(), threading.Event(), Run.prepare

    def slowly(run, progress):
        prepare(run, progress)
        entered.set()
        paused.wait()

    monkeypatch.setattr(Run, "prepare", slowly)
    widget = make()
    entered.wait()
    widget.pause()
    paused.set()
    assert widget.wait().iteration == 0


def test_close_keeps_the_map_and_frees_the_rest(blobs, until):
    widget = TSNEWidget(blobs[0], max_iter=ENDLESS)
    until(lambda: widget.iteration > 20)  # noqa: F821
    widget.close()
    until(lambda: not workers())
    assert_array_equal(widget.embedding, TSNE(max_iter=widget.iteration).fit_transform(blobs[0]))
    with pytest.raises(RuntimeError, match="closed"):
        widget.start()
    run = weakref.ref(widget._state.source.cache)
    del widget
    gc.collect()
    assert run() is None


def test_close_abandons_a_slow_stage(make, until, listen, monkeypatch):
    def forever(run, progress):
        while True:
            progress("neighbours", 0.5)
            time.sleep(0.01)

    monkeypatch.setattr(Run, "prepare", forever)
    widget = make()
    view = listen(widget)
    until(lambda: view.request("greet", frame=-1)["state"]["fraction"] == 0.5)
    assert (widget.status, widget.embedding.shape) == ("preparing", (300, 2))
    widget.close()
    until(lambda: not workers())


def test_a_pause_delays_an_explanation_and_does_not_fail_it(make, until, monkeypatch):
    def until_abandoned(run, progress):
        try:
            while True:
                progress("neighbours", 0.5)
                time.sleep(0.01)
        finally:
            monkeypatch.undo()

    widget = make(autostart=False).wait()
    monkeypatch.setattr(Run, "prepare", until_abandoned)
    pending = widget._parts.explanation.explanation(7)
    until(lambda: widget._state.source.stage == ("neighbours", 0.5))
    widget.pause()
    assert pending.result(60)["row"] == 7


def test_the_interpreter_exits_in_mid_run():
    code = f"""
import time, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.random.default_rng(0).random((300, 4)), max_iter={ENDLESS})
while w.iteration < 10: time.sleep(0.01)
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_timeout_and_an_interrupt_end_the_wait_but_not_the_run(make):
    widget = make(max_iter=ENDLESS)
    with pytest.raises(TimeoutError):
        widget.wait(0.05)
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        widget.wait()
    widget.max_iter = end = widget.pause().iteration + 50
    assert (widget.start().wait().status, widget.iteration) == ("finished", end)


def interrupt_of(call, place):
    """What it raised, if it got that far. Python hears a signal as a call begins, and as a call of C ends."""
    places = itertools.count()

    def interrupt(frame, event, _):
        if event in ("call", "c_return") and next(places) == place:
            raise KeyboardInterrupt

    try:
        sys.setprofile(interrupt)
        call()
    except TimeoutError:
        pass
    # At one place a condition has just let go of its lock, and the interrupt ends as a RuntimeError.
    except (KeyboardInterrupt, RuntimeError) as error:
        return error
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("is_running", [False, True])
@pytest.mark.parametrize(
    "call",
    [
        lambda w: w.wait(0.002),
        lambda w: w.step().wait(),
        lambda w: w.pause(),
        lambda w: w.embedding,
        lambda w: setattr(w, "theta", 0.3 + 0.1 * (w.theta == 0.3)),
    ],
)
def test_a_run_goes_on_wherever_an_interrupt_lands(call, is_running):
    widget, heard, errors = TSNEWidget(np.eye(50), max_iter=ENDLESS).step().wait(), [], []
    widget.observe(lambda change: heard.append(change.new), "iteration")
    # The errors are kept, with their frames, as a notebook keeps the latest.
    while error := interrupt_of(
        functools.partial(call, widget.start() if is_running else widget), len(errors)
    ):
        errors.append(error)
        # On another thread, which a lock that is still held would stop.
        before, other = widget.iteration, threading.Thread(target=lambda: widget.step().wait(), daemon=True)
        other.start()
        other.join(30)
        assert not other.is_alive(), len(errors)
        assert heard[-1] == widget.iteration > before
    assert len(errors) > 3
    widget.close()


def test_a_failure_is_shown_and_raised_and_a_restart_recovers(make, shared, monkeypatch):
    def fail(*_):
        raise MemoryError("No room.")

    with monkeypatch.context() as patch:
        patch.setattr(Run, "advance", fail)
        widget = make(max_iter=20)
        with pytest.raises(MemoryError):
            widget.wait()
    assert (widget.status, shared(widget, "saved_state")["error"]) == ("failed", "MemoryError: No room.")
    assert widget.restart().wait().status == "finished"


def test_a_job_runs_between_iterations_and_fails_alone(make):
    widget = make(max_iter=ENDLESS)
    iteration, layout = widget._state.source.submit(lambda run: (run.iteration, run.layout())).result()
    assert (iteration <= widget.iteration, layout.shape) == (True, (300, 2))
    with pytest.raises(ZeroDivisionError):
        widget._state.source.submit(lambda run: 1 / 0).result()
    assert widget.status != "failed"


def test_rapid_changes_from_two_threads_end_as_last_asked(make, blobs, listen):
    widget = make(max_iter=100)
    view = listen(widget)

    def from_a_view():
        for index in range(150):
            view.request("assign", name="exaggeration", value=1 + index / 149)
            view.request("command", name=["pause", "step", "start", "restart"][index % 4])

    with ThreadPoolExecutor() as pool:
        clicking = pool.submit(from_a_view)
        for perplexity in np.linspace(5, 20, 150):
            widget.perplexity = perplexity
            assert np.isfinite(widget.embedding).all()
        clicking.result()
    expected = TSNE(max_iter=100, perplexity=20, exaggeration=2).fit_transform(blobs[0])
    assert_array_equal(widget.restart().wait().embedding, expected)


def test_eight_at_once_give_the_maps_that_they_give_alone(make, blobs):
    widgets = [make(perplexity=perplexity, max_iter=300) for perplexity in range(5, 13)]
    for widget in widgets:
        alone = TSNE(perplexity=widget.perplexity, max_iter=300).fit_transform(blobs[0])
        assert_array_equal(widget.wait().embedding, alone)


def test_a_pause_does_not_fail_an_explanation_that_waits_for_a_slow_stage(make, listen, monkeypatch):
    widget, prepare, entered = make(autostart=False).wait(), Run.prepare, threading.Event()

    def slowly_once(run, progress):
        if not entered.is_set():
            entered.set()
            while True:
                progress("neighbours", 0.5)
                time.sleep(0.01)
        prepare(run, progress)

    monkeypatch.setattr(Run, "prepare", slowly_once)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(listen(widget).request, "explanation", row=7)
        entered.wait()
        widget.pause()
        assert asked.result()["row"] == 7
