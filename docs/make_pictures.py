"""Takes the guide's pictures from the widget in JupyterLab. Run it after a change to the widget's looks."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))
import driver
import servers

FIGURES = Path(__file__).parent / "figures"
DATA = """
import scanpy as sc
from sklearn.datasets import load_digits
from tsnewidget import compare
adata = sc.datasets.pbmc68k_reduced()
digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
"""
#: For each picture: its cell, the tab to open, and a text that shows when all is worked out.
VIEWS = {
    "exploring": (
        'w = TSNEWidget(adata, color="louvain").wait()\nw.selection = adata.obs.louvain == "4"\nw',
        "Explore",
        "CD79A",
    ),
    "clusters": ("w = TSNEWidget(adata, links=True).wait()\nw.cluster()\nw", "Explore", "Neighbours kept"),
    "comparison": ('compare(digits, color="digit", perplexity=[5, 30, 100]).wait()', None, "Explore"),
    "playground": ('TSNEWidget(dataset="rings").wait()', None, "Finished"),
    "overlay": (
        'TSNEWidget(digits, color="digit", method="barnes_hut", explain=True, height=720).wait()',
        None,
        "interactions",
    ),
}
PLOT = """
w = TSNEWidget(adata).wait()
np.ravel(w.plot(["CD3E", "MS4A1", "NKG7"], palette="magma"))[0].figure.savefig("plot.png", dpi=100)
"""

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.jupyter(Path(folder)) as server,
        driver.chromium() as browser,
        driver.watched_page(browser, viewport={"width": 1250, "height": 1100}) as page,
    ):
        notebook = driver.Notebook(page, server.new_notebook("pictures.ipynb"))
        notebook.execute(DATA + PLOT)
        pictures = {"plot": (server.root / "plot.png").read_bytes()}
        for name, (code, tab, text) in VIEWS.items():
            notebook.clear()
            view = driver.Map(notebook.run(code).locator(".tsne").first)
            if tab:
                view.tab(tab)
            view.root.get_by_text(text).locator("visible=true").first.wait_for()
            page.mouse.move(0, 0)
            page.wait_for_timeout(3000)  # for the camera and the layers to catch up
            pictures[name] = view.root.screenshot()
    for name, picture in pictures.items():
        Image.open(io.BytesIO(picture)).convert("RGB").save(FIGURES / f"{name}.webp", quality=90)
