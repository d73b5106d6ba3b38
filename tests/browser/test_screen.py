"""Every standard arrangement fits a laptop's screen, and the widget takes other sizes when asked."""

import pytest
from driver import Map
from playwright.sync_api import expect

from tsnewidget.widget.teaching.datasets import DATASETS

#: What JupyterLab shows of a notebook at 1280 × 720, beside its file browser and a scroll bar.
WIDTH, HEIGHT = 833, 599

#: The texts that are cut off at their side, or whose widget ends before they do.
CUT_OFF = """root => {
    const {left, right} = root.getBoundingClientRect();
    return [...root.querySelectorAll("*")].filter(node => {
        const hasText = node.value || [...node.childNodes].some(child => child.data?.trim());
        if (!hasText || !node.checkVisibility() || node.matches("[type=range], svg *")) return false;
        const box = node.getBoundingClientRect();
        return node.scrollWidth > node.clientWidth + 1 || box.left < left || box.right > right;
    }).map(node => node.outerHTML);
}"""


def assert_together(root, *parts):
    """The widget fits, and shows a fair map and the whole of each of these."""
    for part in parts:
        part.wait_for()
    root.evaluate("root => root.scrollIntoView({block: 'center'})")
    assert root.bounding_box()["height"] <= HEIGHT
    for stage in root.locator(".tsne-stage:visible").all():
        assert min(stage.bounding_box()[side] for side in ("width", "height")) >= 220
    for part in (root.locator(".tsne-legend:visible"), *parts):
        expect(part).to_be_in_viewport(ratio=0.99)
    assert not root.evaluate(CUT_OFF)


def controls(view):
    return [view.control("Restart"), view.root.locator(".tsne-count"), view.control("Perplexity")]


def height_of(root):
    return root.bounding_box()["height"]


@pytest.fixture
def laptop(notebook):
    size = notebook.page.viewport_size
    notebook.page.set_viewport_size({"width": 1280, "height": 720})
    style = notebook.page.add_style_tag(content=f".tsne-host:not(:fullscreen) {{ max-width: {WIDTH}px; }}")
    yield notebook
    style.evaluate("style => style.remove()")
    notebook.page.set_viewport_size(size)


def test_a_narrow_widget_fits_and_its_map_keeps_its_size(laptop):
    view = laptop.show("""
        import pandas as pd
        genes = pd.DataFrame(np.tile(X, 3)).add_prefix("gene ")
        genes["kind"] = [f"T cell {row // 9}" for row in range(300)]
        w = TSNEWidget(genes, "kind", max_iter=100)
        w.wait()""").rests()
    view.js("{ app.root.style.width = '596px' }")
    main = ["Perplexity", "Approximation θ", "Early exaggeration", "Late exaggeration", "Iterations"]
    assert_together(view.root, view.control("Restart"), *map(view.control, main))
    stage = view.root.locator(".tsne-stage").bounding_box()
    for name in ("Density", "Classes", "Points"):
        view.click(name)
        assert view.root.locator(".tsne-stage").bounding_box() == stage
    view.click("All 34")
    assert_together(view.root, view.root.get_by_role("button", name="T cell 0 9"))

    laptop.execute("w.selection = range(100); w.pinned = 5")
    genes = view.root.get_by_role("group", name="Features").get_by_role("button")
    pin = view.control("Pinned point").locator("dd").first
    assert_together(view.root, view.control("Restart"), genes.first, genes.nth(2), pin)
    assert view.root.locator(".tsne-stage").bounding_box()["height"] == stage["height"]
    view.click("Rows")
    divide = view.root.get_by_role("button", name="Divide", exact=True)
    assert_together(view.root, divide, view.control("Rows").get_by_role("button").first)
    laptop.clear()

    view = laptop.show("w = TSNEWidget(dataset='sizes', max_iter=100, explain=True)\nw.wait()").rests()
    view.js("{ app.root.style.width = '596px' }")
    expect(view.root.locator(".tsne-key")).to_contain_text("interactions")
    assert height_of(view.root) <= HEIGHT


