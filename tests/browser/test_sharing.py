"""The page, the picture and the code, as a browser makes and shows them."""

import gzip
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from outputs import download, opened
from PIL import Image, ImageColor
from playwright.sync_api import expect

from tsnewidget import TSNEWidget

HOSTILE = ["</script><script>window.ran = 1</script>", "<img src=x onerror='window.ran = 1'>", "$$x$$ <!--"]


@pytest.fixture
def exported(new_page, tmp_path):
    return lambda widget: opened(widget, new_page(offline=True), tmp_path)


def near(pixels, color):
    return (abs(pixels - ImageColor.getrgb(color)) < 60).all(axis=-1)


def keys_of(view):
    """A function that saves the PNG, and returns the texts that were written on it."""
    view.js("""{
        const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
        prototype.fillText = function (...all) { written.push(all[0]); fillText.apply(this, all); };
    }""")

    def key():
        view.js("window.written = []")
        download(view, "Save as PNG")
        return view.js("written")

    return key


def test_the_page_has_zoom_legend_and_hover_and_text_stays_text(exported, blobs, tmp_path):
    X, labels = blobs
    texts = {HOSTILE[1]: [HOSTILE[label] for label in labels], "note": [f"note {row}" for row in range(300)]}
    frame = pd.DataFrame(X).assign(**texts, private="not for others")
    pictures = np.random.default_rng(0).integers(256, size=(300, 4, 4), dtype=np.uint8)
    widget = TSNEWidget(frame, color=HOSTILE[1], hover="note", images=pictures, max_iter=400)
    view = exported(widget)
    assert_allclose(view.points(), widget.embedding, atol=np.ptp(widget.embedding) / 60_000)
    assert sorted(view.root.locator(".tsne-entry").all_inner_texts()) == sorted(HOSTILE)

    view.surface.hover(position=dict(zip("xy", view.spots()[150], strict=True)))
    tooltip = view.root.get_by_role("tooltip")
    expect(tooltip).to_contain_text(HOSTILE[1])
    expect(tooltip).to_contain_text(f"note {tooltip.get_attribute('data-row')}")
    expect(tooltip.locator("canvas")).to_be_visible()

    scale = view.js("app.painter.camera.scale")
    view.click("Zoom in")
    view.until(f"app.painter.camera.scale > 1.4 * {scale}")
    assert view.js("window.ran") is None
    expect(view.control("Perplexity")).to_have_count(0)

    encoded = re.search(r'id="content">(.*?)<', (tmp_path / "map.html").read_text(encoding="utf-8"))[1]
    assert b"note 299" in gzip.decompress(b64decode(encoded))
    assert b"not for others" not in gzip.decompress(b64decode(encoded))


@pytest.mark.parametrize(("view_name", "axes"), [("scatter", 2), ("class_density", 3)])
def test_the_png_is_the_styled_map_at_print_resolution(exported, blobs, view_name, axes):
    widget = TSNEWidget(blobs[0], color=blobs[1], view=view_name, n_components=axes, max_iter=400)
    widget.figure.background_fill_color = "ivory"
    widget.figure.title = "Blobs"
    widget.figure.title.text_color = "#ff0000"
    view = exported(widget)
    on_screen = view.pixels()
    assert tuple(on_screen[5, 5]) == ImageColor.getrgb("ivory")

    image = Image.open(download(view, "Save as PNG"))
    assert image.width == 2400
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert view.js("devicePixelRatio") == 1
    pixels, ratio = np.asarray(image.convert("RGB")).astype(int), 2400 / on_screen.shape[1]
    top, bottom = (
        round(ratio * edge) for edge in view.js("['top', 'bottom'].map(e => app.painter.plot.frame[e])")
    )
    assert near(pixels[:top], "#ff0000").any()
    assert all(near(pixels[bottom:], color).any() for color in view.js("app.get('coloring').palette")[:3])

    shrunk = image.convert("RGB").crop((0, top, 2400, bottom)).resize(on_screen.shape[1::-1], Image.BOX)
    inked = (on_screen != on_screen[5, 5]).any(axis=-1)[:-40]  # the caption moves to the key
    assert abs(np.asarray(shrunk) - on_screen)[:-40][inked].mean() < 15
    if view_name == "scatter":  # painted anew, and not enlarged: a dot's edge is still one pixel wide
        assert abs(np.diff(pixels[top + 5 : bottom - 5, 5:-5, 0])).max() > 190


