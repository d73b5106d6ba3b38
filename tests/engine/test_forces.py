"""Affinities and forces against dense NumPy, finite differences and each other."""

import itertools

import numpy as np
import pytest
from runs import advanced, run_of
from scipy import sparse
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from scipy.stats import entropy
from sklearn.datasets import load_digits

from tsnewidget.engine.affinities.gaussian import calibrate, conditional
from tsnewidget.engine.affinities.packing import pack_edges, rows_of_p
from tsnewidget.engine.affinities.symmetrize import GaussianAffinities
from tsnewidget.engine.optimizer import accuracy
from tsnewidget.engine.threads import Threads, silent

DIGITS = load_digits().data + np.random.default_rng(0).normal(0, 0.01, (1797, 64))  # no ties in distance


def dense_conditional(X, perplexity):
    squared = cdist(X, X, "sqeuclidean")
    P = np.zeros_like(squared)
    for i, row in enumerate(squared):
        nearest = np.argsort(row)[1 : 1 + int(3 * perplexity)]
        gaps = row[nearest] - row[nearest[0]]
        beta = np.exp(
            brentq(lambda b, gaps=gaps: entropy(np.exp(-np.exp(b) * gaps)) - np.log(perplexity), -30, 30)
        )
        P[i, nearest] = np.exp(-beta * gaps) / np.exp(-beta * gaps).sum()
    return P


def dense_p(X, perplexity):
    P = dense_conditional(X, perplexity)
    return (P + P.T) / (2 * len(X))


def similarities(Y, dof=1):
    return (1 + cdist(Y, Y, "sqeuclidean") / dof) ** -dof - np.eye(len(Y))


def kl(P, Y, dof=1):
    return entropy(P.ravel(), similarities(Y, dof).ravel())


def forces(P, Y, dof=1):
    """The gradient's attractive and repulsive parts."""
    phi, W = similarities(Y, dof), 1 / (1 + cdist(Y, Y, "sqeuclidean") / dof)
    return [4 * (M.sum(1)[:, None] * Y - M @ Y) for M in (P * W, -phi * W / phi.sum())]


def followed_gradient(X, Y, **given):
    """Read off one step from rest, in which every gain is 0.8."""
    rate = 1e6
    plain = {"early_exaggeration_iter": 0, "learning_rate": rate, "max_step": np.inf, "max_iter": 1}
    plain["optimizer"] = "classic"
    run = run_of(X, init=Y, n_components=Y.shape[1], **plain, **given)
    start = run.layout()
    return (start - advanced(run).layout()) / (0.8 * rate), run


def relative_error(found, true):
    return np.linalg.norm(found - true) / np.linalg.norm(true)


@pytest.fixture(scope="module")
def digits_p():
    return dense_p(DIGITS, 30)


@pytest.fixture(scope="module", params=[1, 2, 3])
def half_formed(request):
    Y = advanced(run_of(DIGITS, n_components=request.param, max_iter=300)).layout()
    # On a line two points may share a spot, which a start would part.
    return run_of(DIGITS, init=Y, n_components=request.param).layout().astype(float)


@pytest.mark.parametrize("perplexity", [1.5, 5, 30, 120, 298])
def test_each_row_has_the_perplexity_asked_for(perplexity):
    run = run_of(DIGITS[:300], perplexity=perplexity)
    for row in range(300):
        rows, p = run.neighbors_of(row)
        assert len(rows) == min(299, int(3 * perplexity))
        assert p.sum() == pytest.approx(1, abs=1e-4)
        assert np.exp(entropy(p)) == pytest.approx(perplexity, rel=2e-4)


@pytest.mark.parametrize("distance", [0, 1, 1e24])
def test_tied_neighbours_share_equally(distance):
    distances = np.full((1, 96), distance, np.float32)
    distances[0, 45:] = 2 * distance + 1
    affinities = calibrate(np.zeros((1, 96), np.int32), distances, 30, Threads(1))
    np.testing.assert_allclose(conditional(affinities, 0), np.repeat([1 / 45, 0], 45), atol=1e-6)


