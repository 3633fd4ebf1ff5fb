import ezdxf
import numpy as np
import pytest
import shapely
from camera_helpers import drawn, plate, plate_dxf
from helpers import disc, photograph, ring_points, save
from hypothesis import given
from hypothesis import strategies as st
from shapely import affinity

import partsight
from partsight.cli import main
from partsight.core.drawing import Contour, Part
from partsight.measuring import MeasuredLoop, compare


def as_part(shape):
    loops = [np.array(ring.coords)[:-1] for ring in shapely.get_rings(shape)]
    outer, *holes = (Contour(loop, np.zeros(len(loop))) for loop in loops)
    return Part(outer, tuple(holes))


def as_measured(shape, angle=0, mirrored=False, unseen=0):
    shape = affinity.translate(affinity.rotate(affinity.scale(shape, 1, -1 if mirrored else 1), angle), 70, -30)
    loops = []
    for index, ring in enumerate(shapely.get_rings(shape)):
        points = (ring_points(shapely.Polygon(ring), 0.003, spacing=0.1) @ [1, 1j])[:: -1 if index else 1]
        seen = np.arange(len(points)) >= unseen * (not index)
        loops.append(MeasuredLoop(points, np.full(len(points), 0.02), seen, [unseen * 0.1] * (not seen.all())))
    return loops


def gear(teeth=40):
    angles = np.linspace(0, 2 * np.pi, 1600, endpoint=False)
    rim = shapely.Polygon(((20 + np.cos(teeth * angles)) * np.exp(1j * angles)).view(float).reshape(-1, 2))
    return rim - disc(0, 0, 5) - shapely.box(4, -1, 6.2, 1)


SHAPES = {
    "plate": plate(),
    "washer": disc(0, 0, 20) - disc(0, 0, 9),
    "disc with one small hole": disc(0, 0, 25) - disc(18, 0, 0.8),
    "square with a notch": shapely.box(-15, -15, 15, 15) - shapely.box(4, 13.5, 6, 16),
    "gear with a keyway": gear(),
}


@given(st.sampled_from(list(SHAPES)), st.floats(0, 360), st.booleans())
def test_true_part_passes_in_any_pose(name, angle, mirrored):
    report = compare(as_measured(SHAPES[name], angle, mirrored), as_part(SHAPES[name]), 0.1).report
    assert report.verdict == "pass"
    assert report.rms_mm < 0.006
    assert report.turned_over == (mirrored and name in ("plate", "square with a notch"))


@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_is_reported(mirrored):
    assert compare(as_measured(plate(), 40, mirrored), as_part(plate()), 0.1).report.rotation_deg == pytest.approx(
        40, abs=0.02
    )


@pytest.mark.parametrize(
    ("grown", "verdict"), [(0.05, "pass"), (0.1, "unknown"), (-0.1, "unknown"), (0.16, "fail"), (-0.16, "fail")]
)
def test_deviation_is_signed_and_judged_with_its_uncertainty(grown, verdict):
    report = compare(as_measured(disc(0, 0, 20 + grown)), as_part(disc(0, 0, 20)), 0.1).report
    assert report.verdict == verdict
    assert (report.least.deviation_mm, report.most.deviation_mm) == pytest.approx((grown, grown), abs=0.015)


@pytest.mark.parametrize("tolerance_mm", [0.01, 0.15, 1])
def test_moved_bore_reads_the_same_at_any_tolerance(tolerance_mm):
    moved, true = (disc(0, 0, 10) - disc(x, 0, 5.25) for x in (0.16, 0))
    (hole,) = compare(as_measured(moved), as_part(true), tolerance_mm).report.holes
    assert hole.position_error_mm == pytest.approx(0.16, abs=0.012)


def test_wrong_scale_is_named(tmp_path):
    settings = partsight.CompareSettings(drawing=plate_dxf(tmp_path / "plate.dxf"), tolerance_mm=0.2, px_per_mm=15)
    report = partsight.compare_photo(photo_file(tmp_path, plate(), "plate"), tmp_path, settings).report
    assert any("the whole part is 80% of the drawing's size" in note for note in report.warnings)


