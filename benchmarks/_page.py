"""A server, and Chromium to look at it."""

import shutil
import subprocess
from contextlib import contextmanager

from _measure import PARTSIGHT
from playwright.sync_api import sync_playwright

# With no graphics card, only WebGL should pay for an emulated one.
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--enable-unsafe-swiftshader",
    "--disable-accelerated-2d-canvas",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
]


@contextmanager
def workbench(workspace):
    """The browser, and the address that signs it in."""
    command = [*PARTSIGHT, "serve", "--port", "0", "--no-browser", "--workspace", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = next(word for word in server.stdout.readline().split() if word.startswith("http"))
            yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_FLAGS), address
        finally:
            server.terminate()
