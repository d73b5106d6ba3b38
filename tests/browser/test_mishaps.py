"""What may befall a notebook in front of an audience, in real JupyterLab."""

import io
import json
import re

import nbformat
import numpy as np
from driver import PANEL, PRELUDE, Map, Notebook
from nbconvert import HTMLExporter
from numpy.testing import assert_allclose
from PIL import Image
from playwright.sync_api import expect

from tsnewidget.state.palettes import LABEL_COLORS
from tsnewidget.widget.comm import assets

ENDLESS = "w = TSNEWidget(X, color=labels, max_iter=10**9)\nw"
KERNEL = f"{PANEL}.sessionContext.session.kernel"
MAPS = "[each for each in ipywidgets.Widget.widgets.values() if isinstance(each, TSNEWidget)]"


def shows(view, embedding):
    assert_allclose(view.points(), embedding, rtol=0, atol=np.ptp(embedding) / 60_000)


def shows_three_heaps(picture):
    pixels = np.asarray(Image.open(io.BytesIO(picture.screenshot())).convert("RGB")).astype(int)
    for color in LABEL_COLORS[:3]:
        assert (abs(pixels - list(bytes.fromhex(color[1:]))).max(axis=2) < 20).sum() > 100


def test_running_a_cell_again_lets_go_of_its_map_unless_that_is_held(notebook, map_in):
    cell = notebook.run(ENDLESS)
    map_in(cell)
    notebook.execute("kept = w")
    elsewhere = notebook.show("kept")
    for count in range(3):
        cell.locator(".jp-InputPrompt").click()
        notebook.execute(f"w._number = {count}")
        notebook.command("notebook:run-cell")
        notebook.until("not hasattr(w, '_number')")
    # One that was still coming to rest when its cell ended waits for the next collection.
    notebook.execute("import gc")
    notebook.until(f"(gc.collect(), [each.status != 'paused' for each in {MAPS}])[1] == [False, True]")
    shows(elsewhere.rests("paused"), notebook.value("kept.wait().embedding"))

    notebook.reload()
    held = Map(notebook.page.locator(".jp-Cell").last.locator(".tsne")).rests("paused")
    held.click("Play")
    held.until(f"app.painter.scene.frame.iteration > {held.js('app.painter.scene.frame.iteration')}")


def test_run_all_of_eight_maps_at_once_draws_each_as_it_is_alone(notebook):
    notebook.add("from tsnewidget import TSNE\nmaps = []")
    for perplexity in range(5, 13):
        notebook.add(f"maps += [TSNEWidget(X, perplexity={perplexity}, autostart=False)]\nmaps[-1]")
    notebook.add(
        "for each in maps: each.max_iter = 10**9; each.start()\n"
        "while min(each.iteration for each in maps) < 300: time.sleep(0.01)\n"
        "for each in maps: each.max_iter = each.iteration + 50"
    )
    notebook.command("notebook:run-all-cells")
    expect(notebook.page.locator(".tsne")).to_have_count(8)
    notebook.execute(
        "alone = [TSNE(perplexity=each.perplexity, max_iter=each.wait().iteration) for each in maps]\n"
        "ends = [each.fit_transform(X) for each in alone]"
    )
    assert notebook.value("np.array_equal(ends, [each.embedding for each in maps])")
    for view, embedding in zip(notebook.maps(), notebook.value("ends"), strict=True):
        view.root.scroll_into_view_if_needed()
        shows(view.rests(), embedding)


def test_a_run_outlives_its_view(notebook):
    view = notebook.show(ENDLESS).until("app.painter.scene.frame.iteration > 0")
    notebook.command("notebook:clear-all-cell-outputs")
    view.root.wait_for(state="detached")
    notebook.execute("w.max_iter = end = w.iteration + 300")
    assert notebook.value("[w.wait().status, w.iteration == end]") == ["finished", True]


