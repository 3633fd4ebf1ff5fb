import re

import numpy as np
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from process_helpers import free_port, until
from station_helpers import Line, recipes

from partsight import Station
from partsight.core.settings import TriggerSettings
from partsight.formats.photo import read_photo
from partsight.web.station import serving_http


def test_operator_sees_the_verdict_the_focus_and_the_failures_but_never_a_stale_pass(browser, tmp_path):
    line, port = Line(), free_port()
    with (
        browser.new_context(locale="it-IT") as context,
        Station(recipes(tmp_path, "deadline_seconds = 60"), line, tmp_path / "out") as station,
    ):
        page = context.new_page()
        banner = page.get_by_role("status")
        with serving_http(station, TriggerSettings(http_port=port)):
            page.goto(f"http://127.0.0.1:{port}")
            expect(banner).to_have_text("Pronta")
            line.shows = "wide"
            page.keyboard.type("<b>7\n")
            expect(banner).to_contain_text(re.compile("SCARTO<b>7Il foro 1"))
            expect(page.get_by_role("img")).to_have_js_property("width", 800)
            link = page.get_by_role("link", name="<b>7").get_attribute("href")
            assert until(lambda: page.request.get(f"http://127.0.0.1:{port}{link}").ok)
            assert Axe().run(page).response["violations"] == []
            page.get_by_role("checkbox").check()
            expect(page.locator(".sight")).to_contain_text(re.compile(r"8\d %.*Sfocatura: [01],\d px"))
            line.shows = "blurred"
            expect(page.locator(".sight")).to_contain_text(re.compile(r"Sfocatura: [67],\d px, al meglio [01],"))
            line.shows = "unplugged"
            expect(banner).to_contain_text("NON PRONTA")
            line.shows = "wide"
            page.get_by_label("Ricetta").select_option("loose")
            until(lambda: page.evaluate("0") or (station.status().ready and station.status().recipe == "loose"))
            page.get_by_role("button", name="Controlla").click()
            expect(banner).to_have_class("verdict pass")
            expect(page.get_by_role("row", name="SCARTO")).to_contain_text("1")
        expect(banner).to_contain_text("La stazione non risponde")


def test_wrong_pass_waits_on_the_teach_page_until_it_is_saved(user, workspace, tmp_path):
    port = free_port()
    with (
        Station(recipes(tmp_path, "deadline_seconds = 60"), Line(), tmp_path / "out") as station,
        serving_http(station, TriggerSettings(http_port=port, workspace=workspace)),
        user.page.context.new_page() as page,
    ):
        assert station.inspect("A/17").verdict == "pass"
        page.goto(f"http://127.0.0.1:{port}")
        page.get_by_role("button", name="Wrong verdict? Send it to Teach").click()
        expect(page.get_by_role("log")).to_contain_text("A/17 waits")
        assert page.request.post(f"http://127.0.0.1:{port}/teach", data={"name": ".."}).status == 422
    user.go("Teach")
    user.type("Dataset", "line")
    user.button("1 photo from the station").click()
    expect(user.view("Photo and mask")).to_have_attribute("aria-busy", "false")
    assert len(list(workspace.glob("files/station-outline/*/*"))) == 1
    user.drag(*(user.place("Photo and mask", point, (800, 600)) for point in [(250, 290), (290, 290)]))
    user.button("Save and go on").click()
    expect(user.main).to_contain_text("1 photo saved")
    assert np.array_equal(read_photo(workspace / "datasets/outline/line/images/A_17.png"), station.frame)
    assert not list(workspace.glob("files/station-outline/*/*"))
