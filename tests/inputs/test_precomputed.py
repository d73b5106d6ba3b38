import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsTransformer, NearestNeighbors, kneighbors_graph

from tsnewidget import TSNE

FORMS = {
    "dense": lambda X: cdist(X, X),
    "tiny": lambda X: cdist(X, X) * 1e-200,
    "frame": lambda X: pd.DataFrame(cdist(X, X)),
    "graph": lambda X: kneighbors_graph(X, 90, mode="distance"),
    "graph with self": KNeighborsTransformer(n_neighbors=90).fit_transform,
}


@pytest.mark.parametrize("form", FORMS)
def test_distances_give_the_quality_of_the_data(embed, digits, recall, form):
    given, raw = embed(FORMS[form](digits), metric="precomputed"), embed(digits)
    assert recall(digits, given) > recall(digits, raw) - 0.015


def _half(D, fill, keeps=np.tril, diagonal=0):
    return np.where(keeps(np.ones(D.shape), diagonal), D, fill)


HALVES = {
    "tril": np.tril,
    "triu": np.triu,
    "NaN above": lambda D: _half(D, np.nan),
    "NaN below and on the diagonal": lambda D: _half(D, np.nan, np.triu, 1),
    "NaN on the diagonal": lambda D: D + np.diag(np.full(len(D), np.nan)),
    "infinity above": lambda D: _half(D, np.inf),
    "masked": lambda D: np.ma.masked_invalid(_half(D, np.nan)),
    "frame": lambda D: pd.DataFrame(_half(D, np.nan)),
    "ragged": lambda D: [row[: place + 1] for place, row in enumerate(D.tolist())],
    "condensed": squareform,
    "condensed list": lambda D: squareform(D).tolist(),
    "condensed series": lambda D: pd.Series(squareform(D)),
    "names that repeat": lambda D: pd.DataFrame(D, *[np.arange(len(D)) % 3] * 2),
}


@pytest.mark.parametrize("form", HALVES)
def test_half_of_the_distances_give_the_same_map(embed, digits, form):
    X = digits[np.arange(60) % 57]
    D, keywords = cdist(X, X), {"metric": "precomputed", "max_iter": 5}
    assert np.array_equal(embed(HALVES[form](D), **keywords), TSNE(**keywords).fit_transform(D))


@pytest.mark.parametrize("half", [sparse.tril, sparse.triu])
def test_half_of_a_graph_is_mirrored(points, digits, half):
    graph = kneighbors_graph(digits, 15, mode="distance")
    for whole in (graph.maximum(graph.T), sparse.csr_array(cdist(digits[:50], digits[:50]))):
        assert np.array_equal(points(half(whole), metric="precomputed"), points(whole, metric="precomputed"))


@pytest.mark.parametrize("form", ["tril", "names that repeat"])
def test_transform_reads_distances_as_fit_does(digits, form):
    D = cdist(digits[:60], digits[:60])
    model = TSNE(metric="precomputed", max_iter=5).fit(HALVES[form](D))
    assert np.array_equal(model.transform(HALVES[form](D)), model.transform(D))


@pytest.mark.parametrize("offset", [0, 30])
def test_rounding_of_either_sign_is_taken(points, iris, offset):
    X = iris.iloc[:, :4].to_numpy() + offset
    D = 1 - cosine_similarity(X.astype(np.float32))
    assert D.diagonal().min() < 0 < D.diagonal().max()
    read = points(D, metric="precomputed")
    assert np.corrcoef(read[0, :100], cdist(X[:1], X[:100], "cosine")[0])[0, 1] > 0.999


@pytest.mark.parametrize("form", ["dense", "frame", "graph"])
def test_distances_without_their_metric_are_pointed_out(digits, form):
    with pytest.warns(UserWarning, match="pass metric='precomputed'"):
        TSNE(max_iter=1).fit(FORMS[form](digits[:100]))


def test_a_graph_sets_the_automatic_perplexity(digits):
    graph = kneighbors_graph(digits, 15, mode="distance")
    assert TSNE(metric="precomputed", max_iter=1).fit(graph).perplexity_ == 13.5


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
def test_identical_rows_share_a_position_despite_rounding(iris, metric):
    X = iris.iloc[:, :4].to_numpy()
    X = np.vstack([X, X[:30]])
    Y = TSNE(metric="precomputed", max_iter=50).fit_transform(pairwise_distances(X, metric=metric))
    assert np.array_equal(Y[150:], Y[:30])
    assert len(np.unique(Y, axis=0)) >= 140


