"""The notebook side of tsnewidget. docs/front-end.md is its map."""

from tsnewidget.widget.magic import load_ipython_extension
from tsnewidget.widget.widget import TSNEWidget

__all__ = ["TSNEWidget", "load_ipython_extension"]
