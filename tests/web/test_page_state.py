"""The form, the verdict and the downloads of a job's page always agree."""

import json
import re

import ezdxf
import numpy as np
import pytest
import shapely
from camera_helpers import board, photo_of
from helpers import disc, photograph, save
from page_helpers import answering, delaying, open_from_history, result_of, settled
from playwright.sync_api import expect
from surface_helpers import eroded
from web_helpers import box_of, orange

TOLERANCE = "Tolerance, ± mm"


def washer_photo(path, bore_mm):
    """20 mm across, at 20 px/mm."""
    return save(path, photograph(disc(400, 300, 200) - disc(400, 300, 10 * bore_mm)))


@pytest.fixture
def checker(user, tmp_path):
    """Has passed `first.png`, whose bore is 0.4 mm too wide, at a tolerance of 0.5 mm."""
    document = ezdxf.new(units=4)
    for radius in (10, 5):
        document.modelspace().add_circle((0, 0), radius)
    document.saveas(tmp_path / "washer.dxf")
    user.type("Scale, px/mm", "20")
    user.choose("Add a file: Drawing", tmp_path / "washer.dxf")
    user.type(TOLERANCE, "0.5")
    user.choose("Choose a photo", washer_photo(tmp_path / "first.png", 10.4))
    expect(user.panel.locator(".verdict b")).to_have_text("✓ PASS")
    settled(user)
    return user


def reload(user):
    user.page.reload()


def go_back(user):
    user.go("Scan")
    user.page.go_back()


def reopen(user):
    open_from_history(user, "first.png", "Comparison")


@pytest.mark.parametrize("come_back", [reload, go_back, reopen])
def test_tolerance_that_is_typed_after_coming_back_holds_for_the_next_photo(checker, tmp_path, come_back):
    come_back(checker)
    assert result_of(checker, "first.png")["verdict"] == "pass"
    checker.type(TOLERANCE, "0.1")
    checker.choose("Choose a photo", washer_photo(tmp_path / "next.png", 10.4))
    result = result_of(checker, "next.png")
    assert (result["verdict"], result["settings"]["tolerance_mm"]) == ("fail", 0.1)
    checker.page.reload()
    expect(checker.field(TOLERANCE)).to_have_value("0.1")


def test_ra_limit_that_is_typed_after_a_reload_holds_for_the_next_photo(user, tmp_path, roughness_file):
    user.go("Surface")
    user.choose("Add a file: Roughness model", roughness_file)
    user.type("Most Ra, µm", "40")
    user.choose("Choose a photo", save(tmp_path / "smooth.png", eroded(0.9).photo))
    result_of(user, "smooth.png")
    user.page.reload()
    result_of(user, "smooth.png")
    user.field("Most Ra, µm").fill("0.3")
    user.drop(save(tmp_path / "rough.png", eroded(0.9, seed=1).photo))
    result = result_of(user, "rough.png")
    assert (result["verdict"], result["settings"]["ra_max_um"]) == ("fail", 0.3)


@pytest.mark.parametrize(("agrees", "tolerance_mm"), [(True, 0.5), (False, 0.1)])
def test_old_results_settings_reach_a_new_photo_only_if_the_user_agrees(checker, tmp_path, agrees, tolerance_mm):
    old = checker.page.url
    checker.type(TOLERANCE, "0.1")
    assert result_of(checker, "first.png")["verdict"] == "fail"
    checker.page.goto(old)
    expect(checker.field(TOLERANCE)).to_have_value("0.5")
    questions = answering(checker, agrees=agrees)
    checker.choose("Choose a photo", washer_photo(tmp_path / "next.png", 10.4))
    assert result_of(checker, "next.png")["settings"]["tolerance_mm"] == tolerance_mm
    expect(checker.field(TOLERANCE)).to_have_value(str(tolerance_mm))
    assert f"{TOLERANCE}: 0.5 (yours: 0.1)" in questions[0]


