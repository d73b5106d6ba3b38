"""What the browser needs: js/ joined into one module, its styles, and BokehJS."""

import functools
import gzip
import re
from pathlib import Path

import anywidget
import traitlets
from bokeh.util.paths import static_path

from tsnewidget.figures.style import JS
from tsnewidget.widget.notebook.cell_lifecycle import in_marimo, release_on_rerun

_IMPORT = re.compile(r'^import (\{[^}]*\}) from "(.+?)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


@functools.cache
def script() -> str:
    """js/widget.js with all that it imports, since anywidget loads it from a blob, where imports fail.

    Each module keeps its own scope. They may use only named imports and `export function|class|const`.
    """
    modules: dict[str, str] = {}

    def link(path: Path) -> str:
        def imported(match: re.Match[str]) -> str:
            target = (path.parent / match[2]).resolve()
            name = target.relative_to(JS).as_posix()
            if name not in modules:
                source = link(target)
                exports = ", ".join(export for _, export in _EXPORT.findall(source))
                body = _EXPORT.sub(r"\1", source)
                modules[name] = f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();'
            return f'const {match[1].replace(" as ", ": ")} = modules["{name}"];'

        return _IMPORT.sub(imported, path.read_text(encoding="utf-8"))

    entry = link(JS / "widget.js")
    return "\n".join(["const modules = {};", *modules.values(), entry])


@functools.cache
def styles() -> str:
    """Every style sheet in js/, the general ones first."""
    sheets = sorted(JS.rglob("*.css"), key=lambda path: (path.parent.name not in ("core", "ui"), path))
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)


@functools.cache
def bokeh_script() -> bytes:
    """The installed Bokeh's own JavaScript, gzipped: versions always match, and nothing is fetched."""
    return gzip.compress((static_path() / "js" / "bokeh.min.js").read_bytes(), compresslevel=4, mtime=0)


@functools.cache
def loader() -> str:
    """A widget's `_esm`, which takes `script()` from the library."""
    return (JS / "loader.js").read_text(encoding="utf-8")


class Library(anywidget.AnyWidget):
    """A hidden widget that carries BokehJS and js/, so that they are sent and saved only once."""

    _esm = "export default { render() {} };"
    script = traitlets.Bytes().tag(sync=True)
    code = traitlets.Unicode().tag(sync=True)


def _new_library() -> Library:
    return Library(script=bokeh_script(), code=script())


_library = functools.cache(_new_library)


def library_reference() -> str:
    """What anywidget's `host.getModel` takes."""
    if in_marimo():  # a shared one would be closed with the cell that happened to make it
        library = _new_library()
        release_on_rerun(library)
        return f"anywidget:{library.model_id}"
    if _library().comm is None:  # Widget.close_all() takes it too
        _library.cache_clear()
    return f"anywidget:{_library().model_id}"
