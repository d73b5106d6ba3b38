"""Working in a saved page: its colour menu, CSV, timeline and slider."""

import csv
import time

import numpy as np
import pandas as pd
from driver import Map
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from tsnewidget import TSNEWidget, compare

SHOWN = "app.painter.scene.frame.iteration"
#: What a spreadsheet would run or convert, and what it leaves alone.
MISREAD = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "007", "2E5", "SEPT2", "5-10", "1" * 18]
MISREAD += ["1:1", "1-2-3", "2-Sep", "5%", "$5", "(3)", "1,000", "1/2", "3 pm", "June 2020", "'tis"]
PLAIN = ['a "b",\nc', "é 猫", "-1", "12", "2024-01-31", "<b>", "CD4", "10x", "E12", "A1", "May", "5 mg"]


def color_by(scope, name):
    scope.get_by_role("button", name="Colour by").click()
    scope.get_by_role("option", name=name, exact=True).click()


def test_a_reader_colours_replays_and_downloads(new_page, map_in, blobs, tmp_path):
    texts = np.resize(MISREAD + PLAIN, 300)
    dose = np.r_[np.nan, -np.arange(299) / 4]
    frame = pd.DataFrame(blobs[0]).assign(kind=np.array(list("abc"))[blobs[1]], x=dose, **{"=note": texts})
    widget = TSNEWidget(frame, features=range(8), color="kind", view="class_density", max_iter=100).wait()
    widget.add_points(frame[1:2])
    widget.save_html(tmp_path / "map.html", columns=["x", "=note"], replay=True)
    widget.close()
    page = new_page(offline=True)
    page.goto((tmp_path / "map.html").as_uri())
    view = map_in(page)

    view.click("Colour by")
    assert page.get_by_role("listbox").get_by_role("option").all_inner_texts() == [
        "No colour",
        "kind",
        "x",
        "=note",
    ]
    view.control("Column to colour by").fill("X")
    view.control("Column to colour by").press("Enter")
    view.until("app.get('coloring').name == 'x' && app.get('view') == 'scatter'")
    expect(view.root.locator(".tsne-legend")).to_contain_text("-74.5")
    assert view.js("app.get('added')[0].colors.codes[0] == app.get('coloring').codes[1]")

    view.control("Timeline").fill("50")
    view.until(f"{SHOWN} == 50")
    view.click("Play the replay")
    view.until(f"{SHOWN} == 100")

    color_by(page, "kind")
    view.click("a")
    view.click("Select")
    with page.expect_download() as started:
        view.click("Download as CSV")
    with started.value.path().open(encoding="utf-8-sig", newline="") as file:
        head, *lines = csv.reader(file)
    assert head == ["row", "x", "y", "kind", "x_input", "'=note"]
    rows, x, y, kinds, doses, notes = zip(*lines, strict=True)
    chosen = np.flatnonzero(blobs[1] == 0)
    assert (list(map(int, rows)), set(kinds)) == (list(chosen), {"a"})
    assert_allclose(np.float32([x, y]).T, widget.embedding[chosen], atol=np.ptp(widget.embedding) / 60_000)
    assert_allclose([float(each or "nan") for each in doses], dose[chosen])
    assert list(notes) == ["'" * (text in MISREAD) + text for text in texts[chosen]]
    assert set(texts[chosen]) == set(texts)
    read = pd.read_csv(started.value.path()).replace("^'", "", regex=True)
    assert list(read.iloc[:, -1]) == list(texts[chosen])


def test_a_hand_out_is_one_map_with_a_slider_for_each_parameter(new_page, tmp_path):
    lists = {"perplexity": [5, 20, 75], "exaggeration": [1, 2]}
    comparison = compare(dataset="rings", n_points=80, max_iter=40, **lists).wait()
    comparison.save_html(tmp_path / "maps.html", columns="neighbours kept", replay=True, slider=True)
    wanted = comparison.maps[3]
    layout, kept = wanted.embedding, wanted.quality().kept_by_row
    comparison.close()
    page = new_page(offline=True)
    page.goto((tmp_path / "maps.html").as_uri())
    expect(page.get_by_text("Each ring passes through the other.")).to_be_visible()
    for root in [page.locator(".tsne-twin"), *page.locator(".tsne-grid .tsne").all()]:
        Map(root).drawn()

    view = Map(page.locator(".tsne-grid .tsne:visible"))
    assert page.locator(".tsne-title b:visible").inner_text() == "perplexity = 20\nexaggeration = 1"
    page.get_by_label("exaggeration", exact=True).press("ArrowRight")
    assert page.locator(".tsne-title b:visible").inner_text() == "perplexity = 20\nexaggeration = 2"
    assert_allclose(view.points(), layout, atol=np.ptp(layout) / 60_000)
    color_by(page, "neighbours kept")
    assert_allclose(view.js("Array.from(app.get('coloring').cells.numbers)"), kept, atol=1e-6)

    view.control("Timeline").fill("20")
    page.get_by_label("perplexity", exact=True).fill("0")
    view.until(f"{SHOWN} == 20")

    page.clock.install()
    page.clock.pause_at(2 * time.time())
    view.click("Play the replay")
    page.get_by_label("perplexity", exact=True).fill("2")
    view.click("Stop the replay")
    expect(page.get_by_label("Play the replay")).to_have_count(6)
