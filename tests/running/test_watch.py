import csv
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import lxml.html
import numpy as np
import pytest
from camera_helpers import plate_dxf
from helpers import disc, photograph, save, unix_only
from process_helpers import PARTSIGHT, kill, started, trace_text, traces, until

import partsight
from partsight.running.recipe import read_recipe

ONCE = partsight.WatchSettings(once=True, settle_seconds=0.05)


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "recipe.toml").write_text('job = "profile"\ncutoff_mm = 0.8\n')
    return tmp_path / "recipe.toml"


def once(recipe, **options):
    settings = ONCE.model_copy(update=options)
    return list(partsight.watch(recipe.with_name("in"), recipe, recipe.with_name("out"), settings))


def recipes(recipe):
    with (recipe.with_name("out") / "summary.csv").open(encoding="utf-8-sig") as file:
        return {Path(row["input"]).name: row["recipe"] for row in csv.DictReader(file)}


def counts_by_section(recipe):
    page = lxml.html.parse(recipe.with_name("out") / "summary.html")
    return [section.xpath("p[@class='counts']/b/text()") for section in page.xpath("//section")]


def summary(recipe):
    with (recipe.with_name("out") / "summary.csv").open(encoding="utf-8-sig") as file:
        return [(Path(row["input"]).name, row["status"]) for row in csv.DictReader(file)]


def test_each_file_gets_one_result_across_kills_and_stays_where_it_is(tmp_path, recipe):
    command = [
        *PARTSIGHT,
        "watch",
        tmp_path / "in",
        "--recipe",
        recipe,
        "--settle-seconds",
        0.1,
        "-o",
        tmp_path / "out",
    ]
    out = tmp_path / "out"
    with started(*command, stdout=subprocess.DEVNULL) as process:
        sources = traces(tmp_path / "in", [f"{n}.txt" for n in range(10)])
        before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in sources}
        until(lambda: len(list(out.glob("[0-9]*"))) > 2)
        with pytest.raises(partsight.OutputError, match="another `partsight watch`"):
            once(recipe)
        kill(process)
    with started(*command, stdout=subprocess.DEVNULL) as process:
        until(lambda: len(list(out.glob("[0-9]*"))) == 10)
        process.terminate()
        assert process.wait(30) == 0 or os.name != "posix"  # where it is a kill
    assert once(recipe) == [] or os.name != "posix"
    assert sorted(summary(recipe)) == sorted((path.name, "done") for path in sources)
    assert {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in (tmp_path / "in").iterdir()} == before
    shutil.rmtree(out / "0")
    recipe.write_text('job = "profile"\ncutoff_mm = 0.25\n')
    assert once(recipe) == []