@pytest.mark.parametrize(
    ("n_components", "dof"), [(1, 1), (2, 1), (3, 1), (5, 1), (2, 0.1), (2, 0.5), (2, 3), (2, 100), (5, 0.5)]
)
def test_exact_gradient_matches_finite_differences(n_components, dof):
    X, Y = DIGITS[:45], np.random.default_rng(1).normal(0, 2, (45, n_components))
    P, nudges = dense_p(X, 6), 1e-5 * np.eye(Y.size).reshape(-1, *Y.shape)
    numeric = np.reshape(
        [(kl(P, Y + nudge, dof) - kl(P, Y - nudge, dof)) / 2e-5 for nudge in nudges], Y.shape
    )
    assert relative_error(followed_gradient(X, Y, perplexity=6, method="exact", dof=dof)[0], numeric) < 2e-4


@pytest.mark.parametrize(("n_components", "dof"), [(2, 0.4), (2, 2), (2, 100), (5, 1), (5, 0.4), (5, 20)])
def test_trees_are_accurate_for_any_tails_and_dimension(digits_p, n_components, dof, monkeypatch):
    monkeypatch.setattr(accuracy, "SAMPLE_SIZE", len(DIGITS))
    run = advanced(run_of(DIGITS, n_components=n_components, dof=dof, max_iter=300))
    Y = run.layout().astype(float)
    attraction, repulsion = forces(digits_p, Y, dof)

    def error(**given):
        followed, run = followed_gradient(DIGITS, Y, dof=dof, **given)
        true = np.linalg.norm(followed - attraction - repulsion) / np.linalg.norm(repulsion)
        assert run.gradient_error().of_forces == pytest.approx(true, rel=0.02, abs=5e-5)
        return true

    assert error(theta=0.02) < 5e-4
    assert max(error(), error(method="barnes_hut")) < 0.02
    assert error(theta=1) > 2 * error()
    assert error(theta=0.2, expansion_order=0) < 0.2
    assert run.divergence() == pytest.approx(kl(digits_p, Y, dof), rel=3e-3)
    assert run.estimate_divergence() == pytest.approx(run.divergence(), rel=0.01)
    found = run.explain(900)
    assert found.summarised.mass.sum() + len(found.near) == 1796
    assert len(found.summarised.mass) > 0
    np.testing.assert_allclose(-4 * found.attraction, attraction[900], atol=1e-3 * attraction.std())
    np.testing.assert_allclose(-4 * found.repulsion, repulsion[900], atol=0.1 * repulsion.std())


@pytest.mark.parametrize("method", ["dual_tree", "barnes_hut"])
@pytest.mark.parametrize("expansion_order", [0, 3])
def test_error_falls_with_theta_to_nothing(half_formed, digits_p, method, expansion_order):
    attraction, repulsion = forces(digits_p, half_formed)
    errors = []
    for theta in [0.5, 0.3, 0.15, 0.002, 0]:
        given = {"method": method, "theta": theta, "expansion_order": expansion_order}
        followed, _ = followed_gradient(DIGITS, half_formed, **given)
        errors.append(np.linalg.norm(followed - attraction - repulsion) / np.linalg.norm(repulsion))
    for coarse, fine in itertools.pairwise(errors):
        assert fine < max(coarse / 1.5, 1e-4)  # until rounding is all that is left
    assert errors[0] > 10 * errors[3]
    assert errors[0] < (0.15 if expansion_order else 0.5)
    assert max(errors[3:]) < 5e-4


@pytest.mark.parametrize(("method", "bound"), [("dual_tree", 0.025), ("barnes_hut", 0.01)])
def test_expansions_beat_the_centre_of_mass(half_formed, digits_p, method, bound):
    # Two exaggerations give two equations, which leave the repulsion alone.
    _, repulsion = forces(digits_p, half_formed)
    errors = {}
    for order in (0, 3):
        given = {"method": method, "expansion_order": order}
        weak, strong = (followed_gradient(DIGITS, half_formed, exaggeration=a, **given)[0] for a in (1, 2))
        errors[order] = relative_error(2 * weak - strong, repulsion)
    assert errors[3] < min(bound, errors[0] / 2)


