"""The metrics of SciPy and scikit-learn, and functions, against those libraries' own matrices."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import distance
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.metrics import pairwise, pairwise_distances
from sklearn.neighbors import VALID_METRICS
from sklearn.preprocessing import StandardScaler

from tsnewidget import TSNE, TSNEWidget, compare
from tsnewidget.analysis.nearest import nearest_rows
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.threads import Threads
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.parameters.metric_names import BOOLEAN

random = np.random.default_rng(0)
REAL = random.random((130, 6)) @ np.triu(random.random((6, 6)) + 0.1)
BITS = random.random((130, 70)) < 0.3
GAPPY = np.where(random.random(REAL.shape) < 0.1, np.nan, REAL)
WIDE = sparse.random_array((130, 300), density=0.1, rng=0).toarray()
WEIGHTS = random.random(6)
FITTED = 120


def fourth_root(a, b, stretch=1):
    return (abs(a - b) * stretch).sum() ** 0.25


def neighbors_match(given, new, true, k):
    """`true` has the distances of the fitted and then the new rows to the fitted ones."""
    search, n = NeighborSearch(given.data, Parameters(), Threads(2)), given.data.n_points
    found = search.nearest(k)
    indices, squares = search.query(given.reader.points(new, str, Threads(1)), k)
    indices = np.vstack([found.order[found.indices[:, :k]], indices])
    distances = np.sqrt(np.vstack([found.distances[:, :k], squares]))
    np.fill_diagonal(true, np.inf)
    true = np.vstack([true[found.order], true[n:]])
    least = np.sort(true)[:, :k]
    np.testing.assert_allclose(np.take_along_axis(true, indices, 1), least, rtol=1e-4)
    np.testing.assert_allclose(distances / distances.mean(), least / least.mean(), rtol=1e-4)


CASES = [
    *[(name, REAL, {}) for name in ["braycurtis", "canberra", "chebyshev", "cityblock", "l2", "sqeuclidean"]],
    *[(name, BITS, {}) for name in [*BOOLEAN, "hamming"]],
    *[("minkowski", REAL, {"p": p}) for p in [0.5, 1, 3, np.inf]],
    ("minkowski", REAL, {"w": WEIGHTS}),
    ("jaccard", BITS, {"w": random.random(70)}),
    ("hamming", random.integers(3, size=(130, 40)), {}),
    ("seuclidean", REAL, {"V": WEIGHTS}),
    ("mahalanobis", REAL, {"VI": np.diag(WEIGHTS) + 0.5}),
    ("nan_euclidean", GAPPY, {}),
    ("nan_euclidean", np.nan_to_num(GAPPY, nan=-1), {"missing_values": -1}),
    ("haversine", REAL[:, :2] - [0.5, 3], {}),
    ("canberra", WIDE, {}),
    ("chebyshev", REAL * 1e-30, {}),
    (fourth_root, REAL, {"stretch": WEIGHTS}),
]


@pytest.mark.parametrize(("metric", "X", "keywords"), CASES)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_neighbours_are_those_of_scikit_learn(reading, metric, X, keywords, form):
    given = reading(form(X[:FITTED]), metric=metric, metric_params=keywords)
    true = pairwise_distances(X, X[:FITTED], metric=metric, **keywords)
    neighbors_match(given, form(X[FITTED:]), true, 20)


@pytest.mark.parametrize(
    ("parameters", "reference"),
    [
        ({"metric": "seuclidean"}, lambda X, A: cdist(X, A, "seuclidean", V=A.var(axis=0))),
        ({"metric": "mahalanobis"}, lambda X, A: cdist(X, A, "mahalanobis", VI=np.linalg.inv(np.cov(A.T)))),
        ({"metric": "jensenshannon"}, lambda X, A: cdist(X, A, "jensenshannon")),
        (
            {"metric": "cosine", "metric_params": {"w": WEIGHTS}},
            lambda X, A: cdist(X, A, "cosine", w=WEIGHTS).clip(0) ** 0.5,
        ),
        (
            {"metric": "wminkowski", "metric_params": {"w": WEIGHTS, "p": 3}},
            lambda X, A: cdist(X * WEIGHTS, A * WEIGHTS, "minkowski", p=3),
        ),
        (
            {"metric": "chebyshev", "standardize": True},
            lambda X, A: cdist(*map(StandardScaler().fit(A).transform, (X, A)), "chebyshev"),
        ),
    ],
)
def test_new_rows_are_measured_as_the_fitted_ones(reading, parameters, reference):
    X = np.vstack([REAL[:FITTED], REAL[FITTED:] * [1, 3, 1, 1, 1, 1]])
    neighbors_match(reading(X[:FITTED], **parameters), X[FITTED:], reference(X, X[:FITTED]), 20)


def test_mahalanobis_passes_over_constant_and_repeated_columns(reading):
    X = np.column_stack([REAL * 1e6 + 1e9, np.ones(130), REAL[:, 0]])
    true = cdist(REAL, REAL[:FITTED], "mahalanobis", VI=np.linalg.inv(np.cov(REAL[:FITTED].T)))
    neighbors_match(reading(X[:FITTED], metric="mahalanobis"), X[FITTED:], true, 20)


def test_every_name_of_the_libraries_is_known():
    names = {*pairwise.distance_metrics(), *distance._METRIC_ALIAS}.union(*VALID_METRICS.values())
    for name in names - {"pyfunc", "kulczynski1", "kulsinski"}:  # a function, and two that are no distances
        Parameters(metric=name).checked()


@pytest.mark.parametrize(
    ("metric", "width", "share"),
    [
        ("jaccard", 1000, 0.03),
        ("hamming", 1000, 0.03),
        ("jaccard", 500, 0.5),
        ("dice", 1000, 0.5),
        ("hamming", 1650, 0.5),
        ("jaccard", 20_000, 0.002),
        ("dice", 20_000, 0.002),
        ("hamming", 20_000, 0.002),
    ],
)
def test_fingerprints_get_their_exact_neighbours(reading, metric, width, share):
    random, n = np.random.default_rng(1), 1101 if width < 2000 else 150
    X = random.random((n, width)) < share * random.uniform(0.7, 1.4, (n, 1))
    X[5], X[6] = False, width < 2000 or X[6]
    shared, counts = X.astype("f4") @ X[:-10].T.astype("f4"), X.sum(axis=1)
    totals = (counts[:, None] + counts[:-10]).clip(1)
    true = (totals - 2 * shared) / {"jaccard": totals - shared, "hamming": width, "dice": totals}[metric]
    np.testing.assert_allclose(true[:3], cdist(X[:3], X[:-10], metric), atol=1e-6)
    neighbors_match(reading(sparse.csr_array(X[:-10]), metric=metric), X[-10:], true, 96)


@pytest.mark.parametrize(
    ("metric", "X"),
    [
        ("jaccard", BITS),
        ("yule", BITS),
        ("nan_euclidean", GAPPY),
        ("mahalanobis", REAL),
        (fourth_root, REAL[:40]),
    ],
)
def test_copies_transform_and_pickles(metric, X):
    X, new = np.vstack([X[:-10], X[:3]]), X[-10:]
    model = TSNE(metric=metric, max_iter=30).fit(X)
    assert np.array_equal(model.embedding_[-3:], model.embedding_[:3])
    assert np.array_equal(TSNE(metric=metric, max_iter=30, n_jobs=1).fit_transform(X), model.embedding_)
    loaded = pickle.loads(pickle.dumps(model))
    assert np.array_equal(loaded.transform(X[:7]), model.embedding_[:7])
    assert np.array_equal(loaded.transform(new[:1]), model.transform(new)[:1])


def test_the_start_and_the_map_follow_the_metric():
    """The first feature has nearly all the variance, and no weight."""
    X = np.column_stack([random.normal(0, 100, 200), np.linspace(0, 1, 200), random.normal(0, 0.01, 200)])
    for steps in (1, "auto"):
        model = TSNE(metric="chebyshev", metric_params={"w": [0, 1, 0]}, max_iter=steps)
        assert abs(spearmanr(model.fit_transform(X)[:, 0], X[:, 1])[0]) > 0.95


def test_rows_with_no_feature_in_common_are_no_neighbours():
    X = REAL.copy()
    X[:65, :3] = X[65:, 3:] = np.nan
    Y = TSNE(metric="nan_euclidean").fit_transform(X)
    assert ((np.argsort(cdist(Y, Y))[:, :10] < 65) == (np.arange(130) < 65)[:, None]).all()


def test_rounding_leaves_no_fault():
    proportional = np.vstack([REAL[:20], 3 * REAL[:20]])
    for metric in ["jensenshannon", lambda a, b: 1 - a @ b / np.sqrt(a @ a) / np.sqrt(b @ b)]:
        Y = TSNE(metric=metric, perplexity=3).fit_transform(proportional)
        assert (np.argsort(cdist(Y, Y))[:20, 1] == np.arange(20, 40)).mean() > 0.9


def test_memory_is_linear_and_progress_is_told(reading):
    n, fractions = 5000, []
    search = NeighborSearch(reading(random.random((n, 2)), metric="chebyshev").data, Parameters(), Threads(1))
    search.query(np.zeros((1, 2)), 1)  # the compiler's memory is not the subject
    tracemalloc.start()
    search.nearest(10, lambda stage, fraction: fractions.append(fraction))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n * 4 / 2
    assert np.diff([0, *fractions, 1]).max() < 0.2


@pytest.mark.parametrize("metric", ["chebyshev", "jaccard", "hamming"])
def test_the_approximate_search_of_any_metric(reading, metric):
    random = np.random.default_rng(2)
    X = np.sin(random.random((2500, 8)) @ random.normal(size=(8, 300 if metric != "chebyshev" else 20)) * 2)
    X[-25:] = random.uniform(-1, 1, X[-25:].shape)  # a rare, diffuse group
    X = X if metric == "chebyshev" else X > 0.5
    data = reading(X, metric=metric).data
    searches = [NeighborSearch(data, Parameters(neighbors="approximate"), Threads(n)) for n in (1, 2)]
    found, again = (search.nearest(90) for search in searches)
    assert all(map(np.array_equal, found, again))

    true = cdist(X[found.order], X[found.order], metric)
    np.fill_diagonal(true, np.inf)
    listed = np.take_along_axis(true, found.indices, axis=1)
    np.testing.assert_allclose(data.metric.in_units(np.sqrt(found.distances)), listed, rtol=1e-5)
    assert (np.diff(np.sort(found.indices)) > 0).all()
    recalls = (listed[:, :90] <= np.sort(true)[:, 89:90]).mean(axis=1)
    assert 0.95 <= recalls.mean() < 1
    assert recalls[found.order >= 2475].mean() >= 0.9


@pytest.mark.parametrize(("metric", "n"), [("chebyshev", 40_000), ("jaccard", 200_000)])
def test_auto_is_approximate_for_many_rows_and_brute_never(reading, metric, n):
    data = reading(BITS, metric=metric).data
    for count, asked, method in [
        (n, "auto", "brute"),
        (n + 1, "auto", "approximate"),
        (n + 1, "brute", "brute"),
    ]:
        many = data.take(np.zeros(count, int))
        assert NeighborSearch(many, Parameters(neighbors=asked), Threads(1)).method == method


def test_counts_are_read_as_bits_and_that_is_said():
    with pytest.warns(UserWarning, match="other than 0 as 1"):
        Y = TSNE(metric="jaccard", max_iter=5).fit_transform(BITS * np.arange(1, 71))
    assert np.array_equal(Y, TSNE(metric="jaccard", max_iter=5).fit_transform(BITS))


def changed(X, place, value):
    X = X.astype(float)
    X[place] = value
    return X


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        (REAL, {"metric": "jacard"}, "Did you mean 'jaccard'"),
        (REAL, {"metric_params": {"p": 3}}, "has 'p', but metric='euclidean' takes 'w'"),
        (REAL, {"metric": "minkowski", "metric_params": {"p": 0}}, "a number above 0"),
        (REAL, {"metric": "canberra", "metric_params": {"w": [1, 2]}}, "X has 6 features"),
        (REAL, {"metric": "mahalanobis", "metric_params": {"VI": -np.eye(6)}}, "semi-definite"),
        (REAL[:6], {"metric": "mahalanobis"}, "equally far apart"),
        (REAL, {"metric": "canberra", "pca_components": 2}, "replaces the features"),
        (BITS, {"metric": "jaccard", "standardize": True}, "would change the values"),
        (REAL, {"metric": "jaccard"}, "makes all rows of X the same"),
        (REAL, {"metric": "haversine"}, "two features"),
        (REAL[:, :2] * 50, {"metric": "haversine"}, "in radians"),
        (changed(BITS, (9, 4), np.nan), {"metric": "jaccard"}, "column 4, first in row 9"),
        (
            sparse.csr_array(changed(WIDE, (9, 4), -1)),
            {"metric": "jensenshannon"},
            "-1 in column 4, first in row 9",
        ),
        (changed(REAL, 9, 0), {"metric": "jensenshannon"}, "row 9, which is all zeros"),
        (changed(REAL, 9, np.nan), {"metric": "nan_euclidean"}, "no value in row 9"),
        (REAL[:9], {"metric": lambda a, b: a[0] - b[0]}, "a negative distance between row"),
        (
            changed(REAL[:9], (7, 0), 0),
            {"metric": lambda a, b: 1 if b[0] else np.nan},
            "NaN between row 0 and row 7",
        ),
        (REAL[:9], {"metric": lambda a, b: 0}, "no variation"),
    ],
)
def test_refusals(X, parameters, message):
    with pytest.raises(ValueError, match=message):
        TSNE(**parameters).fit(X)


def test_a_map_of_bits_refuses_other_values():
    with pytest.raises(ValueError, match="2 in column 4, first in row 9"):
        TSNE(metric="hamming", max_iter=1).fit(BITS).transform(changed(BITS, (9, 4), 2))


@pytest.mark.parametrize(
    ("metric", "X", "keywords"),
    [
        ("jaccard", BITS, {}),
        ("nan_euclidean", GAPPY, {}),
        (distance.minkowski, REAL[:50], {"w": WEIGHTS, "p": 3}),
    ],
)
def test_in_the_widget(metric, X, keywords):
    X, new = X[:-10], X[-10:]
    true = pairwise_distances(X, metric=metric, **keywords)
    widget = TSNEWidget(X, metric=metric, metric_params=keywords, max_iter=50).wait()
    try:
        model = TSNE(metric=metric, metric_params=keywords, max_iter=50).fit(X)
        assert np.array_equal(widget.embedding, model.embedding_)
        assert np.array_equal(widget.add_points(new), model.transform(new))
        rank = spearmanr(distance.squareform(true, checks=False), distance.pdist(widget.embedding))[0]
        assert widget.quality().global_structure == pytest.approx(rank, abs=1e-3)
        nearest = nearest_rows(widget._state.source.cache.data, 3, 10)
        np.testing.assert_allclose(true[3, nearest], np.sort(true[3])[1:11])
        widget.selection = np.arange(5, 35)
        for each in (widget, widget.embed_selection().wait()):
            exec(each.to_code(), names := {"X": X})
            assert np.array_equal(names["Y"], each.embedding)
    finally:
        widget.close()


def test_a_function_is_called_once_for_each_pair():
    calls = []
    TSNE(metric=lambda a, b: calls.append(0) or abs(a[0] - b[0]), perplexity=40, max_iter=1).fit(REAL)
    assert len(calls) < 1.1 * len(REAL) ** 2


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "canberra", "rogerstanimoto"])
def test_distances_come_back_in_the_units_of_scipy(metric):
    X = BITS if metric in BOOLEAN else REAL
    widget = TSNEWidget(X, metric=metric, max_iter=1).wait()
    true = np.sort(distance.squareform(distance.pdist(X, metric)))[:, 1:4]
    np.testing.assert_allclose(widget.nearest(3)[1], true, rtol=1e-4)
    widget.close()


def test_a_saved_map_keeps_metric_params_and_asks_for_the_function(tmp_path):
    X, path = REAL[:30], tmp_path / "map.tsne"
    widget = TSNEWidget(X, metric=fourth_root, metric_params={"stretch": WEIGHTS}, max_iter=9).wait()
    widget.save(path)
    with pytest.raises(ValueError, match="Pass the same again"):
        TSNEWidget.load(path, X)
    loaded = TSNEWidget.load(path, X, metric=fourth_root)
    assert np.array_equal(loaded.add_points(REAL[30:35]), widget.add_points(REAL[30:35]))
    loaded.close()
    widget.close()


def test_a_comparison_of_metric_params():
    comparison = compare(REAL, metric="minkowski", metric_params=[{"p": 1}, {"p": 3}], max_iter=20).wait()
    for widget, p in zip(comparison.maps, (1, 3), strict=True):
        model = TSNE(metric="minkowski", metric_params={"p": p}, max_iter=20)
        assert np.array_equal(widget.embedding, model.fit_transform(REAL))
    comparison.close()
