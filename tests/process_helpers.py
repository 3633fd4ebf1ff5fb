"""Real processes, and work that misbehaves in them."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import psutil
import pytest
from surface_helpers import sine_trace

from partsight.commands.profile import ProfileSettings
from partsight.running.job import Job

PARTSIGHT = [sys.executable, "-m", "partsight"]
DASK = [sys.executable, "-m", "dask"]
_FAULTS = """
import os
from partsight.commands.profile import PROFILE

def misbehave(file, setup, decode=PROFILE.decode):
    name = file.origin.name
    if name.startswith("fault"):
        raise ZeroDivisionError(name)
    if name.startswith("greedy"):
        bytearray(2**60)
    if name.startswith("killed"):
        os.kill(os.getpid(), 9)
    return decode(file, setup)

object.__setattr__(PROFILE, "decode", misbehave)
"""


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return answer


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def kill(process):
    """With all its children, as a power cut would."""
    with suppress(ProcessLookupError, psutil.NoSuchProcess):
        if os.name == "posix":
            os.killpg(process.pid, signal.SIGKILL)
        elif process.poll() is None:
            for member in (*psutil.Process(process.pid).children(recursive=True), process):
                member.kill()
    process.wait()


@contextmanager
def started(*command, **options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | options.pop("env", {})
    with subprocess.Popen(list(map(str, command)), start_new_session=True, env=environment, **options) as process:
        try:
            yield process
        finally:
            kill(process)


@contextmanager
def cluster(folder, workers, scheme="tcp", tls=(), **options):
    pytest.importorskip("distributed")
    port = free_port()
    address = f"{scheme}://127.0.0.1:{port}"
    loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--host", "127.0.0.1", *tls]
    worker = [*DASK, "worker", address, *loopback, "--nthreads", 1, "--no-nanny", "--local-directory", folder]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            started(*DASK, "scheduler", *loopback, "--port", port, "--protocol", scheme, **quiet)
        )
        for _ in range(workers):
            stack.enter_context(started(*worker, cwd=folder, **quiet, **options))
        until(lambda: is_listening(port))
        yield address, scheduler


def faulty(folder):
    """An environment in which an input named `fault` meets a bug, and `greedy` and `killed` run out of memory."""
    (folder / "faults").mkdir(exist_ok=True)
    (folder / "faults/sitecustomize.py").write_text(_FAULTS)
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "faults"), *sys.path])}


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def trace_text(amplitude_um):
    """Its Ra is 2 / pi of the amplitude."""
    return "\n".join(f"{x:.4f} {z:.5f}" for x, z in zip(*sine_trace(amplitude_um), strict=True))


def traces(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names, 1):
        (folder / name).write_text(trace_text(number / 10))
    return [folder / name for name in names]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("[!.]*/*")}


def _eventful(work, log, source):
    import cv2

    with Path(log).open("a+") as file:
        file.seek(0)
        is_first_try = source.origin.name not in file.read()
        file.write(f"{source.origin.name} {os.getpid()} {cv2.getNumThreads()} {id(work)}\n")
    if source.origin.name.startswith("crash"):
        os.kill(os.getpid(), signal.SIGSEGV)
    if source.origin.name.startswith("unlucky") and is_first_try:
        os.kill(os.getpid(), 9)
    if source.origin.name.startswith("orphan") and is_first_try:
        os.kill(os.getppid(), 9)
        time.sleep(60)
    if source.origin.name.startswith("endless") or (source.origin.name.startswith("stuck") and is_first_try):
        time.sleep(600)
    return work(source)


def eventful_job(log):
    """`crash` always crashes its process. The first try of `unlucky` loses that process, and of `orphan` its parent.

    `endless` never answers, and nor does the first try of `stuck`.
    """
    job = Job.of("profile", ProfileSettings(cutoff_mm=0.8))
    return replace(job, work=partial(_eventful, job.work, log))
