import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsTransformer, kneighbors_graph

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


def test_a_graph_sets_the_automatic_perplexity(digits):
    graph = kneighbors_graph(digits, 15, mode="distance")
    assert TSNE(metric="precomputed", max_iter=1).fit(graph).perplexity_ == 5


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
        (lambda D: 0 * D, {}, "no variation"),
        (lambda D: sparse.csr_array(_with(D, np.s_[7, 2:], 0)), {}, "too few neighbours: row 7 has 2"),
        (
            lambda D: kneighbors_graph(D, 15, mode="distance"),
            {"perplexity": 10},
            "30 neighbours .* 15. Use 5",
        ),
        (lambda D: D, {"standardize": True}, "standardize needs the features"),
        (lambda D: D, {"pca_components": 5}, "pca_components needs the features"),
    ],
)
def test_bad_distances(embed, digits, make, parameters, message):
    with pytest.raises(ValueError, match=message):
        embed(make(cdist(digits[:40], digits[:40])), metric="precomputed", **parameters)
