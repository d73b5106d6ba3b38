"""The scores of a map, against scikit-learn, SciPy and direct computation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from tsnewidget.analysis.quality import Scorer
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import silent
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

SCIPY_NAMES = {"manhattan": "cityblock"}


def scorer_of(X, **keywords):
    parameters = Parameters(**keywords)
    run = Run(read(X, parameters).data, parameters)
    neighbors = run.cache.neighbors(run.perplexity, silent)
    return Scorer(run.cache.data, neighbors)


def rows_and_layout(count, width=6, axes=2):
    X = np.random.default_rng(0).normal(size=(count, width)) / np.arange(1, width + 1)
    return X, X[:, :axes].astype(np.float32)


def kept(X, layout, metric="euclidean", k=10):
    true = NearestNeighbors(metric=metric).fit(X).kneighbors(n_neighbors=k, return_distance=False)
    mapped = NearestNeighbors().fit(layout).kneighbors(n_neighbors=k, return_distance=False)
    return np.array([len(set(a) & set(b)) / k for a, b in zip(true, mapped, strict=True)])


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
@pytest.mark.parametrize("is_sparse", [False, True])
def test_both_scores_follow_the_metric(metric, is_sparse):
    X, layout = rows_and_layout(200)
    if is_sparse:
        X = np.hstack([X, sparse.random_array((200, 3000), density=0.003, rng=0).toarray() / 4])
    scorer = scorer_of(sparse.csr_array(X) if is_sparse else X, metric=metric)
    assert sparse.issparse(scorer._data.points) == is_sparse
    quality, expected = scorer(layout), kept(X, layout, metric)
    assert_allclose(quality.kept_by_row, expected, atol=1e-6)
    assert quality.neighbors_kept == pytest.approx(expected.mean())
    correlation = spearmanr(pdist(X, SCIPY_NAMES.get(metric, metric)), pdist(layout)).statistic
    assert quality.global_structure == pytest.approx(correlation, abs=1e-5)


@pytest.mark.parametrize("axes", [1, 3])
def test_given_distances_score_as_their_rows_do(axes):
    X, layout = rows_and_layout(200, axes=axes)
    quality = scorer_of(squareform(pdist(X)), metric="precomputed")(layout)
    assert_allclose(quality.kept_by_row, kept(X, layout), atol=1e-6)
    assert quality.global_structure == pytest.approx(spearmanr(pdist(X), pdist(layout)).statistic, abs=1e-5)


def test_a_graph_is_scorerd_by_its_shortest_paths_and_its_islands_are_furthest():
    X, _ = rows_and_layout(200)
    X[150:, 0] += 50
    layout = X[:, :2].astype(np.float32)
    quality = scorer_of(kneighbors_graph(X, 30, mode="distance"), metric="precomputed")(layout)
    paths = shortest_path(kneighbors_graph(X, 10, mode="distance"), directed=False)[np.triu_indices(200, 1)]
    assert np.isinf(paths).any()
    assert_allclose(quality.kept_by_row, kept(X, layout), atol=1e-6)
    assert quality.global_structure == pytest.approx(spearmanr(paths, pdist(layout)).statistic, abs=1e-4)


def test_a_sample_of_pairs_stands_for_all():
    X, layout = rows_and_layout(1500)
    quality = scorer_of(X)(layout)
    assert quality.global_structure == pytest.approx(spearmanr(pdist(X), pdist(layout)).statistic, abs=0.01)
    assert quality.neighbors_kept == pytest.approx(kept(X, layout).mean(), abs=1e-3)


def test_copies_of_a_row_are_no_neighbours_and_share_its_score():
    X, layout = rows_and_layout(100)
    rows = np.r_[np.zeros(50, int), np.arange(100)]
    assert_allclose(scorer_of(X[rows])(layout[rows]).kept_by_row, kept(X, layout)[rows], atol=1e-6)


def test_few_rows_have_fewer_neighbours_to_keep():
    X, layout = rows_and_layout(9)
    quality = scorer_of(X)(layout)
    assert quality.k == 4
    assert_array_equal(quality.kept_by_row, kept(X, layout, k=4))


def test_a_collapsed_map_keeps_only_what_chance_does():
    X, layout = rows_and_layout(200)
    quality = scorer_of(X)(0 * layout)
    assert quality.neighbors_kept < 0.1
    assert np.isnan(quality.global_structure)
