"""The widget in real JupyterLab and headless Chromium: frames, latencies, and the papers' two pictures.

    python benchmarks/browser.py [--mnist mnist.npz] [--trial]

Kernel, server and browser share this machine's cores. A latency runs from the input event to the end of the
paint that answers it. `--trial` tries the script on few rows, and leaves the docs alone.
"""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import detachable
import numpy as np
import report
from datasets import CACHE, add_mnist_option, dataset_file, mnist_images
from PIL import Image

from tsnewidget.engine.threads import usable_cores

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))
import driver
import servers

#: What is measured, and the result.
Row = tuple[str, str]

VIEWS = ("Points", "Density", "Classes", "Pictures")

KERNEL = """
import pathlib, threading
from tsnewidget import TSNE

def clocks():
    return np.array([time.time(), time.process_time()])

def watched(X, **keywords):
    "A widget, and in `log` its start and end, the frames given, and the time of each error measurement."
    global log
    log = {"began": clocks(), "frames": [], "measuring": []}
    w = TSNEWidget(X, speed=np.inf, **keywords)
    update, measure = w._transport.update, w._state.source._run.gradient_error

    def logged_update(news):
        if "frame" in news and news["frame"]["iteration"]:
            log["frames"].append(news["frame"]["iteration"])
        update(news)

    def logged_measure():
        began, error = time.perf_counter(), measure()
        log["measuring"].append(time.perf_counter() - began)
        return error

    w._transport.update, w._state.source._run.gradient_error = logged_update, logged_measure
    threading.Thread(target=lambda: (w.wait(), log.update(ended=clocks()), end_sign.touch())).start()
    return w
"""

PAGE = """() => {
    const now = () => (performance.timeOrigin + performance.now()) / 1000;
    window.probe = { now, paints: [], events: {} };
    for (const type of ["keydown", "pointermove", "pointerup"]) {
        const note = event => probe.events[type] = (performance.timeOrigin + event.timeStamp) / 1000;
        addEventListener(type, note, true);
    }
    // The first frames are painted before a script outside the page could find the widget.
    probe.awaitWidget = () => new MutationObserver((_, observer) => {
        const app = document.querySelector(".tsne")?.app;
        if (!app) return;
        observer.disconnect();
        probe.app = app;
        probe.paints = [];
        let plot, last;
        app.watch("scene", () => {
            if (plot) return;
            plot = app.painter.plot;
            plot.onPainted(() => {
                const { scene } = app.painter;
                if (scene != last) probe.paints.push([now(), scene.frame.iteration]);
                last = scene;
            });
            app.painter.redraw();
        });
    }).observe(document.body, { childList: true, subtree: true });
}"""

#: A map this high, without the rows of buttons, for the pictures.
POSTER = """
.tsne {{ width: {side}px !important; max-width: none !important; border: 0 !important; }}
.tsne-stage {{ height: {side}px !important; }}
.tsne-header, .tsne-side, .tsne-timeline, .tsne-notices {{ display: none !important; }}
.tsne-view-options, .tsne-zoom, .tsne-legend-row > :not(.tsne-legend) {{ display: none !important; }}
"""


