"""The shipped machines, rings by their size, single-line fonts, and the flat artwork."""

import re
import shutil
import subprocess

import cv2
import ezdxf.bbox
import numpy as np
import pytest
import svgelements
from machine_helpers import Oval, engraved, on_outer_map, part_dxf, replay, spots_of, stroked_svg

import partsight
from partsight import InputError
from partsight.cli import main
from partsight.engraving import bore_mm
from partsight.formats.gcode._moves import Moves
from partsight.formats.gcode._words import spelled

TRIANGLE = "M0 0V2H10Z", 10, 2
CHUCK = 'controller = "grbl"\ny = false\nz = false\n[rotary]\nletter = "Y"\n'


def assert_triangle(places):
    assert [*places.min(axis=0), *places.max(axis=0)] == pytest.approx([-5, 2, 5, 4], abs=0.01)
    assert places[places[:, 1] > 3.99, 0].max() < -4.9


@pytest.mark.parametrize(
    ("machine", "degrees_a_unit"),
    [
        ({"machine": "grbl-chuck"}, 1),
        ({"machine": "GRBL-Roller"}, np.degrees(1 / 12)),
        ({"profile": CHUCK + "per_turn = 40\nreversed = true"}, -9),
        ({"profile": CHUCK + 'drive = "roller"\nper_mm = 0.8'}, np.degrees(1 / 12) / 0.8),
    ],
)
def test_plain_grbl_turns_the_part_with_y_at_the_feed(tmp_path, machine, degrees_a_unit):
    program = engraved(tmp_path, art=stroked_svg(tmp_path, *TRIANGLE), **machine)[1]
    assert not re.search("G93|[ZAB]", re.sub(r"\(.*\)", "", program + (tmp_path / "job/frame.nc").read_text()))
    burns = replay(
        program, feed_mode=94, to_datums=lambda axes: axes | {"A": axes["Y"] * degrees_a_unit, "Y": 0, "Z": 12}
    )
    assert_triangle(on_outer_map(spots_of(burns)))
    assert [burn.speed for burn in burns] == pytest.approx([600] * len(burns), rel=0.005)


def test_machine_with_no_y_engraves_a_slightly_oval_ring_in_focus(tmp_path):
    part = part_dxf(tmp_path / "oval.dxf", (12.5, 12))
    burns = replay(engraved(tmp_path, part, "y = false", height=6, art=stroked_svg(tmp_path, *TRIANGLE))[1])
    places, distances, _ = Oval(12.5, 12).locate(spots_of(burns))
    assert_triangle(places)
    assert distances.max() < 0.01


def test_flat_bed_burns_a_face_with_x_and_y_alone(tmp_path):
    plate = part_dxf(tmp_path / "plate.dxf", [(0, 0), (30, 0), (30, 20), (0, 20)])
    art = stroked_svg(tmp_path, *TRIANGLE)
    program = engraved(tmp_path, plate, surface="face", height=2, art=art, y_mm=3, machine="flat-bed")[1]
    burns = replay(program, feed_mode=94)
    assert_triangle(spots_of(burns)[:, [2, 0]])
    assert [burn.speed for burn in burns] == pytest.approx([600] * 3, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"machine": "flat-bed"}, "machine-without-rotary"),
        ({"machine": "grbl-roller", "surface": "inner", "y_mm": 1}, "roller-cannot-tilt"),
        ({"machine": "grbl-chuck", "crown_mm": 1.5, "size_mm": 4.5}, "machine-without-z"),
        ({"machine": "glowforge"}, "machine-unknown"),
        ({"profile": 'controller = "grbl"'}, "past-plain-grbl"),
        ({"profile": "z = false\nstart_machine_z = 0"}, "profile-needs-z"),
    ],
)
def test_what_a_machine_cannot_do_is_refused(tmp_path, options, code):
    with pytest.raises(InputError) as refusal:
        engraved(tmp_path, text="A", **{"size_mm": 2} | options)
    assert refusal.value.reason.code == code


