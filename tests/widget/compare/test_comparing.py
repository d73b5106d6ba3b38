"""`compare`, and the scores of a widget's map."""

import io
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE
from tsnewidget.analysis.quality import ranks
from tsnewidget.engine.neighbors import NeighborSearch


@pytest.fixture
def searches(monkeypatch):
    """The width of each search of the blobs."""
    widths, search = [], NeighborSearch._search

    def counted(self, k, progress):
        widths.extend([k] * (self._data.n_points == 300))
        return search(self, k, progress)

    monkeypatch.setattr(NeighborSearch, "_search", counted)
    return widths


def kept(X, layout):
    return np.ravel(kneighbors_graph(X, 10).multiply(kneighbors_graph(layout, 10)).sum(axis=1)) / 10


@pytest.mark.parametrize(
    ("name", "values", "widths"),
    [
        ("perplexity", [5, 50, 30, 60], [96, 192]),
        ("exaggeration", np.array([1, 4.0]), [96]),
        ("theta", pd.Series([0.2, 0.6], index=[7, 3]), [96]),
        ("n_components", range(2, 4), [96]),
        ("init", ["pca", "random", np.arange(600).reshape(300, 2) / 1e6], [96]),
        ("metric", ("euclidean", "cosine"), [96, 96]),
        ("features", [[0, 1, 2], [0, 1, 2, 3, 4]], [96, 96]),
    ],
)
def test_each_map_is_that_of_its_own_call_and_nothing_is_searched_twice(
    compare, blobs, searches, name, values, widths
):
    comparison = compare(**{name: values}).wait()
    comparison.restart().wait().ranking()
    assert sorted(searches) == widths
    for widget, value in zip(comparison.maps, values, strict=True):
        assert_array_equal(widget.embedding, TSNE(max_iter=40, **{name: value}).fit_transform(blobs[0]))


def test_two_lists_give_every_combination_from_one_start(compare):
    keywords = {"features": [0, 1, 2], "init": "random", "random_state": None, "autostart": False}
    maps = compare(perplexity=[5, 9], theta=[0.2, 0.4], **keywords).maps
    assert [(each.perplexity, each.theta) for each in maps] == [(5, 0.2), (5, 0.4), (9, 0.2), (9, 0.4)]
    assert_array_equal(maps[0].embedding, maps[3].embedding)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({}, ValueError, "given no list"),
        ({"perplexity": []}, ValueError, "0 of perplexity"),
        ({"random_state": range(13)}, ValueError, "2 to 12 maps"),
        ({"perplexity": [5, 400]}, ValueError, "Use 299 or less"),
        ({"init": ["pca", np.ones((7, 2))]}, ValueError, "init"),
        ({"angle": [0.2, 0.5]}, TypeError, "'theta'"),
    ],
)
def test_a_call_that_cannot_work_says_why(compare, keywords, error, words):
    with pytest.raises(error, match=words):
        compare(**keywords)


def test_the_ranking_goes_by_the_scores_and_not_by_kl(compare, blobs):
    comparison = compare(perplexity=[250, 15], max_iter=500).wait()
    blurred, sharp = comparison.maps
    assert blurred.kl_divergence < sharp.kl_divergence
    best, worst = comparison.ranking()
    assert (best.rank, best.parameters, best.map, worst.rank) == (1, {"perplexity": 15}, sharp, 2)
    assert best.neighbors_kept == pytest.approx(kept(blobs[0], sharp.embedding).mean())


def test_places_in_both_scores_count_and_neighbours_break_ties():
    assert ranks([(0.5, 0.1), (0.4, 0.9), (0.3, 0.8), (0.2, np.nan)], "aaaa") == [2, 1, 3, 4]
    assert ranks([(0.4, 0.9), (0.5, 0.1)], "aa") == [2, 1]
    assert ranks([(0.5, 0.5), (0.1, 0.1), (0.5, 0.5)], "aaa") == [1, 3, 1]


def test_data_that_one_column_flattens_does_not_win_for_being_easy_to_draw(compare, blobs, shared):
    X = blobs[0] * np.r_[np.ones(7), 1000]
    standings = compare(X, standardize=[False, True], max_iter=[5, 300]).wait().ranking()
    assert [(each.rank, each.parameters["max_iter"]) for each in standings if each.map.standardize] == [
        (1, 300),
        (2, 5),
    ]
    assert "'column 7' decides" in shared(compare(X, perplexity=[5, 9], autostart=False), "remarks")[1]


def test_maps_that_fit_alone_but_not_together_are_refused(compare, monkeypatch):
    monkeypatch.setattr("tsnewidget.engine.memory._limits", lambda: [(153e6, "a test's")])
    compare(perplexity=[5, 90], autostart=False)
    with pytest.raises(MemoryError, match="3 maps"):
        compare(perplexity=[70, 80, 90])


