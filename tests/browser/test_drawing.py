"""What is on the screen: points, colours, the camera, themes, and pages with no kernel."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL.ImageColor import getrgb

from tsnewidget.state.palettes import LABEL_COLORS


def corners(count):
    """Three tight heaps at the corners of a wide triangle, and the heap of each row."""
    heaps = np.arange(count) * 3 // count
    noise = np.random.default_rng(0).normal(size=(count, 2))
    return np.array([[0, 0], [40, 0], [0, 15]])[heaps] + 0.3 * noise, heaps


@pytest.mark.parametrize(("count", "ratio"), [(300, 1), (6000, 1), (6000, 2)])
def test_points_are_drawn_in_place_and_in_their_colours(offline, new_page, count, ratio):
    layout, heaps = corners(count)
    view = offline(layout, new_page(device_scale_factor=ratio), color=heaps)
    pixels, spots = view.pixels(), view.spots()
    for heap in range(3):
        found = np.argwhere(np.abs(pixels - getrgb(LABEL_COLORS[heap])).max(axis=2) < 40)[:, ::-1] + 0.5
        assert_allclose(found.mean(axis=0) / ratio, spots[heaps == heap].mean(axis=0), atol=2)
    across, down = np.ptp(spots, axis=0) / np.ptp(layout, axis=0)
    assert across == pytest.approx(down, rel=1e-3)
    assert view.root.get_by_role("tablist").is_hidden()


def test_no_class_paints_over_another(offline):
    layout = np.tile(corners(3000)[0], (2, 1))
    view = offline(layout, color=np.repeat(["first", "last"], 3000))
    x, y = view.spots()[:1000].mean(axis=0).astype(int)
    assert_allclose(
        view.pixels()[y, x], np.mean([getrgb(color) for color in LABEL_COLORS[:2]], axis=0), atol=10
    )


def test_density_is_darkest_where_most_points_lie(offline):
    view = offline(corners(900)[0][250:620], view="density")
    brightness = view.pixels().sum(axis=2)
    darkest = np.argwhere(brightness == brightness.min()).mean(axis=0)[::-1]
    assert_allclose(darkest, view.spots()[50:350].mean(axis=0), atol=3)
    assert view.root.get_by_text("not that of the data").is_visible()


def test_a_one_dimensional_map_is_a_band(offline):
    layout = corners(300)[0][:, :1]
    points = offline(layout).points()
    assert np.corrcoef(points[:, 0], layout[:, 0])[0, 1] > 0.9999
    assert 0 < np.ptp(points[:, 1]) < np.ptp(points[:, 0]) / 4


def test_legends_keep_text_as_text(offline):
    layout, heaps = corners(300)
    labels = ["$$x$$", "<img src=x onerror=alert(1)>", None]
    view = offline(layout, color=[labels[heap] for heap in heaps])
    assert view.root.locator(".tsne-entry").all_inner_texts() == [*labels[:2], "missing"]
    view = offline(layout, view.root.page, color=np.linspace(10_000.1, 10_000.4, 300))
    assert view.root.locator(".tsne-color-bar").inner_text().split() == ["10,000.1", "10,000.4"]


def test_pan_and_zoom_by_mouse_and_keys(offline):
    view = offline(corners(300)[0])
    whole = view.spots()

    def shows(expected):
        view.pixels()
        assert_allclose(view.spots(), expected, atol=1)

    view.drag((100, 100), (130, 110), (150, 120))
    shows(whole + np.array([50, 20]))
    view.root.page.mouse.wheel(0, -100)
    shows((whole - [100, 100]) * np.exp(0.25) + [150, 120])
    view.surface.press("0")
    view.surface.press("ArrowLeft")
    shows(whole + np.array([40, 0]))
    view.click("Show the whole map")
    shows(whole)


def test_a_raster_is_painted_anew_where_it_is_dragged(offline):
    view = offline(np.random.default_rng(0).normal(size=(20_000, 2)))
    before = view.pixels()
    view.drag((100, 100), (120, 110), (140, 123))
    view.root.page.mouse.move(0, 0)
    after = view.pixels()
    assert abs(after - before)[50:-50, 50:-50].mean() > 3
    assert abs(np.roll(before, (23, 40), (0, 1)) - after)[50:-50, 50:-50].mean() < 0.5


def test_the_camera_follows_until_the_user_takes_over(notebook):
    view = notebook.show("w = TSNEWidget(X, autostart=False)\nw")
    notebook.execute("w.step(260).wait()")
    view.until("app.painter.scene.frame.iteration == 260").rests("paused").pixels()
    spots, size = view.spots(), view.js("[app.painter.camera.width, app.painter.camera.height]")
    assert ((spots > 0) & (spots < size)).all()
    assert (np.ptp(spots, axis=0) / size).max() > 0.8
    view.click("Zoom in")
    scale = view.js("app.painter.camera.scale")
    notebook.execute("w.start().wait()")
    assert view.rests().js("app.painter.camera.scale") == scale


def test_follows_the_theme_and_fits_a_narrow_pane(notebook):
    view = notebook.show("w = TSNEWidget(X, max_iter=300)\nw.figure.title = 'Blobs'\nw.wait()").rests()
    assert view.js("app.painter.plot.frame.top") > 10
    assert np.median(view.pixels()) > 240
    size = notebook.page.viewport_size
    try:
        notebook.command("apputils:change-theme", theme="JupyterLab Dark")
        notebook.page.set_viewport_size({"width": 480, "height": 900})
        view.until("app.get('dark') && app.painter.camera.width < 480")
        notebook.page.locator("#jupyterlab-splash").wait_for(state="detached")
        assert np.median(view.pixels()) < 40
        surface, slider = view.surface.bounding_box(), view.control("Perplexity").bounding_box()
        assert slider["y"] > surface["y"] + surface["height"]
        assert view.js("app.root.scrollWidth <= app.root.clientWidth")
    finally:
        notebook.command("apputils:change-theme", theme="JupyterLab Light")
        notebook.page.set_viewport_size(size)
        view.until("!app.get('dark')")


def test_a_saved_notebook_holds_all_that_its_last_map_needs(notebook, server, mount):
    notebook.show("w = TSNEWidget(X, max_iter=300)\nw").rests()
    notebook.command("docmanager:save")
    saved = json.loads((server.root / "shared.ipynb").read_bytes())
    models = saved["metadata"]["widgets"]["application/vnd.jupyter.widget-state+json"]["state"]
    widget = models[notebook.value("w.model_id")]
    library = models[widget["state"]["_library"].removeprefix("anywidget:")]
    traits = {buffer["path"][0]: buffer["data"] for buffer in widget["buffers"]}
    view = mount(traits, library["buffers"][0]["data"]).rests()
    embedding = np.array(notebook.value("w.embedding"))
    assert_allclose(view.points(), embedding, rtol=0, atol=np.ptp(embedding) / 60_000)
