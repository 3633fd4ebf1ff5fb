"""Domed walls, replayed on a machine that knows nothing of the product."""

import numpy as np
import pytest
import trimesh
from machine_helpers import Oval, engraved, part_dxf, replay, spots_of, stroked_svg

import partsight
from partsight import InputError

HEIGHT, CROWN = 6, 0.7
ARC = ((HEIGHT / 2) ** 2 + CROWN**2) / (2 * CROWN)


def drop(heights):
    return ARC - np.sqrt(ARC**2 - (heights - HEIGHT / 2) ** 2)


@pytest.mark.parametrize("controller", ["grblhal", "linuxcnc"])
@pytest.mark.parametrize("surface", ["outer", "inner"])
@pytest.mark.parametrize("axes", [(12, 12), (15, 12)])
def test_focus_and_speed_follow_the_dome(tmp_path, axes, surface, controller):
    inner = surface == "inner"
    part = part_dxf(tmp_path / "part.dxf", (axes[0] + 2 * inner, axes[1] + 2 * inner), axes if inner else None)
    art = stroked_svg(tmp_path, "M0 0V4H30L0 0", 30, 4)
    profile = f'controller = "{controller}"\n[tilt]\npivot_x = -20\npivot_z = 3'
    options = {"surface": surface, "crown_mm": CROWN, "height": HEIGHT, "art": art, "feed": 200}
    burns = replay(engraved(tmp_path, part, profile, **options)[1], pivot=(-20, 3))
    spots = spots_of(burns)
    places, distances, normals = Oval(*axes, inner).locate(spots)
    assert distances == pytest.approx(drop(spots[:, 2]), abs=0.01)
    assert (
        Oval(*axes, inner).locate(spots[:, :] + np.pad(normals * distances[:, None], ((0, 0), (0, 1))))[1].max() < 0.01
    )
    across = ARC * np.arcsin((spots[:, 2] - HEIGHT / 2) / ARC)
    assert [np.ptp(places[:, 0]), np.ptp(across)] == pytest.approx([30, 4], abs=0.01)
    assert places[across > 1.99, 0].max() < -14.9  # the triangle's tip is at the top left, as it was drawn
    assert [burn.speed for burn in burns] == pytest.approx([200] * len(burns), rel=0.03)


def test_solid_has_both_domes_and_is_closed(tmp_path):
    engraved(tmp_path, text="A", size_mm=2, crown_mm=CROWN)
    settings = partsight.EngraveSettings(surface="inner", text="B", size_mm=2, crown_mm=CROWN)
    folder = partsight.engrave(tmp_path / "job", tmp_path / "both", settings).folder
    solid = trimesh.load_mesh(folder / "preview.glb")
    solid = trimesh.Trimesh(solid.vertices * 1000, solid.faces)
    heights = np.linspace(0, HEIGHT, 2001)
    assert solid.is_watertight
    assert solid.volume == pytest.approx(np.trapezoid(np.pi * 22 * (2 - 2 * drop(heights)), heights), rel=0.003)


def test_steep_edge_is_refused_with_the_room_that_there_is(tmp_path):
    with pytest.raises(InputError, match=r"between -2.55 and \+2.55 mm") as refusal:
        engraved(tmp_path, art=stroked_svg(tmp_path, "M0 0V6H9", 9, 6), crown_mm=2, ring_thickness_mm=3)
    assert refusal.value.reason.code == "wall-too-steep"
    engraved(tmp_path, art=stroked_svg(tmp_path, "M0 0V5H9", 9, 5), crown_mm=2, ring_thickness_mm=3)


def test_face_is_as_narrow_as_the_dome_leaves_it(tmp_path):
    engraved(tmp_path, text="A", size_mm=2, crown_mm=1)
    settings = partsight.EngraveSettings(surface="face", text="ANNA", curved=True, fit=True)
    program = (partsight.engrave(tmp_path / "job", tmp_path / "face", settings).folder / "toolpath.nc").read_text()
    radii = np.hypot(*spots_of(replay(program))[:, [0, 2]].T)
    assert [radii.min(), radii.max()] == pytest.approx([10.2, 10.8], abs=0.01)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"crown_mm": 3.1, "ring_thickness_mm": 5}, "crown-too-high"),
        ({"crown_mm": 2}, "crown-leaves-no-face"),
        ({"crown_mm": 1, "surface": "face"}, "crown-needs-wall"),
    ],
)
def test_impossible_crown_is_refused(tmp_path, options, code):
    with pytest.raises(InputError) as refusal:
        engraved(tmp_path, text="A", **options)
    assert refusal.value.reason.code == code


def test_wall_with_corners_cannot_be_domed(tmp_path):
    square = part_dxf(tmp_path / "a.dxf", [(0, 0), (20, 0), (20, 20), (0, 20)])
    with pytest.raises(InputError, match="no corner"):
        engraved(tmp_path, square, text="A", height=5, crown_mm=0.5)
