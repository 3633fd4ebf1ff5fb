"""From choosing a generated 100 MP PNG in Chromium to its first whole view on the page, beside decoding it alone."""

import shutil
import statistics
import time
from functools import partial

import cv2
from _measure import header, row, timed, warm_seconds
from _page import workbench
from _parts import large_photo


def first_view(browser, address, path):
    """The seconds to the first view, and to the outline on it."""
    page = browser.new_page(viewport={"width": 1366, "height": 650})
    page.goto(address)
    page.get_by_role("button", name="Ring", exact=True).last.click()
    page.wait_for_selector("#page-outline .figure")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a photo").click()
    start = time.perf_counter()
    chooser.value.set_files(path)
    shown = """(name) => document.querySelector('.panel h2').innerText === name
        && document.querySelector('.view').ariaBusy === 'false'"""
    page.wait_for_function(shown, arg=path.name)
    first = time.perf_counter() - start
    more = timed(partial(page.wait_for_selector, "#page-outline .figure"))[1]
    page.close()
    return first, first + more


def main(options):
    path = large_photo(options.scratch)
    decode = warm_seconds(partial(cv2.imread, str(path), cv2.IMREAD_GRAYSCALE), 3)
    with workbench(options.scratch / "workspace") as (browser, address):
        # Each has another name, so that nothing is remembered of the one before.
        times = [first_view(browser, address, shutil.copy(path, path.with_stem(f"view-{n}"))) for n in range(3)]
    first, traced = map(statistics.median, zip(*times, strict=True))
    header("Case", "Result")
    row("Decoding alone", f"{decode:.2f} s")
    row("First view", f"{first:.2f} s, {first / decode:.1f} times that")
    row("With its outline", f"{traced:.1f} s")
