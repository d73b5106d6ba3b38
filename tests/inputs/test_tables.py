"""Units, gaps and categories, against scikit-learn's scaler and imputers and a plain Gower formula."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from tsnewidget import TSNE

pytestmark = pytest.mark.filterwarnings("ignore:Standardised|Filled")

WINE, CULTIVARS = datasets.load_wine(return_X_y=True, as_frame=True)


@pytest.fixture
def mixed():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "height": random.normal(170, 9, 120),
            "income": random.lognormal(10, 1, 120),
            "sex": random.choice(["female", "male"], 120, p=[0.3, 0.7]),
            "port": pd.Categorical(random.choice(list("SCQB"), 120, p=[0.5, 0.3, 0.15, 0.05])),
            "smokes": random.random(120) < 0.2,
            "born": pd.Timestamp("1980-01-01") + pd.to_timedelta(random.integers(0, 9000, 120), "D"),
        }
    )


def assert_proportional(found, expected):
    np.testing.assert_allclose(found / found.mean(), expected / expected.mean(), atol=1e-4)


def neighbours(points, rows):
    return KDTree(points).query(points[rows], 11)[1][:, 1:]


def peaks():
    wavelengths = np.arange(400, 600, 2)
    heights = np.random.default_rng(0).random((50, 1)) * np.exp(-((wavelengths - 500) ** 2) / 50)
    return pd.DataFrame(heights + np.random.default_rng(1).normal(0, 1e-3, (50, 100)), columns=wavelengths)


@pytest.mark.parametrize(
    ("X", "is_standardised"),
    [
        (WINE, True),
        (WINE[["proline", "hue"]], True),
        (pd.DataFrame(WINE.to_numpy()), True),
        (datasets.load_breast_cancer(as_frame=True).data, True),
        (WINE.to_numpy(), False),
        (datasets.load_iris(as_frame=True).data, False),
        (datasets.load_digits(as_frame=True).data[:300], False),
        (PCA(8).set_output(transform="pandas").fit_transform(WINE), False),
        (pd.DataFrame({"vector": list(WINE.to_numpy())}), False),
        (peaks(), False),
    ],
)
def test_only_a_frame_in_unlike_units_is_standardised(points, X, is_standardised):
    values = np.vstack(X["vector"]) if "vector" in getattr(X, "columns", ()) else np.asarray(X)
    assert_proportional(pdist(points(X)), pdist(scale(values) if is_standardised else values))


def test_metrics_of_raw_values_are_left_alone(reading):
    for metric in ("canberra", "jensenshannon", "jaccard"):
        assert not reading(
            WINE * (WINE.median() < WINE) + np.eye(178, 13)[0], metric=metric
        ).table.is_standardized


def test_what_was_done_is_said_once(embed, reading):
    X = WINE.assign(id=range(178), hue=WINE.hue.mask(WINE.index < 3))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        embed(X, max_iter=1)
    assert [str(each.message) for each in caught if each.category is UserWarning] == [
        "Standardised the columns, whose units are unlike. Filled 3 gaps from similar rows: 3 in 'hue'. "
        "Left out as row numbers: 'id'. Use features= to choose the columns"
    ]
    assert "Left out as color or hover: 'ash'; as row numbers: 'id'." in reading(X, color="ash").table.note
    assert "Left out" not in reading(X, hover="id").table.note


@pytest.mark.parametrize("by_class", [False, True])
def test_rows_with_gaps_lie_with_their_own_kind(points, by_class):
    random, classes = np.random.default_rng(0), CULTIVARS.to_numpy()
    lost = random.random(WINE.shape) < 0.15
    if by_class:
        lost = np.outer(
            (classes == 0) & (random.random(178) < 0.6), WINE.columns.isin(["proline", "alcohol"])
        )
    X, rows = WINE.mask(lost), np.flatnonzero(lost.any(axis=1))

    def purity(filled):
        return np.mean(classes[neighbours(filled, rows)] == classes[rows, None])

    assert purity(points(X)) > purity(KNNImputer().fit_transform(scale(X))) - 0.05
    assert purity(points(X)) > 0.85


@pytest.mark.parametrize(("n", "decimals"), [(1500, 6), (1500, 0), (30_000, 6), (30_000, 0)])
def test_rows_with_gaps_do_not_gather(points, n, decimals):
    """The other column says nothing of the lost one. Once it is rounded, many rows with a gap are alike."""
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.normal(size=n), "fare": random.normal(size=n).round(decimals)})
    is_lost = random.random(n) < 0.2
    X.loc[is_lost, "age"] = None

    def share(filled):
        jittered = filled + random.normal(0, 1e-6, filled.shape)
        return is_lost[neighbours(jittered, is_lost)].mean()

    assert share(SimpleImputer(strategy="median").fit_transform(X)) > 0.7
    assert share(points(X)) < 0.25


def test_new_rows_are_filled_each_by_itself(mixed):
    X = mixed.mask(np.random.default_rng(1).random(mixed.shape) < 0.1)
    model = pickle.loads(pickle.dumps(TSNE(features=list(X), max_iter=50).fit(X)))
    assert np.array_equal(model.transform(X[::-1]), model.embedding_[::-1])
    new = mixed[:6].astype(object).assign(height=None, port=["S", "C", "unseen", None, "S", "Q"])
    new.iloc[3] = None
    placed = model.transform(new)
    assert np.array_equal(placed, np.vstack([model.transform(new[row : row + 1]) for row in range(6)]))
    with pytest.raises(ValueError, match="'born' must hold dates"):
        model.transform(mixed.assign(born="yesterday"))
    with pytest.raises(ValueError, match="'height' must hold numbers"):
        model.transform(mixed.assign(height="tall"))
    with pytest.raises(ValueError, match="must be a frame"):
        model.transform(np.ones((3, 6)))


def test_a_large_table_is_filled_by_transform_as_by_fit():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(7000, 3)), columns=list("abc"))
    X.loc[::5, "a"] = None
    model = TSNE(max_iter=1, perplexity=3).fit(X)
    assert np.array_equal(model.transform(X[::-15]), model.embedding_[::-15])
    assert np.array_equal(model.transform(X[::15]), model.embedding_[::15])


@pytest.mark.parametrize("n", [300, 7000])
def test_copies_with_the_same_gaps_stay_copies(reading, n):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(n, 4)), columns=list("abcd"))
    X.loc[::5, "a"] = None
    point_of_row = reading(pd.concat([X] * 3)).data.point_of_row.reshape(3, n)
    assert (point_of_row == point_of_row[0]).all()


def test_a_map_of_whole_rows_takes_new_ones_with_gaps():
    model = TSNE(max_iter=300).fit(WINE[::2])
    new = WINE[1::2].mask(np.random.default_rng(0).random((89, 13)) < 0.15)
    nearest = KDTree(model.embedding_).query(model.transform(new))[1]
    assert np.mean(CULTIVARS[::2].to_numpy()[nearest] == CULTIVARS[1::2]) > 0.85


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_each_kind_of_column_weighs_as_one_standardised_number(points, mixed, metric):
    numbers = mixed.assign(sex=mixed.sex == "male", born=mixed.born.astype("int64")).drop(columns="port")
    expected = pdist(scale(numbers.astype(float)), metric.replace("manhattan", "cityblock"))
    found = points(mixed, features=list(numbers), metric=metric)
    assert_proportional(pdist(found, metric.replace("manhattan", "cityblock")), expected)
    variances = points(mixed, features=["height", "port"]).var(axis=0)
    assert variances[1:].sum() == pytest.approx(variances[0], rel=1e-4)


def test_gower(points, mixed):
    def differences(column):
        if column.name in ("sex", "port", "smokes"):
            return pdist(pd.factorize(column)[0][:, None], "hamming")
        return pdist(((column - column.min()) / (column.max() - column.min())).to_numpy()[:, None])

    expected = np.mean([differences(mixed[name]) for name in mixed], axis=0)
    assert_proportional(pdist(points(mixed, features=list(mixed), metric="gower"), "cityblock"), expected)
    X = WINE.to_numpy()
    for given in (X, sparse.csr_array(X)):
        assert_proportional(
            pdist(points(given, metric="gower"), "cityblock"), pdist(X / np.ptp(X, 0), "cityblock")
        )


@pytest.mark.parametrize(
    ("change", "keywords", "message"),
    [
        ({"deck": [1.5] * 20 + [None] * 100}, {}, "'deck' has a value in only 20 of 120 rows"),
        ({"deck": None}, {"features": ["height", "deck"]}, "'deck' has a value in only 0 of"),
        ({"x": [None, np.inf, *np.ones(118)]}, {"features": ["port", "x"]}, "infinite.*'x', first in row 1"),
        ({"born": lambda X: X.born.astype(str)}, {"features": ["born"]}, "'born' is text.*numbers or dates"),
        ({"height": [f"{n} cm" for n in range(120)]}, {"features": ["height"]}, "'height' is text.*'0 cm'"),
        ({}, {"features": ["height", "sex"], "metric": "jaccard"}, "'sex' holds categories.*'gower'"),
    ],
)
def test_refusals_name_the_column(reading, mixed, change, keywords, message):
    with pytest.raises(ValueError, match=message):
        reading(mixed.assign(**change), **keywords)


def test_the_note_counts_the_categories(reading, mixed):
    mixed.loc[0, "sex"] = "Male "
    assert "Categories: 3 in 'sex', 4 in 'port'." in reading(mixed, features=list(mixed)).table.note


def test_tickets_are_text_though_most_are_numbers(reading, mixed):
    tickets = [f"PC {17500 + row}" if row % 4 == 0 else str(113800 + row) for row in range(120)]
    assert "Left out as text: 'ticket'" in reading(mixed.assign(ticket=tickets)).table.note
    with pytest.raises(ValueError, match="'weight' is text, but mostly numbers"):
        reading(mixed.assign(weight=[f"{row} kg" if row % 4 == 0 else str(row) for row in range(120)]))


def test_names_are_no_categories(reading):
    X = pd.DataFrame({"size": np.arange(600) % 7, "name": [f"person {row}" for row in range(600)]})
    with pytest.raises(ValueError, match="'name' has 600 different texts"):
        reading(X, features=["size", "name"])


def test_indices_and_distances_get_a_line_that_works(reading, digits):
    distances, indices = NearestNeighbors(n_neighbors=20).fit(digits).kneighbors(digits)
    for given, keywords in [((indices, distances), {"metric": "precomputed"}), ((distances, indices), {})]:
        with pytest.raises(ValueError, match="indices and distances") as refusal:
            reading(given, **keywords)
    line = str(refusal.value).partition("pass scipy.")[2].partition(" as X")[0]
    graph = eval(line, {"sparse": sparse, "distances": distances, "indices": indices, "n": 500, "k": 20})
    np.testing.assert_allclose(graph[[7]].toarray()[0, indices[7]], cdist(digits[[7]], digits[indices[7]])[0])
    assert reading(graph, metric="precomputed").data.max_neighbors == 19


def test_a_networkx_graph_gets_its_line(embed):
    graph = pytest.importorskip("networkx").karate_club_graph()
    for X, keywords in [(graph, {}), (np.eye(34), {"affinities": graph})]:
        with pytest.raises(TypeError, match=r"affinities=networkx.to_scipy_sparse_array\(G\)"):
            embed(X, **keywords)


def test_tanimoto_is_jaccard(digits):
    assert np.array_equal(
        *(TSNE(metric=name, max_iter=5).fit_transform(digits > 8) for name in ("tanimoto", "jaccard"))
    )
