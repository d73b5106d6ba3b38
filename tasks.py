# /// script
# # Later versions lack wheels: of numba on Intel Macs, and of h5py.
# requires-python = ">=3.11,<3.14"
# ///
"""Sets up what is missing, in .venv, and then does a task. Run it with `uv run tasks.py`.

start [OPTION]   open the quick start in JupyterLab, which takes the options
test [PART ...]  lint, engine, widget, browser and colab, two at a time; or those named
hosts [PART ...] browsers, windows, newest, libraries, arm, wheels and workflow; or those named.
                 These need Debian on x86-64
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
UV = os.environ.get("UV", "uv")
NEWEST_PYTHON = "3.15"

# For the other environments. Nearly all their time goes on compiling, so these keep to 2-D maps.
QUICK = [
    "pickles/test_pickles.py::test_a_kept_pickle_places_rows_where_it_did[0.2.0.zip-frame]",
    "test_parameters.py::test_tab_completes_a_keyword",
    "engine/test_simd.py",
    "engine/test_forces.py::test_divergence_is_that_of_the_final_map",
    "inputs/test_frames.py",
    "inputs/test_anndata.py",
    "widget/comm/test_messages.py",
    "widget/share/test_preview.py",
    "widget/run/test_steering.py",
    "widget/notebook/test_cells.py::test_a_map_of_the_selection_goes_with_the_whole",
    "widget/notebook/test_cells.py::test_the_picture_is_up_to_date_when_a_cell_ends",
]
QUICK_NEEDS = ["--reinstall-package=tsnewidget", "hypothesis", "polars", "pyarrow", "pytest"]

Word = str | Path
_thread = threading.local()


def run(*command: Word, cwd: Path = ROOT, **variables: Word) -> None:
    log = getattr(_thread, "log", None)
    print("$", *command, file=log, flush=True)
    program = shutil.which(command[0]) or command[0]  # on Windows npm is npm.cmd
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    subprocess.run([program, *command[1:]], cwd=cwd, env=environment, stdout=log, stderr=log, check=True)


def install(folder: Path, python: Word, *packages: Word) -> Path:
    """Returns the environment's Python."""
    if not (folder / "pyvenv.cfg").exists():
        run(UV, "venv", "--quiet", "--allow-existing", "--python", python, folder)
    run(UV, "pip", "install", "--quiet", "--python", folder, *packages)
    return folder / SCRIPTS / "python"


def install_for(platform: str, folder: Path, *packages: str) -> None:
    """Wheels for Python 3.11 on another platform."""
    target = ["--target", folder, "--python-platform", platform, "--python-version=3.11"]
    run(UV, "pip", "install", "--quiet", *target, *packages)


def apt(*packages: str) -> None:
    if subprocess.run(["dpkg", "--status", *packages], capture_output=True).returncode:
        command = ["apt-get", "-qq"] if os.geteuid() == 0 else ["sudo", "apt-get", "-qq"]
        run(*command, "update")
        run(*command, "install", "--no-install-recommends", *packages, DEBIAN_FRONTEND="noninteractive")


def conda(name: str, *packages: str) -> Path:
    if not (VENV / name / "conda-meta").exists():
        run("micromamba", "create", "--quiet", "--yes", "-c", "conda-forge", "-p", VENV / name, *packages)
    return VENV / name


def pytest_in(name: str, python: list[Word], tests: list[str], **variables: Word) -> None:
    """Test the package that is installed in another environment: tests/ cannot import the checkout's."""
    command = [*python, "-m", "pytest", "-q", "--disable-warnings", "-p", "no:cacheprovider", *tests]
    run(*command, cwd=ROOT / "tests", NUMBA_CACHE_DIR=VENV / name / "kernels", **variables)


# The parts of `test`


def lint() -> None:
    run("npm", "install", "--silent", "--no-save")
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("npm", "run", "--silent", "lint")
    run("npm", "run", "--silent", "types")
    run("node", "--test", *sorted(ROOT.glob("tests/js/*.test.js")))
    run("mypy")
    run("lint-imports", "--no-cache")


def engine() -> None:
    run("pytest", "-q", "tests/engine", "tests/inputs")


def widget() -> None:
    """With all that no other part has."""
    run("pytest", "-q", *(f"--ignore=tests/{other}" for other in ("engine", "inputs", "browser")))


def browser() -> None:
    run("pytest", "-q", "tests/browser")


