import re

import cv2
import ezdxf
import numpy as np
import pytest
from camera_helpers import board, photo_of, plate, plate_dxf
from helpers import disc, photograph, save
from page_helpers import settled
from playwright.sync_api import expect
from process_helpers import free_port
from scan_helpers import photoneo_ply, spoiled_points
from surface_helpers import blurred_beyond, eroded, with_burn
from web_helpers import box_of, middle_of, orange, serving

import partsight
from partsight.formats.scans import decode_scan


def test_photo_to_dimensions_solid_and_files(user, washer_file):
    user.drop(washer_file)
    expect(user.panel).to_contain_text(re.compile(r"No scale was given.*Ø (400\.0|399\.9)"))
    user.type("Scale, px/mm", "20,0")
    user.type("Height, mm", "3")
    user.field("Refinement").select_option(label="Off, faster")
    user.type("Smoothing, %", "0.2")
    expect(user.view("Photo").locator("text")).to_have_text(
        [re.compile(r"Ø (20\.00|19\.99)"), re.compile(r"Ø (10\.00|9\.99)")]
    )
    settled(user)
    assert '"rough_only": true' in user.download("result.json").read_text()
    radii = sorted(circle.dxf.radius for circle in ezdxf.readfile(user.download("outline.dxf")).modelspace())
    assert radii == pytest.approx([5, 10], abs=0.01)
    user.button("Solid").click()
    before = user.pixels("Solid")
    user.drag(middle_of(user.view("Solid")), middle_of(user.view("Solid")) - (0, 95))
    assert (before > 90).mean() > 1.5 * (user.pixels("Solid") > 90).mean() > 0.02


def test_zoom_reaches_the_photos_own_pixels_and_fetches_only_what_is_in_view(user, tmp_path):
    photo = cv2.resize(photograph(disc(400, 300, 200)), (6000, 4500))
    photo[2250, 3000] = 255
    tiles = []
    user.page.on("request", lambda request: re.search(r"/photos/\w+/\d", request.url) and tiles.append(request.url))
    user.choose("Choose a photo", save(tmp_path / "huge.png", photo))
    expect(user.panel).to_contain_text("Ø")
    user.field("Dimensions").uncheck()
    user.page.mouse.move(*middle_of(user.view("Photo")))
    user.page.mouse.wheel(0, -4000)
    expect(user.view("Photo").locator("output")).to_have_text("6400 %")
    expect(user.view("Photo")).to_have_attribute("aria-busy", "false")
    white = (user.pixels("Photo")[:-60] == 255).all(axis=2)
    assert white.sum() == 64 * 64
    assert len(tiles) < 20


def test_calibration_and_drawing_give_the_deviations(user, tmp_path):
    user.button("Calibrate from a chessboard…").click()
    dialog = user.page.get_by_role("dialog")
    dialog.get_by_label("Photos of the board").set_input_files(save(tmp_path / "board.png", photo_of(board())))
    dialog.get_by_label("Side of one square").fill("6,5")
    dialog.get_by_role("button", name="Calibrate").click()
    expect(user.field("Scale, px/mm")).to_be_disabled()
    plate_dxf(tmp_path / "plate.dxf")
    user.choose("Add a file: Drawing", tmp_path / "plate.dxf")
    user.type("Tolerance, ± mm", "0.3")
    user.choose("Choose a photo", save(tmp_path / "plate.png", photo_of(plate(diameter=9.2))))
    expect(user.panel.locator(".verdict b")).to_have_text("✕ FAIL")
    expect(user.panel).to_contain_text(re.compile(r"\+1\.(19|20)"))
    user.button("Deviations").click()
    assert orange(user.pixels("Deviations")) > 50


def test_samples_scale_is_not_applied_to_the_users_own_photo(user, washer_file):
    user.button("Bracket").click()
    expect(user.panel).to_contain_text(re.compile(r"(30\.00|29\.99)\d × (19\.00|18\.99)"))  # noqa: RUF001
    user.page.reload()
    user.type("Height, mm", "7")
    user.choose("Choose a photo", washer_file)
    expect(user.panel).to_contain_text(re.compile("in place of the sample's: “Scale, px/mm”.*No scale was given"))
    expect(user.field("Height, mm")).to_have_value("7")


