"""Figures that need no touching up: rare rows, names, keys, and panels by condition."""

import math
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

matplotlib.use("agg")


@pytest.fixture
def plot(make):
    yield lambda layout, color, **keywords: make(layout, embedding=layout).plot(color, **keywords)
    pyplot.close("all")


def pixels(ax):
    """(columns, lines from the bottom, 3), from 0 to 1."""
    ax.figure.canvas.draw()
    return np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3].swapaxes(0, 1) / 255


def at(ax, spots):
    return pixels(ax)[tuple(ax.transData.transform(spots).astype(int).T)]


def flat(text):
    return "".join(text.split())


def listed(ax):
    return [flat(text.get_text()) for text in ax.get_legend().get_texts()] if ax.get_legend() else []


def assert_texts_are_inside_and_apart(figure):
    figure.canvas.draw()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    boxes = [text.get_window_extent() for text in texts]
    for text, box in zip(texts, boxes, strict=True):
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
        assert box.padded(-1).count_overlaps(boxes) == 1, text


def patchwork(count):
    """A full disc, cut into classes with long names."""
    rng = np.random.default_rng(0)
    layout = rng.uniform(-1, 1, (8000, 2))
    layout = layout[np.hypot(*layout.T) < 1]
    words = ["CD4+/CD25", "memory", "card_payment", "not recognised", "T"]
    names = np.array([f"{' '.join(rng.choice(words, rng.integers(1, 4)))} {code}" for code in range(count)])
    return layout, names[cdist(layout, layout[:count]).argmin(axis=1)]


@pytest.mark.parametrize("ground", ["zeros", "noise", "gradient", "two classes"])
def test_a_hundred_rare_rows_among_many_stay_visible(plot, ground):
    rng = np.random.default_rng(0)
    layout = rng.random((25_000, 2))
    color = {
        "zeros": np.zeros(25_000),
        "noise": rng.normal(0, 0.1, 25_000),
        "gradient": 1.2 * layout[:, 0],
        "two classes": rng.integers(2, size=25_000),
    }[ground]
    color[:100] = 2.5 if ground == "zeros" else 2
    ax = plot(layout, color, palette=["blue", "black", "red"])
    assert (abs(at(ax, layout[:100]) - (1, 0, 0)).max(axis=1) < 0.1).sum() > 85


@pytest.mark.parametrize("kind", ["smooth", "noisy", "skewed", "even mix", "mix of small classes"])
def test_a_smooth_value_or_an_even_mix_looks_no_higher_or_purer_than_it_is(plot, kind):
    rng, count = np.random.default_rng(0), 200_000
    layout, look = rng.random((count, 2)), {"palette": ["blue", "red"], "color_range": (0, 1)}
    color = redness = {
        "smooth": layout[:, 0],
        "noisy": np.clip(0.25 + layout[:, 0] / 2 + rng.normal(0, 0.1, count), 0, 1),
        "skewed": np.clip(rng.exponential(0.1, count), 0, 1),
    }.get(kind)
    if color is None:
        classes = 2 if kind == "even mix" else 40
        color, look = np.arange(count) * classes // count, {"palette": ["blue", "red"] * (classes // 2)}
        redness = color % 2
    ax = plot(layout, color, **look)
    spots = rng.uniform(0.02, 0.98, (40_000, 2))
    red, green, blue = at(ax, spots).T
    for strip in range(5):
        seen, true = ((5 * each[:, 0]).astype(int) == strip for each in (spots, layout))
        ink = (red - green)[seen].sum() / (red + blue - 2 * green)[seen].sum()
        assert ink == pytest.approx(redness[true].mean(), abs=0.03)


@pytest.mark.parametrize("count", [5, 77])
def test_every_class_is_named_in_full_on_its_own_rows_or_beside_the_map(plot, count):
    layout, color = patchwork(count)
    ax = plot(layout, color, class_names=True)
    assert_texts_are_inside_and_apart(ax.figure)
    names = [text for text in ax.texts if text.get_visible()]
    assert sorted([*(flat(text.get_text()) for text in names), *listed(ax)]) == sorted(map(flat, set(color)))
    assert len(names) >= 0.9 * count
    spots, labels, hidden = ax.transData.transform(layout), np.array([*map(flat, color)]), 0
    for text, line in zip(ax.texts, ax.lines, strict=True):
        box, is_own = text.get_window_extent(), labels == flat(text.get_text())
        under = ((box.min < spots) & (spots < box.max)).all(axis=1) & text.get_visible()
        hidden += under.sum()
        if len(line.get_xydata()):
            assert not under.any()
            assert is_own[cdist(line.get_xydata()[:1], layout).argmin()]
        elif text.get_visible():
            assert is_own[under].mean() > 0.65
    assert hidden < 0.1 * len(layout)


