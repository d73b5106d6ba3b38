"""What `save_html` writes for its options. tests/browser/test_page.py works in the page."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tsnewidget import TSNE, compare
from tsnewidget.state.snapshot import layout_of
from tsnewidget.widget.teaching.datasets import DATASETS
from tsnewidget.widget.teaching.playground import choose


def test_columns_have_the_colours_that_the_widget_would_give_them(make, blobs, exported, shared):
    frame = pd.DataFrame(blobs[0], pd.Index(range(7, 307), name="id")).assign(kind=list("abc") * 100)
    widget = make(frame, palette={"b": "red"}, max_iter=5).wait()
    *offered, index = exported(widget, columns=["kind", 3, "neighbours kept", "id"])["colorings"]
    assert widget.color is None
    assert_array_equal(index["cells"]["numbers"], frame.index)
    for coloring, name in zip(offered, ["kind", 3, "neighbours kept"], strict=True):
        widget.color = name
        assert coloring["palette"] == shared(widget, "coloring")["palette"]
        assert_array_equal(coloring["codes"], shared(widget, "coloring")["codes"])
    assert exported(widget, columns={"even": frame.index % 2 == 0})["colorings"][0]["name"] == "even"


def test_a_run_that_nobody_watched_is_replayed(make, blobs, exported):
    widget = make(max_iter=60, schedule={30: {"perplexity": 9}}).wait()
    assert exported(widget)["replay"] is None
    replay = exported(widget, replay=True)["replay"]
    assert {0, 10, 20, 30, 40, 50} <= set(replay["timeline"]["iterations"])
    assert [change["iteration"] for change in replay["timeline"]["changes"]] == [30]
    frame, scope = replay["frames"][-1], {"X": blobs[0]}
    exec(widget._parts.sharing.code(frame["iteration"]), scope)
    shown = layout_of(frame | {"levels": frame["levels"].reshape(2, -1)})
    assert_allclose(shown, scope["Y"], atol=np.ptp(shown) / 60_000)


@pytest.mark.parametrize(
    ("keywords", "options", "error", "words"),
    [
        ({}, {"columns": ["colum 1"]}, ValueError, "Did you mean 'column 1'"),
        ({}, {"columns": [np.arange(300)]}, TypeError, "takes names"),
        ({"replay_megabytes": 0}, {"replay": True}, ValueError, "replay_megabytes"),
        ({"autostart": False}, {"replay": True}, ValueError, "Run it first"),
    ],
)
def test_a_refused_page_is_not_written(make, tmp_path, keywords, options, error, words):
    with pytest.raises(error, match=words):
        make(max_iter=5, **keywords).wait().save_html(tmp_path / "map.html", **options)
    assert not list(tmp_path.iterdir())


def test_the_playgrounds_data_is_compared_and_the_code_makes_all_maps(blobs):
    comparison = compare(dataset="rings", n_points=60, perplexity=[5, 9], max_iter=20).wait()
    scope = {"X": choose("rings", n_points=60).drawn()[0]}
    exec(comparison.to_code(), scope)
    for widget, Y, perplexity in zip(comparison.maps, scope["Y"], (5, 9), strict=True):
        assert widget.color == "ring"
        assert_array_equal(widget.embedding, Y)
        assert_array_equal(Y, TSNE(perplexity=perplexity, max_iter=20).fit_transform(scope["X"]))
    comparison.close()
    with pytest.raises(ValueError, match="dataset takes one value"):
        compare(dataset=["rings", "grid"])
    with pytest.raises(ValueError, match="data of its own"):
        compare(blobs[0], dataset="rings", perplexity=[5, 9])


def test_no_lesson_tells_the_reader_to_use_a_control_since_a_page_has_none():
    sentences = [sentence for each in DATASETS.values() for sentence in each.lesson.split(". ")]
    orders = ("Lower", "Raise", "Restart", "Set", "Try", "Move", "Drag", "Press", "Turn", "Open", "Choose")
    assert [sentence for sentence in sentences if sentence.split()[0] in orders] == []
