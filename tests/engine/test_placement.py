import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import brentq, minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer

from tsnewidget import TSNE, transform
from tsnewidget.engine import data
from tsnewidget.engine.placement import Placement, placement
from tsnewidget.engine.run import Run
from tsnewidget.engine.threads import Threads
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters

DIGITS = load_digits()
ORDER = np.random.default_rng(0).permutation(len(DIGITS.data))[:1000]
X, LABELS = np.random.default_rng(0).normal(DIGITS.data[ORDER], 0.01), DIGITS.target[ORDER]
FITTED, NEW = X[:800], X[800:]


def _wide(rows):
    return sparse.hstack([sparse.csr_array(rows), sparse.csr_array((len(rows), 5000))], format="csr")


def _graph(rows):
    return KNeighborsTransformer(n_neighbors=90).fit(FITTED).transform(rows)


CASES = {
    "default": (np.asarray, {}),
    "exact": (np.asarray, {"method": "exact"}),
    "3-D": (np.asarray, {"n_components": 3}),
    "5-D": (np.asarray, {"n_components": 5, "method": "exact"}),
    "5-D, ball tree": (np.asarray, {"n_components": 5}),
    "approximate, cosine": (np.asarray, {"neighbors": "approximate", "metric": "cosine"}),
    "standardised, Manhattan": (np.asarray, {"standardize": True, "metric": "manhattan"}),
    "reduced": (np.asarray, {"pca_components": 20}),
    "sparse, correlation": (_wide, {"metric": "correlation"}),
    "sparse, reduced": (_wide, {"pca_components": 20}),
    "distances": (lambda rows: cdist(rows, FITTED), {"metric": "precomputed"}),
    "graph": (_graph, {"metric": "precomputed"}),
}


@pytest.fixture(scope="module")
def model():
    return TSNE().fit(FITTED)


@pytest.mark.parametrize("case", CASES)
def test_rows_are_placed_well_and_each_by_itself(case):
    form, parameters = CASES[case]
    model = TSNE(max_iter=400, **parameters).fit(form(FITTED))
    before, new = model.embedding_.copy(), form(NEW)
    placed = model.transform(new)
    assert KNeighborsClassifier(5).fit(before, LABELS[:800]).score(placed, LABELS[800:]) > 0.9
    assert np.array_equal(model.transform(form(FITTED)), before)
    assert np.array_equal(model.embedding_, before)
    for rows in ([0], [199], np.arange(200)[::-3]):
        assert np.array_equal(model.set_params(n_jobs=1).transform(new[rows]), placed[rows])


@pytest.mark.parametrize("dof", [1, 0.5, 10])
def test_a_new_point_settles_in_a_minimum_of_its_divergence(dof):
    model = pickle.loads(pickle.dumps(TSNE(schedule={300: {"dof": dof}}).fit(FITTED)))
    Y, errors = model.embedding_.astype(float), []
    for row, place in zip(NEW[:40], model.transform(NEW[:40]), strict=True):
        squared = ((FITTED - row) ** 2).sum(axis=1)
        nearest = np.argsort(squared)[:15]
        gaps = squared[nearest] - squared.min()

        def weights(log_beta, gaps=gaps):
            return (w := np.exp(-np.exp(log_beta) * gaps) + 1e-300) / w.sum()

        p = weights(brentq(lambda b: -(weights(b) * np.log(weights(b))).sum() - np.log(5), -20, 20))

        def cost(y, p=p, nearest=nearest):
            q = (1 + ((Y - y) ** 2).sum(axis=1) / dof) ** -dof
            return -(p * np.log(q[nearest] / q.sum())).sum()

        box = list(zip(Y[nearest].min(axis=0), Y[nearest].max(axis=0), strict=True))
        errors.append(cost(place) - minimize(cost, place, bounds=box).fun)
    assert np.median(errors) < 1e-4
    assert max(errors) < 0.02


def test_slabs_change_nothing_and_errors_name_the_true_row(model, monkeypatch):
    whole = model.transform(NEW)
    monkeypatch.setattr(transform, "_MAX_ROWS", 64)
    assert np.array_equal(model.transform(NEW), whole)
    spoilt = NEW.copy()
    spoilt[170, 5] = np.nan
    with pytest.raises(ValueError, match="column 5, first in row 170"):
        model.transform(spoilt)


def test_far_rows_stay_on_the_map(model):
    placed = model.transform(NEW[:4] * np.array([1e3, 1e20, 1e300, -1e300])[:, None])
    assert (placed >= model.embedding_.min(axis=0)).all()
    assert (placed <= model.embedding_.max(axis=0)).all()


def test_rows_join_the_right_one_of_far_groups():
    model = TSNE(max_iter=400).fit(np.vstack([FITTED[:400], FITTED[400:] + 1e12]))
    nearest = cdist(model.transform(np.vstack([NEW, NEW + 1e12])), model.embedding_).argmin(axis=1)
    assert np.array_equal(nearest >= 400, np.arange(400) >= 200)
    assert (LABELS[nearest] == np.tile(LABELS[800:], 2)).mean() > 0.9


def test_equal_fingerprints_do_not_make_rows_equal(monkeypatch):
    rows = np.vstack([FITTED[:60], FITTED[:20]])
    expected = TSNE(max_iter=20).fit(rows).transform(X[:100])
    for module in (data, placement):
        monkeypatch.setattr(module, "fingerprints", lambda points, _: (points[:, 10] > 0).astype(np.uint64))
    assert np.array_equal(TSNE(max_iter=20).fit(rows).transform(X[:100]), expected)


def test_a_run_under_way_can_be_placed_into_and_goes_on_unchanged():
    given = read(FITTED, Parameters())
    run = Run(given.data, Parameters(max_iter=80))
    while run.iteration < 40:
        run.advance(40 - run.iteration)
    placed = transform.Transform(given.reader, Placement(run))(NEW, Threads(1))
    assert np.array_equal(placed, TSNE(max_iter=40).fit(FITTED).transform(NEW))
    while not run.finished:
        run.advance(80)
    assert np.array_equal(run.layout(), TSNE(max_iter=80).fit_transform(FITTED))
