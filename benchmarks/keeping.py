"""Opening, labelling, saving, loading and plotting a large map.

    python benchmarks/keeping.py [--rows 1000000]

The rows are 50 features in 20 Gaussian clusters, and the map is their first two. The first frame is timed in
JupyterLab and headless Chromium, from running the cell to the drawn map. Only the default size is published.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import report

from tsnewidget.engine.threads import usable_cores

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))
import driver
import servers

ROWS = 1_000_000
DATA = """
import matplotlib.pyplot as plt
rng = np.random.default_rng(0)
labels = rng.integers(20, size={rows})
X = rng.standard_normal(({rows}, 50), np.float32) + 6 * rng.standard_normal((20, 50), np.float32)[labels]
Y, path = X[:, :2].copy(), {path!r}
"""
OPEN = "w = TSNEWidget(X, labels, embedding=Y)"
#: What is measured, and its code.
CALLS = [
    ("`label`, of a tenth of the rows", "w.label('first')"),
    ("`save`", "w.save(path)"),
    ("`label`, once saved", "w.label('second', column='other')"),
    ("`label`, until it is in the file", "w.label('third').wait()"),
    ("`load`, with `X`", "TSNEWidget.load(path, X)"),
    ("`load`, without", "TSNEWidget.load(path)"),
    ("`plot`, saved as PNG", "w.plot().figure.savefig(path + '.png'); plt.close()"),
]


def timed(notebook: driver.Notebook, code: str) -> float:
    notebook.execute(f"w.wait(); began = time.perf_counter(); {code}; took = time.perf_counter() - began")
    return notebook.value("took")


def measure(notebook: driver.Notebook, rows: int, path: Path) -> list[tuple[str, float]]:
    notebook.clear()
    notebook.execute(DATA.format(rows=rows, path=str(path)))
    began = perf_counter()
    view = notebook.show(f"{OPEN}\nw")
    view.js("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
    results = [("`embedding=`, to the first frame", perf_counter() - began)]
    notebook.execute(f"w.selection = range({rows // 10})")
    return results + [(name, timed(notebook, code)) for name, code in CALLS]


def plain_write(path: Path) -> float:
    """The same bytes, with no format."""
    content, began = path.read_bytes(), perf_counter()
    with open(path.with_suffix(".plain"), "wb") as file:
        file.write(content)
        os.fsync(file.fileno())
    return perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=ROWS)
    rows = parser.parse_args().rows
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.jupyter(Path(folder)) as server,
        driver.chromium() as browser,
        driver.watched_page(browser) as page,
    ):
        notebook, path = (
            driver.Notebook(page, server.new_notebook("keeping.ipynb")),
            Path(folder) / "map.tsne",
        )
        measure(notebook, 2000, path.with_name("warm-up.tsne"))
        results = measure(notebook, rows, path)
        megabytes, plain = path.stat().st_size / 1e6, plain_write(path)
    lines = [(name, report.seconds(took)) for name, took in results]
    text = (
        f"{report.table(['', 'time'], lines)}\n\n"
        f"{rows:,} rows of 50 features on {usable_cores()} cores. The file has {megabytes:.0f} MB, "
        f"and a plain write of as many bytes takes {report.seconds(plain)}."
    )
    report.publish("performance.md", "keeping", text) if rows == ROWS else print(text)


if __name__ == "__main__":
    main()
