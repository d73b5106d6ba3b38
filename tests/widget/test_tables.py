"""A table with gaps and categories, through all that a widget does."""

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tsnewidget import TSNEWidget

pytestmark = pytest.mark.filterwarnings("ignore:Standardised|Filled")

FEATURES = ["length", "mass", "sex", "seen"]


@pytest.fixture
def birds():
    random, is_male = np.random.default_rng(0), np.arange(120) % 2 == 1
    frame = pd.DataFrame(
        {
            "length": random.normal(40 + 6 * is_male, 2).round(1),
            "mass": random.normal(4000, 400, 120).round(),
            "sex": np.where(is_male, "male", "female"),
            "seen": pd.date_range("2024-01-01", periods=120),
        }
    )
    frame.loc[:19, "length"], frame.loc[3, "sex"] = None, None
    return frame


def rerun(widget, X):
    names = {"X": X}
    exec(widget.to_code(), names)
    return names["Y"]


def test_it_speaks_of_the_original_columns(make, listen, birds):
    widget = make(birds, features=FEATURES, max_iter=20).wait()
    view = listen(widget)
    assert dict(view.request("features_of", row=2)) == {
        "length": "",
        "mass": f"{birds.mass[2]:.0f}",
        "sex": "female",
        "seen": "2024-01-03",
    }
    assert dict(view.request("describe", rows=[3])[0])["sex"] == ""
    widget.selection = birds.sex == "female"
    found = widget.contrast().set_index("name")
    assert (found.label["sex"], found.inside["sex"]) == ("female", 1)
    assert found.inside["length"] == pytest.approx(birds.length[::2].mean())
    widget.color = "gaps"
    assert list(widget.wait().to_frame().gaps) == list(birds.isna().sum(axis=1))


@pytest.mark.parametrize("keywords", [{}, {"features": FEATURES}, {"features": FEATURES, "metric": "gower"}])
def test_its_code_and_its_file_give_the_same_map(make, birds, tmp_path, keywords):
    widget = make(birds, max_iter=40, autostart=False, **keywords).step(20).wait()
    widget.add_points(birds[18:22].assign(mass=None))
    widget.save(tmp_path / "birds.tsne")
    loaded = TSNEWidget.load(tmp_path / "birds.tsne", birds)
    assert_array_equal(loaded.start().wait().embedding, widget.start().wait().embedding)
    assert_array_equal(*(each.to_frame()[["x", "y", "distance"]] for each in (loaded, widget)))
    loaded.close()
    assert ("standardize=True" in widget.to_code()) == ("metric" not in keywords)
    assert_array_equal(rerun(widget, birds), widget.embedding)


def test_gower_distances_are_reported_as_such(make, birds):
    X = birds[20:]
    rows, distances = make(X, features=["mass", "sex"], metric="gower", max_iter=1).wait().nearest(60)
    mass, sex = X.mass.to_numpy(), X.sex.to_numpy()
    expected = (abs(mass[rows] - mass[:, None]) / np.ptp(mass) + (sex[rows] != sex[:, None])) / 2
    np.testing.assert_allclose(distances, expected, atol=1e-6)


def test_the_way_back_keeps_the_note_on_what_was_left_out(make, listen, shared, birds):
    widget = make(birds.assign(fat=birds.mass % 7 / 2), color="fat", max_iter=20).wait()
    assert "Standardised" in shared(widget, "about")["note"]
    listen(widget).request("measure", standardize=False)
    note = shared(widget.wait(), "about")["note"]
    assert ("Standardised" in note, "Filled 20 gaps" in note, "hover: 'fat'" in note) == (False, True, True)
    assert_array_equal(rerun(widget, birds.assign(fat=0.5)), widget.embedding)


def test_a_file_keeps_the_note_on_what_was_left_out(make, shared, birds, tmp_path):
    X = birds.assign(id=range(120), wing=[f"{row / 7:.1f} mm" for row in range(120)])
    widget = make(X, color="mass", max_iter=20).wait()
    note = shared(widget, "about")["note"]
    assert "hover: 'mass'; as row numbers: 'id'; as text: 'wing'." in note
    widget.save(tmp_path / "map")
    loaded = TSNEWidget.load(tmp_path / "map", X)
    assert shared(loaded, "about")["note"] == note
    loaded.close()


def test_a_submap_keeps_the_note_on_what_was_done(make, shared, birds):
    widget = make(birds.assign(id=range(120)), max_iter=20).wait()
    widget.selection = range(30, 120)
    note = shared(widget.embed_selection(), "about")["note"]
    assert ("Standardised" in note, "as row numbers: 'id'" in note, "Filled" in note) == (True, True, False)


def test_the_rows_with_a_gap_can_be_mapped_alone(make, birds):
    widget = make(birds, features=FEATURES, max_iter=20).wait()
    widget.selection = birds.length.isna()
    submap = widget.embed_selection().wait()
    assert "features=['mass', 'sex', 'seen']" in submap.to_code()
    assert_array_equal(rerun(submap, birds), submap.embedding)


def test_a_comparison_says_once_what_was_done(compare, birds):
    with pytest.warns(UserWarning, match="Filled 20 gaps") as caught:
        maps = compare(birds, perplexity=[5, 10]).wait().maps
    assert len([each for each in caught if each.category is UserWarning]) == 1
    assert_array_equal(rerun(maps[1], birds), maps[1].embedding)


def test_nothing_about_the_features_stops_a_map_from_opening(make, birds, tmp_path):
    layout = np.random.default_rng(0).normal(size=(120, 2)).astype(np.float32)
    counts = np.arange(360.0).reshape(120, 3)
    cells = anndata.AnnData(counts, birds[["sex"]].rename(index=str), obsm={"X_umap": layout})
    for X, embedding, color, cause in [
        (cells, "X_umap", "1", "raw counts"),
        (cells, layout, "sex", "raw counts"),
        (birds.assign(u=layout[:, 0], v=layout[:, 1], note=np.nan), ["u", "v"], "sex", "'note' has a value"),
        (birds.assign(price="1,5"), layout, "mass", "'price' is text"),
        (birds[["length", "mass"]].to_numpy(), layout, None, "missing value"),
    ]:
        widget = make(X, embedding=embedding, color=color, n_jobs=1)
        assert_array_equal(widget.to_frame()[["x", "y"]], layout)
        assert widget.color == color
        for call in (widget.start, widget.quality):
            with pytest.raises(ValueError, match=f"needs the features.*{cause}"):
                call()
        widget.save(tmp_path / "map", overwrite=True)
        loaded = TSNEWidget.load(tmp_path / "map", X)
        assert loaded.to_frame().equals(widget.to_frame())
        loaded.close()
        with pytest.raises(ValueError, match="not the same rows"):
            TSNEWidget.load(tmp_path / "map", counts if color is None else X[::-1])
        with pytest.raises(ValueError, match="embedding has 50 values, but X has 120 rows"):
            make(X, embedding=layout[:50])
    assert make(birds, embedding=layout).quality().neighbors_kept > 0
