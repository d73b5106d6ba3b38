import os
import subprocess
import sys
from pathlib import Path


def test_any_matrix_gives_a_finite_map_or_a_clear_error(tmp_path):
    # numba reads the setting once, so it takes another process; so does surviving a crash or a hang.
    result = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", Path(__file__).with_name("properties.py")],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stderr[-4000:]
