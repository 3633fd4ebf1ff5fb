import re
import shutil

import numpy as np
import pytest
from helpers import save
from page_helpers import settled
from playwright.sync_api import expect
from surface_helpers import eroded, with_burn
from web_helpers import box_of

from partsight.formats.dataset import read_dataset
from partsight.formats.roughness_dataset import read_roughness_dataset
from partsight.formats.surface_dataset import read_defect_dataset

VIEW = "Photo and mask"


def teach(user, task, dataset):
    user.go("Teach")
    user.button(task).click()
    user.type("Dataset", dataset)


def test_models_mask_is_corrected_with_brush_polygon_and_undo(user, workspace, washer_file):
    teach(user, "Outlines", "corrected")
    user.go("Outline")
    user.choose("Choose a photo", washer_file)
    user.button("Correct the mask").click()
    expect(user.view(VIEW)).to_have_attribute("aria-busy", "false")
    expect(user.button("Undo")).to_be_enabled()

    def at(*point):
        return user.place(VIEW, point, (800, 600))

    user.drag(at(50, 100), at(150, 100))
    user.drag(at(50, 500), at(150, 500))
    user.page.keyboard.press("Control+z")
    user.button("Polygon").click()
    user.button("Erase").click()
    for corner in [(520, 250), (640, 250), (640, 330), (520, 330), (520, 250)]:
        user.page.mouse.click(*at(*corner))
    user.button("Save and go on").click()
    expect(user.main).to_contain_text("1 photo saved")
    mask = read_dataset(workspace / "datasets/outline/corrected")[0].read()[1] > 0
    assert [mask[y, x] for x, y in [(100, 100), (100, 500), (560, 290), (410, 290), (260, 290)]] == [
        True,
        False,
        False,
        False,
        True,
    ]
    assert mask[:, :400][200:400, 200:].sum() > 0
    assert mask[250:331, 523:].sum() < 200
    user.main.get_by_role("button", name="washer.png ✓").click()
    user.button("Save and go on").click()
    settled(user)
    assert np.array_equal(read_dataset(workspace / "datasets/outline/corrected")[0].read()[1] > 0, mask)


def test_box_or_click_proposes_a_defects_mask_and_other_photos_are_good(user, workspace, tmp_path):
    teach(user, "Defects", "marked")
    burned = with_burn(with_burn(eroded(0.5).photo, 300, 220, 50), 550, 300, 40)
    photos = [save(tmp_path / "a.png", burned), *(save(tmp_path / f"{n}.png", eroded(0.5, n).photo) for n in (1, 2))]
    user.choose("Choose photos", *photos)
    user.button("Click or box").click()
    expect(user.view(VIEW)).to_have_attribute("aria-busy", "false")
    settled(user)
    user.drag(user.place(VIEW, (240, 160), (740, 480)), user.place(VIEW, (360, 280), (740, 480)))
    settled(user)
    user.page.mouse.click(*user.place(VIEW, (550, 300), (740, 480)))
    settled(user)
    expect(user.problem).to_be_empty(timeout=100)
    user.type("Kind of defect", "Burn")
    user.button("Save and go on").click()
    expect(user.main).to_contain_text("1 photo saved")
    expect(user.panel).to_contain_text("1.png")
    user.button("✕ Defective").click()
    expect(user.field("Kind of defect")).to_have_value("Burn")
    user.button("Discard my changes").click()
    user.button("All that are waiting are good").click()
    expect(user.main).to_contain_text("3 photos saved")
    items = read_defect_dataset(workspace / "datasets/defects/marked")
    assert [item.label for item in items] == ["good", "good", "burn"]
    mask = items[2].read()[1]
    assert [mask[:, :450].sum(), mask[:, 450:].sum()] == pytest.approx([np.pi * 50**2, np.pi * 40**2], rel=0.3)


def test_typed_ra_joins_a_dataset_that_trains_a_model_to_use(user, workspace, specimens, tmp_path):
    shutil.copytree(specimens, folder := workspace / "datasets/roughness/edm")
    teach(user, "Ra", "edm")
    user.choose("Choose photos", save(tmp_path / "new.png", eroded(0.8).photo))
    expect(user.field("Measured Ra, µm")).to_be_focused()
    user.page.keyboard.type("rough\n")
    expect(user.problem).to_contain_text("“Measured Ra, µm” rough")
    user.field("Measured Ra, µm").fill("0,8")
    user.page.keyboard.press("Enter")
    expect(user.main).to_contain_text("27 photos saved")
    assert {item.photo.name: item.ra_um for item in read_roughness_dataset(folder)}["new.png"] == 0.8
    user.button("Train").click()
    expect(user.main.locator(".comparison")).to_contain_text(re.compile(r"New: edm-1\.model\s*1?\d\.\d %"))
    user.button("Use the new model").click()
    expect(user.field("Roughness model").locator("option:checked")).to_have_text("edm-1.model")


def test_training_shows_progress_can_be_cancelled_and_ends_beside_the_old_model(user, workspace, dataset):
    shutil.copytree(dataset, workspace / "datasets/outline/shop")
    teach(user, "Outlines", "shop")
    user.button("Train").click()
    expect(user.panel).to_contain_text(re.compile("Reading the photos|Training the"))
    user.button("Cancel").click()
    expect(user.panel).to_contain_text("Cancelled")
    assert not list(workspace.glob("files/outline-model/*"))
    user.type("Minutes, at most", "0.1")
    user.button("Train").click()
    comparison = user.main.locator(".comparison")
    expect(comparison).to_contain_text(
        re.compile(r"Old: the shipped model\s*[01]\.\d{3}\s*New: shop-1\.model\s*[01]\.\d{3}")
    )
    old, new = (comparison.locator("img").nth(side) for side in (0, 1))
    expect(new).to_have_js_property("complete", True)
    assert box_of(old)["y"] == box_of(new)["y"]
