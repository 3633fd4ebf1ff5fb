import re

import ezdxf
import numpy as np
import pytest
from helpers import disc, photograph, save
from page_helpers import settled
from playwright.sync_api import expect
from web_helpers import middle_of


def test_click_or_drag_chooses_one_part_of_this_photo_only(user, tmp_path):
    photo = photograph(disc(400, 300, 60) | disc(130, 130, 90))
    user.drop(save(tmp_path / "two.png", photo))
    expect(user.panel).to_contain_text("Part 2")
    middle = np.array(middle_of(user.view("Photo")))
    user.button("Choose one").click()
    user.page.mouse.click(*middle)
    expect(user.panel).to_contain_text(re.compile(r"Size, px\s*Ø (120\.|119\.9)"))
    user.button("All parts").click()
    expect(user.panel).to_contain_text("Part 2")
    user.button("Choose one").click()
    user.drag(middle - 85, middle + 85)
    expect(user.field("Box, px")).to_have_value(re.compile(r"^3\d\d 2\d\d 4\d\d 3\d\d$"))
    expect(user.panel).to_contain_text(re.compile(r"Size, px\s*Ø (120\.|119\.9)"))
    settled(user)
    user.page.reload()
    expect(user.field("Box, px")).to_have_value(re.compile(r"^3\d\d "))
    user.drop(save(tmp_path / "other.png", photo[::-1].copy()))
    expect(user.panel).to_contain_text("Part 2")
    expect(user.field("Box, px")).to_have_value("")


def test_false_hole_is_clicked_away_before_the_kerf_is_added(user, tmp_path):
    user.type("Scale, px/mm", "20")
    user.type("Offset, mm", "0,1")
    user.drop(save(tmp_path / "glare.png", photograph(disc(400, 300, 250) - disc(400, 300, 80) - disc(560, 300, 30))))
    expect(user.panel).to_contain_text("Hole 2")
    user.button("Close a hole").click()
    for point in [(250, 300), (560, 300)]:  # a click on the metal does nothing
        user.page.mouse.click(*user.place("Photo", point, (800, 600)))
    expect(user.panel).to_contain_text("closed as you asked: 1")
    circles = ezdxf.readfile(user.download("outline.dxf")).modelspace().query("CIRCLE")
    assert sorted(circle.dxf.radius for circle in circles) == pytest.approx([3.9, 12.6], abs=0.01)
    user.button("Open them again").click()
    expect(user.panel).to_contain_text("Hole 2")
