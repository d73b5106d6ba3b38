"""Real molecules for the benchmarks: the ZINC compounds in MOSES (Polykovskiy et al., 2020, MIT licence).

They need `pip install --no-deps molsets rdkit`.
"""

from importlib.metadata import distribution

import numpy as np
import pandas as pd
from datasets import CACHE

_COUNT, _BITS = 1_000_000, 2048


def morgan_fingerprints() -> np.ndarray:
    """A million, of radius 2 and in random order, as booleans. They are made once and kept."""
    file = CACHE / "molecules.npy"
    if not file.exists():
        from rdkit.Chem import MolFromSmiles, rdFingerprintGenerator

        table = pd.read_csv(str(distribution("molsets").locate_file("moses/dataset/data/train.csv.gz")))
        drawn = table["SMILES"].iloc[np.random.default_rng(0).permutation(len(table))[:_COUNT]]
        morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=_BITS)
        CACHE.mkdir(exist_ok=True)
        np.save(file, [np.packbits(morgan.GetFingerprintAsNumPy(MolFromSmiles(each))) for each in drawn])
    return np.unpackbits(np.load(file), axis=1).view(bool)