@pytest.mark.parametrize("kind", ["coincident", "line", "outliers", "nested"])
@pytest.mark.parametrize(("method", "n_components"), [("dual_tree", 2), ("barnes_hut", 2), ("barnes_hut", 5)])
def test_awkward_maps_get_the_right_forces(digits_p, kind, method, n_components):
    rng = np.random.default_rng(2)
    Y = rng.normal(0, 5, (1797, n_components))
    Y = {
        "coincident": Y[rng.integers(9, size=1797)],
        "line": Y * np.eye(n_components)[0],
        "outliers": Y * np.where(np.arange(1797) % 20, 0.2, 300)[:, None],
        "nested": Y * 0.99 ** np.arange(1797)[:, None],
    }[kind]
    Y = run_of(DIGITS, init=Y, n_components=n_components).layout().astype(float)  # coincident points part
    followed, _ = followed_gradient(DIGITS, Y, method=method, theta=0.1)
    assert relative_error(followed, sum(forces(digits_p, Y))) < 0.01


def reported_over_true_error(P, Y, theta):
    attraction, repulsion = forces(P, Y)
    true = attraction + repulsion
    followed, run = followed_gradient(DIGITS, Y, theta=theta)
    error, cosine = np.linalg.norm(followed - true), np.vdot(followed, true) / np.linalg.norm(followed)
    reported = run.gradient_error()
    return [
        reported.relative / (error / np.linalg.norm(true)),
        reported.of_forces / (error / np.linalg.norm(repulsion)),
        np.arccos(reported.cosine) / np.arccos(cosine / np.linalg.norm(true)),
    ]


@pytest.mark.parametrize("theta", [0.2, 0.8])
def test_reported_error_is_the_true_error(half_formed, digits_p, theta, monkeypatch):
    monkeypatch.setattr(accuracy, "SAMPLE_SIZE", len(DIGITS))
    assert reported_over_true_error(digits_p, half_formed, theta) == pytest.approx([1, 1, 1], rel=0.02)


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_a_sample_gives_the_size_of_the_error(digits_p, n_components):
    # An even map, since on a fitted one five points may hold most of the error, and a sample miss them.
    Y = np.random.default_rng(0).uniform(-30, 30, (len(DIGITS), n_components)).astype(np.float32)
    assert abs(np.log(reported_over_true_error(digits_p, Y.astype(float), 0.8))).max() < np.log(2)


@pytest.mark.parametrize("given", [{}, {"exaggeration": 3}, {"theta": 1, "expansion_order": 0}, {"theta": 0}])
def test_divergence_is_that_of_the_final_map(digits_p, given):
    run = advanced(run_of(DIGITS, max_iter=400, **given))
    assert run.divergence() == pytest.approx(kl(digits_p, run.layout()), rel=1e-3)


@pytest.mark.parametrize("iterations", [100, 500])
def test_forces_are_about_as_accurate_in_both_phases(iterations):
    assert advanced(run_of(DIGITS, max_iter=iterations)).gradient_error().of_forces < 0.1


def test_the_live_estimate_follows_the_divergence():
    run = advanced(run_of(DIGITS, max_iter=400))
    assert run.estimate_divergence() == pytest.approx(run.divergence(), rel=0.01)


@pytest.mark.parametrize("method", ["dual_tree", "barnes_hut", "exact"])
def test_an_explanation_counts_every_point_once(half_formed, digits_p, method):
    given = {
        "n_components": half_formed.shape[1],
        "method": method,
        "theta": 0.3,
        "early_exaggeration_iter": 0,
    }
    run = run_of(DIGITS, init=half_formed, **given)
    attraction, repulsion = forces(digits_p, half_formed)
    for row in (0, 900, 1796):
        found = run.explain(row)
        assert found.summarised.mass.sum() + len(found.near) in (1796, 1797)  # a summary may hold the point
        assert (len(found.near) < 900) == (method != "exact")
        assert np.all((found.path.lower <= half_formed[row]) & (half_formed[row] <= found.path.upper))
        np.testing.assert_allclose(-4 * found.attraction, attraction[row], atol=1e-3 * attraction.std())
        assert relative_error(-4 * found.repulsion, repulsion[row]) < 0.05


