"""`nearest`, `contrast` and `history`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import pairwise_distances

from tsnewidget import TSNE


@pytest.mark.parametrize(
    ("metric", "form", "k"),
    [
        ("euclidean", np.asarray, 10),
        ("euclidean", np.asarray, 299),
        ("cosine", np.asarray, 3),
        ("chebyshev", np.asarray, 3),
        ("manhattan", sparse.csr_array, 10),
        ("precomputed", pairwise_distances, 10),
    ],
)
def test_nearest_agrees_with_all_distances_also_among_copies(make, blobs, metric, form, k):
    X = form(1000 * blobs[0][np.r_[:270, :10, [5] * 20]])
    indices, distances = make(X, metric=metric, embedding=blobs[0][:, :2]).nearest(k)
    truth = np.array(pairwise_distances(X, metric=metric))
    np.fill_diagonal(truth, np.inf)
    tolerance = {"rtol": 1e-4, "atol": 1e-6 * truth[0, 1:].max()}
    assert_allclose(distances, np.sort(truth, axis=1)[:, :k], **tolerance)
    assert_allclose(distances, np.take_along_axis(truth, indices, axis=1), **tolerance)
    assert (np.diff(np.sort(indices, axis=1)) > 0).all()


def test_contrast_is_the_cards_table_at_any_length(make, blobs, listen):
    frame = pd.DataFrame(blobs[0]).add_prefix("f").assign(kind=np.array(["a", "b", "c"])[blobs[1]])
    widget = make(frame, autostart=False)
    with pytest.raises(ValueError, match="no rows are selected"):
        widget.contrast()
    with pytest.raises(ValueError, match="299 neighbours"):
        widget.nearest(300)
    widget.selection = chosen = blobs[1] == 1
    table, inside, outside = widget.contrast(n=None), frame[chosen].iloc[:, :-1], frame[~chosen].iloc[:, :-1]
    effects = (inside.mean() - outside.mean()) / np.sqrt((inside.var(ddof=0) + outside.var(ddof=0)) / 2)
    effects = effects[effects.abs() >= 0.2].sort_values(key=abs, ascending=False)
    features = table[table.kind == "feature"]
    assert list(features.name) == list(effects.index)
    assert_allclose(features[["effect", "inside"]], np.c_[effects, inside.mean()[effects.index]])
    assert table.iloc[-1].tolist()[:5] == ["column", "kind", "b", 1, 0]
    assert [each["name"] for each in listen(widget).request("contrast")["features"]] == list(
        features.name[:6]
    )


def test_history_holds_the_maps_that_shorter_runs_end_on(make, blobs):
    widget = make(max_iter=43).wait()
    history = widget.history
    assert_array_equal(history.iterations, [10, 20, 30, 40, 43])
    assert history.kl_divergence[-1] == widget.kl_divergence
    assert history.frame_iterations[[0, -1]].tolist() == [0, 43]
    for at in 2, -1:
        expected = TSNE(max_iter=history.frame_iterations[at]).fit_transform(blobs[0])
        assert_allclose(history.frames[at], expected, atol=np.ptp(expected) / 60_000)
