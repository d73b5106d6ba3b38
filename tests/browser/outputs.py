"""What leaves a widget as a file: its saved page, and its downloads."""

from driver import Map


def opened(widget, page, folder):
    """Save a widget as map.html in `folder`, close it, and return its view in `page`."""
    widget.wait().save_html(folder / "map.html")
    widget.close()
    page.goto((folder / "map.html").as_uri())
    return Map(page.locator(".tsne").first).drawn()


def download(view, name):
    """The file that this button under Save gives."""
    if not view.control("Ways to save").is_visible():
        view.click("Save")
    with view.root.page.expect_download() as started:
        view.click(name)
    return started.value.path()
