"""What the page's editors get of a plan and of a project."""

import numpy as np
import pytest
import shapely
from camera_helpers import plate_dxf

from partsight import InputError
from partsight.core.drawing import Circle, Part
from partsight.core.machine import Machine
from partsight.engraving import StoredPart, out_of_reach
from partsight.workspace import plans, projects
from partsight.workspace.files import Files


@pytest.fixture
def opened(tmp_path):
    files = Files(tmp_path)
    drawing = files.add("drawing", "plate.dxf", plate_dxf(tmp_path / "plate.dxf").read_bytes())
    return files, plans.start(files, plans.Start(drawing=drawing.id))


def named_at(answer, shape, x, y):
    return next(one["name"] for one in answer["features"] if (one["shape"], one["point"]) == (shape, [x, -y]))


@pytest.mark.parametrize(
    ("kind", "features", "limits"),
    [
        ("diameter", [("circle", 14, 6)], [7.8, 8.2]),
        ("radius", [("circle", 5, -8)], [1.9, 2.1]),
        ("distance", [("circle", 14, 6), ("line", 0, -15)], [20.8, 21.2]),
        ("distance", [("corner", 25, 15), ("corner", 25, -15)], [29.8, 30.2]),
        ("angle", [("line", 4, 15), ("line", -21, 11)], [134.5, 135.5]),
        ("perpendicularity", [("line", 25, 0), ("line", 0, -15)], [0, 0.6]),
        ("profile", [("line", 25, 0)], [0, 0.4]),
    ],
)
def test_clicked_check_starts_with_the_general_tolerance_and_a_name_of_its_own(opened, kind, features, limits):
    files, answer = opened
    names = [named_at(answer, *feature) for feature in features]
    edited = plans.edited(files, plans.Edit(drawing=answer["drawing"], plan=answer["plan"], kind=kind, features=names))
    assert edited["plan"]["check"][-1]["limits"] == pytest.approx(limits)
    assert edited["checks"][-1]["features"] == names
    stored = plans.save(files, plans.Saving(drawing=answer["drawing"], plan=edited["plan"], name="1/2"), "en")
    assert plans.start(files, plans.Start(stored=stored.id))["checks"] == edited["checks"]


def test_faulty_check_is_marked_alone_and_stops_the_saving(opened):
    files, answer = opened
    answer["plan"]["check"][1]["limits"] = ["", "1,5"]
    request = plans.Saving(drawing=answer["drawing"], plan=answer["plan"], name="plate")
    assert [index for index, one in enumerate(plans.edited(files, request)["checks"]) if "problem" in one] == [1]
    with pytest.raises(InputError):
        plans.save(files, request, "en")


def test_saved_plan_never_passes_to_another_revision_of_its_drawing(opened, tmp_path):
    files, answer = opened
    stored = plans.save(files, plans.Saving(drawing=answer["drawing"], plan=answer["plan"], name="plate"), "en")
    files.add("drawing", "plate.dxf", plate_dxf(tmp_path / "revised.dxf", scale=1.01).read_bytes())
    assert plans.start(files, plans.Start(stored=stored.id))["drawing"] == answer["drawing"]
    files.remove(files.find("drawing", answer["drawing"]))
    with pytest.raises(InputError, match="was deleted"):
        plans.start(files, plans.Start(stored=stored.id))


def test_bore_is_hidden_below_the_far_rims_shadow_and_a_dome_where_it_is_steep():
    part = StoredPart.of("ring", Part(Circle(0, 0, 12), (Circle(0, 0, 8),)), 6)
    machine = Machine(beam_clearance_mm=0.5, steepest_deg=30)
    assert out_of_reach(part.blank(), 0, 0, machine).is_empty
    hidden_mm = 6 - (16 * np.tan(np.radians(15)) - 0.5)
    zone = out_of_reach(part.blank(), 1, 15, machine)
    assert zone.bounds == pytest.approx((-8 * np.pi, 0, 8 * np.pi, hidden_mm), abs=0.005)
    half_round = part.model_copy(update={"crowns_mm": {0: 3}}).blank
    low, high = sorted(shapely.get_parts(out_of_reach(half_round(), 0, 0, machine)), key=lambda one: one.bounds[1])
    assert (low.bounds[3], high.bounds[1]) == pytest.approx((np.pi, 2 * np.pi))


def test_damaged_placement_is_named_and_the_project_still_opens(tmp_path):
    files = Files(tmp_path)
    ring = projects.start(files, None, {"ring_size": "54", "ring_width_mm": 5, "ring_thickness_mm": 2})["project"]
    project = projects.edited(files, projects.Edit(project=ring, add={"surface": "outer", "text": "A"}))["project"]
    project["placements"][0]["areas"] = "lost"
    (drawn,) = projects.edited(files, projects.Edit(project=project))["drawn"]
    assert drawn["problem"].code == "placement-damaged"
