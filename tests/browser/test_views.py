"""Densities, pictures and 3-D, against direct computations; and, with a kernel, all that is live."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL.ImageColor import getrgb
from scipy.spatial.distance import cdist, pdist

from tsnewidget.state.palettes import LABEL_COLORS

HEAPS = np.array([[0, 0, 0], [30, 0, 10], [0, 20, -20]])


def heaps(counts, axes=2, spread=2.0):
    """Round heaps with so many points each, and the heap of each row."""
    labels = np.repeat(range(len(counts)), counts)
    return HEAPS[labels, :axes] + spread * np.random.default_rng(0).normal(size=(len(labels), axes)), labels


def repainted(view):
    view.js("new Promise(painted => requestAnimationFrame(painted))")
    return view


def assert_is_gaussian_sum(view, points, sigma):
    """The grid behind the picture, and the top of the colour bar."""
    grid = repainted(view).js("({...app.get('density').grid, values: [...app.get('density').grid.values]})")
    values = np.array(grid["values"])[:: grid["channels"]]
    nodes = np.r_[values.argmax(), np.random.default_rng(0).integers(len(values), size=500)]
    down, across = np.divmod(nodes, grid["columns"])
    spots = np.c_[grid["left"] + across * grid["spacing"], grid["top"] - down * grid["spacing"]]
    axes = points.shape[1]
    squares = cdist(spots[:, :axes], points, "sqeuclidean") / sigma**2
    direct = np.exp(-squares / 2).sum(axis=1) / (sigma * np.sqrt(2 * np.pi)) ** axes
    assert_allclose(values[nodes], direct, rtol=0, atol=0.01 * direct.max())
    assert values[nodes].sum() == pytest.approx(direct.sum(), rel=0.003)
    top = view.root.locator(".tsne-density-key .tsne-color-bar").inner_text().split()[-1]
    assert float(top.replace(",", "")) == pytest.approx(direct.max(), rel=0.015)


def automatic_bandwidth(layout):
    return 0.07 * np.ptp(layout, axis=0).max() * len(layout) ** -0.2


@pytest.mark.parametrize("axes", [1, 2])
def test_density_is_the_gaussian_sum_over_every_point(offline, axes):
    layout, labels = heaps([20_000, 5000, 50], axes)
    view, sigma = offline(layout, color=labels, view="density"), automatic_bandwidth(layout)
    assert_is_gaussian_sum(view, layout, sigma)
    view.enter("Bandwidth ×", 3)
    assert_is_gaussian_sum(view, layout, 3 * sigma)
    # Points out of sight still count.
    view.js("{ app.painter.camera.zoom(6); app.painter.camera.x = 3; app.painter.camera.y = 0 }")
    view.surface.press("+")
    assert_is_gaussian_sum(view, layout, 3 * sigma)


def test_class_density_blends_all_classes_or_shows_one(offline):
    layout, labels = heaps([1000, 1000, 1000])
    # The first heap is shared equally by two classes.
    labels[:500] = 1
    view, sigma = offline(layout, color=labels, view="class_density"), automatic_bandwidth(layout)
    assert_is_gaussian_sum(view, layout, sigma)
    middles = view.spots().reshape(3, 1000, 2).mean(axis=1).astype(int)

    def hues():
        """Each heap's colour apart from its lightness and strength; zeros for grey."""
        return hue(view.pixels()[middles[:, 1], middles[:, 0]])

    def hue(colors):
        colors = colors - np.mean(colors, axis=1, keepdims=True)
        return colors / np.maximum(10, np.linalg.norm(colors, axis=1, keepdims=True))

    first, second, third = np.array([getrgb(color) for color in LABEL_COLORS[:3]])
    assert_allclose(hues(), hue([(first + second) / 2, second, third]), atol=0.25)
    view.control("Class").select_option("1")
    assert_is_gaussian_sum(view, layout[labels == 1], sigma)
    assert_allclose(hues(), hue([second, second, [0, 0, 0]]), atol=0.1)


def pictured(view):
    return np.array(repainted(view).js("app.get('pictured').rows"), int)


def assert_show_their_own_pictures(view, images):
    """Flat pictures, each of its own colour, that lie on their points and do not overlap."""
    pixels, rows = view.pixels(), pictured(view)
    spots, size = view.spots()[rows], view.js("[app.get('pictured').width, app.get('pictured').height]")
    assert pdist(spots / size, "chebyshev").min() >= 1
    inside = ((spots > 30) & (spots < np.array(pixels.shape[1::-1]) - 30)).all(axis=1)
    x, y = spots[inside].astype(int).T
    assert len(x) > 5
    assert_allclose(pixels[y, x], images[rows[inside], 0, 0], atol=2)


def test_pictures_are_the_rows_own_and_more_come_with_zoom(offline):
    layout = heaps([3000], spread=5)[0]
    colors = np.random.default_rng(0).integers(256, size=(3000, 1, 1, 3), dtype=np.uint8)
    images = np.tile(colors, (1, 8, 12, 1))
    view = offline(layout, images=images, view="images")
    assert_show_their_own_pictures(view, images)
    is_central, before = np.abs(layout).max(axis=1) < 4, pictured(view)
    for _ in range(3):
        view.surface.press("+")
    assert_show_their_own_pictures(view, images)
    assert is_central[pictured(view)].sum() > 4 * is_central[before].sum() > 0


