"""`embedding=`: opening a map that exists."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.engine.neighbors import NeighborSearch


def remade(widget, X):
    scope = {"X": X}
    exec(widget.to_code(), scope)
    return scope["Y"]


@pytest.fixture
def given(blobs):
    return np.float32(blobs[0][:, :2])


def test_a_given_map_stands_with_no_search_and_is_then_judged(
    make, blobs, given, listen, exported, monkeypatch
):
    X = blobs[0]
    with monkeypatch.context() as patch:
        patch.setattr(NeighborSearch, "__init__", None)
        widget = make(embedding=given, color=blobs[1], max_iter=20)
        widget.perplexity = widget.perplexity
        assert (widget.status, widget.wait().status, widget.kl_divergence) == ("finished", "finished", None)
        assert_array_equal(widget.to_frame()[["x", "y"]], given)
        assert_array_equal(remade(widget, X), given)
        assert exported(widget)["saved_frame"]["high"] == given.max(axis=0).tolist()
    kept = kneighbors_graph(X, 10).multiply(kneighbors_graph(given, 10)).sum(axis=1) / 10
    assert_allclose(widget.quality().kept_by_row, np.ravel(kept), atol=1e-6)
    view = listen(widget)
    assert set(view.request("nearest", row=3)) == set(kneighbors_graph(X, 10)[[3]].indices)
    assert view.request("explanation", row=3)["row"] == 3
    widget.selection = range(100)
    assert_array_equal(widget.embed_selection().wait().embedding, TSNE(max_iter=20).fit_transform(X[:100]))
    assert widget.wait().status == "finished"
    assert_array_equal(widget.embedding, given)


@pytest.mark.parametrize("change", [{}, {"perplexity": 10}])
def test_play_or_a_change_carries_on_with_no_early_phase(make, blobs, given, change):
    widget = make(embedding=given, max_iter=20)
    widget.perplexity = 10 if change else widget.start().perplexity
    expected = TSNE(init=given, early_exaggeration_iter=0, max_iter=20, **change).fit_transform(blobs[0])
    assert_array_equal(widget.wait().embedding, expected)
    assert_array_equal(remade(widget, blobs[0]), expected)


@pytest.mark.parametrize("unit", [1e-4, 1e7])
def test_the_unit_of_a_map_does_not_matter(make, blobs, unit):
    X, fitted = blobs[0][20:], TSNE(max_iter=300).fit(blobs[0][20:])
    widget = make(X, embedding=fitted.embedding_ * unit, max_iter=5)
    gaps = np.linalg.norm(widget.add_points(blobs[0][:20]) / unit - fitted.transform(blobs[0][:20]), axis=1)
    assert np.median(gaps) < 0.05 * fitted.embedding_.std()
    assert_array_equal(remade(widget.start().wait(), X), widget.embedding)
    assert abs(widget.embedding).max() < 100


def test_a_fitted_estimator_brings_its_parameters(make, blobs):
    fitted = TSNE(metric="cosine", max_iter=20, schedule={5: {"perplexity": 7}}).fit(blobs[0][5:])
    widget = make(blobs[0][5:], embedding=fitted, theta=0.3)
    assert (widget.metric, widget.perplexity, widget.theta) == ("cosine", 7, 0.3)
    assert_array_equal(widget.embedding, fitted.embedding_)


def test_more_than_three_columns_are_a_map_when_n_components_says_so(make, blobs):
    widget = make(blobs[0], embedding=blobs[0][:, :5], n_components=5, autostart=False)
    assert_array_equal(widget.embedding, np.float32(blobs[0][:, :5]))


def test_a_frames_coordinates_are_no_features_and_copies_keep_their_own(make, blobs, given, shared):
    frame = (
        pd.DataFrame(blobs[0][np.arange(300).clip(9)]).add_prefix("f").assign(u=given[:, 0], v=given[:, 1])
    )
    for embedding in ["u", "v"], frame[["u", "v"]]:
        widget = make(frame, embedding=embedding, max_iter=5)
        assert_array_equal(widget.embedding, given)
        assert widget._state.table.features == list(frame.columns[:-2])
        assert_array_equal(remade(widget, frame.assign(u=frame.v)), given[:, [1, 1]])
    assert not len(shared(widget, "copies")["growth"])
    assert_array_equal(remade(widget.start().wait(), frame), widget.embedding)
    assert len(shared(widget, "copies")["growth"])


def test_the_menu_shows_a_flat_obsm_key_as_it_is(make, blobs, given, listen, shared):
    X = blobs[0]
    cells = anndata.AnnData(X, obsm={"X_pca": X[:, :5].copy(), "X_umap": given})
    widget = make(cells, embedding="X_umap", color=blobs[1], max_iter=20)
    assert_array_equal(widget.embedding, given)
    assert "X.obsm['X_umap']" in widget.to_code()
    assert_array_equal(remade(widget.start().wait(), cells), widget.embedding)
    listen(widget).request("show_map", key="X_umap")
    assert [shared(widget, "measured")[key] for key in ("maps", "shown")] == [["X_umap"], "X_umap"]
    listen(widget).request("measure", features="X_pca")
    assert_array_equal(widget.wait().embedding, TSNE(max_iter=20).fit_transform(cells))
    listen(widget).request("show_map", key="X_umap")
    listen(widget).request("measure", standardize=True)
    assert widget.standardize
    assert_array_equal(widget.wait().embedding, given)
    assert (widget.status, widget.features, widget.color) == ("finished", "X_pca", "color")


def test_with_no_data_it_is_a_viewer(blobs, given, listen, exported):
    frame = pd.DataFrame({"u": given[:, 0], "v": given[:, 1], "kind": blobs[1].astype(str)})
    for widget in (
        TSNEWidget(embedding=given, color=frame.kind),
        TSNEWidget(frame.assign(selected=False), "kind", embedding=["u", "v"]),
        TSNEWidget(
            anndata.AnnData(obs=frame[["kind"]].rename(str), obsm={"uv": given}), "kind", embedding="uv"
        ),
    ):
        widget.selection = blobs[1] == 0
        assert list(widget.wait().to_frame())[:4] == ["x", "y", "selected", "kind"]
        assert_array_equal(widget.embedding, given)
        assert exported(widget)["coloring"]["labels"] == ["0", "1", "2"]
        found = listen(widget).request("contrast")
        assert (found["features"], found["columns"][0]["label"]) == ([], "0")
        for call in widget.start, widget.quality, widget.embed_selection, lambda: widget.add_points(given):  # noqa: B023
            with pytest.raises(ValueError, match="Pass X too"):
                call()
        widget.close()


def test_what_is_no_map_of_the_rows_is_refused(make, blobs, given):
    index = pd.RangeIndex(300)
    for X, embedding, words in [
        (blobs[0], given[1:], "299 values, but X has 300 rows"),
        (blobs[0], np.where(given == given[7, 1], np.nan, given), "in row 7"),
        (blobs[0], blobs[0], "first two"),
        (blobs[0], "X_umap", "needs an X with such names"),
        (blobs[0], TSNE(), "no map yet"),
        (anndata.AnnData(blobs[0], obsm={"X_umap": given}), "umap", "Did you mean 'X_umap'"),
        (pd.DataFrame(blobs[0], index), pd.DataFrame(given, index[::-1]), "another order"),
    ]:
        with pytest.raises(ValueError, match=words):
            make(X, embedding=embedding)
