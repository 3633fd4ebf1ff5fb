"""Reliefs, dots, passes and trial grids, as a machine would burn them."""

import cv2
import numpy as np
import pytest
import trimesh
from machine_helpers import engraved, on_outer_map, replay, spots_of, stroked_svg
from PIL import Image

import partsight
from partsight import InputError

LAYERS = {"depth_mm": 0.3, "layer_mm": 0.1, "hatch_mm": 0.1}


def picture(folder, pixels, name="picture.png"):
    cv2.imwrite(str(folder / name), pixels)
    return folder / name


def staircase(dtype=np.uint8):
    """Black at the top left, then a third lighter to the right each time. The lower half is white."""
    steps = np.repeat(np.linspace(0, np.iinfo(dtype).max, 4).astype(dtype), 40)
    return np.vstack([np.tile(steps, (40, 1)), np.full((40, 160), steps[-1])])


def by_layer(burns, depth_of):
    depths = np.array([depth_of(burn.spots).mean() for burn in burns])
    assert (np.diff(depths) > -0.005).all()
    return {
        depth: [burn for burn, own in zip(burns, depths.round(2), strict=True) if own == depth]
        for depth in np.unique(depths.round(2))
    }


def length(burns):
    return sum(burn.speed * burn.minutes for burn in burns)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_relief_on_a_wall_has_its_layers_where_the_picture_has_them(tmp_path, dtype):
    report, program = engraved(tmp_path, relief=picture(tmp_path, staircase(dtype)), width_mm=8, **LAYERS)
    burns = replay(program)
    layers = by_layer(burns, lambda spots: 12 - np.hypot(*spots[:, :2].T))
    assert list(layers) == [0, 0.1, 0.2]
    assert report.placements[0].depth_mm == pytest.approx(0.3)
    for number, (layer, right) in enumerate(zip(layers.values(), (2, 0, -2), strict=True)):
        places = on_outer_map(spots_of(layer))
        assert [*places.min(axis=0), *places.max(axis=0)] == pytest.approx([-4, 3, right, 5], abs=0.07)
        assert length(layer) * 0.1 == pytest.approx((right + 4) * 2, rel=0.05)
        step = np.diff(on_outer_map(max(layer, key=lambda burn: burn.minutes).spots[[0, -1]]), axis=0)[0]
        assert np.sin(np.arctan2(*step[::-1]) - np.radians(67 * number)) == pytest.approx(0, abs=0.01)
    assert [burn.speed for burn in burns] == pytest.approx([600] * len(burns), rel=0.01)


def test_relief_in_a_tilted_bore_deepens_along_the_beam(tmp_path):
    black = picture(tmp_path, np.zeros((20, 40), np.uint8))
    burns = replay(
        engraved(tmp_path, surface="inner", relief=black, width_mm=4, y_mm=1, **LAYERS)[1], by_hand={"B": -15}
    )
    layers = by_layer(burns, lambda spots: np.hypot(*spots[:, :2].T) - 10)
    assert list(layers) == [0, 0.1, 0.2]
    for depth, layer in layers.items():
        assert spots_of(layer)[:, 2].max() + depth * np.tan(np.radians(15)) == pytest.approx(5, abs=0.051)


def test_solid_stands_in_a_pocket_at_its_own_size(tmp_path):
    """A block 0.3 mm high on the top left quarter of a plate."""
    plate = trimesh.creation.box(bounds=[(0, 0, 0), (6, 4, 1)])
    trimesh.util.concatenate([plate, trimesh.creation.box(bounds=[(0, 2, 1), (3, 4, 1.3)])]).export(tmp_path / "a.stl")
    report, program = engraved(tmp_path, relief=tmp_path / "a.stl", layer_mm=0.1, hatch_mm=0.1)
    assert [*report.placements[0].size_mm, report.placements[0].depth_mm] == pytest.approx([6, 4, 0.3])
    burns = replay(program)
    places = on_outer_map(spots_of(burns))
    assert length(burns) * 0.1 == pytest.approx(3 * 18, rel=0.02)
    assert not ((places[:, 0] < -0.06) & (places[:, 1] > 3.06)).any()


def test_relief_on_a_face_comes_from_the_project_alone(tmp_path):
    path = picture(tmp_path, staircase())
    program = engraved(tmp_path, surface="face", relief=path, width_mm=2, ring_thickness_mm=5, **LAYERS)[1]
    assert list(by_layer(replay(program), lambda spots: 6 - spots[:, 1])) == [0, 0.1, 0.2]
    path.unlink()
    again = partsight.engrave(tmp_path / "job", tmp_path / "again", partsight.EngraveSettings())
    assert (again.folder / "toolpath.nc").read_text() == program


