"""Replaying, judging and comparing, in real JupyterLab."""

import numpy as np
from driver import Map
from numpy.testing import assert_allclose
from playwright.sync_api import expect

SHOWN = "app.painter.scene.frame.iteration"
SELECTED = "Array.from(app.get('selection_mask') ?? []).flatMap((is, row) => is ? [row] : [])"


def test_the_timeline_scrubs_marks_changes_and_starts_afresh(notebook):
    notebook.execute(
        "w = TSNEWidget(X, color=labels, max_iter=300, n_components=3, view='density', autostart=False)\n"
        "then = w.step(100).wait().embedding\n"
        "w.perplexity = 12"
    )
    view = notebook.show("w.start().wait()").rests()
    timeline = view.control("Timeline")
    expect(timeline).to_be_hidden()
    view.click("Replay")
    expect(view.root.locator(".tsne-timeline")).to_contain_text("of 64 MB")
    end = view.pixels()
    view.click("Iteration 100: perplexity 30 → 12")
    view.until(f"{SHOWN} == 100")
    then = np.array(notebook.value("then"))
    assert_allclose(view.js("app.painter.scene.frame.high"), then.max(axis=0))
    assert (view.pixels() != end).any()

    view.click("Save")
    view.click("Copy as Python code")
    expect(view.control("Python code")).to_be_visible()
    notebook.execute(view.control("Python code").input_value())
    assert notebook.value("np.array_equal(Y, then)")

    timeline.press("ArrowLeft")
    view.until(f"{SHOWN} >= 90 && {SHOWN} < 100")
    timeline.press("Home")
    view.until(f"{SHOWN} == 0")
    view.click("Back to now")
    view.until(f"{SHOWN} == 300")

    timeline.fill("260")
    view.until(f"{SHOWN} == 260")
    view.js("{ app.played = new Set(); app.watch('held_frame', frame => app.played.add(frame?.iteration)) }")
    view.click("Play the replay")
    view.until(f"{SHOWN} == 300")
    assert view.js("[270, 280, 290].every(iteration => app.played.has(iteration))")

    timeline.press("Home")
    notebook.execute("w.max_iter = 50\nw.restart()")
    view.until(f"{SHOWN} == 50")
    expect(view.root.locator(".tsne-marks button")).to_have_count(0)


def test_the_scores_and_their_colouring_follow_the_map(notebook):
    view = notebook.show("w = TSNEWidget(X, color=labels, autostart=False)\nw.step(3).wait()")
    assert view.js("app.get('scores')") is None
    view.tab("Explore")
    scores = view.root.locator(".tsne-scores")
    view.click("Colour by neighbours kept")
    for steps in (1, 400):
        notebook.execute(f"q = w.step({steps}).wait().quality()")
        kept, structure, by_row = notebook.value("[q.neighbors_kept, q.global_structure, q.kept_by_row]")
        expect(scores).to_contain_text(f"{100 * kept:.1f} %")
        expect(scores).to_contain_text(f"{structure:.3f}")
        top = "(app.get('coloring').palette.length - 2)"
        view.until(
            f"{by_row}.every((share, row) => Math.abs(app.get('coloring').codes[row] / {top} - share) < 0.01)"
        )
    view.click("Colour by neighbours kept")
    view.until("app.get('coloring').labels?.join() == 'a,b,c'")


def linked(scope):
    """Check that hover, the lasso, the legend and the view reach every map; the lasso takes cluster b."""
    maps = [Map(root).drawn() for root in scope.locator(".tsne-grid .tsne").all()]
    first, second, third = maps
    spots = second.spots()
    second.surface.hover(position=dict(zip("xy", spots[150], strict=True)))
    row = second.until("app.get('pointed') !== null").js("app.get('pointed')")
    assert 100 <= row < 200
    first.until(f"app.get('hovered') === {row}")
    expect(scope.get_by_role("tooltip")).to_have_count(1)

    (left, top), (right, bottom) = spots[100:200].min(axis=0) - 3, spots[100:200].max(axis=0) + 3
    second.click("Lasso")
    second.drag((left, top), (right, top), (right, bottom), (left, bottom))
    for view in maps:
        assert view.until("app.get('selection_mask')").js(SELECTED) == list(range(100, 200))
    expect(scope.get_by_role("region", name="Selection")).to_have_count(1)
    scope.get_by_role("button", name="Dim the rest").click()
    third.until("!app.get('dimming')")

    scope.get_by_role("group", name="Legend").get_by_role("button", name="c").click()
    third.until("app.get('isolated_mask')?.indexOf(1) == 200")
    scope.get_by_role("button", name="Density").click()
    third.until("app.get('view') == 'density'")


