"""A station's verdicts, its faults and its recovery, and what it keeps."""

import csv
import hashlib
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from threading import Event

import cv2
import psutil
import pytest
from process_helpers import until
from station_helpers import Line, recipes, recording

import partsight
from partsight import InputError, OutputError, Station, StationSettings
from partsight.formats.files import sha256
from partsight.running.station import answers_at_rest
from partsight.running.station._keeping import Keeper
from partsight.running.station._recipes import LineRecipe


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("line")
    line = Line()
    with Station(recipes(folder, "deadline_seconds = 30\nexposure_ms = 4"), line, folder / "out") as station:
        yield station, line, folder


@pytest.fixture
def shop(running):
    station, line, _ = running
    line.shows = "good"
    assert station.inspect("first").verdict == "pass"
    return running


def stored(answer):
    return json.loads((answer.folder / "result.json").read_text(encoding="utf-8"))


def test_verdict_can_be_traced_and_its_photo_and_pictures_follow(shop):
    station, line, folder = shop
    line.shows = "wide"
    until(lambda: station._analysts._free.qsize() == 2)
    answer = station.inspect("SN 17")
    result = stored(answer)
    assert (answer.verdict, result["verdict"], result["serial"], answer.folder) == (
        "fail",
        "fail",
        "SN 17",
        folder / "out/SN 17",
    )
    assert answer.measurements["least_deviation_mm"] == pytest.approx(-0.5, abs=0.03)
    traced = result["station"]
    assert (traced["serial"], traced["recipe"], len(traced["recipe_sha256"])) == ("SN 17", "washer", 64)
    assert abs(datetime.fromisoformat(traced["time"]).timestamp() - time.time()) < 60
    assert result["models"]["drawing"] == sha256((folder / "washer.dxf").read_bytes())
    until((answer.folder / "report.html").exists)
    assert all(
        sha256((answer.folder / name).read_bytes()) == digest for name, digest in stored(answer)["files"].items()
    )
    photo = cv2.imread(str(answer.folder / "photo.png"), cv2.IMREAD_UNCHANGED)
    assert hashlib.sha256(photo).hexdigest() == result["input"]["sha256"]


@pytest.mark.parametrize(
    ("shows", "code"),
    [
        ("dark", "too-dark"),
        ("dim", "too-dark"),
        ("covered", "lens-covered"),
        ("blurred", "lens-blurred"),
        ("empty", "station-empty"),
        ("frozen", "camera-frozen"),
        ("unplugged", "camera-lost"),
    ],
)
def test_each_fault_has_its_code_and_the_station_recovers(shop, shows, code):
    station, line, _ = shop
    line.shows = shows
    answer = [station.inspect(shows) for _ in range(1 + (shows in ("frozen", "unplugged")))][-1]
    assert (answer.verdict, answer.reason_code, stored(answer)["reason_code"]) == ("unknown", code, code)
    status = station.status()
    assert (status.fault and status.fault.code) == (None if shows == "empty" else code)
    assert not (status.ready and code.startswith("camera"))
    line.shows = "good"
    until(lambda: station.status().ready)
    assert (station.inspect("again").verdict, station.status().fault) == ("pass", None)
    assert line.exposures_ms.count(4) == line.opened


def test_serial_is_text_and_a_repeated_one_loses_nothing(shop):
    station, line, folder = shop
    line.shows = "dark"
    (folder / "out/mine").mkdir()
    serials = [
        "../../up",
        "C:\\x",
        "a\0b",
        ".watch.sqlite",
        "summary.csv",
        "CON",
        "",
        "mine",
        "x",
        "x-2",
        "x",
        "X.",
        "é" * 200,
    ]
    answers = [station.inspect(serial) for serial in serials]
    assert {answer.folder.parent for answer in answers} == {folder / "out"}
    assert [stored(answer)["station"]["serial"] for answer in answers] == serials
    assert not any(answer.folder.name.startswith(".") for answer in answers)
    assert list((folder / "out/mine").iterdir()) == []
    assert [station.inspect(serial).serial for serial in ("PAD\0\0", "\ud800")] == ["PAD", "\\ud800"]
    assert station.inspect("x" * 201).reason_code == "serial-too-long"


