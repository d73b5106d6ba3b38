"""The community search, against networkx, and stability on data whose groups are known."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from tsnewidget.analysis.clusters.leiden import leiden
from tsnewidget.analysis.clusters.stability import PASSES, STABLE, stable_clusters
from tsnewidget.analysis.graph import NeighborGraph
from tsnewidget.engine.threads import Threads, silent
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state import MapState


def graph_of(X, rows=None):
    return NeighborGraph.of(MapState.read(X, Parameters()).source, silent, rows)


def clustered(X, resolution=1.0, n_jobs=1):
    graph = graph_of(X)
    clusters, stability = stable_clusters(graph, resolution, Threads(n_jobs), silent)
    return clusters[np.argsort(graph.points)], stability


def searched(weights, resolution=1.0):
    return leiden(sparse.csr_array(weights, dtype=np.float32), resolution, PASSES, lambda _: None)


def modularity(graph, communities, resolution=1.0):
    sets = [np.flatnonzero(communities == each) for each in np.unique(communities)]
    return nx.community.modularity(graph, sets, resolution=resolution)


def test_the_karate_club_gets_its_proven_optimum():
    graph = nx.Graph(nx.karate_club_graph().edges)
    found = searched(nx.to_scipy_sparse_array(graph, range(34)))
    assert modularity(graph, found) == pytest.approx(0.4198, abs=1e-4)


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_communities_are_connected_and_no_worse_than_louvains(resolution):
    weights = graph_of(np.random.default_rng(0).normal(size=(600, 5))).among()
    graph, found = nx.from_scipy_sparse_array(weights), searched(weights, resolution)
    louvains = nx.community.louvain_communities(graph, resolution=resolution, seed=0)
    assert modularity(graph, found, resolution) >= nx.community.modularity(
        graph, louvains, resolution=resolution
    )
    assert all(connected_components(weights[found == each][:, found == each])[0] == 1 for each in set(found))


def test_the_graph_of_a_part_links_its_own_nearest_neighbours():
    X, rng = np.random.default_rng(0).normal(size=(1000, 4)), np.random.default_rng(1)
    whole, half, few = graph_of(X), rng.random(1000) < 0.5, graph_of(X, np.arange(0, 1000, 10))
    for points, weights in (whole.points[half], whole.among(half)), (few.points, few.among()):
        nearest = kneighbors_graph(X[points], 24)
        assert ((weights > 0) != (nearest + nearest.T > 0)).nnz == 0


@pytest.mark.parametrize("dimensions", [2, 5, 50])
def test_one_gaussian_has_no_stable_cluster(dimensions):
    assert clustered(np.random.default_rng(0).normal(size=(3000, dimensions)))[1].max() < STABLE


@pytest.mark.parametrize("seed", range(4))
def test_a_line_is_not_joined_into_long_stable_stretches(seed):
    clusters, stability = clustered(np.random.default_rng(seed).random((3000, 1)) * [1, 2])
    assert np.bincount(clusters).max() < 300
    assert (stability[clusters] < STABLE).mean() > 0.8


@pytest.mark.parametrize(("dimensions", "gap"), [(2, 8), (10, 8), (50, 12)])
def test_separate_groups_of_any_size_come_out_whole_and_stable(dimensions, gap):
    groups = np.repeat(range(5), [4000, 1000, 300, 100, 50])
    X = np.random.default_rng(0).normal(size=(len(groups), dimensions))
    X[:, 0] += gap * groups
    clusters, stability = clustered(X)
    assert adjusted_rand_score(groups, clusters) > 0.99
    assert len(stability) == 5
    assert stability.min() > 0.9


def test_resolution_makes_more_clusters_and_threads_change_none():
    X = load_digits().data
    counts = [len(clustered(X, resolution)[1]) for resolution in (0.05, 1, 4)]
    assert counts[0] < counts[1] < counts[2]
    np.testing.assert_equal(clustered(X, n_jobs=3), clustered(X))
