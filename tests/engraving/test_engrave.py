import json

import numpy as np
import pytest
import shapely
import trimesh
from helpers import disc, photograph, save, unix_only
from machine_helpers import Oval, part_dxf, replay
from shapely import affinity

import partsight
from partsight import EngraveSettings, InputError, OutputError
from partsight.cli import main

RING, BANGLE = ((11, 11), (9, 9)), ((33, 24), (30, 21))
HEIGHT = 4.5
# Like an F, which reads only one way round. In mm with y up.
LETTER = shapely.Polygon([(0, 0), (2, 0), (2, 1), (14, 1), (14, 1.5), (2, 1.5), (2, 2.2), (24, 2.2), (24, 3), (0, 3)])


def art(folder, shape=LETTER):
    points = " ".join(f"{x},{-y}" for x, y in shape.exterior.coords)
    body = '<svg xmlns="http://www.w3.org/2000/svg" width="30mm" height="9mm" viewBox="0 -9 30 9">'
    body += f'<polygon points="{points}"/></svg>'
    (folder / "art.svg").write_text(body)
    return folder / "art.svg"


def engraved(folder, loops=RING, machine=None, shape=LETTER, **options):
    if machine:
        (folder / "machine.toml").write_text(machine)
    given = {
        "surface": "outer",
        "height": HEIGHT,
        "power": 300,
        "feed": 900,
        "machine": machine and folder / "machine.toml",
    }
    given |= {} if "text" in options else {"art": art(folder, shape)}
    partsight.engrave(part_dxf(folder / "part.dxf", *loops), folder / "job", EngraveSettings(**given | options))
    return (folder / "job/toolpath.nc").read_text()


def spots_of(burns):
    return np.vstack([burn.spots for burn in burns])


def on_map(burns, wall):
    return shapely.MultiLineString(list(wall.locate(spots_of(burns))[0].reshape(len(burns), -1, 2)))


@pytest.mark.parametrize("loops", [RING, BANGLE], ids=["ring", "oval"])
@pytest.mark.parametrize("surface", ["outer", "inner"])
def test_replay_lands_on_the_pattern_in_focus_square_and_at_speed(tmp_path, loops, surface):
    inner, tilt = surface == "inner", np.radians(15 * (surface == "inner"))
    wall, x_mm = Oval(*loops[inner], inner), loops[0][0] * 1.2
    burns = replay(engraved(tmp_path, loops, surface=surface, x_mm=x_mm), by_hand={"B": -np.degrees(tilt)})
    _, distances, normals = wall.locate(spots_of(burns))
    pattern = affinity.translate(LETTER, x_mm - 12, HEIGHT / 2 - 1.5).exterior
    assert shapely.hausdorff_distance(on_map(burns, wall), pattern, 0.05) < 0.01
    assert distances.max() < 0.005
    wanted = np.column_stack([normals * np.cos(tilt), np.full(len(normals), np.sin(tilt))])
    assert np.abs(np.vstack([burn.beams for burn in burns]) - wanted).max() < np.radians(0.3)
    assert [burn.speed for burn in burns] == pytest.approx([900] * len(burns), rel=0.02)
    assert {burn.power for burn in burns} == {300}


def test_machines_letters_directions_offsets_and_tilt_axis(tmp_path):
    machine = (
        'controller = "linuxcnc"\n[x]\nreversed = true\noffset = 100\n[rotary]\nletter = "C"\nreversed = true\n'
        '[tilt]\nletter = "U"\npivot_x = -40\npivot_z = -12'
    )
    program = engraved(tmp_path, BANGLE, machine, surface="inner", tilt_deg=25)
    burns = replay(
        program, pivot=(-40, -12), to_datums=lambda own: own | {"X": 100 - own["X"], "A": -own["C"], "B": own["U"]}
    )
    pattern = affinity.translate(LETTER, -12, HEIGHT / 2 - 1.5).exterior
    assert shapely.hausdorff_distance(on_map(burns, Oval(30, 21, inner=True)), pattern, 0.05) < 0.01
    assert "G64 P" in program
    assert program.splitlines()[-4] == "G0 U0"
    assert "M3 S300" in program


@pytest.mark.parametrize("machine", [None, "[tilt]\npivot_x = -40\npivot_z = 5"])
def test_face_reads_as_in_the_drawing(tmp_path, machine):
    program = engraved(tmp_path, ((20, 20), None), machine, surface="face", y_mm=4)
    burns = replay(program, by_hand={"A": -90, "B": -90}, pivot=(-40, 5) if machine else (0, 0))
    burned = shapely.MultiLineString([burn.spots[:, :2] for burn in burns])
    assert shapely.hausdorff_distance(burned, affinity.translate(LETTER, -12, 2.5).exterior, 0.05) < 0.001
    assert spots_of(burns)[:, 2] == pytest.approx(HEIGHT, abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"fit": True}, {"curved": True}, {"curved": True, "repeat": "around"}])
