import json
import os
import subprocess
import time
import tracemalloc

import numpy as np
import psutil
import pytest
from helpers import save
from process_helpers import PARTSIGHT, contents, eventful_job, is_gone, kill, started, trace_text, traces, until

import partsight
from partsight import BatchSettings, Failure
from partsight.cli import main
from partsight.core.progress import silent
from partsight.running.batch import run_batch

TWO = BatchSettings(workers=2)


def test_workers_write_the_same_bytes_in_the_same_folders(tmp_path, washer):
    photos = [
        save(tmp_path / name, np.roll(washer, shift, 1))
        for shift, name in enumerate(["a/ring.png", "b/ring.png", "ring-2.png"])
    ]
    photos += [photos[0], tmp_path / "gone.png"]
    settings = partsight.OutlineSettings(px_per_mm=20, height=2, step=True)
    alone = list(partsight.outline_photos(photos, tmp_path / "alone", settings))
    shared = list(partsight.outline_photos(photos, tmp_path / "shared", settings, batch=TWO))
    for outcomes in (alone, shared):
        assert [(outcome.folder.name, outcome.kept) for outcome in outcomes[:4]] == [
            ("ring", False),
            ("ring-2", False),
            ("ring-2-2", False),
            ("ring", True),
        ]
        assert outcomes[4] == Failure(photos[4], "there is no such file")
    assert contents(tmp_path / "shared") == contents(tmp_path / "alone")


def test_input_that_crashes_fails_alone_and_a_lost_worker_costs_nothing(tmp_path):
    sources = traces(tmp_path, ["a.txt", "crash.txt", "b.txt", "unlucky.txt", "c.txt"])
    outcomes = list(run_batch(eventful_job(tmp_path / "log"), sources, tmp_path / "out", TWO, silent))
    assert "crashed" in outcomes.pop(1).reason
    assert [outcome.report.ra_um * np.pi / 2 for outcome in outcomes] == pytest.approx([0.1, 0.3, 0.4, 0.5], rel=0.005)


def test_each_worker_loads_the_job_once_and_takes_its_share_of_the_cores(tmp_path, monkeypatch):
    monkeypatch.setattr("cv2.getNumThreads", lambda: 4)
    list(
        run_batch(
            eventful_job(tmp_path / "log"),
            traces(tmp_path, [f"{n}.txt" for n in range(6)]),
            tmp_path / "out",
            TWO,
            silent,
        )
    )
    calls = {tuple(line.split()[1:]) for line in (tmp_path / "log").read_text().splitlines()}
    assert len(calls) == len({process for process, _, _ in calls}) <= 2
    assert {threads for _, threads, _ in calls} == {"2"}


def test_killed_batch_goes_on_where_it_stopped(tmp_path):
    traces(tmp_path / "in", [f"{n}.txt" for n in range(12)])
    command = [
        "profile",
        str(tmp_path / "in"),
        "--cutoff-mm",
        "0.8",
        "--workers",
        "2",
        "-o",
        str(out := tmp_path / "out"),
    ]
    with started(*PARTSIGHT, *command, stdout=subprocess.DEVNULL) as process:
        until(lambda: len(list(out.glob("[!.]*"))) > 3)
        kill(process)
    stamps = {folder: (folder / "result.json").stat().st_mtime_ns for folder in out.glob("[0-9]*")}
    (left := out / ".partial-0123456789ab").mkdir()
    os.utime(left, (time.time() - 3600,) * 2)
    assert main(command) == 0
    assert stamps == {folder: (folder / "result.json").stat().st_mtime_ns for folder in stamps}
    assert len(list(out.glob("*/result.json"))) >= len(list(out.glob("[0-9]*"))) == 12
    assert not left.exists()


def test_workers_end_with_their_parent(tmp_path):
    traces(tmp_path / "in", [f"{n}.txt" for n in range(60)])
    with started(
        *PARTSIGHT, "profile", tmp_path / "in", "--workers", 2, "-o", tmp_path / "out", stdout=subprocess.DEVNULL
    ) as process:
        until(lambda: list(tmp_path.glob("out/[0-9]*")))
        workers = psutil.Process(process.pid).children()
        assert workers
        process.kill()
        assert until(lambda: all(map(is_gone, workers)))


def test_full_disk_loses_no_finished_result(tmp_path):
    resource = pytest.importorskip("resource")
    sources = traces(tmp_path, ["a.txt", "b.txt", "c.txt"])
    out = tmp_path / "out"
    list(partsight.profile_traces(sources[:2], out, partsight.ProfileSettings(cutoff_mm=0.8)))
    before = contents(out)
    command = [*PARTSIGHT, "profile", *sources, "--cutoff-mm", "0.25", "--workers", "2", "-o", out]
    full = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert (full.returncode, full.stderr.count("the result cannot be written")) == (2, 3)
    assert "Traceback" not in full.stderr
    assert contents(out) == before
    assert not list(out.glob(".*"))
    assert subprocess.run(command, capture_output=True).returncode == 0
    assert json.loads((out / "a/result.json").read_text())["cutoff_mm"] == 0.25


def test_inputs_are_not_read_ahead_of_the_workers(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.txt").write_text(f"{number} " + "x" * 1_000_000)
    outcomes = partsight.profile_traces(tmp_path, tmp_path / "out", batch=TWO)
    tracemalloc.start()
    assert sum(isinstance(outcome, Failure) for outcome in outcomes) == 30
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12_000_000


def test_closing_a_batch_stops_its_workers(tmp_path):
    (tmp_path / "a.txt").write_text(trace_text(1))
    before = set(psutil.Process().children())
    batch = partsight.profile_traces([tmp_path / "a.txt"] * 2, tmp_path / "out", batch=TWO)
    assert next(batch).report.ra_um == pytest.approx(2 / np.pi, rel=0.005)
    batch.close()
    assert set(psutil.Process().children()) <= before
