"""Which clusters to believe: those that come back when a random half of the points is clustered afresh.

A cluster's stability is its Jaccard overlap with the most similar community of a half, averaged over the
halves (Hennig, 2007).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from tsnewidget.analysis.clusters.leiden import between, leiden
from tsnewidget.analysis.graph import NeighborGraph
from tsnewidget.engine.threads import Progress, Threads

#: Pieces of a Gaussian, a square or a line seldom reach this.
STABLE = 0.8
_SPLITS = 5
PASSES, _PASSES_OF_A_HALF = 6, 2
#: The halves mix two communities if the cosine between their counts in the halves' communities is above this.
_MIXED = 0.05
#: The most weight that may leave a group, as a share of what leaves one of its pieces. Pieces in a chain must
#: be all but cut off, since chance gaps bound many a stretch of a line.
_LEAK, _LEAK_OF_A_CHAIN = 0.3, 0.03


class _Half(NamedTuple):
    nodes: np.ndarray  # a mask
    communities: np.ndarray

    def shared_with(self, clusters: np.ndarray) -> sparse.csr_array:
        """How many nodes each cluster of the whole has in each community."""
        shape = clusters.max() + 1, self.communities.max() + 1
        return sparse.csr_array(
            (np.ones(len(self.communities)), (clusters[self.nodes], self.communities)), shape
        )

    def joined_as(self, clusters: np.ndarray, is_joined: np.ndarray) -> "_Half":
        """Its communities that lie mostly in a joined cluster are joined too."""
        owners = self.shared_with(clusters).argmax(axis=0).ravel()
        numbers = np.where(is_joined[owners], len(owners) + owners, np.arange(len(owners)))
        return self._replace(communities=numbers[self.communities])


def stable_clusters(
    graph: NeighborGraph, resolution: float, threads: Threads, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's cluster, and each cluster's stability."""
    if len(graph.points) == 1:  # which has no halves
        return np.zeros(1, int), np.ones(1)
    generator, done = np.random.default_rng(0), np.zeros(1 + 2 * _SPLITS)
    splits = [generator.permutation(len(graph.points)) % 2 == 0 for _ in range(_SPLITS)]
    masks, whole = [*splits, *(~half for half in splits)], graph.among()

    def search(number: int) -> np.ndarray:
        def report(fraction: float) -> None:
            done[number] = fraction
            progress("clustering", (done[0] + done[1:].mean()) / 2)

        if number == 0:
            return leiden(whole, resolution, PASSES, report)
        return leiden(graph.among(masks[number - 1]), resolution, _PASSES_OF_A_HALF, report)

    communities, *of_halves = threads.map(search, range(len(done)))
    halves = [*map(_Half, masks, of_halves)]
    stability = _stability(communities, halves)
    if resolution > 1:  # which asks for the pieces
        return communities, stability
    joined = _joined(between(whole, communities), _mixed(communities, halves, stability < STABLE))
    clusters, is_joined = joined[communities], np.bincount(joined) > 1
    return clusters, _stability(clusters, [half.joined_as(clusters, is_joined) for half in halves])


def _stability(clusters: np.ndarray, halves: list[_Half]) -> np.ndarray:
    """A half that has none of a cluster's nodes has no say."""
    sums, says = np.zeros((2, clusters.max() + 1))
    for half in halves:
        shared = half.shared_with(clusters).tocoo()
        sizes = shared.sum(axis=1)
        shared.data /= sizes[shared.row] + shared.sum(axis=0)[shared.col] - shared.data
        sums, says = sums + shared.max(axis=1).toarray().ravel(), says + (sizes > 0)
    return sums / says


def _mixed(communities: np.ndarray, halves: list[_Half], is_unstable: np.ndarray) -> np.ndarray:
    """The group of each community. Unstable ones that the halves mix with each other share one."""
    counts = sparse.hstack([half.shared_with(communities) for half in halves], "csr")
    directions = sparse.diags_array(is_unstable / np.sqrt((counts**2).sum(axis=1))) @ counts
    return connected_components(directions @ directions.T > _MIXED)[1]


def _joined(links: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    """The cluster of each community. A group that stands apart is one, which modularity has cut in pieces."""
    edges, sizes = (sparse.triu(links, 1) + sparse.tril(links, -1)).tocoo(), np.bincount(groups)
    own, is_inner = groups[edges.row], groups[edges.row] == groups[edges.col]
    leaving, of_pieces, n_inner = (
        np.bincount(own, each, len(sizes)) for each in (edges.data * ~is_inner, edges.data, is_inner / 2)
    )
    is_one = leaving < np.where(n_inner < sizes, _LEAK_OF_A_CHAIN, _LEAK) * of_pieces / sizes
    is_one &= len(sizes) > 1  # one cluster of all rows would say less than its unstable pieces do
    numbers = np.where(is_one[groups], len(groups) + groups, np.arange(len(groups)))
    return np.unique(numbers, return_inverse=True)[1]
