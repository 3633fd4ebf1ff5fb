"""Takes the manual's screenshots of the workbench, on its generated samples."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from partsight.commands.samples import latch_drawing

FLAGS = ["--disable-background-networking", "--no-proxy-server", "--enable-unsafe-swiftshader"]


def press(page, name):
    page.locator(".page:visible").get_by_role("button", name=name, exact=True).last.click()
    page.wait_for_timeout(500)
    expect(page.locator(".busy:visible")).to_have_count(0, timeout=60_000)


def shoot(page, name):
    page.mouse.move(0, 0)
    page.wait_for_timeout(1000)
    page.screenshot(path=Path(__file__).with_name(f"{name}.jpg"), quality=85)


def screenshots():
    with tempfile.TemporaryDirectory() as workspace, sync_playwright() as playwright:
        command = [sys.executable, "-m", "partsight", "serve", "--port", "0", "--no-browser", "--workspace", workspace]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
                page = browser.new_page(viewport={"width": 1366, "height": 700}, device_scale_factor=1.25)
                page.goto(next(word for word in server.stdout.readline().split() if word.startswith("http")))
                press(page, "Bracket")
                shoot(page, "workbench")
                page.get_by_role("link", name="Plan").click()
                with page.expect_file_chooser() as chooser:
                    page.locator("#page-plan").get_by_role("button", name="Add a file: Drawing").click()
                chooser.value.set_files({"name": "latch.dxf", "mimeType": "", "buffer": latch_drawing()})
                page.locator("#page-plan .list button").nth(2).click()
                shoot(page, "workbench-plan")
                page.get_by_role("link", name="Engrave").click()
                press(page, "Try it on a sample ring")
                page.get_by_role("combobox", name="On", exact=True).select_option(label="Inner wall 1")
                page.get_by_label("Text", exact=True).fill("Anna e Luca")
                press(page, "Add text")
                page.locator("#page-engrave .list button").first.click()
                shoot(page, "workbench-engrave")
            finally:
                server.terminate()
