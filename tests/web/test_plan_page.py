"""From a drawing to a plan by clicking, and on to a batch with its charts."""

import csv
import re
import tomllib

import numpy as np
import pytest
from camera_helpers import plate_dxf
from helpers import save
from page_helpers import expect_accessible, settled
from playwright.sync_api import expect
from station_helpers import frame, recipes, scene
from web_helpers import box_of, middle_of


def click_plate(user, *places_mm):
    """The plate is 50 by 30 mm about the origin."""
    box = box_of(user.view("Drawing"))
    px_per_mm = min(box["width"] / 50, box["height"] / 30) / 1.3
    for x, y in places_mm:
        user.page.mouse.click(*(middle_of(user.view("Drawing")) + np.array([x, -y]) * px_per_mm))
    settled(user)


def test_datums_and_checks_are_clicked_on_an_inch_drawing_and_outlast_a_reload(user, tmp_path):
    user.go("Plan")
    user.drop(plate_dxf(tmp_path / "inches.dxf", units=1, scale=1 / 25.4))
    user.button("Remove all checks").click()
    for tool, places in [("Datum A", [(-15, -7)]), ("Datum B", [(0, -15)]), ("Distance", [(25, 0), (-25, -3)])]:
        user.button(tool).click()
        click_plate(user, *places)
    expect(user.panel).to_contain_text("Drawn: 50.000 mm")
    expect(user.field("Least")).to_be_focused()
    user.page.keyboard.type("49,95")
    user.type("Most", "5,1")
    expect(user.panel).to_contain_text("⚠ 1 Distance")
    user.button("Save, and inspect with it").click()
    expect(user.problem).to_contain_text("49.95")
    user.type("Most", "50,1")
    click_plate(user, (25, 0), (0, 15))
    expect(user.problem).to_contain_text("90")
    click_plate(user, (-15, -7), (14, 6))
    user.type("Only along", "x")
    expect(user.field("Most")).to_have_value("29.3")
    for _ in range(2):
        user.button("Undo").click()
    user.button("Position").click()
    click_plate(user, (16, 7))
    user.page.keyboard.type("0.15\n")
    expect_accessible(user)
    user.page.reload()
    expect(user.view("Drawing").locator(".balloon")).to_have_text(["A", "B", "1", "2"])
    user.button("Save, and inspect with it").click()
    expect(user.field("Plan").locator("option:checked")).to_have_text("inches.toml")
    plan = tomllib.loads(user.download("Download").read_text(encoding="utf-8"))
    assert np.multiply(plan["datums"], 25.4) == pytest.approx(np.array([(-15, -7), (0, -15)]), abs=0.001)
    width, position = plan["check"]
    assert (width["kind"], width["limits"], position["limits"]) == ("distance", [49.95, 50.1], [0, 0.15])
    assert np.multiply(position["at"][0], 25.4) == pytest.approx([14, 6], abs=0.001)


def test_plan_stays_with_its_own_drawing_among_namesakes_and_judges_a_batch(user, client, tmp_path):
    recipes(tmp_path)
    user.type("Scale, px/mm", "20")
    user.drop(tmp_path / "washer.dxf")
    user.button("Make a plan from it").click()
    client.put("/api/files/drawing?name=washer.dxf", content=plate_dxf(tmp_path / "other.dxf").read_bytes())
    user.button("Save, and inspect with it").click()
    expect(user.button("Edit the plan")).to_be_visible()
    wide = save(tmp_path / "part 10.png", scene("wide"))
    user.drop(wide)
    rows = user.panel.locator("table", has_text="Limits").locator("tr")
    expect(rows.nth(1)).to_contain_text(re.compile(r"✕.*(10\.99|11\.00)\d ±.*9\.800 …\s10\.200"))
    balloons = user.view("Photo").locator(".balloon")
    expect(balloons).to_have_count(rows.count() - 1)
    expect(balloons.first).to_contain_text("✕")
    expect_accessible(user)

    good = [save(tmp_path / f"part {n}.png", frame("good", np.random.default_rng(n))) for n in (8, 9)]
    (tmp_path / "empty.png").touch()
    user.choose("Choose a photo", wide, *good, tmp_path / "empty.png")
    expect(user.panel.locator("table").first).to_have_text(re.compile("FAIL1! Refused1✓ PASS2"))
    expect(user.main.frame_locator("iframe").locator(".control")).to_have_count(3)
    with user.download("statistics.csv").open(encoding="utf-8-sig") as file:
        bore = next(row for row in csv.DictReader(file) if row["name"] == "Diameter hole-1")
    assert (int(bore["count"]), float(bore["mean"])) == pytest.approx((3, 31 / 3), abs=0.005)
    expect_accessible(user)
    user.panel.get_by_role("link", name="part 10.png").click()
    expect(rows.nth(1)).to_contain_text("✕")
    user.page.context.add_init_script("window.print = () => { document.title = 'printed' }")
    with user.page.expect_popup() as report:
        user.main.get_by_role("link", name="Print the report").click()
    expect(report.value).to_have_title("printed")
    user.page.go_back()
    expect(user.panel.locator("h2")).to_have_text("4 files")
    user.page.reload()
    expect(user.panel).to_contain_text("empty.png: the file is empty")
    user.drop(plate_dxf(tmp_path / "revised.dxf"), "washer.dxf")
    expect(user.field("Plan")).to_have_value("")


def test_batch_with_a_refused_file_does_not_pass_and_a_cavity_has_one_ra(user, roughness_file, specimens, tmp_path):
    photos = sorted(specimens.glob("images/*"))[:2]
    (tmp_path / "notes.png").write_text("no photo")
    (tmp_path / "places.csv").write_text(f"Image;x_mm;y_mm\n{photos[0].name};0;0\n{photos[1].name};2,5;0\n")
    user.go("Surface")
    user.choose("Add a file: Roughness model", roughness_file)
    user.type("Most Ra, µm", "50")
    user.choose("Choose a photo", *photos, tmp_path / "notes.png")
    expect(user.panel).to_contain_text(re.compile("UNKNOWN.*Refused1✓ PASS2"))
    user.field("Several photos are").select_option("cavity")
    user.choose("Choose a photo", *photos, tmp_path / "places.csv")
    expect(user.panel).to_contain_text(re.compile(r"PASS.*Ra [\d.]+ µm"))
    user.page.reload()
    user.button("Map of Ra").click()
    expect_accessible(user)
    user.type("Most Ra, µm", "0,01")
    expect(user.panel).to_contain_text("FAIL")
    assert "2.5,0" in user.download("photos.csv").read_text(encoding="utf-8")


def test_stored_file_is_named_found_and_deleted(user, client):
    client.put("/api/files/font?name=signs.ttf", content=b"letters")
    user.go("History")
    user.button("Files").click()
    user.page.evaluate("window.prompt = () => 'Wedding <i>script</i>'; 0")
    user.button("Name signs.ttf").click()
    user.type("Search", "font WEDDING")
    expect(user.main.get_by_role("row")).to_have_count(2)
    expect_accessible(user)
    user.button("Delete Wedding <i>script</i>").click()
    expect(user.main).to_contain_text("There are no such files")
    assert client.get("/api/files/font/signs.ttf").status_code == 404
