"""The static picture."""

import io
from html.parser import HTMLParser

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy import ndimage

from tsnewidget.figures.preview import picture
from tsnewidget.figures.scene import Points, Scene
from tsnewidget.inputs import Column
from tsnewidget.widget.explore.coloring import coloring


def drawn(layout, colors=None):
    png, _ = picture(Scene(Points.of(np.float32(layout)), coloring=colors), "", 640)
    return np.asarray(Image.open(io.BytesIO(png))).astype(int)


def parsed(colors):
    """The texts and the tags of a legend."""
    texts, tags, parser = [], set(), HTMLParser()
    parser.handle_data = lambda text: texts.append(text.strip())
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(
        picture(Scene(Points(np.zeros((2, len(colors["codes"])))), coloring=colors), "caption", 640)[1]
    )
    return texts, tags


def rgb(color):
    return list(bytes.fromhex(color[1:]))


@pytest.mark.parametrize("count", [3, 30_000])
@pytest.mark.parametrize("labels", [["a", "b", None], [0.5, 2.5, 1.0]])
def test_heaps_are_in_place_at_one_scale_and_in_the_widgets_colours(count, labels):
    heaps = np.arange(count) % 3
    layout = np.array([[0, 0], [40, 0], [0, 15]])[heaps] + np.random.default_rng(0).random((count, 2)) / 50
    colors = coloring(Column.of([labels[heap] for heap in heaps], "color"))
    pixels = drawn(layout, colors)
    origin, right, up = (
        np.array(ndimage.center_of_mass(abs(pixels[..., :3] - rgb(colors["palette"][code])).max(axis=2) < 3))
        for code in colors["codes"][:3]
    )
    assert_allclose(
        np.array([right - origin, up - origin]) * 40 / (right - origin)[1], [[0, 40], [-15, 0]], atol=0.1
    )
    assert (right - origin)[1] > 0.9 * pixels.shape[1]


def test_no_class_paints_over_another():
    colors = coloring(Column.of(["a"] * 2000 + ["b"] * 2000, "color"))
    pixels = drawn(np.zeros((4000, 2)), colors)
    mean = np.mean([rgb(color) for color in colors["palette"][:2]], axis=0)
    assert abs(pixels[pixels[..., 3] > 200][:, :3] - mean).max() <= 2


@pytest.mark.parametrize("axes", [1, 3])
def test_other_dimensions_show_every_point(axes):
    layout = np.arange(20)[:, None] * np.ones(axes)
    assert ndimage.label(drawn(layout)[..., 0] < 250)[1] == 20


@pytest.mark.parametrize(
    ("values", "ends"),
    [
        ([0.5, 2.5], ["0.5", "2.5"]),
        ([*np.linspace(0, 1, 200), 1e6], ["0", "≥ 1.49"]),
        ([1_000_001.5, 1_000_003.5], ["1,000,001.5", "1,000,003.5"]),
    ],
)
def test_a_colour_bar_tells_its_ends_apart_and_marks_those_that_are_clipped(values, ends):
    assert parsed(coloring(Column.of(values, "color")))[0] == [*ends, "caption"]


def test_labels_stay_text():
    labels = ['<script>alert("x")</script>', "a & b"]
    texts, tags = parsed(coloring(Column.of(labels, "<i>name")))
    assert {*labels, "<i>name"} <= set(texts)
    assert tags == {"img", "p", "small", "b", "br"}


def test_many_identical_rows_make_a_larger_dot(make):
    X = np.r_[np.eye(3), np.zeros((600, 3))]
    layout = np.r_[[[0, 0], [9, 0], [0, 5]], np.full((600, 2), [9, 5])]
    png, markup = (
        make(X, color=np.arange(603) > 2, init=layout, autostart=False).wait()._parts.figures.picture()
    )
    red, _, blue, alpha = np.asarray(Image.open(io.BytesIO(png))).astype(int).transpose(2, 0, 1)
    assert np.sum((red > blue) & (alpha > 0)) > 15 * np.sum((red < blue) & (alpha > 0)) / 3
    assert "603 rows (4 distinct)" in markup
