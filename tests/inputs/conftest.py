import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_iris

import tsnewidget
from tsnewidget.inputs import read
from tsnewidget.parameters.declarations import Parameters


@pytest.fixture(scope="session")
def digits():
    return load_digits().data[:500]


@pytest.fixture
def iris():
    """Four measurements, one duplicate row, and the species as text."""
    loaded = load_iris(as_frame=True)
    frame = loaded.data.set_axis(["sepal_length", "sepal_width", "petal_length", "petal_width"], axis=1)
    return frame.assign(species=loaded.target_names[loaded.target])


@pytest.fixture(params=["TSNE", "TSNEWidget"])
def embed(request):
    """The map of X, through each of the two doors."""

    def through_widget(X, **parameters):
        widget = tsnewidget.TSNEWidget(X, **parameters)
        try:
            return widget.wait().embedding
        finally:
            widget.close()

    def through_estimator(X, **parameters):
        return tsnewidget.TSNE(**parameters).fit_transform(X)

    return through_estimator if request.param == "TSNE" else through_widget


@pytest.fixture
def reading():
    """`read`, with the parameters as keywords."""

    def reading(X, color=None, hover=None, images=None, **parameters):
        return read(X, Parameters(**parameters), color=color, hover=hover, images=images)

    return reading


@pytest.fixture
def points(reading):
    """What the engine gets for each row, dense. Equal points give equal maps."""

    def points(X, **parameters):
        data = reading(X, **parameters).data
        return (data.points.toarray() if sparse.issparse(data.points) else data.points)[data.point_of_row]

    return points


@pytest.fixture
def recall():
    """The share of each row's 10 nearest neighbours that are among its 10 nearest in the map."""

    def recall(X, Y):
        true, kept = (np.argsort(cdist(A, A), axis=1)[:, 1:11] for A in (X, Y))
        return np.mean([len(set(a) & set(b)) for a, b in zip(true, kept, strict=True)]) / 10

    return recall