def test_the_lines_to_many_names_are_short_and_do_not_cross(plot):
    ax = plot(*patchwork(77), class_names=True)
    ax.figure.canvas.draw()
    lines = [Path(ax.transData.transform(line.get_xydata())) for line in ax.lines if len(line.get_xydata())]
    assert 0 < max(math.dist(*line.vertices) for line in lines) < ax.bbox.width / 4
    assert not any(one.intersects_path(other, filled=False) for one, other in combinations(lines, 2))


@pytest.mark.parametrize("count", [300, 40_000])
def test_mixed_classes_are_left_to_the_legend(plot, count):
    rng = np.random.default_rng(0)
    layout = rng.random((count, 2))
    color = np.where(layout[:, 0] < 0.3, "pure", rng.choice(["ctrl", "stim"], count))
    ax = plot(layout, color, class_names=True)
    assert ([text.get_text() for text in ax.texts], listed(ax)) == (["pure"], ["ctrl", "stim"])
    assert listed(plot(layout, color, class_names=True, legend=True)) == ["ctrl", "pure", "stim"]
    assert not plot(layout, color, legend=False).get_legend()


@pytest.mark.parametrize("engine", ["none", "constrained", "tight"])
def test_texts_stay_inside_a_small_figure_of_the_users(plot, engine):
    figure, axes = pyplot.subplots(1, 3, figsize=(9, 2.6), layout=engine)
    plot(*patchwork(5), ax=axes[0], class_names=True)
    plot(patchwork(5)[0], {"a score": patchwork(5)[0][:, 0]}, ax=axes[1])
    layout, color = patchwork(77)
    plot(layout, {"kind": color}, ax=axes[2])
    assert_texts_are_inside_and_apart(figure)
    assert listed(axes[2])[-1] == f"and{78 - len(listed(axes[2]))}more"
    assert_allclose(*(ax.title.get_window_extent().y1 for ax in axes[1:]), atol=1)


def test_a_split_gives_each_condition_a_panel_with_one_scale_and_one_key(plot):
    rng = np.random.default_rng(0)
    layout = np.array([[0, 0], [9, 0], [0, 9]]).repeat(100, axis=0) + rng.normal(0, 0.1, (300, 2))
    condition, dose = np.repeat(["ctrl", "stim", None], 100), np.repeat([0, 0.5, 1], 100)
    axes = plot(layout, dose, split=condition, palette=["blue", "lime", "red"])
    assert [ax.get_title() for ax in axes] == ["ctrl", "stim", "missing"]
    assert [(len(ax.child_axes), listed(ax)) for ax in axes] == [(0, []), (0, []), (1, ["therest"])]
    assert len({(ax.get_xlim(), ax.get_ylim(), round(ax.bbox.y1)) for ax in axes}) == 1
    for heap, ax in enumerate(axes):
        colors = at(ax, [[0, 0], [9, 0], [0, 9]])
        assert_allclose(colors[heap], np.eye(3)[2 - heap], atol=0.05)
        assert np.ptp(np.delete(colors, heap, axis=0), axis=1).max() < 0.02
    assert_texts_are_inside_and_apart(axes[0].figure)
    axes[0].figure.tight_layout()
    assert_texts_are_inside_and_apart(axes[0].figure)

    few, many = plot(layout, None, split=np.arange(300) % 4 > 0, view="density")
    assert at(few, [[0, 0]]).sum() > at(many, [[0, 0]]).sum() + 0.5
    assert plot(layout, [dose, -dose], split=condition).shape == (2, 3)
    with pytest.raises(ValueError, match="300 panels"):
        plot(layout, dose, split=layout[:, 0])


def test_the_panels_of_a_split_have_the_same_names_and_limits(plot):
    layout, color = patchwork(9)
    axes = plot(layout, color, split=color == color[0], class_names=True)
    axes[0].figure.canvas.draw()
    first, second = ([ax.get_xlim(), *((it.get_text(), it.get_size()) for it in ax.texts)] for ax in axes)
    assert first == second


def test_a_full_map_leaves_room_for_five_names_of_three_lines(plot):
    layout = np.random.default_rng(0).random((8000, 2))
    names = np.array([f"CD4+/CD45RA+/CD25- naive T helper cells of the blood {code}" for code in range(5)])
    ax = plot(layout, names[(5 * layout[:, 0]).astype(int)], class_names=True)
    assert listed(ax) == []
    assert_texts_are_inside_and_apart(ax.figure)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        *[("s", "point_size=1.33"), ("size", "point_size"), ("cmap", "palette"), ("hue", "'color'")],
        *[
            ("legend_loc", "class_names=True"),
            ("vmax", "color_range="),
            ("col", "split"),
            ("title", "set_title"),
        ],
    ],
)
def test_another_tools_keyword_gets_the_line_to_write(plot, theirs, ours):
    with pytest.raises(TypeError, match=ours):
        plot(np.eye(5, 2), None, **{theirs: 1})