@pytest.mark.parametrize(
    ("options", "most_mm"),
    [
        ({"surface": "inner", "machine": "grbl-chuck"}, 0.5 / np.sin(np.radians(15))),
        ({"surface": "inner", "fit": True}, 20 * np.tan(np.radians(15)) - 0.3),
        ({"surface": "inner", "ring_width_mm": 9}, 20 * np.tan(np.radians(15)) - 0.3),
        ({"crown_mm": 1.5, "fit": True}, 3.75 * np.pi / 2),
    ],
)
def test_fitted_text_is_made_to_suit_the_beam_and_the_machine(tmp_path, options, most_mm):
    report = engraved(tmp_path, text="ANNA", **options)[0]
    assert 0.8 * most_mm < report.placements[0].size_mm[1] <= most_mm
    assert "artwork-fitted-to-reach" in [note.code for note in report.warnings]


def test_rollers_refuse_an_oval(tmp_path):
    with pytest.raises(InputError, match="rollers need a round part"):
        engraved(tmp_path, part_dxf(tmp_path / "oval.dxf", (12.5, 12)), height=6, text="A", machine="grbl-roller")


@pytest.mark.parametrize(("surface", "diameter"), [("outer", 24), ("inner", 20)])
def test_galvo_gets_the_artwork_flat_and_unmirrored_with_the_diameter(tmp_path, capsys, surface, diameter):
    art = stroked_svg(tmp_path, *TRIANGLE)
    report, program = engraved(tmp_path, surface=surface, art=art, machine="galvo", power=None, feed=None)
    assert (program, report.diameter_mm) == (None, pytest.approx(diameter, abs=1e-3))
    document = ezdxf.readfile(tmp_path / "job/artwork.dxf")
    (line,) = document.modelspace()
    assert (document.units, line.closed) == (4, True)
    assert_triangle(np.array(line.get_points("xy")))
    (path,) = svgelements.SVG.parse(tmp_path / "job/artwork.svg", ppi=25.4).select(
        lambda one: isinstance(one, svgelements.Path)
    )
    assert_triangle(np.array([(step.end.x - 5, 4 - step.end.y) for step in path]))
    assert main(["engrave", str(tmp_path / "job"), "-o", str(tmp_path / "again")]) == 0
    assert f"diameter {diameter}.000 mm" in capsys.readouterr().out


def test_hatched_text_is_on_a_layer_to_fill(tmp_path):
    engraved(tmp_path, text="O", size_mm=3, hatch_mm=0.1)
    assert [line.dxf.layer for line in ezdxf.readfile(tmp_path / "job/artwork.dxf").modelspace()] == ["FILL"] * 2


@pytest.mark.parametrize(
    ("sizes", "diameter"),
    [
        (["54", "ISO 54", "eu54", " 54,0 ", "IT 14"], 17.19),
        (["US 6.5", "us 6,5", "US6½", "US 61/2", "US 6 1/2", "USA 6-1/2"], 16.92),
        (["N", "uk n", "UK-N"], 17.11),
        (["N½", "UK N 1/2", "n.5", "N1/2"], 17.31),
        (["Z+1", "UK Z1", "Z + 1"], 22.28),
        (["Z1/2"], 22.08),
    ],
)
def test_ring_sizes_as_people_write_them(sizes, diameter):
    assert list(map(bore_mm, sizes)) == pytest.approx([diameter] * len(sizes), abs=0.006)


@pytest.mark.parametrize("size", ["7", "17.2", "US N", "UK 7", "US 54", "", "54 mm", "nan", "M8"])
def test_ambiguous_ring_size_is_refused(size):
    with pytest.raises(InputError, match="is no ring size"):
        bore_mm(size)


@pytest.mark.parametrize("font", ["line-sans", "line-script"])
def test_single_line_letters_are_as_high_as_asked_and_far_shorter(tmp_path, font):
    report = engraved(tmp_path, text="H", size_mm=3, font=font)[0]
    assert report.placements[0].size_mm[1] == pytest.approx(3)
    lines, outlines = (
        engraved(tmp_path, text="D\u2019Amicò", size_mm=3, font=one)[0].burned_mm for one in (font, None)
    )
    assert lines < 0.6 * outlines
    with pytest.raises(InputError, match="black heart"):
        engraved(tmp_path, text="\N{BLACK HEART SUIT}", font=font)


