import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from tsnewidget import TSNE
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters


@pytest.mark.parametrize("method", ["exact", "barnes_hut", "dual_tree"])
def test_identical_rows_share_one_position(embed, method):
    X = np.random.default_rng(0).normal(size=(1000, 5))
    X[::2] = X[0]
    Y = embed(X, method=method, max_iter=300)
    assert np.isfinite(Y).all()
    assert (Y[::2] == Y[0]).all()
    assert len(np.unique(Y, axis=0)) == 501


def test_iris_has_one_duplicate(embed, iris):
    Y = embed(iris.iloc[:, :4].to_numpy())
    assert (Y[101] == Y[142]).all()
    assert len(np.unique(Y, axis=0)) == 149


def test_zero_and_minus_zero_are_the_same_value(reading):
    assert reading([[0.0, 1], [-0.0, 1], [0.0, 2], [1, 1]]).data.point_of_row.tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize(
    ("X", "parameters", "message"),
    [
        (np.ones((40, 3)), {}, "no variation"),
        (np.outer(np.arange(1, 41), [0.1, 0.7, 0.3]), {"metric": "cosine"}, "no variation"),
        (np.empty((0, 3)), {"perplexity": -1}, "n_samples=0"),
        (np.ones((1, 3)), {"perplexity": -1}, "n_samples=1"),
        (np.arange(9.0), {"theta": -1}, r"shape \(9,\)"),
        ([[1, 2], [3, 4], [5]], {"theta": -1}, r"ragged: row 0 has shape \(2,\), row 2 \(1,\)"),
        ([[1, 2], [3, None], [5, None]], {}, "missing value .* column 1, first in row 1"),
        (
            np.ma.masked_equal([[1, 2], [3, 4], [-99, 6]], -99),
            {},
            "missing value .* column 0, first in row 2",
        ),
        ([[1, 2], [3, "four"]], {}, "'four' in column 1, row 1"),
        (np.eye(40), {"perplexity": 50}, "Use 39 or less"),
        (np.eye(40), {"n_components": 51}, "from 1 to 50"),
        (np.eye(40), {"theta": -0.1}, "from 0 to 1"),
        (np.eye(40), {"max_iter": 0.5}, "whole number from 1"),
        (np.eye(40), {"init": np.zeros((39, 2))}, r"\(39, 2\).*\(40, 2\)"),
        (np.eye(40), {"features": ["a"]}, "no column names"),
        ([[1, 2], [0, 0], [3, 1]], {"metric": "cosine"}, "row 1, which is all zeros"),
        ([[1, 2, 3], [3, 1, 2], [0.1, 0.1, 0.1]], {"metric": "correlation"}, "row 2, which is constant"),
    ],
)
def test_bad_input_is_refused_with_its_cause(embed, X, parameters, message):
    with pytest.raises(ValueError, match=message):
        embed(X, **parameters)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (np.inf, "inf"), (-np.inf, "-inf")])
def test_the_first_bad_value_is_named_in_a_large_array(reading, value, word):
    X = np.random.default_rng(0).random((40_000, 40), np.float32)
    X[[33_333, 39_000], [7, 2]] = value
    with pytest.raises(ValueError, match=rf"\({word}\) in column 7, first in row 33333"):
        reading(X)


@pytest.mark.parametrize(
    "parameters", [{}, {"standardize": True}, {"metric": "manhattan"}, {"pca_components": 9}]
)
def test_a_constant_column_changes_no_bit(embed, digits, parameters):
    wider = np.insert(digits, [0, 30], [1e300, -7], axis=1)
    assert np.array_equal(embed(wider, max_iter=20, **parameters), embed(digits, max_iter=20, **parameters))


def test_a_single_column_keeps_its_order(embed, recall):
    X = np.random.default_rng(0).normal(size=(200, 1))
    assert recall(X, embed(X)) > 0.85


@pytest.mark.parametrize(("n", "perplexity"), [(2, 1), (5, 4 / 3), (31, 10)])
def test_a_few_rows_work_by_default(n, perplexity):
    model = TSNE().fit(np.random.default_rng(0).normal(size=(n, 3)))
    assert model.perplexity_ == pytest.approx(perplexity)
    assert pdist(model.embedding_).min() > 0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("factor", [1e-300, 1e-30, 1e30, 1e307])
def test_scale_does_not_matter(points, digits, metric, standardize, factor):
    usual, scaled = (
        pdist(points(digits[:50] * f, metric=metric, standardize=standardize)) for f in (1, factor)
    )
    np.testing.assert_allclose(scaled / scaled.mean(), usual / usual.mean(), rtol=1e-5)


def test_distance_from_the_origin_does_not_matter(points, digits):
    assert np.array_equal(points(digits + 1e15), points(digits))


