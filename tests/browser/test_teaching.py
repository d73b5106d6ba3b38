"""The playground and the overlay, as a lecturer would use them."""

import re

import numpy as np
from driver import Map
from numpy.testing import assert_allclose
from outputs import download, opened
from PIL import Image
from playwright.sync_api import expect

from tsnewidget import TSNEWidget
from tsnewidget.widget.teaching.datasets import DATASETS

FOUND = "app.get('explanation')"
PUSH, CELL, PAIR, PULL = (217, 64, 43), (224, 142, 11), (134, 89, 201), (0, 135, 158)


def inked(pixels, ink):
    """The (x, y) of the pixels that have this colour."""
    return np.argwhere(np.abs(pixels - ink).max(axis=2) < 25)[:, ::-1] + 0.5


def click_on(view, row):
    x, y = view.spots()[row]
    view.surface.click(position={"x": x, "y": y})


def interactions(view):
    text = view.root.locator("[data-part=tree] .tsne-key-headline").inner_text()
    return float(re.match(r"[\d,.]+", text)[0].replace(",", ""))


def test_the_playground_draws_each_choice_beside_its_map(notebook):
    view = notebook.show("w = TSNEWidget(max_iter=100); w")

    def original(rows):
        expect(view.root.get_by_role("img", name=f"Map of {rows:,} points")).to_have_count(2)
        return Map(view.root.locator(".tsne-twin")).drawn()

    menu = view.root.get_by_role("combobox", name="Data", exact=True)
    assert menu.locator("option").all_inner_texts() == [dataset.title for dataset in DATASETS.values()]
    menu.select_option(label="Grid")
    grid = original(400)
    assert_allclose(grid.points(), np.transpose(np.divmod(np.arange(400), 20))[:, ::-1], atol=1e-3)
    x, y = grid.spots()[0].astype(int)
    assert grid.pixels()[y, x].sum() < 500 < grid.pixels()[5, 5].sum()
    expect(view.root.locator(".tsne-lesson")).to_contain_text(DATASETS["grid"].lesson)

    click_on(grid, 45)
    notebook.until("w.pinned == 45")

    view.control("Text to find").fill("38")
    grid.until("app.painter.scene.colors.filter(color => color >>> 24 == 255).length == 1")

    view.control("Points").press("ArrowLeft")
    original(225)
    view.enter("Dimensions", 10)
    expect(view.root.get_by_text("the first 2 of its 10 axes").first).to_be_visible()
    assert notebook.value("[w.dataset, w.n_points, w.n_dimensions]") == ["grid", 225, 10]
    assert_allclose(view.rests().points(), notebook.value("w.embedding"), atol=1e-2)

    view.enter("Points", 7)
    expect(view.root.get_by_role("alert")).to_contain_text("a whole number from 49 to 4,900")
    expect(view.control("Points, value")).to_have_value("225")
    view.click("Back to the default settings")
    original(400)
    assert notebook.value("[w.n_dimensions, w.max_iter]") == [2, 600]

    notebook.execute("w.dataset = 'rings'")
    rings = original(300)
    before = rings.points()
    rings.drag((100, 100), (160, 120))
    rings.until(f"Math.abs(app.painter.scene.points.x[0] - {before[0, 0]}) > 0.01")


def test_a_saved_playground_keeps_its_original(new_page, tmp_path):
    page = new_page()
    opened(TSNEWidget(dataset="trefoil", autostart=False), page, tmp_path)
    assert Map(page.locator(".tsne-twin")).drawn().points().shape == (300, 2)
    expect(page.get_by_text("Trefoil knot")).to_be_visible()
    expect(page.get_by_role("slider", name="Points")).to_have_count(0)


def test_the_overlay_follows_the_run_the_point_and_the_sliders(notebook):
    view = notebook.show("w = TSNEWidget(rng.normal(size=(500, 2)), speed=20, max_iter=10_000); w")
    view.click("How it works")
    first = view.until(FOUND).js(f"{FOUND}.iteration")
    view.until(f"{FOUND}.iteration > {first} && app.get('state').status == 'running'")
    notebook.execute("w.pause().step(400).wait()")
    view.rests("paused").until(f"{FOUND}.iteration == app.get('state').iteration")
    expect(view.root.get_by_text("Up to 600 points, summing every pair is fastest")).to_be_visible()
    assert interactions(view) == 499
    assert not len(inked(view.pixels(), CELL))

    view.click("Barnes-Hut")
    view.until(f"{FOUND}.method == 'barnes_hut'")
    rough = interactions(view)
    assert len(inked(view.pixels(), CELL)) > 50
    view.enter("Approximation θ", 0.2)
    view.until(f"{FOUND}.theta == 0.2")
    assert rough < interactions(view) < 499

    view.enter("Approximation θ", 0.7)
    view.click("Dual-tree")
    view.until(f"{FOUND}.method == 'dual_tree' && {FOUND}.theta == 0.7")
    expect(view.root.get_by_text("cell pairs for")).to_be_visible()
    assert len(inked(view.pixels(), PAIR)) > 50

    view.enter("Perplexity", 5)
    expect(view.root.get_by_text("15 at perplexity 5")).to_be_visible()
    click_on(view, 123)
    view.until(f"{FOUND}.row == app.get('pinned')")
    assert_allclose(view.spots()[view.js(f"{FOUND}.row")], view.spots()[123], atol=2)

    view.control("Everyone pushes").uncheck()
    notebook.until("w.explain == ['neighbors', 'forces']")
    assert not len(inked(view.pixels(), PAIR))
    view.click("How it works")
    expect(view.root.locator(".tsne-key")).to_be_hidden()
    assert not len(inked(view.pixels(), PULL))


def test_a_saved_page_shows_arrows_that_point_as_the_forces_do(new_page, tmp_path):
    # Row 0's neighbours lie above it on the map, and a crowd of strangers close on its left.
    noise = np.random.default_rng(0).normal(scale=0.02, size=(60, 2))
    layout = noise + np.repeat([[0, 0], [0, 6], [-0.6, 0], [6, -6]], [1, 19, 30, 10], axis=0)
    X = noise + np.repeat([[0, 0], [50, 0]], [20, 40], axis=0)
    keywords = {"perplexity": 5, "early_exaggeration": 4, "autostart": False}
    widget = TSNEWidget(X, init=layout, explain="forces", pinned=0, **keywords)
    view = opened(widget, new_page(), tmp_path)
    pixels, here = view.pixels(), view.spots()[0]
    for ink, direction in {PULL: (0, -1), PUSH: (1, 0)}.items():
        offset = inked(pixels, ink).mean(axis=0) - here
        assert offset @ direction > 0.95 * np.linalg.norm(offset)

    # The picture for print fades the map behind them as the screen does.
    printed = Image.open(download(view, "Save as PNG")).convert("RGB")
    ratio, (x, y) = printed.width / pixels.shape[1], view.spots()[-10:].mean(axis=0)
    assert_allclose(printed.getpixel((ratio * x, ratio * y)), pixels[int(y), int(x)], atol=20)