def test_a_map_in_a_box_is_styled_and_moves_while_its_cell_goes_on(notebook, tmp_path):
    try:
        view = notebook.show(
            "import os\nw = TSNEWidget(X, max_iter=10**9)\nw.figure.title = 'Blobs'\n"
            "display(ipywidgets.HBox([ipywidgets.Button(), w]))\n"
            f"while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.02)"
        )
        view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    finally:
        (tmp_path / "go").touch()
    assert view.js("app.painter.plot.frame.top") > 10
    assert view.js("app.painter.camera.width") > 400


def test_hundreds_of_changes_from_python_end_as_last_asked(notebook):
    view = notebook.show("w = TSNEWidget(X, max_iter=10**6, autostart=False)\nw")
    notebook.execute(
        "w.step().wait()\nsent, send = [], w._send\nw._send = lambda *a, **k: sent.append(send(*a, **k))"
    )
    cell = notebook.run(
        "began = time.perf_counter()\n"
        "for index in range(600):\n"
        "    w.exaggeration = 1 + index / 599\n"
        "    w.step().wait()\n"
        "seconds = time.perf_counter() - began\n"
        "print('Done')"
    )
    expect(cell.locator(".jp-OutputArea")).to_have_text("Done")
    view.until("app.get('exaggeration') == 2 && app.painter.scene.frame.iteration == 601")
    assert notebook.value("len(sent) < 60 + 200 * seconds")  # Jupyter drops what exceeds 1,000 a second


def test_a_dropped_connection_loses_neither_the_map_nor_the_controls(notebook):
    view = notebook.show(ENDLESS).until("app.painter.scene.frame.iteration > 0")
    # The socket swallows all that passes, as a failing network does before the browser notices.
    notebook.page.evaluate(f"() => {{ {KERNEL}._ws.onmessage = () => {{}}; }}")
    view.enter("Perplexity", 5000)
    view.enter("Iterations", 1)
    view.root.get_by_text("Controls are waiting").wait_for()
    notebook.page.evaluate(f"{KERNEL}.reconnect()")
    shows(view.rests(), notebook.value("w.embedding"))
    expect(view.control("Perplexity, value")).to_have_value("30")
    expect(view.root.get_by_text("Controls are waiting")).to_be_hidden()


def test_a_page_that_is_too_busy_for_anywidget_still_hears_its_kernel(server, new_page):
    notebook = Notebook(new_page(), server.new_notebook("busy.ipynb"))
    notebook.show(ENDLESS)
    notebook.execute("w.selection = range(200)\npart = w.embed_selection()\nw.pause()")
    notebook.execute("part.selection = range(100)\nleast = part.embed_selection()\npart.pause()")
    # Each widget's module takes longer than the two seconds that anywidget allows.
    notebook.page.add_init_script("""{
        const wait = "await new Promise(done => setTimeout(done, 2500));";
        window.Blob = class extends Blob {
            constructor(parts, options) {
                super(/hidden widget/.test(parts?.[0]) ? [wait, ...parts] : parts, options);
            }
        };
    }""")
    notebook.reload()
    view = Map(notebook.page.locator(".tsne .tsne .tsne")).drawn()
    view.click("Pause")
    shows(view.rests("paused"), notebook.value("least.wait().embedding"))
    notebook.execute("part.close()")
    expect(notebook.page.locator(".tsne")).to_have_count(1)
    assert all("Failed to initialize model" in fault for fault in notebook.page.faults)
    notebook.page.faults.clear()
    notebook.page.evaluate(f"{PANEL}.sessionContext.shutdown()")


def test_a_view_that_cannot_load_says_to_reload(notebook):
    view = notebook.show("w = TSNEWidget(X, autostart=False)\nw")
    view.js("app.store.put('submap_shown', {reference: 'anywidget:lost', rows: 9, too_large: {}})")
    expect(view.root.get_by_text("could not be loaded. Reload the page")).to_be_visible()
    cell = notebook.run("w._library = 'anywidget:lost'\nw")
    expect(cell.get_by_text("Reload the page, or run the cell again")).to_be_visible()


