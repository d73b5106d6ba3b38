"""A file of each format must open in every later release. Never write one anew: add one for each new format.

Each was made of `rows()` by:

    w = TSNEWidget(rows(), "kind", hover="size", method="dual_tree", max_iter=400, autostart=False)
    w.step(250).wait().perplexity = 8
    w.step(10).wait().selection = range(5)
    w.label("first")
    w.color, w.palette, w.point_size, w.pinned = "kind", {"b": "#123456"}, 7, 3
    w.add_points(rows()[18:22].rename(index=str.upper).assign(p=lambda new: new.p + 1), hover="size")
    w.save(path)
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial import KDTree

from tsnewidget import TSNEWidget


def rows():
    """Three groups, in whole numbers that are the same on any machine."""
    numbers = np.arange(60)
    values = (numbers[:, None] + 1) ** 2 * [3, 5, 7, 11] % [61, 67, 71, 73] + 500 * (numbers[:, None] // 20)
    frame = pd.DataFrame(values, [f"row {number}" for number in numbers], list("pqrs"))
    return frame.assign(kind=np.repeat(list("abc"), 20), size=numbers / 4)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("has_data", [False, True])
def test_it_opens_as_it_was_saved_and_runs_on(tmp_path, has_data, version):
    path = shutil.copy(Path(__file__).with_name(f"version-{version}.tsne"), tmp_path)
    widget = TSNEWidget.load(path, rows() if has_data else None)
    assert_array_equal(widget.embedding, np.load(path)["map/0"])
    assert (widget.iteration, widget.perplexity, widget.method) == (260, 8, "dual_tree")
    assert (widget.color, widget.palette, widget.point_size, widget.pinned) == (
        "kind",
        {"b": "#123456"},
        7,
        3,
    )
    whole = widget.to_frame()
    frame, added = whole[~whole.added], whole[whole.added]
    assert added.index[-1] == "ROW 21"
    assert (list(added.kind), list(added.distance)) == (list("aabb"), [1] * 4)
    assert frame[["kind", "size"]].to_dict() == rows()[["kind", "size"]].to_dict()
    assert (
        list(frame.index[frame.label == "first"])
        == list(frame.index[frame.selected])
        == list(rows().index[:5])
    )
    assert widget.history.iterations[-1] == 260
    if has_data:
        before, divergence = widget.embedding, widget.kl_divergence
        assert 0 < np.median(abs(widget.step().wait().embedding - before)) < 0.2 * before.std()
        layout = widget.start().wait().embedding
        assert_array_equal(KDTree(layout).query(layout, [2])[1][:, 0] // 20, np.arange(60) // 20)
        assert (widget.iteration, widget.kl_divergence < divergence) == (400, True)
        assert_array_equal(KDTree(layout).query(widget.added_embedding)[1] // 20, [0, 0, 1, 1])
    widget.close()


def test_names_that_it_hid_go_with_the_next_write(tmp_path):
    """0.3.0 made this file of `rows()` by:

    w = TSNEWidget(rows().replace({"a": "Meier"}), "kind", palette={"Meier": "red"}, max_iter=5).wait()
    w.rename_label("Meier", "P0", "kind").save(path)
    """
    path = Path(shutil.copy(Path(__file__).with_name("version-1-renamed.tsne"), tmp_path))
    assert b"Meier" in path.read_bytes()
    widget = TSNEWidget.load(path)
    widget.rename_label("b", "P1").close()
    assert b"Meier" not in path.read_bytes()
    widget = TSNEWidget(rows().replace({"a": "Meier"}), "kind", autostart=False)
    viewer = TSNEWidget.load(path)
    assert viewer.palette == {"P0": "#ff0000"}
    widget.save(path)
    assert list(widget.to_frame().kind.unique()) == ["P0", "P1", "c"]
    assert b"Meier" not in path.read_bytes()
    for each in widget, viewer:
        each.close()


def test_its_added_rows_take_the_new_names_of_their_classes(tmp_path):
    """0.3.0 made this file of `rows()` by:

    w = TSNEWidget(X := rows().replace({"a": "Meier"}), "kind", hover="size", max_iter=5).wait()
    w.add_points(X[18:22].rename(index=str.upper))
    w.rename_label("Meier", "P0", "kind").rename_label("b", "P1").rename_label("c", "b").save(path)
    """
    path = Path(shutil.copy(Path(__file__).with_name("version-1-added.tsne"), tmp_path))
    for name in "P0", "P2":
        viewer = TSNEWidget.load(path)
        assert viewer.to_frame().kind[60:].tolist() == [name, name, "P1", "P1"]
        viewer.rename_label(name, "P2").close()
        assert b"Meier" not in path.read_bytes()


def test_the_script_that_made_it_runs_again_and_renames_nothing_twice(tmp_path):
    path = shutil.copy(Path(__file__).with_name("version-1-added.tsne"), tmp_path)
    widget = TSNEWidget(rows().replace({"a": "Meier"}), "kind", hover="size", autostart=False)
    widget.save(path)
    widget.rename_label("Meier", "P0", "kind").rename_label("b", "P1").rename_label("c", "b").close()
    assert widget.to_frame().kind[::20].tolist() == ["P0", "P1", "b"]
