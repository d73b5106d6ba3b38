"""Notebook 7, Voilà and marimo, and a user with only a keyboard. The other files use JupyterLab."""

import re

import numpy as np
from driver import PRELUDE, Notebook
from playwright.sync_api import expect
from servers import marimo

ENDLESS = "TSNEWidget(X, color=labels, max_iter=10**9)"


def runs_and_obeys(view):
    """Frames arrive, a control reaches the run, and its answer comes back."""
    view.until(f"app.painter.scene.frame.iteration > {view.js('app.painter.scene.frame.iteration')}")
    view.enter("Iterations", 300)
    view.click("Restart")
    view.until("app.painter.scene.frame.iteration == 300").rests()
    heaps = view.points().reshape(3, 100, 2)
    nearest = np.linalg.norm(heaps[:, :, None] - heaps.mean(axis=1), axis=3).argmin(axis=2)
    assert (nearest == np.arange(3)[:, None]).all()
    assert (np.ptp(view.pixels(), axis=2) > 60).sum() > 300  # coloured pixels


def test_notebook_7_in_a_narrow_pane_at_double_density(server, new_page):
    page = new_page(device_scale_factor=2, viewport={"width": 560, "height": 1000})
    notebook = Notebook(page, server.new_notebook("seven.ipynb", host="notebooks"))
    assert page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    view = notebook.show(ENDLESS)
    runs_and_obeys(view)
    assert view.js("app.painter.plot.canvas().width / app.painter.camera.width") == 2
    assert view.js("app.root.scrollWidth <= app.root.clientWidth")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.shutdown()")


def test_voila_in_the_dark(server, new_page, map_in):
    page = new_page()
    page.goto(server.new_notebook("voila.ipynb", PRELUDE, ENDLESS, host="voila/render") + "&theme=dark")
    view = map_in(page)
    runs_and_obeys(view)
    assert view.js("app.get('dark')")
    expect(page.get_by_alt_text("t-SNE of 300 rows")).to_be_hidden()
    page.faults = [fault for fault in page.faults if not re.search("fontawesome|mathjax", fault)]  # Voilà's


def test_marimo_and_a_cell_that_it_runs_again(tmp_path, new_page, map_in):
    prelude = PRELUDE.replace("\n", "\n    ")
    cells = [
        f"def _():{prelude}import gc, marimo as mo\n    from tsnewidget.engine.run import Run\n    return",
        'def _(mo):\n    again, count = mo.ui.button(label="Again"), mo.ui.run_button(label="Count")\n'
        "    mo.hstack([again, count])\n    return again, count",
        f"def _(TSNEWidget, X, again, labels):\n    again.value\n    {ENDLESS}\n    return",
        "def _(Run, count, gc, mo):\n    count.value, gc.collect()\n"
        "    runs = sum(type(each) is Run for each in gc.get_objects())\n"
        "    mo.md(f'Runs: {runs}' + ', counted once' * count.value)\n    return",
    ]
    with marimo(tmp_path, *cells) as address:
        page = new_page()
        page.goto(address)
        for _ in range(3):
            view = map_in(page).until("app.painter.scene.frame.iteration > 0")
            view.js("{ app.old = true; }")
            page.get_by_role("button", name="Again").click()
            view.until("!app.old")
        runs_and_obeys(map_in(page))
        expect(page.get_by_text("Runs: ")).to_be_visible()
        page.get_by_role("button", name="Count").click()
        expect(page.get_by_text("Runs: ")).to_have_text("Runs: 1, counted once")
        page.close()


def test_a_marimo_cell_replaces_its_own_labels_and_no_others(tmp_path, new_page, map_in):
    prelude = PRELUDE.replace("\n", "\n    ")
    cells = [
        f"def _():{prelude}import marimo as mo\n    return",
        'def _(mo):\n    fewer = mo.ui.button(value=100, on_click=lambda n: n // 2, label="Fewer")\n'
        "    fewer\n    return",
        "def _(TSNEWidget, X, fewer):\n    w = TSNEWidget(X, embedding=X[:, :2])\n    w\n    return",
        "def _(fewer, mo, w):\n    w.selection = range(fewer.value)\n"
        "    mo.md(str(w.label('high').to_frame().label.value_counts().to_dict()))\n    return",
    ]
    with marimo(tmp_path, *cells) as address:
        page = new_page()
        page.goto(address)
        view = map_in(page).until("app.get('labelling').columns.length")
        view.js("app.order('select', { bits: new Uint8Array(38).fill(1, 37) })")
        view.js("app.order('label', { name: 'odd' })")
        view.until("app.get('coloring').labels.includes('odd')")
        for rows in 50, 25:
            page.get_by_role("button", name="Fewer").click()
            expect(page.get_by_text(f"{{'high': {rows}, 'odd': 1}}")).to_be_visible()
        page.close()


def test_every_control_has_a_name_and_is_reached_by_the_keyboard(notebook):
    view = notebook.show("w = TSNEWidget(X, color=labels, autostart=False)\nw")
    keyboard = notebook.page.keyboard
    view.root.locator("button:visible").first.focus()
    while view.js("app.root.contains(document.activeElement) && !document.activeElement.dataset.reached"):
        view.js("{ document.activeElement.dataset.reached = true; }")
        if view.js("document.activeElement.matches('details:not([open]) > summary')"):
            keyboard.press("Enter")
        keyboard.press("Tab")
    assert not view.root.locator("details:not([open]):visible").count()
    # The legend is one stop, within which the arrows move.
    controls = view.root.locator(
        ":is(button, input, select, summary, canvas[tabindex]):visible:not(:disabled, [data-code])"
    )
    assert controls.count() > 30
    faults = controls.evaluate_all(
        """controls => controls
            .filter(each => !(each.dataset.reached && (each.ariaLabel || each.innerText || each.labels?.[0])))
            .map(each => each.outerHTML)"""
    )
    assert not faults

    view.control("Step").press("Enter")
    view.control("Perplexity").press("ArrowRight")
    notebook.until("(w.iteration, w.perplexity) == (1, 40)")


def test_in_vs_code_keys_stay_in_the_widget_and_the_theme_is_the_editors(offline):
    """Its page forwards each key that reaches the window, and has Jupyter's light colours in any theme."""
    view = offline(np.random.default_rng(0).normal(size=(50, 2)))
    view.root.page.add_style_tag(
        content=":root { --jp-layout-color0: #fff; --jp-ui-font-color1: #000; "
        "--vscode-editor-background: #1f1f1f; --vscode-editor-foreground: #ccc }"
    )
    view.until("app.get('dark')")
    expect(view.root).to_have_css("background-color", "rgb(31, 31, 31)")
    view.js("addEventListener('keydown', ({key}) => (window.forwarded ??= []).push(key))")
    for target in (view.surface, view.control("Text to find"), view.root):
        for key in ("Delete", "Enter", "Escape", "ArrowDown", "s", "Control+s"):
            target.press(key)
    assert view.js("forwarded") == ["s"] * 3
