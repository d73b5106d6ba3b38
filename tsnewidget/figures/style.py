"""The constants of js/drawing/style.js, so that a figure and the screen cannot drift apart."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

_PACKAGE = Path(__file__).resolve().parents[1]
#: A wheel carries js/ in widget/; a checkout has it at the top.
JS = _PACKAGE / "widget/js" if (_PACKAGE / "widget/js").is_dir() else _PACKAGE.parent / "js"

_constants = re.findall(r"export const (\w+) = (.*);", (JS / "drawing/style.js").read_text(encoding="utf-8"))
style = SimpleNamespace(**{name: json.loads(value) for name, value in _constants})
