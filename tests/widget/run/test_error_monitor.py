"""The live measurement of the gradient's error."""

from numpy.testing import assert_array_equal

from tsnewidget import TSNE
from tsnewidget.widget.run import error_monitor

TREE = {"method": "dual_tree", "max_iter": 300}


def test_it_is_the_estimators_and_leaves_the_run_alone(make, blobs, monkeypatch):
    monkeypatch.setattr(error_monitor, "_LEAST_INTERVAL", 0)
    monkeypatch.setattr(error_monitor, "_REST_PER_COST", 0)
    widget, model = make(autostart=False, **TREE), TSNE(**TREE).fit(blobs[0])
    assert widget.wait().gradient_error is None
    assert widget.start().wait().gradient_error == model.gradient_error_
    assert_array_equal(widget.embedding, model.embedding_)


def test_a_paused_map_is_measured_again_for_each_theta(make, listen):
    widget = make(autostart=False, **TREE).step(290).wait()
    view, before, errors = listen(widget), widget.embedding, []
    for widget.theta in (0.9, 0.2, 0):
        errors.append(widget.wait().gradient_error.of_forces)
    readings = view.request("greet", frame=-1)["state"]["readings"]
    assert [(each["theta"], each["in_force"]) for each in readings] == [
        (0.5, False), (0.9, False), (0.2, False), (0, True)
    ]  # fmt: skip
    assert [each["seconds"] is None for each in readings] == [False, True, True, True]
    assert errors[0] > errors[1] > errors[2]
    assert_array_equal(widget.embedding, before)
    assert widget.step().wait().iteration == 291
    assert view.request("greet", frame=-1)["state"]["readings"][-1]["seconds"] > 0
    widget.dof = 0.5
    widget.wait()
    assert len(view.request("greet", frame=-1)["state"]["readings"]) == 1
