"""Naming, renaming and undoing in the view, and pointing at an added row."""

import numpy as np
import pytest
from playwright.sync_api import expect


def test_labels_are_made_in_the_view_and_outlast_the_widget(notebook, map_in):
    view = notebook.show("w = TSNEWidget(X + 1, labels, embedding=X[:, :2])\nw").rests()
    page, line, legend = notebook.page, view.root.locator(".tsne-labels"), view.root.locator(".tsne-entry")
    expect(line).to_be_hidden()

    def name(rows, text):
        notebook.execute(f"w.selection = range{rows}")
        view.until(f"app.get('selection_mask')?.indexOf(1) == {rows[0]}")
        view.control("Name for the selection").fill(text)

    name((0, 100), "<b>T</b>")
    view.control("Column for the name").fill("type")
    page.keyboard.press("Enter")
    expect(legend).to_have_text(["<b>T</b>", "missing"])
    expect(line).to_contain_text("“type” are not yet in a file")
    name((100, 150), "B")
    view.click("Label")
    expect(legend).to_have_text(["<b>T</b>", "B", "missing"])

    legend.nth(1).dblclick()
    page.keyboard.type("<b>T</b>\n")
    expect(legend).to_have_text(["<b>T</b>", "missing"])
    view.click("Undo")
    expect(legend).to_have_text(["<b>T</b>", "B", "missing"])

    notebook.command("notebook:run-cell")
    expect(legend).to_have_text(["a", "b", "c"])
    expect(line).to_contain_text("“type” are not yet in a file")
    view = map_in(page)
    view.surface.press("Control+z")
    notebook.until("w.to_frame()['type'].count() == 100")

    notebook.execute("w.add_points(X[[0, 150]] + 2, ['a', 'odd'], {'note': ['one', 'two']})")
    expect(view.root.locator(".tsne-added")).to_have_text("2 addedodd")
    left, top, scale = view.js("['left', 'top', 'scale'].map(name => app.painter.camera[name])")
    x, y = (np.array(notebook.value("w.added_embedding[1]")) - [left, top]) * [scale, -scale]
    view.surface.hover(position={"x": x, "y": y})
    expect(view.root.get_by_role("tooltip")).to_contain_text("Added row 1notetwo")


def test_names_given_while_the_kernel_is_busy_stay_apart(notebook, tmp_path):
    view = notebook.show("w = TSNEWidget(X + 2, embedding=X[:, :2])\nw").rests()
    released, spots, keyboard = tmp_path / "released", view.spots(), notebook.page.keyboard
    notebook.run(f"import os\nwhile not os.path.exists({str(released)!r}): time.sleep(0.02)")
    view.click("Box")
    for name, rows in {"AAA": spots[:100], "BBB": spots[100:200]}.items():
        view.drag(rows.min(axis=0) - 2, rows.max(axis=0) + 2)
        view.control("Name for the selection").click()
        keyboard.type(name)
        keyboard.press("Enter")
    view.drag(spots[200:].min(axis=0) - 2, spots[200:].max(axis=0) + 2)
    view.control("Name for the selection").click()
    keyboard.type("CC")
    released.touch()
    view.until("app.get('coloring')?.labels.length == 2")
    keyboard.type("C\n")
    notebook.until("w.to_frame()['label'].count() == 300")
    assert notebook.value("list(w.to_frame()['label'][::100])") == ["AAA", "BBB", "CCC"]


def test_naming_keeps_the_earlier_colours_and_a_name_is_taken_on_clicking_away(notebook):
    view = notebook.show("w = TSNEWidget(X + 4, {'kind': labels}, embedding=X[:, :2])\nw").rests()

    def colors():
        """Of one row of each kind, as drawn."""
        view.pixels()
        packed = np.uint32(view.js("[0, 100, 200].map(row => app.painter.scene.colors[row])"))
        return packed.view(np.uint8).reshape(3, 4)[:, :3].astype(int)

    before = colors()
    notebook.execute("w.selection = range(100)")
    view.control("Name for the selection").fill("first")
    notebook.page.keyboard.press("Enter")
    view.until("app.get('coloring').name == 'label' && app.get('earlier_colors')")
    np.testing.assert_allclose(colors()[1:], 0.35 * before[1:] + 0.65 * 255, atol=2)

    view.click("first 100")
    view.click("Rename")
    notebook.page.keyboard.type("second")
    view.root.locator(".tsne-note").click()
    expect(view.root.locator(".tsne-entry")).to_have_text(["second", "missing"])
    assert view.js("app.root.contains(document.activeElement)")
    view.root.locator(".tsne-entry").first.dblclick()
    notebook.page.keyboard.type("third\n")
    expect(view.root.locator(".tsne-entry")).to_have_text(["third", "missing"])
    assert view.js("app.root.contains(document.activeElement)")

    for _ in range(3):
        view.click("Undo")
    notebook.until("w.color == 'kind'")
    view.until("app.get('coloring')?.name == 'kind'")
    assert np.array_equal(colors(), before)


def test_the_box_for_a_new_name_is_in_sight_in_a_full_legend(notebook):
    view = notebook.show(
        "TSNEWidget(X + 6, [f'c{row % 30}' for row in range(300)], embedding=X[:, :2])"
    ).rests()
    legend = view.root.locator(".tsne-legend")
    line = legend.bounding_box()
    shown = [entry for entry in legend.locator("button").all() if entry.bounding_box()["y"] < line["y"] + 1]
    shown[-1].press("F2")
    assert view.control("New name of the class").bounding_box()["y"] == pytest.approx(line["y"], abs=2)


def test_added_points_dim_with_their_neighbours(notebook):
    view = notebook.show(
        "w = TSNEWidget(X + 5, labels, embedding=X[:, :2])\n"
        "w.add_points(X[[0, 150]] + 5.1, ['odd', 'odd'])\nw.point_size = 1\nw"
    ).rests()
    left, top, scale = view.js("['left', 'top', 'scale'].map(name => app.painter.camera[name])")
    x, y = ((np.array(notebook.value("w.added_embedding")) - [left, top]) * [scale, -scale]).astype(int).T
    before = view.pixels()[y, x]
    view.click("a")
    after = view.pixels()[y, x]
    assert np.array_equal(after[0], before[0])
    assert np.ptp(after[1]) < 10 < np.ptp(before[1])
    assert after[1].min() > 180
