import io
from dataclasses import replace

import ezdxf
import numpy as np
import pytest
import shapely
from helpers import disc
from PIL.ExifTags import Base as Tag
from shapely import affinity
from sheet_helpers import A4, PLATE, Phone, with_exif

from partsight import InputError, OutlineSettings, outline_photo
from partsight.commands._workpiece import HoldingSettings, read_workpiece
from partsight.commands.outline import analyse, prepare
from partsight.core.paper import PAPERS, paper_named
from partsight.core.settings import validated
from partsight.formats.lens import Lens, lens_of
from partsight.formats.photo import exif_tags
from partsight.measuring.sheet import find_sheet
from partsight.outline import find_silhouettes
from partsight.outline.shaded_holes import with_shaded_holes

PHONE = Phone()
LENS = Lens(1248, is_centred=True)


def codes(warnings):
    return [warning.code for warning in warnings]


def traced(photo, **options):
    return analyse(photo, prepare(OutlineSettings(sheet="a4", **options))).report


@pytest.fixture(scope="module")
def thick():
    return PHONE.on_paper(height_mm=10)


def test_thick_part_is_true_in_the_sheets_own_mm_from_a_turned_file(tmp_path, thick):
    path = tmp_path / "phone.jpg"
    path.write_bytes(with_exif(np.rot90(thick), orientation=6))
    result = outline_photo(path, tmp_path / "out", OutlineSettings(sheet=" A4", height=10))
    (part,) = result.report.parts
    assert part.size == pytest.approx((120, 70), abs=0.2)
    assert [hole.centre for hole in part.holes] == [pytest.approx(at, abs=0.1) for at in ((115, 95), (185, 115))]
    assert [hole.diameter for hole in part.holes] == pytest.approx([20, 14], abs=0.15)
    sheet = result.report.sheet
    assert (sheet.camera_distance_mm, sheet.tilt_deg) == pytest.approx((334.5, 10.3), abs=0.5)
    assert "sheet-uncertainty" in codes(result.report.warnings)
    assert 'width="297mm"' in (result.folder / "outline.svg").read_text()


def test_without_exif_sizes_are_in_the_sheets_plane_and_it_says_how_much_too_large(thick):
    report = traced(thick, height=10)
    (note,) = (warning for warning in report["warnings"] if warning.code == "sheet-distance-unknown")
    assert 0.02 < report["parts"][0].size[0] / 120 - 1 < note.values["share"]


def test_part_over_the_sheets_edge_has_no_size_and_the_table_is_ignored():
    parts = shapely.box(-20, 60, 90, 120) | disc(200, 100, 20)
    report = traced(PHONE.photo((PHONE.seen(A4), 232), (PHONE.seen(parts | disc(325, 100, 14)), 50)))
    assert [part.size and round(part.size[0], 1) for part in report["parts"]] == [None, 40]
    assert "parts-leave-sheet" in codes(report["warnings"])


def test_aligned_and_offset_drawing_stands_on_its_longest_side(tmp_path):
    path = tmp_path / "turned.jpg"
    path.write_bytes(with_exif(PHONE.on_paper(affinity.rotate(PLATE, 63))))
    result = outline_photo(path, tmp_path / "out", OutlineSettings(sheet="a4", align=True, offset_mm=0.5, height=0.01))
    (part,) = result.report.parts
    assert (*part.size, *part.outer.centre) == pytest.approx((120, 70, 60.5, 35.5), abs=0.1)
    space = ezdxf.readfile(result.folder / "outline.dxf").modelspace()
    circles = sorted(space.query("CIRCLE"), key=lambda circle: -circle.dxf.radius)
    assert [circle.dxf.radius for circle in circles] == pytest.approx([9.5, 6.5], abs=0.05)
    assert tuple(circles[0].dxf.center)[:2] == pytest.approx(part.holes[0].centre, abs=0.01)
    corners = np.array(space.query("LWPOLYLINE").first.get_points("xy"))
    assert np.sort(corners[:, 1])[:2] == pytest.approx([0, 0], abs=0.005)
    with pytest.raises(InputError, match="is offset"):
        read_workpiece(result.folder, HoldingSettings(), None)


def test_small_hole_that_the_parts_shadow_fills_is_found_but_a_glint_or_a_paint_mark_is_not():
    part = PHONE.seen(PLATE - disc(150, 85, 2))
    shadow = [(affinity.translate(part, step, step), 232 - 11 * (6 - step)) for step in range(5, 0, -1)]
    marks = [(PHONE.seen(disc(140, 120, 2)), 255), (PHONE.seen(disc(160, 120, 2)), (230, 200, 90))]
    photo = PHONE.photo((PHONE.seen(A4), 232), *shadow, (part, 95), *marks)[250:830, 370:1080]
    found = find_silhouettes(photo)
    no_holes = replace(found, edges=[found.edges[0][:1]], boundaries=[found.boundaries[0][:1]])
    (_, *holes) = with_shaded_holes(photo, no_holes).edges[0]
    true = affinity.translate(PHONE.seen(disc(150, 85, 2)), -370, -250)
    (small,) = (shapely.Polygon(hole.points) for hole in holes if len(hole.points) < 100)
    assert small.hausdorff_distance(true) < 0.6


