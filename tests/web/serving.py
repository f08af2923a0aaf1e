"""A real `rigd web`, and a real browser to point at it."""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.rig import until

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# So that it asks nothing of any host but ours.
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
DESK = {"viewport": {"width": 1280, "height": 860}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}


class Server:
    """On a free port of loopback."""

    def __init__(self, *arguments):
        self._command = [sys.executable, "-m", "rigd", "web", "--port", "0", *map(str, arguments)]

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        with self._log.open("w") as log:
            self.process = subprocess.Popen(self._command, stderr=log)
        self.url = until(self._address)[0]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def _address(self):
        assert self.process.poll() is None, self.log
        return re.search(r"http://\S+(?=/\n)", self.log)

    @property
    def log(self):
        return self._log.read_text()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)
