"""Records the README's animation, and the manual's picture of the overlay, from the widget in JupyterLab."""

import argparse
import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from datasets import add_mnist_option, dataset_file
from PIL import Image
from report import FIGURES

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))
import driver
import servers

# More pictures where the map moves most: at the start, and while the exaggeration falls.
STEPS = [2] * 6 + [4] * 7 + [10] * 3 + [4] * 20 + [10] * 10
OVERLAY = """
from sklearn.datasets import load_digits
digits = load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
TSNEWidget(digits, color="digit", method="barnes_hut", explain=True, height=720).wait()
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    data = dataset_file("mnist-70000", parser.parse_args().mnist)
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.jupyter(Path(folder)) as server,
        driver.chromium() as browser,
        driver.watched_page(browser, viewport={"width": 1250, "height": 1100}) as page,
    ):
        notebook = driver.Notebook(page, server.new_notebook("animation.ipynb"))
        notebook.execute(f"X, labels = map(np.load({str(data)!r}).get, ['points', 'labels'])")
        view, pictures = notebook.show("w = TSNEWidget(X, color=labels, autostart=False)\nw"), []
        for steps, iteration in zip(STEPS, np.cumsum(STEPS), strict=True):
            notebook.execute(f"w.step({steps}).wait()")
            view.until(f"app.painter.scene.frame.iteration == {iteration}")
            page.wait_for_timeout(300)  # for the camera to catch up
            pictures.append(Image.open(io.BytesIO(view.root.screenshot())).convert("RGB"))

        notebook.clear()
        view = notebook.show(OVERLAY).rests()
        view.root.get_by_text("interactions").wait_for()
        page.wait_for_timeout(1500)  # for the overlay to catch up
        view.root.screenshot(path=FIGURES / "overlay.png")
    first, *rest = pictures
    durations = [110] * len(rest) + [2500]
    first.save(FIGURES / "widget.webp", save_all=True, append_images=rest, duration=durations, quality=70)
