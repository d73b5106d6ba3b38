"""`save` and `load`."""

import functools
import io
import os
import pickle
import re
import subprocess
import sys
import warnings
import zipfile

import anndata
import numpy as np
import pandas as pd
import pytest
from dateutil.tz import tzoffset
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.io.saving import archive, label_file


@pytest.fixture
def path(tmp_path):
    return tmp_path / "map.tsne"


@pytest.fixture
def load(path, closing):
    return lambda X=None, path=path, **keywords: closing(TSNEWidget.load(path, X, **keywords))


@pytest.fixture
def cells(blobs):
    obs = pd.DataFrame({"kind": pd.Categorical(blobs[1].astype(str))}, [f"cell {row}" for row in range(300)])
    obsm = {"X_pca": blobs[0][:, :5].copy(), "X_umap": np.float32(blobs[0][:, :2])}
    return anndata.AnnData(blobs[0], obs, obsm=obsm, uns={"kind_colors": ["#ff0000", "#00ff00", "#0000ff"]})


def labelled(widget, rows, name, column=None):
    widget.selection = rows
    widget.label(name, column)
    return widget


def classes(widget):
    return widget.to_frame()["label"].value_counts().to_dict()


def test_a_steered_run_resumes_to_the_bits_of_one_that_never_stopped(
    make, blobs, path, load, listen, monkeypatch
):
    X = blobs[0][np.r_[:290, :10]]
    keywords = {"method": "dual_tree", "max_iter": 90, "max_step": np.inf, "pca_components": 4}
    widget = make(X, autostart=False, schedule={70: {"theta": 0.3}}, **keywords)
    widget.step(20).wait().perplexity = 10
    widget.step(13).wait().save(path)
    with monkeypatch.context() as patch:
        patch.setattr(NeighborSearch, "__init__", None)
        loaded = load(X).wait()
        assert (loaded.status, loaded.iteration, loaded.perplexity) == ("paused", 33, 10)
        assert (loaded.kl_divergence, loaded.to_code()) == (widget.kl_divergence, widget.to_code())
        assert_array_equal(loaded.embedding, widget.embedding)
        assert listen(loaded).request("timeline")["changes"][0]["values"] == {"perplexity": ["auto", 10]}
        loaded.close()
        loaded.save(path)  # neither a closed widget nor a viewer loses the run
        load().save(path)
    expected = TSNE(schedule={20: {"perplexity": 10}, 70: {"theta": 0.3}}, **keywords).fit_transform(X)
    assert_array_equal(load(X, n_jobs=1).start().wait().embedding, expected)


@pytest.mark.parametrize("color", ["kind", "3", "neighbours kept"])
def test_the_view_and_the_labels_come_back_with_and_without_the_data(make, cells, path, load, shared, color):
    widget = make(cells, embedding="X_umap", hover="kind", max_iter=10, point_size=5, speed=np.inf, pinned=4)
    widget.height = 700
    labelled(widget, range(7), "T $ cells").selection = [1, 200]
    widget.color, widget.view = color, "density"
    if color != "kind":
        widget.palette, widget.color_range = "magma", (0.1, None)
    widget.save(path)
    for loaded in load(cells), load():
        assert loaded._state.view.differences(widget._state.view) == {}
        loaded.write_to(bare := anndata.AnnData(obs=cells.obs[[]]))
        assert list(bare.obsm) == ["X_umap"]
        np.testing.assert_equal(shared(loaded, "coloring"), shared(widget, "coloring"))
        assert_frame_equal(loaded.to_frame().astype(str), widget.to_frame().astype(str), check_like=True)
        assert (loaded.status, shared(loaded, "labelling")["unsaved"]) == ("finished", False)
    assert_array_equal(load(cells).start().wait().embedding, widget.start().wait().embedding)


