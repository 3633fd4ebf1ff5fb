"""Two processes with a recipe loaded. While one draws its last result's pictures, or is replaced, the other judges."""

from __future__ import annotations

import logging
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import Any, cast

import cv2
import numpy as np

from partsight.commands.records import Origin, Setup
from partsight.commands.results import Files
from partsight.commands.table import COMMANDS
from partsight.core.arrays import Array
from partsight.core.errors import PartsightError, TransientError
from partsight.core.reasons import Reason
from partsight.running.job import AnyPerInput, Job
from partsight.running.worker import Worker, WorkerLostError, WorkerTimedOutError

_COUNT = 2
_CHORE_SECONDS = 120  # for starting, and for drawing
_RETRY_SECONDS = 2
_log = logging.getLogger(__name__)


def _give_way() -> None:
    """Of this thread alone, so that the other process's analysis comes first."""
    with suppress(OSError):
        if sys.platform == "linux":
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
        elif sys.platform == "win32":
            from ctypes import c_void_p, windll

            windll.kernel32.SetThreadPriority(c_void_p(-2), -2)  # the calling thread, and the lowest priority


@dataclass
class _Analyst:
    """It lives in a worker, and keeps what it last found."""

    name: str
    setup: Setup[Any]
    findings: Any = None

    def __call__(self, request: Callable[[_Analyst], Any]) -> Any:
        return request(self)

    @property
    def _command(self) -> AnyPerInput:
        return cast(AnyPerInput, COMMANDS[self.name].load())

    def warm_up(self) -> None:
        """A first analysis loads the libraries and the networks, whatever it makes of its picture."""
        self.setup.warm_up()
        noise = np.random.default_rng(0).integers(200, 206, (600, 600), np.uint8)
        with suppress(PartsightError):
            self._command.analyse(cv2.GaussianBlur(cv2.circle(noise, (300, 300), 200, [40], -1), (0, 0), 1), self.setup)

    def analyse(self, frame: Array, serial: str) -> dict[str, Any]:
        command = self._command
        setup = self.setup
        assert command.from_frame
        if "serial" in type(setup.settings).model_fields:
            setup = replace(setup, settings=setup.settings.model_copy(update={"serial": serial}))
        self.findings = None
        self.findings = command.analyse(command.from_frame(frame, setup), setup)
        return dict(self.findings.report)

    def draw(self, origin: Origin) -> Files:
        with ThreadPoolExecutor(1, initializer=_give_way) as beside:
            return beside.submit(self._command.render, self.findings, origin).result()


class Analysts:
    def __init__(self, job: Job[Any]) -> None:
        function = pickle.dumps(_Analyst(job.name, job.setup), pickle.HIGHEST_PROTOCOL)
        self._workers = [Worker(function) for _ in range(_COUNT)]
        self._free = queue.LifoQueue[Worker]()
        self._chores = ThreadPoolExecutor(_COUNT)
        self._is_closed = threading.Event()
        try:
            for worker in self._chores.map(self._warmed, self._workers):
                self._free.put(worker)
        except BaseException:
            self.close()
            raise

    @property
    def is_ready(self) -> bool:
        return not self._free.empty()

    def _warmed(self, worker: Worker) -> Worker:
        worker(methodcaller("warm_up"), timeout_seconds=_CHORE_SECONDS)
        return worker

    def _replace(self, worker: Worker) -> None:
        while not self._is_closed.is_set():
            try:
                self._free.put(self._warmed(worker))
            except PartsightError as error:
                _log.info("A worker did not start: %s", error)
                self._is_closed.wait(_RETRY_SECONDS)
            else:
                return

    def analyse(self, frame: Array, serial: str, deadline: float, late: Reason) -> tuple[dict[str, Any], Worker]:
        """A report's fields, and the worker that found them, for `draw` or `release`. `deadline` is monotonic."""
        try:
            worker = self._free.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise TransientError(late) from None
        try:
            seconds = max(1e-3, deadline - time.monotonic())
            return worker(methodcaller("analyse", frame, serial), timeout_seconds=seconds), worker
        except WorkerLostError as error:
            with suppress(RuntimeError):  # it is being closed
                self._chores.submit(self._replace, worker)
            raise TransientError(late if isinstance(error, WorkerTimedOutError) else error.reason) from None
        except PartsightError:
            self._free.put(worker)
            raise

    def release(self, worker: Worker) -> None:
        self._free.put(worker)

    def _draw(self, worker: Worker, origin: Origin, then: Callable[[Files], None]) -> None:
        files = {}
        try:
            files = worker(methodcaller("draw", origin), timeout_seconds=_CHORE_SECONDS)
        except PartsightError as error:
            _log.info("%r: no pictures: %s", origin.name, error)
            then({})
            self._replace(worker)
            return
        self._free.put(worker)
        then(files)

    def draw(self, worker: Worker, origin: Origin, then: Callable[[Files], None]) -> None:
        """In the background. If no other worker is free for the next trigger, there are no pictures."""
        if self.is_ready:
            self._chores.submit(self._draw, worker, origin, then)
        else:
            self._free.put(worker)
            then({})

    def close(self, patience_seconds: float = 0) -> None:
        """Pictures that are being drawn get so long."""
        deadline = time.monotonic() + patience_seconds
        while self._free.qsize() < _COUNT and time.monotonic() < deadline:
            time.sleep(0.02)
        self._is_closed.set()
        for worker in self._workers:
            worker.close()
        self._chores.shutdown()
