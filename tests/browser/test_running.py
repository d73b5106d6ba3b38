"""Frames arrive and the controls reach the run, in real JupyterLab."""

import re

import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tsnewidget.parameters.declarations import LIVE

ENDLESS = "w = TSNEWidget(X, color=labels, max_iter=10**9)\nw"
PAUSED = "w = TSNEWidget(X, color=labels, autostart=False)\nw"

TOO_LARGE = "Perplexity of 5000 needs more than 5000 rows, but the data has 300. Use 299 or less."


def shows_the_embedding(view, notebook):
    embedding = np.array(notebook.value("w.embedding"))
    assert_allclose(view.points(), embedding, rtol=0, atol=np.ptp(embedding) / 60_000)


def test_the_map_forms_frame_by_frame(notebook):
    view = notebook.show("%load_ext tsnewidget\nw = %tsne X color=labels max_iter=400 autostart=False\nw")
    shows_the_embedding(view, notebook)
    view.js("{ app.drawn = new Set(); app.watch('scene', scene => app.drawn.add(scene.frame.iteration)) }")
    view.click("Play")
    view.rests()
    assert view.js("app.drawn.size") >= 5
    shows_the_embedding(view, notebook)
    assert f"{notebook.value('w.kl_divergence'):.3f}" in view.root.locator(".tsne-curve").inner_text()
    assert view.root.locator(".tsne-curve polyline").evaluate("line => line.points.length") == 40
    assert view.js("window.Bokeh") is None


def test_a_long_search_shows_the_starting_map_and_its_time_left(notebook):
    view = notebook.show("""
import itertools, time
from tsnewidget.engine.neighbors import NeighborSearch
def endless(search, k, progress):
    NeighborSearch.nearest = nearest
    for step in itertools.count():
        progress("neighbours", step / (step + 50))
        time.sleep(0.05)
nearest, NeighborSearch.nearest = NeighborSearch.nearest, endless
w = TSNEWidget(X)
w""")
    expect(view.root.locator(".tsne-status")).to_have_text(re.compile(r"Finding neighbours\d+ s left"))
    assert view.js("app.painter.scene.frame.iteration") == 0
    notebook.execute("w.close()")


def test_step_play_pause_and_restart(notebook):
    view = notebook.show(ENDLESS.replace(")", ", autostart=False)"))
    view.click("Step")
    view.until("app.painter.scene.frame.iteration == 1")
    expect(view.root.locator(".tsne-count")).to_have_text("1 / 1,000,000,000")
    for part in (view.root.locator(".tsne-side"), view.control("Iterations, value")):
        assert part.evaluate("it => it.scrollWidth <= it.clientWidth")
    view.click("Play")
    view.until("app.painter.scene.frame.iteration > 30")
    view.surface.press(" ")
    view.rests("paused")
    notebook.execute("w.wait()")
    shows_the_embedding(view.rests("paused"), notebook)
    notebook.execute("w.max_iter = 20")
    view.click("Zoom in")
    view.click("Restart")
    view.until("app.painter.scene.frame.iteration == 20")
    assert view.js("app.painter.camera.following")

    # Nor does the map shrink out of a zoomed picture on the way back to its start.
    notebook.execute("w.max_iter = 400")
    view.until("app.painter.scene.frame.iteration == 400").click("Zoom in")
    view.click("Replay")
    view.control("Timeline").fill("380")
    assert not view.until("app.painter.scene.frame.iteration == 380").js("app.painter.camera.following")
    view.control("Timeline").press("Home")
    assert np.ptp(view.until("app.painter.scene.frame.iteration == 0").spots(), axis=0).max() > 300