def test_text_on_a_face_keeps_clear_of_holes_and_edges(tmp_path, options):
    program = engraved(tmp_path, ((20, 20), (12, 12)), surface="face", text="Ag 925", margin_mm=0.5, **options)
    radii = np.hypot(*spots_of(replay(program, by_hand={"A": -90, "B": -90}))[:, :2].T)
    assert 12.499 < radii.min() < radii.max() < 19.501
    assert np.ptp(radii) > (4 if options.get("fit") else 2)


def test_laser_is_off_while_the_part_turns_about_a_corner(tmp_path):
    square = [(-8, -8), (8, -8), (8, 8), (-8, 8)]
    burns = replay(engraved(tmp_path, (square, None)))
    assert np.abs(np.abs(spots_of(burns)[:, :2]).max(axis=1) - 8).max() < 0.002
    assert [burn.speed for burn in burns] == pytest.approx([900] * len(burns), rel=0.01)
    assert sum(burn.minutes for burn in burns) * 900 == pytest.approx(LETTER.length, abs=0.02)


@pytest.mark.parametrize("angle", [0, 37, 90])
def test_hatching_covers_the_area(tmp_path, angle):
    burns = replay(engraved(tmp_path, hatch_mm=0.05, hatch_angle_deg=angle))
    assert (sum(burn.minutes for burn in burns) * 900 - LETTER.length) * 0.05 == pytest.approx(LETTER.area, rel=0.01)
    assert affinity.translate(LETTER, -12, HEIGHT / 2 - 1.5).buffer(0.003).covers(on_map(burns, Oval(11, 11)))


@pytest.mark.parametrize("loops", [RING, BANGLE], ids=["ring", "oval"])
def test_repeated_pattern_closes_with_no_seam(tmp_path, loops):
    chevron, wall = shapely.Polygon([(0, 0), (2.5, 1), (5, 0), (5, 1), (2.5, 2), (0, 1)]), Oval(*loops[0])
    burns = replay(engraved(tmp_path, loops, shape=chevron, repeat="around"))
    count = round(wall.length / 5)
    edge = 2 * count * np.hypot(wall.length / count / 2, 1)
    assert sum(burn.minutes for burn in burns) * 900 == pytest.approx(2 * edge, abs=0.03)


def test_text_that_goes_around_is_not_stretched(tmp_path):
    settings = EngraveSettings(surface="outer", text="Per sempre insieme", size_mm=3, height=5, power=1, feed=9)
    once, around = (
        partsight.engrave(part_dxf(tmp_path / "a.dxf", *RING), tmp_path, own).report.placements[0].size_mm
        for own in (settings, settings.model_copy(update={"repeat": "around"}))
    )
    assert once == around