def colab() -> None:
    """Colab's Python and libraries, the oldest allowed version of the others, no AVX, and bounds checks."""
    if sys.platform != "linux":
        return
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = re.findall(r"^(\S+)==", (ROOT / "tests/colab.txt").read_text("utf-8"), re.MULTILINE)
    floors = re.findall(r"'([\w-]+)(?:\[.*?\])?>=([\d.]+)", str(project))
    oldest = VENV / "oldest.txt"
    oldest.write_text("".join(f"{name}=={at}\n" for name, at in floors if name not in [*pins, "bokeh"]))
    # Whichever Bokeh the main environment has not; and the last JupyterLab extension for ipywidgets 7.
    bokeh = "bokeh>=3.10" if any(VENV.glob("lib/*/site-packages/bokeh-3.9.*")) else "bokeh<3.10"
    more = [".[dask,lab]", bokeh, "jupyterlab-widgets<3", "notebook", "playwright"]
    # This fails if it needs any of Colab's libraries upgraded.
    python = install(VENV / "colab", "3.13", "-c", "tests/colab.txt", "-c", oldest, *QUICK_NEEDS, *more)
    in_a_browser = [
        "hosts/test_colab.py",
        "browser/test_drawing.py::test_a_raster_is_painted_anew_where_it_is_dragged",
        "browser/test_running.py::test_the_map_forms_frame_by_frame",
        "browser/test_running.py::test_a_busy_kernel_is_announced_and_loses_nothing",
    ]
    unlike = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
    # Without the first, scikit-learn 1.6 cannot import its own checks.
    pytest_in("colab", [python], QUICK + in_a_browser, SCIPY_ARRAY_API="1", **unlike)


# The parts of `hosts`


def browsers() -> None:
    apt("firefox-esr", "webkit2gtk-driver", "xauth", "xvfb")
    path = f"{conda('geckodriver', 'geckodriver') / 'bin'}:{os.environ['PATH']}"
    python = install(VENV, sys.executable, "--editable", ".[test]", "selenium")
    run(
        "xvfb-run",
        "--auto-servernum",
        python,
        "-m",
        "pytest",
        "-q",
        "tests/hosts/test_browsers.py",
        PATH=path,
    )


def windows() -> None:
    apt("wine", "wine64", "binutils-mingw-w64-x86-64")
    # Not directly in .venv, which this Python would take for its own.
    home = conda("windows/python", "--platform=win-64", "python=3.11")
    install_for("x86_64-pc-windows-msvc", home / "Lib/site-packages", ".[dask,lab]", *QUICK_NEEDS)
    # Polars needs one function that Wine 8 has only under its older name.
    (exports := home / "exports.def").write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    run("x86_64-w64-mingw32-ld", "--shared", "--entry=0", exports, "-o", home / "bcryptprimitives.dll")
    # Python under Wine does not start if its streams are files.
    python = ["bash", "-o", "pipefail", "-c", ': | wine "$@" 2>&1 | cat', "-", home / "python.exe"]
    more = ["engine/test_memory.py", "inputs/test_arrays.py", "widget/share/test_saving.py", "saved"]
    # Not in the project, since it links to the root of the file system, which tools would then search.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as prefix:
        wine = {"WINEPREFIX": prefix, "WINEDEBUG": "-all"}
        run("wine", "winecfg", "-v", "win10", WINEDLLOVERRIDES="mscoree,mshtml=", **wine)
        # Wine's own C runtime lacks functions that NumPy calls.
        wine["WINEDLLOVERRIDES"] = "ucrtbase=n"
        pytest_in(
            "windows", python, [*QUICK, *more, "hosts/test_threads.py", "hosts/test_windows.py"], **wine
        )


def newest() -> None:
    """Without AnnData, which the stored pickles need too: h5py has no wheel for this Python yet."""
    base = conda(f"python{NEWEST_PYTHON}", f"python={NEWEST_PYTHON}") / "bin/python"
    python = install(VENV / "newest", base, ".[dask]", *QUICK_NEEDS, "ipykernel", "pandas")
    pytest_in("newest", [python], [test for test in QUICK if not re.search("anndata|pickles", test)])


def libraries() -> None:
    """The newest anndata, scanpy, pandas and scikit-learn, which need a later Python than 3.11."""
    packages = ["--upgrade", ".[dask]", *QUICK_NEEDS, "ipykernel", "pandas", "scanpy", "xarray"]
    more = ["inputs/test_columns.py", "test_estimator.py", "widget/explore/test_labelling.py"]
    pytest_in("libraries", [install(VENV / "libraries", "3.13", *packages)], QUICK + more)