def test_trigger_that_comes_too_early_is_unknown_at_once(shop):
    station, line, _ = shop
    line.shows = "hung"
    with ThreadPoolExecutor(1) as plc:
        first = plc.submit(station.inspect, "one")
        until(lambda: station.status().busy)
        second = station.inspect("two")
        line.shows = "good"
    assert (first.result().verdict, second.reason_code, stored(second)["verdict"]) == (
        "pass",
        "station-busy",
        "unknown",
    )


def test_no_verdict_is_given_that_cannot_be_recorded(shop, monkeypatch):
    def full(path, content):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("partsight.running.folders.write_durably", full)
    answer = shop[0].inspect("lost")
    assert (answer.verdict, answer.reason_code, answer.folder) == ("unknown", "result-not-written", None)


def test_second_station_cannot_use_the_folder(shop):
    _, line, folder = shop
    with pytest.raises(OutputError):
        Station(folder / "washer.toml", line, folder / "out")


def test_recipe_is_changed_by_name_and_a_bad_one_leaves_the_last(tmp_path):
    line = Line()
    line.shows = "wide"
    (tmp_path / "broken.toml").write_text('job = "compare"')
    (tmp_path / "plan.toml").write_text('drawing = "washer.dxf"')
    with Station(recipes(tmp_path, "deadline_seconds = 30"), line, tmp_path / "out") as station:
        assert station.status().recipes == ["broken", "loose", "washer"]
        for name in ("broken", "plan", "../loose", str(tmp_path / "loose.toml")):
            with pytest.raises(InputError):
                station.select(name)
        assert station.inspect("=1+1").verdict == "fail"
        station.select("Loose")
        assert station.inspect("b").verdict == "pass"
        assert station.status().counts == {"pass": 1, "fail": 1, "unknown": 0, "done": 0}
    with (tmp_path / "out/summary.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["input"], row["status"], row["recipe"].split()[0]) for row in csv.DictReader(file)]
    assert rows == [("'=1+1", "fail", "washer.toml"), ("b", "pass", "loose.toml")]


def test_stopped_worker_and_hung_camera_are_unknown_at_the_deadline(tmp_path):
    line = Line()
    before = set(psutil.Process().children())
    with Station(
        recipes(tmp_path, "deadline_seconds = 4"), line, tmp_path / "out", StationSettings(keep_photos="none")
    ) as station:
        psutil.Process(station._analysts._free.queue[-1]._process.pid).suspend()
        late = station.inspect("late")
        line.shows = "hung"
        hung = station.inspect("hung")
        line.shows = "good"
        assert (late.reason_code, hung.reason_code) == ("deadline-passed", "camera-lost")
        assert 4 <= min(late.seconds, hung.seconds) < max(late.seconds, hung.seconds) < 7
        until(lambda: station.status().ready and station._analysts._free.qsize() == 2)
        assert station.inspect("next").verdict == "pass"
    assert set(psutil.Process().children()) <= before
    assert {path.name for path in tmp_path.glob("out/*/*")} == {"result.json"}


def test_each_part_that_comes_to_rest_is_judged_once(tmp_path):
    names = ["empty"] * 4 + ["blurred"] + ["good"] * 8 + ["empty", "wide"] + ["empty"] * 4 + ["wide"] * 3
    settings = StationSettings(keep_photos="not-passed")
    with Station(
        recipes(tmp_path, "deadline_seconds = 30"), recording(tmp_path, names), tmp_path / "out", settings
    ) as station:
        answers = list(answers_at_rest(station, 0.5, Event()))
    assert [(answer.verdict, (answer.folder / "photo.png").exists()) for answer in answers] == [
        ("pass", False),
        ("fail", True),
    ]
    assert len(list(tmp_path.glob("out/*/result.json"))) == 2


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ('job = "clean"', "outline"),
        ('job = "outline"\n[station]\ndeadline = 1', "deadline_seconds"),
        ('job = "outline"\nstation = 3', "station"),
        ('job = "compare"\n[station]\ntolerance_mm = 1', "go above it"),
        ('job = "compare"\ndrawing = "C:\\new.dxf"', "single quotes"),
    ],
)
def test_recipe_that_a_station_cannot_use_is_refused(tmp_path, recipe, cause):
    (tmp_path / "a.toml").write_text(recipe)
    with pytest.raises(InputError, match=cause):
        Station(tmp_path / "a.toml", Line(), tmp_path / "out")


