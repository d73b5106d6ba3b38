"""The API reference names all that is public, and the manual's links lead somewhere."""

import re
from pathlib import Path

import anywidget
import pytest

from tsnewidget import TSNEWidget
from tsnewidget.parameters.declarations import DECLARATIONS
from tsnewidget.widget.compare.embedding_comparison import EmbeddingComparison

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("kind", "pages"), [(TSNEWidget, ["widget.md", "parameters.md"]), (EmbeddingComparison, ["comparing.md"])]
)
def test_the_reference_has_every_public_name(kind, pages):
    text = "".join((ROOT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    names = {name for name in dir(kind) if not name.startswith("_")} - set(dir(anywidget.AnyWidget))
    assert names - set(re.findall(r"`(?:\w+\.)?(\w+)", text)) == set()


def test_the_table_of_parameters_says_what_is_declared():
    text = (ROOT / "docs" / "parameters.md").read_text(encoding="utf-8")
    table = re.search(r"^\| name \| default \| live.*\n.*\n((?:\|.*\n)+)", text, re.MULTILINE)[1]
    plain = table.replace("`", "").replace('"', "'")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in plain.splitlines()]
    assert [row[0] for row in rows] == list(DECLARATIONS)
    for (_, *facts, meaning), declared in zip(rows, DECLARATIONS.values(), strict=True):
        assert facts == [repr(declared.default), "✓" * declared.live, declared.rule.valid]
        assert meaning.startswith(declared.help)


def test_links_lead_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
