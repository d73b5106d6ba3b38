"""`nearest`, `contrast` and `history`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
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
    higher, lower = effects[effects >= 0.2], effects[effects <= -0.2]
    effects = pd.concat([higher.sort_values(ascending=False), lower.sort_values()])
    features = table[table.kind == "feature"]
    assert list(features.name) == list(effects.index)
    assert_allclose(features[["effect", "inside"]], np.c_[effects, inside.mean()[effects.index]])
    assert table.iloc[-1].tolist()[:5] == ["column", "kind", "b", 1, 0]
    assert [each["name"] for each in listen(widget).request("contrast")["features"]] == list(
        features.name[:6]
    )


@pytest.fixture
def stimulated():
    """Two types of cell with ten markers each, resting or stimulated. ISG15 rises in both types."""
    rng, (is_monocyte, is_stimulated) = np.random.default_rng(0), np.divmod(np.arange(400) // 100, 2)
    X = rng.normal(size=(400, 21)) + np.c_[np.outer(is_monocyte, [6] * 10 + [-9] * 10), 2 * is_stimulated]
    frame = pd.DataFrame(X, columns=[*(f"{kind}{n}" for kind in "MT" for n in range(10)), "ISG15"])
    return frame.assign(group=np.repeat(["T", "T+", "mono", "mono+"], 100))


def test_contrast_holds_the_selection_against_other_rows_or_a_class(make, stimulated, listen):
    w = make(stimulated, color="group", autostart=False)
    view, resting = listen(w), stimulated.group == "mono"
    w.selection = resting
    view.request("hold", is_held=True)
    assert view.request("contrast") is None
    w.selection = stimulated.group == "mono+"
    assert all(name.startswith("M") for name in w.contrast(8).name[:8])
    for against in "mono", resting, range(200, 400):
        first = w.contrast(against=against).iloc[0]
        assert (first["name"], first.outside) == ("ISG15", pytest.approx(stimulated.ISG15[resting].mean()))
    assert view.request("contrast")["features"][0]["name"] == "ISG15"
    for wrong, message in (
        ({"against": "B"}, "not among"),
        ({"against": "mono+"}, "nothing to"),
        ({"by": "M0"}, "classes"),
    ):
        with pytest.raises(ValueError, match=message):
            w.contrast(**wrong)


def test_contrast_by_a_column_is_that_of_each_class_in_turn(make, stimulated):
    texts = [f"{['otter', 'walrus'][row // 200]} number {row}" for row in range(400)]
    w = make(stimulated.assign(text=texts), autostart=False)
    for name, found in w.contrast(3, by="group").groupby("class"):
        w.selection = stimulated.group == name
        alone = w.contrast(3).query("name != 'group'")
        assert (
            found[["name", "label"]].fillna("").values.tolist()
            == alone[["name", "label"]].fillna("").values.tolist()
        )
        assert_allclose(found.effect, alone.effect)


def test_contrast_leaves_out_dimensions_that_have_no_name(make, blobs):
    X, kinds = blobs
    for given, names in (
        (X, []),
        (pd.DataFrame(X), []),
        (pd.DataFrame({"emb": list(X), "age": X[:, 0]}), ["age"]),
    ):
        w = make(given, autostart=False, features=["emb", "age"] if names else None)
        w.selection = kinds == 0
        assert list(w.contrast().name) == names


def test_added_rows_are_voted_on_selected_and_held_against_the_old(make, stimulated, listen, tmp_path):
    old, new = stimulated[stimulated.group.isin(["T", "mono"])], stimulated[300:].drop(columns="group")
    w = make(old, color="group", max_iter=20).wait()
    w.add_points(new[:60])
    w.add_points(new[60:].to_numpy())
    assert w.to_frame().query("added").group.tolist() == ["mono"] * 100
    w.selection = w.to_frame().added
    assert (len(w.selection), w.to_frame().selected.tolist()) == (0, [False] * 200 + [True] * 100)
    first = w.contrast(against="mono").iloc[0]
    assert (first["name"], first.inside) == ("ISG15", pytest.approx(new.ISG15.mean()))
    w.save(tmp_path / "map.tsne")
    loaded = type(w).load(tmp_path / "map.tsne").rename_label("mono", "monocytes", "group")
    assert loaded.to_frame().query("added").group.tolist() == ["monocytes"] * 100
    assert loaded.added_selection.tolist() == w.added_selection.tolist() == [*range(100)]
    loaded.close()
    w.clear_points().add_points(new)
    assert not w.to_frame().selected.any()


def test_either_kind_of_selection_replaces_the_whole(make, blobs, listen, tmp_path):
    w, heard = make(max_iter=20).wait(), []
    w.add_points(blobs[0][:20] + 0.1)
    w.observe(lambda change: heard.append(change.new.tolist()), "added_selection")
    listen(w).request("select", bits=np.packbits(np.isin(range(320), [7, 302, 319]), bitorder="little"))
    w.save(tmp_path / "map.tsne")
    loaded = type(w).load(tmp_path / "map.tsne")
    assert (loaded.selection.tolist(), loaded.added_selection.tolist()) == ([7], [2, 19])
    loaded.close()
    with pytest.raises(ValueError, match="numbers below 20"):
        w.added_selection = [20]
    w.added_selection = range(2)
    assert np.flatnonzero(w.to_frame().selected).tolist() == [300, 301]
    w.selection = [5]
    assert heard == [[2, 19], [0, 1], []]


def test_copies_are_at_no_distance_and_wrong_labels_get_a_suggestion(make, blobs, listen):
    X, kinds = np.vstack([blobs[0], blobs[0][[7, 150]] + [[0], [0.001]]]), [2, *blobs[1][1:], 0, 1]
    w = make(X, color={"kind": kinds}, autostart=False)
    w.color = "distance to nearest"
    distances = cdist(X, X) + np.diag(np.full(302, np.inf))
    assert_allclose(w.to_frame()["distance to nearest"], distances.min(axis=1), atol=1e-5)
    w.color = "disagreement (kind)"
    assert listen(w).request("suggest", rows=[0, 1]) == ["0", ""]


def test_history_holds_the_maps_that_shorter_runs_end_on(make, blobs):
    widget = make(max_iter=43).wait()
    history = widget.history
    assert_array_equal(history.iterations, [10, 20, 30, 40, 43])
    assert history.kl_divergence[-1] == widget.kl_divergence
    assert history.frame_iterations[[0, -1]].tolist() == [0, 43]
    for at in 2, -1:
        expected = TSNE(max_iter=history.frame_iterations[at]).fit_transform(blobs[0])
        assert_allclose(history.frames[at], expected, atol=np.ptp(expected) / 60_000)
