"""Where a map has pulled neighbours apart: the links of the data's graph that it has stretched."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from tsnewidget.analysis.graph import NeighborGraph
from tsnewidget.engine.threads import Progress
from tsnewidget.state import Source

#: A link is stretched if it is so many times as long in the map as the mean link.
_STRETCHED = 3
#: More would hide the map.
_MOST_DRAWN = 1000


class Tears(NamedTuple):
    #: For each row, the share of its links' weight that is stretched; NaN if it has no links.
    torn: np.ndarray
    #: (at most 1,000, 2) the rows at the ends of the strongest stretched links.
    links: np.ndarray
    #: How many links are both stretched and stronger than the mean link.
    n_links: int


class Links:
    """Those of one data set, which judge any number of its maps."""

    def __init__(self, source: Source, progress: Progress) -> None:
        graph, data = NeighborGraph.of(source, progress), source.cache.data
        weights = graph.among()
        self._edges, self._degrees = sparse.triu(weights, 1, "coo"), weights.sum(axis=1, dtype=np.float64)
        self._row_of_node = data.row_of_point[graph.points]
        self._node_of_row = np.argsort(graph.points)[data.point_of_row]

    @np.errstate(invalid="ignore")
    def __call__(self, layout: np.ndarray) -> Tears:
        (first, second), weights, n = self._edges.coords, self._edges.data, len(self._degrees)
        axes = layout[self._row_of_node].T.copy()
        lengths = np.sqrt(sum(np.square(axis.take(first) - axis.take(second)) for axis in axes))
        long = np.flatnonzero(lengths > _STRETCHED * (lengths * weights).sum() / weights.sum())
        shares = sum(np.bincount(ends[long], weights[long], n) for ends in (first, second)) / self._degrees
        strong = long[weights[long] >= weights.mean()]
        drawn = strong[np.argsort(-weights[strong], kind="stable")[:_MOST_DRAWN]]
        links = self._row_of_node[np.c_[first[drawn], second[drawn]]]
        return Tears(shares[self._node_of_row], links, len(strong))
