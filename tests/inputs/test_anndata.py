import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNE
from tsnewidget.inputs.coordinates import coordinates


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


def test_a_graph_is_read_only_as_distances(embed, points, adata):
    graph = kneighbors_graph(adata.obsm["X_pca"], 15, mode="distance")
    adata.obsp["distances"], adata.obsp["connectivities"] = graph, graph.sign()
    for metric in ("precomputed", "euclidean"):
        with pytest.raises(ValueError, match=r"similarities.*affinities='connectivities'"):
            embed(adata, features="connectivities", metric=metric)
    with pytest.raises(ValueError, match="pass metric='precomputed'"):
        embed(adata, features="distances")
    given = points(adata, features="distances", metric="precomputed")
    assert np.array_equal(given, points(graph, metric="precomputed"))


def _with_pca(adata):
    centred = adata.X.toarray() - adata.X.mean(axis=0).A
    adata.varm["PCs"] = np.linalg.svd(centred)[2][:5].T
    adata.obsm["X_pca"] = centred @ adata.varm["PCs"]
    return adata


def test_transform_refuses_another_pca(adata):
    model = TSNE(max_iter=5).fit(_with_pca(adata)[:60])
    expected = model.transform(adata.obsm["X_pca"][60:])
    for same in (adata[60:], adata[60:, ::-1], adata[60:, :10]):
        assert np.array_equal(model.transform(same), expected)
    with pytest.raises(ValueError, match=r"PCA of its own.*ingest"):
        model.transform(_with_pca(adata[60:].copy()))


@pytest.mark.parametrize("features", ["X", "log", ["G7", "G2"]])
def test_transform_matches_genes_by_name(adata, features):
    counts = adata.copy()
    counts.layers["log"] = counts.X
    adata.X = adata.layers["log"] = adata.X.log1p()
    model = TSNE(max_iter=5, features=features).fit(adata[:60, :20])
    expected = model.transform(adata[60:, :20])
    for same in (adata[60:, ::-1], adata[60:, ::-1].to_df()):
        assert np.array_equal(model.transform(same), expected)
    with pytest.raises(ValueError, match="'G2'"):
        model.transform(adata[60:, 3:])
    with pytest.raises(ValueError, match="raw counts"):
        model.transform(counts)


def test_genes_are_shown_from_raw(reading, adata):
    levels, adata.raw = adata.X.toarray(), adata
    scaled = adata[:, :10].copy()
    scaled.X = levels[:, :10] - 1
    table, rows = reading(scaled).table, np.arange(0, 80, 3)
    for gene in (3, 25):
        assert np.array_equal(table.column(f"G{gene}").numbers, levels[:, gene])
        assert np.array_equal(
            reading(table.take(rows), color=f"G{gene}").table.color.numbers, levels[rows, gene]
        )
    assert (table.feature_names, table.values().shape) == (list(adata.var_names), (80, 30))
    with pytest.raises(ValueError, match=r"'G25' is only in adata\.raw"):
        reading(scaled, features=["G3", "G25"])


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_genes_that_share_a_name_are_told_apart(reading, points, adata):
    adata.var_names = ["G0", "type", "G0", *adata.var_names[3:]]
    table = reading(adata).table
    for place, name in enumerate(table.feature_names[:3]):
        assert np.array_equal(table.column(name).numbers, adata.X[:, place].toarray().ravel())
    with pytest.raises(ValueError, match=r"2 genes named 'G0'.*'G0 #2'.*var_names_make_unique"):
        reading(adata, color="G0")
    assert np.array_equal(points(adata, features=np.arange(30) > 1), points(adata.X[:, 2:]))


def test_the_cells_in_another_order_are_refused(reading, adata):
    with pytest.raises(ValueError, match="another order"):
        reading(adata, color=adata.obs["type"].sort_values())


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_a_backed_file_is_not_loaded(reading, tmp_path, monkeypatch, form):
    monkeypatch.setattr("tsnewidget.inputs.tables.genes._ROWS_AT_ONCE", 50)
    X = np.random.default_rng(0).random((1000, 2000))
    adata = anndata.AnnData(form(X), obsm={"X_pca": X[:, :3]})
    adata.raw = adata
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed, rows = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r"), np.arange(0, 1000, 7)
    tracemalloc.start()
    table = reading(backed, color="7").table
    part = reading(table.take(rows), color="9").table
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert np.array_equal(table.color.numbers, X[:, 7])
    assert np.array_equal(part.color.numbers, X[rows, 9])
    assert np.array_equal(reading(backed[rows], color="9").table.color.numbers, X[rows, 9])


def test_the_components_are_found_under_scanpys_new_key(points, adata):
    adata.obsm["pca"], adata.varm["pca"] = adata.obsm.pop("X_pca"), np.eye(30, 5)
    assert np.array_equal(points(adata), points(adata.obsm["pca"]))
    other = adata.copy()
    other.varm["pca"] = -other.varm["pca"]
    with pytest.raises(ValueError, match="PCA of its own"):
        TSNE(max_iter=1).fit(adata).transform(other)


def test_accessors_stand_for_their_keys(embed, reading, points, adata):
    A = pytest.importorskip("anndata.acc").A
    adata.layers["log"], adata.obsm["map"] = adata.X.log1p(), adata.obsm["X_pca"][:, :2]
    adata.obsp["near"] = kneighbors_graph(adata.obsm["X_pca"], 5)
    for accessor, key in [(A.obsm["X_scvi"], "X_scvi"), (A.X, "X"), (A.layers["log"], "log")]:
        assert np.array_equal(points(adata, features=accessor), points(adata, features=key))
    assert np.array_equal(*(embed(adata, affinities=key, max_iter=5) for key in (A.obsp["near"], "near")))
    assert np.allclose(coordinates(A.obsm["map"], adata).layout, adata.obsm["map"])
    table = reading(adata, color=A.obs["type"], hover=[A.obs.index, "G1"]).table
    assert [column.text(1) for column in table.shown_columns[:2]] == ["B", "cell1"]
    with pytest.raises(ValueError, match="no such accessor"):
        reading(adata, features=A.obsm)


def test_a_lazy_anndata_gives_a_frame(reading, adata, tmp_path):
    pytest.importorskip("xarray")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    table = reading(anndata.experimental.read_lazy(tmp_path / "cells.h5ad"), color="type").table
    assert table.frame({"x": np.arange(80)})["type"].to_dict() == adata.obs["type"].to_dict()


@pytest.mark.parametrize("form", [lambda X: X.toarray(), sparse.csr_matrix, sparse.csc_matrix])
def test_a_closed_file_is_named_as_the_cause(reading, adata, tmp_path, form):
    levels, adata.X = adata.X[:, 3].toarray().ravel(), form(adata.X)
    adata.write_h5ad(tmp_path / "cells.h5ad")
    backed = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")
    backed.file.close()
    table = reading(backed, color="G3").table
    assert np.array_equal(table.color.numbers, levels)
    backed.file.close()
    with pytest.raises(ValueError, match="has been closed"):
        table.column("G4")


def test_text_gets_the_order_and_the_colours_that_scanpy_gives_it(reading, adata):
    adata.obs["well"], adata.uns["well_colors"] = ["x10", "x2", "x1", "x2"] * 20, ["red", "green", "blue"]
    table = reading(adata, color="well").table
    adata.strings_to_categoricals()
    assert table.color.categories == list(adata.obs["well"].cat.categories) == ["x1", "x2", "x10"]
    assert table.own_colors("well") == {"x1": "red", "x2": "green", "x10": "blue"}
