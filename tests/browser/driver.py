"""Driving a notebook and its widgets in Chromium. The tests and the benchmarks share it."""

import contextlib
import io
import json
import shutil
import time

import numpy as np
from PIL import Image
from playwright.sync_api import Error, sync_playwright

# The first run on a machine compiles the engine.
PATIENCE = 90

PRELUDE = """
import json, time
import ipywidgets
import numpy as np
from tsnewidget import TSNEWidget

rng = np.random.default_rng(0)
labels = np.repeat(["a", "b", "c"], 100)
X = rng.normal(size=(300, 8)) + 8 * np.repeat(np.eye(3, 8), 100, axis=0)
"""
OVER_THE_MAP = ".tsne-zoom, .tsne-view-options, .tsne-density-key"
PANEL = "jupyterapp.shell.currentWidget"


class Map:
    """One view of a widget, in any page."""

    def __init__(self, root):
        self.root = root
        self.surface = root.locator(".tsne-overlay")

    def js(self, expression):
        """Evaluate an expression in which `app` is this view's App."""
        return self.root.evaluate(f"({{app}}) => {expression}")

    def until(self, expression):
        deadline = time.perf_counter() + PATIENCE
        while not self.js(f"Boolean({expression})"):
            assert time.perf_counter() < deadline, f"Never true: {expression}\n{self.root.inner_text()}"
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

    def tab(self, name):
        self.root.get_by_role("tab", name=name).click()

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
        shot = self.surface.screenshot(style=f"{OVER_THE_MAP} {{ opacity: 0 }}")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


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
        cell = self.add(code)
        self.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell'); }")
        return cell

    def add(self, code):
        index = self.page.evaluate(
            f"""source => {{
                const notebook = {PANEL}.content, index = notebook.widgets.length;
                const cell = {{cell_type: "code", source, metadata: {{trusted: true}}}};
                notebook.model.sharedModel.insertCell(index, cell);
                notebook.activeCellIndex = index;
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
        request = self.page.evaluate_handle(
            f"""code => {{
                const {{kernel}} = {PANEL}.sessionContext.session;
                const future = kernel.requestExecute({{code, store_history: false}});
                let printed = "";
                future.onIOPub = ({{content}}) => {{
                    printed += content.name == "stdout" ? content.text : "";
                }};
                return {{outcome: future.done.then(({{content}}) => [content, printed])}};
            }}""",
            code,
        )
        try:
            reply, printed = request.evaluate("request => request.outcome")
        except Error as error:
            # Chromium can collect the promise that Playwright waits on. The request still has the outcome.
            if "garbage collected" not in error.message:
                raise
            reply, printed = request.evaluate("request => request.outcome")
        request.dispose()
        assert reply["status"] == "ok", "\n".join(reply.get("traceback", [reply["status"]]))
        return printed

    def value(self, expression):
        """The value of a Python expression, through JSON."""
        return json.loads(
            self.execute(f"print(json.dumps({expression}, default=lambda array: array.tolist()))")
        )

    def until(self, expression):
        deadline = time.perf_counter() + PATIENCE
        while not self.value(f"bool({expression})"):
            assert time.perf_counter() < deadline, f"Never true: {expression}"
            self.page.wait_for_timeout(25)

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self._await_kernel()

    def clear(self):
        self.execute(
            "for each in list(ipywidgets.Widget.widgets.values()):\n"
            "    if isinstance(each, TSNEWidget): each.close()\n"
            # Or the next test's map of the same rows would get this one's labels.
            "from tsnewidget.widget.notebook import handover; handover._left.clear()\n" + PRELUDE
        )
        self.page.evaluate(
            f"{PANEL}.content.model.sharedModel.deleteCellRange(0, {PANEL}.content.widgets.length)"
        )


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@contextlib.contextmanager
def watched_page(browser, **options):
    """A page that fails if a script raises or anything is asked of the network."""
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.faults = []
        # Hosts have stray errors of their own; ours come from blobs and files.
        page.on("pageerror", lambda error: "/static/" in _origin(error) or page.faults.append(error.stack))
        page.on("request", lambda asked: _is_local(asked.url) or page.faults.append(f"Fetched {asked.url}"))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        assert not page.faults, page.faults


def _origin(error):
    return next((line for line in (error.stack or "").splitlines() if line.lstrip().startswith("at ")), "")


def _is_local(url):
    return url.startswith(("http://127.0.0.1:", "blob:", "data:", "file:"))
