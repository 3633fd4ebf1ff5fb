"""Plans, CAD, stylus traces and rings by size from the page alone; and the page on small screens and for all eyes."""

import json
import re

import numpy as np
import pytest
from cad_helpers import BLOCK, mesh_of, saved, scanned
from page_helpers import answering, expect_accessible, open_from_history, result_of, settled
from playwright.sync_api import expect
from process_helpers import traces
from web_helpers import box_of


def test_dented_scan_is_compared_with_a_dropped_model_and_turned(user, tmp_path):
    mesh_of(BLOCK).export(tmp_path / "block.STL", "stl")
    user.go("Scan")
    user.drop(tmp_path / "block.STL")
    user.type("Tolerance, ± mm", "0,15")
    user.drop(saved(tmp_path / "part.npy", scanned(bump_mm=-0.3)))
    assert result_of(user, "part.npy")["least_mm"] == pytest.approx(-0.3, abs=0.02)
    expect(user.panel).to_contain_text(re.compile(r"FAIL.*Least metal\s*-0\.(29|30|31)\d mm"))
    pixels = user.pixels("Point cloud")
    is_dent = (pixels[..., 2] > 100) & (pixels[..., 1] < 50)
    assert 0 < is_dent.sum() < 0.05 * (pixels[..., 1] > 100).sum()
    expect_accessible(user)
    user.view("Point cloud").press("ArrowLeft")
    assert not np.array_equal(user.pixels("Point cloud"), pixels)
    user.page.reload()
    expect(user.panel).to_contain_text("FAIL")
    expect(user.field("Job")).to_have_value("deviate")


def test_stylus_trace_is_judged_named_and_found_in_the_history(user, tmp_path):
    user.go("Surface")
    user.drop(traces(tmp_path, ["stylus.TXT"])[0])
    ra_um = result_of(user, "stylus.TXT")["ra_um"]
    assert ra_um == pytest.approx(0.2 / np.pi, rel=0.02)
    user.type("Most Rz, µm", "0,15")
    expect(user.panel).to_contain_text(re.compile(r"FAIL.*✕ Rz\s*0\.(2|19\d|20\d) µm"))
    expect_accessible(user)
    user.go("History")
    user.page.evaluate("window.prompt = () => 'Mould 7/B'; 0")
    user.main.get_by_role("button", name="Name the result of stylus.TXT").first.click()
    user.type("Search", "7/b mould")
    expect(user.main.get_by_role("link")).to_have_count(1)
    expect_accessible(user)
    user.field("Verdict").select_option("pass")
    expect(user.main.get_by_role("link")).to_have_count(0)
    user.field("Verdict").select_option("fail")
    open_from_history(user, "Mould 7/B", "Ra 0.06")
    expect(user.field("Most Rz, µm")).to_have_value("0,15")


def test_ring_by_size_is_engraved_on_a_named_machine_and_saved_under_a_date(user):
    user.go("Engrave")
    user.button("A ring by its size…").click()
    for label, text in (("Ring size", "54"), ("Width along the finger, mm", "5"), ("Wall's thickness, mm", "1,5")):
        user.page.get_by_label(label).fill(text)
    user.page.keyboard.press("Enter")
    expect(user.view("UV maps")).to_contain_text(f"{54 + 3 * np.pi:.1f} \N{MULTIPLICATION SIGN} 5.0 mm")
    user.field("Machine profile").select_option(label="GRBL with a chuck")
    user.field("Font").select_option("line-script")
    user.field("Text").fill("Anna")
    user.button("Add text").click()
    user.type("Power, S", "300")
    user.type("Feed, mm/min", "600")
    user.button("Make the toolpath").click()
    moves = [line for line in user.download("toolpath.nc").read_text().splitlines() if line.startswith("G1 ")]
    assert set(re.findall(r"[XYZA]", "".join(moves))) == {"X", "Y"}
    expect_accessible(user)
    user.page.evaluate("window.prompt = () => 'Anna e Marco 12/06/2026'; 0")
    with user.page.expect_download() as download:
        user.button("Save the project").click()
    assert download.value.suggested_filename == "Anna e Marco 12-06-2026.json"
    assert json.loads(download.value.path().read_text())["machine"]["controller"] == "grbl"
    user.page.reload()
    expect(user.field("Machine profile")).to_have_value("grbl-chuck")
    expect(user.field("Font")).to_have_value("line-script")