class Session:
    """One widget at a time in a notebook, with the page's and the kernel's logs."""

    def __init__(self, chromium: detachable.Detachable, address: str, end_sign: Path) -> None:
        self.chromium, self.page, self._end_sign = chromium, chromium.page, end_sign
        self.notebook = driver.Notebook(self.page, address)
        self.page.evaluate(PAGE)
        self.notebook.execute(f"{KERNEL}end_sign = pathlib.Path({str(end_sign)!r})")

    def load(self, file: Path, pictures: str) -> None:
        self.notebook.clear()
        self.notebook.execute(
            f"X, labels = map(np.load({str(file)!r}).get, ['points', 'labels'])\npictures = {pictures}"
        )

    def watch(self, keywords: str = "") -> tuple[dict[str, Any], np.ndarray]:
        """A whole run, with nothing attached to the page.

        Returns the kernel's log, and the time and iteration at which each moving frame was first painted.
        """
        self._end_sign.unlink(missing_ok=True)
        self.page.evaluate("probe.awaitWidget()")
        self.notebook.run(f"time.sleep(0.5)  # to detach\nw = watched(X, color=labels, {keywords})\nw")
        self.chromium.detach()
        deadline = time.perf_counter() + 1800
        while not self._end_sign.exists():
            assert time.perf_counter() < deadline, "The run has failed, or never ends."
            time.sleep(0.25)
        self.page = self.notebook.page = self.chromium.attach()
        self.view = self.notebook.maps()[0]
        self.until("probe.app.get('state').iteration == probe.paints.at(-1)?.[1]")
        paints = np.array(self.page.evaluate("probe.paints"))
        iterations, firsts = np.unique(paints[:, 1], return_index=True)
        return self.notebook.value("log"), paints[firsts[iterations > 0]]

    def remove(self) -> None:
        self.notebook.execute("w.close()")
        self.view.root.wait_for(state="detached")

    def until(self, condition: str, seconds: float = 90) -> Any:
        """It looks rarely, so as to take no time from what is measured."""
        return self.page.wait_for_function(condition, polling=250, timeout=1000 * seconds).json_value()

    def steered(self, label: str, value: float) -> list[float]:
        """Seconds from entering a value to the first two frames that were computed with it."""
        changes = self.notebook.value("len(w._state.source.report.changes)")
        self.view.enter(label, value)
        self.page.wait_for_timeout(600)
        self.notebook.until(f"len(w._state.source.report.changes) > {changes}")
        at = self.notebook.value("max(w._state.source.report.changes)")
        later = f"probe.paints.filter(([, at]) => at > {at})"
        self.until(f"{later}.length > 1")
        return self.page.evaluate(f"{later}.slice(0, 2).map(([time]) => time - probe.events.keydown)")

    def answered(self, event: str, act: Callable[[], None]) -> float:
        """Seconds from an event to the end of the first paint after it."""
        act()
        first = f"probe.paints.find(([time]) => time > probe.events.{event})?.[0]"
        return self.page.wait_for_function(f"{first} - probe.events.{event}").json_value()

    def mouse_to(self, x: float, y: float) -> None:
        box = self.view.surface.bounding_box()
        self.page.mouse.move(box["x"] + x, box["y"] + y)

    def poster(self, side: int, *views: str) -> Image.Image:
        """Pictures of the whole map in these views, side by side."""
        style = self.page.add_style_tag(content=POSTER.format(side=side))
        panels = []
        for name in views:
            self.notebook.execute(f"w.view = {name!r}")
            self.view.until(f"app.get('view') == {name!r} && app.painter.camera.height == {side}")
            self.page.wait_for_timeout(700)  # for pictures to be fetched
            panels.append(Image.open(io.BytesIO(self.view.root.locator(".tsne-main").screenshot())))
        style.evaluate("style => style.remove()")
        sheet = Image.new("RGB", (side * len(views), max(panel.height for panel in panels)), "white")
        for place, panel in enumerate(panels):
            sheet.paste(panel, (side * place, 0))
        return sheet


def milliseconds(seconds: Any) -> str:
    return f"{1000 * np.median(seconds):,.0f} ms"


def rate(times: Any) -> float:
    return (len(times) - 1) / (times[-1] - times[0])


def watching(session: Session) -> Iterator[Row]:
    """Whole runs in turn with `TSNE.fit`. Each figure is the median over the rounds."""
    rounds = []
    for _ in range(5):
        session.notebook.execute("began = clocks(); TSNE().fit(X); fit = clocks() - began")
        log, shown = session.watch()
        session.remove()
        spent = np.subtract(log["ended"], log["began"])
        first, measuring = shown[0, 0] - log["began"][0], sum(log["measuring"]) / spent[0]
        rounds.append([first, rate(shown[:, 0]), measuring, *(spent / session.notebook.value("fit") - 1)])
    first, frames, measuring, elapsed, cpu = np.median(rounds, axis=0)
    yield "first moving frame, from the call", report.seconds(first)
    yield "frames shown a second", f"{frames:.1f}"
    yield "kernel's CPU time, watched against `TSNE.fit`", f"{100 * cpu:+.0f} %"
    yield "elapsed time, watched against `TSNE.fit`", f"{100 * elapsed:+.0f} %"
    yield "measuring the gradient's error", f"{100 * measuring:.1f} % of the run"


def steering(session: Session, figures: Path) -> Iterator[Row]:
    session.watch("images=pictures, image_size=18")
    session.poster(1200, "images").save(figures / "picture-map.png", optimize=True)
    ended = session.notebook.value("w.iteration")
    session.notebook.execute("w.view, w.max_iter = 'scatter', 10**6")
    session.until(f"probe.paints.at(-1)[1] > {ended + 20}")
    for name, label, values in [
        ("a change of θ shows", "Approximation θ", [0.6, 0.5, 0.3, 0.5, 0.8, 0.5, 0.4, 0.5]),
        ("a change of exaggeration shows", "Late exaggeration", [2, 1, 4, 1, 0.5, 1, 12, 1]),
        ("a lower perplexity shows (30 to 20)", "Perplexity", [20]),
        ("", "Perplexity", [30]),
        ("a doubled perplexity shows (30 to 60)", "Perplexity", [60]),
    ]:
        first, second = np.transpose([session.steered(label, value) for value in values])
        if name:
            yield name, f"{milliseconds(first)}; the next frame by {milliseconds(second.max())}"