def test_every_arrangement_fits_and_can_be_resized(laptop, new_page, map_in, tmp_path):
    view = laptop.show("w = TSNEWidget(X, labels, max_iter=300, method='dual_tree')\nw.wait()").rests()
    key = view.root.locator(".tsne-key")
    assert_together(view.root, *controls(view), view.root.get_by_text("Gradient error"))
    stage = view.surface.bounding_box()
    view.unfold("Optimiser")
    assert_together(view.root, view.control("Restart"), view.control("Longest step"))
    view.unfold("Optimiser")
    view.control("Perplexity").scroll_into_view_if_needed()
    laptop.execute("w.selection = range(100)")
    card = [view.control("Name for the selection"), view.root.locator(".tsne-difference").first]
    assert_together(view.root, view.control("Restart"), *card)
    view.tab("Run")
    assert view.surface.bounding_box() == stage
    laptop.execute("w.explain = True")
    expect(key).to_contain_text("cell pairs")
    assert_together(view.root, *controls(view), key)

    # On a full screen the type is larger, and the pointer still finds its point.
    small = height_of(view.control("Restart"))
    view.click("Full screen")
    view.until("app.painter.camera.width > 900")
    assert view.root.bounding_box() == pytest.approx({"x": 0, "y": 0, "width": 1280, "height": 720}, abs=1)
    assert height_of(view.control("Restart")) > 1.3 * small
    assert not view.root.evaluate(CUT_OFF)
    row = int(view.spots()[:, 0].argmax())
    view.surface.hover(position=dict(zip("xy", view.spots()[row], strict=True)))
    view.until(f"app.get('pointed') === {row}")
    view.click("Leave the full screen")
    view.until("app.painter.camera.width < 900")

    laptop.execute("w.explain = False; w.height = 400")
    view.until("app.root.offsetHeight == 400")
    handle = Map(view.root)
    handle.surface = view.control("Height")
    handle.drag((100, 3), (100, 30), (100, 53))
    laptop.until("w.height == 450")
    view.control("Height").press("ArrowUp")
    laptop.until("w.height == 430")
    view.tab("Explore")
    view.click("Embed the selection")
    Map(view.root.locator(".tsne")).drawn()
    assert height_of(view.root) == 430
    laptop.execute(f"w.submap.height = 500; w.save_html({str(tmp_path / 'map.html')!r})")
    view.until("app.root.offsetHeight == 500")
    saved = new_page()
    saved.goto((tmp_path / "map.html").as_uri())
    exported = map_in(saved)
    assert height_of(exported.root) == 500
    exported.control("Height").dblclick()
    assert 0 < saved.viewport_size["height"] - height_of(exported.root) <= 16
    laptop.clear()

    wordiest = max(DATASETS, key=lambda name: len(DATASETS[name].lesson))
    view = laptop.show(f"w = TSNEWidget(dataset={wordiest!r}, max_iter=100)\nw.wait()").rests()
    lesson, key = view.root.locator(".tsne-lesson"), view.root.locator(".tsne-key")
    assert_together(view.root, *controls(view), lesson)
    view.click("How it works")
    expect(key).to_contain_text("interactions")
    assert_together(view.root, *controls(view), lesson, key)
    laptop.clear()

    laptop.execute("from tsnewidget import compare")
    cell = laptop.run("c = compare(X, labels, perplexity=[5, 30, 90], max_iter=100)\nc.wait()")
    root, restart = cell.locator(".tsne-comparison"), cell.get_by_label("Restart all")
    assert_together(root, restart, cell.get_by_text("Rank 1").first)
    laptop.execute("c.selection = range(100)")
    assert_together(root, restart, cell.get_by_text("100 of 300 selected"))
    laptop.execute("c.height = 700")
    expect(root).to_have_css("height", "700px")