def test_maps_run_side_by_side_ranked_and_linked_also_in_their_page(notebook, new_page, tmp_path):
    cell = notebook.run(
        "from tsnewidget import compare\n"
        "c = compare(X, color=labels, perplexity=[60, 20, 90], max_iter=400, autostart=False)\nc"
    )
    expect(cell.get_by_text("iteration 0", exact=True)).to_have_count(3)
    cell.get_by_role("button", name="Play all").click()
    cell.get_by_text("Rank 1").wait_for()
    notebook.execute(f"c.wait().save_html({str(tmp_path / 'maps.html')!r})")
    page = new_page()
    page.goto((tmp_path / "maps.html").as_uri())
    standings = notebook.value(
        "[[s.parameters['perplexity'], s.rank, s.neighbors_kept] for s in c.ranking()]"
    )
    for scope in (cell, page):
        for perplexity, rank, kept in standings:
            pane = scope.get_by_role("group", name=f"perplexity = {perplexity}")
            assert pane.locator(".tsne-title b").evaluate("title => title.scrollWidth <= title.clientWidth")
            expect(pane).to_contain_text(f"Rank {rank}")
            expect(pane).to_contain_text(f"{100 * kept:.1f} %")
        linked(scope)
    notebook.until("list(c.maps[2].selection) == list(range(100, 200))")

    cost = cell.locator(".tsne-cost").first
    expect(cost).to_be_hidden()
    notebook.execute("c.close()")
    expect(cell.locator(".tsne")).to_have_count(0)

    cell = notebook.run("c = compare(X, optimizer=['multiscale', 'classic'])\nc.wait()")
    expect(cell.get_by_text("Rank 1")).to_be_visible()
    ends = notebook.value("[[each.kl_divergence, each.iteration] for each in c.maps]")
    expect(cell.locator(".tsne-cost:visible")).to_have_text(
        [f"KL {kl:.3f} after {n:,} iterations" for kl, n in ends]
    )


def test_a_sequence_glides_from_step_to_step_also_in_a_page(notebook, new_page, map_in, tmp_path):
    view = notebook.show(
        "from tsnewidget import compare\n"
        "w = compare({f'<b>{at}': X + at * rng.normal(size=X.shape) for at in range(3)}, sequence=True)\nw"
    )
    notebook.execute(f"w.wait().selection = range(50)\nw.save_html({str(tmp_path / 'steps.html')!r})")
    maps, kept = notebook.value("[list(w.embeddings.values()), w.kept['<b>1']]")
    (page := new_page()).goto((tmp_path / "steps.html").as_uri())

    def stands_on(view, step):
        view.until(f"app.get('sequence').shown == {step} && app.painter.scene.frame == app.get('frame')")
        expect(view.root.locator(".tsne-step b")).to_have_text(f"<b>{step}")
        assert np.allclose(view.points(), maps[step], atol=np.ptp(maps[step]) / 30_000)

    for each in view, map_in(page):
        stands_on(each, 2)
        each.js("app.watch('held_frame', frame => { app.hasGlided ||= Boolean(frame) })")
        each.js("app.hasGlided = false")
        each.control("Step").fill("1")
        stands_on(each, 1)
        assert np.allclose(each.js("[...app.get('coloring').cells.numbers]"), kept)
        assert each.js("[app.hasGlided, app.get('selection_mask').filter(Boolean).length]") == [True, 50]
        each.click("Play the steps")
        stands_on(each, 2)
        expect(each.control("Play the steps")).to_be_visible()