def test_every_control_reaches_the_run_and_follows_python(notebook):
    view = notebook.show(PAUSED.replace("False", "False, optimizer='classic', max_step=5, speed=200"))
    view.unfold("Playback")
    view.unfold("Optimiser")
    sliders = {
        "Perplexity": ("perplexity", 25),
        "Approximation θ": ("theta", 0.45),
        "Early exaggeration": ("early_exaggeration", 10),
        "Late exaggeration": ("exaggeration", 0.8),
        "Iterations": ("max_iter", 800),
        "Early iterations": ("early_exaggeration_iter", 225),
        "Early momentum": ("early_momentum", 0.75),
        "Late momentum": ("momentum", 0.75),
        "Longest step": ("max_step", 4),
        "Iterations a second": ("speed", 100),
    }
    for label in sliders:
        view.control(label).press("ArrowLeft")
    view.enter("Learning rate", "1,234")
    view.enter("Redraw every", 7)
    view.unfold("Model")
    view.enter("Global perplexity", 100)
    view.enter("Tails (dof)", 0.5)
    view.control("Repulsion").select_option("Barnes-Hut")
    view.control("Far cells").select_option("Centre of mass")
    view.control("Descent").select_option("Multiscale")
    view.click("Density")
    chosen = {"optimizer": "multiscale", "method": "barnes_hut", "expansion_order": 0}
    expected = dict(sliders.values()) | chosen | {"learning_rate": 1234, "global_perplexity": 100, "dof": 0.5}
    notebook.until("w.view == 'density'")
    assert notebook.value(f"{{name: getattr(w.wait(), name) for name in {LIVE}}}") == {
        name: expected[name] for name in LIVE
    }
    assert notebook.value("[w.speed, w.redraw_every]") == [100, 7]

    notebook.execute("w.perplexity, w.max_step, w.view = 17.5, np.inf, 'scatter'")
    view.until("app.get('view') == 'scatter' && app.get('max_step') == Infinity")
    assert view.control("Perplexity, value").input_value() == "17.5"
    assert view.control("Longest step, value").input_value() == "any"


def test_a_value_box_reads_what_is_typed_and_says_at_the_box_why_not(notebook):
    view = notebook.show(PAUSED.replace("False", "False, perplexity=100.6000001, learning_rate=50"))
    reason, perplexity = view.root.get_by_role("alert"), view.control("Perplexity, value")
    view.unfold("Optimiser")
    for label, typed, name, value in [
        ("Perplexity", "100.6", "perplexity", 100.6),  # as it was shown
        ("Approximation θ", "0,250", "theta", 0.25),
        ("Late exaggeration", "2,5", "exaggeration", 2.5),
        ("Iterations", "1,500", "max_iter", 1500),
        ("Learning rate", " Auto", "learning_rate", "auto"),
        ("Longest step", "ANY", "max_step", "inf"),
    ]:
        view.enter(label, typed)
        notebook.until(f"str(w.{name}) == '{value}'")

    view.enter("Iterations", "AUTO")
    notebook.until("w.max_iter != 1500")
    expect(view.control("Iterations, value")).to_have_value(str(notebook.value("w.max_iter")))

    perplexity.fill("7")
    perplexity.press("Escape")
    perplexity.blur()
    expect(perplexity).to_have_value("100.6")

    # The second is for Python to refuse, as only it knows the data.
    for typed, why in [("constructor", "“constructor” cannot be used"), (5000, TOO_LARGE)]:
        view.enter("Perplexity", typed)
        expect(reason).to_contain_text(why)
        expect(reason).to_be_in_viewport(ratio=1)
        assert 0 < reason.bounding_box()["y"] - perplexity.bounding_box()["y"] < 60
        expect(perplexity).to_have_value("100.6")
    assert notebook.value("w.perplexity") == 100.6
    notebook.execute("w.perplexity = 20")
    expect(reason).to_be_hidden()