def test_a_view_keeps_up_where_nothing_from_a_thread_arrives(notebook):
    """Such a host is Colab."""
    view = notebook.show(
        "import threading\n"
        "w = TSNEWidget(X, max_iter=10**9, autostart=False)\n"
        "ours = lambda: threading.current_thread().name.startswith('tsnewidget')\n"
        "w._send = lambda *a, send=w._send, **k: ours() or send(*a, **k)\n"
        "w"
    )
    notebook.execute("w.start()")
    for _ in range(3):
        view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    notebook.execute("w.max_iter = 1")
    shows(view.rests(), notebook.value("w.embedding"))
    notebook.execute(
        "w._transport._handlers['late'] = lambda: w._state.source.submit(lambda run: time.sleep(0.2) or 7)"
    )
    assert view.js("app.request('late')") == 7


def test_a_run_outlives_its_tab_and_ends_with_its_kernel(server, new_page, map_in):
    first = Notebook(new_page(), address := server.new_notebook("tab.ipynb"))
    first.show(ENDLESS).until("app.painter.scene.frame.iteration > 0")
    first.execute("import os\nw.max_iter = end = w.iteration + 5000")
    first.command("docmanager:save")
    first.page.close()

    second = Notebook(new_page(), address)
    shows(map_in(second.page).rests(), second.value("w.embedding"))
    assert second.value("w.iteration == end")

    process = second.value("os.getpid()")
    second.execute("w.max_iter = 10**9")
    view = map_in(second.page).until("app.get('state').status == 'running'")
    second.page.evaluate(f"{PANEL}.sessionContext.restartKernel()")
    second.execute(f"import psutil\nassert not psutil.pid_exists({process})")

    expect(view.root.get_by_text("The kernel is gone")).to_be_visible()
    expect(view.root.locator(".tsne-status")).to_contain_text("Stopped")
    expect(view.root.locator('[aria-label="Perplexity"]')).to_have_attribute("inert", "")
    view.surface.hover(position=dict(zip("xy", view.spots()[150], strict=True)))
    expect(view.root.get_by_role("tooltip")).to_contain_text("b")
    points = view.pixels()
    view.click("Zoom in")
    assert (view.pixels() != points).any()
    view.click("Density")
    expect(view.root.locator(".tsne-density-key")).to_contain_text("points per unit")
    expect(view.root.get_by_role("alert")).to_have_count(0)

    second.execute(PRELUDE)
    cell = second.run("from tsnewidget import compare\ncompare(X, perplexity=[5, 9], max_iter=10**9)")
    panes = [Map(cell.locator(".tsne-grid .tsne").nth(index)).drawn() for index in range(2)]
    second.page.evaluate(f"{PANEL}.sessionContext.shutdown()")
    expect(cell.get_by_text("The kernel is gone").locator("visible=true")).to_have_count(1)
    cell.get_by_role("button", name="Density").click()
    panes[1].until("app.get('view') == 'density' && app.get('state').status == 'stopped'")


def test_after_a_reload_in_mid_run_the_view_goes_on_and_the_saved_picture_follows(notebook, server, map_in):
    notebook.show(ENDLESS).until("app.painter.scene.frame.iteration > 0")
    notebook.reload()
    view = map_in(notebook.page)
    view.until(f"app.painter.scene.frame.iteration > {notebook.value('w.iteration')}")
    view.click("Pause")
    notebook.until("w.status == 'paused'")

    def saves_the_present_map():
        png = notebook.value("base64.b64encode(w.wait()._parts.figures.picture()[0]).decode()")
        notebook.page.wait_for_function(
            "png => [...document.images].some(it => it.src.endsWith(png))", arg=png
        )
        notebook.command("docmanager:save")
        saved = nbformat.read(server.root / "shared.ipynb", 4)
        assert saved.cells[-1].outputs[1].data["image/png"].strip() == png
        return saved

    notebook.execute("import base64\nw.max_iter = 300\nw.restart()")
    saves_the_present_map()
    # Another map under the same caption.
    notebook.execute("w.perplexity = 9\nw.restart()")
    notebook.reload()
    saved = saves_the_present_map()

    # Trusted, and without the widget's state, as JupyterLab saves by default.
    saved.cells[-1].outputs[0].data["application/vnd.jupyter.widget-view+json"]["model_id"] = "gone"
    notebook.page.evaluate(
        f"""outputs => {{
            const {{ model }} = {PANEL}.content.widgets.at(-1);
            model.trusted = true;
            model.outputs.fromJSON(outputs);
        }}""",
        saved.cells[-1].outputs,
    )
    expect(notebook.page.get_by_text("model not found")).to_be_attached()
    expect(notebook.page.get_by_text("model not found")).to_be_hidden()
    shows_three_heaps(notebook.page.get_by_alt_text("t-SNE of 300 rows at iteration 300"))