def test_bad_upload_shows_its_cause_as_text_and_loses_nothing(user, washer_file, tmp_path):
    user.type("Scale, px/mm", "20")
    user.drop(washer_file, "a&amp;b 'c'.png")
    expect(user.panel).to_contain_text("Ø 20.00")
    (tmp_path / "torn.png").write_bytes(washer_file.read_bytes()[:5000])
    user.drop(tmp_path / "torn.png", "<img src=x onerror=boom()>.png")
    expect(user.problem).to_contain_text("<img src=x onerror=boom()>.png: The file is damaged")
    expect(user.panel.locator(".outdated")).to_be_visible()
    user.button("Dismiss").click()
    expect(user.panel.locator(".outdated")).to_be_hidden()
    expect(user.panel).to_contain_text(re.compile(r"a&amp;b 'c'\.png.*Ø 20\.00"))
    expect(user.field("Scale, px/mm")).to_have_value("20")


def test_slider_recolours_without_asking_the_server_and_the_files_follow_it(user, tmp_path):
    user.go("Scan")
    user.button("Parts on a table").click()
    expect(user.panel).to_contain_text("removed")
    marked = orange(user.pixels("Point cloud"))
    requests = []
    user.page.on("request", lambda request: requests.append(request.url))
    user.main.get_by_role("slider").fill("20")
    assert orange(user.pixels("Point cloud")) > marked > 100
    for view in ("Before", "After"):
        user.button(view).click()
        assert orange(user.pixels("Point cloud")) == 0
    assert requests == []
    removed, points = (
        int(count.replace(",", "")) for count in re.search(r"([\d,]+) of ([\d,]+)", user.panel.inner_text()).groups()
    )
    user.button("Make the files at this threshold").click()
    settled(user)
    assert decode_scan(user.download("cleaned.pcd").read_bytes(), ".pcd").scan.valid.sum() == points - removed


def test_classes_are_shown_in_colour(user, tmp_path):
    (tmp_path / "scan.ply").write_bytes(photoneo_ply(spoiled_points()[0]))
    user.go("Scan")
    user.field("Job").select_option(label="Find classes")
    user.choose("Add a file: Model", f"{partsight.__path__[0]}/models/shipped/scan.model")
    settled(user)
    user.choose("Choose a scan", tmp_path / "scan.ply")
    expect(user.panel.locator("tr").nth(1)).to_contain_text("geometry")
    pixels = user.pixels("Point cloud")
    assert (pixels[..., 2] - pixels[..., 0] > 80).mean() > 0.1


