"""What ten times the rows cost a whole fit with the approximate search, without dense coordinates."""

import argparse
from typing import Any

from datasets import add_mnist_option, load
from metrics import fingerprints
from molecules import morgan_fingerprints
from report import publish, seconds, table, timed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from texts import glosses, passages

from tsnewidget import TSNE


def growth(name: str, X: Any, metric: str) -> list[str]:
    few = X[: X.shape[0] // 10]
    model = TSNE(metric=metric, neighbors="approximate")
    model.fit(few[:6000])  # to compile
    rounds = [[timed(lambda rows=rows: model.fit(rows)) for rows in (few, X)] for _ in range(2)]
    small, large = map(min, *rounds)
    times = [f"{rows.shape[0]:,} in {seconds(took)}" for rows, took in [(few, small), (X, large)]]
    return [name, metric, *times, f"{large / small:.1f}×"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    tf_idf = TfidfVectorizer().fit_transform
    rows = [
        growth("glosses as sparse TF-IDF", tf_idf(glosses(117_000)[0]), "euclidean"),
        growth("passages as sparse TF-IDF", tf_idf(passages()[0][:500_000]), "euclidean"),
        growth("MNIST × 50", load("mnist-100000", parser.parse_args().mnist)[0], "chebyshev"),
        growth("made-up fingerprints", sparse.csr_array(fingerprints(300_000, 0.025)), "jaccard"),
        growth("Morgan fingerprints", morgan_fingerprints(), "jaccard"),
    ]
    publish("neighbors.md", "growth", table(["data", "metric", "rows", "ten times as many", "cost"], rows))
