"""Features when a request is lost or the view goes away, in a narrow pane, and beside a host's keys."""

import numpy as np
from driver import Map
from playwright.sync_api import expect


def lose_next(view, name):
    """The next request of this name fails, as it does when the connection drops."""
    view.js(f"""{{
        const send = Object.getPrototypeOf(app).request.bind(app);
        app.request = async (name, details) => {{
            if (name != "{name}") return send(name, details);
            delete app.request;
            throw new Error("Lost {name}");
        }};
    }}""")
    return view.root.get_by_role("alert").get_by_text(f"Lost {name}")


def test_the_colour_menu_and_the_timeline_outlive_a_lost_request(notebook):
    view = notebook.show("w = TSNEWidget(X, color=labels, max_iter=100).wait()\nw").rests()
    told = lose_next(view, "color_choices")
    view.click("Colour by")
    expect(told).to_be_visible()
    view.control("Column to colour by").fill("column 3")
    view.control("Column to colour by").press("Enter")
    notebook.until("w.color == 'column 3'")
    expect(told).to_be_hidden()

    told = lose_next(view, "timeline")
    view.click("Replay")
    expect(told).to_be_visible()
    notebook.execute("w.replay_megabytes = 32")
    expect(view.control("Timeline")).to_be_enabled()
    told = lose_next(view, "past_frame")
    view.control("Timeline").press("Home")
    expect(told).to_be_visible()
    view.control("Timeline").fill("50")
    view.until("app.get('held_frame')?.iteration == 50")


def test_the_overlay_is_not_that_of_the_map_before_a_restart(notebook):
    view = notebook.show(
        "w = TSNEWidget(X, max_iter=60, explain=True, pinned=0, autostart=False)\n"
        "w.step(30).wait().perplexity = 5\nw.start().wait()"
    )
    before = view.until("app.get('explanation')?.iteration == 60").js("app.get('explanation').repulsion[0]")
    notebook.execute("w.explain = False")
    view.until("!app.get('explain').length")
    notebook.execute("w.restart().wait()")
    view.rests().click("How it works")
    view.until(f"app.get('explanation').repulsion[0] != {before}")


def test_a_view_that_goes_before_it_is_drawn_leaves_nothing_behind(offline):
    view = offline(np.random.default_rng(0).normal(size=(50, 2)))
    left = view.js("""(async () => {
        const [parent, listeners, timers] = [document.createElement("div"), new Set(), []];
        window.setInterval = (tick) => timers.push(tick);
        const [on, off] = [(_, it) => listeners.add(it), (_, it) => listeners.delete(it)];
        const model = {get: () => [], send() {}, on, off};
        const late = new app.constructor(parent, model, AbortSignal.abort());
        late.store.put("figure", app.get("figure"));
        await late.open(await app.get("bokeh"));
        return [parent.children.length, listeners.size, timers.length];
    })()""")
    assert left == [0, 0, 0]


def test_a_comparison_takes_its_own_keys_and_leaves_the_one_that_saves(notebook, server):
    cell = notebook.run(
        "from tsnewidget import compare\n"
        "c = compare(X, color=labels, perplexity=[10, 20], max_iter=20, autostart=False)  # not yet saved\nc"
    )
    classes = cell.get_by_role("group", name="Legend").get_by_role("button")
    expect(cell.get_by_text("iteration 0", exact=True)).to_have_count(2)
    classes.first.press("ArrowRight")
    notebook.page.keyboard.press("Enter")
    expect(classes.nth(1)).to_have_attribute("aria-pressed", "true")
    cell.get_by_role("button", name="Play all").press("Enter")
    notebook.until("c.maps[1].status == 'finished'")

    cell.locator(".tsne-overlay").first.press("Shift+Enter")
    assert Map(cell.locator(".tsne-grid .tsne").first).js("app.get('pinned')") is None
    notebook.page.keyboard.press("Control+s")
    notebook.until(f"'not yet saved' in open({str(server.root / 'shared.ipynb')!r}).read()")
    notebook.execute("c.close()")


def test_nothing_is_cut_off_or_overlaps_in_a_narrow_pane(notebook):
    view = notebook.show(
        "w = TSNEWidget(X, init=X[:, :3], n_components=3, view='density', autostart=False)\n"
        "w.selection = range(100)\nw"
    )
    view.js("app.root.style.width = '320px'")
    view.click("Save")
    view.click("Copy as Python code")
    expect(view.control("Python code")).to_be_visible()
    card, stage = view.control("Ways to save").bounding_box(), view.js("app.stage.getBoundingClientRect()")
    assert card["y"] + card["height"] <= stage["bottom"]
    assert view.js("[...app.root.querySelectorAll('button')].every(it => it.scrollWidth <= it.clientWidth)")
    left, right = (caption.bounding_box() for caption in view.root.locator(".tsne-caption").all())
    assert right["y"] + right["height"] <= left["y"]


def test_bokeh_leaves_no_listener_that_would_keep_a_removed_view(offline, new_page):
    page = new_page()
    page.add_init_script("window.added = []; visualViewport.addEventListener = (type) => added.push(type);")
    assert offline(np.random.default_rng(0).normal(size=(50, 2)), page).js("added") == []
