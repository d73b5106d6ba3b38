from pathlib import Path

import nbclient
import nbformat
import pytest
from nbformat.v4 import new_code_cell

ROOT = Path(__file__).parents[1]
each_notebook = pytest.mark.parametrize(
    "path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem
)

WIDGET = "application/vnd.jupyter.widget-view+json"
#: Follows a cell tagged "parameters".
SMALLER = {
    "04-the-papers-reproduced": "ROWS = 600",
    "06-a-million-points": "ROWS = 25_000",
    "07-two-optimisers": "ROWS = 600",
}
FIRST = """
import sys

def _stay_offline(event, arguments):
    assert event != "urllib.Request", f"The notebook asked for {arguments[0]}."

sys.addaudithook(_stay_offline)
"""
# A run fails in its own thread, and only `wait` raises that in a cell.
LAST = """
import gc

_widgets = [each for each in gc.get_objects() if issubclass(type(each), TSNEWidget)]
assert [each.wait() for each in _widgets]
"""
#: What must hold at the end. scanpy is slow to import, so this is the only process that does.
CHECKS = {
    "05-your-own-data": """
from matplotlib.colors import to_hex

w.selection = adata.obs_names[:3]
w.label(None).write_to(adata)
adata.write_h5ad("cells.h5ad")
cells, frame = sc.read_h5ad("cells.h5ad"), w.to_frame()
assert cells.uns["tsne"]["params"]["perplexity"] == w.perplexity
assert (cells.obs.cluster[cells.obs.louvain == "1"] == "Monocytes").mean() > 0.9
dots = sc.pl.tsne(cells, color="cluster", na_color="#a8a8a8", show=False).collections[0]
drawn = dict(zip(map(tuple, dots.get_offsets().tolist()), map(to_hex, dots.get_facecolors())))
shown = w._store.values["coloring"]
assert [drawn[x, y] for x, y in zip(frame.x, frame.y)] == [shown["palette"][code] for code in shown["codes"]]

frame = audit.to_frame()
suspects = frame.index[frame.review == "suspect"]
assert len(suspects) < 50 and np.isin(wrong, suspects).sum() >= 27
assert frame.digit[wrong[0]] == digits.target[wrong[0]] != labels[wrong[0]]
assert set(frame.nlargest(5, "distance").index) == set(range(1700, 1705))
"""
}


@each_notebook
def test_runs_offline_without_errors_or_warnings(path, tmp_path):
    notebook, cells = nbformat.read(path, as_version=4), [new_code_cell(FIRST)]
    for cell in notebook.cells:
        cells.append(cell)
        if "parameters" in cell.metadata.get("tags", []):
            cells.append(new_code_cell(SMALLER[path.stem]))
    notebook.cells = [*cells, new_code_cell(CHECKS.get(path.stem, "")), new_code_cell(LAST)]
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks", target_is_directory=True)
    (tmp_path / "notebooks").mkdir()

    nbclient.execute(notebook, cwd=str(tmp_path / "notebooks"), timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    bundles = [output.get("data", {}) for output in outputs]
    # A map in a box has no static picture.
    widgets = [at for at, bundle in enumerate(bundles) if WIDGET in bundle and "Box(" not in str(bundle)]
    assert widgets
    assert all('alt="t-SNE of ' in bundles[index + 1]["text/html"] for index in widgets)  # its static picture
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


@each_notebook
def test_is_stored_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    assert "widgets" not in notebook.metadata
    assert not [cell for cell in notebook.cells if cell.get("outputs") or cell.get("execution_count")]
