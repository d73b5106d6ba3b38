"""Fast t-SNE that you can watch and steer in a notebook."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tsnewidget.estimator import TSNE
    from tsnewidget.widget.compare.compare import compare
    from tsnewidget.widget.magic import load_ipython_extension
    from tsnewidget.widget.widget import TSNEWidget

__version__ = "0.4.0"
__all__ = ["TSNE", "TSNEWidget", "compare", "load_ipython_extension"]

# Imported on first use: the estimator needs no Bokeh, and the widget no scikit-learn.
_MODULES = {
    "TSNE": "estimator",
    "TSNEWidget": "widget.widget",
    "compare": "widget.compare.compare",
    "load_ipython_extension": "widget.magic",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"tsnewidget.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
