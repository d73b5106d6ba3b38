"""`compare` with a dict: several embeddings of the same rows."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist, pdist

from tsnewidget import TSNE
from tsnewidget.state.snapshot import layout_of

SHARED = "neighbours shared"


@pytest.fixture
def pair(blobs):
    """The second is narrower, and has some of the first's neighbours."""
    return {
        "before": blobs[0],
        "after": np.tanh(blobs[0] @ np.random.default_rng(1).normal(size=(8, 5)) / 20),
    }


def in_common(embeddings, k=10):
    itself = np.diag(np.full(300, np.inf))
    nearest = [np.argsort(cdist(X, X) + itself, axis=1, kind="stable")[:, :k] for X in embeddings]
    return np.array([len(set.intersection(*map(set, lists))) / k for lists in zip(*nearest, strict=True)])


def assert_aligned(layout, target):
    best, _ = orthogonal_procrustes(layout - layout.mean(axis=0), target - target.mean(axis=0))
    assert_allclose(best, np.eye(len(best)), atol=1e-4)


def test_rows_are_coloured_by_the_share_of_neighbours_in_common(compare, pair, shared, listen):
    comparison, expected = compare(pair).wait(), in_common(pair.values())
    assert 0.2 < expected.mean() < 0.8
    assert shared(comparison, "titles") == ["before", "after"]
    assert_allclose(comparison.shared_neighbors(25), in_common(pair.values(), 25))
    for widget in comparison.maps:
        assert (widget.color, shared(widget, "coloring")["range"]) == (SHARED, [0, 1])
        assert_allclose(widget.to_frame()[SHARED], expected)

    listen(comparison.maps[1]).request("measure", standardize=True)
    scaled = pair["after"] / pair["after"].std(axis=0)
    assert_allclose(comparison.wait().maps[0].to_frame()[SHARED], in_common([pair["before"], scaled]))
    assert_aligned(comparison.maps[1].embedding, comparison.maps[0].embedding)

    copied = pair["after"][np.r_[[0] * 4, 4:300]]
    comparison = compare({"a": pair["before"], "b": copied}, autostart=False)
    assert_allclose(comparison.shared_neighbors(), in_common([pair["before"], copied]))

    three = [*pair.values(), pair["before"][:, 2:]]
    comparison = compare(dict(enumerate([*three[:2], sparse.csr_array(three[2])])), autostart=False)
    assert_allclose(comparison.shared_neighbors(), in_common(three))


@pytest.mark.parametrize("keywords", [{}, {"init": "random", "n_components": 3}])
def test_maps_are_aligned_in_every_outlet_and_their_code_makes_them_again(
    compare, pair, exported, shared, keywords
):
    comparison = compare(pair, **keywords).wait()
    first, second = comparison.maps
    assert_array_equal(first.embedding, TSNE(max_iter=40, **keywords).fit_transform(pair["before"]))
    assert_aligned(second.embedding, first.embedding)
    if not keywords:
        second.add_points(pair["after"][:1])
    first.perplexity = 8
    assert shared(comparison, "titles") == ["before, perplexity = 8", "after, perplexity = auto"]
    Y = comparison.wait().maps[1].embedding
    assert_aligned(Y, first.embedding)
    assert_array_equal(second.to_frame()["y"][:300], Y[:, 1])
    assert keywords or np.linalg.norm(second.added_embedding[0] - Y[0]) < np.quantile(pdist(Y), 0.05)

    scope = {"X": pair}
    exec(comparison.to_code(), scope)
    assert list(scope["Y"]) == list(pair)
    assert_array_equal(scope["Y"]["before"], first.embedding)
    assert_array_equal(scope["Y"]["after"], Y)

    pane = exported(comparison, replay=True)["panes"][1]
    earlier, scope = pane["replay"]["frames"][-1], {"X": pair["after"]}
    exec(second._parts.sharing.code(earlier["iteration"]), scope)
    for frame, layout in [(pane["saved_frame"], Y), (earlier, scope["Y"])]:
        shown = layout_of(frame | {"levels": frame["levels"].reshape(-1, len(Y))})
        assert_allclose(shown, layout, atol=np.ptp(layout) / 10_000)


