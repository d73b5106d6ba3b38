"""Fitted estimators that reach every part of a pickle. To keep those of the installed release for the tests:

python tests/pickles/cases.py tests/pickles/NAME.zip
"""

import pickle
import sys
import zipfile

import anndata
import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import cdist

from tsnewidget import TSNE


def cases():
    """By name: the parameters, the rows to fit and the rows to place, of which the first was fitted too."""
    random = np.random.RandomState(0)  # whose numbers NumPy promises never to change
    rows = 4 * random.normal(size=(4, 5))[np.arange(720) % 4] + random.normal(size=(720, 5))
    X, new = rows[:60], rows[59:80]
    wide = sparse.csr_array(
        random.rand(80, 400) * (random.rand(80, 400) < 0.2 * (np.arange(400) % 4 == np.c_[:80] % 4))
    )
    copies = X[np.arange(90) % 60]
    far = 1e12 * (np.c_[:80] % 2) + rows[:80]

    def frame(values, columns):
        return pd.DataFrame(values, columns=columns).assign(label="text")

    def cells(values):
        genes = pd.DataFrame(index=list("abcde"))
        return anndata.AnnData(values.astype(np.float32), var=genes, obsm={"X_pca": values[:, :3]})

    def graph(values):
        distances = cdist(values, X)
        return sparse.csr_array(distances * (distances <= np.sort(distances)[:, [20]]))

    names = list("vwxyz")
    return {
        "brute": ({"neighbors": "brute"}, X, new),
        "vp_tree": ({"neighbors": "vp_tree", "method": "barnes_hut", "theta": 0.3}, X, new),
        "approximate": ({"neighbors": "approximate", "perplexity": 10}, rows[:700], rows[699:]),
        "frame": ({}, frame(X, names), frame(new, names).iloc[:, ::-1]),
        "numbered_columns": ({"features": [4, 1, 2]}, frame(X, range(5)), frame(new, range(5))),
        "some_columns": ({"features": [4, 1, 2], "metric": "manhattan"}, X, new),
        "components_of_cells": ({}, cells(X), cells(new)),
        "genes_of_cells": ({"features": "X"}, cells(X), cells(new)),
        "sparse_correlation": ({"metric": "correlation"}, wide[:60], wide[59:]),
        "sparse_reduced": ({"pca_components": 4, "standardize": True}, wide[:60], wide[59:]),
        "distances": ({"metric": "precomputed"}, cdist(copies, copies), cdist(new, copies)),
        "graph": ({"metric": "precomputed", "perplexity": 5}, graph(X), graph(rows[60:80])),
        "reduced": ({"pca_components": 3, "standardize": True, "metric": "cosine"}, X, new),
        "copies": ({"init": copies[:, :2], "random_state": 7}, copies, new),
        "far_apart": ({}, far[:60], far[59:]),
        "schedule": ({"schedule": {300: {"perplexity": 3, "exaggeration": 2}}}, X, new),
        "solid": ({"n_components": 3, "method": "dual_tree"}, X, new),
    }


if __name__ == "__main__":
    with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_LZMA) as archive:
        for name, (parameters, X, new) in cases().items():
            model = TSNE(**parameters).fit(X)
            placed = model.transform(new)  # first, so that whatever that leaves in the model is kept
            archive.writestr(f"{name}.pkl", pickle.dumps(model))
            with archive.open(f"{name}.joblib", "w") as file:
                joblib.dump(model, file)
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, placed)