def test_two_windows_keep_their_own_settings_through_a_reload(checker):
    other = checker.page.context.new_page()
    other.goto(checker.page.url.partition("#")[0])
    other.get_by_label(TOLERANCE).first.fill("2")
    other.get_by_label(TOLERANCE).first.press("Tab")
    checker.page.goto(checker.page.url.partition("#")[0])
    expect(checker.field(TOLERANCE)).to_have_value("0.5")


def test_first_keystroke_withdraws_the_verdict_and_a_reload_does_not_undo_it(checker):
    checker.field(TOLERANCE).fill("0.1")
    expect(checker.panel.locator(".outdated")).to_be_visible()
    expect(checker.main.get_by_role("link", name="report.html")).to_have_count(0)
    checker.page.reload()
    settled(checker)
    expect(checker.field(TOLERANCE)).to_have_value("0.1")
    expect(checker.panel.locator(".verdict")).to_have_count(0)


def test_drawing_that_was_deleted_elsewhere_is_not_dropped_in_silence(checker, client, tmp_path):
    client.delete(f"/api/files/drawing/{checker.field('Drawing').input_value()}").raise_for_status()
    checker.page.reload()
    expect(checker.field("Drawing").locator("option:checked")).to_have_text("A deleted file")
    checker.choose("Choose a photo", washer_photo(tmp_path / "next.png", 10.4))
    expect(checker.panel).to_contain_text("Not compared")


def test_comparison_opens_from_history_as_it_was_and_traces_nothing(checker, client):
    expect(checker.field("Smoothing, %")).to_be_disabled()
    before = checker.panel.inner_text()
    checker.page.goto(checker.page.url.partition("#")[0])
    methods = []
    checker.page.on("request", lambda request: methods.append(request.method))
    reopen(checker)
    result_of(checker, "first.png")
    assert checker.panel.inner_text() == before
    client.delete(f"/api/results/{client.get('/api/results?command=outline').json()[0]['id']}").raise_for_status()
    results = client.get("/api/results").json()
    reopen(checker)
    assert result_of(checker, "first.png")["verdict"] == "pass"
    expect(checker.main.get_by_role("link", name="outline.dxf")).to_have_count(0)
    assert set(methods) == {"GET"}
    assert client.get("/api/results").json() == results


def test_comparison_from_release_0_2_0_opens_with_its_picture(checker, workspace):
    (path,) = workspace.glob(f"results/{checker.page.url.rpartition('/')[2]}/*/result.json")
    report = json.loads(current := path.read_bytes()) | {"partsight": "0.2.0-stored"}
    del report["files"]["overlay.svg"], report["parts"][0]["flags"], report["parts"][0]["holes"][0]["verdict"]
    path.write_text(json.dumps(report))
    entry_path = path.parent.with_name("entry.json")
    entry = json.loads(entry_path.read_bytes())
    del entry["outline"], entry["artwork"]
    entry_path.write_text(json.dumps(entry))
    checker.page.reload()
    expect(checker.panel).to_contain_text(re.compile("PASS.*partsight 0.2.0-stored made this.*Hole 1"))
    expect(checker.view("Deviations")).to_be_visible()
    path.write_bytes(current)


def test_result_that_is_deleted_leaves_its_page(checker):
    checker.go("History")
    settled(checker)
    key = checker.main.locator("li").first.get_attribute("data-id")
    checker.main.locator("li").first.get_by_role("button", name="Delete").click()
    expect(checker.main.locator(f"[data-id='{key}']")).to_have_count(0)
    checker.go("Outline")
    expect(checker.panel.locator(".verdict")).to_have_count(0)


@pytest.mark.parametrize("slow", ["files/input", "api/compare", "deviations.png"])
def test_slow_answer_does_not_paint_over_the_next_photo(checker, tmp_path, slow):
    with delaying(checker, slow) as arrived:
        checker.choose("Choose a photo", washer_photo(tmp_path / "slow.png", 10.4))
        arrived()
        checker.choose("Choose a photo", washer_photo(tmp_path / "next.png", 13))
        expect(checker.panel.locator(".verdict b")).to_have_text("✕ FAIL")
    assert result_of(checker, "next.png")["verdict"] == "fail"
    checker.button("Photo").click()
    expect(checker.view("Photo")).to_contain_text(re.compile(r"Ø (13\.0|12\.9)"))