def test_data_that_is_only_turned_starts_from_the_same_layout(compare, blobs):
    turned = blobs[0] @ np.linalg.qr(np.random.default_rng(0).normal(size=(12, 8)))[0].T
    first, second = compare({"a": blobs[0], "b": turned}, autostart=False).wait().maps
    assert_allclose(second.embedding, first.embedding, atol=first.embedding.std() / 20)


def test_the_overlay_gets_the_runs_own_axes(compare, pair):
    comparison = compare(pair).wait()
    first, second = comparison.maps
    first.explain = True
    own = TSNE(max_iter=40, init=second.init).fit_transform(pair["after"])
    assert_array_equal(comparison.wait().maps[1].embedding, own)
    first.explain = False
    assert_aligned(comparison.wait().maps[1].embedding, first.embedding)


def test_ready_maps_are_only_turned_and_runs_are_aligned_with_them(compare, blobs):
    flat = blobs[0][:, :2].astype(np.float32)
    embeddings = {"run": blobs[0], "flat": flat, "mirrored": flat[:, ::-1] * np.float32([1, 1.2])}
    assert (
        compare({"bits": blobs[0] > 0, "flat": flat}, metric="jaccard", autostart=False).maps[1].metric
        == "euclidean"
    )
    comparison = compare(embeddings).restart().wait()
    run, first, second = (widget.embedding for widget in comparison.maps)
    assert_array_equal(first, flat)
    assert_allclose(pdist(second), pdist(embeddings["mirrored"]), atol=1e-4)
    assert_aligned(second, flat)
    assert_aligned(run, flat)
    assert_allclose(comparison.shared_neighbors(), in_common(embeddings.values()))
    scope = {"X": embeddings}
    exec(comparison.to_code(), scope)
    assert_array_equal(list(scope["Y"].values()), [run, first, second])


def test_labels_come_from_the_embedding_that_has_them_and_shape_no_map(compare, pair, blobs, exported):
    cells = anndata.AnnData(
        obs=pd.DataFrame({"note": range(300)}).rename(index=str), obsm={"X_pca": blobs[0]}
    )
    frame = pd.DataFrame(pair["after"]).assign(kind=blobs[1] * 1000)
    comparison = compare({"cells": cells, "frame": frame}, color="kind", hover="note").wait()
    assert_allclose(comparison.shared_neighbors(), in_common(pair.values()))
    for widget in comparison.maps:
        assert widget.color == "kind"
        assert_array_equal(widget.to_frame()[["kind", "note"]], np.c_[frame.kind, range(300)])
    offered = exported(comparison, columns=["obs_names"])["common"]["colorings"]
    assert [each["name"] for each in offered] == ["obs_names", SHARED]
    comparison.maps[1].color, comparison.selection = SHARED, [5]
    assert list(comparison.maps[1].selection) == [5]


def test_embeddings_that_cannot_be_compared_are_refused(compare, blobs):
    X = blobs[0]
    frame = pd.DataFrame(X).rename(index=str)
    for embeddings, keywords, words in [
        ({"a": X}, {}, "2 to 12 embeddings"),
        ({"a": X, "b": X[1:]}, {}, "'a' has 300 and 'b' has 299"),
        ({"a": frame, "b": frame[::-1]}, {}, "in another order"),
        ({"a": frame, "b": frame.rename(index="other {}".format)}, {}, "other rows"),
        ({"a": X, "b": X * np.nan}, {}, "embedding 'b': X has a missing value"),
        ({"a": X, "b": X}, {"perplexity": [5, 9]}, "Give perplexity one value"),
        ({"a": frame, "b": X}, {"color": "kind"}, "no column 'kind'"),
    ]:
        with pytest.raises(ValueError, match=words):
            compare(embeddings, **keywords)


def test_the_column_of_the_classes_is_no_feature(compare, blobs):
    frame = pd.DataFrame(blobs[0]).assign(target=blobs[1])
    c = compare({"ready": frame[[0, 1, "target"]], "wide": frame}, color=frame.target).wait()
    assert_array_equal(c.maps[0].embedding, np.float32(blobs[0][:, :2]))
    assert c.maps[1]._state.table.features == list(range(8))
    assert "Left out as the classes of color: 'target'" in c.maps[1]._state.table.note
