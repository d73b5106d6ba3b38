"""The screen shows the look that Python asks for, and the same picture as matplotlib."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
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


def plotted_like(view, layout, keywords):
    """Axes of the screen's size and limits, and their pixels."""
    width, height, left, top, scale = view.js(
        "['width', 'height', 'left', 'top', 'scale'].map(name => app.painter.camera[name])"
    )
    left, top = left - 0.5 / scale, top + 0.5 / scale  # Bokeh draws half a pixel further
    figure = Figure((width / 96, height / 96), 96)
    widget = TSNEWidget(embedding=layout, **keywords)
    ax = widget.plot(ax=figure.add_axes((0, 0, 1, 1)))
    widget.close()
    ax.set(xlim=(left, left + width / scale), ylim=(top - height / scale, top), position=(0, 0, 1, 1))
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return ax, np.asarray(canvas.buffer_rgba())[..., :3].astype(int)


@pytest.mark.parametrize(
    ("name", "count", "axes"),
    [
        *[("scatter", 900, 2), ("scatter", 20_000, 2), ("scatter", 9000, 3), ("scatter", 900, 1)],
        *[("density", 9000, 2), ("class_density", 9000, 2), ("class_density", 900, 1), ("images", 900, 2)],
    ],
)
def test_matplotlib_draws_the_picture_that_is_on_the_screen(offline, name, count, axes):
    rng, heap = np.random.default_rng(0), np.arange(count) % 3
    layout = np.array([[0, 0, 0], [9, 0, 5], [14, 3, -4]])[heap, :axes] + 2 * rng.normal(size=(count, axes))
    keywords = {"color": heap, "view": name}
    if name == "images":
        keywords["images"] = np.tile(rng.integers(256, size=(count, 1, 1, 3), dtype=np.uint8), (1, 8, 8, 1))
    view = offline(layout, **keywords)
    view.root.page.add_style_tag(content=".tsne-stage > :not(.tsne-figure, canvas) { display: none }")
    # Marks fall on pixels a little differently, and the corners hold each side's own tripod.
    screen, figure = (
        255 - ndimage.uniform_filter(pixels, (13, 13, 1))[10:-10, 90:-90]
        for pixels in (view.pixels(), plotted_like(view, layout, keywords)[1])
    )
    assert abs(screen - figure).sum() < 0.1 * screen.sum()
