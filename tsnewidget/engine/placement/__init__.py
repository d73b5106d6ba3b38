"""Placing new rows in a finished map, which stays as it is."""

from tsnewidget.engine.placement.placement import Placement

__all__ = ["Placement"]
