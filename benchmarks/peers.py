"""The other t-SNE programs, installed in an environment apart from the project's."""

import os
import subprocess
import venv
from pathlib import Path

from datasets import CACHE

PACKAGES = ["tsne-h2pack[faiss]", "scikit-learn-intelex", "manifolds-rs", "openTSNE", "scikit-learn"]


def peers_python() -> Path:
    folder = CACHE / "peers"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
        installed.touch()
    return python


def fair_environment(threads: int) -> dict[str, str]:
    """The same threads for everyone, and no setting that holds OpenBLAS to older instructions."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return inherited | dict.fromkeys(["OMP_NUM_THREADS", "RAYON_NUM_THREADS"], str(threads))
