"""What a user installs has all that it needs."""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_a_wheel_built_from_the_sdist_is_whole_and_works_elsewhere(tmp_path):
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
    assert modules | scripts <= set(wheel.namelist())
    assert any(name.endswith("licenses/LICENSE") for name in wheel.namelist())

    wheel.extractall(tmp_path / "installed")
    code = """
import os, sys, tsnewidget
widget = tsnewidget.TSNEWidget([[0, 1], [1, 0], [2, 2], [3, 1], [5, 5]], autostart=False)
assert tsnewidget.__file__.startswith(os.getcwd())
assert widget.embedding.shape == (5, 2) and ".tsne-stage" in widget._css
assert "class Painter" in tsnewidget.widget.assets.script()
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path / "installed", check=True)
