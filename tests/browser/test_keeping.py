"""A given map, the menu of an AnnData's maps, and a saved map's viewer."""

from playwright.sync_api import expect

CELLS = """
import anndata, pandas as pd
obs = pd.DataFrame({"kind": pd.Categorical(labels)}, [f"cell {row}" for row in range(300)])
cells = anndata.AnnData(X, obs, obsm={"X_pca": X[:, :5].copy(), "X_umap": X[:, :2].copy()})
w = TSNEWidget(cells, "kind", embedding="X_umap", max_iter=30)
w
"""


def test_a_given_map_is_played_shown_again_saved_and_viewed(notebook, tmp_path):
    view = notebook.show(CELLS).rests()
    expect(view.root.locator(".tsne-status")).to_contain_text("As given")
    expect(view.control("Representation")).to_have_value("X_umap")
    view.click("Play")
    view.until("app.get('state').iteration == 30").rests()
    expect(view.control("Representation")).to_have_value("X_pca")
    view.control("Representation").select_option("X_umap")
    expect(view.root.locator(".tsne-status")).to_contain_text("As given")
    assert notebook.value("np.array_equal(w.embedding, np.float32(X[:, :2]))")

    path = repr(str(tmp_path / "map.tsne"))
    notebook.execute(f"w.selection, w.pinned = range(50), 3; w.save({path}); w.label('mine')")
    viewer = notebook.show(f"v = TSNEWidget.load({path})\nv")
    for words in "50 of 300 selected", "mine", "are saved", "cell 3":
        expect(viewer.root).to_contain_text(words)
    for name in "Play", "Embed the selection":
        expect(viewer.root.get_by_role("button", name=name, exact=True)).to_have_count(0)
    notebook.execute("v.label('yours')")
    expect(view.root).to_contain_text("yours")
    notebook.execute(f"import os; os.remove({path})")
    notebook.page.mouse.move(0, 0)
    view.surface.hover()
    expect(view.root).to_contain_text("The labels are not in")


def test_earlier_labels_are_offered_to_rows_of_the_same_names(notebook, map_in):
    notebook.execute("import itertools, pandas as pd; plates = itertools.count(11)")
    plate = "pd.DataFrame(X * next(plates), [f'well {row}' for row in range(300)])"
    notebook.show(f"w = TSNEWidget({plate}, embedding=X[:, :2])\nw").rests()
    notebook.execute("w.selection = range(50); w.label('mine')")
    notebook.command("notebook:run-cell")
    expect(notebook.page.locator(".tsne-labels")).to_contain_text("An earlier map has labels in “label”")
    assert notebook.value("'label' not in w.to_frame()")
    map_in(notebook.page).click("Take them")
    expect(notebook.page.locator(".tsne-entry").first).to_contain_text("mine")
    expect(notebook.page.get_by_role("button", name="Take them")).to_be_hidden()
