"""What a user installs has all that it needs."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from tsnewidget import __version__

ROOT = Path(__file__).parents[1]
FIT = """
import hashlib, sys, numpy, tsnewidget
X = numpy.random.default_rng(0).normal(size=(900, 8))
widget = tsnewidget.TSNEWidget(X, max_iter=280, init="random", n_jobs=int(sys.argv[-1])).wait()
assert widget.iteration == 280 and numpy.isfinite(widget.embedding).all()
print(hashlib.sha256(widget.embedding).hexdigest())
"""


@pytest.mark.skipif(os.name != "posix", reason="takes away write permissions")
def test_a_wheel_built_from_the_sdist_is_whole_and_works_where_nothing_is_writable(tmp_path):
    with tarfile.open(next(SdistBuilder(str(ROOT)).build(directory=str(tmp_path)))) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    source = next((tmp_path / "source").iterdir())
    wheel = zipfile.ZipFile(
        next(WheelBuilder(str(source)).build(directory=str(tmp_path), versions=["standard"]))
    )
    modules = {path.relative_to(ROOT).as_posix() for path in (ROOT / "tsnewidget").rglob("*.py")}
    scripts = {
        f"tsnewidget/widget/{path.relative_to(ROOT).as_posix()}" for path in (ROOT / "js").rglob("*.*")
    }
    assert modules | scripts | {"tsnewidget/py.typed"} <= set(wheel.namelist())
    assert f"tsnewidget-{__version__}.dist-info/licenses/LICENSE" in wheel.namelist()

    installed = tmp_path / "installed"
    wheel.extractall(installed)
    for path in [installed, *installed.rglob("*")]:
        path.chmod(0o555)
    code = """
import os, sys, numpy, tsnewidget
assert tsnewidget.__file__.startswith(os.getcwd())
for folder in (os.path.expanduser("~"), os.path.dirname(tsnewidget.__file__)):
    try:
        os.mkdir(folder + "/cache")
        sys.exit(f"{folder} is writable")
    except PermissionError:
        pass
exec(sys.argv[1])
assert ".tsne-stage" in widget._css and "class Painter" in tsnewidget.widget.comm.assets.script()
assert "sklearn" not in sys.modules
from tsnewidget.engine.optimizer.iteration import iterate
assert iterate.stats.cache_hits and not iterate.stats.cache_misses, "a second process should compile it"
"""
    # Root ignores permissions, unless it gives up the capability to.
    mortal = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    environment = {"PATH": os.defpath, "HOME": str(installed)}
    ended = subprocess.run(
        [*mortal, sys.executable, "-c", code, FIT, "2"],
        cwd=installed,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr) == (0, "")

    # The first of these compiles every kernel itself, and the second finds them all in the cache.
    environment["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
    command = [sys.executable, "-c", FIT, "1"]
    outputs = [subprocess.check_output(command, cwd=installed, env=environment, text=True) for _ in "12"]
    assert outputs == [ended.stdout] * 2
