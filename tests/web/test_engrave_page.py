import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from page_helpers import settled
from playwright.sync_api import expect
from web_helpers import box_of, middle_of

import partsight

SQUARE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="30mm" height="30mm" viewBox="0 0 3 3"><path d="M0 0H3V3H0Z"/></svg>'
)


@pytest.fixture
def engraver(user):
    user.go("Engrave")
    user.button("Try it on a sample ring").click()
    expect(user.field("Size, mm")).to_have_value("2.2")
    settled(user)
    return user


def value(user, label):
    settled(user)
    return float(user.field(label).input_value())


def middle(user):
    handles = box_of(user.view("UV maps").locator(".frame"))
    return np.array([handles["x"] + (handles["width"] - 22) / 2, handles["y"] + handles["height"] / 2])


def test_text_is_dragged_scaled_and_turned_and_shows_on_the_solid(engraver):
    user = engraver
    titles = engraver.view("UV maps").locator(".title")
    expect(titles).to_have_text([re.compile("Outer wall"), re.compile("Face"), re.compile("Inner wall 1")])
    tops = [box_of(title)["y"] for title in titles.all()]
    assert tops == sorted(tops)
    hatched = user.pixels("Solid")
    user.type("Hatching, mm", "")
    settled(user)
    assert np.abs(user.pixels("Solid") - hatched).max() > 60
    user.drag(middle(user), np.add(middle(user), (60, -4)))
    assert 5 < value(user, "Across, mm") < 10
    assert value(user, "Up, mm") > 0
    handle = middle_of(user.view("UV maps").locator(".scale"))
    user.drag(handle, (handle + middle(user)) / 2)
    assert value(user, "Size, mm") == pytest.approx(1.1, abs=0.05)
    handle = middle_of(user.view("UV maps").locator(".turn"))
    user.drag(handle, 2 * middle(user) - handle)
    assert abs(value(user, "Angle, °")) == pytest.approx(180, abs=3)
    user.drag(middle(user), np.add(middle_of(titles.last), (100, 30)))
    expect(user.panel.locator(".list")).to_contain_text("Inner wall 1")
    user.button("Undo").click()
    expect(user.panel.locator(".list")).to_contain_text("Outer wall")


def test_what_does_not_fit_is_refused_and_marked_until_it_is_undone(engraver):
    engraver.type("Size, mm", "9")
    expect(engraver.problem).to_contain_text("“As large as fits”")
    expect(engraver.field("Size, mm")).to_have_attribute("aria-invalid", "true")
    engraver.button("Undo").click()
    expect(engraver.field("Size, mm")).to_have_value("2.2")


def test_toolpath_is_exported_and_the_project_opens_again(engraver, visit, address, tmp_path):
    user = engraver
    (tmp_path / "square.svg").write_text(SQUARE)
    user.choose("Add artwork", tmp_path / "square.svg")
    expect(user.panel).to_contain_text("sized to the part")
    user.type("Across, mm", "20")
    user.field("Text").fill("<b>(M3)</b>")
    user.button("Add text").click()
    expect(user.panel.locator(".list span")).to_have_text(["Per sempre ♥", "square.svg", "<b>(M3)</b>"])
    user.button("Make the toolpath").click()
    expect(user.problem).to_contain_text("lies on 'Per sempre ♥'; move or remove one, or give “May lie on")
    user.type("Across, mm", "-22")
    user.button("Make the toolpath").click()
    expect(user.problem).to_contain_text("Give “Power, S” and “Feed, mm/min”")
    user.type("Power, S", "250")
    user.type("Feed, mm/min", "600")
    user.button("Make the toolpath").click()
    program = user.download("toolpath.nc").read_text()
    assert "S250" in program
    assert [float(z) for z in re.findall(r"^G0.*Z([\d.]+)", program, re.MULTILINE)][2] == pytest.approx(11, abs=2.1)
    user.field("Feed, mm/min").fill("1.200")
    user.button("Make the toolpath").click()
    settled(user)
    expect(user.problem).to_contain_text("could be a decimal or 1200")
    user.type("Power, S", "260")
    expect(user.main.get_by_role("link", name="toolpath.nc")).to_have_count(0)
    user.type("Feed, mm/min", "1200")
    (project := tmp_path / "ring.json").write_bytes(user.download(user.button("Save the project")).read_bytes())
    assert json.loads(project.read_text())["placements"][1]["layout"]["x_mm"] == 20

    later = visit(address)
    later.go("Engrave")
    later.choose("Open a DXF or a project", project)
    expect(later.panel.locator(".list span")).to_have_text(["Per sempre ♥", "square.svg", "<b>(M3)</b>"])
    expect(later.field("Power, S")).to_have_value("260")
    expect(later.field("Part or project").locator("optgroup").first).to_contain_text("sample-ring.json")


def test_text_is_replaced_in_its_place_unless_it_would_not_fit(engraver):
    user = engraver
    user.type("Across, mm", "7")
    user.field("Text").fill("Anna")
    user.button("Replace the chosen text").click()
    expect(user.panel.locator(".list span")).to_have_text(["Anna"])
    assert (value(user, "Across, mm"), value(user, "Size, mm"), value(user, "Hatching, mm")) == (7, 2.2, 0.05)
    user.field("Text").fill("far too long " * 9)
    user.button("Replace the chosen text").click()
    expect(user.problem).to_be_visible()
    expect(user.panel.locator(".list span")).to_have_text(["Anna"])


def test_stored_file_is_deleted_from_its_list(engraver, tmp_path):
    user = engraver
    shipped = ["DejaVu Sans", "Single line, plain", "Single line, script"]
    deleting = engraver.button("Delete the file: Font")
    expect(deleting).to_have_count(0)
    shutil.copy(next(Path(partsight.__file__).parent.glob("formats/fonts/*.ttf")), tmp_path / "shop.ttf")
    user.choose("Add a file: Font", tmp_path / "shop.ttf")
    expect(user.field("Font").locator("option")).to_have_text([*shipped, "shop.ttf"])
    deleting.click()
    expect(user.field("Font").locator("option")).to_have_text(shipped)
    expect(deleting).to_have_count(0)
