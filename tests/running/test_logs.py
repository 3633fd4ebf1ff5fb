"""What the real commands log, and what they say of a fault or a lack of memory."""

import json
import logging
import os
import re
import subprocess
from pathlib import Path

import pytest
from process_helpers import PARTSIGHT, cluster, faulty, free_port, is_listening, started, traces, until
from web_helpers import post, program

from partsight.core.errors import PartsightError
from partsight.core.logs import logging_to_file
from partsight.running.worker import Worker, WorkerKilledError

TRACEBACK = re.compile(r"Traceback.*in misbehave.*ZeroDivisionError", re.DOTALL)
STEPS = ["reading", "decoding", "analysis", "rendering", "writing"]


def run(folder, *arguments):
    """The lines of `--json` by input, and standard error."""
    command = [*PARTSIGHT, *map(str, arguments), "--json", "-o", "out"]
    done = subprocess.run(command, cwd=folder, env=faulty(folder), capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    return {Path(line["input"]).name: line for line in lines}, done.stderr


def watch(folder, *options):
    (folder / "recipe.toml").write_text('job = "profile"')
    return run(folder, "watch", "in", "--recipe", "recipe.toml", "--once", "--settle-seconds", 0.05, *options)


def steps(log, name):
    return re.findall(rf"'{name}': (\w+) took \d+\.\d+ s", log)


@pytest.mark.parametrize("names", [["a.txt"], ["a.txt", "b.txt"]], ids=["in-process", "in-workers"])
def test_verbose_shows_each_inputs_steps_and_time(tmp_path, names):
    lines, log = run(tmp_path, "profile", *traces(tmp_path / "in", names), "--verbose")
    assert list(lines) == names
    for name in names:
        assert steps(log, name) == STEPS
        assert re.search(rf"'{name}': done after \d+\.\d+ s", log)


def test_batch_shows_a_workers_traceback_and_no_steps(tmp_path):
    lines, errors = run(tmp_path, "profile", *traces(tmp_path / "in", ["fault.txt", "a.txt"]))
    assert [line["reason_code"] for line in lines.values()] == ["internal-error", None]
    assert TRACEBACK.search(errors)
    assert steps(errors, "a.txt") == []


def test_watcher_logs_a_fault_and_takes_no_blame_for_lack_of_memory(tmp_path):
    traces(tmp_path / "in", ["a.txt", "fault.txt", "greedy.txt", "killed.txt"])
    lines, errors = watch(tmp_path)
    path = tmp_path / "out/.watch.log"
    assert {name: line["reason_code"] for name, line in lines.items()} == {
        "a.txt": None,
        "fault.txt": "internal-error",
        "greedy.txt": "out-of-memory",
        "killed.txt": "worker-killed" if os.name == "posix" else "worker-crashed",
    }
    assert lines["fault.txt"]["reason"].endswith(f"the details are in {path}")
    assert errors.count("a fault in partsight") == 1
    assert "Traceback" not in errors
    log = path.read_text()
    assert TRACEBACK.search(log)
    assert log.count("Traceback") == 1
    assert "'a.txt': done after" in log


def test_log_and_traceback_come_back_from_a_dask_worker(tmp_path):
    traces(tmp_path / "in", ["a.txt", "fault.txt", "killed.txt"])
    with cluster(tmp_path, 1, env=faulty(tmp_path)) as (address, _):
        lines, errors = watch(tmp_path, "--scheduler", address, "--verbose")
    path = tmp_path / "out/.watch.log"
    assert steps(errors, "a.txt") == STEPS
    assert TRACEBACK.search(path.read_text())
    assert lines["fault.txt"]["reason"].count(str(path)) == 1
    assert lines["killed.txt"]["reason_code"] == "worker-killed"


def test_server_logs_a_workers_traceback_and_never_its_token(tmp_path):
    token = "sixteen-letters-or-more"
    (source,) = traces(tmp_path, [f"fault-{token}.txt"])
    port = free_port()
    options = ["--port", port, "--workspace", tmp_path / "workspace", "--no-browser", "--token", token]
    with started(*PARTSIGHT, "serve", *options, env=faulty(tmp_path), stdout=subprocess.DEVNULL):
        until(lambda: is_listening(port))
        with program(f"http://127.0.0.1:{port}", token) as client:
            client.get("/", params={"token": token})
            answer = post(client, "profile", source)
    path = tmp_path / "workspace/serve.log"
    assert answer.status_code == 500
    assert answer.json()["detail"].endswith("the details are in serve.log")
    assert TRACEBACK.search(path.read_text())
    assert "fault-[secret].txt" in path.read_text()
    assert token not in path.read_text()


def test_fault_that_ends_the_work_is_logged_before_the_file_closes(tmp_path):
    with pytest.raises(PartsightError, match=r"the details are in .*run\.log"), logging_to_file(tmp_path / "run.log"):
        divmod(1, 0)
    assert "divmod(1, 0)" in (tmp_path / "run.log").read_text()


def test_log_file_is_rotated(tmp_path):
    with logging_to_file(tmp_path / "run.log"):
        for number in range(120):
            logging.getLogger("partsight.any").info("%d %s", number, "x" * 100_000)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run.log", "run.log.1", "run.log.2", "run.log.3"]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 8_000_000
    assert ": 119 x" in (tmp_path / "run.log").read_text()


def test_log_that_cannot_be_written_stops_nothing(tmp_path, capsys):
    with logging_to_file(tmp_path / "gone/run.log"):
        logging.getLogger("partsight.any").error("lost")
    assert capsys.readouterr().err == ""


class TooLarge:
    def __reduce__(self):
        return bytearray, (2**60,)


def test_worker_with_no_memory_for_its_input_says_so_and_is_started_anew():
    worker = Worker()
    with pytest.raises(WorkerKilledError, match="not enough memory"):
        worker(TooLarge())
    assert worker(list) == []
    worker.close()