def test_missing_and_extra_holes():
    report = compare(as_measured(plate(hole=(-4, 7), diameter=3), 100), as_part(plate()), 0.1).report
    assert report.verdict == "fail"
    assert [(*own.centre_mm, own.size_mm) for own in (*report.missing, *report.extra)] == [
        pytest.approx((14, 6, 8), abs=0.01),
        pytest.approx((-4, 7, 3), abs=0.01),
    ]


def test_narrow_slot_that_was_not_cut_fails():
    report = compare(as_measured(plate(), 10), as_part(plate() - shapely.box(0, 9, 0.3, 16)), 0.5).report
    assert report.verdict == "fail"
    assert report.most.deviation_mm == pytest.approx(6, abs=0.05)


def test_what_was_not_seen_does_not_pass():
    assert "no edge" in compare(as_measured(plate(), unseen=30), as_part(plate()), 0.1).report.reason
    pinned = as_part(plate() - disc(0, 0, 0.2))
    assert compare(as_measured(plate()), pinned, 0.1, smallest_hole_mm=1).report.verdict == "unknown"


def photo_file(folder, shape, name="part"):
    return save(
        folder / f"{name}.png", photograph(affinity.affine_transform(shape, [12, 0, 0, -12, 450, 350]), (700, 900))
    )


def test_photo_gives_each_holes_errors_and_a_report(tmp_path, capsys):
    photo = photo_file(tmp_path, affinity.rotate(plate((14.4, 5.7), 8.2), 25), "&lt;b")
    options = ["--drawing", plate_dxf(tmp_path / "plate.dxf"), "--px-per-mm", 12, "-o", tmp_path]
    assert [
        main(list(map(str, ["compare", photo, "--tolerance-mm", limit, *options]))) for limit in (1, 0.56, 0.2)
    ] == [
        0,
        2,
        1,
    ]
    settings = partsight.CompareSettings(drawing=tmp_path / "plate.dxf", tolerance_mm=0.2, px_per_mm=12)
    result = partsight.compare_photo(photo, tmp_path, settings)
    errors = {
        round(hole.nominal_diameter_mm): (*hole.offset_mm, hole.diameter_error_mm)
        for hole in result.report.parts[0].holes
    }
    assert errors[8] == pytest.approx((0.4, -0.3, 0.2), abs=0.02)
    assert errors[6] == pytest.approx((0, 0, 0), abs=0.02)
    assert "&lt;b.png" not in (page := (result.folder / "report.html").read_text(encoding="utf-8"))
    assert "&amp;lt;b.png" in page
    assert np.loadtxt(result.folder / "deviations.csv", delimiter=",", skiprows=1)[:, 4].max() == pytest.approx(
        0.4, abs=0.03
    )


def test_sharp_corners_pass_a_tolerance_finer_than_their_blur(tmp_path):
    settings = partsight.CompareSettings(
        drawing=plate_dxf(tmp_path / "a.dxf", 0, 1 / 25.4), tolerance_mm=0.17, px_per_mm=12
    )
    report = partsight.compare_photo(photo_file(tmp_path, affinity.rotate(plate(), 25)), tmp_path, settings).report
    assert report.verdict == "pass"
    assert max(report.parts[0].most.deviation_mm, -report.parts[0].least.deviation_mm) < 0.03
    assert report.warnings == ["the drawing states no unit, so inches were assumed"]


def test_each_part_is_judged_and_one_cut_off_is_refused(tmp_path):
    document = ezdxf.new(units=4)
    document.modelspace().add_circle((0, 0), 8)
    settings = partsight.CompareSettings(drawing=drawn(document, tmp_path / "disc.dxf"), tolerance_mm=0.2, px_per_mm=12)
    report = partsight.compare_photo(
        photo_file(tmp_path, disc(-15, 0, 8) | disc(15, 0, 8.5)), tmp_path, settings
    ).report
    assert (report.verdict, [part.verdict for part in report.parts]) == ("fail", ["fail", "pass"])
    with pytest.raises(partsight.InputError, match="cuts the part off"):
        partsight.compare_photo(photo_file(tmp_path, disc(33, 0, 8), "cut"), tmp_path, settings)
    assert not (tmp_path / "cut").exists()
