"""The other calls that users wait for, beside 0.3.0. Each version is timed in a process of its own."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable

import numpy as np
from datasets import add_mnist_option, dataset_file
from peers import released_package
from report import publish, seconds, table, timed
from sklearn.datasets import load_digits


def first_fit() -> dict[str, float]:
    digits = load_digits().data
    from tsnewidget import TSNE

    return {"fit": timed(lambda: TSNE().fit(digits))}


def warm_calls(file: str, passages: str) -> dict[str, float]:
    from tsnewidget import TSNE, TSNEWidget, compare

    X, texts = np.load(file)["points"], np.load(passages)["points"]
    finished, of_texts = TSNEWidget(X).wait(), TSNE().fit(texts[:60_000])
    calls: dict[str, Callable[[], object]] = {
        "fit in 3-D, 70,000 digits": lambda: TSNE(n_components=3).fit(X),
        "a widget's first step, 70,000": lambda: TSNEWidget(X, max_iter=1).wait(),
        "a widget's whole run, 70,000": lambda: TSNEWidget(X).wait(),
        "`compare` of three perplexities, 10,000": lambda: compare(
            X[:10_000], perplexity=[5, 30, 100]
        ).wait(),
        "`transform`, 10,000 text embeddings on 60,000": lambda: of_texts.transform(texts[-10_000:]),
    }
    TSNEWidget(X[:20_000], n_components=3, max_iter=1).wait().quality()  # to compile
    return {"`quality()`, 70,000": timed(finished.quality)} | {
        name: min(timed(call), timed(call)) for name, call in calls.items()
    }


def in_process(call: str, environment: dict[str, str]) -> dict[str, float]:
    code = f"import calls, json; print(json.dumps(calls.{call}))"
    folder = os.path.dirname(__file__)
    return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment))


def version_times(files: list[str], environment: dict[str, str]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        first, later = (in_process("first_fit()", environment | {"NUMBA_CACHE_DIR": cache}) for _ in range(2))
    return {
        "the first fit ever, which compiles: 1,797 digits": first["fit"],
        "the first fit of a later process": later["fit"],
    } | in_process(f"warm_calls(*{files!r})", environment)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    names, mnist = ("mnist-70000", "passages-200000"), parser.parse_args().mnist
    files = [str(dataset_file(name, mnist).resolve()) for name in names]
    now, before = (
        version_times(files, os.environ | path) for path in ({}, {"PYTHONPATH": str(released_package())})
    )
    rows = [
        [name, seconds(now[name]), seconds(before[name]), f"{before[name] / now[name]:.1f}×"] for name in now
    ]
    publish("performance.md", "calls", table(["call", "time", "0.3.0", "speed"], rows))
