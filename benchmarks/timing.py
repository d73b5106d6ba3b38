"""Running a contestant in its own process and environment."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from contestant import OURS, RELEASED
from peers import fair_environment, peers_python, released_package


class Timed(NamedTuple):
    embedding: np.ndarray
    seconds: float
    megabytes: float


def compete(contestant: str, data: Path, threads: int, iterations: int = 0) -> Timed:
    if contestant.startswith(OURS):
        _compile(contestant, data, threads)
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder) / "result.npz"
        _run(contestant, iterations, threads, data, result)
        with np.load(result) as stored:
            return Timed(stored["embedding"], float(stored["seconds"]), float(stored["megabytes"]))


@functools.cache
def _compile(contestant: str, data: Path, threads: int) -> None:
    """First, lest the compiler count in the peak memory."""
    _run(contestant, 0, threads, data)


def _run(contestant: str, iterations: int, threads: int, *files: Path) -> None:
    python = sys.executable if contestant.startswith(OURS) else peers_python()
    path = {"PYTHONPATH": str(released_package())} if contestant == RELEASED else {}
    command = [
        python,
        Path(__file__).with_name("contestant.py"),
        contestant,
        str(iterations),
        str(threads),
        *files,
    ]
    subprocess.run(command, env=fair_environment(threads) | path, check=True, stdout=subprocess.DEVNULL)
