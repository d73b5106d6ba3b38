"""The programs that we compare with, installed apart from the project."""

import io
import os
import subprocess
import venv
import zipfile
from pathlib import Path

from datasets import CACHE

PACKAGES = ["tsne-h2pack[faiss]", "scikit-learn-intelex", "manifolds-rs", "openTSNE", "scikit-learn"]
PACKAGES += ["umap-learn", "pacmap"]
_RELEASE = "25b4fad"  # 0.3.0


def peers_python() -> Path:
    folder = CACHE / "peers"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not installed.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
        installed.touch()
    return python


def released_package() -> Path:
    """A folder for PYTHONPATH, with the last release of tsnewidget in it."""
    folder = CACHE / _RELEASE
    if not folder.exists():
        command = ["git", "archive", "--format=zip", folder.name, "tsnewidget", "js"]
        zipfile.ZipFile(io.BytesIO(subprocess.check_output(command, cwd=CACHE.parent.parent))).extractall(
            folder
        )
    return folder


def fair_environment(threads: int) -> dict[str, str]:
    """The same threads for everyone, and no setting that holds OpenBLAS to older instructions."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    return inherited | dict.fromkeys(
        ["OMP_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"], str(threads)
    )
