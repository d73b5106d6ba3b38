"""What 0.3.0 stored of a frame in unlike units was not standardised, and must stay so. It was made by:

TSNEWidget(rows(), max_iter=400, autostart=False).step(260).wait().save(path)
model = TSNE().fit(rows())
pickle.dump((model, model.transform(rows()[:9].assign(mass=lambda X: X.mass + 150))), file)
"""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from tsnewidget import TSNEWidget


def rows():
    numbers = np.arange(60)
    return pd.DataFrame(
        {"mass": numbers**2 * 37 % 5003, "age": numbers * 7 % 11, "is_male": numbers % 2 == 0}
    )


def test_a_saved_map(tmp_path):
    widget = TSNEWidget.load(shutil.copy(Path(__file__).with_name("unlike-units.tsne"), tmp_path), rows())
    raw = rows().to_numpy(float)
    np.testing.assert_allclose(widget.nearest(1)[1][:, 0], np.sort(cdist(raw, raw))[:, 1], rtol=1e-5)
    assert "standardize=False" in widget.to_code()
    widget.close()


def test_a_pickle():
    model, placed = pickle.loads(Path(__file__).with_name("unlike-units.pkl").read_bytes())
    new = rows()[:9].assign(mass=lambda X: X.mass + 150)
    np.testing.assert_allclose(model.transform(new), placed, atol=0.02)
    assert model.standardize is False
    with pytest.raises(ValueError, match="missing value"):
        model.transform(new.assign(age=np.nan))
