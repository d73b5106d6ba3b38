"""The guide's examples run, the reference is what the docstrings say, and links lead somewhere."""

import re
import runpy
from pathlib import Path

import anywidget
import matplotlib.pyplot as plt
import pytest

from tsnewidget import TSNEWidget
from tsnewidget.parameters.declarations import NAMES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


@pytest.mark.parametrize("page", sorted((DOCS / "guide").glob("*.md")), ids=lambda page: page.stem)
def test_the_examples_of_the_guide_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plt, "show", lambda: None)
    made, set_up = [], TSNEWidget._set_up
    monkeypatch.setattr(TSNEWidget, "_set_up", lambda w, *given: made.append(w) or set_up(w, *given))
    names = {}
    try:
        for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            exec(compile(example, page.name, "exec"), names)
        assert made
        for widget in made:
            widget.wait()  # a run fails in its own thread, and only this raises it
    finally:
        plt.close("all")
        for widget in made:
            widget.close()


def test_the_reference_is_up_to_date_and_has_every_public_name():
    pages = runpy.run_path(DOCS / "make_reference.py")["pages"]()
    assert {page.name: page.read_text("utf-8") for page in (DOCS / "reference").iterdir()} == pages
    named = set(re.findall(r"`(?:\w+\.)?(\w+)", pages["widget.md"] + pages["parameters.md"]))
    public = {name for name in dir(TSNEWidget) if not name.startswith("_")} - set(dir(anywidget.AnyWidget))
    assert public | set(NAMES) <= named


def test_links_lead_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", *DOCS.rglob("*.md"), *(ROOT / "notebooks").glob("*.ipynb")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