def test_svg_that_is_no_font_is_refused(tmp_path):
    with pytest.raises(InputError) as refusal:
        engraved(tmp_path, text="A", font=stroked_svg(tmp_path, *TRIANGLE))
    assert refusal.value.reason.code == "not-a-font"


@pytest.mark.parametrize("seed", range(3))
def test_numbers_are_spelled_as_python_would(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=2000) * 10.0 ** rng.integers(-5, 8, 2000)).round(4)
    values[::3] = values[::3].round(int(rng.integers(-3, 3)))
    feeds = 10 ** rng.uniform(-2, 8, 2000)
    moves = Moves(["X", "Y"], np.column_stack([values, np.arange(2000)]), 1 / feeds, np.zeros(2000))
    lines = b"".join(spelled(moves, "M4", is_inverse_time=True, at_once=700)).decode().splitlines()
    for index, line in enumerate(lines):
        x = "" if index and values[index] == values[index - 1] else f" X{values[index] + 0:.4f}".rstrip("0").rstrip(".")
        assert line.partition(" F")[0] == f"G1{x} Y{index}"
    assert [float(line.partition(" F")[2]) for line in lines] == pytest.approx(feeds, rel=1e-5)


@pytest.mark.skipif(not shutil.which("rs274"), reason="LinuxCNC's interpreter is not installed")
@pytest.mark.parametrize(
    "options",
    [
        {"text": "Anna", "crown_mm": 0.5, "hatch_mm": 0.2, "cross_hatch": True, "passes": 2},
        {
            "text": "Anna",
            "font": "line-script",
            "surface": "inner",
            "size_mm": 2,
            "profile": "[tilt]\npivot_x = -9\npivot_z = 0",
        },
        {"relief": "shades.png", "depth_mm": 0.2, "layer_mm": 0.1, "hatch_mm": 0.2},
        {"art": "shades.png", "dither": True, "hatch_mm": 0.2, "machine": "grbl-chuck"},
        {"try_power": (1, 9), "try_feed": (100, 900), "hatch_mm": 0.2, "machine": "grbl-roller"},
        {"text": "A", "surface": "face", "curved": True, "machine": "flat-bed"},
    ],
)
def test_linuxcnc_interprets_each_kind_of_program_to_the_same_places(tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("shades.png", np.tile(np.arange(0, 255, 5, dtype=np.uint8), (30, 1)))
    program = engraved(tmp_path, **({} if "profile" in options else {"machine": "linuxcnc"}) | options)[1]
    place, wanted = dict.fromkeys("XYZAB", 0.0), []
    for code, words in re.findall(r"(?m)^(G[01]) (.*)", program):
        place |= {letter: float(number) for letter, number in re.findall(r"([XYZAB])(\S+)", words)}
        wanted += [list(place.values())] * (code == "G1")
    found = re.findall(r"STRAIGHT_FEED\((.*)\)", interpreted(tmp_path / "job/toolpath.nc"))
    assert np.loadtxt(found, delimiter=",")[:, :5] == pytest.approx(np.array(wanted), abs=1e-4)
    assert "START_SPINDLE" not in interpreted(tmp_path / "job/frame.nc")


@pytest.mark.skipif(not shutil.which("rs274"), reason="LinuxCNC's interpreter is not installed")
def test_linuxcnc_interprets_a_written_scan(tmp_path):
    settings = partsight.AcquireSettings(
        surface="outer", machine="linuxcnc", ring_size="54", ring_width_mm=5, ring_thickness_mm=2
    )
    calls = interpreted(partsight.acquire(None, tmp_path, settings).folder / "scan.nc")
    assert (calls.count("SET_AUX_OUTPUT_BIT"), calls.count("START_SPINDLE")) == (36, 0)


def interpreted(path):
    return subprocess.run(["rs274", "-g", path], check=True, capture_output=True, text=True, cwd=path.parent).stdout
