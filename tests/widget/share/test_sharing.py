"""`to_frame` and `to_code`. The page is tested in a browser."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

HOSTILE = '\'); raise SystemExit(\'"""\n\\'
ROWS = np.random.default_rng(0).normal(size=(240, 5))
DISTANCES = squareform(pdist(ROWS))
COLUMNS = {"a": ROWS[:, 0], HOSTILE: ROWS[:, 1], "b": ROWS[:, 2], "dose": 50 * ROWS[:, 3]}


def remade(widget, X):
    scope = {"X": X}
    exec(widget.to_code(), scope)
    assert scope["X"] is X
    return scope["Y"]


def test_the_frame_has_the_map_the_selection_and_the_callers_index(make):
    index = np.arange(240)[::-1] // 2
    frame = pd.DataFrame(COLUMNS | {"x": list("uv") * 120}, index=index)
    widget = make(frame, color="dose", max_iter=20).wait()
    widget.selection = [3, 5]
    result = widget.to_frame()
    assert list(result.columns) == ["x", "y", "selected", "dose", "x_input"]
    assert_array_equal(result.index, index)
    assert_array_equal(result[["x", "y"]], widget.embedding)
    assert_array_equal(np.flatnonzero(result.selected), [3, 5])
    assert_array_equal(result.x_input, frame.x)


@pytest.mark.parametrize(
    ("X", "kind"),
    [(ROWS, pd.DataFrame), (pl.DataFrame(COLUMNS), pl.DataFrame), (pa.table(COLUMNS), pa.Table)],
)
def test_the_frame_is_of_the_callers_kind(make, X, kind):
    widget = make(X, color=list("uv") * 120, n_components=3, autostart=False)
    result = widget.to_frame()
    assert isinstance(result, kind)
    assert_array_equal(np.transpose([result[name] for name in "xyz"]), widget.embedding)
    assert_array_equal(np.asarray(result["color"]), list("uv") * 120)


def test_the_code_for_a_plain_call_is_plain(make):
    code = make(pd.DataFrame(COLUMNS).drop(columns="dose"), perplexity=12).wait().to_code()
    assert code == "from tsnewidget import TSNE\n\nY = TSNE(perplexity=12).fit_transform(X)\n"


def test_the_code_follows_every_turn_of_a_steered_run(make):
    keywords = {"schedule": {25: {"momentum": 0.5}}, "init": "random", "random_state": None}
    widget = make(ROWS, max_iter=60, early_exaggeration_iter=20, autostart=False, **keywords)
    widget.step(13).wait()
    widget.perplexity, widget.max_step = 7.5, np.inf
    assert_array_equal(remade(widget.step(20).wait(), ROWS), widget.embedding)
    widget.start().wait()
    widget.exaggeration = 2
    assert widget.wait().iteration == 310
    widget.dof = 0.5
    assert widget.wait().iteration == 560
    assert_array_equal(remade(widget, ROWS), widget.embedding)
    assert_array_equal(remade(widget.restart().wait(), ROWS), widget.embedding)
    widget.close()
    assert_array_equal(remade(widget, ROWS), widget.embedding)


def test_the_code_of_a_run_that_has_not_begun_gives_its_end(make):
    widget = make(ROWS, max_iter=30, autostart=False)
    assert_array_equal(remade(widget, ROWS), widget.start().wait().embedding)


def annotated():
    names = pd.DataFrame(index=[f"gene {number}" for number in range(5)])
    return anndata.AnnData(ROWS, var=names, obsm={"X_pca": ROWS[:, :3]})


CALLS = {
    "small init": (ROWS[:100], {"init": ROWS[:100, 3:] / 1e4}),
    "large init": (ROWS, {"init": ROWS[:, 3:] / 1e4}),
    "float32 init": (ROWS, {"init": ROWS[:, 3:].astype(np.float32)}),
    "lists": (ROWS.tolist(), {"features": np.array([0, 3, 4]), "standardize": True}),
    "sparse": (sparse.coo_matrix(ROWS), {"metric": "cosine", "pca_components": 3}),
    "pandas": (pd.DataFrame(COLUMNS, index=np.arange(240)[::-1]), {"color": "dose"}),
    "numbered columns": (pd.DataFrame(ROWS), {"color": 1}),
    "text that is mostly numbers": (pd.DataFrame(COLUMNS | {"n": ["1,5", "2"] * 120}), {"hover": "n"}),
    "polars": (pl.DataFrame(COLUMNS), {"hover": ["dose"]}),
    "arrow": (pa.table(COLUMNS), {"color": "dose"}),
    "anndata": (annotated(), {}),
    "genes": (annotated(), {"features": np.array(["gene 1", "gene 4"])}),
    "distances": (DISTANCES, {"metric": "precomputed"}),
    "framed distances": (pd.DataFrame(DISTANCES), {"metric": "precomputed"}),
    "arrow distances": (pa.table(pd.DataFrame(DISTANCES)), {"metric": "precomputed"}),
    "labelled distances": (
        pd.DataFrame(DISTANCES).assign(name="n"),
        {"metric": "precomputed", "features": range(240)},
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_the_code_gives_the_same_bits_for_the_whole_and_for_a_selection(make, call):
    X, keywords = CALLS[call]
    widget = make(X, max_iter=15, **keywords).wait()
    assert_array_equal(remade(widget, X), widget.embedding)
    for rows in (range(1, 90, 2), range(5, 40)):
        widget.selection = rows
        widget = widget.embed_selection().wait()
        assert_array_equal(remade(widget, X), widget.embedding)


def test_the_code_of_a_submap_keeps_a_column_that_counts_within_it(make):
    X = pd.DataFrame(COLUMNS | {"age": np.r_[20:80, np.random.default_rng(0).integers(20, 80, 180)]})
    widget = make(X, max_iter=20).wait()
    widget.selection = range(60)
    submap = widget.embed_selection().wait()
    assert "'age'" in submap.to_code()
    assert_array_equal(remade(submap, X), submap.embedding)


def test_a_submap_is_of_the_anndata_as_it_was_at_the_call(make):
    X = anndata.AnnData(ROWS.copy(), obsm={"X_pca": ROWS[:, :3].copy()})
    widget, original = make(X, max_iter=20).wait(), X.copy()
    X.obsm["X_pca"] = ROWS[::-1, 2:]
    widget.selection = range(60)
    submap = widget.embed_selection().wait()
    assert_array_equal(remade(submap, original), submap.embedding)


@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (pdist(ROWS), "precomputed"),
        (np.triu(DISTANCES), "precomputed"),
        ([row[:place] for place, row in enumerate(DISTANCES.tolist())], "precomputed"),
        (pa.table(pl.DataFrame(COLUMNS | {"text": list("uv") * 120})), "euclidean"),
        (pd.DataFrame(ROWS, columns=pd.MultiIndex.from_product([["PE"], list("abcde")])), "euclidean"),
    ],
    ids=["condensed", "triangle", "ragged", "string_view", "two levels"],
)
def test_the_code_of_a_submap_takes_x_in_the_form_that_it_came_in(make, X, metric):
    widget = make(X, metric=metric, max_iter=5)
    widget.selection = range(3, 240, 4)
    part = widget.embed_selection().wait()
    assert_array_equal(remade(part, X), part.embedding)
