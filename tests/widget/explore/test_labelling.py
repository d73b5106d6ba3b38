import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from tsnewidget import compare


@pytest.fixture
def frame(blobs):
    X, classes = blobs
    frame = pd.DataFrame(X, index=[f"cell-{row}" for row in range(300)]).add_prefix("f")
    return frame.assign(kind=np.array(["a", "b", "c"])[classes], digit=classes)


@pytest.fixture
def widget(make, frame):
    return make(frame, color="kind", features=[f"f{n}" for n in range(8)], autostart=False)


@pytest.fixture
def colors(shared):
    def colors(widget):
        coloring = shared(widget, "coloring")
        return dict(zip(coloring["labels"], coloring["palette"], strict=False))

    return colors


def label(widget, rows, *name, **column):
    widget.selection = rows
    return widget.label(*name, **column)


def values(widget, column):
    return [None if pd.isna(value) else value for value in widget.to_frame()[column]]


def test_random_edits_and_undos_agree_with_a_list(widget, frame, colors):
    rng, before = np.random.default_rng(0), frame.copy()
    history = [frame.kind.tolist()]
    for _ in range(80):
        now, shown, name = history[-1], colors(widget), rng.choice(["0", "a", "b", "z", "y", None])
        action = rng.integers(4)
        if action == 0 and len(history) > 1:
            widget.undo_label()
            history.pop()
        else:
            if action == 1:
                old = rng.choice(list(shown))
                widget.rename_label(old, name or "w", "kind")
                new = [name or "w" if each == old else each for each in now]
            else:
                rows = rng.choice(300, rng.integers(1, 200), replace=False)
                label(widget, rows, name, column="kind")
                new = [name if row in rows else each for row, each in enumerate(now)]
            history += [new] * (new != now)
        assert values(widget, "kind") == history[-1]
        after = colors(widget)
        assert after.keys() == set(history[-1]) - {None}
        assert len(set(after.values())) == len(after)
        assert all(after[name] == shown[name] for name in after.keys() & shown.keys())
    pd.testing.assert_frame_equal(frame, before)


def test_legend_hover_search_and_exports_see_a_new_column(widget, shared, listen, exported):
    label(widget, [3, 4], "B cells", column="cell_type")
    assert widget.color == "cell_type"
    assert shared(widget, "coloring")["missing"] == 298
    widget.color = "f0"
    view = listen(widget)
    assert ["cell_type", "B cells"] in view.request("describe", rows=[3])[0]
    assert np.flatnonzero(
        np.unpackbits(view.request("find", typed="b ce")["bits"], bitorder="little")
    ).tolist() == [
        3,
        4,
    ]
    assert values(widget, "cell_type") == [None] * 3 + ["B cells"] * 2 + [None] * 295
    assert [each["labels"] for each in exported(widget)["cells"]["columns"]] == [["B cells"]]
    widget.color = "cell_type"
    widget.undo_label()
    assert widget.color is None
    assert "cell_type" not in widget.to_frame()


@pytest.mark.parametrize("palette", [None, "viridis", ["red", "green", "blue"], {"b": "red"}])
def test_colours_stay_put(widget, colors, palette):
    widget.palette = palette
    before = colors(widget)
    assert colors(label(widget, [0], "A first", column="kind")).items() > before.items()
    assert colors(widget.rename_label("b", "zebra"))["zebra"] == before["b"]
    assert colors(widget.rename_label(["a", "zebra"], "c"))["c"] == before["c"]


def test_classes_that_are_numbers_stay_numbers(widget):
    assert values(label(widget, [0], 7, column="digit"), "digit")[:2] == [7, 0]
    assert values(label(widget, [1], None), "digit")[:3] == [7, None, 0]
    assert values(label(widget, [1], "odd"), "digit")[:3] == ["7", "odd", "0"]
    assert values(widget.drop_labels(), "digit")[:3] == [0, 0, 0]
    assert values(label(widget, [1], 3, column="new"), "new")[:2] == [None, 3]
    assert values(label(widget, [1], True, column="flag"), "flag")[:2] == [None, True]


def test_an_unlabelled_date_is_missing(make, blobs):
    widget = make(color={"day": np.datetime64("2024-01-01") + blobs[1]}, autostart=False)
    assert values(label(widget, [0], None, column="day"), "day")[:2] == [None, pd.Timestamp("2024-01-01")]


def test_a_mistyped_class_is_refused_also_if_the_new_name_exists(widget):
    with pytest.raises(ValueError, match="no class 'T cels'"):
        label(widget, [0], "B cells").rename_label("T cels", "B cells")