def test_only_the_same_rows_are_taken(make, blobs, cells, path, load):
    frame = pd.DataFrame(blobs[0]).assign(group=blobs[1])
    make(frame, color="group", max_iter=5).wait().save(path)
    assert load(frame.assign(more=1.5)).color == "group"
    edited = frame.copy()
    edited.iloc[7, :2] *= -1
    for other, words in (frame[1:], "299 rows"), (frame[::-1], "another order"), (edited, "other values"):
        with pytest.raises(ValueError, match=words):
            load(other)
    make(cells, autostart=False).save(path, overwrite=True)
    cells.obs_names = cells.obs_names.str.upper()
    assert load(cells).to_frame().index[0] == "CELL 0"
    make(sparse.csr_array(blobs[0]), autostart=False).save(path, overwrite=True)
    assert load(blobs[0]).status == "paused"


@pytest.mark.parametrize("at_once_bytes", [0, 10**9])
def test_new_labels_go_to_the_file(make, blobs, path, load, shared, monkeypatch, at_once_bytes):
    monkeypatch.setattr(label_file, "_AT_ONCE_BYTES", at_once_bytes)
    widget = make(max_iter=5).wait()
    widget.save(path)
    labelled(labelled(widget, range(5), "a"), range(5, 8), "b")
    viewer = load()
    assert (classes(viewer), viewer.color) == ({"a": 5, "b": 3}, "label")
    assert not shared(widget, "labelling")["unsaved"]
    labelled(labelled(viewer, [20], "c"), [21], "d").undo_label()
    resumed = load(blobs[0])
    assert classes(resumed) == {"a": 5, "b": 3, "c": 1}
    labelled(widget, [30], "e").wait()
    assert classes(widget) == classes(resumed) == {"a": 5, "b": 3, "c": 1, "e": 1}
    resumed.save(path.with_name("later.tsne"))
    labelled(resumed, [40], "f")
    assert "f" not in classes(load())
    assert "f" in classes(load(path=path.with_name("later.tsne")))


def test_save_keeps_and_shows_the_labels_that_the_file_has(make, blobs, path, load):
    def from_the_top():
        widget = labelled(make(color={"kind": blobs[1] + 1}, autostart=False), range(5), "a")
        widget.save(path)
        return widget.rename_label(2, 4, "kind").rename_label(3, 2).rename_label(1, "one")

    widget = from_the_top()
    widget.selection = [0, 7]
    expected = widget.label("b", "label").to_frame()[["kind", "label"]]
    assert expected.kind.value_counts().to_dict() == {"one": 100, "4": 100, "2": 100}
    for each in from_the_top(), load():
        assert_frame_equal(each.to_frame().drop(columns=["x", "y", "selected"]), expected, check_like=True)
    assert os.listdir(path.parent) == [path.name]

    # Where both have labelled a row, or the caller's column is another, both are kept.
    other = labelled(make(color={"kind": blobs[1][::-1]}, autostart=False), [0, 9], "c")
    with pytest.warns(UserWarning, match=r"kept as '(kind|label) \(earlier\)'"):
        other.save(path)
    frame = load().to_frame()
    assert frame.label.value_counts().to_dict() == {"a": 4, "b": 1, "c": 2}
    assert frame.kind.tolist() == blobs[1][::-1].tolist()
    assert_array_equal(frame[["kind (earlier)", "label (earlier)"]].astype(str), expected.astype(str))


def test_a_script_renames_once_also_if_other_edits_came_first(make, blobs, path):
    for day in range(2):
        (widget := make(color={"label": blobs[1] + 1}, autostart=False)).save(path)
        if not day:
            widget.selection = [0]
            widget.label(9, "label")
        assert classes(widget.rename_label(2, 1).rename_label(3, 2)) == {1: 199, 2: 100, 9: 1}


@pytest.mark.filterwarnings("ignore:The saved labels")
def test_a_script_merges_no_classes_by_renaming_in_steps(make, blobs, path):
    for day in range(2):
        (widget := make(color={"label": blobs[1]}, autostart=False)).save(path)
        if not day:
            labelled(widget, [0], 9, "label")
        widget.rename_label(1, 0).rename_label(2, 1).rename_label(0, 5)
        assert classes(widget) == {5: 199, 1: 100, 9: 1}


