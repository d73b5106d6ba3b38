"""Finding clusters, showing links, and reading a selection in the view."""

import numpy as np
from playwright.sync_api import expect

FRAME = "import pandas as pd\nframe = pd.DataFrame(X, columns=list('ABCDEFGH'))\n"


def test_clusters_are_found_listed_and_made_finer(notebook):
    view = notebook.show(FRAME + "w = TSNEWidget(frame, embedding=X[:, :2])\nw").rests()
    lines = view.root.get_by_role("group", name="All classes").get_by_role("button")
    view.tab("Explore")
    expect(view.control("Resolution")).to_be_hidden()
    view.click("Find clusters")
    expect(lines).to_have_count(3)
    expect(lines.first).to_contain_text("high")
    expect(lines.locator(".tsne-stability")).to_have_text(["1.00"] * 3)
    view.enter("Resolution", 5)
    expect(view.root.locator(".tsne-unstable").first).to_be_visible()
    view.click("Undo")
    expect(lines.locator(".tsne-stability")).to_have_text(["1.00"] * 3)


def test_the_card_divides_only_its_selection(notebook):
    view = notebook.show(FRAME + "w = TSNEWidget(frame, embedding=X[:, :2])\nw.selection = range(200)\nw")
    view.rests().click("Divide")
    notebook.until("w.color == 'cluster'")
    assert notebook.value("w.to_frame().cluster.notna().tolist()") == [True] * 200 + [False] * 100


def test_links_cross_a_tear_in_the_widget_and_in_its_page(notebook, new_page, map_in, tmp_path):
    view = notebook.show(
        "at = np.arange(300.0)\nw = TSNEWidget(np.c_[at, at], embedding=np.c_[at, 150 * (at >= 150)])\nw"
    ).rests()

    def ink_in_the_gap(view):
        x, y = view.spots()[[149, 150]].mean(axis=0).astype(int)
        return np.ptp(view.pixels()[y, x - 20 : x + 20])

    assert ink_in_the_gap(view) == 0
    view.tab("Explore")
    view.click("Stretched links")
    assert ink_in_the_gap(view.until("app.get('stretched')")) > 100
    notebook.execute(f"w.save_html({str(tmp_path / 'map.html')!r})")
    (page := new_page()).goto((tmp_path / "map.html").as_uri())
    assert ink_in_the_gap(map_in(page)) > 100


def test_the_card_lists_the_worst_labels_and_holds_added_rows_against_old_ones(notebook):
    view = notebook.show(
        FRAME + "labels[42] = 'c'\nw = TSNEWidget(frame, {'kind': labels}, embedding=X[:, :2])\n"
        "w.add_points(frame[:30].assign(H=frame.H[:30] + 3))\n"
        "w.color, w.selection = 'disagreement (kind)', range(100)\nw"
    ).rests()
    card = view.root.get_by_role("region", name="Selection")
    worst = card.get_by_role("group", name="Rows").locator(".tsne-line").first
    expect(worst).to_contain_text("42")
    expect(worst.locator(".tsne-suggestion")).to_have_text("→ a")
    view.click("Hold")
    expect(card).to_contain_text("Select other rows")
    box = view.surface.bounding_box()
    view.click("Box")
    view.drag((3, 3), (box["width"] - 3, box["height"] - 3))
    expect(card).to_contain_text("300 of 300 selected, and 30 added")
    view.click("Only the added")
    expect(card.locator(".tsne-difference > span").first).to_have_text("H")
    assert notebook.value("w.to_frame().selected.tolist()") == [False] * 300 + [True] * 30
