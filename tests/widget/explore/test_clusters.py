"""`cluster`: its names, its column of labels, and what becomes of them."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from tsnewidget import TSNEWidget

GROUPS = np.repeat([0, 1, 2], [150, 100, 50])


@pytest.fixture
def X():
    """Three groups, of which the first has two halves."""
    X = np.random.default_rng(0).normal(size=(300, 6)) + 20 * np.eye(3, 6)[GROUPS]
    X[:150, 5] += np.where(np.arange(150) < 90, 5, -5)
    return X


@pytest.fixture
def held(make):
    return lambda *X, **keywords: make(*X, autostart=False, **keywords)


def classes(widget, column="cluster"):
    return widget.to_frame()[column]


def stabilities(widget, shared):
    return dict(shared(widget, "stability")["classes"])


def test_nameless_features_give_numbers_from_the_largest_cluster_down(held, X):
    w = held(X)
    found = w.cluster()
    assert found[["name", "size"]].values.tolist() == [["1", 100], ["2", 90], ["3", 60], ["4", 50]]
    assert (found.stability > 0.9).all()
    assert (w.color, w.class_names) == ("cluster", True)
    assert classes(w).tolist() == list(np.repeat(["2", "3", "1", "4"], [90, 60, 100, 50]))
    assert "cluster" not in w.undo_label().to_frame()


def test_names_come_from_words_genes_features_or_classes(held, blobs):
    X, kinds = blobs
    animals = np.array(["otter", "walrus", "seal"])[kinds]
    texts = [f"the {animal} of story {row}" for row, animal in enumerate(animals)]
    assert set(held(X, hover=texts).cluster().name) == set(animals)
    assert set(held(X, color=animals).cluster().name) == set(animals)
    assert set(held(X, color={"digit": kinds}).cluster().name) == {"digit 0", "digit 1", "digit 2"}
    cells = anndata.AnnData(X, var=pd.DataFrame(index=list("ABCDEFGH")), obsm={"X_pca": X})
    assert set(held(cells).cluster().name) == {"A", "B", "C"}
    frame = pd.DataFrame({"age": X[:200, 0], "income": X[:200, 3]})
    assert set(held(frame).cluster(0.2).name) == {"high age", "low age"}


@pytest.mark.parametrize("form", ["cosine", "distances", "graph", "network", "opened", "copies"])
def test_it_finds_the_groups_in_any_kind_of_data(held, blobs, form):
    X, kinds = blobs
    links = kneighbors_graph(X, 15, mode="distance")
    w = {
        "cosine": lambda: held(X, metric="cosine"),
        "distances": lambda: held(cdist(X, X), metric="precomputed"),
        "graph": lambda: held(links, metric="precomputed", perplexity=5),
        "network": lambda: held(affinities=links.sign() + links.sign().T),
        "opened": lambda: held(X, embedding=np.random.default_rng(0).normal(size=(300, 2))),
        "copies": lambda: held(X[np.arange(300) // 2 * 2]),
    }[form]()
    w.cluster()
    assert adjusted_rand_score(kinds, classes(w)) == 1
    w.selection = kinds > 0
    assert w.cluster(column="two")["size"].tolist() == [100, 100]
    for w.selection in [7], [7, 200], [1, 2, 3]:
        assert w.cluster(column="few")["size"].sum() == len(w.selection)


def test_a_selection_alone_is_divided_under_the_name_that_it_has(held, X):
    w = held(X)
    w.selection = GROUPS == 0
    w.label("cats", column="cluster")
    for _ in range(2):
        assert w.cluster()[["name", "size"]].values.tolist() == [["cats: 1", 90], ["cats: 2", 60]]
    assert classes(w)[150:].isna().all()
    w.selection = None
    assert w.cluster().name.tolist() == ["1", "cats: 1", "cats: 2", "4"]


def test_a_submap_divides_its_rows_in_the_labels_of_the_whole(held, X):
    w = held(X)
    w.selection = range(90, 250)
    w.embed_selection().cluster()
    assert classes(w).fillna("").tolist() == list(np.repeat(["", "2", "1", ""], [90, 60, 100, 50]))


def test_names_that_the_user_gave_are_never_replaced(held, X):
    w = held(X, color={"cluster": GROUPS})
    w.cluster()
    assert (w.color, classes(w).tolist()) == ("cluster (found)", GROUPS.tolist())
    w.rename_label("cluster 1", "dogs").rename_label("cluster 2", "cluster 1")
    w.selection = range(5)
    w.label("odd").selection = None
    w.cluster(resolution=8)
    found = classes(w, "cluster (found)")
    assert [*found[:5], *found[150:]] == ["odd"] * 5 + ["dogs"] * 100 + ["cluster 1"] * 50
    assert found[5:150].nunique() > 2


def test_a_stability_stays_with_its_rows(held, X, shared, tmp_path):
    w = held(X)
    first = dict(w.cluster(resolution=3)[["name", "stability"]].values)
    assert stabilities(w, shared) == first
    w.rename_label("1", "largest")
    first["largest"] = first.pop("1")
    w.rename_label("2", "3")
    assert stabilities(w, shared) == {name: first[name] for name in first if name not in ("2", "3")}
    w.cluster(resolution=6)
    w.undo_label().undo_label().save(tmp_path / "map.tsne")
    loaded = TSNEWidget.load(tmp_path / "map.tsne")
    assert stabilities(loaded, shared) == stabilities(w, shared) == first
    with pytest.raises(ValueError, match="needs the data"):
        loaded.cluster()
    loaded.close()


@pytest.mark.parametrize("wrong", [{"resolution": 0}, {"resolution": "fine"}, {"column": 3}])
def test_a_refused_call_changes_nothing(held, wrong):
    w = held()
    with pytest.raises(ValueError, match=next(iter(wrong))):
        w.cluster(**wrong)
    assert (w.color, w.class_names) == (None, False)