def test_the_static_picture_has_every_map_with_its_title_as_text(compare, blobs):
    frame = pd.DataFrame(blobs[0][:, :3], columns=["<i>", "b", "c"])
    comparison = compare(frame, features=[["<i>", "b"], ["b", "c"]]).wait()
    kept = comparison.ranking()[0].neighbors_kept
    png, markup = comparison._picture()
    ink = np.asarray(Image.open(io.BytesIO(png)))[..., 3]
    assert all(half.any() for half in np.hsplit(ink, 2))
    assert ("<i>" in markup, "&lt;i&gt;" in markup, f"{kept:.1%}" in markup) == (False, True, True)


def test_selection_colour_and_view_are_shared(compare, blobs, until):
    frame = pd.DataFrame(blobs[0]).assign(kind=blobs[1].astype(str).astype(object) + "th")
    comparison = compare(frame, perplexity=[5, 30], color="kind").wait()
    first, second = comparison.maps
    second.selection, second.view, first.color = [4, 2], "density", "3"
    assert (list(comparison.selection), first.view, second.color) == ([2, 4], "density", "3")
    first.color = "neighbours kept"
    for widget in comparison.maps:
        until(lambda widget=widget: widget.color == "neighbours kept")
        assert_allclose(widget.to_frame()["neighbours kept"], kept(blobs[0], widget.embedding))


def test_the_colouring_follows_the_map_and_judging_leaves_the_run_alone(make, blobs, until, shared):
    widget = make(max_iter=300, autostart=False).step(5).wait()
    widget.color = "neighbours kept"
    early = widget.quality()
    widget.start().quality()
    expected = kept(blobs[0], widget.wait().embedding)
    until(lambda: np.allclose(shared(widget, "coloring")["cells"]["numbers"], expected))
    assert widget.quality().neighbors_kept > early.neighbors_kept
    assert_array_equal(widget.embedding, TSNE(max_iter=300).fit_transform(blobs[0]))


@pytest.mark.parametrize("name", ["view", "color", "perplexity"])
def test_what_belongs_to_the_maps_cannot_be_assigned_to_the_comparison(compare, name):
    with pytest.raises(AttributeError, match=rf"c\.maps\[0\]\.{name}"):
        setattr(compare(perplexity=[5, 9], autostart=False), name, None)


def test_titles_and_the_ranking_tell_of_the_values_as_they_are_now(compare, shared, listen):
    comparison = compare(perplexity=[5, 30]).wait()
    comparison.maps[0].perplexity = 40
    assert shared(comparison, "titles") == ["perplexity = 40", "perplexity = 30"]
    listen(comparison.maps[1]).request("assign", name="method", value="barnes_hut")
    assert shared(comparison, "titles")[1] == "perplexity = 30, method = barnes_hut"
    found = {each.map: each.parameters for each in comparison.wait().ranking()}
    assert found[comparison.maps[0]] == {"perplexity": 40, "method": "auto"}
    listen(comparison.maps[1]).request("measure", standardize=True)
    assert "standardize = True" in shared(comparison, "titles")[1]
    assert [each.rank for each in comparison.wait().ranking()] == [1, 1]
    comparison.maps[1].selection = [3]
    assert list(comparison.selection) == [3]


def test_maps_that_have_not_run_equally_far_are_not_ranked(compare, shared):
    comparison = compare(perplexity=[5, 30], autostart=False)
    first, second = comparison.maps
    first.step(30).wait(), second.step(10).wait()
    with pytest.warns(UserWarning, match="iterations 30, 10"):
        comparison.ranking()
    assert shared(comparison, "ranks") is None
    second.step(20).wait()
    comparison.ranking()
    assert sorted(shared(comparison, "ranks")) == [1, 2]


def test_a_mistyped_attribute_is_refused(compare):
    comparison = compare(perplexity=[5, 9], autostart=False)
    with pytest.raises(AttributeError, match="'color'"):
        comparison.colour = "column 3"


@pytest.mark.parametrize("kind", ["widget", "values", "embeddings"])
def test_every_wait_lasts_until_observers_have_heard(make, compare, blobs, until, kind):
    asked = {"values": {"perplexity": [5, 9]}, "embeddings": {"X": {"a": blobs[0], "b": blobs[0][:, 1:]}}}
    waited = (compare if kind in asked else make)(**asked.get(kind, {}), max_iter=5, autostart=False)
    widget, go, heard = getattr(waited, "maps", [waited])[0], threading.Event(), []
    widget.observe(lambda change: go.wait() and heard.append(change.new), "iteration")
    threading.Thread(target=waited.start).start()  # a caller may be the one who tells
    try:
        until(lambda: widget.status == "finished")
        with pytest.raises(TimeoutError):
            waited.wait(0.05)
    finally:
        threading.Timer(0.1, go.set).start()
    waited.wait()
    assert 5 in heard
