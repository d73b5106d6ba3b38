import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse


@pytest.fixture
def adata():
    random = np.random.default_rng(0)
    obs = pd.DataFrame({"type": pd.Categorical(["T", "B"] * 40, ["T", "B"])}, [f"cell{i}" for i in range(80)])
    return anndata.AnnData(
        sparse.csr_matrix(random.poisson(1, (80, 30)).astype(np.float32)),
        obs,
        pd.DataFrame(index=[f"G{i}" for i in range(30)]),
        obsm={
            "X_pca": random.normal(size=(80, 5)),
            "X_scvi": pd.DataFrame(random.normal(size=(80, 3)), obs.index, list("abc")),
        },
    )


def test_the_default_is_x_pca(embed, reading, adata):
    assert np.array_equal(embed(adata, max_iter=20), embed(adata.obsm["X_pca"], max_iter=20))
    table = reading(adata).table
    assert (table.features, table.representations) == ("X_pca", ("X", "X_pca", "X_scvi"))
    assert "X_pca" in table.note


def test_features_names_the_representation(points, adata):
    adata.layers["log"] = adata.X.log1p()
    assert np.array_equal(points(adata, features="X_scvi"), points(adata.obsm["X_scvi"]))
    assert np.array_equal(points(adata, features="log"), points(adata.X.log1p()))
    assert np.array_equal(points(adata, features=["G7", "G2"]), points(adata.X[:, [7, 2]]))
    with pytest.raises(ValueError, match="Did you mean 'X_scvi'"):
        points(adata, features="scvi")


def test_raw_counts_are_refused_unless_asked_for(embed, points, adata):
    del adata.obsm["X_pca"]
    with pytest.raises(ValueError, match=r"raw counts.*log1p.*features='X'"):
        embed(adata)
    assert np.array_equal(points(adata, features="X"), points(adata.X))
    adata.X = adata.X.log1p()
    assert np.array_equal(points(adata), points(adata.X))


def test_genes_and_obs_are_what_is_shown(reading, adata):
    table = reading(adata, color="G3", hover=["type", "obs_names"]).table
    assert np.array_equal(table.color.numbers, adata.X[:, 3].toarray().ravel())
    assert [column.text(1) for column in table.hover] == ["B", "cell1"]
    assert table.hover[0].categories == ["T", "B"]
    assert table.feature_names == list(adata.var_names)
    assert (table.values() != adata.X).nnz == 0
    frame = table.frame({"x": np.arange(80)})
    assert frame.index.equals(adata.obs_names)
    assert frame["type"].equals(adata.obs["type"])


def test_a_view_and_a_backed_file(reading, points, adata, tmp_path):
    view = reading(adata).table.take(np.arange(0, 80, 2))
    assert np.array_equal(points(view), points(adata.obsm["X_pca"][::2]))
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    assert np.array_equal(points(backed, features="X"), points(adata.X))
    assert np.array_equal(reading(backed, color="G3").table.color.numbers, adata.X[:, 3].toarray().ravel())


@pytest.mark.parametrize("features", ["X_pca", "X", "log", ["G7", "G2"]])
def test_later_changes_do_not_reach_what_is_mapped(reading, points, adata, features):
    adata.layers["log"], rows = adata.X.log1p(), np.arange(0, 80, 2)
    expected = points(adata[rows].copy(), features=features)
    other = points(adata, features="X_scvi")
    table = reading(adata, features=features).table
    assert np.shares_memory(table.values().data, adata.X.data) == (features != "X")
    adata.X.data **= 2
    adata.layers["log"].data **= 2
    adata.obsm["X_pca"] **= 2
    adata.obsm["X_scvi"] = adata.obsm["X_pca"]
    assert np.array_equal(points(table.take(rows), features=features), expected)
    assert np.array_equal(points(table.source, features="X_scvi"), other)
    assert reading(table.source, features=features).table.representations == ("X", "X_pca", "X_scvi")
