"""The screen shows the look that Python asks for, and the same picture as matplotlib."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

from tsnewidget import TSNEWidget

CELL = """
layout = np.r_[[[0, 0], [30, 0]], np.random.default_rng(0).random((4000, 2)) + [15, 20]]
w = TSNEWidget(layout, embedding=layout, color=np.arange(4002).clip(0, 2), images=files + [None] * 4000,
               palette=["red", "lime", "black"], point_size=14)
w
"""


def area(view, color):
    return np.count_nonzero(np.abs(view.pixels() - color).max(axis=2) < 90)


def test_the_palette_the_point_size_and_files_reach_the_screen(notebook, tmp_path):
    files = [str(tmp_path / "wide.png"), str(tmp_path / "tall.jpg")]
    Image.new("RGB", (300, 150), "blue").save(files[0])
    Image.new("RGB", (10, 40), "magenta").save(files[1])
    notebook.execute(f"files = {files!r}")
    view = notebook.show(CELL).rests()
    assert_allclose(area(view, (255, 0, 0)), np.pi * 7**2, rtol=0.2)

    notebook.execute("w.palette, w.point_size = {0: 'cyan'}, 8")
    view.until("app.get('point_size') == 8 && app.get('coloring').palette[0] == '#00ffff'")
    assert_allclose(area(view.rests(), (0, 255, 255)), np.pi * 4**2, rtol=0.3)

    view.click("Pictures")
    view.until("app.get('pictured')?.rows.filter(row => row < 2).length == 2")
    areas = [area(view.rests(), color) for color in ((0, 0, 255), (255, 0, 255))]
    assert_allclose(areas, [40 * 20, 10 * 40], rtol=0.25)


def plotted_like(view, layout, keywords, **look):
    """Axes of the screen's size and limits, and their pixels."""
    width, height, left, top, scale = view.js(
        "['width', 'height', 'left', 'top', 'scale'].map(name => app.painter.camera[name])"
    )
    left, top = left - 0.5 / scale, top + 0.5 / scale  # Bokeh draws half a pixel further
    figure = Figure((width / 96, height / 96), 96)
    widget = TSNEWidget(embedding=layout, **keywords)
    ax = widget.plot(ax=figure.add_axes((0, 0, 1, 1)), legend=False, **look)
    widget.close()
    ax.set(xlim=(left, left + width / scale), ylim=(top - height / scale, top), axes_locator=None)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return ax, np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


@pytest.mark.parametrize(
    ("name", "count", "axes"),
    [
        *[("scatter", 900, 2), ("scatter", 20_000, 2), ("scatter", 9000, 3), ("scatter", 900, 1)],
        *[("density", 9000, 2), ("class_density", 9000, 2), ("class_density", 900, 1), ("images", 900, 2)],
        *[("selected", 900, 2), ("selected", 40_000, 2)],
    ],
)
def test_matplotlib_draws_the_picture_that_is_on_the_screen(offline, name, count, axes):
    rng, heap = np.random.default_rng(0), np.arange(count) % 3
    layout = np.array([[0, 0, 0], [9, 0, 5], [14, 3, -4]])[heap, :axes] + 2 * rng.normal(size=(count, axes))
    keywords, look = {"color": heap, "view": name}, {}
    if name == "selected":
        keywords["view"], look["selection"] = "scatter", heap == 1
    if name == "images":
        keywords["images"] = np.tile(rng.integers(256, size=(count, 1, 1, 3), dtype=np.uint8), (1, 8, 8, 1))
    view = offline(layout, **keywords)
    if look:
        view.click("1")
    view.root.page.add_style_tag(content=".tsne-stage > :not(.tsne-figure, canvas) { display: none }")
    # Marks fall on pixels a little differently, and the corners hold each side's own tripod.
    screen, figure = (
        255 - ndimage.uniform_filter(pixels, (13, 13, 1))[10:-10, 90:-90]
        for pixels in (view.pixels(), plotted_like(view, layout, keywords, **look)[1])
    )
    assert abs(screen - figure).sum() < 0.1 * screen.sum()


@pytest.mark.parametrize("count", [25_000, 200_000])
def test_rare_rows_show_on_the_screen_as_in_a_figure(offline, count):
    rng = np.random.default_rng(0)
    layout, color = rng.random((count, 2)), rng.integers(2, size=count)
    color[:100] = 2
    keywords = {"color": color, "palette": ["blue", "lime", "red"]}
    view = offline(layout, **keywords).until("!app.painter.scene.isHurried")
    x, y = view.spots()[:100].astype(int).T
    screen, figure = (
        abs(pixels[y, x] - (255, 0, 0)).max(axis=1) < 60
        for pixels in (view.pixels(), plotted_like(view, layout, keywords)[1])
    )
    assert screen.sum() > 90
    assert (screen != figure).sum() < 8


def test_one_click_on_a_class_tells_what_it_is_made_of(notebook):
    view = notebook.show("""
        columns = {"condition": np.where((labels == "b") & (np.arange(300) % 10 > 0), "stim", "ctrl")}
        columns["batch"] = np.tile(["one", "two"], 150)
        w = TSNEWidget(X, labels, hover=columns, embedding=X[:, :2])
        w""")
    view.tab("Explore")
    view.control("All classes").locator("small").nth(1).click()
    expect(view.root.locator(".tsne-difference", has_text="stim")).to_contain_text("90%")
    expect(view.root.get_by_role("group", name="Made of")).to_contain_text("batch one: 50%, two: 50%")
    assert notebook.value("w.selection") == list(range(100, 200))


def test_names_are_where_a_figure_has_them_and_a_zoom_brings_out_more(offline):
    rng = np.random.default_rng(0)
    layout = rng.uniform(0, 10, (8000, 2))
    color = np.where(layout[:, 0] < 3, "left", "right").astype(object)
    color[layout[:, 1] < 2] = rng.choice(["ctrl", "stim"], 8000)[layout[:, 1] < 2]
    color[np.hypot(*(layout - 5).T) < 0.4] = "a small class in the middle"
    keywords = {"color": color, "class_names": True}
    view = offline(layout, **keywords)

    def names():
        view.pixels()
        label, spot = "app.get('coloring').labels[it.code]", "app.painter.camera.toMap(...it.centre)"
        return dict(view.js(f"app.get('names').map(it => [{label}, {spot}])"))

    drawn = {text.get_text(): text.get_position() for text in plotted_like(view, layout, keywords)[0].texts}
    assert set(names()) == {"left", "right"}
    assert_allclose([*names().values()], [drawn[name] for name in names()], atol=0.01)
    for _ in range(6):
        view.surface.press("+")
    assert "a small class in the middle" in names()
