"""Merging the copies that outnumber the neighbours in a graph of distances.

Such a set lists only itself, and the same few of its rows each time, so left apart it would spread into a
core and a halo that mean nothing. A smaller set is held together by its own edges.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def points_of_rows(graph: sparse.csr_array) -> np.ndarray:
    """The point that stands for each row. Points are numbered in the order of their first rows."""
    rows, is_copy = np.arange(graph.shape[0]), np.maximum.reduceat(graph.data, graph.indptr[:-1]) == 0
    if not is_copy.any():
        return rows
    edges = graph.tocoo()
    joins = is_copy[edges.row] & is_copy[edges.col]
    joined = sparse.coo_array((np.ones(joins.sum()), (edges.row[joins], edges.col[joins])), graph.shape)
    _, first, sets = np.unique(connected_components(joined, directed=False)[1], True, True)
    return np.unique(first[sets], return_inverse=True)[1]


def merged(graph: sparse.csr_array, point_of_row: np.ndarray) -> sparse.csr_array:
    """The graph between the points. A set of copies lists the points that listed it.

    One that nothing listed gets points from all over, at a distance behind all true neighbours.
    """
    edges, counts = graph.tocoo(), np.bincount(point_of_row)
    size, k = len(counts), min(np.diff(graph.indptr).max(), len(counts) - 1)
    sources, targets = point_of_row[edges.row], point_of_row[edges.col]
    back = counts[targets] > 1
    alone = np.setdiff1d(np.flatnonzero(counts > 1), np.r_[sources, targets][np.tile(sources != targets, 2)])
    spread = np.arange(k + 1) * size // (k + 1)
    lengths = np.r_[edges.data, edges.data[back], np.full(len(alone) * (k + 1), 2 * edges.data.max())]
    sources, targets = (
        np.r_[sources, targets[back], alone.repeat(k + 1)],
        np.r_[targets, sources[back], np.tile(spread, len(alone))],
    )
    # Each point keeps its k nearest others, once each.
    kept = np.lexsort((lengths, sources))
    kept = kept[sources[kept] != targets[kept]]
    kept = kept[np.sort(np.unique(sources[kept] * size + targets[kept], return_index=True)[1])]
    kept = kept[np.arange(len(kept)) - np.searchsorted(sources[kept], sources[kept]) < k]
    places = sources[kept].astype(np.int32), targets[kept].astype(np.int32)
    return sparse.csr_array((lengths[kept], places), (size, size), np.float32)
