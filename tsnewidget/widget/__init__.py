"""The notebook side of tsnewidget. docs/front-end.md is its map."""

from tsnewidget.widget.comparison.compare import compare
from tsnewidget.widget.notebook.magic import load_ipython_extension
from tsnewidget.widget.widget import TSNEWidget

__all__ = ["TSNEWidget", "compare", "load_ipython_extension"]
