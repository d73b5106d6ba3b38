"""One JupyterLab, one Chromium and one kernel serve every browser test; each test gets an empty notebook."""

import base64
import contextlib
import json

import numpy as np
import pytest
from driver import PATIENCE, Map, Notebook, chromium, watched_page
from playwright.sync_api import expect
from servers import jupyter

from tsnewidget import TSNEWidget
from tsnewidget.widget.comm import assets

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with jupyter(tmp_path_factory.mktemp("jupyter")) as started:
        yield started


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def new_page(browser):
    """Makes pages apart from the shared one, with Playwright's options such as device_scale_factor."""
    with contextlib.ExitStack() as pages:
        yield lambda **options: pages.enter_context(watched_page(browser, **options))


@pytest.fixture
def map_in():
    """Wraps the first widget within a page or a locator, once it is drawn."""
    return lambda scope: Map(scope.locator(".tsne").first).drawn()


@pytest.fixture(scope="package")
def _shared_notebook(browser, server):
    with watched_page(browser) as page:
        yield Notebook(page, server.new_notebook("shared.ipynb"))


@pytest.fixture
def notebook(_shared_notebook):
    yield _shared_notebook
    _shared_notebook.clear()
    faults, _shared_notebook.page.faults = _shared_notebook.page.faults, []
    assert not faults


@pytest.fixture
def mount(new_page, map_in, tmp_path):
    """Mounts shared traits and BokehJS, each in base64, in a page with no kernel."""

    def mount(traits, bokeh, page=None):
        (tmp_path / "page.html").write_text(
            f"""<!doctype html><meta charset="utf-8"><style>{assets.styles()}</style>
            <body><script type="module">
            {assets.script()}
            const traits = {json.dumps(traits)};
            const bytes = text => Uint8Array.from(atob(text), letter => letter.charCodeAt(0));
            const get = name => name == "_shared" ? Object.keys(traits) : bytes(traits[name]);
            mount(document.body, {{model: {{get}}, bokeh: bytes("{bokeh}")}});
            </script>""",
            encoding="utf-8",
        )
        page = page or new_page()
        page.goto((tmp_path / "page.html").as_uri())
        return map_in(page)

    return mount


@pytest.fixture
def offline(mount):
    """Mounts a widget that holds a given layout."""

    def offline(layout, page=None, **keywords):
        rows = np.arange(len(layout))
        widget = TSNEWidget(
            np.c_[rows, rows % 7], init=layout, n_components=layout.shape[1], autostart=False, **keywords
        )
        state = widget.wait().get_state(widget._shared)
        widget.close()
        traits = {name: base64.b64encode(packet).decode() for name, packet in state.items()}
        return mount(traits, base64.b64encode(assets.bokeh_script()).decode(), page)

    return offline
