"""The Engrave page's walls, reliefs and order lists."""

import json
import re
from zipfile import ZipFile

import numpy as np
import pytest
from helpers import save
from machine_helpers import replay, spots_of
from page_helpers import expect_accessible, fill_dialog, settled
from playwright.sync_api import expect
from process_helpers import until
from web_helpers import program, serving

SIMULATED = {"Controller's port": ("virtual",), "Height, mm": "5", "On": ("inner",)}


def write(user, surface, text):
    user.field("On").select_option(label=surface)
    user.field("Text").fill(text)
    user.button("Add text").click()
    settled(user)


@pytest.fixture
def jeweller(user):
    """With a ring whose bore is 54 mm round."""
    user.go("Engrave")
    user.button("A ring by its size…").click()
    fill_dialog(user, "Start", {"Ring size": "54", "Width along the finger, mm": "6", "Wall's thickness, mm": "2"})
    user.type("Power, S", "300")
    user.type("Feed, mm/min", "600")
    return user


def test_machine_is_stopped_and_then_gives_a_wall_to_write_on_beside_its_hallmark(user, workspace):
    user.go("Engrave")
    user.button("Photograph on the machine…").click()
    dialog = fill_dialog(user, "Start", SIMULATED)
    until(lambda: user.page.evaluate("0") or list(workspace.glob("acquired/*/frames/*.png")))
    dialog.get_by_role("button", name="Stop the machine").click()
    expect(dialog).to_contain_text(re.compile("told to brake.*acquired.wall-"))
    expect_accessible(user)
    fill_dialog(user, "Start", {"From, °": "30", "To, °": "110"})
    expect(user.view("UV maps").locator(".found")).to_have_count(1)
    red, _, blue = np.moveaxis(user.pixels("Solid"), 2, 0)
    assert (red > blue + 25).sum() > 300  # the ring is golden
    write(user, "Inner wall 1", "Al")
    user.type("Beside mark", "1")
    user.type("From that mark, °", "0")
    expect(user.problem).to_contain_text("mark 1")


@pytest.mark.parametrize(
    ("options", "code"),
    [({"port": "loop://"}, "port-not-listed"), ({"port": "virtual", "camera": "photos"}, "camera-not-a-device")],
)
def test_request_names_no_address_or_file_as_a_device(client, options, code):
    answer = client.post("/api/acquiring", json={"options": options | {"surface": "outer", "height": 5}})
    assert answer.json()["reason_code"] == code


def test_server_that_may_be_behind_a_proxy_moves_no_machine(tmp_path):
    token = "a secret of the shop's own"
    with serving(tmp_path, "--token", token, "--allow-host", "bench") as address, program(address, token) as client:
        answer = client.post("/api/acquiring", json={"options": {"port": "virtual", "surface": "outer", "height": 5}})
    assert (answer.status_code, answer.json()["reason_code"]) == (403, "acquire-only-at-machine")


def test_text_stays_where_the_beam_reaches_and_a_place_on_the_face_is_typed_in_two_steps(jeweller):
    user = jeweller
    write(user, "Inner wall 1", "A")
    expect(user.panel).to_contain_text("Striped: the beam cannot reach it")
    expect(user.panel).not_to_contain_text("on the stripes")
    user.type("Up, mm", "-1")
    expect(user.panel).to_contain_text("on the stripes")
    user.type("Tilt, inner, °", "30")
    expect(user.panel).not_to_contain_text("tripe")
    write(user, "Face", "o")
    for label, text in (("Size, mm", "0,5"), ("Across, mm", "6,8"), ("Up, mm", "-6,8")):
        user.type(label, text)
        settled(user)
    user.button("Make the toolpath").click()
    record = user.download(user.main.get_by_role("link", name="result.json").last)
    (placed,) = json.loads(record.read_text())["placements"]
    assert (placed["x_mm"], placed["y_mm"]) == (6.8, -6.8)


def test_relief_on_a_dome_shows_on_the_solid_and_is_cut_in_layers(jeweller, tmp_path):
    user = jeweller
    user.type("Dome, outer, mm", "0,4")
    user.button("Add a relief or a photo…").click()
    sizes = {"Depth, mm": "0,2", "Each layer, mm": "0,05", "Hatching, mm": "0,2"}
    pit = save(tmp_path / "pit.png", np.pad(np.zeros((30, 30), np.uint8), 5, constant_values=255))
    fill_dialog(user, "Add", {"A gray picture, or an STL": pit} | sizes)
    expect(user.field("Depth, mm")).to_have_value("0.2")
    dark = user.pixels("Solid")
    user.type("Size, mm", "1")
    settled(user)
    assert (user.pixels("Solid") - dark > 30).all(axis=2).sum() > 200
    user.button("Make the toolpath").click()
    radii = np.hypot(*spots_of(replay(user.download("toolpath.nc").read_text()))[:, :2].T)
    assert (radii.max(), radii.min()) == pytest.approx((54 / 2 / np.pi + 2, 54 / 2 / np.pi + 1.85), abs=0.02)


def test_order_list_gives_each_row_its_ring_and_names_the_row_that_was_not_made(jeweller, tmp_path):
    user = jeweller
    write(user, "Outer wall", "Name")
    user.type("Size, mm", "2")
    (tmp_path / "orders.csv").write_text("NAME;Size\nHH;50\n;52\nEE;60\n")
    user.drop(tmp_path / "orders.csv")
    fill_dialog(user, "Make the jobs", {"Ring size": "{size}"})
    expect(user.panel).to_contain_text(re.compile("2 of 3 made.*✕ 2. 52"))
    user.page.reload()
    with ZipFile(user.download("All files, as ZIP")) as jobs:
        assert "EE" in jobs.read("proofs.html").decode()
        for row, size in ((1, 50), (3, 60)):
            spots = spots_of(replay(jobs.read(f"{row}/toolpath.nc").decode()))
            assert np.hypot(*spots[:, :2].T) == pytest.approx(size / 2 / np.pi + 2, abs=0.01)
            assert np.ptp(spots[:, 2]) == pytest.approx(2, abs=0.01)
    user.button("For an order list…").click()
    expect(user.page.get_by_label("Ring size")).to_have_value("")
    expect_accessible(user)
