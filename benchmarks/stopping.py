"""How soon `close()`, the interpreter's exit and a kernel's restart end a run, in each of its stages."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from datasets import add_mnist_option, dataset_file
from jupyter_client.manager import start_new_kernel
from report import publish, table

Environment = dict[str, str]

_START = """
import time, numpy, tsnewidget
w = tsnewidget.TSNEWidget(numpy.load({file!r})["points"][:{rows}])
stage = lambda: w._worker.stage or ("", 0)
while not ({reached}): time.sleep(0.01)
time.sleep({delay})
"""
#: Stage → (rows, the sign that it is under way, seconds to let it go on).
STAGES = {
    "none: the run has finished": (2000, "w.status == 'finished'", 0),
    "compiling": (2000, "stage()[0] == 'compiling'", 3),
    "neighbours": (None, "stage()[0] == 'neighbours'", 5),
    "affinities": (None, "stage()[0] == 'affinities'", 1),
    "iterating": (None, "w.iteration", 1),
}


def _last_printed(code: str, environment: Environment) -> float:
    return float(subprocess.check_output([sys.executable, "-c", code], env=environment))


def close(start: str, environment: Environment) -> float:
    """Until the call has returned and, unless it is the compiler's, the work has ended."""
    code = """
thread, began = stage()[0] != "compiling" and w._worker._thread, time.perf_counter()
w.close()
thread and thread.join()
print(time.perf_counter() - began)
"""
    return _last_printed(start + code, environment)


def leave(start: str, environment: Environment) -> float:
    """From the script's last line until the process is gone."""
    ended = _last_printed(start + "print(time.time())", environment)
    return time.time() - ended


def restart(start: str, environment: Environment) -> float:
    """From the request until the old kernel is gone."""
    manager, client = start_new_kernel(env=environment)
    assert client.execute_interactive(start)["content"]["status"] == "ok"
    client.stop_channels()
    began = time.perf_counter()
    manager.shutdown_kernel(restart=True)
    took = time.perf_counter() - began
    manager.cleanup_resources()
    return took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_mnist_option(parser)
    file = str(dataset_file("mnist-1120000", parser.parse_args().mnist))

    def timed(way: Callable[[str, Environment], float], stage: str) -> str:
        rows, reached, delay = STAGES[stage]
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | ({"NUMBA_CACHE_DIR": empty} if stage == "compiling" else {})
            start = _START.format(file=file, rows=rows, reached=reached, delay=delay)
            return f"{way(start, environment):.2f} s"

    rows = [[stage, *(timed(way, stage) for way in (close, leave, restart))] for stage in STAGES]
    publish("performance.md", "stopping", table(["stage", "`close()`", "exit", "kernel restart"], rows))


if __name__ == "__main__":
    main()
