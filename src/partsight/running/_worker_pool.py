"""Where a batch's work is done. A worker gets bytes and gives bytes, and only the batch's process writes."""

from __future__ import annotations

import logging
import queue
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import cast

from partsight.commands.records import InputFile
from partsight.core.errors import PartsightError
from partsight.core.logs import log_here
from partsight.running.job import Work
from partsight.running.worker import OnRecord, Worker, WorkerLostError

_log = logging.getLogger(__name__)


class PoolLostError(PartsightError):
    """No worker is left, which ends the batch."""


@dataclass(frozen=True)
class WorkerPool:
    submit: Callable[[InputFile], Future[Work]]
    capacity: Callable[[], int]  # how many inputs to hand out at once


class Processes:
    """As many worker processes as there are callers at once."""

    def __init__(self, work: bytes, threads: int, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._work = work
        self._threads = threads
        self._all: list[Worker] = []
        self._idle = queue.LifoQueue[Worker]()
        self._is_closed = False

    def _idle_worker(self) -> Worker:
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            worker = Worker(self._work, self._threads)
            self._all.append(worker)
            if self._is_closed:
                worker.close()
            return worker

    def __call__(self, file: InputFile, on_record: OnRecord = log_here) -> Work:
        worker = self._idle_worker()
        try:
            return cast(Work, worker(file, on_record, self._timeout_seconds))
        except WorkerLostError as error:  # only a second loss shows that the input is the cause
            _log.info("%r: %s", file.origin.name, error)
            return cast(Work, worker(file, on_record, self._timeout_seconds))
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._is_closed = True
        for worker in self._all:
            worker.close()
