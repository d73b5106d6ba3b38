"""Which clusters to believe: those that come back when a random half of the points is clustered afresh.

A cluster's stability is its Jaccard overlap with the most similar cluster of a half, averaged over the halves
(Hennig, 2007).
"""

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
#: Two communities are apart if the weight between them is below this share of either's to another one.
_APART = 0.1


def stable_clusters(
    graph: NeighborGraph, resolution: float, threads: Threads, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's cluster, and each cluster's stability."""
    if len(graph.points) == 1:  # which has no halves
        return np.zeros(1, int), np.ones(1)
    generator, done = np.random.default_rng(0), np.zeros(1 + 2 * _SPLITS)
    splits = [generator.permutation(len(graph.points)) % 2 == 0 for _ in range(_SPLITS)]
    halves, whole = [*splits, *(~half for half in splits)], graph.among()

    def search(number: int) -> np.ndarray:
        def report(fraction: float) -> None:
            done[number] = fraction
            progress("clustering", (done[0] + done[1:].mean()) / 2)

        if number == 0:
            return leiden(whole, resolution, PASSES, report)
        return leiden(graph.among(halves[number - 1]), resolution, _PASSES_OF_A_HALF, report)

    communities, *of_halves = threads.map(search, range(len(done)))
    stability = _stability(communities, halves, of_halves)
    if resolution > 1:  # which asks for the pieces
        return communities, stability
    joined = _joined(between(whole, communities), stability)
    clusters, is_joined = joined[communities], np.bincount(joined) > 1
    for half, found in zip(halves, of_halves, strict=True):  # its pieces of a joined cluster are joined too
        owners = _overlap(found, clusters[half]).argmax(axis=1).ravel()
        found[:] = np.where(is_joined[owners], len(owners) + owners, np.arange(len(owners)))[found]
    return clusters, _stability(clusters, halves, of_halves)


def _joined(links: sparse.csr_array, stability: np.ndarray) -> np.ndarray:
    """The cluster of each community. Modularity cuts one large group into arbitrary pieces.

    So communities that touch each other and stand apart from the rest are one cluster, if none is stable.
    """
    links, count = sparse.coo_array(sparse.triu(links, 1) + sparse.tril(links, -1)), len(stability)
    strongest = links.max(axis=1).toarray().ravel()
    links.data *= links.data >= _APART * np.maximum(strongest[links.row], strongest[links.col])
    links.eliminate_zeros()
    n_islands, islands = connected_components(links, directed=False)
    is_one = (np.bincount(islands, stability >= STABLE) == 0) & (n_islands > 1)
    return np.unique(np.where(is_one[islands], count + islands, np.arange(count)), return_inverse=True)[1]


def _stability(clusters: np.ndarray, halves: list[np.ndarray], of_halves: list[np.ndarray]) -> np.ndarray:
    count = clusters.max() + 1
    sums, says = np.zeros((2, count))
    for half, found in zip(halves, of_halves, strict=True):
        shared, sizes = _overlap(clusters[half], found).tocoo(), np.bincount(clusters[half], minlength=count)
        jaccard = shared.data / (sizes[shared.row] + np.bincount(found)[shared.col] - shared.data)
        best = np.zeros(count)
        np.maximum.at(best, shared.row, jaccard)
        sums, says = sums + best, says + (sizes > 0)
    return sums / says


def _overlap(first: np.ndarray, second: np.ndarray) -> sparse.csr_array:
    """How many nodes each group of the first partition shares with each of the second."""
    return sparse.csr_array((np.ones(len(first)), (first, second)))
