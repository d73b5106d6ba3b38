"""Each point's nearest neighbours, and a numbering of the points that keeps neighbours together."""

from tsnewidget.engine.neighbors.search import Neighbors, NeighborSearch, tier

__all__ = ["NeighborSearch", "Neighbors", "tier"]