def test_frame_goes_round_the_artwork_with_the_laser_off(tmp_path):
    engraved(tmp_path)
    program = (tmp_path / "job/frame.nc").read_text()
    assert not {"M3", "M4"} & set(program.split())
    assert on_map(replay(program, every_feed=True), Oval(11, 11)).bounds == pytest.approx(
        (-12, 0.75, 12, 3.75), abs=0.002
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"power": None}, "no defaults"),
        ({"size_mm": 4.3}, "4.30 mm high"),
        ({"y_mm": 1}, "off the middle"),
        ({"repeat": 3}, "3 times, and the way round is 69.12"),
        ({"repeat": "around", "width_mm": 28}, "stretched by"),
        ({"x_mm": 1000}, "more than the way round"),
        ({"surface": "face"}, "clear of the face's edges"),
        ({"surface": "inner", "height": 9}, "reaches 4.72 mm"),
        ({"surface": "inner", "hole": 2}, "no inner wall 2"),
        ({"text": "\u611b"}, "no outline"),
        ({"machine": "max_power = 255"}, "power of 300"),
        ({"machine": "[rotary]\nmin = 0"}, "A would go from -62.5"),
        ({"machine": "[rotary]\nmax_rate = 3600"}, "lower `feed` to 690"),
        ({"machine": "y = false", "loops": BANGLE}, "has no y"),
        ({"loops": ([(-9, -9), (9, -9), (9, 9), (2, 9), (2, 0), (-2, 0), (-2, 9), (-9, 9)], None)}, "hides"),
    ],
)
def test_what_cannot_be_done_right_is_refused_with_no_output(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        engraved(tmp_path, **options)
    assert not (tmp_path / "job").exists()


@unix_only
def test_a_name_in_a_comment_cannot_become_code(tmp_path):
    source = part_dxf(tmp_path / "a)\nM3 S999 (MSG,!é.dxf", *RING)
    partsight.engrave(source, tmp_path, EngraveSettings(surface="outer", text="a", height=4, power=5, feed=100))
    first = (tmp_path / "frame.nc").read_bytes().splitlines()[0]
    assert first.endswith(b"a__M3 S999 _MSG,_e.dxf, outer)")


def test_project_opens_again_without_its_artwork_and_takes_more(tmp_path):
    program = engraved(tmp_path, BANGLE, "[z]\nreversed = true", hatch_mm=0.2)
    for name in ("art.svg", "part.dxf", "machine.toml"):
        (tmp_path / name).unlink()
    assert main(["engrave", str(tmp_path / "job/project.json"), "-o", str(tmp_path / "again")]) == 0
    assert (tmp_path / "again/toolpath.nc").read_text() == program
    partsight.engrave(tmp_path / "again", tmp_path / "both", EngraveSettings(surface="inner", text="2026"))
    assert [own.layout.surface for own in partsight.read_project(tmp_path / "both/project.json").placements] == [
        "outer",
        "inner",
    ]
    with pytest.raises(InputError, match="choose one with `surface`"):
        partsight.engrave(tmp_path / "both", tmp_path / "third", EngraveSettings())
    with pytest.raises(OutputError, match="holds an input"):
        partsight.engrave(tmp_path / "job", tmp_path / "job", EngraveSettings())


def test_another_surfaces_project_is_not_replaced(tmp_path):
    engraved(tmp_path, text="A")
    with pytest.raises(OutputError, match="has artwork on: outer, which would be lost"):
        engraved(tmp_path, text="B", surface="inner")
    assert [own.name for own in partsight.read_project(tmp_path / "job/project.json").placements] == ["A"]


@pytest.mark.parametrize(("first_mm", "second_mm"), [(0, 0), (34, -35)], ids=["in the middle", "across the seam"])
def test_artwork_on_other_artwork_is_refused_unless_asked_for(tmp_path, first_mm, second_mm):
    engraved(tmp_path, text="Anna", size_mm=2, x_mm=first_mm)

    def add(folder, **options):
        settings = EngraveSettings(surface="outer", text="Anne", size_mm=2, **options)
        return partsight.engrave(tmp_path / "job", tmp_path / folder, settings).report

    with pytest.raises(InputError, match="'Anne' lies on 'Anna'"):
        add("typo", x_mm=second_mm)
    assert len(add("monogram", x_mm=second_mm, overlap=True).placements) == len(add("apart", x_mm=17).placements) == 2


def test_project_of_version_1_opens(tmp_path):
    line = {"name": "a", "layout": {"surface": "outer"}, "has_size": True, "is_text": False}
    line |= {"areas": "MULTIPOLYGON EMPTY", "lines": "MULTILINESTRING ((0 0, 6 0))"}
    part = {"name": "ring", "height_mm": 4, "loops": [{"centre": [0, 0], "radius": 10}]}
    stored = {
        "format": "partsight project",
        "format_version": 1,
        "power": 1,
        "feed": 60,
        "part": part,
        "placements": [line],
    }
    (tmp_path / "a.json").write_text(json.dumps(stored))
    assert partsight.engrave(tmp_path / "a.json", tmp_path, EngraveSettings()).report.burning_seconds == pytest.approx(
        6
    )


def test_only_the_same_parts_unedited_program_is_replaced(tmp_path):
    assert engraved(tmp_path, power=200) != engraved(tmp_path)
    with pytest.raises(OutputError, match="choose another folder"):
        engraved(tmp_path, BANGLE)
    (tmp_path / "job/toolpath.nc").write_text("mine")
    with pytest.raises(OutputError, match="left alone"):
        engraved(tmp_path)
    assert (tmp_path / "job/toolpath.nc").read_text() == "mine"


def test_from_a_photo_to_a_textured_solid(tmp_path, washer_file):
    outline = partsight.outline_photo(washer_file, tmp_path, partsight.OutlineSettings(px_per_mm=20, height=4))
    partsight.engrave(outline.folder, tmp_path / "job", EngraveSettings(surface="outer", text="Ab", power=1, feed=100))
    assert np.hypot(*spots_of(replay((tmp_path / "job/toolpath.nc").read_text()))[:, :2].T) == pytest.approx(
        10, abs=0.005
    )
    (solid,) = trimesh.load(tmp_path / "job/preview.glb").geometry.values()
    assert np.asarray(solid.visual.material.baseColorTexture).min() < 100


@pytest.mark.parametrize(
    ("shape", "scale", "cause"),
    [
        (disc(400, 300, 200), None, "no scale"),
        (disc(700, 300, 200), 20, "cuts"),
        (disc(200, 300, 99) | disc(600, 300, 99), 20, "`part`"),
    ],
)
def test_unusable_outline_is_refused(tmp_path, shape, scale, cause):
    outline = partsight.outline_photo(
        save(tmp_path / "a.png", photograph(shape)), tmp_path, partsight.OutlineSettings(px_per_mm=scale)
    )
    with pytest.raises(InputError, match=cause):
        partsight.engrave(
            outline.folder, tmp_path / "job", EngraveSettings(surface="outer", text="a", height=3, power=1, feed=9)
        )
