"""The playground's settings, and each of its lessons held against the map that it speaks of."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.widget.teaching.datasets import DATASETS
from tsnewidget.widget.teaching.playground import choose


def mapped(dataset, perplexity="auto", restart=False, **numbers):
    """The data, its map and its colours. The perplexity is set on the finished map, as a reader would."""
    X, labels = choose(dataset, **numbers).drawn()
    parameters = {"perplexity": perplexity}
    if not (restart or perplexity == "auto"):
        parameters = {"schedule": {TSNE().fit(X).n_iter_: parameters}}
    return X, TSNE(**parameters).fit_transform(X), *labels["color"].values()


def width(points):
    return np.sqrt(points.var(axis=0).sum())


def purity(points, labels):
    """The share of points whose nearest other has their label."""
    return np.mean(labels[KDTree(points).query(points, 2)[1][:, 1]] == labels)


def longest_step(loop):
    """Between points that follow each other, in widths of the loop."""
    return np.linalg.norm(loop - np.roll(loop, 1, axis=0), axis=1).max() / width(loop)


def test_cluster_sizes_are_evened_out():
    X, Y, cluster = mapped("sizes")
    in_data, in_map = (width(Z[cluster == "wide"]) / width(Z[cluster == "tight"]) for Z in (X, Y))
    assert in_data == pytest.approx(10, rel=0.15)
    assert 2 / 3 < in_map < 3 / 2


def test_distances_show_only_at_a_high_perplexity():
    def gaps(points, cluster):
        first, near, far = (points[cluster == name].mean(axis=0) for name in ("first", "near", "far"))
        return np.linalg.norm(far - near) / np.linalg.norm(near - first)

    X, Y, cluster = mapped("distances")
    assert gaps(X, cluster) == pytest.approx(5, rel=0.1)
    assert 0.7 < gaps(Y, cluster) < 1.4
    assert gaps(*mapped("distances", 150)[1:]) > 1.6


def test_families_gather_only_with_a_second_scale():
    X, _ = choose("families").drawn()
    cluster = np.arange(len(X)) * 16 // len(X)

    def gaps(points):
        """From a cluster to the nearest of another family, in distances to the nearest of its own."""
        apart = cdist(*[[points[cluster == each].mean(axis=0) for each in range(16)]] * 2) + 1e9 * np.eye(16)
        related = np.equal.outer(*[np.arange(16) // 4] * 2)
        return np.where(related, np.inf, apart).min() / np.where(related, apart, np.inf).min(axis=1).mean()

    assert gaps(X) > 3
    assert gaps(TSNE().fit_transform(X)) < 1.3
    assert gaps(TSNE(schedule={600: {"global_perplexity": 200}}).fit_transform(X)) > 2


def test_pairs_split_only_with_heavy_tails():
    X, _ = choose("pairs").drawn()

    def gaps(points):
        """Between the halves of each cluster, in their widths."""
        halves = points.reshape(4, 2, -1, 2)
        centres = np.median(halves, axis=2)
        radii = np.median(np.linalg.norm(halves - centres[:, :, None], axis=3), axis=(1, 2))
        return np.linalg.norm(centres[:, 0] - centres[:, 1], axis=1) / radii

    assert gaps(TSNE().fit_transform(X)).max() < 4
    assert gaps(TSNE(schedule={600: {"dof": 0.5}}).fit_transform(X)).min() > 5


def test_noise_falls_apart_into_islands():
    def islands(points):
        return connected_components(kneighbors_graph(points, 5), directed=False)[0]

    X, Y, _ = mapped("noise", 5)
    assert islands(X) == 1
    assert islands(Y) >= 5


def test_the_islands_of_noise_are_linked_and_unstable(shared, until):
    widget = TSNEWidget(dataset="noise", perplexity=5).wait()
    widget.links = True
    assert widget.cluster().stability.max() < 0.8
    island = connected_components(kneighbors_graph(widget.embedding, 5), directed=False)[1]
    first, second = island[until(lambda: shared(widget, "stretched"))["ends"].reshape(-1, 2).T]
    assert (first != second).sum() > 30
    widget.close()


def test_nested_clusters_mix_and_then_form_a_ring():
    X, Y, cluster = mapped("nested")
    outer = cluster == "outer"
    assert outer[KDTree(X).query(X[outer], 31)[1][:, 1:]].mean() < 0.02
    assert purity(Y, cluster) < 0.8  # 0.5 by chance, and 1 if they were apart
    Y = mapped("nested", 100)[1]
    radii = np.linalg.norm(Y - Y.mean(axis=0), axis=1)
    assert np.quantile(radii[outer], 0.05) > np.quantile(radii[~outer], 0.95)


def test_rings_stay_whole_and_lose_their_link():
    def clearance(points):
        return cdist(points[:150], points[150:]).min() / width(points[:150])

    X, Y, _ = mapped("rings")
    # The first ring's centre lies on the second, and the other way round.
    assert cdist([X[:150].mean(axis=0)], X[150:]).min() < 0.1
    assert max(longest_step(Y[:150]), longest_step(Y[150:])) < 0.3
    assert clearance(Y) > 1
    assert clearance(mapped("rings", 250, restart=True)[1]) < 0.1


def test_the_trefoil_is_cut_unless_the_perplexity_is_high():
    X, Y, _ = mapped("trefoil")
    assert longest_step(X) < 0.15
    assert longest_step(Y) > 0.4
    assert longest_step(mapped("trefoil", 150)[1]) < 0.25


def test_the_grid_swells_in_the_middle_and_tears():
    def steps(points):
        return np.linalg.norm(np.diff(points.reshape(20, 20, 2), axis=1), axis=2)

    whole, torn = steps(mapped("grid")[1]), steps(mapped("grid", 5, restart=True)[1])
    assert whole[8:12, 8:11].mean() > 1.3 * whole[:, [0, -1]].mean()
    assert whole.max() < 1.5 * np.median(whole)
    assert torn.max() > 2 * np.median(torn)


def test_the_digits_part_only_in_the_map_of_many_axes():
    X, Y, digit = mapped("digits")
    assert purity(X[:, :2], digit) < 0.65
    assert purity(Y, digit) > 0.97
    assert purity(*mapped("digits", n_dimensions=3)[1:]) < 0.8


@pytest.mark.parametrize("name", DATASETS)
def test_the_sliders_give_that_size_and_dimension_at_their_ends(name):
    for n in DATASETS[name].sizes[0], DATASETS[name].sizes[-1]:
        for d in DATASETS[name].dimensions[0], DATASETS[name].dimensions[-1]:
            X, labels = choose(name, n_points=n, n_dimensions=d).drawn()
            assert X.shape == (n, d)
            assert len(np.unique(X, axis=0)) == len(*labels["color"].values()) == n


@pytest.fixture
def playground(closing):
    return closing(TSNEWidget(max_iter=50))


def test_a_data_set_starts_with_its_own_parameters_and_keeps_those_set_for_it(playground):
    heard = []
    playground.observe(lambda change: heard.append(change.new), ["dataset", "n_points", "n_dimensions"])
    playground.n_points, playground.view = 600, "density"
    playground.perplexity, playground.exaggeration = 400, 2
    playground.dataset = "trefoil"
    assert (playground.perplexity, playground.exaggeration, playground.view) == (30, 1, "density")
    playground.perplexity, playground.n_points = 10, 120
    assert heard == [600, "trefoil", 300, 3, 120]
    X = choose("trefoil", n_points=120).drawn()[0]
    assert_array_equal(playground.wait().embedding, TSNE(perplexity=10, max_iter=50).fit_transform(X))


def test_a_refused_choice_changes_nothing(playground):
    playground.perplexity = 100
    before = playground.wait().embedding
    for name, value, words in [
        ("dataset", "moons", "'trefoil'"),
        ("n_points", 10**9, "from 50 to 5,000"),
        ("n_dimensions", 2.5, "whole number"),
        ("n_points", 60, "perplexity=100 needs"),
    ]:
        with pytest.raises(ValueError, match=words):
            setattr(playground, name, value)
    assert (playground.dataset, playground.n_points, playground.n_dimensions) == ("sizes", 300, 2)
    assert_array_equal(playground.wait().embedding, before)


def test_only_a_call_with_no_data_opens_it(make):
    assert make(autostart=False).dataset is None
    with pytest.raises(ValueError, match="data of its own"):
        make(dataset="rings")
    with pytest.raises((TypeError, ValueError), match="None"):
        TSNEWidget(None)


def test_labels_come_back_with_their_rows():
    widget = TSNEWidget(max_iter=5)
    for name, value in ("dataset", "rings"), ("dataset", "noise"), ("n_points", 100):
        widget.selection = range(3)
        setattr(widget.label(f"{widget.dataset}!"), name, value)
        assert "label" not in widget.to_frame()
    for widget.dataset in "sizes", "noise", "rings":
        assert widget.to_frame()["label"].value_counts().to_dict() == {f"{widget.dataset}!": 3}
    assert "label" not in widget.undo_label().to_frame()
    widget.close()
