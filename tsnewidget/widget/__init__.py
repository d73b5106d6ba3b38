"""The notebook side of tsnewidget. docs/front-end.md is its map."""

from tsnewidget.widget.comparing.comparison import compare
from tsnewidget.widget.magic import load_ipython_extension
from tsnewidget.widget.widget import TSNEWidget

__all__ = ["TSNEWidget", "compare", "load_ipython_extension"]