def test_file_that_is_still_open_waits_however_long_its_writer_pauses(tmp_path, recipe):
    text = trace_text(1)
    stop = threading.Event()
    with (tmp_path / "in/slow.txt").open("w") as slow:
        slow.write(text[: len(text) // 2])
        slow.flush()
        traces(tmp_path / "in", ["quick.txt"])
        outcomes = partsight.watch(
            tmp_path / "in", recipe, tmp_path / "out", partsight.WatchSettings(settle_seconds=0.05), stop=stop
        )
        assert next(outcomes).source.name == "quick.txt"
        slow.write(text[len(text) // 2 :])
    report = next(outcomes).report
    stop.set()
    assert list(outcomes) == []
    assert (report.length_mm, report.ra_um) == pytest.approx((4.8, 2 / np.pi), rel=0.005)


def test_bad_file_is_reported_once_and_a_name_that_is_used_again_gets_a_new_result(tmp_path, recipe):
    (path := tmp_path / "in/latest.txt").write_text("half a")
    assert [type(outcome) for outcome in once(recipe)] == [partsight.Failure]
    assert once(recipe) == []
    for amplitude, folder in ((1, "latest"), (2, "latest-2")):
        time.sleep(0.02)
        path.write_text(trace_text(amplitude))
        os.utime(path, (1e9, 1e9))  # as from a camera with no clock
        assert [outcome.folder.name for outcome in once(recipe)] == [folder]
    path.touch()
    assert once(recipe) == []
    assert summary(recipe) == [("latest.txt", "error"), ("latest.txt", "done"), ("latest.txt", "done")]


def test_file_that_is_rewritten_while_it_waits_is_not_measured_half_written(tmp_path, recipe):
    *_, last = traces(tmp_path / "in", [f"{n}.txt" for n in range(6)])
    outcomes = partsight.watch(tmp_path / "in", recipe, tmp_path / "out", ONCE)
    text = trace_text(2)
    next(outcomes)
    last.write_text(text[: len(text) // 2])
    assert "changed while it waited" in [next(outcomes) for _ in range(5)][-1].reason
    last.write_text(text)
    assert [outcome.report.length_mm for outcome in outcomes] == [pytest.approx(4.8)]


@unix_only
def test_entry_that_cannot_be_looked_at_fails_alone(tmp_path, recipe):
    (tmp_path / "in/loop.txt").symlink_to("loop.txt")
    traces(tmp_path / "in", ["good.txt"])
    assert len(once(recipe)) == 2
    assert sorted(summary(recipe)) == [("good.txt", "done"), ("loop.txt", "error")]


def test_file_whose_result_could_not_be_written_is_tried_again(tmp_path, recipe, monkeypatch):
    traces(tmp_path / "in", ["a.txt"])

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("partsight.running.folders.write_durably", full)
        assert "No space" in once(recipe)[0].reason
    assert once(recipe)[0].folder.name == "a"
    assert summary(recipe) == [("a.txt", "done")]


def test_recipe_as_people_type_it_finds_its_files_beside_it(tmp_path, recipe):
    plate_dxf(tmp_path / "plate.dxf")
    recipe.write_bytes(
        b'\xef\xbb\xbfJob = "Compare"\r\n\r\n'
        b'Drawing = "plate.dxf"\r\nTolerance-mm = "0,2"\r\npx_per_mm = 8\r\nlayer = "0"\r\n'
    )
    options = read_recipe(recipe)[0].setup.recorded()
    assert (options["tolerance_mm"], options["px_per_mm"], options["layer"]) == (0.2, 8, ["0"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("px_per_mm = 8", "needs a line such as job"),
        ('job = "inspect"\nra_max = 1', "has no option 'ra_max'"),
        ('job = "compare"\npx_per_mm = 8', "drawing is needed"),
        ('job = "outline"\npx_per_mm = 8,5', "decimal point"),
        ('job = "outline"\nheight = true', "cannot be true or false"),
        ('job = "outline"\nmodel = "gone.model"', "no such file"),
    ],
)
def test_wrong_recipe_names_its_cause(recipe, text, cause):
    recipe.write_text(text)
    with pytest.raises(partsight.InputError, match=cause):
        once(recipe)


def test_outcomes_by_two_recipes_are_kept_apart_and_redone_on_request(tmp_path, recipe):
    _, moved = traces(tmp_path / "in", ["old.txt", "moved.txt"])
    once(recipe)
    moved.unlink()
    recipe.write_text('job = "profile"\ncutoff_mm = 0.25\n')
    traces(tmp_path / "in", ["new.txt"])
    (tmp_path / "in/old.txt").touch()
    assert [outcome.source.name for outcome in once(recipe)] == ["new.txt"]
    before = recipes(recipe)
    assert before["old.txt"] == before["moved.txt"] != before["new.txt"]
    assert counts_by_section(recipe) == [["1 done"], ["2 done"]]

    (redone,) = once(recipe, redo=True)
    assert (redone.folder.name, redone.report.settings["cutoff_mm"]) == ("old", 0.25)
    assert recipes(recipe) == before | {"old.txt": before["new.txt"]}
    assert counts_by_section(recipe) == [["2 done"], ["1 done"]]
    assert once(recipe, redo=True) == []


def test_recipe_is_known_by_what_it_does(tmp_path, recipe):
    def digest(text):
        recipe.write_text(f'job = "compare"\npx_per_mm = 8\n{text}')
        return read_recipe(recipe)[1].digest

    shutil.copy(plate_dxf(tmp_path / "a.dxf"), tmp_path / "copy.dxf")
    first = digest('drawing = "a.dxf"\ntolerance_mm = 0.2')
    assert digest('# retyped\ntolerance_mm = "0,20"\ndrawing = "copy.dxf"') == first
    assert digest('drawing = "a.dxf"\ntolerance_mm = 0.3') != first
    plate_dxf(tmp_path / "a.dxf", scale=1.01)
    assert digest('drawing = "a.dxf"\ntolerance_mm = 0.2') != first


def test_change_of_job_keeps_one_summary(tmp_path, recipe):
    traces(tmp_path / "in", ["a.txt"])
    once(recipe)
    recipe.write_text('job = "compact"')
    once(recipe)
    assert [path.name for path in (tmp_path / "out").glob("*.html")] == ["summary.html"]
    assert counts_by_section(recipe) == [[], ["1 done"]]


def test_raw_file_is_an_error_until_its_jpeg_arrives(tmp_path, recipe):
    recipe.write_text('job = "outline"')
    (tmp_path / "in/IMG_1.CR3").write_bytes(b"raw")
    assert ["raw file" in outcome.reason for outcome in once(recipe)] == [True]
    assert summary(recipe) == [("IMG_1.CR3", "error")]
    save(tmp_path / "in/IMG_1.JPG", photograph(disc(60, 60, 30), (120, 120)))
    once(recipe)
    assert summary(recipe) == [("IMG_1.JPG", "done")]