def _read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        _read_only,
        np.ndarray.tolist,
        lambda X: list(X),
        lambda X: X > 8,
        lambda X: X.astype(np.uint8) * 15,
        lambda X: (X * 15 - 120).astype(np.int8),
        lambda X: (X / 3).astype(np.float16),
        lambda X: (X / 3).astype(np.float32),
        lambda X: (X / 3).astype(">f8"),
        lambda X: X.astype(object),
        np.ma.masked_invalid,
    ],
)
@pytest.mark.parametrize("parameters", [{}, {"standardize": True}, {"metric": "cosine"}])
def test_any_form_gives_the_points_of_float64(points, digits, form, parameters):
    X = form(digits)
    reference = np.array(X, np.float64, order="C")
    assert np.array_equal(points(X, **parameters), points(reference, **parameters))
    assert np.array_equal(X, reference)


@pytest.mark.parametrize("pca_components", [None, 10])
def test_a_memory_map_gives_the_same_map(embed, digits, tmp_path, pca_components):
    X = np.vstack([digits, digits[:30]])
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    parameters = {"max_iter": 20, "pca_components": pca_components}
    assert np.array_equal(embed(mapped, **parameters), embed(X, **parameters))


def _peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_memory_map_is_reduced_without_being_loaded(tmp_path):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (200_000, 128))
    np.random.default_rng(0).random(out=X, dtype=np.float32)
    assert _peak_bytes(lambda: read(X, Parameters(pca_components=4, n_jobs=1))) < X.nbytes / 4


def test_reading_makes_one_float32_copy():
    X = np.random.default_rng(0).random((100_000, 64))
    X[1] = X[0]
    assert _peak_bytes(lambda: read(X, Parameters(n_jobs=1), shown=False)) < 0.7 * X.nbytes


def test_pictures_are_flattened_and_become_the_thumbnails(reading, points, digits):
    pictures = digits.reshape(-1, 8, 8)
    assert np.array_equal(points(pictures), points(digits))
    np.testing.assert_allclose(reading(pictures).table.images, pictures / 16 * 255, atol=0.5)


def test_later_changes_to_x_reach_nothing(reading, digits):
    X = digits.astype(np.float32)
    given = reading(X, color=X[:, 5])
    before = given.data.points.copy()
    X[:] = X[::-1]
    assert np.array_equal(given.data.points, before)
    assert np.array_equal(given.table.values(), digits)
    assert np.array_equal(given.table.color.numbers, digits[:, 5])
    assert np.array_equal(TSNE(max_iter=20).fit_transform(X), TSNE(max_iter=20).fit_transform(digits[::-1]))


@pytest.mark.parametrize("distance", [1e4, 1e12, 3e38, 1e300])
def test_one_far_outlier_squeezes_nothing(embed, digits, recall, distance):
    Y = embed(np.vstack([np.full(64, distance), digits]))
    assert recall(digits, Y[1:]) > recall(digits, TSNE().fit_transform(digits)) - 0.01
    assert np.ptp(Y, axis=0).max() < 2 * np.ptp(Y[1:], axis=0).max()


@pytest.mark.parametrize("gap", [1e3, 1e6, 1e12])
@pytest.mark.parametrize("neighbors", ["brute", "approximate"])
def test_groups_with_no_neighbours_in_common(digits, recall, gap, neighbors):
    part = np.random.default_rng(0).normal(digits[:200], 0.3)
    Y = TSNE(neighbors=neighbors).fit_transform(np.vstack([part, part + gap, part - 3 * gap]))
    for group in np.split(Y, 3):
        assert recall(part, group) > 0.75
        assert np.ptp(group, axis=0).max() > np.ptp(Y, axis=0).max() / 10


def test_a_dominant_feature_is_noticed(reading):
    X = np.random.default_rng(0).normal(size=(400, 6))
    assert reading(X).table.dominant_feature is None
    X[0, 2] = 1e9  # one outlier decides few distances
    assert reading(X).table.dominant_feature is None
    X[:, 4] *= 1000
    assert reading(X).table.dominant_feature == "column 4"
    assert reading(X, standardize=True).table.dominant_feature is None
    X[:, 4], X[0, 0] = X[:, 3], np.nan
    assert reading(X, metric="nan_euclidean").table.dominant_feature is None


def test_no_optional_library_is_imported():
    code = (
        "import sys, numpy; from tsnewidget.inputs import read;"
        "from tsnewidget.parameters.declarations import Parameters;"
        "read(numpy.eye(4), Parameters(), color=list('abab'));"
        "print(*{'pandas', 'polars', 'pyarrow', 'anndata', 'dask', 'torch', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