def test_a_repeated_edit_of_which_the_file_has_nothing_left_is_not_passed_over_in_silence(make, path, load):
    labelled(labelled(make(autostart=False), [0], "a"), [0], "b").save(path)
    (widget := make(autostart=False)).save(path)
    with pytest.warns(UserWarning, match="have had this change"):
        assert classes(labelled(widget, [0], "a")) == {"b": 1}
    assert classes(labelled(load(), [0], "a")) == {"a": 1}


@pytest.mark.filterwarnings("ignore:The saved labels")
def test_a_script_that_loads_renames_once(make, blobs, path, load):
    make(color={"label": blobs[1] + 1}, autostart=False).save(path)
    for _ in range(3):
        assert classes(load().rename_label(2, 1, "label").rename_label(3, 2)) == {1: 200, 2: 100}
    with pytest.warns(UserWarning, match="a second time"):
        assert classes(viewer := load().rename_label(2, 1)) == {1: 200, 2: 100}
    assert classes(viewer.rename_label(2, 1)) == {1: 300}


def test_a_script_that_loads_keeps_corrections_of_its_labels(make, path, load):
    labelled(make(autostart=False), range(5), "a").save(path)
    labelled(load(), [0], "b")
    assert classes(labelled(load(), range(5), "a")) == {"a": 4, "b": 1}


@pytest.mark.parametrize("loads", [False, True])
def test_a_script_that_names_its_clusters_gives_the_same_each_time(make, blobs, path, load, loads):
    make(autostart=False).save(path)
    for name in "one", "one", "one" if loads else "first":
        (widget := load(blobs[0]) if loads else make(autostart=False)).save(path)
        found = widget.cluster()
        widget.rename_label(found.name[0], name).rename_label(found.name[1:], "rest")
        assert widget.to_frame().cluster.value_counts().to_dict() == {name: 100, "rest": 200}


def test_a_script_that_names_no_column_overwrites_no_other(make, path):
    for _ in range(2):
        (widget := make(autostart=False)).save(path)
        labelled(labelled(widget, range(5), "high"), range(3), "B", "type")
        assert classes(widget) == {"high": 5}
        assert widget.to_frame().type.value_counts().to_dict() == {"B": 3}


def test_another_writer_may_bring_back_an_earlier_state(make, path, load):
    labelled(make(autostart=False), [0, 1], "a").save(path)
    labelled(load(), [0, 1], "b")
    (widget := make(autostart=False)).save(path)
    assert classes(widget.rename_label("b", "a")) == classes(load()) == {"a": 2}


def test_labels_that_the_file_once_had_and_gave_up_are_saved(make, path, load):
    labelled(labelled(make(autostart=False), [0], "a").undo_label(), [1], "b").save(path)
    labelled(make(autostart=False), [0], "a").save(path)
    assert classes(load()) == {"a": 1, "b": 1}


def test_a_script_that_drops_a_column_and_makes_it_again_keeps_later_labels(make, path, load):
    for day in range(2):
        (widget := make(autostart=False)).save(path)
        with warnings.catch_warnings(action="ignore"):  # that nothing is left of the first label
            labelled(labelled(widget, [0], "draft").drop_labels(), [1], "a")
        if not day:
            labelled(load(), [2], "b")
        assert classes(widget) == {"a": 1, "b": 1}


def test_a_widget_says_when_another_has_saved_over_its_file(make, path, load, shared):
    widget = labelled(make(autostart=False), [0], "a")
    widget.save(path)
    labelled(make(autostart=False), [1], "b").save(path, overwrite=True)
    assert shared(widget, "labelling")["unsaved"]
    assert "saved over it" in shared(widget, "labelling")["failure"]
    assert (classes(widget), classes(load())) == ({"a": 1}, {"b": 1})
    widget.save(path)
    assert (classes(load()), shared(widget, "labelling")["unsaved"]) == ({"a": 1, "b": 1}, False)