def test_the_curve_the_error_and_the_timeline_tell_what_was_run(notebook):
    view = notebook.show(
        "w = TSNEWidget(X, method='dual_tree', early_exaggeration_iter=100, max_iter=400, autostart=False)\n"
        "w.step(200).wait()"
    ).rests("paused")
    curve, error = view.root.locator(".tsne-curve"), view.root.locator(".tsne-trade-off")

    def spans(shape):
        """From where to where, as shares of the chart's width."""
        box = curve.locator(shape).evaluate("it => [it.getBBox().x, it.getBBox().x + it.getBBox().width]")
        return np.divide(box, 200)

    rough = error.inner_text()
    view.enter("Approximation θ", 0)
    expect(error).to_have_text("Exact forces")
    assert "error" in rough

    view.unfold("Optimiser")
    expect(view.control("Far cells")).to_be_disabled()
    expect(view.root.get_by_text("Exact forces have no far cells")).to_be_visible()
    view.enter("Early iterations", 20)
    view.until("app.get('state').parameters.early_exaggeration_iter == 20")
    x, y = np.transpose(curve.locator("polygon").evaluate("it => [...it.points].map(({x, y}) => [x, y])"))
    depths = np.interp([10, 70, 90, 100, 200], x * 400 / 200, y) / y.max()
    assert 0 == depths[0] < depths[1] < depths[2] < depths[3] == depths[4] == 1
    view.enter("Iterations", 150)
    expect(view.rests().root.locator(".tsne-count")).to_have_text("200 / 200")
    assert_allclose(spans("polyline")[1], 1)

    view.enter("Iterations", 220)
    view.click("Play")
    view.until("app.get('state').iteration == 220").rests()
    view.control("Perplexity").scroll_into_view_if_needed()
    box, mouse = view.control("Perplexity").bounding_box(), notebook.page.mouse
    for share in (0.9, 0.8, 0.7, 0.6):
        reached = view.js("app.get('state').iteration")
        mouse.move(box["x"] + share * box["width"], box["y"] + 8)
        if share == 0.9:
            mouse.down()
        view.until(f"app.get('state').iteration > {reached} + 20")
    mouse.up()
    view.rests().click("Replay")
    mark = view.root.locator(".tsne-marks button")
    expect(mark).to_have_count(2)
    mark.last.hover()
    told = view.root.locator(".tsne-timeline small")
    expect(told).to_contain_text(f"perplexity 30 → {notebook.value('w.perplexity'):g}")
    last = int(re.match(r"Iterations 220 to (\d+)", told.inner_text())[1])
    assert notebook.value("w.iteration") == last + 250


def test_a_failure_shows_as_text(notebook):
    view = notebook.show(PAUSED)
    notebook.execute(
        "def fail(*_): raise MemoryError('<b>No room</b>')\nw._state.source._run.advance = fail\nw.start()"
    )
    assert view.root.get_by_role("alert").inner_text() == "MemoryError: <b>No room</b>"


def test_two_views_agree_after_rapid_changes(notebook):
    notebook.show("w = TSNEWidget(X, speed=np.inf)\nw")
    notebook.show("w")
    first, second = notebook.maps()
    first.control("Late exaggeration").evaluate(
        """async slider => {
            for (let move = 0; move <= 200; move++) {
                slider.value = move % 10;
                slider.dispatchEvent(new Event("input"));
                if (move % 10 == 0) await new Promise(resolve => setTimeout(resolve, 10));
            }
        }"""
    )
    second.enter("Perplexity", 11)
    notebook.until("(w.perplexity, w.exaggeration) == (11, 0.5)")
    end = notebook.value("w.wait().iteration")
    for view in (first, second):
        view.until(f"app.painter.scene.frame.iteration == {end}")
        assert view.js("[app.get('perplexity'), app.get('exaggeration')]") == [11, 0.5]
        shows_the_embedding(view, notebook)


def test_a_busy_kernel_is_announced_and_loses_nothing(notebook, tmp_path):
    view = notebook.show(ENDLESS)
    notebook.run(f"import os\nwhile not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.02)")
    try:
        notice = view.root.get_by_text("Controls are waiting")
        notice.wait_for()
        view.enter("Perplexity", 9)
        view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    finally:
        (tmp_path / "go").touch()
    notice.wait_for(state="hidden")
    notebook.until("w.perplexity == 9")


def test_closing_removes_the_view_and_its_figure(notebook):
    count = """async () => {
        const key = Object.getOwnPropertySymbols(globalThis).find(key => /t.bokeh/.test(key.description));
        return (await globalThis[key]).documents.length;
    }"""
    view = notebook.show(ENDLESS)
    before = notebook.page.evaluate(count)
    notebook.execute("w.close()")
    view.root.wait_for(state="detached")
    assert notebook.page.evaluate(count) == before - 1


def test_other_data_takes_the_place_of_the_first(notebook):
    view = notebook.show(ENDLESS)
    view.unfold("Optimiser")
    view.control("Late momentum").focus()
    notebook.execute(
        "from tsnewidget.parameters.declarations import Parameters\n"
        "w._replace(w._state.read(X[:50], Parameters(max_iter=30), color=np.arange(50) % 2));"
    )
    view.until("app.get('about').rows == 50").rests()
    shows_the_embedding(view, notebook)
    assert len(notebook.maps()) == 1
    assert notebook.page.evaluate("document.activeElement.ariaLabel") == "Late momentum"
    view.enter("Perplexity", 7)
    notebook.until("w.perplexity == 7")
