import numpy as np
import pytest
from runs import advanced, run_of
from scipy import sparse
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.neighbors import kneighbors_graph

from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.pca import leading_eigenvectors
from tsnewidget.engine.run import Run
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

DIGITS = load_digits().data


def start(X, **parameters):
    parameters = Parameters(**parameters)
    return Run(read(X, parameters).data, parameters).layout()


def correlations(A, B):
    return [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(A.T, B.T, strict=True)]


@pytest.mark.parametrize("form", [np.asarray, lambda X: sparse.hstack([X, sparse.eye(len(X))], format="csr")])
def test_the_default_is_pca(form):
    Y = start(form(DIGITS), n_components=3)
    assert Y.dtype == np.float32
    assert Y[:, 0].std() == pytest.approx(1e-4, rel=1e-3)
    assert min(correlations(Y, PCA(3).fit_transform(DIGITS))) > 0.999


def test_outliers_take_no_axis():
    Y = start(np.vstack([DIGITS, 1e4 * np.eye(3, 64)]))
    assert min(correlations(Y[:-3], PCA(2).fit_transform(DIGITS))) > 0.999
    assert Y[:-3, 0].std() > 0.5e-4


@pytest.mark.parametrize("X", [np.arange(50.0)[:, None], np.outer(np.arange(50), np.arange(40)), np.eye(50)])
def test_no_axis_is_flat_and_no_two_points_coincide(X):
    Y = start(X, n_components=3)
    assert np.linalg.matrix_rank(Y - Y.mean(axis=0)) == 3
    assert len(np.unique(Y, axis=0)) == 50


def test_the_random_start_follows_the_seed():
    first, again, other = (start(DIGITS, init="random", random_state=seed) for seed in (1, 1, 2))
    assert first.std() == pytest.approx(1e-2, rel=0.05)
    assert np.array_equal(first, again)
    assert max(correlations(first, other)) < 0.1


def test_a_given_start_has_a_row_for_each_row():
    init = np.random.default_rng(0).normal(size=(5, 2))
    init.flags.writeable = False
    assert np.array_equal(start(DIGITS[[0, 1, 0, 2, 3]], init=init), init[[0, 1, 0, 3, 4]].astype(np.float32))
    with pytest.raises(ValueError, match="row 3"):
        start(DIGITS[:5], init=np.where(np.arange(5)[:, None] == 3, np.nan, init))


def test_distances_get_a_spectral_start():
    sheet = np.random.default_rng(0).random((800, 2)) * [1.5, 1]
    assert min(correlations(start(cdist(sheet, sheet), metric="precomputed"), sheet)) > 0.9


def test_many_points_under_a_metric_start_without_their_neighbours(monkeypatch):
    monkeypatch.setattr(NeighborSearch, "nearest", lambda *_: pytest.fail("The start waited for the search."))
    X = np.random.default_rng(0).normal(size=(21_000, 4)) * [9, 4, 1, 1]
    assert min(correlations(start(X, metric="chebyshev"), X[:, :2])) > 0.9


def test_the_spectral_start_of_a_short_graph_has_converged():
    graph = kneighbors_graph(DIGITS, 14)
    graph = sparse.csr_array(graph + graph.T)
    root = np.sqrt(graph.sum(axis=1))
    modes = eigsh(graph / root / root[:, None], 3, which="LA", v0=root + 1)[1][:, 1::-1] / root[:, None]
    assert min(correlations(start(graph, affinities="precomputed"), modes)) > 0.99


@pytest.mark.parametrize("rank", [1, 3, 200])
def test_lanczos_finds_orthonormal_eigenvectors_at_any_rank(rank):
    basis = np.linalg.qr(np.random.default_rng(0).normal(size=(200, rank)))[0]
    matrix = basis * 0.5 ** np.arange(rank) @ basis.T
    found = leading_eigenvectors(matrix.__matmul__, 200, 3, spare=2, steps=6)
    np.testing.assert_allclose(found.T @ found, np.eye(3), atol=1e-9)
    np.testing.assert_allclose(np.abs(np.diag(found.T @ basis[:, :3])), 1, atol=1e-6)


@pytest.mark.parametrize("scale", [1e-4, 1, 100, 1e5])
def test_classes_that_start_on_one_spot_unfold(scale):
    X, labels = make_blobs(900, 10, centers=3, center_box=(-50, 50), random_state=0)
    Y = advanced(run_of(X, init=scale * np.array([[0, 0], [1, 0], [0, 1]])[labels])).layout()
    assert len(np.unique(Y, axis=0)) == len(X)
    assert trustworthiness(X, Y) > trustworthiness(X, advanced(run_of(X)).layout()) - 0.01


def test_a_start_on_a_line_is_lifted_off_it():
    Y = start(DIGITS, init=np.outer(np.arange(1797), [1, 1]))
    assert np.ptp(Y[:, 0] - Y[:, 1]) > 1
