"""`affinities=`: beside features, in an AnnData, and alone."""

import pickle

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE, TSNEWidget, compare
from tsnewidget.widget.run.controls import inapplicable

N = 240
RANDOM = np.random.default_rng(0)
KIND, BATCH = np.arange(N) % 4, np.arange(N) // (N // 2)
CORRECTED = 6 * np.eye(6)[KIND] + RANDOM.normal(size=(N, 6))
X = CORRECTED + 40 * BATCH[:, None] * np.eye(6)[5]
X[4] = X[0]
ISOLATED = [7, 100]


def _graph():
    """Directed and weighted, with a diagonal, rows of any length, and two that have no edge."""
    weights = kneighbors_graph(CORRECTED, 20).toarray() * RANDOM.uniform(-1, 3, (N, N)).clip(0) + np.eye(N)
    weights[ISOLATED], weights[:, ISOLATED] = 0, 0
    return sparse.coo_matrix(weights)


GRAPH = _graph()
QUICK = {"max_iter": 30}


def cells(**slots):
    obs = pd.DataFrame({"kind": KIND.astype(str)}, index=[f"cell {row}" for row in range(N)])
    return anndata.AnnData(
        obs=obs, obsp={"connectivities": GRAPH.tocsr(), "distances": GRAPH.tocsr()}, **slots
    )


def nearest(Y, to=None):
    return KDTree(Y).query(Y, 2)[1][:, 1] if to is None else KDTree(Y).query(to)[1]


def test_the_map_is_that_of_the_graph():
    fitted = TSNE(affinities=GRAPH).fit(X)
    Y, p = fitted.embedding_, (GRAPH + GRAPH.T).toarray() * (1 - np.eye(N))
    q = 1 / (1 + cdist(Y, Y, "sqeuclidean")) - np.eye(N)
    assert fitted.kl_divergence_ == pytest.approx(entropy(p.ravel(), q.ravel()), rel=2e-3)
    assert np.mean(KIND[nearest(Y)] == KIND) > 0.97
    assert np.mean(BATCH[nearest(Y)] == BATCH) < 0.65
    assert fitted.perplexity_ is None
    assert not np.array_equal(Y[0], Y[4])  # alike in X, but not in the graph
    radii = np.linalg.norm(Y - Y.mean(axis=0), axis=1)
    assert radii[ISOLATED].max() < 3 * np.median(radii)
    placed = pickle.loads(pickle.dumps(fitted)).transform(X[10:60] + 0.01)
    assert_array_equal(KIND[nearest(Y, placed)], KIND[10:60])


def test_every_form_gives_one_map():
    expected = TSNE(affinities=GRAPH, **QUICK).fit_transform(X)
    for given, data, more in [
        (GRAPH.toarray() * 2.0**-200, X, {"n_jobs": 1}),
        (GRAPH.tocsc(), X, {"pca_components": 2}),
        (GRAPH, None, {}),
        ("precomputed", GRAPH, {}),
        ("precomputed", pd.DataFrame(GRAPH.toarray()), {}),
        ("connectivities", cells(obsm={"X_pca": X}), {}),
        ("connectivities", cells(), {}),
    ]:
        assert_array_equal(clone(TSNE(affinities=given, **QUICK, **more)).fit_transform(data), expected)


def test_new_nodes_of_a_network_are_placed_by_their_edges():
    rows = GRAPH.tocsr()[np.setdiff1d(np.arange(N), ISOLATED)]
    kinds, graph = np.delete(KIND, ISOLATED), rows[:, np.setdiff1d(np.arange(N), ISOLATED)]
    fitted = pickle.loads(pickle.dumps(TSNE(affinities="precomputed").fit(graph[:200, :200])))
    assert_array_equal(kinds[nearest(fitted.embedding_, fitted.transform(graph[200:, :200]))], kinds[200:])
    assert_array_equal(fitted.transform(graph[:200, :200]), fitted.embedding_)
    with pytest.raises(ValueError, match="Row 0 has no affinity to any fitted row"):
        fitted.transform(np.zeros((1, 200)))


