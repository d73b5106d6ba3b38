"""The look that Python asks for, and pictures from files, on the screen."""

import numpy as np
from numpy.testing import assert_allclose
from PIL import Image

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