def test_our_own_frame_opens_as_a_viewer(make, widget):
    label(widget, [0], 3).color = "neighbours kept"
    viewer = make(widget.to_frame(), embedding=["x", "y"])
    assert_array_equal(viewer.embedding, widget.embedding)
    with pytest.raises(ValueError, match="needs the data"):
        viewer.quality()


def test_a_submap_labels_the_rows_of_the_whole(widget, frame, listen):
    widget.selection = range(100, 200)
    outer = widget.embed_selection()
    outer.selection = range(50, 100)
    inner = outer.embed_selection()
    label(inner, [0, 1], "rare", column="kind")
    expected = frame.kind.tolist()
    expected[150:152] = ["rare"] * 2
    assert values(widget, "kind") == expected
    assert values(outer, "kind") == expected[100:200]
    listen(widget).request("measure", standardize=True)
    assert widget.standardize
    assert values(widget, "kind") == expected
    assert values(widget.undo_label(), "kind") == frame.kind.tolist()


def test_the_maps_of_a_comparison_share_labels(blobs):
    comparison = compare(blobs[0], standardize=[False, True], autostart=False)
    first, second = comparison.maps
    label(first, [0], "x")
    label(second, [1], "y")
    assert values(first, "label")[:3] == values(second, "label")[:3] == ["x", "y", None]
    assert first.undo_label().undo_label().color is None
    assert second.color is None
    comparison.close()


def test_assigning_colours_of_the_same_name_loses_no_label(widget, frame):
    label(widget, [0], "new", column="kind").color = frame.kind
    assert widget.color == "kind (assigned)"
    assert values(widget, "kind")[0] == "new"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: label(w, [], "x"), "No rows are selected"),
        (lambda w: label(w, [0], " "), "needs a name"),
        (lambda w: label(w, [0], ["x"]), "needs a name"),
        (lambda w: label(w, [0], "x", column="f0"), "holds numbers"),
        (lambda w: label(w, [0], "x", column=""), "must be a column's name"),
        (lambda w: w.rename_label("q", "a", "kind"), "has no class 'q'"),
        (lambda w: w.drop_labels("kind"), "No labels were made"),
        (lambda w: w.undo_label(), "no change of labels"),
    ],
)
def test_refusals_change_nothing(widget, shared, call, message):
    with pytest.raises(ValueError, match=message):
        call(widget)
    assert shared(widget, "labelling")["columns"] == []
    assert widget.color == "kind"


def test_selection_takes_index_labels(make, widget, frame):
    for given in (
        ["cell-7", "cell-2"],
        {"cell-7", "cell-2"},
        frame.index[[7, 2]],
        pd.Series(["cell-2", "cell-7"]),
    ):
        widget.selection = given
        assert widget.selection.tolist() == [2, 7]
    with pytest.raises(ValueError, match="'cell-300', which the index of X lacks"):
        widget.selection = ["cell-1", "cell-300"]
    days = pd.date_range("2024-01-01", periods=150).repeat(2)
    for index, given in [(days, days[[4]]), (pd.MultiIndex.from_arrays([days.day, days.month]), [(3, 1)])]:
        other = make(frame.set_axis(index), autostart=False)
        other.selection = given
        assert other.selection.tolist() == [4, 5]


def test_disagreement_and_copies_are_those_of_brute_force(make, blobs, listen):
    rng = np.random.default_rng(0)
    point = rng.permutation([*range(300), *[5] * 3, *range(20)])
    classes = np.where(rng.random(len(point)) < 0.1, rng.choice([0, 1, 2, -1], len(point)), blobs[1][point])
    names = np.array(["a", "b", "c", None])[classes]
    widget = make(blobs[0][point], color={"kind": names}, autostart=False)
    nearest = cdist(blobs[0], blobs[0]).argsort(axis=1)[:, :11]

    def expected(row):
        voters = [
            (point == near) & (classes >= 0) & (np.arange(len(point)) != row) for near in nearest[point[row]]
        ]
        votes = [np.mean(classes[each] != classes[row]) for each in voters if each.any()]
        return np.mean(votes) if classes[row] >= 0 else np.nan

    assert {"copies", "disagreement (kind)"} < set(listen(widget).request("color_choices", typed="")["names"])
    widget.color = "disagreement"
    for _ in range(2):
        assert widget.color == "disagreement (kind)"
        found = widget.to_frame()["disagreement (kind)"]
        np.testing.assert_allclose(found, [*map(expected, range(len(point)))], atol=1e-6)
        label(widget, range(40), "a")
        classes[:40] = 0
    widget.color = "copies"
    assert widget.to_frame().copies.tolist() == [np.sum(point == each) for each in point]
    with pytest.raises(ValueError, match="needs a column of classes"):
        widget.color = "disagreement"
    assert widget.color == "copies"