def test_a_stored_zero_is_a_neighbour(reading):
    graph = kneighbors_graph(np.repeat(np.arange(20.0), 2)[:, None], 6, mode="distance")
    assert reading(graph, metric="precomputed").data.max_neighbors == 6


def test_copies_that_fill_their_rows_of_a_graph_share_a_position(digits, recall):
    X = np.vstack([digits[:200], np.repeat([digits[0], np.full(64, 50)], 60, axis=0)])
    graph = kneighbors_graph(X, 45, mode="distance")
    model = TSNE(metric="precomputed", perplexity=15).fit(graph)
    Y = model.embedding_
    assert (Y[200:260] == Y[0]).all()
    assert len(np.unique(Y, axis=0)) == 201
    assert recall(X[:200], Y[:200]) > 0.7
    assert cdist(Y[-1:], Y[:200]).min() > 5 * np.median(np.sort(cdist(Y[:200], Y[:200]))[:, 1])
    new = NearestNeighbors(n_neighbors=45).fit(X).kneighbors_graph(X[[0, -1, 7]] + 0.01, mode="distance")
    assert np.array_equal(cdist(model.transform(new), Y[[0, -1, 7]]).argmin(axis=1), [0, 1, 2])


def test_a_graph_that_is_mostly_copies_is_no_triangle(reading):
    X = np.r_[np.arange(60) % 3, 0.4][:, None]
    data = reading(kneighbors_graph(X, 10, mode="distance"), metric="precomputed").data
    assert data.counts.tolist() == [20, 20, 20, 1]


def test_a_half_that_holds_one_number_is_mirrored(points, digits):
    D = cdist(digits[:40], digits[:40], "cosine")
    for half in (np.tril, np.triu):
        assert np.allclose(
            points(1 - half(1 - D), metric="precomputed"), points(D, metric="precomputed"), atol=1e-6
        )


def test_similarities_with_an_empty_diagonal_are_refused(reading, digits):
    S = np.exp(-cdist(digits, digits) / 30) - np.eye(len(digits))
    graph = kneighbors_graph(digits, 15).multiply(S)
    for X in (S, np.tril(S), graph, graph + graph.T):
        with pytest.raises(ValueError, match=r"looks like similarities.*affinities="):
            reading(X, metric="precomputed")


def _connectivities(D):
    """As UMAP makes them."""
    graph = kneighbors_graph(D, 10, mode="distance", metric="precomputed")
    distances = graph.data.reshape(-1, 10)
    graph.data = np.exp((distances.min(axis=1, keepdims=True) - distances) / 5).ravel()
    return graph + graph.T - graph.multiply(graph.T)


def _with(matrix, place, value):
    matrix[place] = value
    return matrix


@pytest.mark.parametrize(
    ("make", "parameters", "message"),
    [
        (lambda D: D[:, :30], {}, r"square .* \(40, 30\)"),
        (lambda D: _with(D, (4, 9), -2), {}, "-2 in column 9, row 4"),
        (lambda D: sparse.csr_array(_with(D, (4, 9), -2)), {}, "-2 in column 9, row 4"),
        (lambda D: _with(D, (4, 9), np.inf), {}, "column 9, first in row 4"),
        (lambda D: np.exp(-D / 50), {}, "similarities"),
        (lambda D: np.tril(np.exp(-D / 50)), {}, "similarities"),
        (lambda D: squareform(D)[1:], {}, "pdist.*39 rows have 741, and 40 have 780"),
        (lambda D: _with(_half(D, np.nan), (9, 4), np.nan), {}, "missing value"),
        (lambda D: kneighbors_graph(D, 15, mode="distance").toarray(), {}, "csr_array"),
        (lambda D: pd.DataFrame(D).iloc[:, ::-1], {}, r"another order.*X\[X.index\]"),
        (_connectivities, {}, "connectivities.*similarities"),
        (lambda D: 0 * D, {}, "no variation"),
        (lambda D: sparse.csr_array(_with(D, np.s_[7], 0)), {}, "too few neighbours: row 7 has 0"),
        (
            lambda D: kneighbors_graph(D, 15, mode="distance"),
            {"perplexity": 30},
            "30 neighbours .* 15. Use 15",
        ),
        (lambda D: D, {"standardize": True}, "standardize needs the features"),
        (lambda D: D, {"pca_components": 5}, "pca_components needs the features"),
    ],
)
def test_bad_distances(embed, digits, make, parameters, message):
    with pytest.raises(ValueError, match=message):
        embed(make(cdist(digits[:40], digits[:40])), metric="precomputed", **parameters)