@pytest.mark.parametrize("count", [300, 3000])
def test_a_3d_map_turns_as_a_rigid_body_and_fades_with_depth(offline, count):
    layout, labels = heaps([count] * 3, axes=3, spread=1)
    view = offline(layout)

    def basis():
        """The directions of the screen's right and top, found from what is drawn."""
        found, residuals, *_ = np.linalg.lstsq(layout, repainted(view).points())
        assert residuals.max() < 1e-2
        assert_allclose(found.T @ found, np.eye(2), atol=1e-3)
        return found.T

    def filled():
        """The share of the picture that the map spans, in the direction in which that is more."""
        spots, size = view.spots(), view.js("[app.painter.camera.width, app.painter.camera.height]")
        assert ((spots >= 0) & (spots <= size)).all()
        return (np.ptp(spots, axis=0) / size).max()

    (right, top), scale = basis(), view.js("app.painter.camera.scale")
    assert filled() > 0.89
    front = np.cross(right, top)
    # A quarter turn brings what was nearest to the right.
    view.drag((100, 100), (200, 100), (296, 100))
    assert_allclose(basis(), [front, top], atol=0.01)
    assert filled() > 0.5
    assert view.js("app.painter.camera.scale") <= scale
    view.surface.press("ArrowUp")
    assert basis()[1] @ -right > 0.1

    pixels, spots = view.pixels(), view.spots()
    x, y = np.array([spots[labels == heap].mean(axis=0) for heap in range(3)], int).T
    nearness = HEAPS @ np.cross(*basis())
    paleness = [pixels[b - 3 : b + 4, a - 3 : a + 4].mean() for a, b in zip(x, y, strict=True)]
    assert paleness[nearness.argmin()] > paleness[nearness.argmax()] + 15

    before = basis()
    view.surface.press("Shift+ArrowLeft")
    assert_allclose(basis(), before)
    assert_allclose(view.spots() - spots, [[40, 0]] * len(spots), atol=0.01)


def test_pictures_beyond_the_stock_are_fetched_in_a_live_3d_run(notebook):
    view = notebook.show(
        "many = rng.normal(size=(1500, 3))\n"
        "images = np.tile(rng.integers(256, size=(1500, 1, 1, 3), dtype=np.uint8), (1, 60, 60, 1))\n"
        "w = TSNEWidget(many, n_components=3, images=images, view='images', max_iter=300, speed=np.inf)\nw"
    ).rests()
    stock = view.js("[...app.get('pictures').rows]")
    assert len(stock) < 1000
    view.js("{ app.painter.camera.zoom(5); app.painter.redraw() }")
    view.until("app.get('pictured').rows.some(row => !app.get('pictures').rows.includes(row))")
    row = np.setdiff1d(pictured(view), stock)[0]
    assert view.js(f"[...app.get('thumbnails').image({row}).data.slice(0, 3)]") == notebook.value(
        f"images[{row}, 0, 0]"
    )


def test_the_error_follows_the_controls(notebook):
    view = notebook.show(
        "w = TSNEWidget(rng.normal(size=(900, 8)), max_iter=10**9, speed=20, autostart=False)\n"
        "w.step(350).wait().start()"
    )
    view.unfold("Optimiser")
    view.unfold("Gradient error")

    def error(method, theta, order):
        latest = "app.get('state').readings.at(-1)"
        used = f"['method', 'theta', 'expansion_order'].map(key => {latest}?.[key])"
        view.until(f"String({used}) == '{method},{theta},{order}'")
        return view.js(f"{latest}.of_forces")

    usual = error("dual_tree", 0.5, 3)
    view.enter("Approximation θ", 1)
    assert error("dual_tree", 1, 3) > usual
    view.control("Repulsion").select_option("Barnes-Hut")
    third_order = error("barnes_hut", 1, 3)
    view.control("Far cells").select_option("Centre of mass")
    assert error("barnes_hut", 1, 0) > third_order
    view.control("Repulsion").select_option("Exact")
    assert error("exact", 0, "") < 1e-4
    assert view.root.locator(".tsne-trade-off").inner_text().startswith("Exact forces")
    assert view.control("Approximations tried").locator("tr").count() == 5


def test_added_points_are_marked_where_they_were_placed(notebook):
    view = notebook.show("w = TSNEWidget(X, color=labels, max_iter=300, speed=np.inf)\nw").rests()
    placed = np.array(notebook.value("w.add_points(X[::100] + 0.5)"))
    view.root.get_by_text("3 added").wait_for()
    x, y = np.array(view.js(f"{placed.tolist()}.map(spot => app.painter.camera.toScreen(...spot))"), int).T

    def darkest():
        """Each takes the colour of its neighbours' class, so only its rim is dark."""
        lightness = view.pixels().max(axis=2)
        return np.array([lightness[j - 8 : j + 9, i - 8 : i + 9].min() for i, j in zip(x, y, strict=True)])

    assert darkest().max() < 60
    notebook.execute("w.clear_points()")
    view.root.get_by_text("3 added").wait_for(state="hidden")
    assert darkest().min() > 100


def test_a_large_map_looks_the_same_once_it_is_sorted_for_speed(offline):
    layout, labels = heaps([70_000] * 3)
    view = offline(layout, color=labels)
    before = view.pixels()
    view.until("(app.painter.redraw(), app.painter.scene.cloud.x != app.painter.scene.points.x)")
    assert_allclose(view.pixels(), before, atol=2)
