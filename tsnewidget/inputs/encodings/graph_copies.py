"""Merging the copies that outnumber the neighbours in a graph of distances.

Such a set lists only itself, and the same few of its rows each time, so left apart it would spread into a
core and a halo that mean nothing. A smaller set is held together by its own edges.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

#: A short row is filled up from the rows of this many of its nearest neighbours.
_WAYS = 8

#: Sources, targets and distances.
Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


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
    """The graph between the points, with as many neighbours for each as a typical row had.

    The places that copies took go to the points that are nearest by way of others, and then, as for a set
    that has no edge to any other row, to points from all over that lie behind all those.
    """
    edges, counts = graph.tocoo(), np.bincount(point_of_row)
    size, k = len(counts), min(int(np.median(np.diff(graph.indptr))), len(counts) - 1)
    sources, targets = point_of_row[edges.row], point_of_row[edges.col]
    is_changed = np.bincount(sources, counts[targets] > 1, size) > 0
    forth, back = (sources, targets, edges.data), (targets, sources, edges.data)
    kept, own = _where(forth, ~is_changed[sources]), _where(forth, is_changed[sources])
    own, known = _nearest(_joined(own, _where(back, is_changed[targets])), k), -1
    while len(own[0]) > known:
        known, whole = len(own[0]), _graph(_joined(kept, own), size)
        rows, ways, lengths = _nearest(_where(own, np.diff(whole.indptr)[own[0]] < k), _WAYS)
        onward = whole[ways].tocoo()
        rows, reach = rows[onward.row], whole.max(axis=1).toarray().ravel()
        paths = np.maximum(lengths[onward.row] + onward.data, np.nextafter(reach[rows], np.inf))
        own = _nearest(_joined(own, (rows, onward.col, paths)), k)
    short = np.flatnonzero(is_changed & (np.diff(whole.indptr) < k))
    spread = np.arange(k + 1) * size // (k + 1)
    far = np.full(len(short) * len(spread), 2 * whole.data.max())
    own = _nearest(_joined(own, (short.repeat(len(spread)), np.tile(spread, len(short)), far)), k)
    return _graph(_joined(kept, own), size)


def _nearest(edges: Edges, k: int) -> Edges:
    """Each source's edges to its k nearest other points."""
    edges = _where(edges, edges[0] != edges[1])
    edges = _where(edges, np.lexsort((edges[2], edges[0])))
    edges = _where(edges, np.sort(np.unique(edges[0] << 32 | edges[1], return_index=True)[1]))
    return _where(edges, np.arange(len(edges[0])) - np.searchsorted(edges[0], edges[0]) < k)


def _where(edges: Edges, chosen: np.ndarray) -> Edges:
    return edges[0][chosen], edges[1][chosen], edges[2][chosen]


def _joined(first: Edges, second: Edges) -> Edges:
    return np.append(first[0], second[0]), np.append(first[1], second[1]), np.append(first[2], second[2])


def _graph(edges: Edges, size: int) -> sparse.csr_array:
    places = edges[0].astype(np.int32), edges[1].astype(np.int32)
    return sparse.csr_array((edges[2], places), (size, size), np.float32)
