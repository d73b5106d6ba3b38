"""Records the README's animation from the widget in JupyterLab."""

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
    first, *rest = pictures
    durations = [110] * len(rest) + [2500]
    first.save(FIGURES / "widget.webp", save_all=True, append_images=rest, duration=durations, quality=70)
