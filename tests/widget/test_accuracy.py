"""The live measurement of the gradient's error."""

import types

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tsnewidget import TSNE
from tsnewidget.engine.optimizer.accuracy import GradientError
from tsnewidget.engine.schedule import Settings
from tsnewidget.widget import accuracy

TREE = {"method": "dual_tree", "max_iter": 300}


def test_it_is_the_estimators_and_leaves_the_run_alone(make, blobs, monkeypatch):
    monkeypatch.setattr(accuracy, "_LEAST_INTERVAL", 0)
    monkeypatch.setattr(accuracy, "_THRIFT", 0)
    widget, model = make(autostart=False, **TREE), TSNE(**TREE).fit(blobs[0])
    assert widget.wait().gradient_error is None
    assert widget.start().wait().gradient_error == model.gradient_error_
    assert_array_equal(widget.embedding, model.embedding_)


def test_a_reading_names_the_settings_of_the_step_measured(make, listen):
    widget = make(autostart=False, schedule={20: {"theta": 0}}, **TREE)
    view = listen(widget)

    def latest():
        return view.request("greet", frame=-1)["state"]["readings"][-1]

    widget.step(20).wait()
    assert (latest()["theta"], latest()["iteration"], latest()["in_force"]) == (0.5, 20, False)
    widget.step().wait()
    assert (latest()["method"], latest()["in_force"]) == ("exact", True)
    assert widget.gradient_error.of_forces < 1e-3


@pytest.mark.parametrize(("step", "cost"), [(1e-4, 1e-3), (5e-3, 2e-3), (0.1, 0.05)])
def test_measuring_takes_under_two_percent_and_answers_a_change(monkeypatch, step, cost):
    """On a clock of the test's own."""
    run = types.SimpleNamespace(iteration=0, perplexity=30, clock=0.0, measured=[])

    def gradient_error():
        run.clock += cost
        run.measured.append(run.iteration)
        return GradientError(0, 1, 0)

    run.gradient_error, gauge = gradient_error, accuracy.Gauge()
    monkeypatch.setattr(accuracy, "time", types.SimpleNamespace(monotonic=lambda: run.clock))
    for run.iteration in range(1, 10_001):
        run.clock += step
        gauge.note(run, step, 1, Settings(30, "dual_tree", 0.5 if run.iteration <= 5000 else 0.8, 3, None))
    assert 0.002 < cost * len(run.measured) / run.clock < 0.02
    assert np.isin(run.measured, range(5001, 5011)).any()
    assert [reading.seconds for reading in gauge.readings] == pytest.approx([step, step])
