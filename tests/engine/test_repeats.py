"""Maps of data whose rows repeat, nearly or exactly."""

import numpy as np
import pytest
from runs import advanced, run_of
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

DIGITS, LABELS = load_digits(return_X_y=True)


def map_of(X, **given):
    return advanced(run_of(X, **given)).layout()


def nearest(points, k):
    return KDTree(points).query(points, k + 1)[1][:, 1:]


def recall(X, Y):
    return (nearest(X, 10)[:, :, None] == nearest(Y, 10)[:, None]).any(2).mean()


@pytest.fixture(scope="module")
def two_blobs():
    return np.random.default_rng(0).normal(size=(400, 10)) + np.repeat(20 * np.eye(2, 10), 200, axis=0)


def test_groups_of_replicates_lie_beside_their_like():
    X = np.repeat(DIGITS[:200], 25, axis=0) + np.random.default_rng(0).normal(0, 0.5, (5000, 64))
    centres = map_of(X).reshape(200, 25, 2).mean(1)
    assert (LABELS[nearest(centres, 3)] == LABELS[:200, None]).mean() > 0.92


@pytest.mark.parametrize("copies", [60, 600, 60_000])
def test_a_far_heap_is_an_island_and_spoils_nothing(two_blobs, copies):
    Y = map_of(np.vstack([two_blobs, np.zeros((copies, 10))]))
    assert len(np.unique(Y[400:], axis=0)) == 1
    radius, gap = np.linalg.norm(Y[:200].std(0)), np.linalg.norm(Y[:400] - Y[400], axis=1).min()
    assert radius < gap < 30 * radius
    assert recall(two_blobs, Y[:400]) > recall(two_blobs, map_of(two_blobs)) - 0.02


@pytest.mark.parametrize("copies", [5, 50, 500])
def test_a_heap_of_one_row_stays_with_its_class(copies):
    X, heaps = DIGITS[:1000], [0, 3, 6]
    Y = map_of(np.vstack([X, np.repeat(X[heaps], copies, axis=0)]))[:1000]
    # It clears room at the rim of its class, so a few of the nearest may lie across the gap.
    assert (LABELS[nearest(Y, 20)[heaps]] == LABELS[heaps, None]).mean(axis=1).min() >= 0.75
    assert recall(X, Y) > recall(X, map_of(X)) - 0.04


def test_rows_repeated_alike_give_as_good_a_map_as_one_of_each(two_blobs):
    repeated, once = (advanced(run_of(np.repeat(two_blobs, copies, axis=0))) for copies in (40, 1))
    assert repeated.divergence() == pytest.approx(once.divergence(), rel=0.03)
    assert recall(two_blobs, repeated.layout()[::40]) > recall(two_blobs, once.layout()) - 0.02


def likert(n):
    """Answers from 1 to 5 to four related questions."""
    rng = np.random.default_rng(0)
    return np.rint(3 + 0.8 * rng.normal(size=(n, 1)) + 0.8 * rng.normal(size=(n, 4))).clip(1, 5)


@pytest.mark.parametrize("n", [300, 1000])
def test_answers_on_a_scale_keep_as_many_neighbours_as_if_no_copies_were_merged(n):
    """Then every row counts towards the perplexity. A neighbour that ties with the tenth is as good."""
    X = likert(n)
    distances = cdist(X, X)
    tenth = np.sort(distances, axis=1)[:, [10]]

    def kept(Y):
        return (np.take_along_axis(distances, nearest(Y, 10), axis=1) <= tenth).mean()

    apart = X + np.random.default_rng(1).normal(0, 1e-3, X.shape)
    assert kept(map_of(X)) > kept(map_of(apart)) - 0.03


def test_only_rows_that_mostly_repeat_lower_the_automatic_perplexity(two_blobs):
    heaped, doubled = np.vstack([two_blobs, np.zeros((5000, 10))]), np.repeat(two_blobs, 2, axis=0)
    assert [run_of(X).perplexity for X in (heaped, doubled, likert(3000))] == [30, 30, 10]
    assert run_of(likert(3000), perplexity=30).perplexity == 30
