"""How long the first fit of a process takes, with and without kernels in the cache."""

import os
import subprocess
import sys
import tempfile

from report import publish, seconds, table

_FIT = """
import time
from sklearn.datasets import load_digits
digits = load_digits().data
start = time.perf_counter()
from tsnewidget import TSNE
imported = time.perf_counter()
TSNE().fit(digits)
print(imported - start, time.perf_counter() - imported)
"""

if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for name in ("the first ever, which compiles", "in a later process"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            times = subprocess.check_output([sys.executable, "-c", _FIT], env=environment).split()
            rows.append([name, *(seconds(float(time)) for time in times)])
    publish(
        "performance.md",
        "waiting",
        table(["fit of 1,797 digits", "import, after scikit-learn's", "fit"], rows),
    )
