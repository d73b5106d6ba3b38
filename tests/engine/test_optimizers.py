"""The multiscale optimiser, against the classic one and against NumPy."""

import numpy as np
import pytest
from runs import advanced, run_of
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, make_blobs

from tsnewidget.engine.optimizer import coarse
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
    assert 3 * new.iteration <= old.iteration
    assert new.divergence() < old.divergence()
    assert recall(BLOBS, new.layout()) > recall(BLOBS, old.layout()) - 0.01


def test_the_coarse_step_is_the_sum_over_its_grids():
    Y = np.random.default_rng(0).uniform(0, [60, 45], (1797, 2)).astype(np.float32)
    given = {"init": Y, "early_exaggeration_iter": 0, "max_iter": 1, "learning_rate": 100, "theta": 0}
    classic, multiscale = (
        advanced(run_of(DIGITS, optimizer=name, **given)).layout() - Y for name in ("classic", "multiscale")
    )
    motion = run_of(DIGITS, **given).settings.motion
    own_rate = motion.learning_rate * motion.gain_decay
    gradient = -classic / own_rate + motion.pull * (Y - Y.mean(0))
    expected = -own_rate * gradient
    for level, side in enumerate([6, 4, 3]):
        spacing = np.ptp(Y[:, 0]) / 5 * 2**level
        along = np.maximum(0, 1 - abs((Y - Y.min(0))[..., None] / spacing - np.arange(side)))
        hats = (along[:, 0, :, None] * along[:, 1, None]).reshape(len(Y), -1)
        means = hats.T @ gradient / (hats.sum(0)[:, None] + coarse.SPARE_MASS)
        expected -= motion.coarse_rate * motion.learning_rate * spacing**2 * hats @ means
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


def lengths(**given):
    values = run_of(DIGITS[:200], **given).values
    return values["early_exaggeration_iter"], values["max_iter"]


@pytest.mark.parametrize("given", [{"optimizer": "classic"}, {"n_components": 4}, {"learning_rate": 200}])
def test_the_papers_lengths_hold_where_the_multiscale_ones_cannot(given):
    assert lengths(**given) == (250, 1000)


def test_automatic_lengths_make_room_for_what_is_given():
    early, total = lengths()
    assert lengths(early_exaggeration_iter=early + 500) == (early + 500, total + 500)
    assert lengths(schedule={900: {"theta": 0.2}})[1] >= 1000
    assert lengths(schedule={900: {"theta": 0.2}}, max_iter=70) == (early, 70)


def test_the_exaggeration_falls_within_the_early_phase():
    run = run_of(DIGITS[:200], early_exaggeration_iter=50, exaggeration=2)
    used = [advanced(run, at).settings.motion.exaggeration for at in range(52)]
    assert used[0] == pytest.approx(12)
    assert (np.diff(used) <= 0).all()
    assert 2 < used[49] < 2.1
    assert used[50:] == [2, 2]


@pytest.mark.parametrize("given", [{"optimizer": "classic"}, {"exaggeration": 12}])
def test_a_run_can_end_with_the_early_exaggeration_in_force_as_opentsne_does(given):
    run = advanced(run_of(DIGITS[:200], early_exaggeration_iter=50, max_iter=50, **given), 49)
    assert run.settings.motion.exaggeration == pytest.approx(12)


def test_a_change_of_optimiser_does_not_bring_the_early_phase_back():
    run = advanced(run_of(DIGITS[:700]), lengths()[0] + 20)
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