def test_a_host_whose_outputs_cannot_be_changed_is_told_of_an_old_picture(new_page):
    page = new_page()
    page.clock.install()
    page.set_content(f"""<div class="picture"><img src="data:,old"></div>
        <script type="module">{assets.script()}
        const get = () => ({{name: "picture", data: {{"text/html": '<img src="data:,new">'}}}});
        const model = {{get, on(_, listener) {{ window.changed = listener; }}}};
        modules["share/static-preview.js"].warnOfOldPreview(document.body, model, NEVER);</script>""")
    page.clock.run_for(5000)
    expect(page.get_by_role("status")).to_contain_text("Display the widget again")
    page.evaluate("document.images[0].src = 'data:,new'; changed()")
    page.clock.run_for(5000)
    expect(page.get_by_role("status")).to_have_count(0)


def test_a_saved_notebook_shows_its_last_maps_wherever_it_is_opened(notebook, server, new_page):
    notebook.show("w = TSNEWidget(X, color=labels, max_iter=300)\nw").rests()
    notebook.show("boxed = TSNEWidget(X, color=labels, max_iter=290)\nipywidgets.VBox([boxed])").rests()
    caption = "t-SNE of 300 rows at iteration 300"
    expect(notebook.page.get_by_alt_text(caption)).to_be_attached()
    expect(notebook.page.get_by_alt_text(caption)).to_be_hidden()
    notebook.command("docmanager:save")
    saved = nbformat.read(server.root / "shared.ipynb", 4)

    # With a new kernel, which knows nothing of the widgets.
    (server.root / "with-state.ipynb").write_text(json.dumps(saved))
    page = new_page()
    # JupyterLab looks for a widget's state for two seconds, and misses one that arrives just as they end.
    page.add_init_script("{ const now = Date.now(); Date.now = () => now; }")
    page.goto(server.address("with-state.ipynb"))
    for index, name in enumerate(["w", "boxed"]):
        view = Map(page.locator(".tsne").nth(index))
        view.root.scroll_into_view_if_needed()
        shows(view.rests(), notebook.value(f"{name}.embedding"))
        shows_three_heaps(view.surface)
        expect(view.control("Perplexity")).to_be_hidden()  # it would wait for ever
        expect(page.get_by_alt_text(caption)).to_be_hidden()
    page.evaluate(f"{PANEL}.sessionContext.shutdown().then(() => {PANEL}.dispose())")

    # With no kernel at all, without the state, and untrusted, as the change makes it.
    stateless = saved | {"metadata": {"kernelspec": saved.metadata.kernelspec}}
    (server.root / "without-state.ipynb").write_text(json.dumps(stateless))
    opening = {"path": "without-state.ipynb", "kernelPreference": {"shouldStart": False}}
    page.evaluate("opening => { jupyterapp.commands.execute('docmanager:open', opening); }", opening)
    shows_three_heaps(page.get_by_alt_text(caption))
    page.close()

    # With no scripts, as on GitHub; and with scripts but without the CDN from which nbconvert takes widgets.
    (server.root / "export.html").write_text(HTMLExporter().from_notebook_node(saved)[0], encoding="utf-8")
    for scripts in (False, True):
        page = new_page(java_script_enabled=scripts)
        page.route(re.compile("^https:"), lambda route: route.abort())
        page.goto((server.root / "export.html").as_uri())
        shows_three_heaps(page.get_by_alt_text(caption))
        page.faults.clear()
