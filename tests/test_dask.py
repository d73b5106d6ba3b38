import tracemalloc

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker
from scipy import sparse
from sklearn.datasets import load_digits

from tsnewidget import TSNE
from tsnewidget.inputs import read
from tsnewidget.inputs.tables import dask_blocks

X = np.random.default_rng(0).normal(load_digits().data, 0.1)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "processes": True, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def model():
    return TSNE(max_iter=300, pca_components=20).fit(X[:800])


def test_transform_is_lazy(model):
    def fail(block):
        raise RuntimeError("computed")

    placed = model.transform(da.from_array(X, chunks=500).map_blocks(fail, meta=X[:0]))
    assert (placed.shape, placed.dtype, placed.chunks[0]) == ((1797, 2), np.float32, (500, 500, 500, 297))
    with pytest.raises(RuntimeError, match="computed"):
        placed.compute(scheduler="sync")


def test_a_cluster_gives_the_same_bits_and_gets_the_model_once(client, model):
    def count_arrivals():
        from tsnewidget.engine.placement import Placement

        def arrive(placement, state):
            worker.arrivals += 1
            vars(placement).update(state)

        worker = get_worker()
        worker.arrivals, Placement.__setstate__ = 0, arrive

    for address in client.nthreads():
        client.submit(count_arrivals, workers=[address], pure=False).result()
    placed = model.transform(da.from_array(X, chunks=(50, 40))).compute()
    assert np.array_equal(placed, model.transform(X))
    assert list(client.run(lambda dask_worker: dask_worker.arrivals).values()) == [1, 1]


def test_an_error_on_a_worker_names_the_true_row(client, model):
    spoilt = X.copy()
    spoilt[1234, 5] = np.inf
    for action in (lambda rows: model.transform(rows).compute(), TSNE(pca_components=5).fit):
        with pytest.raises(ValueError, match="column 5, first in row 1234"):
            action(da.from_array(spoilt, chunks=500))


@pytest.mark.parametrize(
    "parameters",
    [{}, {"pca_components": 10}, {"pca_components": 10, "standardize": True, "metric": "cosine"}],
)
def test_fit_on_a_cluster_gives_the_map_of_the_array(client, parameters):
    wide = np.tile(X[:1500], 12)  # several blocks
    lazy = da.tile(da.from_array(X[:1500], chunks=(333, 40)), 12)
    assert np.array_equal(*(TSNE(max_iter=20, **parameters).fit_transform(rows) for rows in (lazy, wide)))


def test_empty_sparse_and_unknown_chunks(model):
    lazy = da.from_array(X, chunks=((0, 900, 0, 897), (64,)))
    assert np.array_equal(model.transform(lazy.map_blocks(sparse.csr_array)).compute(), model.transform(X))
    assert np.array_equal(model.transform(lazy[lazy[:, 20] > 5]).compute(), model.transform(X[X[:, 20] > 5]))


def test_fit_never_holds_the_whole_array(monkeypatch):
    monkeypatch.setattr(dask_blocks, "_VALUES_PER_TASK", 2**20)
    lazy = da.random.default_rng(0).random((200_000, 128), chunks=(8192, -1))
    with dask.config.set(scheduler="sync"):
        tracemalloc.start()
        data = read(lazy, TSNE(pca_components=4)).data
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert data.points.shape == (200_000, 4)
    assert peak < lazy.nbytes / 4
