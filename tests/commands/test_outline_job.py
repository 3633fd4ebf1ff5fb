import json
import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from helpers import disc, photograph, save, unix_only

from partsight import (
    Failure,
    InputError,
    OutlineSettings,
    OutputError,
    outline_photo,
    outline_photos,
    read_outline_report,
)
from partsight.formats.photo import read_photo

SCALED = OutlineSettings(px_per_mm=20, height=5)
FLAT_FILES = {"mask.png", "overlay.png", "overlay.svg", "outline.dxf", "outline.svg", "result.json"}


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_result_folder(tmp_path, washer_file):
    folder = outline_photo(washer_file, tmp_path / "out", SCALED).folder
    assert names(tmp_path / "out") == {"washer"}
    assert names(folder) == FLAT_FILES | {"solid.stl", "solid.glb", "solid.3mf", "uv.svg", "uv.dxf"}
    mask = read_photo(folder / "mask.png")
    assert (mask.shape, set(np.unique(mask))) == ((600, 800), {0, 255})
    assert (mask > 0).sum() == pytest.approx(np.pi * 30_000, rel=1e-3)
    assert trimesh.load_mesh(folder / "solid.stl").volume == pytest.approx(375 * np.pi, rel=1e-3)
    result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    assert (result["format_version"], result["unit"], result["warnings"]) == (1, "mm", [])
    assert result["parts"][0]["holes"][0]["diameter"] == pytest.approx(10, abs=0.005)


def test_no_scale_means_pixels_and_no_solid(tmp_path, washer_file):
    result = outline_photo(washer_file, tmp_path, OutlineSettings(height=5))
    assert names(result.folder) == FLAT_FILES
    assert result.report.unit == "px"
    assert "no solid" in result.report.warnings[0]


def test_cut_off_part_is_flagged_and_gets_no_solid(tmp_path):
    photo = save(tmp_path / "cut.png", photograph(disc(650, 300, 220).difference(disc(650, 300, 90))))
    result = outline_photo(photo, tmp_path, SCALED)
    assert [part.cut_off for part in result.report.parts] == [True]
    assert names(result.folder) == FLAT_FILES


def test_same_job_is_kept_and_new_settings_replace_it_around_the_users_files(tmp_path, washer_file):
    first = outline_photo(washer_file, tmp_path / "out", SCALED)
    (first.folder / "notes").mkdir()
    (first.folder / "notes/mask.png").write_text("mine")
    again = outline_photo(washer_file, tmp_path / "out", SCALED)
    assert (again.kept, again.report) == (True, first.report)
    changed = outline_photo(washer_file, tmp_path / "out", OutlineSettings(px_per_mm=10))
    assert (changed.kept, changed.folder, names(tmp_path / "out")) == (False, first.folder, {"washer"})
    assert names(changed.folder) == FLAT_FILES | {"notes"}
    assert (changed.folder / "notes/mask.png").read_text() == "mine"
    assert changed.report.parts[0].outer.diameter == pytest.approx(40, abs=0.01)


def test_result_of_another_version_is_made_again(tmp_path, washer_file):
    record = outline_photo(washer_file, tmp_path / "out", SCALED).folder / "result.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"partsight": "0.1.0"}))
    assert read_outline_report(record.parent).partsight == "0.1.0"
    again = outline_photo(washer_file, tmp_path / "out", SCALED)
    assert (again.kept, again.folder) == (False, record.parent)
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="newer partsight"):
        read_outline_report(record.parent)


def test_uv_maps_keep_the_parts_numbers_when_one_is_cut_off(tmp_path):
    photo = save(tmp_path / "three.png", photograph(disc(20, 300, 220) | disc(420, 200, 90) | disc(620, 400, 70)))
    maps = (outline_photo(photo, tmp_path, SCALED).folder / "uv.svg").read_text()
    assert re.findall(r"part (\d): outer", maps) == ["2", "3"]


def test_scale_in_mm_per_pixel_is_questioned(tmp_path, washer_file):
    (note,) = outline_photo(washer_file, tmp_path, OutlineSettings(px_per_mm=0.025)).report.warnings
    assert "each pixel is 40 mm" in note


