"""Every search against distances that SciPy measures in float64."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import pairwise_distances

from tsnewidget.engine.data import Data
from tsnewidget.engine.metrics import BitMetric
from tsnewidget.engine.neighbors import NeighborSearch, tier
from tsnewidget.engine.neighbors.dense import walking
from tsnewidget.engine.neighbors.dense.brute import BruteForce, in_stretches
from tsnewidget.engine.neighbors.dense.groups import Space
from tsnewidget.engine.neighbors.dense.quantization import rounded
from tsnewidget.engine.neighbors.top_k import distances_of, numbers_of
from tsnewidget.engine.neighbors.walk.search import Walk
from tsnewidget.engine.threads import Threads
from tsnewidget.parameters.declarations import Parameters

METRICS = ["euclidean", "manhattan"]
METHODS = ["brute", "vp_tree", "approximate"]


def search_of(points, method="auto", metric="euclidean", threads=2, **fields):
    data = Data(points, metric, np.arange(points.shape[0]), **fields)
    return NeighborSearch(data, Parameters(neighbors=method), Threads(threads))


def squared_distances(rows, points, metric="euclidean"):
    if sparse.issparse(points):
        return pairwise_distances(rows.astype(float), points.astype(float), metric).round(6) ** 2
    return (
        cdist(rows, points, "cityblock") ** 2 if metric == "manhattan" else cdist(rows, points, "sqeuclidean")
    )


def to_others(points, metric="euclidean"):
    squared = squared_distances(points, points, metric)
    np.fill_diagonal(squared, np.inf)
    return squared


def by_point(found):
    """A result in the numbering of the data."""
    assert sorted(found.order) == list(range(len(found.order)))
    position = np.argsort(found.order)
    return found.order[found.indices][position], found.distances[position]


def assert_true_distances(indices, distances, squared):
    np.testing.assert_allclose(distances, np.take_along_axis(squared, indices, axis=1), rtol=2e-5)
    assert (np.diff(distances, axis=1) >= 0).all()
    assert (np.diff(np.sort(indices, axis=1), axis=1) > 0).all()


def assert_exact(indices, distances, squared):
    assert_true_distances(indices, distances, squared)
    np.testing.assert_allclose(distances, np.sort(squared, axis=1)[:, : indices.shape[1]], rtol=2e-5)


def recall_of(found, points, rows, k, metric="euclidean"):
    """The share of their true neighbours that some rows have, once their distances have proved true."""
    indices, distances = by_point(found)
    squared = squared_distances(points[rows], points, metric)
    squared[np.arange(len(rows)), rows] = np.inf
    assert_true_distances(indices[rows], distances[rows], squared)
    kth = np.partition(squared, k - 1, axis=1)[:, k - 1 : k]
    return (np.take_along_axis(squared, indices[rows, :k], axis=1) <= kth).mean()


def query_recall(indices, distances, squared):
    assert_true_distances(indices, distances, squared)
    kth = np.partition(squared, indices.shape[1] - 1, axis=1)[:, indices.shape[1] - 1, None]
    return (np.take_along_axis(squared, indices, axis=1) <= kth).mean()


def blobs(count, features, clusters=20, seed=0):
    rng = np.random.default_rng(seed)
    centres = 3 * rng.normal(size=(clusters, features))
    return (centres[rng.integers(clusters, size=count)] + rng.normal(size=(count, features))).astype(
        np.float32
    )


def sheet(count, features=24, dimensions=6, seed=0):
    """Points on a curved sheet, which has no gaps for lists to fall into."""
    rng = np.random.default_rng(seed)
    return np.sin(rng.random((count, dimensions)) @ rng.normal(size=(dimensions, features))).astype(
        np.float32
    )


def with_minority(kind, share, features, clusters, count=8000):
    """Clusters, and in the last rows a group that is unlike them."""
    rng, size = np.random.default_rng(1), int(share * count)
    points, noise = blobs(count, features, clusters), rng.normal(size=(size, features))
    points[-size:] = {
        "diffuse": 3 * noise,
        "tight": 0.1 * noise + 3 * rng.normal(size=features),
        "background": rng.uniform(points.min(axis=0), points.max(axis=0), noise.shape),
        "outliers": noise * np.geomspace(3, 400, size)[:, None],
    }[kind]
    return points, np.arange(count - size, count)


def documents(count, weighted=True, signed=False):
    """Short texts of words as unevenly common as real ones: TF-IDF rows of length 1, or else counts."""
    rng, words = np.random.default_rng(0), 3000
    lengths, frequency = rng.integers(4, 24, count), 1 / np.arange(1, words + 1)
    columns = rng.choice(words, lengths.sum(), p=frequency / frequency.sum())
    counts = sparse.csr_array((np.ones(len(columns)), (np.repeat(np.arange(count), lengths), columns)))
    rows = sparse.csr_array(
        TfidfTransformer().fit_transform(counts) if weighted else counts, dtype=np.float32
    )
    if signed:
        rows.data *= rng.choice([-1, 1], rows.nnz)
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def tight_cluster(count, features, seed=0):
    """Far from the origin, beside outliers that are farther still."""
    rng = np.random.default_rng(seed)
    points = 1000 + 0.01 * rng.normal(size=(count, features))
    points[:: count // 10] = 1e9 * rng.normal(size=points[:: count // 10].shape)
    return points.astype(np.float32)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["brute", "vp_tree"])
def test_exact_searches_on_random_shapes(method, metric):
    rng = np.random.default_rng(0)
    for seed, count in enumerate([2, 3, 31, 32, 33, 64, 65, 97, 98, 129, 257, *rng.integers(300, 900, 6)]):
        points, k = blobs(count, rng.choice([1, 2, 3, 7, 17, 70]), seed=seed), int(rng.integers(1, count))
        found = search_of(points, method, metric).nearest(k)
        assert k <= found.indices.shape[1] < count
        assert (found.indices.dtype, found.distances.dtype) == (np.int32, np.float32)
        assert found.indices.flags.c_contiguous
        assert found.distances.flags.c_contiguous
        assert_exact(*by_point(found), to_others(points, metric))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["brute", "vp_tree", "sparse", "matrix"])
def test_ties_favour_no_point(method, metric):
    grid = (
        np.random.default_rng(0)
        .permutation(np.indices((3,) * 6).reshape(6, -1).T)
        .astype(np.float32, order="C")
    )
    squared = to_others(grid, metric)
    if method == "sparse":
        search = search_of(sparse.csr_array(grid), metric=metric)
    elif method == "matrix":
        search = search_of(
            np.sqrt(squared_distances(grid, grid, metric), dtype=np.float32), metric="precomputed"
        )
    else:
        search = search_of(grid, method, metric)
    indices, distances = by_point(search.nearest(90))
    assert_exact(indices, distances, squared)
    for k in (20, 96):
        listed = np.bincount(indices[:, :k].ravel(), minlength=len(grid))
        assert listed[:200].mean() == pytest.approx(listed[-200:].mean(), rel=0.15)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", ["brute", "vp_tree", "sparse"])
def test_a_tight_cluster_beside_far_outliers_keeps_its_detail(method, metric):
    points = tight_cluster(700, 4)
    search = (
        search_of(sparse.csr_array(points), metric=metric)
        if method == "sparse"
        else search_of(points, method, metric)
    )
    assert_exact(*by_point(search.nearest(90)), to_others(points, metric))


def test_sorted_points_on_a_line():
    points = np.arange(1000, dtype=np.float32)[:, None] ** 1.5
    for method in ["brute", "vp_tree"]:
        assert_exact(*by_point(search_of(points, method).nearest(300)), to_others(points))


def test_the_tree_and_brute_force_agree_to_the_bit():
    points = blobs(6000, 3)
    tree, brute = (by_point(search_of(points, method).nearest(90)) for method in ["vp_tree", "brute"])
    np.testing.assert_array_equal(tree, brute)


@pytest.mark.parametrize(
    ("points", "metric", "k"),
    [
        (sheet(9000), "euclidean", 90),
        (sheet(9000), "euclidean", 180),
        (sheet(9000), "manhattan", 90),
        (blobs(9000, 30, clusters=150), "euclidean", 90),
        (np.concatenate([1000 + sheet(9000) / 10, 1e9 * blobs(300, 24)]), "euclidean", 90),
    ],
    ids=["sheet", "wide tier", "manhattan", "small clusters", "outliers"],
)
def test_the_approximate_search_reaches_its_recall(points, metric, k):
    found = search_of(points, "approximate", metric).nearest(k)
    assert recall_of(found, points, np.arange(0, len(points), 6), k, metric) >= 0.95


@pytest.mark.parametrize(
    ("kind", "share", "features", "clusters", "metric"),
    [
        ("diffuse", 0.01, 50, 10, "euclidean"),
        ("diffuse", 0.01, 50, 10, "manhattan"),
        ("diffuse", 0.05, 100, 50, "cosine"),
        ("diffuse", 0.02, 384, 50, "euclidean"),
        ("diffuse", 0.002, 10, 20, "euclidean"),
        ("tight", 0.002, 50, 10, "euclidean"),
        ("background", 0.03, 20, 20, "euclidean"),
        ("outliers", 0.01, 50, 20, "euclidean"),
    ],
)
def test_a_minority_gets_its_neighbours(kind, share, features, clusters, metric):
    points, rows = with_minority(kind, share, features, clusters)
    if metric == "cosine":
        points, metric = points / np.linalg.norm(points, axis=1, keepdims=True), "euclidean"
    search, rows = search_of(points, metric=metric), rows[:80]
    assert recall_of(search.nearest(90), points, rows, 90, metric) >= 0.9
    new = (points[rows] + np.roll(points[rows], 1, axis=0)) / np.float32(np.sqrt(2))
    assert query_recall(*search.query(new, 15), squared_distances(new, points, metric)) >= 0.9


def embeddings(count, features, seed=0):
    """Rows of length 1 that mix a few of many topics, so that their neighbours lie in many lists."""
    rng = np.random.default_rng(seed)
    topics = rng.normal(size=(600, features)).astype(np.float32)
    rows = sum(topics[rng.integers(600, size=count)] * rng.random((count, 1), np.float32) for _ in range(6))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.fixture
def walks(monkeypatch):
    """Few lists and a cheap walk, so that few rows suffice for one. The list gets each batch that walks."""
    batches, find = [], Walk.find
    monkeypatch.setattr(walking, "_PROBES", 8)
    monkeypatch.setattr(walking, "_DEARNESS", 1)
    monkeypatch.setattr(Walk, "find", lambda self, rows, own: batches.append(own) or find(self, rows, own))
    return batches


@pytest.mark.parametrize(
    ("features", "far", "metric"),
    [(250, 1, "euclidean"), (250, 30, "euclidean"), (50, 1, "manhattan")],
    ids=["7 bits", "16 bits", "floats"],
)
def test_a_walk_reaches_its_recall_also_for_a_diffuse_group(walks, features, far, metric):
    points, noise = embeddings(13_000, features), np.random.default_rng(1).normal(size=(130, features))
    points[-130:] = noise / np.linalg.norm(noise, axis=1, keepdims=True)
    points[0] *= far
    heard = []
    found = search_of(points, metric=metric, threads=1).nearest(90, lambda *progress: heard.append(progress))
    assert sum(map(len, walks)) > len(points)
    assert 0.95 <= recall_of(found, points, np.arange(300), 90, metric) < 1
    assert recall_of(found, points, np.arange(12_900, 13_000), 90, metric) >= 0.9
    fractions = [round(fraction, 9) for stage, fraction in heard if stage == "neighbours"]
    assert fractions == sorted(fractions)
    for ours, theirs in zip(found, search_of(points, metric=metric, threads=3).nearest(90), strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("share", [0.003, 0.01, 0.025])
def test_a_diffuse_group_gets_its_neighbours_though_few_rows_are_searched_exactly(walks, monkeypatch, share):
    monkeypatch.setattr("tsnewidget.engine.neighbors.walk.search._RARE", 65)
    points, size = embeddings(13_000, 250), int(13_000 * share)
    noise = np.random.default_rng(1).normal(size=(size, 250))
    points[:size] = noise / np.linalg.norm(noise, axis=1, keepdims=True)
    found = search_of(points).nearest(90)
    assert len(np.unique(np.concatenate(walks))) >= len(points) - 65
    assert recall_of(found, points, np.arange(size), 90) >= 0.9


def test_a_diffuse_group_gets_its_neighbours_beside_a_larger_one(walks, monkeypatch):
    monkeypatch.setattr("tsnewidget.engine.neighbors.walk.search._FAR", 0)  # among so few, that would suffice
    points, rng = embeddings(13_000, 250), np.random.default_rng(1)
    rare = rng.normal(size=(130, 160)) @ np.linalg.qr(rng.normal(size=(250, 160)))[0].T
    both = np.vstack([rare, rng.normal(size=(400, 250))])
    points[:530] = both / np.linalg.norm(both, axis=1, keepdims=True)
    found = search_of(points).nearest(90)
    assert sum(map(len, walks)) > len(points) // 2
    assert recall_of(found, points, np.arange(130), 90) >= 0.95
    assert recall_of(found, points, np.arange(130, 530), 90) >= 0.95


def test_rows_whose_walk_gains_much_go_further(walks, monkeypatch):
    points, rng = embeddings(13_000, 250), np.random.default_rng(1)
    group = rng.normal(size=(400, 60)) @ rng.normal(size=(60, 250))  # too much contrast to count as diffuse
    points[:400] = group / np.linalg.norm(group, axis=1, keepdims=True)

    def missed():
        return 1 - recall_of(search_of(points).nearest(90), points, np.arange(400), 90)

    going_further = missed()
    monkeypatch.setattr("tsnewidget.engine.neighbors.walk.search._REPLACED", 1)
    assert going_further < 0.75 * missed()


def test_clusters_of_very_unequal_densities_all_get_their_neighbours():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(4), [5000, 2400, 400, 200])
    points = (
        3 * rng.normal(size=(4, 30))[labels] + rng.normal(size=(8000, 30)) * 0.01 * 8.0 ** labels[:, None]
    )
    found = search_of(points := points.astype(np.float32)).nearest(90)
    for label in range(4):
        assert recall_of(found, points, np.flatnonzero(labels == label)[:60], 90) >= 0.9


@pytest.mark.parametrize(
    ("weighted", "signed", "metric"),
    [
        (True, False, "euclidean"),
        (True, True, "euclidean"),
        (False, False, "euclidean"),
        (True, False, "manhattan"),
    ],
    ids=["tf-idf", "both signs", "counts", "manhattan"],
)
def test_the_approximate_search_of_sparse_rows(weighted, signed, metric):
    rows = documents(25_100, weighted, signed)
    points, new = rows[:25_000], rows[25_000:]
    search = search_of(points, metric=metric)
    recall = recall_of(search.nearest(90), points, np.arange(200), 90, metric)
    assert recall >= 0.95
    assert recall < 1 or metric == "manhattan"  # so the exact search has not stood in
    indices, distances = search.query(new, 15)
    assert query_recall(indices, distances, squared_distances(new, points, metric)) >= 0.95
    np.testing.assert_array_equal(search.query(new[7:9], 15), (indices[7:9], distances[7:9]))


@pytest.mark.parametrize("name", ["jaccard", "hamming"])
def test_the_approximate_search_of_sparse_bits(monkeypatch, name):
    monkeypatch.setattr("tsnewidget.engine.neighbors.sparse.exact._UPDATE_WORK", 2000)  # as with many rows
    points = documents(40_000)[:, 10:].sign()  # sets of words, without the commonest
    found = search_of(points, "approximate", BitMetric(name, points.shape[1])).nearest(90)
    bits, rows = points[found.order], np.arange(0, 40_000, 100)
    shared, sizes = (bits[rows] @ bits.T).toarray(), bits.sum(axis=1)
    either = sizes[rows, None] + sizes - shared
    true = (either - shared) / (either.clip(1) if name == "jaccard" else np.float32(points.shape[1]))
    true[np.arange(len(rows)), rows] = np.inf
    listed = np.take_along_axis(true, found.indices[rows], axis=1)
    np.testing.assert_allclose(np.sqrt(found.distances[rows]), listed, rtol=1e-5)
    assert 0.95 <= (listed[:, :90] <= np.sort(true)[:, 89:90]).mean() < 1


def test_noise_is_handed_over_to_the_exact_search():
    points = np.random.default_rng(0).random((2500, 100), np.float32)
    assert_exact(*by_point(search_of(points, "approximate").nearest(90)), to_others(points))


@pytest.mark.parametrize(("count", "features"), [(3000, 1001), (6000, 512)])
def test_rounding_large_noise_loses_no_neighbour(count, features):
    points = np.random.default_rng(0).normal(size=(count, features)).astype(np.float32)
    points[1] = points[0] = 0
    points[:2, 0] = 40, -40  # the greatest difference that rounded coordinates must hold
    found = search_of(points, "approximate").nearest(96)
    assert recall_of(found, points, np.arange(100), 96) == 1


def test_bytes_reach_across_the_whole_of_the_data():
    points = embeddings(6500, 250)
    points = np.vstack([points, -points])  # each row has one at the greatest possible distance
    space = rounded(Space(points, "euclidean"), 96, Threads(1), lambda fraction: None)
    assert space.rounding.corner is not None
    everyone = np.arange(len(points), dtype=np.int32)
    finder = BruteForce(in_stretches(space, everyone, Threads(1)), len(points) - 1)
    keys = finder.find(points[:20], everyone[:20])
    true = np.take_along_axis(cdist(points[:20], points), numbers_of(keys), axis=1)
    np.testing.assert_allclose(np.sqrt(distances_of(keys)) / space.rounding.scale, true, atol=0.03)


@pytest.mark.parametrize("far", [1, 30], ids=["7 bits", "16 bits"])
def test_new_rows_within_and_beyond_the_range_of_the_rounding(far):
    points, new = np.split(embeddings(13_240, 250), [13_000])
    points[0] *= far
    new[80:160] *= 40
    new[160:, 0] = 0.9
    search = search_of(points)
    found = search.query(new, 15)
    for kind in np.split(np.arange(240), 3):
        true = squared_distances(new[kind], points)
        assert query_recall(found[0][kind], found[1][kind], true) >= 0.9
    for row in (0, 80, 160):
        np.testing.assert_array_equal(search_of(points).query(new[[row]], 15)[0], found[0][[row]])


def test_an_outlier_does_not_let_bytes_blur_noise():
    points = np.random.default_rng(0).normal(size=(6000, 512)).astype(np.float32)
    points[0, 0] = 30  # with it, a step is a quarter of the noise
    assert recall_of(search_of(points, "approximate").nearest(96), points, np.arange(100), 96) >= 0.99


@pytest.mark.parametrize("speck", [150, 15_000])
def test_detail_finer_than_rounding_is_kept(speck):
    """A small speck is searched again, and a large one rules rounding out."""
    points = sheet(50_000, 64)
    points[:speck] = points[0] + 1e-4 * sheet(speck, 64, seed=1)
    search = search_of(points)
    found = search.nearest(90)
    assert recall_of(found, points, np.arange(40), 90) >= 0.95
    assert recall_of(found, points, np.arange(49_900, 50_000), 90) >= 0.95
    far = 1e6 * points[-3:]
    assert_true_distances(*search.query(far, 5), squared_distances(far, points))


@pytest.mark.parametrize(
    ("shape", "method"), [((1800, 64), "brute"), ((200_000, 2), "vp_tree"), ((70_000, 50), "approximate")]
)
def test_auto_chooses_by_shape(shape, method):
    assert search_of(np.empty(shape, np.float32)).method == method


def test_tiers():
    assert [tier(k, 500) for k in (1, 96, 97, 192, 193, 384, 385)] == [96, 96, 192, 192, 384, 384, 500]


@pytest.mark.parametrize(
    ("method", "points"),
    [
        *((method, sheet(6000)) for method in METHODS),
        ("approximate", sheet(8000, 400)),
        ("brute", sparse.csr_array(sheet(800).clip(0))),
        ("approximate", documents(16_000)),
    ],
    ids=[*METHODS, "rounded", "sparse", "pruned"],
)
def test_neither_threads_nor_history_change_a_bit(method, points):
    fresh, used = search_of(points, method, threads=1), search_of(points, method, threads=3)
    wider = used.nearest(150)
    used.query(points[:5], 10)
    for ours, theirs in zip(fresh.nearest(90), used.nearest(60), strict=True):
        np.testing.assert_array_equal(ours, theirs)
    np.testing.assert_array_equal(wider.order, fresh.nearest(90).order)


@pytest.mark.parametrize("method", [*METHODS, "matrix"])
def test_the_order_keeps_neighbours_together(method):
    points = np.random.default_rng(0).random((3000, 2), np.float32)
    if method == "matrix":
        search = search_of(cdist(points, points).astype(np.float32), metric="precomputed")
    else:
        search = search_of(points, method)
    runs = search.nearest(90).indices.reshape(-1, 100 * 96)
    # In the given order, a run of 100 points has 2,880 distinct neighbours.
    assert np.mean([len(np.unique(run)) for run in runs]) < 1000


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("method", METHODS)
def test_new_rows_do_not_depend_on_their_batch(method, metric):
    points, rows = np.split(sheet(6500), [6000])
    rows[0] = points[17]
    search, squared = search_of(points, method, metric), squared_distances(rows, points, metric)
    indices, distances = search.query(rows, 15)
    assert (indices[0, 0], distances[0, 0]) == (17, 0)
    assert query_recall(indices, distances, squared) >= (0.95 if method == "approximate" else 1)
    copy = search_of(points, method, metric)
    for batch in [slice(3, 4), slice(100, 111), slice(None, None, -1), slice(0, 0)]:
        np.testing.assert_array_equal(copy.query(rows[batch], 15), (indices[batch], distances[batch]))


@pytest.mark.parametrize("method", METHODS)
def test_a_new_row_may_ask_for_every_point_but_no_more(method):
    points, rows = np.split(blobs(210, 5), [200])
    search = search_of(points, method)
    assert_exact(*search.query(rows, 200), squared_distances(rows, points))
    with pytest.raises(ValueError, match="k=201 neighbours cannot be found among 200 points"):
        search.query(rows, 201)


@pytest.mark.parametrize("metric", METRICS)
def test_wide_sparse_rows(metric):
    rng = np.random.default_rng(0)
    narrow = (rng.normal(size=(520, 300)) * (rng.random((520, 300)) < 0.05)).astype(np.float32)
    narrow[7] = 0
    entries = sparse.coo_array(narrow)
    wide = sparse.csr_array((entries.data, (entries.row, entries.col * 3000)), (520, 900_000))
    search = search_of(wide[:500], metric=metric)
    assert_exact(*by_point(search.nearest(90)), to_others(narrow[:500], metric))
    assert_exact(*search.query(wide[500:], 9), squared_distances(narrow[500:], narrow[:500], metric))


def test_sparse_rows_ignore_the_blind_axis():
    digits = load_digits().data[:400].astype(np.float32)
    search = search_of(sparse.csr_array(digits), blind_axis=np.full(64, 1 / 8))
    assert_exact(
        *by_point(search.nearest(90)), to_others(digits - digits.mean(axis=1, keepdims=True, dtype=float))
    )


def test_a_matrix_of_distances():
    points, rows = np.split(blobs(420, 5), [400])
    search = search_of(cdist(points, points).astype(np.float32), metric="precomputed")
    assert_exact(*by_point(search.nearest(100)), to_others(points))
    assert_exact(*search.query(cdist(rows, points).astype(np.float32), 9), squared_distances(rows, points))


def test_a_graph_with_rows_of_different_lengths():
    squared = to_others(blobs(400, 5))
    lengths = np.random.default_rng(0).integers(20, 60, 400)
    listed = squared.argsort(axis=1).argsort(axis=1) < lengths[:, None]
    graph = sparse.csr_array(np.where(listed, np.sqrt(squared), 0).astype(np.float32))
    search = search_of(graph, metric="precomputed")
    indices, distances = by_point(search.nearest(15))
    for row, length in enumerate(lengths):
        assert indices[row].tolist() == [*squared[row].argsort()[:length], *[row] * (59 - length)]
        np.testing.assert_allclose(distances[row, :length], np.sort(squared[row])[:length], rtol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_a_search_reports_progress_and_survives_being_abandoned(method):
    points, heard = sheet(4000), []
    expected = search_of(points, method, threads=1).nearest(
        90, lambda stage, fraction: heard.append((stage, fraction))
    )
    fractions = [fraction for stage, fraction in heard if stage == "neighbours"]
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < 0.5 < fractions[-1] <= 1

    search = search_of(points, method, threads=1)
    for stop in (0.0, 0.1, 0.2, 0.5):

        def progress(stage, fraction, stop=stop):
            if fraction >= stop:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            search.nearest(90, progress)
    for ours, theirs in zip(search.nearest(90), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_compiling_is_announced_first_and_only_once():
    script = """
import numpy as np
from tsnewidget.engine.data import Data
from tsnewidget.engine.neighbors import NeighborSearch
from tsnewidget.engine.threads import Threads
from tsnewidget.parameters.declarations import Parameters
data = Data(np.random.default_rng(0).random((300, 9), np.float32), "euclidean", np.arange(300))
for _ in range(2):
    NeighborSearch(data, Parameters(), Threads(1)).nearest(90, lambda stage, fraction: print(stage))
"""
    stages = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert stages[0] == "compiling"
    assert set(stages[1:]) == {"neighbours"}