def streaming(session: Session) -> Iterator[Row]:
    log, shown = session.watch("images=pictures")
    given, iterations = log["frames"], shown[-1, 1]
    yield f"{iterations:,.0f} iterations, watched", report.seconds(log["ended"][0] - log["began"][0])
    yield "frames shown of those sent", f"{np.isin(given, shown[:, 1]).sum():,} of {len(given):,}"
    pace = (shown[-1, 1] - shown[0, 1]) / (shown[-1, 0] - shown[0, 0])
    result = f"{rate(shown[:, 0]):.1f}, at {pace:.1f} iterations a second"
    yield "frames shown a second", result


def navigating(session: Session) -> Iterator[Row]:
    """By the keys, which do just what the mouse does, in steps of one size."""
    view = session.view

    def pressed(*keys: str) -> list[float]:
        return [session.answered("keydown", lambda key=key: view.surface.press(key)) for key in keys]

    for name in VIEWS:
        view.click(name)
        view.pixels()
        pans = pressed("ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown")
        zooms = pressed("+", "+", "+", "-", "-", "0")
        yield f"pan, zoom: {name}", f"{milliseconds(pans)}, {milliseconds(zooms)}"
    view.click("Points")
    view.pixels()


def pointing(session: Session) -> Iterator[Row]:
    view, page = session.view, session.page
    spots = view.js(
        "[1, 2, 3, 4, 5, 6, 7].map(row => app.painter.camera.toScreen("
        "app.painter.scene.points.x[row], app.painter.scene.points.y[row]))"
    )
    view.js(
        """new MutationObserver(([{ target }]) => {
            if (!target.ariaBusy) requestAnimationFrame(() => setTimeout(() => probe.tip ??= probe.now()));
        }).observe(app.root.querySelector(".tsne-tooltip"), { childList: true })"""
    )
    hovers = []
    for spot in spots:
        page.evaluate("probe.tip = undefined")
        session.mouse_to(*spot)
        hovers.append(session.until("probe.tip - probe.events.pointermove"))
    yield "hover shows the row", milliseconds(hovers)

    session.notebook.execute("heard = []\nw.observe(lambda _: heard.append(time.time()), 'selection')")
    view.click("Lasso")
    size, lassos = np.array(view.js("[app.painter.camera.width, app.painter.camera.height]")), []
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    for count, radius in enumerate([0.1, 0.2, 0.3], 1):
        view.drag(*(size / 2 + radius * size.min() * np.c_[np.cos(turns), np.sin(turns)]))
        page.wait_for_timeout(400)
        session.notebook.until(f"len(heard) == {count}")
        lassos.append(session.notebook.value("heard[-1]") - page.evaluate("probe.events.pointerup"))
    yield "a lasso reaches Python", milliseconds(lassos)


def measure(
    session: Session, mnist: Path | None, sizes: tuple[int, int], figures: Path
) -> Iterator[tuple[str, ...]]:
    def named(rows: int, *parts: Iterator[Row]) -> Iterator[tuple[str, ...]]:
        for part in parts:
            for row in part:
                print(f"{rows:,}", *row, sep="  ", file=sys.stderr)
                yield f"{rows:,}", *row

    small, large = sizes
    files = [dataset_file(f"mnist-{rows}", mnist) for rows in sizes]
    np.save(digits := CACHE / "digits.npy", mnist_images(mnist)[0])

    session.load(files[0], f"np.load({str(digits)!r})[: len(X)]")
    # Compiles the engine, and gives the page its copy of Bokeh.
    session.notebook.execute("TSNE(max_iter=20).fit(X)")
    session.watch("max_iter=20")
    session.remove()
    yield from named(small, watching(session), steering(session, figures))

    # Each shifted copy has its digit's picture, at half the size.
    session.load(files[1], f"np.resize(np.load({str(digits)!r})[:, ::2, ::2], (len(X), 14, 14))")
    yield from named(large, streaming(session))
    session.poster(760, "scatter", "density").save(figures / "scatter-and-density.png", optimize=True)
    yield from named(large, navigating(session), pointing(session))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_mnist_option(parser)
    parser.add_argument("--trial", action="store_true", help="few rows; the pictures go to benchmarks/.cache")
    options = parser.parse_args()
    sizes, figures = ((4000, 10_000), CACHE) if options.trial else ((70_000, 1_120_000), report.FIGURES)
    figures.mkdir(exist_ok=True)

    with (
        tempfile.TemporaryDirectory() as folder,
        servers.jupyter(Path(folder)) as server,
        detachable.chromium(Path(folder, "profile")) as chromium,
    ):
        session = Session(chromium, server.new_notebook("benchmark.ipynb"), Path(folder, "ended"))
        rows = list(measure(session, options.mnist, sizes, figures))
        setting = (
            f"Chromium {chromium.browser.version} without a GPU, on the kernel's {usable_cores()} cores."
        )
    text = f"{report.table(['rows', 'measure', 'result'], rows)}\n\n{setting} Latencies are medians."
    print(text) if options.trial else report.publish("performance.md", "browser", text)


if __name__ == "__main__":
    main()