def test_edited_drawing_is_never_replaced(tmp_path, washer_file):
    drawing = outline_photo(washer_file, tmp_path / "out", SCALED).folder / "outline.dxf"
    drawing.write_text("edited in CAD")
    assert outline_photo(washer_file, tmp_path / "out").folder.name == "washer-2"
    assert drawing.read_text() == "edited in CAD"


def test_other_photo_or_folder_with_that_stem_gets_a_number(tmp_path, washer, washer_file):
    (tmp_path / "out/washer").mkdir(parents=True)
    twin = save(tmp_path / "other/washer.png", washer[::-1])
    for _ in range(2):
        assert [r.folder.name for r in outline_photos([washer_file, twin], tmp_path / "out")] == [
            "washer-2",
            "washer-3",
        ]


def test_deleted_file_is_made_again(tmp_path, washer_file):
    (outline_photo(washer_file, tmp_path).folder / "outline.svg").unlink()
    assert (outline_photo(washer_file, tmp_path).folder / "outline.svg").exists()


def test_full_disk_leaves_the_earlier_result_whole(tmp_path, washer_file, monkeypatch):
    folder = outline_photo(washer_file, tmp_path / "out").folder
    before = {path.name: path.read_bytes() for path in folder.iterdir()}

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OutputError, match="No space"):
        outline_photo(washer_file, tmp_path / "out", SCALED)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert names(tmp_path / "out") == {"washer"}


def test_replacement_killed_between_its_renames_is_undone(tmp_path, washer_file):
    folder = outline_photo(washer_file, tmp_path / "out").folder
    folder.rename(folder.with_name(".replaced-washer"))
    assert outline_photo(washer_file, tmp_path / "out").kept


@pytest.mark.parametrize(
    "name",
    [
        "...png",
        "l'anello [1] 指輪.png",
        *(pytest.param(name, marks=unix_only) for name in ("n" * 251 + ".png", "latin-\udce8.png")),
    ],
)
def test_any_file_name_stays_inside_the_output(tmp_path, washer_file, name):
    result = outline_photo(washer_file.rename(tmp_path / name), tmp_path / "out")
    assert result.folder.resolve().parent == (tmp_path / "out").resolve()
    assert len(result.report.parts) == 1


def test_bad_inputs_fail_alone(tmp_path, washer_file):
    (tmp_path / "broken.jpg").write_bytes(b"\xff\xd8")
    (tmp_path / "nothing").mkdir()
    outcomes = list(outline_photos([tmp_path / "nothing", tmp_path / "missing.png", tmp_path], tmp_path / "out"))
    assert [outcome.source.name for outcome in outcomes if isinstance(outcome, Failure)] == [
        "nothing",
        "missing.png",
        "broken.jpg",
    ]
    assert names(tmp_path / "out") == {"washer"}


def test_one_path_is_one_input(tmp_path, washer_file):
    assert [result.source for result in outline_photos(str(washer_file), tmp_path / "out")] == [washer_file]


def test_vector_overlay_lies_on_the_photos_edge(tmp_path, washer_file):
    folder = outline_photo(washer_file, tmp_path, OutlineSettings(px_per_mm=20)).folder
    shapes = {shape.get("id"): shape.get("points") for shape in ElementTree.parse(folder / "overlay.svg").getroot()}
    for name, radius_px in (("part-1", 200), ("part-1-hole-1", 100)):
        points = np.array([pair.split(",") for pair in shapes[name].split()], float)
        assert np.hypot(*(points - (410.3, 290.6)).T) == pytest.approx(radius_px, abs=0.06)


@pytest.mark.parametrize(("tones", "least_mm", "most_mm"), [((40, 210), 0.02, 0.05), ((190, 40), 0.18, 0.2)])
def test_front_light_counts_in_a_features_uncertainty(tmp_path, tones, least_mm, most_mm):
    photo = save(tmp_path / "disc.png", photograph(disc(200, 150, 100), (300, 400), *tones))
    (part,) = outline_photo(photo, tmp_path / "out", OutlineSettings(px_per_mm=20)).report.parts
    assert least_mm < part.outer.features[0].uncertainty < most_mm
