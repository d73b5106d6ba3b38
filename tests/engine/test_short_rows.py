"""Graphs of distances whose rows differ in length. Each row uses what it has."""

import numpy as np
import pytest
from runs import advanced, run_of
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_digits
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.engine.run import Run

DIGITS, LABELS = load_digits(return_X_y=True)
X = DIGITS[:600] + np.random.default_rng(0).normal(0, 0.01, (600, 64))
RAGGED = np.resize([1, 2, 3, 10, 40, 90, 200], 600)


def graph_of(lengths, rows=X):
    """Each row's distances to as many of its nearest in X as `lengths` says."""
    distances = cdist(rows, X)
    ranks = distances.argsort(axis=1).argsort(axis=1) - (rows is X)
    return sparse.csr_array(np.where(ranks < np.reshape(lengths, (-1, 1)), distances, 0))


def one_short(length):
    return graph_of(np.r_[length, [90] * 599])


def kept(Y):
    return kneighbors_graph(Y, 10).multiply(kneighbors_graph(X, 10)).sum() / 6000


def test_one_short_row_costs_the_others_nothing():
    whole, short = (TSNE(metric="precomputed").fit(one_short(length)) for length in (90, 3))
    assert short.perplexity_ == 30
    assert short.kl_divergence_ == pytest.approx(whole.kl_divergence_, rel=0.05)
    assert kept(short.embedding_) > kept(whole.embedding_) - 0.01
    assert LABELS[cdist(short.embedding_[:1], short.embedding_)[0].argsort()[1]] == LABELS[0]


def test_each_row_gets_the_perplexity_that_it_can_give():
    run = run_of(graph_of(RAGGED), metric="precomputed")
    for row, length in enumerate(RAGGED[:70]):
        rows, p = run.neighbors_of(row)
        assert rows.tolist() == cdist(X[[row]], X)[0].argsort()[1 : 1 + min(length, 90)].tolist()
        assert p.sum() == pytest.approx(1, abs=1e-4)
        assert np.exp(entropy(p)) == pytest.approx(np.clip(0.9 * length, 1, 30), rel=1e-3)


def test_a_second_scale_uses_the_long_rows():
    run = advanced(run_of(graph_of(RAGGED), metric="precomputed", perplexity=10, global_perplexity=60))
    assert [len(run.neighbors_of(row)[0]) for row in range(7)] == [1, 2, 3, 10, 40, 90, 180]
    assert [run.neighbors_of(row)[1].sum() for row in range(7)] == pytest.approx([1] * 7, abs=1e-4)
    assert 0 < run.divergence() < 2


def test_a_new_row_may_be_short():
    model = TSNE(metric="precomputed").fit(one_short(3))
    placed = model.transform(graph_of(RAGGED[:70], DIGITS[:70] + 1))
    assert (LABELS[cdist(placed, model.embedding_).argmin(axis=1)] == LABELS[:70]).mean() > 0.95


def test_the_widget_lists_and_scores_only_the_neighbours_that_a_row_has():
    w = TSNEWidget(graph_of(RAGGED), metric="precomputed").wait()
    rows, distances = w.nearest(5)
    assert ((rows >= 0).sum(axis=1) == np.minimum(RAGGED, 5)).all()
    assert (np.isinf(distances) == (rows < 0)).all()
    in_map = kneighbors_graph(w.embedding, 10).multiply(graph_of(np.minimum(RAGGED, 10)).sign())
    assert w.quality().neighbors_kept == pytest.approx((in_map.sum(axis=1).A1 / RAGGED.clip(0, 10)).mean())
    w.close()


def test_a_short_row_takes_nothing_from_the_rows_beside_a_heap():
    graph = kneighbors_graph(np.vstack([X, np.repeat(X[[5]], 60, axis=0)]), 45, mode="distance").tolil()
    graph.rows[0], graph.data[0] = graph.rows[0][:3], graph.data[0][:3]
    data = run_of(graph.tocsr(), metric="precomputed").data
    assert np.diff(data.points.indptr).tolist() == [3] + [45] * 599


def test_a_run_stored_by_0_3_0_goes_on_at_the_perplexity_of_its_shortest_row():
    run = advanced(run_of(one_short(3), metric="precomputed", perplexity=2.7), 20)
    state = run.state()
    for values in ("first", "requested", "in_force"):
        state["scheduler"][values]["perplexity"] = "auto"
    np.testing.assert_array_equal(advanced(Run.from_state(run.data, state)).layout(), advanced(run).layout())
