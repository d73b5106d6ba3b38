"""The second scale and given graphs: their maps against openTSNE's, and their cost against a default fit.

openTSNE takes about six minutes the first time. Its maps are kept in benchmarks/.cache.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from datasets import CACHE, add_mnist_option, dataset_file, load
from peers import fair_environment, peers_python
from report import publish, seconds, table, timed
from sklearn.neighbors import kneighbors_graph

WIDE, GRAPH_NEIGHBORS = 480, 14
#: openTSNE's descent, and its number of iterations.
CLASSIC: dict[str, Any] = {"optimizer": "classic", "max_iter": 750}
PEERS = {
    "multiscale": f"`Multiscale([30, {WIDE}])`, the average of two P",
    "mixture": f"`perplexity=[30, {WIDE}]`, a mixture of two Gaussians",
    "uniform": f"`Uniform({GRAPH_NEIGHBORS})`",
}


def peer_map(kind: str, points: np.ndarray) -> np.ndarray:
    """This runs in the peers' environment."""
    from openTSNE import TSNE, affinity

    if kind == "uniform":
        graph = affinity.Uniform(points, GRAPH_NEIGHBORS, method="exact")
        return TSNE(initialization="spectral", random_state=0).fit(affinities=graph)
    scales = affinity.Multiscale if kind == "multiscale" else affinity.MultiscaleMixture
    return TSNE(random_state=0).fit(points, affinities=scales(points, [30, WIDE], method="exact"))


def kept_peer_map(kind: str, name: str, mnist: Path | None) -> np.ndarray:
    file = CACHE / f"{name}-openTSNE-{kind}.npy"
    if not file.exists():
        command = [peers_python(), __file__, "--peer", kind, dataset_file(name, mnist), file]
        subprocess.run(list(map(str, command)), check=True, env=fair_environment(1))
    return np.load(file)


def quality(name: str, mnist: Path | None) -> str:
    from yardstick import score

    from tsnewidget import TSNE

    points = load(name, mnist)[0]
    graph = kneighbors_graph(points, GRAPH_NEIGHBORS, mode="distance")
    theirs = {kind: (f"openTSNE, {words}", kept_peer_map(kind, name, mnist)) for kind, words in PEERS.items()}
    maps = [
        ("default", TSNE().fit_transform(points)),
        (f"`global_perplexity={WIDE}`", TSNE(global_perplexity=WIDE).fit_transform(points)),
        (
            'and `optimizer="classic", max_iter=750`',
            TSNE(global_perplexity=WIDE, **CLASSIC).fit_transform(points),
        ),
        theirs["multiscale"],
        theirs["mixture"],
        (f"{GRAPH_NEIGHBORS} distances for each row", TSNE(metric="precomputed").fit_transform(graph)),
        (
            "`affinities=` 1 on those edges",
            TSNE(affinities=graph.maximum(graph.T).sign()).fit_transform(None),
        ),
        theirs["uniform"],
    ]
    scores = [(title, score(name, mnist, embedding)) for title, embedding in maps]
    rows = [[title, f"{each.recall:.3f}", f"{each.rank:.3f}"] for title, each in scores]
    return table([name, "recall@10", "rank correlation"], rows)


def cost(names: list[str], mnist: Path | None, n_jobs: int) -> str:
    from tsnewidget import TSNE

    clock = time.process_time if n_jobs == 1 else time.perf_counter

    def fitting(points: np.ndarray, **parameters: Any) -> float:
        return timed(lambda: TSNE(n_jobs=n_jobs, **parameters).fit(points), clock)

    rows = []
    for name in names:
        points = load(name, mnist)[0]
        fitting(points[:40_000], global_perplexity=WIDE, max_iter=1)  # loads the kernels
        plain, wide = fitting(points), fitting(points, global_perplexity="auto")
        rows.append([name, seconds(plain), seconds(wide), f"{wide / plain:.2f}"])
    return table([f"a fit with `n_jobs={n_jobs}`", "default", '`global_perplexity="auto"`', "ratio"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        np.save(sys.argv[4], np.asarray(peer_map(sys.argv[2], np.load(sys.argv[3])["points"])))
        sys.exit()
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    parser.add_argument("--quality", nargs="*", default=["mnist-12000"], metavar="DATA")
    parser.add_argument(
        "--cost", nargs="*", default=["mnist-12000", "mnist-70000", "mnist-1000000"], metavar="DATA"
    )
    parser.add_argument("--threads", type=int, default=-1, help="with 1, processor time is measured")
    given = parser.parse_args()
    if given.quality:
        publish("method.md", "scales", "\n\n".join(quality(data, given.mnist) for data in given.quality))
    if given.cost:
        publish("method.md", "cost of scales", cost(given.cost, given.mnist, given.threads))