def cylinder(lift_mm):
    return lambda x, y: lift_mm * ((y - 105) / 105) ** 2


@pytest.mark.parametrize(
    ("phone", "options", "most_percent"),
    [
        (Phone(tilt=(0.55, 0.2), distance_mm=400), {}, 0.03),
        (Phone(roll_deg=50, distance_mm=470), {"table": (185, 185, 180)}, 0.03),
        (Phone(k1=0.04), {"paper": A4 - disc(0, 0, 20)}, 0.06),
        (PHONE, {"part": shapely.box(-30, 60, 330, 90)}, 0.03),
        (PHONE, {"lift": cylinder(3)}, 0.8),
    ],
)
def test_scale_is_right_and_within_its_stated_uncertainty(phone, options, most_percent):
    sheet = find_sheet(phone.on_paper(**options), PAPERS["a4"], lens=LENS)
    marks = shapely.get_coordinates(phone.seen(shapely.MultiPoint([(90, 70), (210, 70), (90, 140)])))
    corner, *ends = sheet.calibration.to_mm(marks)
    error_percent = 100 * np.abs(np.hypot(*(ends - corner).T) / (120, 70) - 1).max()
    assert error_percent < min(most_percent, sheet.report.scale_uncertainty_percent)


def on_pad(margin_mm):
    far = Phone(distance_mm=480)
    pad = affinity.scale(A4, 1 + margin_mm / 105, 1 + margin_mm / 105)
    return far.photo((far.seen(pad), 255), (far.seen(A4), 215), table=(40, 40, 40))


@pytest.mark.parametrize(
    ("make", "lens", "code"),
    [
        (lambda: PHONE.photo((PHONE.seen(PLATE), 30)), LENS, "sheet-not-found"),
        (lambda: np.full((300, 400), 90, np.uint8), None, "sheet-not-found"),
        (lambda: Phone(aim=(215, 105)).on_paper(), LENS, "sheet-cut-off"),
        (lambda: PHONE.on_paper(lift=cylinder(10)), LENS, "sheet-curled"),
        (lambda: PHONE.on_paper(lift=cylinder(35)), LENS, "sheet-not-flat"),
        (lambda: PHONE.on_paper(paper=shapely.box(0, 0, 279.4, 215.9)), None, "sheet-other-paper"),
        (lambda: PHONE.on_paper(paper=shapely.box(0, 0, 297, 195)), LENS, "sheet-other-shape"),
        (lambda: on_pad(15), LENS, "sheet-ambiguous"),
        (lambda: on_pad(3), LENS, "sheet-edge-double"),
    ],
)
def test_sheet_that_would_give_a_wrong_scale_is_named(make, lens, code):
    with pytest.raises(InputError) as refusal:
        find_sheet(make(), PAPERS["a4"], lens=lens)
    assert refusal.value.reason.code == code


def test_papers_as_typed():
    assert {paper_named(text).size_mm for text in ("300x200", "200 X 300 mm", "300,0*200")} == {(300, 200)}
    for text in ("b4", "300", "30x", "0x200", "8.5x11", "29,7x21", "300x200x2", "200x210"):
        with pytest.raises(InputError, match="sheet"):
            validated(OutlineSettings, {"sheet": text})
    with pytest.raises(InputError, match="exclude"):
        prepare(OutlineSettings(sheet="a4", px_per_mm=3))


WHOLE = {Tag.FocalLengthIn35mmFilm: 26, Tag.ExifImageWidth: 4000, Tag.ExifImageHeight: 3000}
BY_SENSOR = {Tag.FocalLength: 20, Tag.FocalPlaneXResolution: 5080, Tag.FocalPlaneResolutionUnit: 2}


@pytest.mark.parametrize(
    ("tags", "size", "expected"),
    [
        (WHOLE, (4000, 3000), (3005, True)),
        (WHOLE, (1500, 2000), (1502, True)),
        (WHOLE, (2800, 3100), (3005, False)),
        (BY_SENSOR, (4000, 6000), (4000, True)),
        (WHOLE | {Tag.DigitalZoomRatio: 2, Tag.Make: "Apple"}, (3000, 4000), (3005, True)),
        (WHOLE | {Tag.DigitalZoomRatio: 2}, (3000, 4000), None),
        ({Tag.FocalLengthIn35mmFilm: 26}, (2500, 2600), None),
        ({Tag.FocalLengthIn35mmFilm: "wide", Tag.FocalPlaneResolutionUnit: float("inf")}, (3000, 4000), None),
    ],
)
def test_focal_length_is_used_only_where_it_still_holds(tags, size, expected):
    lens = lens_of(tags, size)
    assert (lens and (round(lens.focal_px), lens.is_centred)) == expected


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_exif_of_each_format(kind):
    photo = np.full((48, 64, 3), 99, np.uint8)
    if kind == "HEIF":
        import pillow_heif

        heif = pillow_heif.from_bytes("RGB", (64, 48), photo.tobytes())
        content = with_exif(photo)
        heif.save(file := io.BytesIO(), exif=content[content.index(b"Exif") :].partition(b"\xff\xdb")[0])
    assert exif_tags(file.getvalue() if kind == "HEIF" else with_exif(photo, kind))[Tag.FocalLengthIn35mmFilm] == 30
