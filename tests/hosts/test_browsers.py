"""Firefox and WebKit, which is Safari's engine, through WebDriver: Playwright drives only its own builds."""

import base64
import contextlib
import io
import shutil

import numpy as np
import pytest
from driver import PANEL, PATIENCE, PRELUDE
from matplotlib.path import Path as Outline
from numpy.testing import assert_allclose
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from servers import jupyter

from tsnewidget import TSNEWidget

CELL = "w = TSNEWidget(X, color=labels, max_iter=10**9)\nw"


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


class View:
    """The first widget of the page."""

    def __init__(self, browser):
        self.browser = browser

    def js(self, expression, *arguments):
        script = f"const app = document.querySelector('.tsne')?.app; return {expression}"
        return self.browser.execute_script(script, *arguments)

    def until(self, expression):
        WebDriverWait(self.browser, PATIENCE, 0.1).until(
            lambda _: self.js(f"Boolean({expression})"), expression
        )

    def control(self, name):
        named = "each => (each.ariaLabel ?? each.textContent) == arguments[0]"
        return self.js(f"[...app.root.querySelectorAll('button, input')].find({named})", name)

    def enter(self, label, value):
        box = self.control(f"{label}, value")
        box.click()
        self.js("arguments[0].select()", box)
        box.send_keys(str(value), webdriver.Keys.ENTER)

    def spots(self):
        """The drawn points in the window's pixels."""
        points = np.transpose(self.js("['x', 'y'].map(axis => Array.from(app.painter.scene.points[axis]))"))
        left, top, scale = self.js("['left', 'top', 'scale'].map(name => app.painter.camera[name])")
        corner = self.js("['x', 'y'].map(axis => app.painter.overlay.getBoundingClientRect()[axis])")
        return (points - [left, top]) * [scale, -scale] + corner

    def lasso_a_cluster(self):
        """Returns the rows inside."""
        self.control("Lasso").click()
        spots = self.spots()
        (left, top), (right, bottom) = spots[:100].min(axis=0) - 4, spots[:100].max(axis=0) + 4
        outline = np.array([(left, bottom), (right, bottom), (right, top), (left, top)], int).tolist()
        actions = webdriver.ActionChains(self.browser, duration=30).w3c_actions
        for index, spot in enumerate(outline):
            actions.pointer_action.move_to_location(*spot)
            if index == 0:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pointer_up()
        actions.perform()
        inside = np.flatnonzero(Outline(outline).contains_points(spots))
        assert 100 <= len(inside) < 300
        self.until("app.get('selection_mask')")
        assert np.flatnonzero(self.js("Array.from(app.get('selection_mask'))")).tolist() == inside.tolist()
        self.shows_in_colour(inside)
        return inside

    def shows_in_colour(self, rows=range(300)):
        def is_so(_):
            pixels = np.asarray(Image.open(io.BytesIO(self.browser.get_screenshot_as_png())).convert("RGB"))
            x, y = self.spots().astype(int).T
            return ((np.ptp(pixels[y, x], axis=1) > 40) == np.isin(range(300), rows)).mean() > 0.9

        WebDriverWait(self.browser, 20).until(is_so)

    def png(self):
        """The file that the page offers for download."""
        self.js("void (HTMLAnchorElement.prototype.click = () => {})")
        self.js("void (URL.createObjectURL = file => { window.saved = file; })")
        if not self.control("Save as PNG").is_displayed():
            self.control("Save").click()
        self.js("window.saved = null")
        self.control("Save as PNG").click()
        self.until("window.saved")
        encoded = self.js(
            """new Promise(done => {
                const reader = Object.assign(new FileReader(), {onload: () => done(reader.result)});
                reader.readAsDataURL(window.saved);
            })"""
        )
        return Image.open(io.BytesIO(base64.b64decode(encoded.partition(",")[2])))


@pytest.fixture(scope="module", params=[firefox, webkit])
def view(request):
    with contextlib.ExitStack() as stack:
        browser = request.param()
        stack.callback(browser.quit)
        browser.set_script_timeout(PATIENCE)
        browser.set_window_size(1280, 1000)
        yield View(browser)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with jupyter(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


def test_the_live_widget_forms_a_map_steers_and_lassos(view, server, tmp_path):
    view.browser.get(server.new_notebook(f"{view.browser.name}.ipynb", PRELUDE + CELL))
    kernel = f"{PANEL}?.sessionContext?.session?.kernel"
    view.until(f"window.jupyterapp && {kernel}?.connectionStatus == 'connected'")
    view.js("void jupyterapp.commands.execute('notebook:run-all-cells')")
    view.until("app?.painter.scene?.frame.iteration > 0")
    view.js("app.root.scrollIntoView()")
    view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    view.enter("Perplexity", 9)
    view.enter("Iterations", 400)
    view.until("app.get('state').steered")
    view.control("Restart").click()
    view.until("!app.get('state').steered")
    view.until("app.painter.scene.frame.iteration == 400 && app.get('state').at_rest")
    view.shows_in_colour()
    inside = view.lasso_a_cluster()
    view.browser.save_screenshot(tmp_path / "live.png")

    view.js("app.request('ping')")  # which comes after the selection
    check = f"assert (w.perplexity, w.selection.tolist()) == (9, {inside.tolist()})"
    reply = view.js(f"{kernel}.requestExecute({{code: arguments[0]}}).done.then(each => each.content)", check)
    assert reply["status"] == "ok", reply


def test_the_saved_page_and_its_png(view, blobs, tmp_path):
    widget = TSNEWidget(blobs[0], color=blobs[1], max_iter=400).wait()
    widget.save_html(tmp_path / "map.html")
    widget.close()
    view.browser.get((tmp_path / "map.html").as_uri())
    view.until("app?.painter.scene")
    view.shows_in_colour()

    def chroma(image):
        pixels = np.asarray(image.convert("RGB"))[: round(ratio * height)]
        return np.ptp(pixels[y, x], axis=1)

    left, top, width, height = view.js(
        "['x', 'y', 'width', 'height'].map(name => app.painter.overlay.getBoundingClientRect()[name])"
    )
    image = view.png()
    image.save(tmp_path / "map.png")
    assert image.width == 2400
    assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    ratio = image.width / width
    x, y = (ratio * (view.spots() - [left, top])).astype(int).T
    assert chroma(image).min() > 40

    view.js("app.painter.figure.classList.add('tsne-muted')")  # as How it works does
    assert_allclose(chroma(view.png()), 0.3 * chroma(image), atol=3)
    view.js("app.painter.figure.classList.remove('tsne-muted')")
    view.lasso_a_cluster()
