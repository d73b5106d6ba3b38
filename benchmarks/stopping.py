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
import atexit, pathlib, time, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.load({file!r})["points"][:{rows}])
stage = lambda: w._worker.stage or ("", 0)
while not ({reached}): time.sleep(0.01)
time.sleep({delay})
# Python calls this once the engine's threads have ended.
stamp = lambda name: pathlib.Path({folder!r}, name).write_text(str(time.time()))
atexit.register(stamp, "ended")
"""
_CLOSE = """
atexit.unregister(stamp)
thread = stage()[0] != "compiling" and w._worker._thread
stamp("asked")
w.close()
thread and thread.join()
stamp("ended")
"""
#: Stage → (rows, the sign that it is under way, seconds to let it go on).
STAGES = {
    "none: the run has finished": (2000, "w.status == 'finished'", 0),
    "compiling": (2000, "stage()[0] == 'compiling'", 3),
    "neighbours": (None, "stage()[0] == 'neighbours'", 5),
    "affinities": (None, "stage()[0] == 'affinities'", 1),
    "iterating": (None, "w.iteration", 1),
}


def close(start: str, environment: Environment) -> None:
    subprocess.run([sys.executable, "-c", start + _CLOSE], env=environment, check=True)


def leave(start: str, environment: Environment) -> None:
    subprocess.run([sys.executable, "-c", start + "stamp('asked')"], env=environment, check=True)


def restart(start: str, environment: Environment) -> None:
    manager, client = start_new_kernel(env=environment)
    assert client.execute_interactive(start + "stamp('asked');")["content"]["status"] == "ok"
    client.stop_channels()
    manager.shutdown_kernel(restart=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    file = str(dataset_file("mnist-1120000", parser.parse_args().mnist))

    def timed(way: Callable[[str, Environment], None], stage: str) -> str:
        rows, reached, delay = STAGES[stage]
        with tempfile.TemporaryDirectory() as folder:
            start = _START.format(file=file, rows=rows, reached=reached, delay=delay, folder=folder)
            way(start, os.environ | ({"NUMBA_CACHE_DIR": folder} if stage == "compiling" else {}))
            gone = time.time()
            asked, ended = (float(Path(folder, name).read_text()) for name in ("asked", "ended"))
        return f"{ended - asked:.2f} s" + f" ({gone - asked:.2f} s)" * (way is not close)

    rows = [[stage, *(timed(way, stage) for way in (close, leave, restart))] for stage in STAGES]
    publish("performance.md", "stopping", table(["stage", "`close()`", "exit", "kernel restart"], rows))


if __name__ == "__main__":
    main()