@pytest.fixture
def cells(blobs, frame):
    cells = anndata.AnnData(blobs[0], obs=frame[["kind"]].astype("category"))
    cells.uns["kind_colors"] = ["#110000", "#002200", "#000033"]
    return cells


def test_write_to_matches_cells_by_name_and_replaces_only_its_own(make, cells, colors):
    widget = label(make(cells, autostart=False), ["cell-0", "cell-299"], "T", column="type")
    assert list(cells.obs) == ["kind"]
    some = cells[::-2].copy()
    label(widget.write_to(some), ["cell-1"], "B").write_to(some)
    np.testing.assert_array_equal(some.obsm["X_tsne"], widget.embedding[::-2])
    label(widget, ["cell-3"], "B").write_to(some[:100].copy()).undo_label()  # filtered since it was written
    assert some.obs["type"].dropna().to_dict() == {"cell-299": "T", "cell-1": "B"}
    assert dict(zip(some.obs["type"].cat.categories, some.uns["type_colors"], strict=True)) == colors(widget)

    label(widget, range(100), "b", column="kind")
    with pytest.raises(ValueError, match="'kind' with other values"):
        widget.write_to(cells)
    assert (list(cells.obs), list(cells.obsm), list(cells.uns)) == (["kind"], [], ["kind_colors"])
    widget.write_to(cells, overwrite=True, key="mine")
    assert cells.obs.kind.tolist() == ["b"] * 200 + ["c"] * 100
    assert cells.uns["kind_colors"] == ["#002200", "#000033"]
    assert (list(cells.obsm), cells.uns["mine"]["params"]["use_rep"]) == (["mine"], "X")
    cells.obs.loc["cell-5", "type"] = "T"
    with pytest.raises(ValueError, match="'type' with other values"):
        widget.write_to(cells)
    with pytest.raises(ValueError, match="cells that are not in the map: 'cell-298'"):
        make(some, autostart=False).write_to(cells[::-1])


def test_write_to_takes_only_the_rows_that_were_mapped(make, blobs, cells):
    X = blobs[0]
    numbered = anndata.AnnData(X)
    for widget in make(numbered, autostart=False), make(X[:, :5], autostart=False):
        with pytest.raises(ValueError, match="numbers are no names"):
            label(widget, [1], "a").write_to(anndata.AnnData(X[::-1].copy()), overwrite=True)
        widget.write_to(same := numbered.copy())
        assert same.obs.label.dropna().to_dict() == {"1": "a"}
    label(make(numbered, autostart=False), [1], "a").write_to(some := numbered[::-2].copy())
    assert some.obs.label.dropna().to_dict() == {"1": "a"}

    other_plate = anndata.AnnData(X + 1, obs=cells.obs[[]])
    with pytest.raises(ValueError, match="other values than those that were mapped"):
        make(cells, autostart=False).write_to(other_plate)
    assert not other_plate.obsm


def test_write_to_suits_scanpy_and_h5ad(make, cells, tmp_path):
    cells.obs["kind"] = cells.obs.kind.cat.reorder_categories(["c", "a", "b"], ordered=True)
    cells.obsm["tsne"] = np.zeros((300, 2))
    widget = label(make(cells, autostart=False), [0], 5, column="T/NK").rename_label("a", "z", "kind")
    with pytest.warns(UserWarning, match="'T_NK'"):
        widget.write_to(cells, overwrite=True)
    cells.write_h5ad(tmp_path / "cells.h5ad")
    read = anndata.read_h5ad(tmp_path / "cells.h5ad")
    assert read.obs.kind.dtype == pd.CategoricalDtype(["c", "z", "b"], ordered=True)
    assert list(read.uns["kind_colors"]) == ["#110000", "#002200", "#000033"]
    assert read.obs.T_NK.dropna().tolist() == [5]
    assert_array_equal(read.obsm["tsne"], widget.embedding)


def test_a_map_from_obsm_is_not_written_back_as_a_tsne(make, cells):
    cells.obsm["X_umap"] = cells.X[:, :2].copy()
    label(make(cells, embedding="X_umap"), [0], "T").write_to(cells)
    assert (list(cells.obsm), list(cells.obs)) == (["X_umap"], ["kind", "label"])
    other = anndata.AnnData(obs=cells.obs[[]])
    make(cells, embedding="X_umap").write_to(other)
    assert list(other.obsm) == ["X_umap"]
