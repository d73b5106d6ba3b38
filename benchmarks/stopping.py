"""How soon `close()`, the interpreter's exit and a kernel's restart end a run, in each of its stages."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from datasets import add_mnist_option, dataset_file
from jupyter_client.manager import start_new_kernel
from report import publish, table

Environment = dict[str, str]

_START = """
import pathlib, time, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.load({file!r})["points"][:{rows}])
stage = lambda: (w._state.source.stage or [w.status])[0]
while stage() != {stage!r}: time.sleep(0.01)
time.sleep({delay})
assert stage() == {stage!r}, f"The run has gone on to {{stage()}}."
stamp = lambda name: pathlib.Path({folder!r}, name).write_text(str(time.time()))
stamp("asked");
"""
_CLOSE = """
thread = w._state.source._thread
w.close()
thread and thread.join()
stamp("ended")
"""
#: Stage → (rows, seconds to let it go on).
STAGES = {
    "finished": (2000, 0),
    "compiling": (2000, 0.5),
    "neighbours": (None, 5),
    "affinities": (None, 1),
    "running": (None, 1),
}


def close(start: str, environment: Environment) -> None:
    subprocess.run([sys.executable, "-c", start + _CLOSE], env=environment, check=True)


def leave(start: str, environment: Environment) -> None:
    subprocess.run([sys.executable, "-c", start], env=environment, check=True)


def restart(start: str, environment: Environment) -> None:
    manager, client = start_new_kernel(env=environment)
    assert client.execute_interactive(start)["content"]["status"] == "ok"
    client.stop_channels()
    manager.shutdown_kernel(restart=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    file = str(dataset_file("mnist-1120000", parser.parse_args().mnist))

    def timed(way: Callable[[str, Environment], None], stage: str) -> str:
        rows, delay = STAGES[stage]
        with tempfile.TemporaryDirectory() as folder:
            start = _START.format(file=file, rows=rows, stage=stage, delay=delay, folder=folder)
            way(start, os.environ | ({"NUMBA_CACHE_DIR": folder} if stage == "compiling" else {}))
            ended = float(Path(folder, "ended").read_text()) if way is close else time.time()
            return f"{ended - float(Path(folder, 'asked').read_text()):.2f} s"

    rows = [[stage, *(timed(way, stage) for way in (close, leave, restart))] for stage in STAGES]
    publish("performance.md", "stopping", table(["stage", "`close()`", "exit", "kernel restart"], rows))


if __name__ == "__main__":
    main()