def test_two_processes_label_one_file(make, path, load, listen):
    make(autostart=False).save(path)
    code = f"""
import tsnewidget
w = tsnewidget.TSNEWidget.load({str(path)!r})
print(flush=True)
for row in range(40):
    w.selection = [row]
    w.label("theirs")
"""
    widget = load()
    with subprocess.Popen(
        [sys.executable, "-W", "error::UserWarning", "-c", code], stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        for row in range(40, 81):
            labelled(widget, [row], "ours")
    listen(widget).request("check_file")
    assert other.returncode == 0
    assert classes(widget.undo_label()) == classes(load()) == {"theirs": 40, "ours": 40}


def test_save_replaces_only_a_map_of_the_same_rows(make, blobs, path, load, listen):
    widget = labelled(make(autostart=False), range(90, 110), "a")
    submap = widget.embed_selection().pause()
    submap.save(path)
    of_submap = path.read_bytes()
    for content in of_submap, of_submap[:-100], b'{"cells": []}', b"PAR1":
        path.write_bytes(content)
        with pytest.raises(FileExistsError, match="overwrite=True"):
            widget.save(path)
        assert path.read_bytes() == content
    widget.save(path, overwrite=True)
    with pytest.raises(FileExistsError, match="other rows"):
        submap.save(path)
    assert classes(load(blobs[0])) == {"a": 20}


def test_a_file_stays_with_its_rows_under_other_features(make, cells, path, load, listen):
    widget = labelled(make(cells, autostart=False), [0], "a")
    widget.save(path)
    listen(widget).request("measure", features="X")
    labelled(widget.pause(), [1], "b").save(path)
    assert (classes(loaded := load(cells)), loaded.features) == ({"a": 1, "b": 1}, "X")


@pytest.mark.parametrize("form", ["frame", "anndata"])
def test_a_viewer_is_loaded_only_with_its_coordinates(make, cells, path, load, form):
    X, embedding = anndata.AnnData(obs=cells.obs, obsm={"X_umap": cells.obsm["X_umap"]}), "X_umap"
    if form == "frame":
        X, embedding = pd.DataFrame(cells.X[:, :3], columns=["u", "size", "v"]), ["v", "u"]
    labelled(make(X, embedding=embedding, hover="size" * (form == "frame") or None), [3], "a").save(path)
    assert load(X).to_frame().label.iloc[3] == "a"
    with pytest.raises(ValueError, match="not the same rows"):
        load(X[::-1])


@pytest.mark.parametrize("saves_first", [False, True])
def test_a_file_holds_no_name_that_was_changed_or_dropped(make, cells, path, load, shared, saves_first):
    names = ["Meier", "Okafor", "Tanaka"]
    cells.obs["kind"] = cells.obs.kind.cat.rename_categories(names)
    look = {"palette": {"Meier": "black"}, "density_class": "Okafor"}
    widget = make(cells, color="kind", hover="kind", autostart=False, **look)
    if saves_first:
        widget.save(path)
        widget.rename_label("Meier", "M", "kind").undo_label()
        assert set(load().to_frame().kind) == set(names)
    labelled(widget, [0], "Silva").write_to(cells).drop_labels()
    for number, name in enumerate(names):
        widget.rename_label(name, f"P{number}", "kind").write_to(cells, overwrite=True)
    if not saves_first:
        widget.save(path)
    assert not re.search(b"Meier|Okafor|Tanaka|Silva", path.read_bytes())
    for loaded in load(), load(cells):
        np.testing.assert_equal(shared(loaded, "coloring"), shared(widget, "coloring"))


def test_a_file_does_not_keep_the_scores_of_a_dropped_column(make, path):
    widget = labelled(make(autostart=False), range(5), "a", "Meier")
    widget.color = "disagreement (Meier)"
    widget.save(path)
    widget.drop_labels("Meier")
    assert b"Meier" not in path.read_bytes()


@pytest.mark.parametrize("named", [{}, {"hover": "kind"}, {"color": ["Meier", "Okafor", "Tanaka", "Rossi"]}])
def test_added_rows_follow_their_classes(make, blobs, path, load, exported, named):
    def added(widget):
        return widget.to_frame().kind[300:].tolist()

    X = pd.DataFrame(blobs[0]).assign(kind=np.array(["Meier", "Okafor", "Tanaka"])[blobs[1]])
    widget = make(X, color="kind", autostart=False)
    widget.add_points(X[:4].assign(kind=["Meier", "Okafor", "Tanaka", "Rossi"]), **named)
    widget.rename_label("Meier", "P0", "kind").save(path)
    widget.rename_label("Okafor", "P1").rename_label("Tanaka", "P1")
    assert added(widget) == added(load()) == ["P0", "P1", "P1", "Rossi"]
    for export in path.read_bytes(), pickle.dumps(exported(widget)):
        assert not re.search(b"Meier|Okafor|Tanaka", export)
    assert added(widget.undo_label()) == added(load()) == ["P0", "P1", "Tanaka", "Rossi"]
    viewer = load().rename_label("P1", "P2").rename_label("P0", "P1")
    for each in widget, viewer, load(X):
        assert added(each) == ["P1", "P2", "Tanaka", "Rossi"]
    assert added(labelled(widget, range(201, 300), "most", "kind"))[2] == "Tanaka"


def test_rows_added_after_labelling_follow_by_either_name(make, blobs):
    widget = make(color={"kind": blobs[1]}, autostart=False).rename_label(0, 7, "kind")
    widget.add_points(blobs[0][:3], color=[0, 7, 1])
    assert widget.rename_label(7, 8).to_frame().kind[300:].tolist() == [8, 8, 1]
    assert widget.drop_labels().to_frame().kind[300:].tolist() == [0, 0, 1]


def test_take_labels_brings_them_by_name(make, blobs, cells, path):
    widget = make(cells[:200], autostart=False)
    labelled(labelled(widget, ["cell 1", "cell 2"], 7), ["cell 150"], 8).save(path)
    for source in widget, path, str(path):
        other = labelled(make(cells[:1:-1], features="X", autostart=False), ["cell 3", "cell 299"], 9)
        taken = other.take_labels(source).to_frame().label.dropna()
        assert taken.to_dict() == {"cell 299": 9, "cell 150": 8, "cell 3": 9, "cell 2": 7}
        assert classes(other.undo_label()) == {9: 2}
    assert classes(make(cells.obsm["X_pca"][:200], autostart=False).take_labels(path)) == {7: 2, 8: 1}

    frame = pd.DataFrame(blobs[0])
    for index, words in [
        (frame.index.astype(str), "Numbers are no names"),
        ((frame.index / 2).astype(str), "Numbers are no names"),
        (pd.MultiIndex.from_arrays([frame.index, frame.index]), "Numbers are no names"),
        (["twin", "twin", *cells.obs_names[2:]], "Several rows are named 'twin'"),
    ]:
        first = labelled(make(frame.set_axis(index), autostart=False), [0], "a")
        with pytest.raises(ValueError, match=words):
            make(frame.set_axis(index)[::-1], autostart=False).take_labels(first)


def test_a_gap_is_the_same_value_in_any_form(make, blobs, path, load):
    frame = pd.DataFrame(blobs[0]).copy()
    frame.iloc[0, 0] = -np.nan
    with warnings.catch_warnings(action="ignore"):  # of the gap
        make(frame, autostart=False).save(path)
        frame.iloc[0, 0] = np.nan
        assert load(frame).status == "paused"


def test_a_function_is_asked_for_again(make, blobs, path, load):
    def weighted(a, b, weights):
        return abs(a - b) @ weights

    X, keywords = (
        blobs[0][::8],
        {"metric": weighted, "metric_params": {"weights": np.arange(1.0, 1 + len(blobs[0].T))}},
    )
    make(X, max_iter=10, autostart=False, **keywords).step(4).wait().save(path)
    load().save(path)
    with pytest.raises(ValueError, match=r"'weighted' in metric=.*load\(path, X, metric=...\)"):
        load(X)
    assert_array_equal(
        load(X, metric=weighted).start().wait().embedding, TSNE(max_iter=10, **keywords).fit_transform(X)
    )


def test_an_aligned_map_stays_turned(make, blobs, path, load):
    widget, quarter_turn = make(max_iter=20, autostart=False).step(5).wait(), np.float32([[0, 1], [-1, 0]])
    widget._state.source.submit(lambda _: widget._state.source.rotate(quarter_turn)).result()
    widget.save(path)
    expected = TSNE(max_iter=20).fit_transform(blobs[0]) @ quarter_turn
    assert_array_equal(load(blobs[0]).start().wait().embedding, expected)


def test_a_submap_saves_its_own_rows(make, blobs, path, load):
    widget = labelled(make(max_iter=5), range(90, 110), "a")
    widget.selection = range(100, 200)
    submap = widget.embed_selection().wait()
    submap.save(path)
    labelled(submap, [50], "b").close()
    labelled(widget, [151], "c")
    assert classes(load(blobs[0][100:200])) == {"a": 10, "b": 1}


def test_labels_made_in_the_file_of_a_submap_reach_the_whole(make, blobs, path, load):
    widget = make(color={"label": blobs[1]}, autostart=False)
    widget.selection = range(100, 200)
    labelled(widget.embed_selection().pause(), [0], 7).save(path)
    labelled(load(), [1], 8)
    assert classes(widget) == {0: 100, 1: 98, 2: 100, 7: 1, 8: 1}


def test_a_renamed_class_keeps_its_colour_in_the_file(make, blobs, path, load, shared):
    widget = make(color={"kind": blobs[1]}, palette={0: "red"}, autostart=False)
    widget.save(path)
    widget.rename_label(0, "zero", "kind").rename_label("zero", "nought")
    assert shared(load(), "coloring")["palette"][0] == "#ff0000"


def test_save_says_what_it_does_not_write(make, blobs, path):
    widget = make(max_iter=5).wait()
    with pytest.raises(ValueError, match="save_html"):
        widget.save(path.with_suffix(".html"))


@pytest.mark.parametrize("form", ["frame", "columns of a sparse matrix", "anndata"])
def test_added_points_come_back_and_go_on_as_they_would_have(make, blobs, cells, path, load, shared, form):
    X, keywords = {
        "frame": (
            pd.DataFrame(blobs[0]).assign(kind=blobs[1].astype(str), other="secret"),
            {"color": "kind"},
        ),
        "columns of a sparse matrix": (
            sparse.csr_array(blobs[0]),
            {"features": [5, 1, 7], "color": blobs[1][:290]},
        ),
        "anndata": (cells, {"color": "kind"}),
    }[form]
    widget = make(X[:290], max_iter=20, autostart=False, **keywords).step(10).wait()
    widget.add_points(X[290:297], hover={"note": list("abcdefg")})
    widget.add_points(X[297:], color=["x", "y", "x"])
    widget.save(path)
    assert b"secret" not in path.read_bytes()
    viewer = load()
    viewer.save(path)
    resumed, expected = load(X[:290]), widget.to_frame().drop(columns="other", errors="ignore").astype(str)
    for loaded in viewer, resumed:
        assert_frame_equal(loaded.to_frame()[expected.columns].astype(str), expected)
        for own, original in zip(shared(loaded, "added"), shared(widget, "added"), strict=True):
            np.testing.assert_equal(own, original | {"serial": loaded._state.source.current().serial})
    assert viewer._parts.coloring.color_choices("nearest")["names"] == []
    assert len(viewer.clear_points().added_embedding) == 0
    for each in widget, resumed:
        each.start().wait()
    assert_array_equal(resumed.added_embedding, widget.added_embedding)
    assert not np.array_equal(resumed.added_embedding, load().added_embedding)
    for each in widget, resumed:
        each._parts.feature_choice.measure(standardize=True)
    assert resumed.wait().added_embedding.shape == (10, 2)
    assert_array_equal(resumed.added_embedding, widget.wait().added_embedding)


@pytest.mark.parametrize(
    ("zone", "kept"),
    [("Europe/Paris", "Europe/Paris"), ("+05:30", "+05:30"), (tzoffset("ship", 3600), "UTC")],
)
def test_an_index_keeps_its_time_zone(make, blobs, path, load, zone, kept):
    times = pd.date_range("2024-10-26", periods=300, freq="h", tz=zone, name="time")  # the clocks go back
    make(pd.DataFrame(blobs[0], times), autostart=False).save(path)
    pd.testing.assert_index_equal(load().to_frame().index, times.tz_convert(kept))


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([None, *range(2**60, 2**60 + 299)], dtype="Int64"),
        pd.Index([None, *range(299)], dtype="uint16[pyarrow]"),
        pd.date_range("2024", periods=300, tz="Asia/Tokyo").astype("timestamp[ns, Asia/Tokyo][pyarrow]"),
        pd.date_range("2024", periods=300).astype("timestamp[ns][pyarrow]"),
    ],
)
def test_an_index_keeps_its_values(make, blobs, path, load, index):
    make(pd.DataFrame(blobs[0], index), autostart=False).save(path)
    assert load().to_frame().index.tolist() == index.tolist()