def test_lost_answer_can_be_tried_again_and_a_dialog_takes_its_own_drop(user, washer_file):
    user.page.route("**/api/outline", lambda route: route.abort(), times=1)
    user.drop(washer_file)
    user.button("Try again").click()
    expect(user.panel).to_contain_text("Size, px")
    user.button("Calibrate from a chessboard…").click()
    user.drop(washer_file, "board.png")
    expect(user.page.get_by_label("Photos of the board")).to_have_value(re.compile("board.png"))
    expect(user.panel.locator("h2")).to_have_text("washer.png")


def test_sample_joins_no_real_dataset_and_waiting_photos_stop_a_training(user):
    user.go("Surface")
    user.button("With defects").click()
    expect(user.panel).to_contain_text(re.compile(r"✕ Defect model\s*Shipped"))
    user.button("Teach defects").click()
    expect(user.field("Dataset")).to_have_value("samples")
    expect_accessible(user)
    questions = answering(user, agrees=False)
    user.button("Train").click()
    expect(user.button("Train")).to_be_enabled()
    assert questions == ["1 photo is not saved yet. Train without it?"]


@pytest.mark.parametrize("width", [390, 1024])
def test_verdict_is_on_a_small_screen_and_covered_controls_take_no_keys(user, width):
    user.page.set_viewport_size({"width": width, "height": 700})
    expect(user.main.get_by_role("button", name="Solid", include_hidden=True)).to_be_hidden()
    user.button("Washer with drawing").click()
    box = box_of(user.panel.locator(".verdict"))
    assert 0 <= box["x"] < box["x"] + box["width"] <= width == user.page.evaluate("document.body.scrollWidth")
    assert box["y"] + user.page.evaluate("scrollY") + box["height"] < 700


def test_defect_model_shows_both_error_rates_and_what_to_add(user):
    verdicts = [("good", "pass"), ("good", "unknown"), ("good", "pass"), ("crack", "pass"), ("crack", "fail")]
    cases = [
        {"name": f"{number}.png", "truth": truth, "new": {"value": verdict}}
        for number, (truth, verdict) in enumerate(verdicts)
    ]
    report = {"task": "defects", "model": {"name": "a.model"}, "scores": {"new": 0.6}, "cases": cases, "links": {}}
    drawn = """async (report) => {
        const [{ comparison }, { h }] = await Promise.all([import("/static/old-and-new.js"), import("/static/dom.js")]);
        return h("div", {}, comparison(report)).textContent;
    }"""
    text = user.page.evaluate(drawn, report)
    assert "Defective photos that pass: 1 of 2Good photos that are stopped: 1 of 3" in text
    assert "like those in 3.png, and paint them.Add more good photos like 1.png." in text


def test_italian_page_shows_and_takes_decimal_commas_and_gets_an_italian_report(visit, address):
    user = visit(address, locale="it-IT")
    user.button("Rondella con disegno").click()
    expect(user.field("Tolleranza, ± mm")).to_have_value("0,05")
    report = user.main.get_by_role("link", name="Stampa il rapporto").get_attribute("href")
    assert '<html lang="it"' in user.page.request.get(address + report).text()
    assert not re.search(r"-0,0+\b|\d\.\d", user.panel.locator("table").first.inner_text())
    user.main.get_by_role("button", name="piano").first.click()
    user.panel.get_by_role("button", name="Diameter outer").first.click()
    user.type("Massimo", "20,050")
    settled(user)
    expect(user.panel).to_contain_text("19,8 … 20,050")
    assert "⚠" not in user.panel.inner_text()
