"""`plot`, `save_animation`, and pictures from files."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage
from scipy.spatial.distance import pdist

from tsnewidget import TSNEWidget, compare
from tsnewidget.figures.density import parzen
from tsnewidget.figures.pictures import spaced
from tsnewidget.figures.scene import Points, Scene

matplotlib.use("agg")
RED, GREEN, BLUE = 255 * np.eye(3, dtype=int)
PURE = ["red", "lime", "blue"]
CORNERS = np.array([[0.0, 0], [40, 0], [0, 25]])


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def heaps(make):
    """A widget whose rows lie in three heaps, which are red, green and blue."""

    def heaps(count, labels=("a", "b", "c"), **keywords):
        heap = np.arange(count) % 3
        layout = CORNERS[heap] + np.random.default_rng(0).uniform(-1, 1, (count, 2))
        color = {"kind": pd.Categorical.from_codes(heap, labels)}
        return make(layout, embedding=layout, color=color, palette=PURE, **keywords)

    return heaps


def saved(ax, kind, **keywords):
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format=kind, **keywords)
    return file


def patches(ax, color, dpi=100):
    """The centre in the map's units, and the area in CSS pixels, of what has this colour within the axes."""
    pixels = np.asarray(Image.open(saved(ax, "png", dpi=dpi)))[::-1, :, :3].astype(int)
    found = (np.argwhere(abs(pixels - color).max(axis=2) < 70)[:, ::-1] + 0.5) * ax.figure.dpi / dpi
    found = found[[ax.bbox.contains(*spot) for spot in found]]
    centre = ax.transData.inverted().transform(found.mean(axis=0)) if len(found) else None
    return centre, len(found) * (96 / dpi) ** 2


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("count", [30, 12_000])
def test_points_are_in_place_and_a_raster_only_when_many(heaps, count):
    labels = ["_hidden", r"$\frac$ or $5", "<b>"]
    w = heaps(count, labels, class_names=True)
    ax = w.plot(class_names=False)
    for color, corner in zip((RED, GREEN, BLUE), CORNERS, strict=True):
        assert_allclose(patches(ax, color, dpi=130)[0], corner, atol=0.4)
    svg = ElementTree.fromstring(saved(w.plot(legend=True), "svg").getvalue())
    assert sorted(text.text for text in svg.findall(".//{*}text")) == sorted(["kind", *labels, *labels])
    assert len(svg.findall(".//{*}image")) == (count > 30)

    w.selection = np.arange(count) % 3 == 1
    ax = w.plot(class_names=False)
    assert (patches(ax, RED)[1], legend_of(ax)) == (0, [labels[1], "the rest"])
    ax.set(xlim=(39, 43), ylim=(-3, 3))
    assert_allclose(patches(ax, GREEN)[0], CORNERS[1], atol=0.4)


@pytest.mark.parametrize("count", [3, 12_000])
def test_a_point_size_is_a_diameter_at_any_dpi(make, count):
    layout = np.random.default_rng(0).random((count, 2)) + 50 * (np.arange(count) > 0)[:, None]
    ax = make(layout, embedding=layout, color=np.arange(count) > 0, palette=PURE, point_size=12).plot()
    assert_allclose([patches(ax, RED, dpi)[1] for dpi in (96, 200)], np.pi * 6**2, rtol=0.2)


def test_a_list_of_colourings_gives_a_panel_and_leaves_the_widget_alone(heaps):
    w = heaps(30, view="density")
    axes = w.plot(["kind", "column 0", np.arange(30) < 9, "kind", "column 1"], point_size=3)
    assert [ax.get_title() for ax in axes] == ["kind", "column 0", "", "kind", "column 1"]
    assert legend_of(axes[2]) == ["False", "True"]
    assert_allclose(np.sort(axes[1].collections[0].get_offsets(), axis=0), np.sort(w.embedding, axis=0))
    boxes, whole = [ax.get_tightbbox() for ax in axes], axes[0].figure.bbox
    assert all(
        box.count_overlaps(boxes) == 1 and all(whole.contains(*at) for at in box.corners()) for box in boxes
    )
    assert (w.color, w.view, w.point_size) == ("kind", "density", None)

    own = Figure().subplots(1, 2)
    assert w.plot(list("xyz" * 10), own[0]) is own[0]
    with pytest.raises(ValueError, match="2 axes, but there are 3 maps"):
        w.plot(["kind"] * 3, own)
    with pytest.raises(ValueError, match="29 values, but X has 30"):
        w.plot([5] * 29)
    with pytest.raises(TypeError, match="point_size"):
        w.plot(pointsize=3)
    with pytest.raises(ValueError, match="Did you mean 'kind'"):
        w.plot("knd")


@pytest.mark.parametrize("axes", [1, 2])
def test_a_density_is_the_sum_of_every_points_gaussian(axes):
    layout, sigma = np.random.default_rng(0).normal(size=(200, axes)), 0.4
    grid = parzen(Scene(Points.of(layout)), np.arange(200), sigma, False)
    lines, columns = np.indices(grid.values.shape) + 0.5
    left, right, bottom, _ = grid.extent
    nodes = np.dstack([columns, lines]) * (right - left) / grid.values.shape[1] + (left, bottom)
    squares = ((nodes[:, :, None, :axes] - layout) ** 2).sum(axis=-1)
    exact = np.exp(-squares / (2 * sigma**2)).sum(axis=-1) / (2 * np.pi * sigma**2) ** (axes / 2)
    assert_allclose(grid.values, exact, atol=0.02 * exact.max())


