"""Each metric, from the caller's matrix to the neighbours, against SciPy's brute force."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from tsnewidget import TSNE
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.threads import Threads
from tsnewidget.parameters.declarations import Parameters

# What the engine's squared distances are proportional to.
SQUARED = {
    "euclidean": lambda A, B: cdist(A, B, "sqeuclidean"),
    "manhattan": lambda A, B: cdist(A, B, "cityblock") ** 2,
    "cosine": lambda A, B: cdist(A, B, "cosine"),
    "correlation": lambda A, B: cdist(A, B, "correlation"),
}


def wide(n=120, seed=0):
    """Sparse, with empty columns, a constant one and one without a zero."""
    X = sparse.random_array((n, 600), density=0.05, rng=seed).toarray()
    X[:, 100:200], X[:, 3], X[:, 4] = 0, 2, X[:, 4] + 0.5
    return X


@pytest.mark.parametrize("metric", SQUARED)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("standardize", [False, True])
def test_neighbours_are_those_of_brute_force(reading, metric, form, standardize):
    X = wide()
    data = reading(form(X), metric=metric, standardize=standardize).data
    is_centred = standardize and metric in ("cosine", "correlation")
    assert sparse.issparse(data.points) == (form is not np.asarray and not is_centred)
    found = NeighborSearch(data, Parameters(), Threads(1)).nearest(20)

    reference = StandardScaler().fit_transform(X) if standardize else X
    true = SQUARED[metric](reference, reference)[np.ix_(found.order, found.order)]
    unit = np.sort(true)[:, 1:21].sum() / found.distances[:, :20].sum()
    np.testing.assert_allclose(found.distances[:, :20] * unit, np.sort(true)[:, 1:21], rtol=1e-3)
    np.testing.assert_allclose(
        np.take_along_axis(true, found.indices[:, :20], 1), np.sort(true)[:, 1:21], rtol=1e-3
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_new_rows_meet_the_same_neighbours(reading, metric, form):
    X, new = wide(), wide(10, seed=1)
    new[:, 150] = 3  # a column that the fitted rows leave empty
    given = reading(form(X), metric=metric)
    rows = given.reader.points(form(new), str, Threads(1))
    indices, _ = NeighborSearch(given.data, Parameters(), Threads(1)).query(rows, 5)
    assert np.array_equal(indices, np.argsort(SQUARED[metric](new, X))[:, :5])


@pytest.mark.parametrize("metric", ["euclidean", "correlation"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_pca_components_are_the_principal_ones(reading, metric, form):
    X = wide()
    X[:, 200:230] += np.repeat(np.eye(6), 5, axis=1)[np.arange(120) % 6] * np.linspace(1, 3, 30)
    X = np.vstack([X, X[:40]])  # copies count towards the axes
    data = reading(form(X), metric=metric).data.reduced(Parameters(pca_components=5))
    if metric == "correlation":
        X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
    ours, true = pdist(data.points[data.point_of_row]), pdist(PCA(5, svd_solver="full").fit_transform(X))
    np.testing.assert_allclose(ours / ours.mean(), true / true.mean(), atol=1e-3)


@pytest.mark.parametrize(
    "parameters", [{}, {"metric": "correlation"}, {"metric": "manhattan"}, {"pca_components": 5}]
)
def test_a_very_wide_sparse_matrix_stays_sparse(parameters):
    random, n = np.random.default_rng(0), 1000
    topics = np.arange(n) % 4
    words = np.hstack(
        [topics[:, None] * 20 + random.integers(20, size=(n, 10)), random.integers(100_000, size=(n, 5))]
    )
    X = sparse.coo_array((np.ones(words.size), (np.repeat(np.arange(n), 15), words.ravel())), (n, 100_000))
    TSNE(max_iter=1, **parameters).fit(X)  # the compiler's memory is not the subject
    tracemalloc.start()
    Y = TSNE(max_iter=300, **parameters).fit_transform(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * 100_000 * 4 / 8
    assert (topics[np.argsort(cdist(Y, Y))[:, 1]] == topics).mean() > 0.95


def test_sparse_duplicates_constants_and_offsets(reading, points):
    X = wide()
    X[7] = X[2]
    assert reading(sparse.csr_array(X)).data.point_of_row[7] == 2
    moved = np.insert(X, 0, 1e9, axis=1)
    assert np.array_equal(points(sparse.csr_array(moved)), points(sparse.csr_array(X)))


def test_standardising_centres_a_sparse_matrix_for_any_metric_or_names_the_remedy(points):
    keywords = {"metric": "canberra", "standardize": True}
    np.testing.assert_allclose(points(sparse.csr_array(wide()), **keywords), points(wide(), **keywords))
    with pytest.raises(MemoryError, match=r"fills in the sparse X.*with_mean=False"):
        points(sparse.eye_array(10**6, format="csr"), metric="cosine", standardize=True)


def test_a_sparse_matrix_is_not_changed(reading):
    X = sparse.csr_array(([1.0, 0, 2, 2, 3], [900, 5, 7, 7, 1], [0, 2, 4, 5]), (3, 1000))
    reading(X, metric="cosine")
    reading(X, standardize=True)
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 0, 2, 2, 3], [900, 5, 7, 7, 1])


@pytest.mark.parametrize(
    ("change", "metric", "message"),
    [
        ((np.s_[9, 250], np.nan), "euclidean", "column 250, first in row 9"),
        ((np.s_[9], 0), "cosine", "row 9, which is all zeros"),
        ((np.s_[9], 0.1), "correlation", "row 9, which is constant"),
        ((np.s_[:], 0), "euclidean", "no variation"),
    ],
)
def test_bad_sparse_input(embed, change, metric, message):
    X = wide()
    X[change[0]] = change[1]
    with pytest.raises(ValueError, match=message):
        embed(sparse.csr_array(X), metric=metric)


def test_a_narrow_sparse_matrix_is_read_as_the_dense_one(points, digits):
    assert np.array_equal(points(sparse.csr_array(digits)), points(digits))
