"""The default map of many kinds of data, beside the last release's: a table, and a picture of each map."""

import argparse

import numpy as np
from contestant import OURS, RELEASED
from datasets import add_mnist_option, dataset_file, load
from matplotlib.figure import Figure
from report import FIGURES, publish, table
from timing import compete
from yardstick import score, split_classes

from tsnewidget.engine.threads import usable_cores

KINDS = {
    "pixels-500": "digits' pixels",
    "pixels-20000": "digits' pixels",
    "replicates-5000": "replicates",
    "glosses-20000": "sentence embeddings",
    "words-10000": "TF-IDF",
    "counts-15000": "counts on a tree",
    "rings-3000": "closed curves",
    "roll-10000": "a rolled sheet",
    "sphere-5000": "a sphere",
    "noise-20000": "uniform noise",
    "outliers-10000": "far outliers",
    "unequal-20000": "unequal clusters",
    "hierarchy-8000": "nested clusters",
    "clusters-20000": "disconnected clusters",
}
_ACROSS = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    mnist = parser.parse_args().mnist
    figure = Figure(figsize=(2 * _ACROSS, 8.8), layout="constrained")
    grid = figure.subplots(4, _ACROSS, subplot_kw={"xticks": [], "yticks": [], "box_aspect": 1})
    rows, ranks = [], []
    for place, (name, title) in enumerate(KINDS.items()):
        labels, n = load(name, mnist)[1], int(name.split("-")[1])
        runs = [
            compete(contestant, dataset_file(name, mnist), usable_cores()) for contestant in (OURS, RELEASED)
        ]
        new, old = (score(name, mnist, run.embedding) for run in runs)
        split = [set() if labels is None else split_classes(labels, run.embedding) for run in runs]
        ranks.append(new.rank - old.rank)
        rows.append(
            [
                f"{title}, {n:,}",
                f"{runs[1].seconds / runs[0].seconds:.1f}×",
                f"{100 * (new.kl / old.kl - 1):+.1f} %",
                f"{new.recall - old.recall:+.3f}",
                f"{new.screen_recall - old.screen_recall:+.3f}",
                f"{ranks[-1]:+.2f}",
                "" if labels is None else f"{len(split[0] - split[1])}, {len(split[1] - split[0])}",
            ]
        )
        print(*rows[-1], flush=True)
        pair = grid[2 * (place // _ACROSS) :, place % _ACROSS]
        for axes, run, caption in zip(pair, runs, (title, "0.3.0"), strict=False):
            colors = np.zeros(n) if labels is None else labels % 10
            axes.scatter(*run.embedding.T, c=colors, s=60 / n**0.5, lw=0, cmap="tab10", vmin=0, vmax=10)
            axes.set_aspect("equal", "datalim")
            axes.set_title(caption, fontsize="medium")
    header = ["data, rows", "speed", "KL", "recall@10", "on a screen", "rank", "classes split: now, before"]
    summary = f"The rank correlation changes by {np.mean(ranks):+.3f} on average."
    publish("performance.md", "kinds", f"{table(header, rows)}\n\n{summary}")
    figure.savefig(FIGURES / "kinds.webp", dpi=110)


if __name__ == "__main__":
    main()
