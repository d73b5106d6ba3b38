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
    notebook.execute("v.label('yours'); w.label('ours')")
    expect(view.root).to_contain_text("another widget has written to it")
