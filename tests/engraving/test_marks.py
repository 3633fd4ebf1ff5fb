"""Stones and hallmarks on a wall's picture, and artwork that keeps clear of them."""

import cv2
import numpy as np
import pytest
from machine_helpers import engraved, on_outer_map, replay, spots_of, stroked_svg

from partsight import InputError
from partsight.engraving import Project, StoredPart, ring_of

LENGTH, HEIGHT, SCALE = 24 * np.pi, 6, 40


def wall(marks, *, grain=4, seed=0):
    """With a groove all round, and light that changes slowly. Each mark is x, y, its radius and its tone."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[HEIGHT : 0 : -1 / SCALE, -LENGTH / 2 : LENGTH / 2 : 1 / SCALE]
    tone = (150 - 70 * (np.abs(y - 5.2) < 0.15) - 5 * (y - 3) ** 2) * (1 + 0.15 * np.sin(2 * np.pi * x / LENGTH))
    tone += cv2.GaussianBlur(rng.normal(0, 1, x.shape), (0, 0), 1.5) * 5 * grain
    for along, up, radius, own in marks:
        tone[np.hypot((x - along + LENGTH / 2) % LENGTH - LENGTH / 2, y - up) < radius] = own
    return np.dstack([tone, tone, tone, np.full(x.shape, 255)]).clip(0, 255).astype(np.uint8)


def project_with(folder, picture):
    project = Project(part=StoredPart.of("ring", ring_of(f"{20 * np.pi:.4f}", 2), HEIGHT)).with_picture(0, picture)
    (folder / "project.json").write_text(project.model_dump_json())
    return project.part.pictures[0].marks


def burned_span(folder, width=10, **options):
    art = stroked_svg(folder, f"M0 0V2H{width}", width, 2)
    spots = spots_of(replay(engraved(folder, folder / "project.json", art=art, **options)[1]))
    x = np.unwrap(on_outer_map(spots)[:, 0], period=LENGTH)
    return (x.min() + LENGTH / 2) % LENGTH - LENGTH / 2, np.ptp(x)


@pytest.mark.parametrize("grain", [0, 4, 12])
def test_marks_are_found_by_size_also_across_the_seam_and_a_groove_is_none(tmp_path, grain):
    marks = project_with(tmp_path, wall([(10, 3, 0.4, 40), (LENGTH / 2 - 0.5, 2, 1.5, 250)], grain=grain))
    assert np.array(marks) == pytest.approx(np.array([(35.7, 0.5, 38.7, 3.5), (9.6, 2.6, 10.4, 3.4)]), abs=0.15)
    assert project_with(tmp_path, wall([], grain=grain)) == []


def test_close_letters_are_one_mark(tmp_path):
    assert len(project_with(tmp_path, wall([(x, 3, 0.3, 40) for x in (0, 1, 2)]))) == 1


def test_row_of_stones_all_round_leaves_no_place(tmp_path):
    project_with(tmp_path, wall([(x, 3, 1.1, 250) for x in np.linspace(0, LENGTH, 30, endpoint=False)]))
    with pytest.raises(InputError, match="no free place"):
        burned_span(tmp_path)


@pytest.mark.parametrize(
    ("options", "left"),
    [
        ({}, 10 - LENGTH / 2 - 5 - 0.25),  # amid the widest free stretch
        ({"mark": 1}, 2),
        ({"mark": 2}, 21.5),
        ({"mark": 1, "mark_deg": -90}, -LENGTH / 4 - 5),
        ({"x_mm": 10}, 5),
        ({"x_mm": 0, "overlap": True, "y_mm": 1}, -5),
    ],
)
def test_artwork_goes_where_it_is_asked_or_else_where_there_is_most_room(tmp_path, options, left):
    project_with(tmp_path, wall([(0, 3, 1, 30), (20, 3, 0.5, 30)]))
    assert burned_span(tmp_path, **options) == pytest.approx((left, 10), abs=0.15)


def test_artwork_goes_to_the_left_of_a_mark_if_the_right_is_taken(tmp_path):
    project_with(tmp_path, wall([(0, 3, 1, 30), (6, 3, 0.5, 30)]))
    assert burned_span(tmp_path, mark=1)[0] == pytest.approx(-12, abs=0.15)


def test_artwork_is_not_put_on_what_no_frame_showed(tmp_path):
    picture = wall([])
    picture[:, : round((LENGTH / 2 + 5) * SCALE), 3] = picture[:, round((LENGTH / 2 + 25) * SCALE) :, 3] = 0
    project_with(tmp_path, picture)
    assert burned_span(tmp_path)[0] == pytest.approx(10, abs=0.15)
    report = engraved(tmp_path, tmp_path / "project.json", text="A", x_mm=0)[0]
    assert report.warnings[0].code == "artwork-on-unseen-wall"


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"x_mm": 0, "y_mm": 1}, "artwork-on-mark"),
        ({"mark": 1, "mark_deg": 0}, "artwork-on-mark"),
        ({"repeat": "around", "gap_mm": 0.2}, "no-free-stretch"),
        ({"mark": 2}, "no-such-mark"),
        ({"mark": 1, "x_mm": 9}, "mark-and-place-exclude"),
        ({"mark_deg": 90}, "angle-needs-mark"),
        ({"mark": 1, "surface": "inner"}, "mark-needs-picture"),
        ({"height": 7}, "picture-of-other-height"),
    ],
)
def test_refusals(tmp_path, options, code):
    project_with(tmp_path, wall([(0, 3, 1.2, 30)]))
    with pytest.raises(InputError) as refusal:
        burned_span(tmp_path, **options)
    assert refusal.value.reason.code == code
