"""The multiscale optimiser, against the classic one and against NumPy."""

import numpy as np
import pytest
from runs import advanced, run_of
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, make_blobs

from tsnewidget.engine.run import Run

DIGITS = load_digits().data
BLOBS, LABELS = make_blobs(6000, 20, centers=8, random_state=0)


def recall(X, Y):
    rows = slice(None, None, 4)
    true, found = (KDTree(Z).query(Z[rows], 11)[1][:, 1:] for Z in (X, Y))
    return (true[:, :, None] == found[:, None]).any(2).mean()


def cluster_share(Y, labels):
    """A typical cluster's radius over the map's."""
    return np.mean([np.linalg.norm(Y[labels == c].std(0)) for c in set(labels)]) / np.linalg.norm(Y.std(0))


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_a_third_of_the_iterations_give_a_better_map(n_components):
    new, old = (
        advanced(run_of(BLOBS, n_components=n_components, optimizer=name))
        for name in ("multiscale", "classic")
    )
    assert (new.iteration, old.iteration) == (330, 1000)
    assert new.divergence() < old.divergence()
    assert recall(BLOBS, new.layout()) > recall(BLOBS, old.layout()) - 0.01


def test_the_coarse_step_is_the_sum_over_its_grids():
    Y = np.random.default_rng(0).uniform(0, [60, 45], (1797, 2)).astype(np.float32)
    given = {"init": Y, "early_exaggeration_iter": 0, "max_iter": 1, "learning_rate": 100, "theta": 0}
    classic, multiscale = (
        advanced(run_of(DIGITS, optimizer=name, **given)).layout() - Y for name in ("classic", "multiscale")
    )
    gradient = classic / (-400 * 0.8) + 0.02 / (1797 + 1000) ** 2 * (Y - Y.mean(0))
    expected = -400 * 0.8 * gradient
    for level, side in enumerate([6, 4, 3]):
        spacing = np.ptp(Y[:, 0]) / 5 * 2**level
        along = np.maximum(0, 1 - abs((Y - Y.min(0))[..., None] / spacing - np.arange(side)))
        hats = (along[:, 0, :, None] * along[:, 1, None]).reshape(len(Y), -1)
        expected -= 0.05 * 400 * spacing**2 * hats @ (hats.T @ gradient / (hats.sum(0)[:, None] + 20))
    np.testing.assert_allclose(multiscale, expected, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("given", [{}, {"exaggeration": 0.5}])
def test_the_expansion_levels_off(given):
    X, labels = make_blobs(1500, 10, centers=5, center_box=(-50, 50), random_state=0)
    run = run_of(X, max_iter=4000, **given)
    usual, longer, longest = (advanced(run, to).layout() for to in (600, 2000, 4000))
    assert np.ptp(longest) < 1.1 * np.ptp(longer) < 1.6 * np.ptp(usual)
    assert cluster_share(longest, labels) > 0.7 * cluster_share(usual, labels)


def test_no_point_is_thrown_out_of_the_forming_map():
    rng = np.random.default_rng(0)
    run = run_of(rng.normal(3 * rng.normal(size=(4, 20))[rng.geometric(0.5, 8000) % 4]))
    for iteration in range(40, 130, 5):
        radii = np.linalg.norm((Y := advanced(run, iteration).layout()) - Y.mean(0), axis=1)
        assert radii.max() < 2 * np.quantile(radii, 0.995)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"perplexity": 15}),
        ({}, {"perplexity": 60}),
        ({}, {"exaggeration": 4}),
        ({"exaggeration": 4}, {"exaggeration": 1}),
    ],
)
def test_a_finished_map_follows_a_change_in_a_hundred_iterations(before, after):
    run = advanced(run_of(DIGITS, **before))
    run.change(**after)
    fresh = advanced(run_of(DIGITS, **after))
    assert advanced(run, run.iteration + 100).divergence() == pytest.approx(fresh.divergence(), rel=0.03)


@pytest.mark.parametrize(
    ("given", "early", "total"),
    [
        ({}, 200, 600),
        ({"optimizer": "classic"}, 250, 1000),
        ({"n_components": 4, "method": "exact"}, 250, 1000),
        ({"learning_rate": 200}, 250, 1000),
        ({"early_exaggeration_iter": 700}, 700, 1100),
        ({"max_iter": 70, "schedule": {900: {"theta": 0.2}}}, 200, 70),
        ({"schedule": {900: {"theta": 0.2}}}, 200, 1150),
    ],
)
def test_automatic_lengths(given, early, total):
    values = run_of(DIGITS[:200], **given).values
    assert (values["early_exaggeration_iter"], values["max_iter"]) == (early, total)


def test_the_exaggeration_falls_within_the_early_phase():
    run = run_of(DIGITS[:200], early_exaggeration_iter=50, exaggeration=2)
    used = [advanced(run, at).settings.motion.exaggeration for at in range(52)]
    assert used[:10] == pytest.approx([12] * 10)
    assert (np.diff(used[18:51]) < 0).all()
    assert used[50:] == [2, 2]


def test_a_change_of_optimiser_does_not_bring_the_early_phase_back():
    run = advanced(run_of(DIGITS[:700]), 220)
    run.change(optimizer="classic")
    assert (run.settings.motion.exaggeration, run.values["max_iter"]) == (1, 1000)
    advanced(run, 260).change(optimizer="multiscale")
    Y = advanced(run).layout()
    np.testing.assert_array_equal(advanced(Run(run.data, run.replay())).layout(), Y)


def test_a_given_max_step_holds_the_coarse_step_too():
    run = advanced(run_of(DIGITS, max_step=0.05), 110)
    before = run.layout()
    assert abs(advanced(run, 111).layout() - before).max() == pytest.approx(0.05, rel=1e-3)


def test_large_maps_have_the_same_bits_on_any_threads():
    X = np.random.default_rng(0).normal(size=(13_000, 3))
    one, three = (advanced(run_of(X, perplexity=5, max_iter=90, n_jobs=n)).layout() for n in (1, 3))
    np.testing.assert_array_equal(one, three)
