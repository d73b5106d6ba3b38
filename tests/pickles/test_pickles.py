"""A fitted estimator of any release loads, and places rows where it did."""

import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from cases import cases
from sklearn.base import clone

from tsnewidget import TSNE

CASES = cases()
ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


def kept(archive, file):
    return io.BytesIO(zipfile.ZipFile(Path(__file__).parent / archive).read(file))


class PlainUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert name == "TSNE" or module.startswith("numpy"), f"the pickle names {module}.{name}"
        return super().find_class(module, name)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("archive", [path.name for path in ARCHIVES])
def test_a_kept_pickle_places_rows_where_it_did(archive, case):
    parameters, X, new = CASES[case]
    model = pickle.load(kept(archive, f"{case}.pkl"))
    placed = model.transform(new)
    # Another release or processor rounds differently.
    np.testing.assert_allclose(placed, np.load(kept(archive, f"{case}.npy")), atol=0.02)
    assert np.array_equal(joblib.load(kept(archive, f"{case}.joblib")).transform(new), placed)
    assert np.array_equal(PlainUnpickler(io.BytesIO(pickle.dumps(model))).load().transform(new), placed)

    np.testing.assert_equal({name: model.get_params()[name] for name in parameters}, parameters)
    assert model.embedding_.shape == (X.shape[0], placed.shape[1])
    assert -1 <= model.gradient_error_.cosine <= 1 + 1e-6


def test_an_estimator_of_0_2_0_keeps_its_settings_and_fits_again():
    model, (_, X, new) = pickle.load(kept("0.2.0.zip", "frame.pkl")), CASES["frame"]
    then = {"max_iter": 1000, "early_exaggeration_iter": 250, "early_momentum": 0.8, "momentum": 0.8}
    assert model.get_params().items() >= then.items()
    assert (model.optimizer, list(model.feature_names_in_)) == ("classic", list("vwxyz"))
    divergence, twin = model.kl_divergence_, clone(model).fit(X)
    assert twin.kl_divergence_ == pytest.approx(divergence, abs=0.05)
    assert np.array_equal(model.fit(X).transform(new), twin.transform(new))


def test_a_pickle_of_0_2_0_loads_before_anything_is_imported():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).n_iter_)"
    old = kept("0.2.0.zip", "approximate.pkl").read()
    assert subprocess.check_output([sys.executable, "-c", code], input=old).strip() == b"1000"


def test_the_approximate_search_is_built_again_to_the_same_bits(tmp_path):
    X, new = np.split(np.random.default_rng(0).normal(size=(6500, 8)), [6000])
    model = TSNE(neighbors="approximate", max_iter=10).fit(X)
    joblib.dump(model, tmp_path / "model")
    assert np.array_equal(joblib.load(tmp_path / "model", mmap_mode="r").transform(new), model.transform(new))


def test_a_newer_format_is_refused():
    state = TSNE().__getstate__()
    with pytest.raises(ValueError, match=r"saved by tsnewidget 9\.1.*tsnewidget>=9\.1"):
        TSNE().__setstate__(state | {"_format": state["_format"] + 1, "_written_by": "9.1"})