def test_surface_shows_verdict_ra_defects_and_what_was_left_out(user, tmp_path, roughness_file):
    user.go("Surface")
    user.choose("Add a file: Roughness model", roughness_file)
    expect(user.field("Defect model")).to_have_value("none")
    user.field("Defect model").select_option(label="Shipped")
    user.choose(
        "Choose a photo", save(tmp_path / "burned.png", blurred_beyond(with_burn(eroded(0.9).photo, 250, 220, 30), 600))
    )
    expect(verdict := user.panel.locator(".verdict b")).to_have_text("✕ FAIL")
    assert box_of(verdict)["height"] > 36
    ra, low, high = map(float, re.search(r"Ra ([\d.]+) µm\s+([\d.]+) to ([\d.]+)", user.panel.inner_text()).groups())
    assert low < ra == pytest.approx(0.9, rel=0.25)
    assert ra < high
    pixels = user.pixels("Photo")
    is_pink = (pixels[..., 0] - pixels[..., 1] > 80) & (pixels[..., 2] > 150)
    assert np.nonzero(is_pink)[1].min() > 0.7 * pixels.shape[1]
    assert orange(pixels[:, : pixels.shape[1] // 2]) == orange(pixels) > 100


def test_open_page_and_history_survive_a_restart_and_a_missing_sam_is_explained(visit, tmp_path, washer_file):
    port = free_port()
    with serving(tmp_path / "workspace", port=port) as address:
        user = visit(address)
        user.type("Scale, px/mm", "10")
        user.choose("Choose a photo", washer_file)
        expect(user.panel).to_contain_text(re.compile(r"Ø (40\.00|39\.99)"))
        user.page.request.delete(f"{address}/api/results/{user.page.url.split('/')[-1]}")
    user.type("Scale, px/mm", "20")
    expect(user.problem).to_contain_text("does not answer")
    with serving(tmp_path / "workspace", port=port, env={"HF_HUB_OFFLINE": "1"}):
        user.button("Try again").click()
        expect(user.panel).to_contain_text("Ø 20.00")
        user.button("Correct the mask").click()
        expect(user.button("Undo")).to_be_enabled()
        user.button("Click or box").click()
        expect(user.view("Photo and mask")).to_have_attribute("aria-busy", "false")
        user.page.mouse.click(*user.place("Photo and mask", (260, 290), (800, 600)))
        expect(user.problem).to_contain_text("go online once")
        user.go("History")
        expect(user.main.locator("img")).to_have_js_property("naturalWidth", 360)
        user.main.get_by_role("link", name="washer.png").click()
        expect(user.panel).to_contain_text("Ø 20.00")
        expect(user.field("Scale, px/mm")).to_have_value("20")
        (edited := next(tmp_path.glob("workspace/results/*/washer")) / "outline.dxf").write_text("edited")
        user.go("History")
        user.button("Delete the result of washer.png").click()
        expect(user.main.locator("img")).to_have_count(0)
    assert [path for path in tmp_path.glob("workspace/results/**/*") if path.is_file()] == [edited]


def test_italian_browser_gets_italian_that_fits_the_screen(visit, address, tmp_path):
    user = visit(address, locale="it-IT")
    user.button("Rondella con disegno").click()
    expect(user.panel.locator(".verdict")).to_contain_text(
        re.compile(r"SCARTO.*Il foro 1 si scosta di .* oltre 0.05 mm")
    )
    expect(user.panel).to_contain_text("Ø 10,50")
    user.choose("Scegli una foto", save(tmp_path / "bare.png", np.full((300, 300), 200, np.uint8)))
    expect(user.problem).to_contain_text("bare.png: Non è stato trovato alcun pezzo")
    too_wide = """() => [...document.querySelectorAll('html, .side, .panel, button')]
        .filter((element) => element.scrollWidth > element.clientWidth + 1).map((element) => element.innerText)"""
    for name in ("Incisione", "Scansione", "Superficie", "Insegna", "Cronologia", "Contorno"):
        user.go(name)
        assert user.page.evaluate(too_wide) == []
        assert user.page.evaluate("document.documentElement.scrollHeight") == 650
    user.page.get_by_label("Lingua").select_option("en")
    expect(user.page.get_by_role("link", name="History")).to_be_visible()


def test_keyboard_alone(user):
    def tab_to(target):
        for _ in range(60):
            user.page.keyboard.press("Tab")
            if target.evaluate("(element) => element === document.activeElement"):
                return
        pytest.fail("it cannot be reached")

    tab_to(user.button("Ring"))
    user.page.keyboard.press("Enter")
    expect(user.panel).to_contain_text("Ø")
    percent = int(user.view("Photo").locator("output").inner_text().split()[0])
    tab_to(user.view("Photo"))
    user.page.keyboard.press("+")
    expect(user.view("Photo").locator("output")).to_have_text(
        re.compile("|".join(f"^{2 * percent + n} " for n in (-1, 0, 1)))
    )
    tab_to(user.button("Engrave it"))
    user.page.keyboard.press("Enter")
    expect(user.field("Text")).to_be_enabled()
    tab_to(user.field("Text"))
    user.page.keyboard.type("Anna\n")
    expect(user.field("Across, mm")).to_have_value("0")
    tab_to(user.view("UV maps"))
    for key in ("Shift+ArrowRight", "ArrowRight", "r"):
        user.page.keyboard.press(key)
    expect(user.field("Angle, °")).to_have_value("5")
    expect(user.field("Across, mm")).to_have_value("1.1")
