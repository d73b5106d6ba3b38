"""Clusters beside igraph's Leiden and scanpy, and their time beside that of the fit.

igraph is under the GPL, and no dependency of the project. To run this: `pip install igraph`.
"""

import argparse
import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from datasets import add_mnist_option, load
from report import publish, seconds, table
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score

from tsnewidget import TSNEWidget
from tsnewidget.analysis.clusters.leiden import leiden
from tsnewidget.analysis.clusters.stability import PASSES
from tsnewidget.analysis.graph import NeighborGraph
from tsnewidget.engine.threads import silent, usable_cores
from tsnewidget.parameters.declarations import Parameters
from tsnewidget.state import MapState

#: Enough rows for every contestant to compile its approximate search.
WARM_UP = 10_000


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def ours(X: np.ndarray) -> np.ndarray:
    """From the rows: the neighbours, the clusters and their stability."""
    widget = TSNEWidget(X, autostart=False)
    widget.cluster()
    return widget.to_frame()["cluster"]


def communities(X: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """The part that scanpy does too: the neighbours' graph, and its communities."""
    weights = NeighborGraph.of(MapState.read(X, Parameters()).source, silent).among()
    return weights, leiden(weights, 1.0, PASSES, lambda _: None)


def scanpys(X: np.ndarray) -> np.ndarray:
    """With the flavour of Leiden that scanpy recommends, which is its faster one."""
    import scanpy as sc

    sc.settings.n_jobs, adata = usable_cores(), sc.AnnData(X)
    sc.pp.neighbors(adata, use_rep="X")
    sc.tl.leiden(adata, flavor="igraph", n_iterations=2, directed=False)
    return adata.obs["leiden"]


def modularities(weights: sparse.csr_array, ours: np.ndarray) -> list[str]:
    """Ours, and the range of three runs of igraph's, on the same graph and as igraph measures it."""
    import igraph

    edges = sparse.triu(weights, format="coo")
    graph = igraph.Graph(
        edges.shape[0], np.transpose(edges.coords), edge_attrs={"weight": edges.data.tolist()}
    )
    random.seed(0)
    found = [ours, *(graph.community_leiden("modularity", "weight").membership for _ in range(3))]
    own, *theirs = (graph.modularity(each, "weight") for each in found)
    return [f"{own:.4f}", f"{min(theirs):.4f} to {max(theirs):.4f}"]


def beside_peers(name: str, X: np.ndarray, labels: np.ndarray) -> list[str]:
    (own, own_time), (theirs, their_time) = timed(ours, X), timed(scanpys, X)
    agreements = [f"{adjusted_mutual_info_score(labels, each):.2f}" for each in (own, theirs)]
    found, bare_time = timed(communities, X)
    times = [f"{seconds(each)}, {their_time / each:.1f}× as fast" for each in (bare_time, own_time)]
    return [name, *modularities(*found), seconds(their_time), *times, *agreements]


def beside_the_fit(name: str, X: np.ndarray, _: np.ndarray) -> list[str]:
    widget, fit_time = timed(lambda: TSNEWidget(X).wait())
    found, own_time = timed(widget.cluster)
    return [name, seconds(fit_time), seconds(own_time), f"{own_time / fit_time:.2f}", str(len(found))]


PARTS = {
    "peers": (
        beside_peers,
        ["mnist-10000", "mnist-70000", "words-30000"],
        [
            "modularity",
            "igraph's",
            "scanpy's time",
            "ours",
            "with stability",
            "AMI with the labels",
            "scanpy's",
        ],
    ),
    "fit": (
        beside_the_fit,
        ["mnist-10000", "mnist-70000", "mnist-1000000"],
        ["fit", "`cluster`", "ratio", "clusters"],
    ),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument(
        "--data", nargs="+", help="in place of the usual data sets; nothing is then published"
    )
    add_mnist_option(parser)
    arguments = parser.parse_args()
    measure, names, header = PARTS[arguments.part]
    measure("", *load(f"mnist-{WARM_UP}", arguments.mnist))
    text = table(
        ["data", *header], [measure(name, *load(name, arguments.mnist)) for name in arguments.data or names]
    )
    print(text) if arguments.data else publish("performance.md", f"clusters-{arguments.part}", text)
