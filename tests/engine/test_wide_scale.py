"""`global_perplexity`, against the average of two dense P."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from runs import advanced, run_of
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.special import entr, softmax
from scipy.stats import entropy
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.engine.affinities.packing import rows_of_p
from tsnewidget.engine.run import Run

RANDOM = np.random.default_rng(0)
X = 3 * RANDOM.normal(size=(12, 8))[np.arange(900) % 12] + RANDOM.normal(size=(900, 8))


def dense_p(points, perplexity, mass=None):
    n, squared = len(points), cdist(points, points, "sqeuclidean")
    conditional, mass = np.zeros((n, n)), np.ones(n) if mass is None else mass
    for row, nearest in enumerate(np.argsort(squared)[:, 1 : int(3 * perplexity) + 1]):
        gaps = squared[row, nearest]
        precision = brentq(
            lambda b, d=gaps: entr(softmax(-b * d)).sum() - np.log(perplexity), 0, 9, xtol=1e-6
        )
        conditional[row, nearest] = softmax(-precision * gaps)
    drawn = np.minimum(conditional * mass, mass[:, None])
    return drawn + drawn.T


def p_of(run):
    run.prepare()
    optimizer = run._optimizer
    return rows_of_p(optimizer.edges, np.arange(run.data.n_points)).toarray()[optimizer.place][
        :, optimizer.place
    ]


def normalised(p):
    return p / p.sum()


@pytest.mark.parametrize("wide", [20, 58])
def test_few_neighbours_give_the_exact_average_also_with_copies(wide):
    mass = np.where(np.arange(200) < 5, 40, 1)
    expected = normalised(dense_p(X[:200], 10, mass) + dense_p(X[:200], wide, mass))
    found = p_of(run_of(np.repeat(X[:200], mass, axis=0), perplexity=10, global_perplexity=wide))
    assert_allclose(found, expected, rtol=2e-3, atol=1e-5 * expected.max())


def test_a_sample_of_far_neighbours_stands_for_them_all():
    expected = normalised(dense_p(X, 30) + dense_p(X, 250))
    run = advanced(run_of(X, global_perplexity=250))
    found, clusters = p_of(run), np.eye(12)[np.arange(900) % 12]
    assert np.count_nonzero(found) < np.count_nonzero(expected) / 3
    assert_allclose(clusters.T @ found @ clusters, clusters.T @ expected @ clusters, rtol=0.1, atol=1e-4)
    q = 1 / (1 + cdist(*[run.layout()] * 2, "sqeuclidean")) - np.eye(900)
    assert run.divergence() == pytest.approx(entropy(expected.ravel(), q.ravel()), abs=0.01)
    assert run.neighbors_of(7)[1].sum() == pytest.approx(1, abs=1e-3)


def test_distances_give_the_scale_that_their_rows_give():
    points, given = X[:150], {"perplexity": 10, "global_perplexity": 40}
    expected = p_of(run_of(points, **given))
    for distances in (cdist(points, points), kneighbors_graph(points, 120, mode="distance")):
        assert_allclose(p_of(run_of(distances, metric="precomputed", **given)), expected, atol=1e-6)


def test_the_exaggeration_holds_for_longer():
    plain, wide = (advanced(run_of(X[:100], global_perplexity=each), 150) for each in (None, 50))
    assert plain.settings.motion.exaggeration < 2
    assert wide.settings.motion.exaggeration == 12
    assert wide.values["max_iter"] == plain.values["max_iter"] + 50


def test_it_is_live_and_repeats_to_the_bit():
    w = TSNEWidget(X, max_iter=60, n_jobs=2, autostart=False).step(20).wait()
    w.global_perplexity = 290
    w.step(10).wait()
    state = w._state.source.submit(Run.state).result()
    w.global_perplexity = "auto"
    assert w.wait().global_perplexity == 30  # n / 100 would be narrower than the first scale
    w.perplexity = 5
    assert w.wait().global_perplexity == 9
    w.step(10).wait()
    w.global_perplexity = None
    scope = {"X": X}
    exec(w.start().wait().to_code(), scope)
    assert_array_equal(scope["Y"], w.embedding)
    resumed = advanced(Run.from_state(w._state.source.cache.data, state))
    alone = TSNE(max_iter=60, n_jobs=1, schedule={20: {"global_perplexity": 290}}).fit_transform(X)
    assert_array_equal(resumed.layout(), alone)
    assert not np.array_equal(alone, w.embedding)

    with pytest.raises(ValueError, match=r"global_perplexity=900 needs .* rows.*Use 899"):
        w.global_perplexity = 900
    w.global_perplexity, w.selection = 200, np.arange(100)
    assert w.embed_selection().global_perplexity is None
    w.close()
