"""Colab's kernel, with Notebook 6.5 as its front end."""

from pathlib import Path

import numpy as np
import pytest
from driver import PATIENCE, PRELUDE, Map, Notebook, chromium, watched_page
from matplotlib.path import Path as Outline
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from servers import notebook_6

DROP_WHAT_THREADS_SEND = """
import threading
session, dropped = get_ipython().kernel.session, []
def send(*message, send=session.send, **options):
    if threading.current_thread() is threading.main_thread() or message[1] in ("stream", "status"):
        return send(*message, **options)
    dropped.append(None)
session.send = send
"""
MAP = ".tsne:not(.tsne-comparison)"
FRAME = (Path(__file__).parent / "frame.js").read_text("utf-8").rstrip(";\n")


class Notebook6(Notebook):
    def _await_kernel(self):
        self.page.wait_for_function(
            "window.Jupyter?.notebook?.kernel?.is_connected() && Jupyter.WidgetManager?._managers.length"
        )

    def execute(self, code):
        return self._run(code)[1]

    def show(self, code, framed):
        index, _ = self._run(code)
        view = Map(self.page.locator(".cell").nth(index).locator(MAP).first).drawn()
        if not framed:
            return view
        self.page.evaluate(FRAME, index)
        return Map(self.page.frame_locator(f"[name=cell-{index}]").locator(MAP).first).drawn()

    def _run(self, code):
        index, outputs = self.page.evaluate(
            """code => new Promise(done => {
                const cell = Jupyter.notebook.insert_cell_at_bottom("code");
                cell.set_text(code);
                cell.events.on("finished_iopub.Kernel", (_, {msg_id}) => msg_id === cell.last_msg_id
                    && done([Jupyter.notebook.find_cell_index(cell), cell.output_area.outputs]));
                cell.execute();
            })""",
            code,
        )
        assert not [each for each in outputs if each["output_type"] == "error"]
        return index, "".join(each.get("text", "") for each in outputs)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    expect.set_options(timeout=PATIENCE * 1000)
    folder = tmp_path_factory.mktemp("notebook-6")
    with notebook_6(folder) as server, chromium() as browser, watched_page(browser) as page:
        yield Notebook6(page, server.new_notebook("six.ipynb", PRELUDE, host="notebooks"))


@pytest.mark.parametrize("as_colab", [False, True])
def test_the_map_forms_steers_and_selects(notebook, as_colab):
    if as_colab:
        notebook.execute(DROP_WHAT_THREADS_SEND)
    view = notebook.show("w = TSNEWidget(X, color=labels, max_iter=10**9)\nw", framed=as_colab)
    for _ in range(3):
        view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    view.enter("Perplexity", 9)
    view.enter("Iterations", 300)
    view.until("app.get('state').steered").click("Restart")
    view.until("!app.get('state').steered && app.painter.scene.frame.iteration == 300").rests()
    embedding = notebook.value("w.embedding")
    assert notebook.value("w.perplexity") == 9
    assert_allclose(view.points(), embedding, rtol=0, atol=np.ptp(embedding) / 60_000)
    # The notebook saves a picture of the last map, which the live view hides.
    expect(notebook.page.get_by_alt_text("t-SNE of 300 rows at iteration 300")).to_have_count(1 + as_colab)
    expect(view.root.locator("xpath=ancestor::body").locator("[class^=tsne-still]").last).to_be_hidden()

    # These come from threads while the run is at rest.
    view.tab("Explore")
    view.until("app.get('scores')?.iteration == 300")
    view.click("Colour by neighbours kept")
    view.until("app.get('coloring').name == 'neighbours kept'")

    (left, top), (right, bottom) = view.spots()[:100].min(axis=0) - 4, view.spots()[:100].max(axis=0) + 4
    outline = [(left, bottom), (right, bottom), (right, top), (left, top)]
    view.click("Lasso")
    view.drag(*outline)
    inside = np.flatnonzero(Outline(outline).contains_points(view.spots()))
    assert 100 <= len(inside) < 300
    notebook.until(f"w.selection.tolist() == {inside.tolist()}")

    # A second frame needs the code that the first was sent, and a comparison ranks its maps in a thread.
    code = "from tsnewidget import compare\ncompare(X, perplexity=[5, 30], max_iter=100)"
    pane = notebook.show(code, framed=as_colab).rests()
    pane.until("app.get('scores')?.iteration == 100")
    expect(pane.root.locator("xpath=ancestor::*[contains(@class, 'tsne-host')]")).to_contain_text("Rank 1")
    assert not as_colab or notebook.value("len(dropped)") > 5
