"""One JupyterLab, one Chromium and one kernel serve every browser test; each test gets an empty notebook."""

import contextlib
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

# The first run on a machine compiles the engine.
PATIENCE = 40
expect.set_options(timeout=PATIENCE * 1000)

SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},
}
PRELUDE = """
import json, time
import ipywidgets
import numpy as np
from tsnewidget import TSNEWidget

rng = np.random.default_rng(0)
labels = np.repeat(["a", "b", "c"], 100)
X = rng.normal(size=(300, 8)) + 8 * np.repeat(np.eye(3, 8), 100, axis=0)
"""
PANEL = "jupyterapp.shell.currentWidget"


class Server:
    def __init__(self, root, url, token):
        self.root, self._url, self._token = root, url, token

    def address(self, notebook):
        return f"{self._url}doc/tree/{notebook}?token={self._token}"

    def new_notebook(self, name):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        content = {"cells": [], "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
        (self.root / name).write_text(json.dumps(content))
        return self.address(name)


class Map:
    """One view of a widget, in any page."""

    def __init__(self, root):
        self.root = root
        self.surface = root.locator(".tsne-overlay")

    def js(self, expression):
        """Evaluate an expression in which `app` is this view's App."""
        return self.root.evaluate(f"({{app}}) => {expression}")

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.js(f"Boolean({expression})"):
            assert time.monotonic() < deadline, f"Never true: {expression}\n{self.root.inner_text()}"
            self.root.page.wait_for_timeout(25)
        return self

    def drawn(self):
        return self.until("app.painter.scene")

    def rests(self, status="finished"):
        """Wait until the run has this status and its last map is the one drawn."""
        state = "app.get('state')"
        return self.until(
            f"{state}.status == '{status}' && app.painter.scene?.frame.iteration == {state}.iteration"
        )

    def control(self, name):
        return self.root.get_by_label(name, exact=True)

    def click(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def unfold(self, panel):
        self.root.locator("summary", has_text=panel).click()

    def enter(self, label, value):
        """Type in the box beside a slider."""
        self.control(f"{label}, value").fill(str(value))
        self.control(f"{label}, value").press("Enter")

    def points(self):
        """The drawn points in the map's units, (rows, 2)."""
        return np.transpose(self.js("['x', 'y'].map(axis => Array.from(app.painter.scene.points[axis]))"))

    def spots(self):
        """The drawn points in CSS pixels from the map's top left corner, (rows, 2)."""
        left, top, scale = self.js("['left', 'top', 'scale'].map(name => app.painter.camera[name])")
        return (self.points() - [left, top]) * [scale, -scale]

    def drag(self, *spots):
        self.surface.scroll_into_view_if_needed()
        box, mouse = self.surface.bounding_box(), self.root.page.mouse
        for index, (x, y) in enumerate(spots):
            mouse.move(box["x"] + x, box["y"] + y)
            if index == 0:
                mouse.down()
        mouse.up()

    def pixels(self):
        """A screenshot of the map, (height, width, 3)."""
        self.js("new Promise(painted => setTimeout(() => requestAnimationFrame(painted), 60))")
        return np.asarray(Image.open(io.BytesIO(self.surface.screenshot())).convert("RGB")).astype(int)


class Notebook:
    """A notebook open in JupyterLab. Its kernel has run PRELUDE."""

    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        self._await_kernel()
        self.execute(PRELUDE)

    def _await_kernel(self):
        self.page.wait_for_function(
            f"window.jupyterapp && {PANEL}?.sessionContext?.session?.kernel?.connectionStatus == 'connected'"
        )

    def command(self, name, **arguments):
        self.page.evaluate("async call => { await jupyterapp.commands.execute(...call); }", [name, arguments])

    def run(self, code):
        """Add a cell and start it, without waiting for its end. Returns the cell."""
        index = self.page.evaluate(
            f"""source => {{
                const notebook = {PANEL}.content, index = notebook.widgets.length;
                const cell = {{cell_type: "code", source, metadata: {{trusted: true}}}};
                notebook.model.sharedModel.insertCell(index, cell);
                notebook.activeCellIndex = index;
                jupyterapp.commands.execute("notebook:run-cell");
                return index;
            }}""",
            code,
        )
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def show(self, code):
        """Run a cell that displays a widget, and return its first view once that is drawn."""
        cell = self.run(code)
        outcome = cell.locator(
            ".tsne, [data-mime-type='application/vnd.jupyter.stderr']:has-text('Traceback')"
        ).first
        assert "Traceback" not in outcome.inner_text(), outcome.inner_text()
        return Map(cell.locator(".tsne").first).drawn()

    def maps(self):
        return [Map(root) for root in self.page.locator(".tsne").all()]

    def execute(self, code):
        """Run code in the kernel, outside any cell, and return what it prints."""
        reply, printed = self.page.evaluate(
            f"""async code => {{
                const {{kernel}} = {PANEL}.sessionContext.session;
                const future = kernel.requestExecute({{code, store_history: false}});
                let printed = "";
                future.onIOPub = ({{content}}) => {{
                    printed += content.name == "stdout" ? content.text : "";
                }};
                return [(await future.done).content, printed];
            }}""",
            code,
        )
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", [reply["status"]]))
        return printed

    def value(self, expression):
        """The value of a Python expression, through JSON."""
        return json.loads(
            self.execute(f"print(json.dumps({expression}, default=lambda array: array.tolist()))")
        )

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.value(f"bool({expression})"):
            assert time.monotonic() < deadline, f"Never true: {expression}"
            self.page.wait_for_timeout(25)

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self._await_kernel()

    def clear(self):
        self.execute(
            "for each in list(ipywidgets.widgets.widget._instances.values()):\n"
            "    if isinstance(each, TSNEWidget): each.close()\n" + PRELUDE
        )
        self.page.evaluate(
            f"{PANEL}.content.model.sharedModel.deleteCellRange(0, {PANEL}.content.widgets.length)"
        )


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("notebooks")
    for plugin, settings in SETTINGS.items():
        path = home / "settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    token = secrets.token_hex()
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    options += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    options += ["--ServerApp.tornado_settings={'page_config_data': {'buildAvailable': False}}"]
    with open(home / "log", "w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options, "--port=0"],
            cwd=root,
            env=environment | {"JUPYTER_TOKEN": token},
            stdout=log,
            stderr=log,
        )
    try:
        record, deadline = home / "runtime" / f"jpserver-{process.pid}.json", time.monotonic() + PATIENCE
        while not (record.exists() and record.read_text().endswith("}")):
            assert process.poll() is None, (home / "log").read_text()
            assert time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)
        yield Server(root, json.loads(record.read_text())["url"], token)
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@contextlib.contextmanager
def _page(browser, **options):
    """A page that fails the test if a script raises or anything is asked of the network."""
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.faults = []
        # JupyterLab has stray errors of its own; ours come from blobs and files.
        page.on(
            "pageerror", lambda error: "/static/lab/" in _origin(error) or page.faults.append(error.stack)
        )
        page.on("request", lambda asked: _is_local(asked.url) or page.faults.append(f"Fetched {asked.url}"))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        assert not page.faults


def _origin(error):
    return next((line for line in (error.stack or "").splitlines() if line.lstrip().startswith("at ")), "")


def _is_local(url):
    return url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:"))


@pytest.fixture
def new_page(browser):
    """Makes pages apart from the shared one, with Playwright's options such as device_scale_factor."""
    with contextlib.ExitStack() as pages:
        yield lambda **options: pages.enter_context(_page(browser, **options))


@pytest.fixture
def map_in():
    """Wraps the first widget within a page or a locator, once it is drawn."""
    return lambda scope: Map(scope.locator(".tsne").first).drawn()


@pytest.fixture(scope="package")
def _shared_notebook(browser, server):
    with _page(browser) as page:
        yield Notebook(page, server.new_notebook("shared.ipynb"))


@pytest.fixture
def notebook(_shared_notebook):
    yield _shared_notebook
    _shared_notebook.clear()
    faults, _shared_notebook.page.faults = _shared_notebook.page.faults, []
    assert not faults
