"""`add_points` against the estimator's `transform`."""

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget import TSNE


@pytest.mark.parametrize("parameters", [{}, {"n_components": 3, "pca_components": 4}])
def test_rows_are_placed_as_by_transform_and_leave_the_map_alone(make, blobs, parameters):
    fitted, new = blobs[0][::2], blobs[0][1::10]
    model = TSNE(max_iter=300, **parameters).fit(fitted)
    widget = make(fitted, max_iter=300, **parameters).wait()
    assert_array_equal(widget.add_points(new[:10]), model.transform(new[:10]))
    widget.add_points(new[10:])
    assert_array_equal(widget.added_embedding, model.transform(new))
    assert_array_equal(widget.embedding, model.embedding_)
    assert widget.status == "finished"
    assert widget.clear_points().added_embedding.shape == (0, widget.n_components)


def test_rows_added_before_the_run_end_in_the_finished_map(make, blobs, shared):
    fitted, new = blobs[0][::2], blobs[0][1::10].copy()
    model = TSNE(max_iter=300).fit(fitted)
    expected, nearest = model.transform(new), cdist(new, fitted).argmin(axis=1)
    widget = make(fitted, max_iter=300, autostart=False)
    widget.add_points(new)
    new[:] = 0
    assert_array_equal(shared(widget, "added")[0]["anchors"], nearest)
    assert_array_equal(widget.start().wait().added_embedding, expected)
    assert_array_equal(widget.embedding, model.embedding_)


def test_refused_rows_add_nothing(make):
    widget = make(autostart=False)
    with pytest.raises(ValueError, match="3 features"):
        widget.add_points(np.ones((2, 3)))
    with pytest.raises(ValueError, match="NaN"):
        widget.add_points(np.full((2, 8), np.nan))
    assert not len(widget.added_embedding)


@pytest.mark.parametrize(
    ("metric", "wide", "more"),
    [
        ("euclidean", False, {"pca_components": 4}),
        ("manhattan", False, {}),
        ("cosine", True, {}),
        ("correlation", True, {}),
        ("precomputed", False, {}),
    ],
)
def test_distances_count_what_the_fitted_rows_never_had(make, blobs, metric, wide, more):
    rows = np.pad(blobs[0], [(0, 0), (0, 600 if wide else 1)])
    fitted, new = rows[::2], rows[1::10].copy()
    new[0, -1] = 50
    name = {"manhattan": "cityblock", "precomputed": "euclidean"}.get(metric, metric)
    own, expected = cdist(fitted, fitted, name), cdist(new, fitted, name)
    form = sparse.csr_array if wide else np.asarray
    given = (own, expected) if metric == "precomputed" else (form(fitted), form(new))
    widget = make(given[0], metric=metric, autostart=False, **more)
    widget.add_points(given[1])
    widget.color = "distance to nearest"
    frame = widget.to_frame()
    assert frame.distance.idxmax() == 150
    if not more:  # or else the nearest is that in the components
        assert_allclose(frame.distance[150:], expected.min(axis=1), rtol=1e-4)
        assert_allclose(frame["distance to nearest"][:150], np.sort(own)[:, 1], rtol=1e-4)
    assert frame.distance[150] > 50 or wide


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_added_rows_have_colours_texts_and_a_place_in_the_frame(make, blobs, shared, listen, kind):
    rows = pd.DataFrame(blobs[0]).add_prefix("f").assign(digit=blobs[1], secret="s")
    rows["sort"] = pd.Categorical.from_codes(blobs[1], ["a", "b", "c"])
    widget = make(kind(rows), color="sort", hover="digit", autostart=False, max_iter=5)
    first = widget.add_points(blobs[0][:2] + 0.1, color=["c", "novel"], hover={"x": ["p", "q"]})
    widget.add_points(kind(rows[100:103].reset_index(drop=True)))

    def colors():
        return [
            [look["palette"][code] for code in look["codes"]] if (look := each["colors"]) else None
            for each in shared(widget, "added")
        ]

    _, b, c, _ = palette = shared(widget, "coloring")["palette"]
    [[_, novel]] = shared(widget, "added")[0]["colors"]["key"]
    assert (colors(), novel in palette) == ([[c, novel], [b] * 3], False)
    described = [[column["name"] for column in each["cells"]] for each in shared(widget, "added")]
    assert described == [["x", "sort", "distance"], ["digit", "sort", "distance"]]
    widget.color = "digit"
    zero, one, *_ = shared(widget, "coloring")["palette"]
    assert colors() == [[zero] * 2, [one] * 3]  # the first by their neighbours' vote

    assert type(widget.to_frame()) is type(kind(rows))
    frame = nw.from_native(widget.to_frame())
    assert_array_equal(frame[300:302].select("x", "y").to_numpy(), first)
    assert frame["added"].to_list() == [False] * 300 + [True] * 5
    assert frame["sort"].to_list()[299:] == ["c", "c", "novel", "b", "b", "b"]
    assert frame["x_input"].to_list()[300:302] == ["p", "q"]
    assert (frame["digit"].dtype, frame["digit"].to_list()[300:]) == (nw.Int64, [0, 0, 1, 1, 1])

    listen(widget).request("measure", standardize=True)
    assert nw.from_native(widget.wait().to_frame())["sort"].to_list()[301] == "novel"
    with pytest.raises(ValueError, match="color has 3 values"):
        widget.add_points(blobs[0][:2], color=[1, 2, 3])
    assert "added" not in nw.from_native(widget.clear_points().to_frame()).columns
