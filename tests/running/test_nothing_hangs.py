"""Workers and schedulers that stop answering, files that never end, and files that another program holds."""

import os
import pickle
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import psutil
import pytest
from helpers import unix_only
from machine_helpers import engraved
from PIL import Image
from process_helpers import cluster, eventful_job, traces, until
from web_helpers import post, program, serving

import partsight
from partsight import BatchSettings, Failure, InputError, OutputError, PartsightError
from partsight.cli import main
from partsight.core.progress import silent
from partsight.formats import files
from partsight.running._arrivals import _is_being_written
from partsight.running.batch import run_batch
from partsight.running.worker import Worker

PATIENCE = 25 if sys.platform == "win32" else 6  # for a worker to start, on a busy computer


def batch(folder, names, **settings):
    settings = BatchSettings(timeout_seconds=PATIENCE, **settings)
    return run_batch(eventful_job(folder / "log"), traces(folder, names), folder / "out", settings, silent)


def codes(outcomes):
    return [outcome.reason_code if isinstance(outcome, Failure) else None for outcome in outcomes]


def test_worker_past_its_time_is_replaced_and_an_endless_input_fails_alone(tmp_path):
    assert codes(batch(tmp_path, ["endless.txt", "stuck.txt", "a.txt"], workers=2)) == ["worker-timed-out", None, None]


def test_dask_goes_on_without_a_stopped_worker_and_ends_with_a_stopped_scheduler(tmp_path):
    with cluster(tmp_path, 2) as (address, scheduler):
        assert codes(batch(tmp_path, ["stuck.txt", "a.txt", "b.txt"], scheduler=address)) == [None] * 3
        next(
            one for one in psutil.Process().children() if "worker" in one.cmdline() and address in one.cmdline()
        ).suspend()
        assert codes(batch(tmp_path / "2", [f"{n}.txt" for n in range(4)], scheduler=address)) == [None] * 4
        outcomes = batch(tmp_path / "3", [f"{n}.txt" for n in range(40)], scheduler=address)
        next(outcomes)
        psutil.Process(scheduler.pid).suspend()
        with pytest.raises(PartsightError, match="scheduler has not answered"):
            list(outcomes)


def test_server_says_when_its_worker_has_stopped_and_recovers(tmp_path, washer_file):
    with serving(tmp_path / "workspace", "--timeout-seconds", PATIENCE) as address, program(address) as client:
        assert post(client, "outline", washer_file).is_success
        server = next(child for child in psutil.Process().children() if str(tmp_path / "workspace") in child.cmdline())
        server.children()[0].suspend()
        assert post(client, "outline", washer_file, px_per_mm="2").status_code == 504
        health = client.get("/api/health")
        assert (health.status_code, health.json()["status"], health.json()["reason_code"]) == (
            503,
            "trouble",
            "worker-timed-out",
        )
        assert until(lambda: client.get("/api/health").is_success)
        assert post(client, "outline", washer_file, px_per_mm="2").is_success


def test_working_process_gives_signs_of_life_and_a_stopped_one_does_not():
    worker = Worker(pickle.dumps(time.sleep))
    worker(0)
    with ThreadPoolExecutor(1) as caller:
        caller.submit(worker, 60)
        time.sleep(3)
        alive = worker.silent_seconds
        psutil.Process(worker._process.pid).suspend()
        time.sleep(3)
        stopped = worker.silent_seconds
        worker.close()
    assert alive < 2.5 < stopped


def test_worker_has_its_count_of_opencv_threads():
    worker = Worker(threads=3)
    assert worker(cv2.getNumThreads) == 3
    worker.close()


@unix_only
def test_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    assert codes(partsight.outline_photos(tmp_path, tmp_path / "out")) == ["not-a-plain-file"]


@pytest.mark.parametrize(
    ("name", "code"), [("a.txt", "trace-too-many-lines"), ("a.ply", "scan-too-large"), ("a.png", "photo-too-large")]
)
def test_file_past_a_limit_is_refused_before_it_is_read(tmp_path, name, code):
    run = {"a.txt": partsight.profile_trace, "a.ply": partsight.clean_scan, "a.png": partsight.outline_photo}[name]
    (tmp_path / "a.ply").write_bytes(b"ply\nformat ascii 1.0\nelement vertex 50000000\nend_header\n")
    Image.new("1", (100_001, 2)).save(tmp_path / "a.png")
    with pytest.raises(InputError):  # which loads the models
        run(tmp_path / f"missing-{name}", tmp_path / "out")
    with (tmp_path / name).open("ab") as file:
        file.write(b"1 2\n" * 6_000_000)
    tracemalloc.start()
    with pytest.raises(InputError) as refusal:
        run(tmp_path / name, tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (refusal.value.reason.code, peak < 8_000_000) == (code, True)


@pytest.mark.parametrize("held", ["toolpath.nc", "project.json", "result.json"])
def test_engraving_that_cannot_replace_a_file_loses_none(tmp_path, monkeypatch, held):
    engraved(tmp_path, text="A")
    before = {path: path.read_bytes() for path in tmp_path.glob("job/*")}
    replace = Path.replace

    def refusing(source, target):
        if source == tmp_path / "job" / held:
            raise PermissionError(13, "another program has it open")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(OutputError, match="another program"):
        engraved(tmp_path, text="B")
    assert {path: path.read_bytes() for path in tmp_path.glob("job/*")} == before


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows holds files")
def test_file_that_a_scanner_holds_for_a_moment_is_replaced(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    threading.Timer(0.3, (tmp_path / "a").open("rb").close).start()
    files.write_whole(tmp_path / "a", b"new")
    assert (tmp_path / "a").read_bytes() == b"new"


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS does not tell")
def test_file_is_known_to_be_open_for_writing(tmp_path):
    with (tmp_path / "a").open("wb"):
        assert _is_being_written(tmp_path / "a")
    with (tmp_path / "a").open("rb"):
        assert not _is_being_written(tmp_path / "a")


def test_file_from_before_1970_is_processed(tmp_path):
    for path in traces(tmp_path / "in", ["a.txt", "b.txt"]):
        os.utime(path, (-1e8, -1e8))
    assert main(["profile", str(tmp_path / "in"), "-o", str(tmp_path / "out")]) == 0
    assert "1966-10-31" in (tmp_path / "out/summary.csv").read_text(encoding="utf-8")


def test_missing_windows_runtime_is_named(monkeypatch, capsys):
    def unloadable(arguments):
        raise ImportError("DLL load failed while importing cv2: The specified module could not be found.")

    monkeypatch.setattr("partsight.cli._main._application", unloadable)
    assert main(["outline"]) == 2
    assert "vc_redist.x64.exe" in capsys.readouterr().err
