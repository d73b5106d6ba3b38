"""The shortest test of the engine, for a processor that is only emulated."""

import numpy as np
from scipy.spatial.distance import cdist

from tsnewidget import TSNE


def test_a_map_is_right_and_has_the_same_bits_on_one_thread_and_three():
    labels = np.arange(900) % 3
    X = np.random.default_rng(0).normal(size=(900, 8)) + 8 * np.eye(3, 8)[labels]
    one, three = (TSNE(method="dual_tree", max_iter=300, n_jobs=n).fit_transform(X) for n in (1, 3))
    assert np.array_equal(one, three)
    assert (labels[cdist(one, one).argsort(axis=1)[:, 1]] == labels).all()