def test_setting_that_changes_while_a_photo_uploads_does_not_lose_the_photo(checker, tmp_path):
    with delaying(checker, "files/input") as arrived:
        checker.choose("Choose a photo", washer_photo(tmp_path / "next.png", 13))
        arrived()
        checker.type(TOLERANCE, "0.4")
    result = result_of(checker, "next.png")
    assert (result["verdict"], result["settings"]["tolerance_mm"]) == ("fail", 0.4)


def test_tolerance_that_is_typed_while_a_reload_is_still_opening_the_result_stays(checker):
    with delaying(checker, "deviations.png") as arrived:
        checker.page.reload()
        arrived()
        checker.type(TOLERANCE, "0.1")
    assert result_of(checker, "first.png")["verdict"] == "fail"
    expect(checker.field(TOLERANCE)).to_have_value("0.1")


def test_cancelled_calibration_is_neither_chosen_nor_stored(user, client, tmp_path):
    user.button("Calibrate from a chessboard…").click()
    dialog = user.page.get_by_role("dialog")
    dialog.get_by_label("Photos of the board").set_input_files(save(tmp_path / "unwanted.png", photo_of(board())))
    dialog.get_by_label("Side of one square").fill("6.5")
    dialog.get_by_role("button", name="Calibrate").click()
    while not any(file["name"] == "unwanted.png" for file in client.get("/api/files/input").json()):
        user.page.evaluate("() => new Promise(requestAnimationFrame)")
    dialog.get_by_role("button", name="Cancel").click()
    user.choose("Choose a photo", washer_photo(tmp_path / "next.png", 10))
    assert result_of(user, "next.png")["unit"] == "px"
    assert "unwanted.json" not in [file["name"] for file in client.get("/api/files/calibration").json()]


def test_failing_hole_has_one_number_and_is_marked_and_listed_among_forty(user, tmp_path):
    centres = [(x, y) for y in range(-16, 17, 8) for x in range(-28, 29, 8)]
    document = ezdxf.new(units=4)
    document.modelspace().add_lwpolyline([(-34, -22), (34, -22), (34, 22), (-34, 22)], close=True)
    for centre in centres:
        document.modelspace().add_circle(centre, 2)
    document.saveas(tmp_path / "sieve.dxf")
    holes = [disc(400 + 10 * x, 300 + 10 * y, 15 if (x, y) == (12, 8) else 20) for x, y in centres]
    photo = photograph(shapely.box(60, 80, 740, 520) - shapely.union_all(holes))
    user.type("Scale, px/mm", "10")
    user.type("Height, mm", "1")
    user.choose("Add a file: Drawing", tmp_path / "sieve.dxf")
    user.type(TOLERANCE, "0.25")
    user.choose("Choose a photo", save(tmp_path / "sieve.png", photo))
    expect(user.panel.locator(".verdict")).to_contain_text(re.compile("FAIL.*Hole 40 "))
    compared, measured = (user.panel.locator("tr", has_text="Hole 40").nth(index) for index in (0, 1))
    expect(compared).to_contain_text(re.compile(r"✕.*-(1\.0|0\.9)"))
    expect(measured).to_contain_text(re.compile(r"Ø (3\.0|2\.9)"))
    expect(user.view("Photo").locator("text.flag")).to_have_text("✕ Hole 40")
    ring = box_of(user.view("Photo").locator("circle.flag"))
    middle = np.array([ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2])
    assert middle == pytest.approx(user.place("Photo", (520, 380), (800, 600)), abs=3)
    assert orange(user.pixels("Photo")) > 50
    user.button("Show all 40").click()
    expect(user.panel.locator("table").last.locator("button")).to_have_count(40)
    user.button("Engrave it").click()
    user.field("On").select_option(label="Inner wall 40")
    user.field("Text").fill("A")
    user.button("Add text").click()
    user.type("Across, mm", "20")
    expect(user.problem).to_contain_text(re.compile(r"the way round, 9\.[345]"))