@pytest.mark.parametrize("name", ["map.tsne", "map.html", "map.gif"])
def test_every_export_is_whole_or_absent_on_any_drive(make, tmp_path, monkeypatch, name):
    def refuse(*_, **__):
        raise OSError("Refused by the drive")

    widget, path = make(max_iter=3).wait(), tmp_path / name
    animate = functools.partial(widget.save_animation, seconds=0.1, height=100)
    export = {"map.tsne": widget.save, "map.html": widget.save_html, "map.gif": animate}[name]
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    export(f"~/{name}")
    path.chmod(0o640)
    if hasattr(os, "chown") and os.geteuid() == 0:
        os.chown(path, -1, 12)
    before = path.stat()
    export(path)
    assert (path.stat().st_mode, path.stat().st_gid) == (before.st_mode, before.st_gid)
    monkeypatch.setattr(os, "chmod", refuse)
    monkeypatch.setattr(os, "chown", refuse, raising=False)
    export(path)
    whole = path.read_bytes()
    widget.point_size = 20
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OSError, match="Refused"):
        export(path)
    assert (path.read_bytes(), [each for each in tmp_path.iterdir() if each.is_file()]) == (whole, [path])


def test_a_failed_write_leaves_the_old_file_whole(make, path, shared, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    widget = make(autostart=False)
    widget.save(path)
    before = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.warns(UserWarning, match="No space"):
            labelled(widget, [1], "a")
        with pytest.raises(OSError, match="No space"):
            widget.save(path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, [path.name])
    assert shared(widget, "labelling")["unsaved"]
    assert not shared(labelled(widget, [2], "a"), "labelling")["unsaved"]


def test_a_damaged_foreign_or_newer_file_is_refused(make, path, load, monkeypatch):
    widget = make(max_iter=5).wait()
    widget.save(path)
    whole, arrays, pickled = path.read_bytes(), io.BytesIO(), io.BytesIO()
    np.savez(arrays, layout=widget.embedding)
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(pickled, "w") as new:
        for name in old.namelist():
            with new.open(name, "w") as member:
                np.save(member, np.array([{}])) if name == "map/0.npy" else member.write(old.read(name))
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", archive.VERSION + 1)
        widget.save(path)
    for content, words in [
        (path.read_bytes(), "newer format"),
        (whole[:-100], "damaged"),
        (whole[:1000] + bytes([whole[1000] ^ 1]) + whole[1001:], "damaged"),
        (pickled.getvalue(), "damaged"),
        (arrays.getvalue(), "not a tsnewidget map"),
        (b"", "not a tsnewidget map"),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=words):
            load()
    with pytest.raises(TypeError, match=r"w\.save\(path\)"):
        pickle.dumps(widget)


def test_a_view_saves_under_a_free_name_and_then_under_the_same(make, listen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.tsne").write_text("another's")
    widget = make(max_iter=20).wait()
    widget.selection = range(10)
    listener, part = listen(widget.label("a")), listen(widget.embed_selection())
    assert [listener.request("save_map") for _ in range(2)] == [str(tmp_path / "map-2.tsne")] * 2
    for path in (tmp_path / "map-2.tsne", part.request("save_map")):
        viewer = TSNEWidget.load(path)
        assert (len(viewer.embedding), viewer.to_frame()["label"].count()) == (300, 10)
        viewer.close()
    assert (tmp_path / "map.tsne").read_text() == "another's"
