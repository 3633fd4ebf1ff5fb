"""What release 0.2.0 stored opens whole, and gives the answers that it gave then."""

import csv
import json
import shutil
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from machine_helpers import replay
from scipy.spatial import KDTree
from web_helpers import TOKENS, program, serving

import partsight
from partsight.commands.table import COMMANDS
from partsight.formats.photo import read_photo
from partsight.models import load_model
from partsight.running._ledger import Ledger
from partsight.running._summary import Summary

MADE_IN = "/tmp/shop"
BURN = {"power": 300, "feed": 600, "machine": "inputs/machine.toml"}
RESULTS = {
    "outline": "outline/ring",
    "compare": "compare/plate",
    "engrave": "engrave",
    "unwrap": "unwrap",
    "clean": "clean/scan",
    "segment": "segment/scan",
    "compact": "compact/scan",
    "inspect": "inspect/surface",
    "profile": "profile/a",
}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).with_name("0.2.0.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(autouse=True)
def shop(unpacked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(unpacked, tmp_path / "shop"))


def stored(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def leaves(content, place=""):
    """Each number and text in JSON content, by its place."""
    if not isinstance(content, dict | list):
        return {place: content}
    items = content.items() if isinstance(content, dict) else enumerate(content)
    return {where: leaf for key, item in items for where, leaf in leaves(item, f"{place}/{key}").items()}


def assert_whole(opened, content, **tolerance):
    """Today's form may have more, but has all that was stored."""
    found = leaves(opened if isinstance(opened, dict) else opened.model_dump(mode="json"))
    expected = leaves(content)
    expected.pop("/format_version", None)
    assert {place: found.get(place, "lost") for place in expected} == pytest.approx(expected, **tolerance)


def assert_same_burns(job, earlier_job):
    def spots(folder):
        def to_datums(axes):  # as inputs/machine.toml has them
            return axes | {"A": -axes["C"], "Z": axes["Z"] + 60}

        burns = replay(Path(folder, "toolpath.nc").read_text(), pivot=(-42.5, 1.5), to_datums=to_datums)
        assert {burn.power for burn in burns} == {300}
        assert [burn.speed for burn in burns] == pytest.approx([600] * len(burns), rel=0.02)
        return np.vstack([burn.spots for burn in burns])

    now, then = spots(job), spots(earlier_job)  # the strokes may come in another order
    assert len(now) == len(then)
    assert max(KDTree(now).query(then)[0].max(), KDTree(then).query(now)[0].max()) < 0.01  # mm


@pytest.mark.parametrize(("command", "folder"), RESULTS.items())
def test_result_opens_whole_and_is_described(command, folder):
    record = COMMANDS[command].load()
    report = record.report.model_validate_json(Path(folder, "result.json").read_bytes())
    assert_whole(report, stored(f"{folder}/result.json"))
    assert folder in "".join(record.describe(partsight.Result(Path(report.input.name), Path(folder), report, True)))


def test_result_is_replaced_in_its_folder():
    result = partsight.profile_trace("inputs/traces/a.txt", "profile", partsight.ProfileSettings(cutoff_mm=0.25))
    assert (result.folder.name, result.report.cutoff_mm) == ("a", 0.25)


def test_model_gives_the_same_scores():
    result = partsight.clean_scan("inputs/scan.pcd", "new", partsight.CleanSettings(model="scan.model", threshold=0.5))
    scores = read_photo(result.folder / "scores.png").astype(int)
    assert np.abs(scores - read_photo(Path("clean/scan/scores.png"))).max() <= 1
    assert result.report.models == stored("clean/scan/result.json")["models"]


def test_model_with_tables_reads_the_same_roughness():
    settings = partsight.InspectSettings(roughness_model="roughness.model")
    report = partsight.inspect_photo("inputs/surface.jpg", "new", settings).report
    assert_whole(report.roughness, stored("inspect/surface/result.json")["roughness"], abs=0.015)


@pytest.mark.parametrize("name", ["scan.model", "roughness.model"])
def test_manifest_opens_whole(name):
    with zipfile.ZipFile(name) as archive:
        content = json.loads(archive.read("manifest.json"))
    assert_whole(load_model(name).manifest, content)


def test_training_goes_on_from_the_checkpoint():
    earlier_steps = int(safetensors.numpy.load_file("interrupted.model.checkpoint")["classify/clock/steps"])

    def stop_at_first_step(activity, done, remark):
        if remark.startswith("step"):
            raise KeyboardInterrupt(remark)

    settings = partsight.TrainScanSettings(architecture="neighbourhood", fresh=True)
    with pytest.raises(KeyboardInterrupt, match=f"step {earlier_steps + 1},"):
        partsight.train_scan("inputs/scans", "interrupted.model", settings, progress=stop_at_first_step)


@pytest.mark.parametrize(
    ("folder", "kind"), [("evaluate-scan", partsight.ScanMetrics), ("evaluate-outline", partsight.OutlineMetrics)]
)
def test_metrics_open_whole(folder, kind):
    path = Path(folder, "metrics.json")
    assert_whole(kind.model_validate_json(path.read_bytes()), stored(path))


def test_metrics_are_replaced_by_the_same_scores():
    earlier = stored("evaluate-scan/metrics.json") | {"dataset": str(Path("inputs/scans").resolve())}
    Path("evaluate-scan/metrics.json").write_text(json.dumps(earlier))
    metrics = partsight.evaluate("scan.model", "inputs/scans", "evaluate-scan").metrics
    assert metrics.overall.mean_iou == pytest.approx(earlier["overall"]["mean_iou"], abs=0.005)


def test_calibration_opens_whole_and_measures_the_same():
    assert_whole(partsight.read_calibration("camera.json"), stored("camera.json"))
    settings = partsight.CompareSettings(drawing="inputs/plate.dxf", tolerance_mm=0.2, calibration="camera.json")
    (part,) = partsight.compare_photo("inputs/plate.png", "new", settings).report.parts
    (earlier,) = stored("compare/plate/result.json")["parts"]
    diameters = sorted(hole.diameter_mm for hole in part.holes)
    assert diameters == pytest.approx(sorted(hole["diameter_mm"] for hole in earlier["holes"]), abs=0.005)
    assert diameters == pytest.approx([4, 6, 9], abs=0.02)


@pytest.mark.parametrize("job", ["engrave", "engrave-hole"])
def test_project_opens_whole_and_burns_the_same(job):
    assert_whole(partsight.read_project(f"{job}/project.json"), stored(f"{job}/project.json"))
    partsight.engrave(f"{job}/project.json", "new", partsight.EngraveSettings())
    assert_same_burns("new", job)


def test_outline_and_machine_profile_engrave_the_same_hole():
    settings = partsight.EngraveSettings(surface="inner", hole=1, text="L", size_mm=1, tilt_deg=25, **BURN)
    partsight.engrave("outline/flange", "new", settings)
    assert_same_burns("new", "engrave-hole")
    assert_whole(partsight.read_project("new/project.json").machine, stored("engrave-hole/project.json")["machine"])


def test_workspace_lists_and_opens_all_that_it_held():
    entries = [stored(path) for path in Path("workspace/results").glob("*/entry.json")]
    files = list(Path("workspace/files").glob("*/*/*"))
    with serving(Path("workspace").resolve()) as address, program(address, TOKENS[address]) as client:

        def get(place):
            return client.get(f"/api/{place}").raise_for_status()

        history = {entry["id"]: entry for entry in get("results").json()}
        assert sorted(entry["command"] for entry in history.values()) == ["compare", "engrave", "outline", "train"]
        for entry in entries:
            folder = Path("workspace/results", entry["id"], entry["folder"])
            assert_whole(history[entry["id"]], entry)
            assert_whole(get(f"results/{entry['id']}").json(), stored(folder / "result.json"))
            assert get(f"results/{entry['id']}/thumbnail").content == folder.with_name("thumbnail.jpg").read_bytes()
            for path in folder.iterdir():
                assert get(f"results/{entry['id']}/files/{path.name}").content == path.read_bytes()
        for path in files:
            assert get(f"files/{path.parts[2]}/{path.parts[3]}").content == path.read_bytes()
        (item,) = get("datasets/outline/rings").json()
        assert (item["name"], item["group"], item["has_mask"]) == ("ring.png", "first", True)
        (engraving,) = [entry for entry in entries if entry["command"] == "engrave"]
        again = client.post("/api/engrave", data={"file": engraving["id"]}).raise_for_status().json()
        Path("toolpath.nc").write_bytes(get(f"results/{again['id']}/files/toolpath.nc").content)
    assert_same_burns(".", f"workspace/results/{engraving['id']}/{engraving['folder']}")


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_ledger_remembers_and_the_summary_keeps_its_name_and_its_columns():
    def once(**options):
        settings = partsight.WatchSettings(once=True, settle_seconds=0.05, **options)
        return list(partsight.watch("inputs/traces", "recipe.toml", "watch", settings))

    header, *rows = table("watch/summary.csv")
    assert once() == []
    today = table("watch/summary.csv")
    assert today[0] == [*header, "reason_code", "recipe"]
    # The second column is a time in this computer's zone.
    assert [[row[0], *row[2:]] for row in today[1:]] == [[row[0], *row[2:], "", "not recorded"] for row in rows]
    assert len(once(redo=True)) == len(table("watch/summary.csv")[1:]) == 3
    assert [path.name for path in Path("watch").glob("*.html")] == ["summary.html"]


def test_seal_lets_only_the_same_batch_replace_its_summary():
    given = [Path(MADE_IN, "inputs/traces", name) for name in ("a.txt", "b.txt")]
    with closing(Ledger()) as ledger:
        assert Summary(Path("profile"), "profile", given[:1]).write(ledger).name == "summary-2.html"
        assert Summary(Path("profile"), "profile", given).write(ledger).name == "summary.html"


def test_project_of_version_2_opens_whole_and_burns_the_same():
    with tarfile.open(Path(__file__).with_name("0.4.0.tar.xz")) as archive:
        archive.extractall("0.4.0", filter="data")
    assert_whole(partsight.read_project("0.4.0/engrave/project.json"), stored("0.4.0/engrave/project.json"))
    assert_whole(
        partsight.EngraveReport.model_validate(stored("0.4.0/engrave/result.json")), stored("0.4.0/engrave/result.json")
    )
    partsight.engrave("0.4.0/engrave", "again", partsight.EngraveSettings())
    now, then = (Path(folder, "toolpath.nc").read_text() for folder in ("again", "0.4.0/engrave"))
    assert "G55\nG93\nG53 G0 Z-1\n" in now
    now, then = (np.vstack([burn.spots for burn in replay(program)]) for program in (now, then))
    assert max(KDTree(now).query(then)[0].max(), KDTree(then).query(now)[0].max()) < 0.01
