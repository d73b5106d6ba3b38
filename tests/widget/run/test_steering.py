"""The widget drives the run that the estimator drives, and its attributes steer it."""

import inspect
import threading

import ipywidgets
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tsnewidget import TSNE, TSNEWidget, compare
from tsnewidget.parameters.declarations import LIVE, NAMES, PAPER

OTHER_VALUES = {
    "perplexity": 12,
    "global_perplexity": 40,
    "dof": 0.8,
    "theta": 0.3,
    "early_exaggeration": 6,
    "early_exaggeration_iter": 40,
    "exaggeration": 2,
    "max_iter": 90,
    "learning_rate": 30,
    "optimizer": "classic",
    "method": "barnes_hut",
    "expansion_order": 0,
    "early_momentum": 0.5,
    "momentum": 0.6,
    "max_step": 1,
}


def test_gives_the_estimators_bits_whatever_the_pauses_and_redraws(make, blobs, listen):
    estimator = TSNE(max_iter=300).fit(blobs[0])
    widget = make(max_iter=300, redraw_every=7, autostart=False)
    listen(widget)
    widget.step(13).wait().start().pause().step().wait().start().wait()
    assert_array_equal(widget.embedding, estimator.embedding_)
    assert widget.embedding.dtype == np.float32
    assert widget.kl_divergence == pytest.approx(estimator.kl_divergence_)
    assert (widget.status, widget.iteration) == ("finished", 300)


def test_waits_at_the_start_and_steps_exactly(make):
    widget = make(autostart=False)
    assert widget.embedding.shape == (300, 2)
    assert (widget.wait().status, widget.iteration, widget.kl_divergence) == ("paused", 0, None)
    assert (widget.step().step(24).wait().status, widget.iteration) == ("paused", 25)


def test_live_changes_act_like_a_schedule_and_a_restart_like_a_fresh_call(make, blobs):
    assert set(OTHER_VALUES) == set(LIVE)
    widget = make(autostart=False).step(20).wait()
    for name, value in OTHER_VALUES.items():
        setattr(widget, name, value)
        assert getattr(widget, name) == value
    assert widget.wait().iteration == 20
    assert_array_equal(
        widget.start().wait().embedding, TSNE(schedule={20: OTHER_VALUES}).fit_transform(blobs[0])
    )
    assert_array_equal(
        widget.pause().restart().wait().embedding, TSNE(**OTHER_VALUES).fit_transform(blobs[0])
    )


def test_a_finished_map_carries_on(make):
    widget = make(max_iter=300).wait()
    widget.exaggeration = 2
    assert (widget.wait().iteration, widget.max_iter) == (550, 550)
    assert widget.restart().wait().iteration == 300
    widget.max_iter = 320
    assert widget.wait().iteration == 320


def test_a_map_that_steps_have_finished_carries_on_too(make):
    widget = make(max_iter=20, autostart=False).step(20).wait()
    widget.theta = 0.3
    assert (widget.wait().status, widget.iteration) == ("finished", 270)


def test_observers_hear_what_the_run_itself_sets(make):
    widget, heard = make(max_iter=20, schedule={10: {"theta": 0.3}}, autostart=False), []
    widget.observe(lambda change: heard.append((change.name, change.new)), ["theta", "max_iter", "momentum"])
    widget.observe(lambda _: 1 / 0, "theta")
    widget.start().wait().momentum = 0.5
    assert widget.wait().status == "finished"
    assert sorted(heard) == [("max_iter", 270), ("momentum", 0.5), ("theta", 0.3)]


def test_a_mistyped_attribute_names_the_nearest(make):
    widget = make(autostart=False)
    with pytest.raises(AttributeError, match="'perplexity'"):
        widget.perplexty = 4
    assert not hasattr(widget, "perplexty")


@pytest.mark.parametrize(
    ("optimizer", "at", "is_late"),
    [("multiscale", 50, False), ("multiscale", 130, True), ("classic", 240, False), ("classic", 250, True)],
)
def test_a_late_change_to_the_early_phase_offers_a_restart(make, shared, optimizer, at, is_late):
    widget = make(max_iter=300, optimizer=optimizer, autostart=False).step(at).wait()
    widget.early_exaggeration = 4
    state = shared(widget.wait(), "saved_state")
    assert (state["exaggeration"] != 4) == state["needs_restart"] == is_late
    assert not shared(widget.restart().wait(), "saved_state")["needs_restart"]


