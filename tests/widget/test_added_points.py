"""`add_points` against the estimator's `transform`."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from tsnewidget import TSNE


@pytest.mark.parametrize("parameters", [{}, {"n_components": 3, "pca_components": 4}])
def test_rows_are_placed_as_by_transform_and_leave_the_map_alone(make, blobs, parameters):
    fitted, new = blobs[0][::2], blobs[0][1::10]
    model = TSNE(max_iter=300, **parameters).fit(fitted)
    widget = make(fitted, max_iter=300, **parameters).wait()
    assert_array_equal(widget.add_points(new[:10]), model.transform(new[:10]))
    widget.add_points(new[10:])
    assert_array_equal(widget.added_embedding, model.transform(new))
    assert_array_equal(widget.embedding, model.embedding_)
    assert widget.status == "finished"
    assert widget.clear_points().added_embedding.shape == (0, widget.n_components)


def test_rows_added_before_the_run_end_in_the_finished_map(make, blobs, shared):
    fitted, new = blobs[0][::2], blobs[0][1::10].copy()
    model = TSNE(max_iter=300).fit(fitted)
    expected, nearest = model.transform(new), cdist(new, fitted).argmin(axis=1)
    widget = make(fitted, max_iter=300, autostart=False)
    widget.add_points(new)
    new[:] = 0
    assert_array_equal(shared(widget, "added")[0]["anchors"], nearest)
    assert_array_equal(widget.start().wait().added_embedding, expected)
    assert_array_equal(widget.embedding, model.embedding_)


def test_refused_rows_add_nothing(make):
    widget = make(autostart=False)
    with pytest.raises(ValueError, match="3 features"):
        widget.add_points(np.ones((2, 3)))
    with pytest.raises(ValueError, match="NaN"):
        widget.add_points(np.full((2, 8), np.nan))
    assert not len(widget.added_embedding)
