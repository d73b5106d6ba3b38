"""One HTML file that holds a map or a comparison, BokehJS and js/."""

import base64
import gzip
import re
from typing import Any

from tsnewidget.widget.comm import assets
from tsnewidget.widget.comm.packets import pack

# The policy makes "offline" a guarantee: whoever opens the file, it can fetch and send nothing.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:">
<title>Map</title>
<style>{styles}</style>
<main class="tsne-page"></main>
<noscript>This map needs JavaScript.</noscript>
<script type="text/plain" id="bokeh">{bokeh}</script>
<script type="text/plain" id="content">{content}</script>
<script type="module">
{script}
await openPage(document);
</script>
</html>
"""


def page(content: dict[str, Any]) -> bytes:
    """`content` is a store's values. It holds all the user's text, which as Base64 can never be markup."""
    return _PAGE.format(
        styles=assets.styles(),
        bokeh=base64.b64encode(assets.bokeh_script()).decode(),
        content=base64.b64encode(gzip.compress(pack(content), compresslevel=3, mtime=0)).decode(),
        script=re.sub(r"<(?=/script|!--)", r"\\x3c", assets.script()),
    ).encode()