@pytest.mark.parametrize(("invert", "shares"), [(False, [1, 2 / 3, 1 / 3, 0]), (True, [0, 1 / 3, 2 / 3, 1])])
def test_dots_cover_as_much_as_the_picture_is_dark(tmp_path, invert, shares):
    art = picture(tmp_path, staircase()[:40])
    burns = replay(engraved(tmp_path, art=art, dither=True, invert=invert, width_mm=8, hatch_mm=0.05)[1])
    spans = np.sort([on_outer_map(burn.spots[[0, -1]])[:, 0] for burn in burns])
    covered = [np.ptp(spans.clip(left, left + 2), axis=1).sum() * 0.05 / 4 for left in (-4, -2, 0, 2)]
    assert covered == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize("hidden", [0, 255])
def test_what_is_transparent_stays_bare(tmp_path, hidden):
    pixels = np.full((20, 40, 4), (hidden, hidden, hidden, 0), np.uint8)
    pixels[:, :20] = (170, 170, 170, 255)
    burns = replay(engraved(tmp_path, relief=picture(tmp_path, pixels), width_mm=4, **LAYERS)[1])
    assert length(burns) * 0.1 == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_gray_picture_with_a_transparent_tone_leaves_that_bare(tmp_path, dtype):
    pixels = np.zeros((20, 40), dtype)
    pixels[:, :20] = np.iinfo(dtype).max // 3 * 2
    Image.fromarray(pixels).save(tmp_path / "a.png", transparency=0)
    assert engraved(tmp_path, relief=tmp_path / "a.png", width_mm=4, **LAYERS)[0].burned_mm * 0.1 == pytest.approx(
        4, rel=0.03
    )


def test_passes_repeat_and_the_focus_follows_them_down(tmp_path):
    burns = replay(engraved(tmp_path, art=stroked_svg(tmp_path, "M0 0V2", 1, 2), passes=3, layer_mm=0.05)[1])
    assert [np.hypot(*burn.spots[0, :2]) for burn in burns] == pytest.approx([12, 11.95, 11.9], abs=1e-3)


def test_cross_hatch_doubles_the_hatching(tmp_path):
    (tmp_path / "a.svg").write_text(
        '<svg width="4mm" height="2mm" viewBox="0 0 4 2"><rect width="4" height="2"/></svg>'
    )
    report = engraved(tmp_path, art=tmp_path / "a.svg", hatch_mm=0.1, cross_hatch=True)[0]
    assert report.burned_mm == pytest.approx(12 + 2 * 80, abs=0.01)


def test_each_square_of_a_trial_has_its_own_power_and_feed(tmp_path):
    options = {"try_power": (100, 300), "try_feed": (200, 1000), "try_steps": 3, "power": None, "feed": None}
    report, program = engraved(tmp_path, hatch_mm=0.2, **options)
    assert report.placements[0].trial.model_dump() == {"powers": [100, 200, 300], "feeds": [200, 600, 1000]}
    squares = {}
    for burn in replay(program):
        squares.setdefault((burn.power, round(burn.speed, -2)), []).append(burn)
    del squares[300, 600]  # which the labels share
    middles = {key: on_outer_map(spots_of(burns)).mean(axis=0) for key, burns in squares.items()}
    assert len(middles) == 8
    assert middles[100, 200][0] + 1 < middles[200, 200][0] < middles[300, 200][0] - 1
    assert middles[100, 200][1] + 1 < middles[100, 600][1] < middles[100, 1000][1] - 1
    with pytest.raises(InputError, match="above the machine's 250"):
        engraved(tmp_path, profile="max_power = 250", **options)


@pytest.mark.parametrize(
    ("tone", "options", "code"),
    [
        (255, {}, "picture-is-blank"),
        (0, {"depth_mm": 2}, "engraving-goes-through"),
        (0, {"depth_mm": 1.7, "crown_mm": 1}, "engraving-goes-through"),
        (0, {"layer_mm": None}, "relief-needs-sizes"),
        (0, {"layer_mm": 1}, "relief-layers-wrong"),
        (0, {"machine": "galvo"}, "shades-not-in-flat-files"),
        (0, {"machine": "grbl-chuck", "depth_mm": 0.8}, "machine-without-z"),
        (0, {"passes": 3}, "relief-has-no-passes"),
        (0, {"text": "A"}, "options-exclude"),
    ],
)
def test_relief_that_cannot_be_cut_is_refused(tmp_path, tone, options, code):
    with pytest.raises(InputError) as refusal:
        engraved(tmp_path, relief=picture(tmp_path, np.full((9, 9), tone, np.uint8)), width_mm=4, **LAYERS | options)
    assert refusal.value.reason.code == code
