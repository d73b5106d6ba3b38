"""What is shown is what is true: every outlet reads the one state."""

import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from tsnewidget import TSNE
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state import MapState


def remade(widget, X):
    scope = {"X": X}
    exec(widget.to_code(), scope)
    return scope["Y"]


def texts(cells):
    return np.array([*cells["labels"], ""])[cells["codes"]].tolist()


@pytest.fixture
def cells(blobs):
    X, kinds = blobs[0][::2], np.array(["ant", "bee", "cat"])[blobs[1][::2]]
    obs = pd.DataFrame({"kind": pd.Categorical(kinds), "batch": ["x", "y"] * 75}, map(str, range(150)))
    return anndata.AnnData(X, obs, obsm={"X_pca": X[:, :5].copy(), "X_other": X[:, 2:].copy()})


@pytest.mark.parametrize("seed", range(4))
def test_after_any_calls_every_outlet_agrees(make, listen, shared, exported, cells, seed):
    """Beside the widget, `truth` is edited as a user would expect, for the rows that are in sight."""
    rng = np.random.default_rng(seed)
    widget = make(cells, color="kind", hover=["kind", "batch"], max_iter=12)
    view, truth, color, selected = listen(widget), cells.obs.astype(str), "kind", []

    for _ in range(16):
        match rng.choice(["assign", "assign", "name", "select", "steer", "restart", "measure", "submap"]):
            case "assign":
                color = str(rng.choice(["kind", "batch", "mine"]))
                truth[color] = rng.choice(rng.choice(["ant", "dog", "eel", "fox"], 3), len(truth))
                widget.color = truth[color]
                widget.view = str(rng.choice(["scatter", "class_density"]))
            case "name":
                view.request("color_with", name=(color := str(rng.choice(truth.columns))))
            case "select":
                widget.selection = selected = np.flatnonzero(rng.random(len(truth)) < 0.8)
            case "steer":
                widget.exaggeration, widget.max_iter = rng.integers(1, 4), widget.iteration + 5
            case "restart":
                widget.restart()
            case "measure":
                features = str(rng.choice(["X_pca", "X_other"]))
                view.request("measure", features=features, standardize=bool(rng.integers(2)))
            case "submap" if len(selected) > 50:
                widget, truth, selected = widget.embed_selection(), truth.iloc[selected].copy(), []
                view = listen(widget)

        frame, page = widget.wait().to_frame(), exported(widget)
        assert widget.color == color
        assert_array_equal(frame[truth.columns].astype(str), truth)
        assert_array_equal(frame.index, truth.index)
        assert_array_equal(np.flatnonzero(frame.selected), selected)
        assert_array_equal(frame[["x", "y"]], remade(widget, cells))
        assert page["saved_frame"]["low"] == frame[["x", "y"]].min().tolist()
        for legend in shared(widget, "coloring"), page["coloring"]:
            assert (legend["name"], texts(legend)) == (color, truth[color].tolist())
        hovered = truth[["kind", "batch"]]
        for carried in shared(widget, "cells"), page["cells"]:
            assert {each["name"]: texts(each) for each in carried["columns"]} == hovered.to_dict("list")
        assert dict(view.request("describe", rows=[5])[0]) == hovered.iloc[5].to_dict()
        found = np.unpackbits(view.request("find", typed="ant")["bits"], count=len(truth), bitorder="little")
        assert_array_equal(found, (truth[["kind", "batch", color]] == "ant").any(axis=1))
        for each in view.request("contrast")["columns"] if len(selected) else []:
            assert each["inside"] == pytest.approx(
                (truth[each["name"]].iloc[selected] == each["label"]).mean()
            )


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_new_values_under_an_old_name_reach_the_card_the_frame_and_a_submap(
    make, listen, shared, blobs, kind
):
    X = kind({"a": blobs[0][:, 0], "b": blobs[0][:, 1], "kind": ["old"] * 300})
    widget, new = (
        make(X, color="kind", view="class_density", autostart=False),
        np.array(["u", "v", "w"])[blobs[1]],
    )
    widget.color, widget.selection = {"kind": new}, range(100, 200)
    assert [each["label"] for each in listen(widget).request("contrast")["columns"]] == ["v"]
    assert texts(shared(widget, "cells")["columns"][0]) == list(widget.to_frame()["kind"]) == list(new)
    submap = widget.embed_selection()
    assert (submap.view, set(submap.to_frame()["kind"]), set(X["kind"])) == ("class_density", {"v"}, {"old"})
    widget.color = {"kind": new[::-1] + "2"}
    assert set(texts(shared(submap, "coloring"))) == {"v2"}


def test_a_colour_and_a_hover_column_of_one_name_are_both_kept(make, blobs):
    widget = make(
        color=pd.Series(blobs[1], name="n"), hover=pd.Series(blobs[1] + 5, name="n"), autostart=False
    )
    assert widget.to_frame()[["n", "n (hover)"]].iloc[0].tolist() == [0, 5]


def test_standardising_keeps_the_view_and_the_added_rows(make, listen, blobs):
    X, new = blobs[0][::2], blobs[0][1::30].copy()
    expected = TSNE(max_iter=30, standardize=True).fit(X).transform(new)
    widget = make(X, color=blobs[1][::2], view="class_density", density_class=1, pinned=4, max_iter=30)
    widget.add_points(new)
    new[:] = 0
    listen(widget).request("measure", standardize=True)
    assert (widget.view, widget.density_class, widget.pinned) == ("class_density", "1", 4)
    assert_array_equal(widget.wait().added_embedding, expected)


def test_added_rows_follow_to_another_representation_if_they_have_it(make, listen, cells):
    widget = make(cells[:100].copy(), max_iter=30)
    widget.add_points(cells.obsm["X_pca"][100:103])
    widget.add_points(cells[103:110].copy())
    listen(widget).request("measure", features="X_other")
    model = TSNE(max_iter=30, features="X_other").fit(cells[:100].copy())
    assert_array_equal(widget.wait().added_embedding, model.transform(cells[103:110].copy()))


def test_a_shuffled_index_is_shown_and_a_plain_one_is_not(make, listen, blobs):
    plain = pd.DataFrame(blobs[0][:, :2], columns=["a", "b"])
    for frame, first in (plain, "a"), (plain.iloc[::-1], "index"):
        assert listen(make(frame, autostart=False)).request("describe", rows=[0])[0][0][0] == first


def test_a_view_is_changed_whole_or_not_at_all(blobs):
    first = MapState.read(blobs[0], Parameters(), color=blobs[1])
    first.update(view="class_density", density_class=2, selection=[5, 1], explain=True, pinned=3)
    before = first.view
    with pytest.raises(ValueError, match="needs classes"):
        first.update(color=blobs[0][:, 0], view="class_density", pinned=7)
    assert first.view.differences(before) == {}
    assert first.color.categories == ["0", "1", "2"]


def test_the_state_needs_no_widget():
    code = "import sys, tsnewidget.state; print({'ipywidgets', 'traitlets', 'bokeh'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_code_of_a_submap_names_its_own_features(make, listen, cells):
    widget = make(cells, max_iter=20)
    widget.selection = range(40, 120)
    submap = widget.embed_selection()
    listen(submap).request("measure", features="X_other")
    assert ("'X_other'" in submap.to_code(), "'X_pca'" in widget.to_code()) == (True, True)
    assert_array_equal(remade(submap.wait(), cells), submap.embedding)
    submap.selection = [1]
    assert widget.selection.tolist() == [41]