def arm() -> None:
    apt("qemu-user-static")
    home = VENV / "arm"
    if not (python := home / "usr/bin/python3.11").exists():
        # An apt with its own state, so that the machine's learns of no other architecture.
        for folder in ("lists", "archives"):
            (home / folder / "partial").mkdir(parents=True, exist_ok=True)
        state = [f"Dir::Cache={home}", f"Dir::State::Lists={home}/lists", "Dir::State::status=/dev/null"]
        options = [*state, "APT::Architecture=arm64", "APT::Architectures=arm64", "Debug::NoLocking=1"]
        command = ["apt-get", "-qq", *(f"-o{option}" for option in options)]
        run(*command, "update")
        run(*command, "install", "--download-only", "--no-install-recommends", "python3.11", "libstdc++6")
        for package in home.glob("archives/*.deb"):
            run("dpkg", "--extract", package, home)
    install_for("aarch64-manylinux_2_28", home / "site", ".", "--reinstall-package=tsnewidget", "pytest")
    qemu = ["qemu-aarch64-static", "-cpu", "cortex-a72", "-L", home, python]
    pytest_in("arm", qemu, ["hosts/test_threads.py"], PYTHONPATH=home / "site")


def wheels() -> None:
    """An install needs no compiler."""
    for platform in ("x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"):
        for python in ("3.11", "3.13"):
            target = [f"--python-platform={platform}", f"--python-version={python}", "--only-binary=:all:"]
            output = VENV / f"{platform}-{python}.txt"
            run(UV, "pip", "compile", "--quiet", "pyproject.toml", "--extra=lab", *target, "-Uo", output)


def workflow() -> None:
    run(conda("actionlint", "actionlint") / "bin/actionlint")


# The tasks


def start() -> None:
    install(VENV, sys.executable, "--editable", ".[lab]")
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is JupyterLab's to answer
    run("jupyter-lab", "--notebook-dir=.", "notebooks/01-quick-start.ipynb", *sys.argv[2:])


def test() -> None:
    parts = chosen(browser, engine, widget, colab, lint)  # the longest first
    install(VENV, sys.executable, "--editable", ".[test]")
    # The tests take the chromium on PATH, or else Playwright's own.
    if {browser, colab} & set(parts) and not shutil.which("chromium"):
        if Path("/etc/debian_version").exists() and os.geteuid() == 0:
            apt("chromium")
        else:
            run("playwright", "install", "chromium")
    run_all(parts, at_once=2)


def hosts() -> None:
    run_all(chosen(browsers, windows, newest, libraries, arm, wheels, workflow), at_once=1)


def chosen(*parts: Callable[[], None]) -> list[Callable[[], None]]:
    named = {part.__name__: part for part in parts}
    if not named.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    return [named[name] for name in sys.argv[2:] or named]


def run_all(parts: list[Callable[[], None]], at_once: int) -> None:
    """Parts that run side by side print when they end."""

    def attempt(part: Callable[[], None]) -> str:
        began, outcome = time.perf_counter(), "passed"
        with tempfile.TemporaryFile("a+", errors="replace") as log:
            _thread.log = log if min(at_once, len(parts)) > 1 else None
            try:
                part()
            except (subprocess.CalledProcessError, OSError) as error:
                outcome = "FAILED"
                print(error, file=_thread.log)
            log.seek(0)
            print(log.read(), flush=True)
        return f"{part.__name__}: {outcome} in {time.perf_counter() - began:.0f} s"

    print("Running", ", ".join(part.__name__ for part in parts), flush=True)
    with ThreadPoolExecutor(at_once) as pool:
        summary = "\n".join(pool.map(attempt, parts))
    print(summary)
    sys.exit("FAILED" in summary)


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="replace")  # a pipe on Windows takes few characters
    # Without bytecode, each of the tests' many processes would spend seconds compiling the libraries.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "VIRTUAL_ENV"):
        os.environ.pop(name, None)
    # uv takes one of pyenv's Pythons, if that fits, before it downloads any.
    pyenv = Path.home().glob(".pyenv/versions/*/bin")
    os.environ["PATH"] = os.pathsep.join(map(str, [VENV / SCRIPTS, os.environ["PATH"], *pyenv]))
    tasks = {task.__name__: task for task in (start, test, hosts)}
    try:
        tasks.get("".join(sys.argv[1:2]), lambda: sys.exit(__doc__))()
    except subprocess.CalledProcessError as error:  # the program has said why
        sys.exit(error.returncode)
