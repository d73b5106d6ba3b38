"""A Chromium that Playwright can let go of. While attached, it has every message of the page copied to it."""

import contextlib
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, Playwright, sync_playwright

_FLAGS = (
    "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --remote-debugging-port=0 --window-size=1400,1700"
)


class Detachable:
    def __init__(self, playwright: Playwright, port: str) -> None:
        self._connect = lambda: playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
        self.attach()

    def attach(self) -> Page:
        self.browser = self._connect()
        self.page = self.browser.contexts[0].pages[0]
        self.page.set_default_timeout(90_000)
        return self.page

    def detach(self) -> None:
        self.browser.close()


@contextlib.contextmanager
def chromium(profile: Path) -> Iterator[Detachable]:
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        flags = [*_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        with subprocess.Popen([program, *flags, "about:blank"], stderr=subprocess.DEVNULL) as process:
            try:
                announcement = profile / "DevToolsActivePort"
                while not (announcement.exists() and announcement.read_text()):
                    assert process.poll() is None, "Chromium did not start."
                    time.sleep(0.1)
                yield Detachable(playwright, announcement.read_text().split()[0])
            finally:
                process.terminate()
