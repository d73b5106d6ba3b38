"""Random shapes, types, scales and duplicates. test_properties.py runs these with bounds checks on."""

import numba
import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget import TSNE

CLEAR = ("n_samples=", "0 feature(s)", "no variation", "first in row", "distance for row", "or leave it out")


@st.composite
def matrices(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    n = draw(st.sampled_from([90, 33, 17, 16, 97, 300, 700, 5, 4, 3, 2, 1, 0]))
    width = draw(st.sampled_from([5, 2, 1, 17, 64, 300, 3, 0]))
    X = draw(st.sampled_from([random.standard_normal, random.standard_cauchy, random.random]))((n, width))
    for quirk in draw(st.sets(st.sampled_from(range(8)), max_size=3)) if X.size else []:
        match quirk:
            case 0:
                X = X[(n * random.random(n) ** 6).astype(int)]
            case 1:
                X = np.round(X)
            case 2:
                X[random.random(X.shape) < 0.95] = 0
            case 3:
                X[: draw(st.sampled_from([1, n // 2]))] += 10.0 ** draw(st.sampled_from([3, 9, 30, 200]))
            case 4:
                X *= 10.0 ** random.integers(-20, 20, (n, 1))
            case 5:
                X *= 10.0 ** random.integers(-20, 20, width)
            case 6:
                X = X[:, :1] * X[:1].clip(-9, 9)
            case 7:
                X[random.integers(n), random.integers(width)] = draw(
                    st.sampled_from([1.7e308, -1.7e308, 5e-324, np.nan])
                )
    kind = draw(st.sampled_from(["f8", "f4", "f2", "i8", "u1", "?"]))
    return (X * (10.0 ** draw(st.sampled_from([0, -30, 30, -310])) if kind == "f8" else 3)).astype(kind)


PARAMETERS = st.fixed_dictionaries(
    {},
    optional={
        "metric": st.sampled_from(["manhattan", "cosine", "correlation", "precomputed"]),
        "method": st.sampled_from(["dual_tree", "barnes_hut"]),
        "neighbors": st.sampled_from(["approximate", "vp_tree"]),
        "perplexity": st.sampled_from([1, 2.5, 14, 80]),
        "standardize": st.just(True),
        "pca_components": st.sampled_from([1, 4]),
        "init": st.just("random"),
    },
)


@settings(
    max_examples=400, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(st.data(), PARAMETERS, st.booleans())
def a_finite_map_or_a_clear_error(data, parameters, as_sparse):
    with np.errstate(all="ignore"):
        X = data.draw(matrices())
        if parameters.get("metric") == "precomputed":
            X = cdist(X, X, "cityblock")
            parameters |= {"standardize": False, "pca_components": None}
            as_sparse = False
    rows = sparse.csr_array(X) if as_sparse and X.dtype != "f2" else X
    model = TSNE(max_iter=60, early_exaggeration_iter=20, **parameters)
    try:
        Y = model.fit_transform(rows)
    except ValueError as error:
        if not any(words in str(error) for words in CLEAR):
            raise
        return
    assert Y.shape == (len(X), 2)
    assert np.isfinite(Y).all()
    assert np.isfinite(model.kl_divergence_)
    _, first, copy_of = np.unique(X + 0, axis=0, return_index=True, return_inverse=True)
    assert np.array_equal(Y[first[copy_of]], Y)
    if parameters.get("metric") != "precomputed":
        assert np.array_equal(model.transform(rows), Y)
        with np.errstate(all="ignore"):
            new = np.nan_to_num(X[:20] * np.linspace(0.5, 2, X.shape[1]) + X[::-1][:20])
        try:
            assert np.isfinite(model.transform(new)).all()
        except ValueError as error:
            if "distance for row" not in str(error):
                raise


if __name__ == "__main__":
    assert numba.config.BOUNDSCHECK
    a_finite_map_or_a_clear_error()
