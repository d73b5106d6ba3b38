"""Hover, pin, search, the legend and the selection, by pointer and by keys."""

import numpy as np
import pytest
from driver import Map
from matplotlib.path import Path
from outputs import download, opened
from PIL import Image
from playwright.sync_api import expect

from tsnewidget import TSNEWidget
from tsnewidget.state.palettes import LABEL_COLORS

HOSTILE = "<img src=x onerror='window.ran=1'> $$x$$ </script>"
#: 20 columns and 15 lines of points, so that every one can be pointed at.
GRID = np.c_[np.arange(300) % 20, np.arange(300) // 20].astype(float)
HELD_GRID = "init=np.c_[np.arange(300) % 20, np.arange(300) // 20], autostart=False"


@pytest.fixture
def exported(new_page, tmp_path):
    """Opens a widget that holds a given layout, in a page with no kernel."""

    def open_page(layout, **keywords):
        widget = TSNEWidget(layout, init=layout, n_components=layout.shape[1], autostart=False, **keywords)
        return opened(widget, new_page(), tmp_path)

    return open_page


def point_at(view, row, dx=0):
    x, y = view.spots()[row]
    view.surface.hover(position={"x": x + dx, "y": y})
    return view.root.get_by_role("tooltip")


def drag(view, spots, key=None):
    keyboard = view.root.page.keyboard
    if key:
        keyboard.down(key)
    view.drag(*spots)
    if key:
        keyboard.up(key)


def corners(view, first, last):
    """Of the box that just holds two rows of the grid."""
    spots = view.spots()[[first, last]]
    return spots.min(axis=0) - 5, spots.max(axis=0) + 5


def rows_in(view, mask):
    return view.js(f"[...(app.get('{mask}') ?? [])].flatMap((bit, row) => bit ? [row] : [])")


def bright_rows(view):
    """Those drawn in a colour rather than in grey."""
    view.root.page.mouse.move(0, 0)
    pixels, (x, y) = view.pixels(), view.spots().astype(int).T
    return np.flatnonzero(np.ptp(pixels[y, x], axis=1) > 40).tolist()


def group(view, name):
    return view.root.get_by_role("group", name=name, exact=True)


def test_hover_shows_text_columns_and_picture_without_a_kernel(exported):
    hover = {"text": [f"{HOSTILE} {row}" for row in range(300)], "weight": np.arange(300) / 7}
    hover["day"] = np.datetime64("2020-01-01") + np.arange(300)
    pictures = np.broadcast_to(np.arange(300)[:, None, None] % 256, (300, 8, 8)).astype(np.uint8)
    view = exported(GRID, hover=hover, color=np.arange(300) % 3, images=pictures)
    for row, name in (47, "Points"), (130, "Density"), (200, "Classes"):
        view.click(name)
        tooltip = point_at(view, row, dx=4)
        expect(tooltip).to_have_attribute("data-row", str(row))
        expected = [f"{HOSTILE} {row}", f"{row / 7:.6g}", str(hover["day"][row]), str(row % 3)]
        assert tooltip.locator("dd").all_text_contents() == expected
        assert (
            tooltip.locator("canvas").evaluate("c => c.getContext('2d').getImageData(3, 3, 1, 1).data[0]")
            == row
        )
    view.root.page.mouse.down()
    view.root.page.mouse.up()
    expect(view.control("Pinned point")).to_contain_text(f"{HOSTILE} 200")
    view.surface.hover(position={"x": 1, "y": 1})
    expect(tooltip).to_be_hidden()
    assert view.js("window.ran") is None

    view.click("Pictures")
    view.enter("Picture size", 64)
    row = view.until("app.get('pictured')?.width == 64").js("app.get('pictured').rows[3]")
    expect(point_at(view, row, dx=28)).to_have_attribute("data-row", str(row))


@pytest.mark.parametrize(("axes", "name"), [(2, "density"), (3, "scatter")])
def test_a_lasso_takes_exactly_the_points_inside(exported, axes, name):
    view = exported(np.random.default_rng(0).normal(size=(5000, axes)), view=name)
    if axes == 3:
        view.drag((300, 200), (380, 260))
        view.pixels()
    outline = [(300, 120), (620, 150), (450, 250), (640, 380), (330, 400)]
    view.click("Lasso")
    inside = np.flatnonzero(Path(outline).contains_points(view.spots()))
    view.drag(*outline)
    assert len(inside) > 500
    assert rows_in(view, "selection_mask") == inside.tolist()
    row = int(view.spots()[:, 1].argmin())
    expect(point_at(view, row)).to_have_attribute("data-row", str(row))


def test_search_dims_the_rest_and_selects(exported):
    view = exported(
        GRID, hover={"text": [f"Note (no. {row})" for row in range(300)], "id": 7000 + np.arange(300)}
    )
    view.control("Text to find").fill("E (NO. 28")
    expect(view.control("Search results")).to_contain_text("11 found")
    assert bright_rows(view) == [28, *range(280, 290)]
    view.control("Text to find").press("Enter")
    expect(view.control("Selection")).to_contain_text("11 of 300 selected")
    view.control("Text to find").fill("7005")
    expect(view.control("Search results")).to_contain_text("Note (no. 5)")
    assert bright_rows(view) == [5]
    view.control("Text to find").press("Shift+Enter")
    expect(view.control("Selection")).to_contain_text("12 of 300 selected")


def test_open_cards_follow_new_values_under_an_old_name(notebook):
    view = notebook.show(
        "kinds = lambda *names: {'kind': np.repeat(names, 100)}\n"
        "old = kinds('ant', 'bee', 'cat')\n"
        "w = TSNEWidget(X, color=old, hover=old, pinned=5, autostart=False)\nw.selection = range(100)\nw"
    )
    view.control("Text to find").fill("ant")
    expect(view.control("Search results")).to_contain_text("100 found")
    expect(view.root.locator(".tsne-apart")).to_contain_text("ant")
    notebook.execute("w.color = kinds('dog', 'ant', 'ant')")
    expect(view.control("Search results")).to_contain_text("200 found")
    expect(view.root.locator(".tsne-apart")).to_contain_text("dog")
    expect(view.control("Pinned point")).to_contain_text("dog")
    expect(view.control("Selection")).not_to_contain_text("ant")


def test_an_open_tooltip_follows_colours_labels_and_undo(notebook):
    view = notebook.show(f"w = TSNEWidget(X + 3, {{'kind': labels}}, {HELD_GRID}); w.selection = [0]\nw")
    notebook.execute("w.label('first')")
    expect(view.root.locator(".tsne-labels")).to_be_visible()
    view.pixels()
    tooltip = point_at(view, 150)
    for code, text in [
        ("w.color = {'dose': np.arange(300) / 4}", "Row 150dose37.5"),
        ("w.selection = [150]; w.label('second')", "Row 150labelsecond"),
        ("w.undo_label()", "Row 150dose37.5"),  # the earlier colours come back
    ]:
        notebook.execute(code)
        expect(tooltip).to_have_text(text)


def test_search_asks_the_kernel_for_the_columns_that_hover_leaves_out(notebook):
    view = notebook.show(f"""
        import pandas as pd
        notes = {{f"note {{at}}": [f"<{{at}}, {{row}}>" for row in range(300)] for at in range(12)}}
        TSNEWidget(pd.DataFrame(X).assign(**notes), {HELD_GRID})""")
    view.tab("Explore")
    view.control("Text to find").fill("<11, 7>")
    expect(group(view, "note 11").locator(".tsne-line")).to_have_attribute("data-row", "7")


def test_the_legend_isolates_one_of_500_classes(exported):
    layout = np.c_[np.arange(1000) % 40, np.arange(1000) // 40].astype(float)
    view = exported(layout, color=[f"class {row % 500}" for row in range(1000)])
    assert view.control("Legend").bounding_box()["height"] < 30
    view.click("All 500")
    view.control("Find a class").fill("s 43")
    view.click("class 437 2")
    assert bright_rows(view) == [437, 937]
    view.root.page.keyboard.press("ArrowDown")
    expect(view.root.get_by_role("button", name="class 438")).to_be_focused()
    view.root.get_by_role("button", name="class 43 2", exact=True).click(modifiers=["Shift"])
    assert bright_rows(view) == [43, 437, 543, 937]
    view.click("Box")
    view.drag(*corners(view, 0, 979))
    assert rows_in(view, "selection_mask") == [43, 937]
    view.click("Select")
    assert rows_in(view, "selection_mask") == [43, 437, 543, 937]


def test_a_class_is_named_where_most_of_it_lies(exported):
    heaps = np.repeat([0, 1, 2], [200, 120, 80])
    layout = np.array([[0, 0], [40, 0], [40, 20]])[heaps] + np.random.default_rng(0).normal(size=(400, 2))
    view = exported(layout, color=np.array(["whole", "split", "split"])[heaps])
    before = view.pixels()
    view.click("Names")
    changed = np.argwhere((view.pixels() != before).any(axis=2))[:, ::-1]
    centres = np.array([view.spots()[heaps == heap].mean(axis=0) for heap in range(3)])
    distances = np.linalg.norm(changed[:, None] - centres, axis=2)
    assert distances.min(axis=1).max() < 100  # beside these small heaps, which a name would hide
    assert set(distances.argmin(axis=1)) == {0, 1}


def test_the_selection_goes_both_ways_and_stays_with_its_points(notebook):
    view = notebook.show(f"""
        w, label = TSNEWidget(X, {HELD_GRID}), ipywidgets.Label()
        ipywidgets.dlink((w, "selection"), (label, "value"), lambda rows: f"following {{len(rows)}}")
        display(w, label)""")
    view.click("Box")
    drag(view, corners(view, 0, 22))
    drag(view, corners(view, 118, 119), "Shift")
    drag(view, corners(view, 1, 41), "Alt")
    notebook.until("w.selection.tolist() == [0, 2, 20, 22, 118, 119]")
    expect(notebook.page.get_by_text("following 6")).to_be_visible()
    assert bright_rows(view) == [0, 2, 20, 22, 118, 119]
    view.click("Dim the rest")
    assert len(bright_rows(view)) == 300
    view.surface.press("Escape")
    notebook.until("len(w.selection) == 0")

    notebook.execute("w.selection = range(100, 200); w.speed = 20; w.start()")
    expect(view.control("Selection")).to_contain_text("Nothing with a name sets it apart")
    view.until("app.get('state').status == 'running'")
    drag(view, [(1, 1), (700, 450)], "Shift")
    notebook.until("len(w.selection) > 100 and w.status == 'running'")
    notebook.execute("w.selection = range(100, 200); w.wait()")
    view.rests().until("app.get('selection_mask').indexOf(1) == 100")
    assert bright_rows(view) == list(range(100, 200))


def test_a_pin_marks_the_true_neighbours_and_hover_outlasts_a_busy_kernel(notebook, tmp_path):
    view = notebook.show(f"w = TSNEWidget(X, hover=[f'text {{row}}' for row in range(300)], {HELD_GRID}); w")
    before = view.pixels()
    view.surface.click(position=dict(zip("xy", view.spots()[150], strict=True)))
    nearest = notebook.value("np.argsort(np.linalg.norm(X - X[150], axis=1))[1:11]")
    expect(group(view, "Nearest in the data").locator("span")).to_have_text(
        [f"text {row}" for row in nearest]
    )
    assert notebook.value("w.pinned") == 150
    notebook.page.mouse.move(0, 0)
    after, (x, y) = view.pixels(), view.spots()[nearest].round().astype(int).T
    for across, down in zip(x, y, strict=True):
        ring = np.s_[down - 6 : down + 7, across - 6 : across + 7]
        assert (after[ring] != before[ring]).any(axis=2).sum() > 50
    group(view, "Nearest in the data").get_by_role("button").first.click()
    notebook.until(f"w.pinned == {nearest[0]}")

    notebook.run(f"import os\nwhile not os.path.exists({str(tmp_path / 'done')!r}): time.sleep(0.05)")
    view.until("app.request('ping') && app.get('waiting')")
    expect(point_at(view, 33)).to_contain_text("text 33")
    (tmp_path / "done").touch()


def test_texts_too_large_to_carry_come_from_the_kernel(notebook):
    view = notebook.show(
        f"TSNEWidget(X, hover=[f'text {{row}}. ' + 'x' * 30_000 for row in range(300)], {HELD_GRID})"
    )
    assert view.js("app.get('cells').columns") == []
    expect(point_at(view, 33)).to_contain_text("text 33.")
    view.tab("Explore")
    view.control("Text to find").fill("TEXT 299.")
    expect(view.control("Search results").locator(".tsne-line")).to_contain_text(["text 299."])


def test_a_frame_is_standardised_and_its_selection_embedded(notebook):
    view = notebook.show(f"""
        import pandas as pd
        from tsnewidget import TSNE
        frame = pd.DataFrame(X, columns=list("abcdefgh")).assign(kind=labels, h=X[:, 7] * 1000)
        frame["note"] = [f"{{'walrus' if row >= 200 else 'otter'}} number {{row}}" for row in range(300)]
        frame = frame.rename(columns={{"h": {HOSTILE!r}}})
        w = TSNEWidget(frame, color="kind", max_iter=300, speed=np.inf); w""")
    expect(view.root).to_contain_text("8 features: 'a', 'b'")
    expect(view.root).to_contain_text("Standardised the columns")
    view.click("Undo standardising")
    expect(view.root).to_contain_text(f"The scale of “{HOSTILE}” decides")
    view.click("Standardise")
    view.until("app.get('measured').standardized").rests()
    expect(view.root).not_to_contain_text("The scale of")
    assert notebook.value(
        "np.array_equal(w.embedding, TSNE(standardize=True, max_iter=300).fit_transform(frame))"
    )

    view.click("c")
    view.click("Select")
    expect(group(view, "Words").get_by_role("button").first).to_contain_text("walrus")
    expect(group(view, "Columns")).to_contain_text("c (kind)↑100%0%")
    whole = view.points()
    view.click("Embed the selection")
    inner = Map(view.root.locator(".tsne")).rests()
    assert len(inner.points()) == 100
    assert inner.js("app.get('coloring').palette[app.get('coloring').codes[0]]") == LABEL_COLORS[2]
    row = int(inner.spots()[:, 1].argmin())
    expect(point_at(inner, row)).to_contain_text(f"Row {200 + row}")
    inner.click("Box")
    inner.drag(inner.spots()[row] - 2, inner.spots()[row] + 2)
    notebook.until(f"w.selection.tolist() == [{200 + row}]")
    view.click("← Back")
    notebook.until("w.submap is None")
    assert np.array_equal(view.points(), whole)
    expect(view.control("Selection")).to_contain_text("1 of 300 selected")
    assert view.js("window.ran") is None


def test_an_anndata_is_coloured_by_any_gene_and_mapped_in_any_representation(notebook):
    view = notebook.show(f"""
        import anndata, scipy.sparse
        genes = scipy.sparse.csr_array(([2.5], ([42], [17_000])), (300, 20_000))
        cells = anndata.AnnData(genes, obsm=dict(X_pca=X, X_other=X[:, :3]))
        cells.var_names = [f"Gene{{number}}" for number in range(20_000)]
        w = TSNEWidget(cells, {HELD_GRID}); w""")
    view.click("Colour by")
    expect(view.root.get_by_role("listbox").get_by_role("option")).to_have_count(101)
    view.control("Column to colour by").fill("gene1700")
    expect(view.root.get_by_role("listbox").get_by_role("option")).to_have_count(11)
    notebook.page.keyboard.press("ArrowDown")
    notebook.page.keyboard.press("Enter")
    notebook.until("w.color == 'Gene17000'")
    expect(view.control("Legend")).to_have_text("02.5")
    expect(point_at(view, 42)).to_contain_text("Gene170002.5")
    view.control("Representation").select_option("X_other")
    expect(view.root).to_contain_text("obsm['X_other']: 3 features")
    assert notebook.value("[w.features, w.color]") == ["X_other", "Gene17000"]


def test_hover_shows_values_truly_and_search_finds_them(exported):
    hover = {
        "id": [None, *range(1450000000000608605, 1450000000000608904)],
        "price": 84116.01 + np.arange(300) / 100,
        "tiny": np.random.default_rng(0).normal(size=300) * 1e-9,
        "day": np.datetime64("2021-01-01") + np.arange(300),
    }
    view = exported(GRID, hover=hover, color=hover["day"])
    texts = point_at(view, 1).locator("dd").all_inner_texts()
    assert texts[:4] == ["1450000000000608605", "84116.02", "-1.32105e-10", "2021-01-02"]
    assert view.root.locator(".tsne-color-bar").inner_text().split() == ["2021-01-01", "2021-10-27"]
    for text in [*texts, "Row 1"]:
        view.control("Text to find").fill("")
        view.control("Text to find").fill(text)
        view.until("app.get('found_mask')")
        assert rows_in(view, "found_mask") == [1]


@pytest.mark.parametrize("count", [600, 6000], ids=["marks", "raster"])
def test_identical_rows_are_drawn_larger_and_counted(exported, count):
    view = exported(np.r_[GRID, np.full((count, 2), [26, 7])], color=np.arange(300 + count) >= 300)
    expect(view.root.locator(".tsne-note")).to_contain_text(f"301 of {300 + count:,} rows are distinct")
    on_screen = view.pixels()
    printed = np.asarray(Image.open(download(view, "Save as PNG")).convert("RGB")).astype(int)
    for pixels in (on_screen, printed):
        orange = np.sum(pixels[..., 0] > pixels[..., 2] + 100) * (on_screen.shape[1] / pixels.shape[1]) ** 2
        assert orange == pytest.approx(np.pi * 20**2, rel=0.2)
    view.click("Save")
    expect(point_at(view, 300, dx=-17)).to_contain_text(f"one of {count:,} identical rows")
    expect(point_at(view, 21)).not_to_contain_text("identical")