def test_with_no_kernel_the_key_is_the_maps_and_hover_and_boxes_hold(exported, blobs):
    story = "word " * 120 + "end"
    frame = pd.DataFrame(blobs[0]).assign(
        kind=[f"k{row % 30}" for row in range(300)],
        story=[story * (1 + 20 * (row > 0)) for row in range(300)],
    )
    view = exported(TSNEWidget(frame, color="kind", hover="story", max_iter=400))
    key = keys_of(view)
    view.control("Find a class").fill("k2")
    assert sorted(key()) == sorted(["kind:", *set(frame.kind)])
    view.control("All classes").get_by_text("k25").click()
    assert key() == ["kind:", "k25", "the rest"]

    # The later of the Classes menu and the legend stands.
    view.click("Classes")
    view.control("Class").select_option("k3")
    view.until("app.get('density')?.rows?.[0] == 3")
    assert key()[:4] == ["kind:", "k3", "the rest", "0"]
    view.control("All classes").get_by_text("k25").click()
    view.until("app.get('density').rows[0] == 25 && app.get('density_class') === null")

    for typed in ("abc", "0", "1e9"):
        view.enter("Bandwidth ×", typed)
        expect(view.root.get_by_role("alert")).to_contain_text(f"“{typed}” cannot be used")
        assert view.js("app.get('bandwidth')") == 1
    view.enter("Bandwidth ×", 2)
    expect(view.root.get_by_role("alert")).to_be_hidden()

    tooltip, stage = view.root.get_by_role("tooltip"), view.surface.bounding_box()
    for row, ending in [(0, "end"), (1, "Click the point to read it all")]:
        view.js(f"app.store.put('pointed', {row})")
        expect(tooltip.get_by_text("story", exact=True)).to_be_visible()
        expect(tooltip).to_contain_text(ending)
        assert tooltip.bounding_box()["height"] <= stage["height"] + 1


def test_a_submaps_picture_names_only_its_own_classes(exported, blobs):
    widget = TSNEWidget(blobs[0], color=np.array(["one", "secret", "three"])[blobs[1]], max_iter=5)
    widget.selection = blobs[1] != 1
    view = exported(widget.embed_selection())
    widget.close()
    assert keys_of(view)() == ["one", "three"]
    assert set(Image.open(download(view, "Save as PNG")).info) == {"dpi"}


def test_the_buttons_give_the_page_and_the_code_of_a_steered_map(notebook, new_page, map_in, tmp_path):
    view = notebook.show("w = TSNEWidget(X, color=labels, max_iter=100, speed=np.inf)\nw").rests()
    view.enter("Perplexity", 9)
    view.until("app.painter.scene.frame.iteration == 350")
    page = new_page(offline=True)
    (tmp_path / "map.html").write_bytes(download(view, "Save as HTML page").read_bytes())
    page.goto((tmp_path / "map.html").as_uri())
    assert_allclose(map_in(page).points(), view.points())

    notebook.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    view.click("Copy as Python code")
    view.root.get_by_text("Copied.").wait_for()
    notebook.execute(notebook.page.evaluate("navigator.clipboard.readText()"))
    assert notebook.value("np.array_equal(Y, w.embedding)")
    view.control("Python code").press("Escape")
    expect(view.root.get_by_role("button", name="Save", exact=True)).to_be_focused()