@pytest.mark.parametrize("form", ["beside", "key", "alone"])
def test_in_the_widget(form, tmp_path):
    data = {"beside": X, "key": cells(obsm={"X_pca": X}), "alone": GRAPH}[form]
    given = "connectivities" if form == "key" else GRAPH
    w = TSNEWidget(*[data] * (form != "alone"), affinities=given, max_iter=250).wait()
    assert "edges, and none for 2 rows" in w._state.table.note
    assert inapplicable(w._state).keys() >= {"perplexity", "global_perplexity"}
    with pytest.raises(ValueError, match=r"perplexity=10\.0 cannot apply"):
        w.perplexity = 10

    p = (GRAPH + GRAPH.T).toarray() * (1 - np.eye(N))
    in_map, kept = KDTree(w.embedding).query(w.embedding, 11)[1][:, 1:], w.quality().kept_by_row
    for row in range(8, 99):
        strongest = np.argsort(-p[row])[: min(10, np.count_nonzero(p[row]))]
        assert kept[row] == pytest.approx(np.isin(strongest, in_map[row]).mean())
    assert np.isnan(kept[ISOLATED]).all()
    assert_array_equal(w.nearest(3)[0][[9, 7]], [np.argsort(-p[9])[:3], [-1] * 3])
    added = w.add_points(
        {"beside": X[9:10] + 0.01, "key": cells(obsm={"X_pca": X + 0.01})[9], "alone": p[9:10]}[form]
    )
    assert KIND[nearest(w.embedding, added)] == KIND[9]
    assert ("distance to nearest" in list(w._state.computed)) == (form != "alone")
    w.clear_points()
    pulled, alone = (w._parts.explanation.explanation(row).result() for row in (9, 7))
    assert_allclose(pulled["weights"], p[9, pulled["neighbors"]] / p[9].sum(), rtol=1e-5)
    assert (len(alone["neighbors"]), alone["attraction"]) == (0, [0, 0])

    w.save(tmp_path / "map")
    loaded = TSNEWidget.load(tmp_path / "map", data)
    w.selection = KIND < 2
    for each in (w, loaded):
        each.max_iter = 260
    assert_array_equal(loaded.start().wait().embedding, w.start().wait().embedding)
    for each in (w, w.embed_selection().wait()):
        scope = {"X": data}
        exec(each.to_code(), scope)
        assert_array_equal(scope["Y"], each.embedding)
    w.close(), loaded.close()


def test_a_comparison_with_and_without():
    c = compare(X, affinities=[None, GRAPH, GRAPH.power(2)], **QUICK).wait()
    for pane, given in zip(c.maps, [None, GRAPH, GRAPH.power(2)], strict=True):
        assert_array_equal(pane.embedding, TSNE(affinities=given, **QUICK).fit_transform(X))
    assert [standing.rank for standing in c.ranking()] == [1, 1, 1]  # each is judged by its own neighbours
    c.close()


def test_a_network_is_compared_without_x():
    c = compare(affinities=GRAPH.toarray().tolist(), random_state=[0, 1], **QUICK).wait()
    assert_array_equal(c.maps[0].embedding, TSNE(affinities=GRAPH, **QUICK).fit_transform(None))
    c.close()
    with pytest.raises(ValueError, match="give them as a dict"):
        compare(affinities=[GRAPH, GRAPH.power(2)])


@pytest.mark.parametrize(
    ("data", "given", "message"),
    [
        (X[:50], {"affinities": GRAPH}, r"shape \(240, 240\).*each of the 50 rows"),
        (X, {"affinities": -GRAPH}, "Negative values.*similarities of 0 or more"),
        (X, {"affinities": GRAPH * np.nan}, "NaN.*of the affinities"),
        (X, {"affinities": sparse.eye_array(N)}, "no edge between any two"),
        (X, {"affinities": cdist(X, X)}, "looks like distances.*metric='precomputed'"),
        (X, {"affinities": np.tril(cdist(X, X, "sqeuclidean"))}, "looks like distances"),
        (X[:20], {"affinities": cdist(X[:20], X[:20])}, "looks like distances"),
        (X, {"affinities": kneighbors_graph(X, 15, mode="distance")}, "looks like distances"),
        (X, {"affinities": [1, 2]}, "square matrix of similarities"),
        (X, {"affinities": "connectivities"}, "X is no AnnData"),
        (X, {"affinities": "precomputed"}, "square matrix of similarities, but X has shape"),
        (X, {"affinities": GRAPH, "schedule": {5: {"global_perplexity": "auto"}}}, "cannot apply"),
        (GRAPH, {"affinities": GRAPH, "metric": "precomputed"}, "Leave out metric"),
        (GRAPH, {"affinities": "precomputed", "metric": "cosine"}, "metric needs the features"),
        (cells(), {"affinities": "connectivity"}, "Did you mean 'connectivities'"),
        (cells(), {"affinities": "distances"}, "holds distances.*affinities='connectivities'"),
    ],
)
def test_refusals(data, given, message):
    with pytest.raises(ValueError, match=message):
        TSNE(**given).fit(data)


def test_similarities_with_no_diagonal_are_not_taken_for_distances():
    distances, others = cdist(CORRECTED, CORRECTED), 1 - np.eye(N)
    for given in [
        np.exp(-distances) * others,
        (100 - distances) * others,  # which obeys the triangle inequality
        kneighbors_graph(CORRECTED, 15, mode="distance").power(0.5).multiply(np.exp(-distances)),
        np.random.default_rng(0).random((N, N)) * (BATCH[:, None] != BATCH),
        others,
        distances + np.eye(N),
    ]:
        assert TSNE(affinities=given, max_iter=1).fit_transform(X).shape == (N, 2)


def test_a_short_graph_of_distances_keeps_as_much_as_equal_weights(digits):
    def kept(Y):
        return kneighbors_graph(Y, 10).multiply(kneighbors_graph(digits, 10)).mean() * len(Y) / 10

    graph = kneighbors_graph(digits, 14, mode="distance")
    assert kept(TSNE(metric="precomputed").fit_transform(graph)) >= kept(
        TSNE(affinities=graph.sign()).fit_transform(None)
    )
