"""Each page of the workbench in Chromium, on small and large generated inputs: how soon it stirs, and answers."""

import ezdxf
import numpy as np
from _measure import header, row
from _page import workbench
from _parts import dense_points, link, photograph, photoneo_ply

from partsight.formats.photo import encode_png
from partsight.synthetic.surface import eroded_photo, specimen

# From the user's last event to the first change on the screen, and to the end of the work that followed.
_WATCH = """() => {
    const times = (window.times = {});
    const note = (event) => (times.began = event.timeStamp, times.stirred = null);
    for (const name of ["click", "change"]) addEventListener(name, note, true);
    const changed = () => requestAnimationFrame(() => {
        times.stirred ??= performance.now();
        times.ended = performance.now();
    });
    new MutationObserver(changed).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""
_IDLE = "() => window.times.stirred && !document.querySelector('.page:not([hidden]) [aria-busy=true]')"


def plate(path, holes_across):
    drawing = ezdxf.new(units=4)
    side = 10 * holes_across + 10
    drawing.modelspace().add_lwpolyline([(0, 0), (side, 0), (side, side), (0, side)], close=True)
    for place in np.ndindex(holes_across, holes_across):
        drawing.modelspace().add_circle(10 * np.add(place, 1), 2.5)
    drawing.saveas(path)
    return path


def written(path, content):
    path.write_bytes(content)
    return path


class Timer:
    def __init__(self, page):
        self.page = page
        self.main = page.locator(".page:visible")
        self.times = {}

    def done(self, name=None):
        self.page.wait_for_function(_IDLE, polling=50)
        assert not self.main.locator(".problem").inner_text()
        times = self.page.evaluate("({...times})")
        if name:
            self.times[name] = (times["stirred"] - times["began"], times["ended"] - times["began"])

    def go(self, link, name=None):
        self.page.get_by_role("link", name=link, exact=True).click()
        self.page.wait_for_selector(f"#page-{link.lower()}")
        self.done(name)

    def press(self, button, name=None):
        self.main.get_by_role("button", name=button, exact=True).last.click()
        self.done(name)

    def choose(self, button, paths, name):
        with self.page.expect_file_chooser() as chooser:
            self.main.get_by_role("button", name=button).click()
        self.page.evaluate("Object.assign(times, { began: performance.now(), stirred: null })")
        chooser.value.set_files(paths)
        self.done(name)

    def type(self, label, text, name=None):
        self.main.get_by_label(label, exact=True).fill(text)
        self.page.keyboard.press("Tab")
        self.done(name)


def times_of(page, folder, *, is_large):
    folder.mkdir()
    rng = np.random.default_rng(int(is_large))
    timer = Timer(page)
    drawing = plate(folder / "plate.dxf", 15 if is_large else 2)
    photo = encode_png(photograph(link, 5000 if is_large else 1000, rng, backlit=False)[0])
    timer.go("Outline")
    timer.choose("Choose a photo", written(folder / "link.png", photo), "Outline: a photo of 1 or 25 MP")
    photos = [encode_png(photograph(link, 480, rng, backlit=True)[0]) for _ in range(40 if is_large else 4)]
    paths = [written(folder / f"{number}.png", content) for number, content in enumerate(photos)]
    timer.choose("Choose a photo", paths, "Outline: a batch of 4 or 40 small photos")
    timer.go("Plan")
    timer.choose("Add a file: Drawing", drawing, "Plan: open a plate with 4 or 225 holes")
    timer.press("Roundness")
    timer.press("Take", "Plan: add a check")
    timer.go("Engrave")
    timer.choose("Open a DXF or a project", drawing, "Engrave: open that plate")
    timer.main.get_by_label("Text", exact=True).fill("Anna e Luca")
    timer.press("Add text", "Engrave: add text")
    timer.type("Across, mm", "3", "Engrave: move it")
    timer.go("Scan")
    scan = photoneo_ply(dense_points(rng, *((2064, 1544) if is_large else (640, 480)))[0])
    timer.choose("Choose a scan", written(folder / "scan.ply", scan), "Scan: 0.3 or 3.2 million points")
    timer.go("Surface")
    surface = np.tile(eroded_photo(rng, specimen(rng, 0.8)).photo, (4, 4) if is_large else 1)
    timer.choose("Choose a photo", written(folder / "edm.png", encode_png(surface)), "Surface: 0.4 or 5.7 MP")
    timer.go("History", "History: about 10 or 50 results")
    return timer.times


def main(options):
    with workbench(options.scratch / "pages-workspace") as (browser, address):
        page = browser.new_page(viewport={"width": 1366, "height": 650}, reduced_motion="reduce")
        page.set_default_timeout(300_000)
        page.on("dialog", lambda dialog: dialog.accept("5"))
        page.goto(f"{address}#history")
        page.wait_for_selector("#page-history")
        page.evaluate(_WATCH)
        small, large = (times_of(page, options.scratch / f"pages-{one}", is_large=one) for one in (False, True))
    header("Action", "Small: first change, answer", "Large: first change, answer")
    for name in small:
        row(name, *(f"{stirred:.0f} ms, {ended / 1000:.2f} s" for stirred, ended in (small[name], large[name])))