@pytest.mark.parametrize("n_threads", [1, 64])
def test_packed_edges_are_the_symmetric_p_in_any_number_of_bands(n_threads):
    n, k, rng = 64 * 512, 6, np.random.default_rng(0)
    indices = (np.arange(n)[:, None] + rng.integers(1, n // k, (n, k)).cumsum(axis=1)) % n
    distances = np.sort(rng.random((n, k), np.float32), axis=1)
    affinities = calibrate(indices.astype(np.int32), distances, 2, Threads(1))
    half = sparse.csr_array(
        (conditional(affinities, np.arange(n)).ravel(), indices.ravel(), np.arange(n + 1) * k)
    )
    edges, _, _ = pack_edges(
        GaussianAffinities(affinities, np.ones(n, np.float32)), Threads(n_threads), silent
    )
    assert abs(rows_of_p(edges, np.arange(n)) - (half + half.T) / (2 * n)).max() < 1e-4 / n


@pytest.mark.parametrize("method", ["dual_tree", "barnes_hut", "exact"])
@pytest.mark.parametrize(("n_components", "deviation"), [(2, 1e3), (2, 2e5), (3, 2e5)])
def test_a_wide_map_has_the_right_divergence_and_forces(digits_p, method, n_components, deviation):
    Y = np.random.default_rng(0).normal(0, deviation, (1797, n_components)).astype(np.float32).astype(float)
    run = run_of(DIGITS, init=Y, n_components=n_components, method=method, early_exaggeration_iter=0)
    assert run.divergence() == pytest.approx(kl(digits_p, Y), rel=1e-3)
    assert run.gradient_error().of_forces < 0.02
    repulsion = forces(digits_p, Y)[1]
    for row in (0, 900):
        assert relative_error(-4 * run.explain(row).repulsion, repulsion[row]) < 0.1


@pytest.mark.parametrize(
    ("method", "n_components", "dof"),
    [("dual_tree", 2, 1), ("barnes_hut", 2, 1), ("exact", 2, 1), ("dual_tree", 2, 0.5), ("auto", 5, 0.5)],
)
def test_identical_rows_weigh_as_many(method, n_components, dof):
    rng = np.random.default_rng(3)
    X, Y, m = (
        DIGITS[:700],
        rng.normal(0, 10, (700, n_components)),
        np.where(np.arange(700) % 9, 1, rng.integers(2, 60, 700)),
    )
    drawn = np.minimum(m * dense_conditional(X, 30), m[:, None])
    P, W = (drawn + drawn.T) / (2 * drawn.sum()), similarities(Y, dof) ** (1 / dof)
    Q = np.outer(m, m) * W**dof / (m @ W**dof @ m)
    gradient = ((P - Q) * W).sum(1)[:, None] * Y - ((P - Q) * W) @ Y
    rows = np.r_[np.arange(700), np.repeat(np.arange(700), m - 1)]
    followed, _ = followed_gradient(X[rows], Y[rows], method=method, theta=0.2, dof=dof, perplexity=30)
    per_row = 4 * gradient / m[:, None] * drawn.sum() / 700  # the step size follows the edges' total
    assert relative_error(followed[:700], per_row) < 0.005
    run = run_of(X[rows], init=Y[rows], n_components=n_components, method=method, dof=dof, perplexity=30)
    assert run.divergence() == pytest.approx(entropy(P.ravel(), Q.ravel()), rel=1e-3)


def test_the_error_of_a_paused_map_follows_theta():
    run, errors = advanced(run_of(DIGITS), 300), []
    for theta in (0.9, 0.5, 0.2):
        run.change(theta=theta)
        errors.append(run.gradient_error().of_forces)
    assert errors[0] > 2 * errors[1] > 4 * errors[2]