def test_recipes_that_differ_only_in_name_or_deadline_are_told_apart(tmp_path):
    digests = set()
    for name, seconds in (("a", 1), ("b", 1), ("a", 2)):
        (tmp_path / f"{name}.toml").write_text(f'job = "outline"\n[station]\ndeadline_seconds = {seconds}')
        digests.add(LineRecipe.read(tmp_path / f"{name}.toml", "en").recorded.digest)
    assert len(digests) == 3


def test_watcher_takes_a_stations_recipe(tmp_path):
    (tmp_path / "camera").mkdir()
    settings = partsight.WatchSettings(once=True)
    assert (
        list(
            partsight.watch(tmp_path / "camera", recipes(tmp_path, "deadline_seconds = 1"), tmp_path / "out", settings)
        )
        == []
    )


def kept_results(folder):
    """Five of 1 kB each, a day apart and the oldest first, of which the first and the fourth failed; and a batch's."""
    photo = os.urandom(1000)
    for number, verdict in enumerate(["fail", "pass", "pass", "fail", "pass", "batch"]):
        when = (datetime.now().astimezone() - timedelta(4.5 - number)).isoformat()
        traced = {"serial": "", "time": when, "trigger": "", "camera": "", "recipe": "", "recipe_sha256": ""}
        record = {
            "command": "compare",
            "input": {"name": "", "sha256": ""},
            "models": {},
            "settings": {},
            "verdict": verdict,
        }
        record |= {"files": {"photo.png": sha256(photo)}} | ({} if verdict == "batch" else {"station": traced})
        (folder / str(number)).mkdir()
        (folder / f"{number}/photo.png").write_bytes(photo)
        (folder / f"{number}/result.json").write_text(json.dumps(record))


@pytest.mark.parametrize(
    ("rules", "left", "has_room"),
    [
        ({}, "012345", True),
        ({"keep_gb": 4e-6}, "0345", True),
        ({"keep_gb": 2e-6}, "35", True),
        ({"keep_days": 2}, "345", True),
        ({"least_free_gb": 1e6}, "5", False),
    ],
)
def test_oldest_photos_go_and_those_of_passed_parts_first(tmp_path, rules, left, has_room):
    kept_results(tmp_path)
    keeper = Keeper(tmp_path, StationSettings(**{"least_free_gb": 0} | rules))
    keeper.recall()
    assert keeper.make_room(1000) == has_room
    assert "".join(sorted(path.parent.name for path in tmp_path.glob("*/photo.png"))) == left
    assert len(list(tmp_path.glob("*/result.json"))) == 6


def test_only_what_the_station_wrote_is_deleted(tmp_path):
    kept_results(tmp_path)
    (tmp_path / "1/photo.png").write_bytes(b"marked up")
    (tmp_path / "2/notes.txt").write_text("mine")
    keeper = Keeper(tmp_path, StationSettings(least_free_gb=1e6))
    keeper.recall()
    keeper.make_room(0)
    left = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*") if path.name != "result.json"}
    assert left == {"1/photo.png", "2/notes.txt", "5/photo.png"}
