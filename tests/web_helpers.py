"""A real server, and a real browser to look at it."""

import shutil
import subprocess
import sys
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from process_helpers import PARTSIGHT, free_port, is_listening, started, until

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--enable-unsafe-swiftshader",
    # With no GPU, only WebGL should pay for an emulated one.
    "--disable-accelerated-2d-canvas",
    "--disable-gpu-compositing",
    "--disable-gpu-rasterization",
    "--process-per-site",  # a new tab needs no new process
]
expect.set_options(timeout=90_000)
TOKENS = {}  # the workspace's own, by the address of each server


@contextmanager
def serving(workspace, *options, env=None, port=None):
    port = port or free_port()
    command = [*PARTSIGHT, "serve", "--port", port, "--workspace", workspace, "--no-browser", *options]
    with started(*command, stdout=subprocess.DEVNULL, env=env or {}):
        until(lambda: is_listening(port))
        address = f"http://127.0.0.1:{port}"
        if "--token" not in options:
            TOKENS[address] = (workspace / ".access/token").read_text()
        yield address


def program(address, token=None):
    """An HTTP client."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False)


def post(client, command, path, name=None, **fields):
    files = {key: (value.name, value.read_bytes()) for key, value in fields.items() if isinstance(value, Path)}
    files["file"] = (name or path.name, path.read_bytes())
    options = {key: value for key, value in fields.items() if key not in files}
    return client.post(f"/api/{command}", files=files, data=options)


@contextmanager
def chromium():
    if sys.platform == "win32":
        pytest.skip("Wine runs no Chromium")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "the tests of the page need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def box_of(locator):
    """A redraw can replace the element between finding and measuring it, which gives no box."""
    return until(locator.bounding_box, 30)


class Operator:
    """Does on the page that is showing only what a person could."""

    def __init__(self, page):
        self.page = page
        self.main = page.locator(".page:visible")
        self.panel = self.main.locator(".panel")
        self.problem = self.main.locator(".problem")

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).click()
        expect(self.page.get_by_role("link", name=name, exact=True)).to_have_attribute("aria-current", "page")

    def button(self, name):
        return self.main.get_by_role("button", name=name, exact=True).last

    def field(self, label):
        return self.main.locator("label").filter(has=self.page.get_by_text(label, exact=True)).locator("input, select")

    def type(self, label, text):
        self.field(label).fill(text)
        self.field(label).press("Tab")

    def choose(self, name, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.main.get_by_role("button", name=name).click()
        chooser.value.set_files(paths)

    def drop(self, path, name=None):
        make = """([base64, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
            return transfer;
        }"""
        files = self.page.evaluate_handle(make, [b64encode(path.read_bytes()).decode(), name or path.name])
        self.main.locator(".stage").dispatch_event("drop", {"dataTransfer": files})

    def download(self, target):
        link = self.main.get_by_role("link", name=target, exact=True).first if isinstance(target, str) else target
        with self.page.expect_download() as download:
            link.click()
        return download.value.path()

    def view(self, name):
        return self.main.get_by_role("application", name=name, exact=True)

    def pixels(self, name):
        """RGB, as the screen shows it."""
        self.page.evaluate("() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return cv2.imdecode(np.frombuffer(self.view(name).screenshot(), np.uint8), cv2.IMREAD_COLOR_RGB).astype(int)

    def place(self, name, point, size):
        """On the screen, of a point of a photo that is fitted to its view."""
        box = box_of(self.view(name))
        corner = np.array([box["x"], box["y"]])
        sides = np.array([box["width"], box["height"]])
        return (corner + sides / 2 + np.subtract(point, np.divide(size, 2)) * (sides / size).min() / 1.03).tolist()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()


def middle_of(locator):
    box = box_of(locator)
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def orange(pixels):
    return int(((pixels[..., 0] > 235) & (np.abs(pixels[..., 1] - 160) < 20) & (pixels[..., 2] < 70)).sum())
