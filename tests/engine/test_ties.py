"""Where distances tie, the order of the rows must not decide the map."""

import numpy as np
import pytest
from runs import advanced, run_of
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

N_CLASSES, SIZE, N_LONERS = 4, 250, 100
CLASSES = np.repeat(np.arange(N_CLASSES), SIZE)


def baskets():
    """Classes, in order, that each draw on 30 items of their own; and then rows that share no item."""
    drawn = np.random.default_rng(0).random((len(CLASSES), 30)).argsort(axis=1)[:, :8] + 30 * CLASSES[:, None]
    own = 30 * N_CLASSES + np.arange(8 * N_LONERS).reshape(-1, 8)
    X = np.zeros((len(CLASSES) + N_LONERS, own.max() + 1), bool)
    np.put_along_axis(X, np.vstack([drawn, own]), True, axis=1)
    return X


FORMS = {
    "bits": lambda X: (X, {"metric": "jaccard"}),
    "sparse bits": lambda X: (sparse.csr_array(X), {"metric": "jaccard"}),
    "sparse": lambda X: (sparse.csr_array(X * 1.0), {"metric": "cosine"}),
    "sparse, approximate": lambda X: (sparse.csr_array(X * 1.0), {"neighbors": "approximate"}),
    "dense": lambda X: (X * 1.0, {"metric": "manhattan"}),
    "SciPy's": lambda X: (X * 1.0, {"metric": "braycurtis"}),
    "precomputed": lambda X: (cdist(X, X, "jaccard"), {"metric": "precomputed"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_that_share_nothing_are_tied_to_all_classes_alike(form):
    X, given = FORMS[form](baskets())
    run = run_of(X, **given)
    listed = np.concatenate([run.neighbors_of(len(CLASSES) + loner)[0] for loner in range(N_LONERS)])
    counts = np.bincount(listed, minlength=len(CLASSES))[: len(CLASSES)]
    assert np.bincount(CLASSES, counts) / counts.sum() == pytest.approx(1 / N_CLASSES, abs=0.05)
    assert counts.max() < N_LONERS / 3  # no row is a hub


def test_rows_that_share_nothing_gather_round_no_class():
    Y = advanced(run_of(baskets(), metric="jaccard")).layout()
    classed, loners = Y[: len(CLASSES)], Y[len(CLASSES) :]
    assert np.bincount(CLASSES[KDTree(classed).query(loners)[1]]).max() < 0.6 * N_LONERS
    assert (CLASSES[KDTree(classed).query(classed, 11)[1]] == CLASSES[:, None]).mean() > 0.99