@pytest.mark.parametrize(
    ("name", "value", "error", "words"),
    [
        ("perplexity", 300, ValueError, "Use 299 or less"),
        ("theta", -1, ValueError, "from 0 to 1"),
        ("view", "cloud", ValueError, "'scatter'"),
        ("speed", None, ValueError, "at least"),
        ("redraw_every", 0.5, ValueError, "whole number"),
        ("metric", "cosine", AttributeError, "Make another"),
        ("iteration", 3, AttributeError, "iteration"),
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(make, name, value, error, words):
    widget = make(max_iter=10).wait()
    before = getattr(widget, name)
    with pytest.raises(error, match=words):
        setattr(widget, name, value)
    assert (getattr(widget, name), widget.wait().iteration) == (before, 10)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"angle": 0.3}, TypeError, "'theta'"),
        ({"colour": None}, TypeError, "'color'"),
        ({"perplexity": 400}, ValueError, "perplexity=400"),
        ({"view": "cloud"}, ValueError, "view='cloud'"),
        ({"color": [1, 2]}, ValueError, "300"),
    ],
)
def test_a_refused_call_opens_nothing_in_the_browser(blobs, keywords, error, words):
    before = set(ipywidgets.Widget.get_manager_state()["state"])
    with pytest.raises(error, match=words):
        TSNEWidget(blobs[0], **keywords)
    assert set(ipywidgets.Widget.get_manager_state()["state"]) == before


def test_perplexity_reads_as_the_number_in_use(make, blobs):
    assert make(blobs[0][:31], autostart=False).perplexity == 10


def test_parameters_link_to_other_widgets(make):
    widget, slider = make(autostart=False), ipywidgets.FloatSlider()
    ipywidgets.link((widget, "perplexity"), (slider, "value"))
    slider.value = 20
    assert widget.perplexity == 20
    widget.perplexity = 15
    assert slider.value == 15


def test_paper_only_sets_parameters(blobs):
    widget = TSNEWidget.paper(blobs[0], theta=0.2, autostart=False)
    assert {name: getattr(widget, name) for name in PAPER} == PAPER | {"theta": 0.2}
    widget.close()


@pytest.mark.parametrize("name", ["hover", "images"])
def test_what_only_the_call_takes_cannot_be_assigned(make, name):
    with pytest.raises(AttributeError, match=f"{name} cannot change"):
        setattr(make(autostart=False), name, None)


def test_a_paused_run_stays_paused_while_its_end_is_dragged_past_it_and_back(make):
    widget = make(max_iter=100, autostart=False).step(60).wait()
    for widget.max_iter in (70, 40, 20, 40, 100):
        widget.wait()
    assert (widget.status, widget.iteration) == ("paused", 60)


def test_observers_of_the_run_are_off_its_thread_and_may_call_anything(make, blobs):
    widget, threads = make(max_iter=40, schedule={10: {"theta": 0.3}}, autostart=False), set()
    widget.add_points(blobs[0][:3] + 0.1)
    widget.observe(lambda _: widget.clear_points().wait(), "theta")
    widget.observe(lambda _: threads.add(threading.current_thread().name))
    assert len(widget.start().wait(60).added_embedding) == 0
    assert threads - {"MainThread"} == {"tsnewidget-observers"}


def test_status_and_iteration_can_be_observed(make):
    widget, statuses, iterations = make(max_iter=50, autostart=False).wait(), [], []
    widget.observe(lambda change: statuses.append(change.new), "status")
    widget.observe(lambda change: iterations.append((change.old, change.new)), "iteration")
    widget.step(20).wait().start().wait()
    assert [each for each in statuses if each in ("paused", "finished")] == ["paused", "finished"]
    olds, news = zip(*iterations, strict=True)
    assert (olds, news[-1]) == ((0, *news[:-1]), 50)


@pytest.mark.parametrize("call", [TSNEWidget, TSNEWidget.paper, compare])
def test_the_signature_and_the_help_name_every_keyword(call):
    keywords = inspect.signature(call).parameters
    assert {*NAMES, "y", "color", "view", "speed", "explain", "autostart"} <= set(keywords)
    assert all(f"\n{name}" in call.__doc__.replace("`", "") for name in list(keywords)[2:])
    assert keywords["perplexity"].default == (50 if call == TSNEWidget.paper else "auto")


def test_y_gives_the_colours(make, blobs):
    assert_array_equal(make(y=blobs[1], autostart=False).to_frame()["color"], blobs[1])
    with pytest.raises(TypeError, match="Pass one"):
        TSNEWidget(*blobs, color=blobs[1])
