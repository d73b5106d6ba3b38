"""Hosts of widgets, each on a free local port and apart from the user's own settings."""

import contextlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time

import nbformat

_PATIENCE = 120
_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},
}
_FOLDERS = {
    "JUPYTER_CONFIG_DIR": "config",
    "JUPYTER_DATA_DIR": "data",
    "JUPYTER_RUNTIME_DIR": "runtime",
    "JUPYTERLAB_SETTINGS_DIR": "settings",
    "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
    "IPYTHONDIR": "ipython",
    "XDG_CONFIG_HOME": "config",
    "XDG_STATE_HOME": "state",
}


class Server:
    """One Jupyter server, which offers JupyterLab and, where they are installed, Notebook 7 and Voilà."""

    def __init__(self, root, url, token):
        self.root, self._url, self._token = root, url, token

    def address(self, notebook, host="doc/tree"):
        return f"{self._url}{host}/{notebook}?token={self._token}"

    def new_notebook(self, name, *sources, host="doc/tree"):
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.root / name
        )
        return self.address(name, host)


@contextlib.contextmanager
def jupyter(folder, python=sys.executable):
    """A `Server` that keeps all its files in `folder`."""
    for plugin, settings in _SETTINGS.items():
        path = folder / "settings" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
    command = [python, "-m", "jupyterlab"]
    command += ["--expose-app-in-browser", "--JupyterNotebookApp.expose_app_in_browser=True"]
    command += ["--LabApp.extension_manager=readonly", "--LabApp.news_url=None"]
    command += ["--ServerApp.tornado_settings={'page_config_data': {'buildAvailable': False}}"]

    with _jupyter_serving(command, folder) as server:
        yield server


@contextlib.contextmanager
def notebook_6(folder):
    with _jupyter_serving([sys.executable, "-m", "notebook"], folder) as server:
        yield server


@contextlib.contextmanager
def _jupyter_serving(command, folder):
    (root := folder / "notebooks").mkdir()
    token = secrets.token_hex()
    command += ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={_free_port()}"]

    def record():
        texts = (path.read_text() for path in (folder / "runtime").glob("??server-*.json"))
        return next((json.loads(text) for text in texts if text.endswith("}")), None)

    with _serving(command, folder, root, record, JUPYTER_TOKEN=token) as found:
        yield Server(root, found["url"], token)


@contextlib.contextmanager
def _serving(command, folder, root, ready, **variables):
    """Run `command` in `root`, and give what `ready` returns once that is anything."""
    variables |= {name: str(folder / inner) for name, inner in _FOLDERS.items()}
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, cwd=root, env=os.environ | variables, stdout=log, stderr=log)
    try:
        deadline = time.perf_counter() + _PATIENCE
        while not (found := ready()):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.perf_counter() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        yield found
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def marimo(folder, *sources):
    """The address of marimo's app for these cells, each given as the source of a function."""
    cells = "".join(f"\n@app.cell\n{source.strip()}\n" for source in sources)
    (folder / "app.py").write_text(f"import marimo\napp = marimo.App()\n{cells}")
    port, token = _free_port(), secrets.token_hex()
    command = [sys.executable, "-m", "marimo", "run", "app.py", "--headless", "--host=127.0.0.1"]
    command += [f"--port={port}", f"--token-password={token}"]

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with _serving(command, folder, folder, listening, MARIMO_SERVER_SKIP_UPDATE_CHECK="1"):
        yield f"http://127.0.0.1:{port}/?access_token={token}"


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]
