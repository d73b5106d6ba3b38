"""Writes docs/reference/ from the docstrings, so that the manual says what `help()` says.

Run `python docs/make_reference.py` after a change to one. A test fails until you do.
"""

import functools
import inspect
import re
from pathlib import Path
from typing import Any

import tsnewidget.inputs
from tsnewidget import TSNE, TSNEWidget, compare
from tsnewidget.widget.compare.comparison import Comparison
from tsnewidget.widget.compare.embedding_comparison import EmbeddingComparison
from tsnewidget.widget.compare.sequence import MapSequence

FOLDER = Path(__file__).parent / "reference"
_NOTICE = "<!-- Made from the docstrings by docs/make_reference.py. Edit those, not this page. -->"
#: The headings of the lists that `takes_parameters` and `takes_keywords` add to a docstring.
_LISTS = re.compile(r"\n\n(?:Other )?Parameters\n-+\n")


def pages() -> dict[str, str]:
    _, of_the_run, of_the_view = _LISTS.split(inspect.getdoc(TSNEWidget) or "")
    keywords = "[Parameters](parameters.md) lists the keywords, and [inputs](inputs.md) what the data may be."
    parts = {
        "widget": ["# `TSNEWidget`", _text(TSNEWidget), keywords, *_members(TSNEWidget, "w")],
        "estimator": ["# `TSNE`", _text(TSNE), keywords, *_members(TSNE, "model")],
        "compare": [
            "# `compare`",
            *map(_text, (compare, Comparison)),
            *_members(Comparison, "c"),
            *_members(EmbeddingComparison, "c", but=Comparison),
            f"# A sequence\n\n{_text(MapSequence)}",
            *_members(MapSequence, "c"),
        ],
        "parameters": [
            "# Parameters",
            "## Of the run\n\n`TSNE`, `TSNEWidget` and `compare` take these.",
            _list(of_the_run),
            "## Of the view\n\n`TSNEWidget` and `compare` take these too.",
            _list(of_the_view),
        ],
        "inputs": ["# Inputs", _text(tsnewidget.inputs)],
    }
    return {f"{name}.md": "\n\n".join([_NOTICE, *texts]) + "\n" for name, texts in parts.items()}


def _text(documented: Any) -> str:
    text = _LISTS.split(inspect.getdoc(documented) or "")[0]
    text = re.sub(r"(?:^>>> .*\n?)+", lambda found: _example(found[0]), text, flags=re.MULTILINE)
    return re.sub(r"docs/([\w/-]+\.md)", r"[\1](../\1)", text).strip()


def _example(lines: str) -> str:
    return f"```python\n{lines.replace('>>> ', '').strip()}\n```\n"


def _members(kind: type, instance: str, but: type = object) -> list[str]:
    sections = []
    for name, member in vars(kind).items():
        if name.startswith("_") or hasattr(but, name):
            continue
        if isinstance(member, property | functools.cached_property):
            sections.append(f"## `{instance}.{name}`\n\n{_text(member)}")
        elif inspect.isroutine(member):
            owner = kind.__name__ if isinstance(member, classmethod) else instance
            function = inspect.unwrap(member)
            sections.append(f"## `{owner}.{name}({_arguments(function)})`\n\n{_text(function)}")
    return sections


def _arguments(function: Any) -> str:
    """As they are written in the source, without types."""
    written = type(function)(
        function.__code__, {}, argdefs=function.__defaults__, closure=function.__closure__
    )
    written.__kwdefaults__ = function.__kwdefaults__
    return str(inspect.signature(written))[1:-1].partition(", ")[2]


def _list(entries: str) -> str:
    items = []
    for name, valid, default, help in re.findall(r"(\w+) : (?:(.*), )?default=(.*)((?:\n +.*)+)", entries):
        items.append(
            f"**`{name}={default}`**" + (f": {valid}" if valid else "") + f"\\\n{' '.join(help.split())}"
        )
    return "\n\n".join(items)


if __name__ == "__main__":
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8")