@pytest.mark.parametrize("axes", [1, 3])
@pytest.mark.parametrize("view", ["scatter", "class_density", "images"])
def test_every_view_shows_every_class_in_other_dimensions(make, axes, view):
    heap = np.arange(90) % 3
    layout = 20.0 * heap[:, None] + np.random.default_rng(0).normal(size=(90, axes))
    strokes = np.pad(np.full((90, 6, 6), 255, np.uint8), [(0, 0), (1, 1), (1, 1)])
    ax = make(layout, embedding=layout, color=heap, palette=PURE, images=strokes, view=view).plot()
    ax.get_legend().remove()
    pixels = np.asarray(Image.open(saved(ax, "png")))[..., :3].astype(int)
    strongest = np.where(np.ptp(pixels, axis=2) > 60, pixels.argmax(axis=2), -1)
    assert np.all(np.diff([ndimage.center_of_mass(strongest == channel)[1] for channel in range(3)]) > 50)


def test_pictures_fill_the_room_and_never_overlap():
    spots = np.random.default_rng(0).uniform(0, 8, (3000, 2))
    chosen = spaced(*spots.T, np.arange(3000), (np.arange(3000) == 7).astype(int))
    assert chosen[0] == 7
    assert pdist(spots[chosen], "chebyshev").min() >= 1
    assert abs(spots[:, None] - spots[chosen]).max(axis=2).min(axis=1).max() < 1.2


@pytest.mark.parametrize("kind", ["gif", "webp"])
def test_an_unwatched_run_plays_from_its_start_to_the_present_map(make, blobs, tmp_path, kind):
    w, path = make(color=blobs[1], palette=PURE, max_iter=100, autostart=False), tmp_path / f"run.{kind}"
    with pytest.raises(ValueError, match="earlier frames"):
        w.save_animation(path)
    added = w.start().wait().add_points(blobs[0][:4], color=[1, 1, 77, None])
    with pytest.raises(ValueError, match="GIF or a WebP"):
        w.save_animation(tmp_path / "run.mp4")
    w.save_animation(path, seconds=0.3, height=300)
    with Image.open(path) as film:
        assert (film.format.lower(), film.n_frames, film.height, film.info["loop"]) == (kind, 7, 300, 0)
        first = np.asarray(film.convert("RGB"), int)
        film.seek(6)
        last = np.asarray(film.convert("RGB"), int)
    assert last[0, 0].min() >= 254
    assert abs(first - last).mean() > 1
    assert (abs(last - GREEN).max(axis=2) < 70).any()
    ax = w.plot(palette={1: "blue", 77: "red"})
    assert_allclose(ax.collections[-1].get_offsets(), added)
    assert_allclose(255 * ax.collections[-1].get_facecolors()[:3, :3], [BLUE, BLUE, RED])
    assert legend_of(ax)[-2:] == ["4 added", "77"]


def test_an_added_row_dims_with_its_nearest_unless_it_is_selected(heaps):
    w = heaps(30)
    w.add_points(CORNERS[:2], color=["a", "b"])
    for rows, expected in [(None, [1, 1]), (np.arange(30) % 3 == 1, [0, 1]), (np.arange(32) == 30, [1, 0])]:
        diamonds = w.plot(selection=rows).collections[-1].get_facecolors()
        assert np.ptp(diamonds[:, :3], axis=1).tolist() == expected


def test_a_comparison_is_a_panel_with_its_titles(blobs):
    c = compare(blobs[0], perplexity=[5, 10], color={"kind": blobs[1]}, autostart=False)
    axes = c.plot()
    assert [ax.get_title() for ax in axes] == c._store.values["titles"]
    assert (axes[0].get_legend(), axes[1].get_legend().get_title().get_text()) == (None, "kind")
    c.close()


def test_files_of_any_size_are_read_only_when_shown(make, listen, exported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (200, 100), "red").save("wide.jpg")
    paths = ["wide.jpg", "tall.png", "deep.tif", None, "damaged.png"]
    frame = pd.DataFrame({"u": [0.0, 9, 0, 9, 5], "v": [0.0, 0, 9, 9, 5], "file": paths})
    w = make(frame, embedding=["u", "v"], images="file")
    Image.new("RGB", (3, 12), "blue").save("tall.png")
    Image.fromarray(np.tile(np.uint16([1000, 4000]).repeat(24), (48, 1))).save("deep.tif")
    (tmp_path / "damaged.png").write_text("no picture")
    monkeypatch.chdir("..")

    wide, tall, deep, none = (
        listen(w).request("pictures_of", rows=np.arange(4))["pixels"].reshape(4, 48, 48, 4)
    )
    assert [np.count_nonzero(each[..., 3]) for each in (wide, tall)] == [48 * 24, 12 * 48]
    assert_allclose([wide[24, 0, :3], tall[0, 24, :3]], [RED, BLUE], atol=2)
    assert deep[0, [0, -1], 0].tolist() == [64, 255]
    with pytest.warns(UserWarning, match="damaged.png"):
        pixels = exported(w)["pictures"]["pixels"]
    assert np.array_equal(pixels.reshape(5, 48, 48, 4), [wide, tall, deep, none, none])

    (tmp_path / "damaged.png").write_bytes((tmp_path / "deep.tif").read_bytes())
    w.save(tmp_path / "map")
    loaded = TSNEWidget.load(tmp_path / "map")
    centre, area = patches(loaded.plot(view="images"), BLUE)
    loaded.close()
    assert_allclose([*centre, area / 400], [9, 0, 1], atol=0.1)
    with pytest.raises(ValueError, match=r"do not exist, such as 'wide\.jpg'"):
        make(frame, images=paths)


def test_making_a_widget_does_not_import_matplotlib_and_its_picture_needs_no_pyplot():
    code = """
import sys, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.eye(9), embedding=numpy.eye(9, 2), color=numpy.arange(9.0) / 2)
assert "matplotlib" not in sys.modules
assert w._parts.figures.picture() and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
