"""`palette`, `color_range` and `point_size`."""

import zipfile

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.colors import to_hex

from tsnewidget import TSNEWidget, compare
from tsnewidget.state.palettes import LABEL_COLORS

RED, GREEN, BLUE = "#ff0000", "#008000", "#0000ff"
KINDS = np.array(["a", "b", "c"])[np.arange(300) % 3]
LEVELS = np.linspace(0, 10, 300)


def colors_of(widget):
    coloring = widget._store.values["coloring"]
    return [coloring["palette"][code] for code in coloring["codes"]]


@pytest.mark.parametrize(
    ("palette", "expected"),
    [
        ({"a": "red", "c": (0, 0, 1)}, [RED, LABEL_COLORS[1], BLUE]),
        (["red", "green", "blue"], [RED, GREEN, BLUE]),
        ("Set1", [to_hex(color) for color in colormaps["Set1"].colors[:3]]),
        ("magma", [to_hex(colormaps["magma"](share)) for share in (0.0, 0.5, 1.0)]),
    ],
)
def test_classes_take_their_palette_also_in_a_submap_and_a_page(make, exported, palette, expected):
    w = make(color=KINDS, palette=palette, point_size=9, autostart=False)
    assert colors_of(w)[:3] == expected
    page = exported(w)
    assert (page["coloring"]["palette"][:3], page["point_size"]) == (expected, 9)
    w.selection = KINDS != "a"
    inner = w.embed_selection().pause()
    assert (colors_of(inner)[:2], inner.point_size) == (expected[1:], 9)
    w.palette, w.point_size = {"b": "black"}, 3
    assert (colors_of(inner)[:2], inner.point_size) == (["#000000", LABEL_COLORS[2]], 3)


def test_a_palette_and_a_range_wait_for_their_colouring(make):
    w = make(
        color={"level": LEVELS}, hover={"kind": KINDS}, palette="gray", color_range=(2, 4), autostart=False
    )
    greys = [int(color[1:3], 16) for color in colors_of(w)]
    np.testing.assert_allclose(greys, 255 * np.clip((LEVELS - 2) / 2, 0, 1), atol=2)
    w.color = "kind"
    assert (w.palette, w.color_range, colors_of(w)[0]) == (None, None, LABEL_COLORS[0])
    w.color = "column 0"
    assert (w.palette, w.color_range) == ("gray", None)
    w.color = "level"
    assert w._store.values["coloring"]["ends"] == ("≤ 2", "≥ 4")
    w.color_range = (None, 5)
    assert w._store.values["coloring"]["range"] == (0, 5)


def test_an_anndata_brings_its_colours(make, blobs, tmp_path):
    obs = pd.DataFrame({"kind": pd.Categorical(KINDS, ["c", "unused", "a", "b"])}, index=map(str, range(300)))
    adata = anndata.AnnData(
        blobs[0], obs, uns={"kind_colors": np.array(["blue", "black", "#FF0000", "green"])}
    )
    w = make(adata, color="kind", autostart=False)
    assert colors_of(w)[:3] == [RED, GREEN, BLUE]
    w.palette = {"b": "black"}
    assert colors_of(w)[:3] == [RED, "#000000", BLUE]

    w.palette, w.selection = {"b": "black", "c": "black"}, KINDS != "c"
    w.embed_selection().pause().save(tmp_path / "part")
    assert b'"c"' not in zipfile.ZipFile(tmp_path / "part").read("map.json")
    part = TSNEWidget.load(tmp_path / "part")
    assert colors_of(part)[:2] == [RED, "#000000"]
    part.close()


def test_the_maps_of_a_comparison_share_their_look(blobs):
    c = compare(blobs[0], perplexity=[5, 10], color=LEVELS, color_range=(1, 2), autostart=False)
    first, second = c.maps
    second.palette, second.point_size = ["red", "blue"], 5
    assert (first.color_range, first.point_size) == ([1, 2], 5)
    assert colors_of(first) == colors_of(second)
    assert colors_of(first)[::299] == [RED, BLUE]
    c.close()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("palette", "virdis", "Try 'viridis'"),
        ("palette", ["red", "rouge"], "'rouge', which is no colour"),
        ("palette", 3, "must be a mapping"),
        ("color_range", (2, 1), "the lower first"),
        ("color_range", (1, 2), "needs a colouring by numbers"),
        ("point_size", 0, "point_size"),
    ],
)
def test_a_refused_look_changes_nothing(make, name, value, words):
    w = make(color=KINDS, autostart=False)
    with pytest.raises(ValueError, match=words):
        setattr(w, name, value)
    assert getattr(w, name) is None


def test_new_labels_lie_far_apart_on_a_gradient_and_keep_their_colours(make):
    w = make(color=KINDS, palette="gray", autostart=False)
    for row, name in enumerate("vwxyz"):
        w.selection = [row]
        greys = [int(color[1:3], 16) for color in colors_of(w.label(name))[: row + 1]]
        np.testing.assert_allclose(greys, [0, 255, 128, 64, 192][: row + 1], atol=1)
