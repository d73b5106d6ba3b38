"""The Python side of inspecting and selecting."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget import TSNE
from tsnewidget.analysis.differences import effects, moments, origin_of
from tsnewidget.widget.explore import hover


@pytest.fixture
def held(make):
    return lambda *X, **keywords: make(*X, autostart=False, **keywords)


@pytest.fixture
def cells(blobs):
    """20,000 genes, of which one marks the second kind of cell."""
    X, kinds = blobs
    genes = sparse.random_array((300, 20_000), density=0.01, format="lil", rng=0)
    genes[100:200, 12_345] = 3 + X[100:200, [7]] / 4
    obs = pd.DataFrame(
        {"kind": pd.Categorical(np.array(["B", "NK", "T"])[kinds])}, index=map(str, range(300))
    )
    var = pd.DataFrame(index=[f"Gene{number}" for number in range(20_000)])
    return anndata.AnnData(genes.tocsr(), obs, var, obsm={"X_pca": X, "X_other": X[:, 2:6].copy()})


def test_selection_takes_rows_or_a_mask_and_tells_only_of_changes(held):
    w, heard = held(), []
    w.observe(lambda change: heard.append(change.new.tolist()), "selection")
    for value in [7, 2, 7], np.isin(np.arange(300), [2, 7]), {2}, range(0), None:
        w.selection = value
    assert heard == [[2, 7], [2], []]


@pytest.mark.parametrize(
    ("value", "message"),
    [([300], "row 300"), ([-1], "row -1"), ([1.5], "float64"), ([True], "mask of 1"), ([[1, 2]], "shape")],
)
def test_a_bad_selection_is_refused_and_changes_nothing(held, value, message):
    w = held()
    w.selection = [4]
    with pytest.raises(ValueError, match=message):
        w.selection = value
    with pytest.raises(ValueError, match="read-only"):
        w.selection[0] = 5
    assert w.selection.tolist() == [4]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan", "precomputed"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_a_pin_has_its_true_neighbours(held, listen, metric, is_sparse):
    X = sparse.random_array((120, 3000), density=0.02, rng=0).toarray()
    X[7] = X[90]
    distances = cdist(X, X, {"manhattan": "cityblock", "precomputed": "euclidean"}.get(metric, metric))
    if metric == "precomputed":
        X = distances[8:, 8:] * (
            distances[8:, 8:] <= np.sort(distances[8:, 8:])[:, [60 if is_sparse else -1]]
        )
        distances = distances[8:, 8:]
    view = listen(held(sparse.csr_array(X) if is_sparse else X, metric=metric))
    for row in 3, 90:
        found = view.request("nearest", row=row)
        assert row not in found
        assert len(set(found)) == 10
        assert_allclose(distances[row, found], np.sort(distances[row])[1:11], atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e9])
def test_effects_are_standardised_differences_of_means(form):
    X = np.random.default_rng(0).exponential(size=(9000, 30)) * np.arange(30)
    selected = X[:, 5] + X[:, 6] > 20
    inside, outside = X[selected, 1:], X[~selected, 1:]
    expected = (inside.mean(0) - outside.mean(0)) / np.sqrt((inside.var(0) + outside.var(0)) / 2)
    origin = origin_of(form(X))
    assert_allclose(effects(moments(form(X), 1 - selected, 2, origin)).effect, [[0, *expected]], atol=1e-6)


def test_missing_values_count_on_neither_side():
    values = np.array([[np.nan], [1], [3], [np.nan], [10], [99]])
    assert_allclose(effects(moments(values, np.array([0, 0, 0, 1, 1, -1]), 2))[:2], [[[2]], [[10]]])


def test_words_of_many_texts_are_estimated_and_marked_so(held, listen):
    rng = np.random.default_rng(0)
    selected = np.arange(20_000) < 8000
    has_word = rng.random(20_000) < np.where(selected, 0.6, 0.1)
    w = held(
        rng.normal(size=(20_000, 2)),
        hover=[f"the {'walrus' * int(has)} {row}" for row, has in enumerate(has_word)],
    )
    w.selection = selected
    [word] = listen(w).request("contrast")["words"]
    assert (word["label"], word["sampled"]) == ("walrus", True)
    assert_allclose([word["inside"], word["outside"]], [0.6, 0.1], atol=0.03)


def test_an_anndata_is_told_of_in_genes_and_obs(held, listen, cells):
    w = held(cells)
    view = listen(w)
    w.selection = range(100, 200)
    found = view.request("contrast")
    assert found["features"][0]["name"] == "Gene12345"
    assert [(each["label"], each["inside"], each["outside"]) for each in found["columns"]] == [("NK", 1, 0)]
    assert found["make_up"] == [{"name": "kind", "shares": [["NK", 1]]}]
    assert view.request("describe", rows=[150]) == [[["obs_names", "150"], ["kind", "NK"]]]
    choices = view.request("color_choices", typed="gene12")
    assert (choices["names"][0], len(choices["names"]) + choices["more"]) == ("Gene12", 1111)


def test_another_representation_gives_the_map_of_a_fresh_call(make, listen, cells):
    w = make(cells, color="kind", max_iter=60)
    w.selection, w.color = [1, 2], "Gene5"
    listen(w).request("measure", features="X_other")
    assert_array_equal(w.wait().embedding, TSNE(features="X_other", max_iter=60).fit_transform(cells))
    assert (w.features, w.selection.tolist(), w.color) == ("X_other", [1, 2], "Gene5")


def test_a_refused_representation_leaves_the_run(make, listen, cells):
    cells.obsm["X_other"][3, 1] = np.nan
    w = make(cells, max_iter=60)
    before = w.wait().embedding
    with pytest.raises(RuntimeError, match="row 3"):
        listen(w).request("measure", features="X_other")
    assert_array_equal(w.embedding, before)


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_a_submap_is_the_map_of_those_rows_and_the_whole_stays(make, blobs, metric):
    X, rows = blobs[0], np.arange(90, 210)
    whole, part = (cdist(X, X), cdist(X[rows], X[rows])) if metric == "precomputed" else (X, X[rows])
    w = make(whole, metric=metric, max_iter=60, perplexity=10)
    before, w.selection = w.wait().embedding, rows
    expected = TSNE(metric=metric, max_iter=60, perplexity=10).fit_transform(part)
    assert_array_equal(w.embed_selection().wait().embedding, expected)
    assert_array_equal(w.embedding, before)


def test_submaps_keep_colours_and_share_the_selection_in_rows_of_x(held, blobs, shared):
    frame = pd.DataFrame(blobs[0]).assign(kind=np.array(["a", "b", "c"])[blobs[1]], size=blobs[0][:, 0])
    w = held(frame, hover="size", perplexity=50)
    with pytest.raises(ValueError, match="at least 3 rows"):
        w.embed_selection()
    w.color, w.selection = "kind", range(200, 300)
    submap = w.embed_selection()
    assert submap.perplexity == 30
    assert shared(submap, "coloring")["palette"][:-1] == shared(w, "coloring")["palette"][2:3]
    submap.selection = range(10, 30)
    inner = submap.embed_selection()
    inner.selection = [0, 5]
    assert w.selection.tolist() == [210, 215]
    w.selection = [0, 211]
    assert (inner.selection.tolist(), w.selection.tolist()) == ([1], [0, 211])
    submap.close()
    assert (w.submap, inner.comm) == (None, None)


def test_texts_too_large_to_carry_are_searched_and_exported_all_the_same(
    held, listen, monkeypatch, shared, exported
):
    monkeypatch.setattr(hover, "_CARRIED_BYTES", 1000)
    w = held(hover=[f"Text {row}" for row in range(300)])
    assert shared(w, "cells") == {"columns": [], "complete": False, "unshown": False, "labelled": []}
    found = np.unpackbits(listen(w).request("find", typed="xT 29")["bits"], bitorder="little")
    assert np.flatnonzero(found).tolist() == [29, *range(290, 300)]
    assert len(exported(w)["cells"]["columns"][0]["labels"]) == 300


def test_an_export_holds_no_column_that_was_not_named(held, blobs, shared, exported):
    w = held(pd.DataFrame(blobs[0]).assign(patient="Private"))
    assert shared(w, "cells")["columns"][0]["labels"] == ["Private"]
    assert exported(w)["cells"]["columns"] == []


def test_the_card_writes_means_in_their_own_types_and_lists_a_word_once(make, listen):
    late = np.arange(300) >= 100
    animals = np.where(late, "otter", "walrus")
    frame = pd.DataFrame({"latitude": np.where(late, 40.73, 40.70), "other": np.arange(300) % 7 / 2}).assign(
        day=np.datetime64("2021-01-01") + np.r_[0:99, 49, 100:299, 199],
        title=[f"{animal} number {row}" for row, animal in enumerate(animals)],
        story=[f"about {animal} {row}" for row, animal in enumerate(animals)],
    )
    widget = make(frame, perplexity=5, autostart=False)
    widget.selection = ~late
    found = listen(widget).request("contrast")
    assert found["features"][0]["means"] == ["40.7", "40.73"]
    assert found["columns"][0]["means"] == ["2021-02-19", "2021-07-19"]
    assert [each["label"] for each in found["words"]] == ["walrus"]


def test_the_kernel_finds_whatever_hover_shows(make, listen):
    random = np.random.default_rng(0)
    hover = {
        "id": pd.array([None, *range(1450000000000608605, 1450000000000608904)], "Int64"),
        "computed": random.normal(size=300),
        "single": random.normal(size=300).astype(np.float32),
        "time": np.datetime64("2021-01-01T00:00:01") + 3600 * np.arange(300),
    }
    listener = listen(make(hover=hover, autostart=False))
    for _, text in listener.request("describe", rows=[7])[0]:
        bits = listener.request("find", typed=text)["bits"]
        assert np.flatnonzero(np.unpackbits(bits, bitorder="little")).tolist() == [7]


@pytest.mark.parametrize("hover", [None, "note 0"])
def test_search_looks_through_columns_that_hover_does_not_show(make, listen, blobs, hover):
    notes = {f"note {number}": [f"<{number}, {row}>" for row in range(300)] for number in range(12)}
    listener = listen(make(pd.DataFrame(blobs[0]).assign(**notes), hover=hover, autostart=False))
    found = listener.request("find", typed="<11, 7>")
    assert np.flatnonzero(np.unpackbits(found["bits"], bitorder="little")).tolist() == [7]
    assert found["columns"] == ["note 11"]


def test_the_pin_shows_each_feature_as_it_was_given(make, listen, blobs):
    stamps = 2040791222507104570 + 1000 * np.random.default_rng(0).integers(10**15, size=300) * (
        np.arange(300) > 0
    )
    frame = pd.DataFrame(blobs[0]).assign(
        stamp=stamps, price=np.resize([1234567.25, 0.1], 300), size=np.float32(0.1)
    )
    texts = dict(listen(make(frame, features=list(frame), autostart=False)).request("features_of", row=0))
    assert [texts["stamp"], texts["price"], texts["size"]] == ["2040791222507104570", "1234567.25", "0.1"]


def test_hover_shows_a_shuffled_index_and_search_finds_it(make, listen, blobs):
    frame = pd.DataFrame(blobs[0]).sample(frac=1, random_state=0)
    listener = listen(make(frame, autostart=False))
    assert listener.request("describe", rows=[7])[0][0] == ["index", str(frame.index[7])]
    bits = listener.request("find", typed=str(frame.index[7]))["bits"]
    assert np.flatnonzero(np.unpackbits(bits, bitorder="little")).tolist() == [7]


def test_the_card_reads_a_backed_file(make, listen, blobs, tmp_path):
    X, labels = blobs
    var = pd.DataFrame(index=list("ABCDEFGH"))
    anndata.AnnData(sparse.csr_matrix(X), var=var, obsm={"X_pca": X}).write_h5ad(tmp_path / "cells.h5ad")
    cards = []
    for backed in ("r", None):
        widget = make(anndata.read_h5ad(tmp_path / "cells.h5ad", backed), autostart=False)
        widget.selection = labels == 1
        cards.append(listen(widget).request("contrast")["features"])
    assert cards[0] == cards[1] != []
