"""What the routes share: the workspace, and the processes that do the work."""

from __future__ import annotations

import asyncio
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from typing import Annotated, ParamSpec, TypeVar

from fastapi import Depends, Request

from partsight.core.errors import PartsightError, TransientError
from partsight.core.reasons import Reason
from partsight.core.settings import ServeSettings
from partsight.running.worker import Worker, WorkerLostError
from partsight.workspace import runs
from partsight.workspace.acquiring import Acquirer
from partsight.workspace.files import Files
from partsight.workspace.history import History
from partsight.workspace.pyramid import Pyramids
from partsight.workspace.training import Trainer

QUEUE_PLACES = 16
_STALLED_SECONDS = 15
_PROBE_SECONDS = 20
_LEAST_FREE_BYTES = 100_000_000
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class BusyError(TransientError):
    """The queue is full."""


class Lane:
    """One process and a short queue before it. Neither long work nor a crash there stops the page."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._worker = self._working = Worker()
        self._loss: Reason | None = None
        self._caller = ThreadPoolExecutor(1)
        self._probing: Future[int] | None = None
        self.taken = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self.taken >= QUEUE_PLACES:
            raise BusyError(Reason("queue-full", count=QUEUE_PLACES))
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1

    @property
    def trouble(self) -> Reason | None:
        """Its process gives no sign of life, or was lost with no answer since."""
        if (seconds := self._working.silent_seconds) > _STALLED_SECONDS:
            return Reason("worker-stalled", seconds=seconds)
        return self._loss

    def _call(self, worker: Worker, work: Callable[[], Answer], timeout_seconds: float | None = None) -> Answer:
        self._working = worker
        try:
            answer: Answer = worker(work, timeout_seconds=timeout_seconds or self._timeout_seconds)
        except PartsightError as error:
            is_lost = isinstance(error, WorkerLostError) and worker is self._worker
            self._loss = error.reason if is_lost else None
            raise
        self._loss = None
        return answer

    def start(self, work: Callable[[], object]) -> None:
        self._caller.submit(self._call, self._worker, work)

    def probe(self) -> None:
        """Ask an idle process for an answer, so that one that has stopped is replaced before a request meets it."""
        if not self.taken and (not self._probing or self._probing.done()):
            self._probing = self._caller.submit(self._call, self._worker, int, _PROBE_SECONDS)

    async def in_place(
        self, work: Callable[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Answer:
        """For a caller that already holds a place."""
        return await asyncio.wrap_future(self._caller.submit(self._call, self._worker, partial(work, *args, **kwargs)))

    async def stoppable(self, work: Callable[[], Answer]) -> Answer:
        """Like `in_place`, in a process of its own, which ends as soon as the caller is cancelled."""
        with closing(Worker()) as worker:
            return await asyncio.wrap_future(self._caller.submit(self._call, worker, work))

    async def run(self, work: Callable[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        with self.place():
            return await self.in_place(work, *args, **kwargs)

    def close(self) -> None:
        self._worker.close()
        self._caller.shutdown(cancel_futures=True)


class Bench:
    def __init__(self, files: Files, settings: ServeSettings) -> None:
        self.files = files
        self.settings = settings
        self.history = History(files.root)
        self.pyramids = Pyramids()
        self.trainer = Trainer(files)
        self.acquirer = Acquirer(files)
        self.jobs = Lane(settings.timeout_seconds)
        self.edits = Lane(settings.timeout_seconds)
        self.proposals = Lane(settings.timeout_seconds)

    def warm_up(self) -> None:
        self.jobs.start(runs.warm_up)

    def trouble(self) -> Reason | None:
        """Why a request might not be served now. A process that is not in use is left to its next request."""
        self.jobs.probe()
        lanes = [self.jobs, *(lane for lane in (self.edits, self.proposals) if lane.taken)]
        if trouble := next(filter(None, (lane.trouble for lane in lanes)), None):
            return trouble
        if self.jobs.taken >= QUEUE_PLACES:
            return Reason("queue-full", count=QUEUE_PLACES)
        try:
            return Reason("workspace-full") if shutil.disk_usage(self.files.root).free < _LEAST_FREE_BYTES else None
        except OSError as error:
            return Reason("system-error", message=error.strerror)

    def close(self) -> None:
        self.acquirer.stop()
        self.trainer.cancel()
        for lane in (self.jobs, self.edits, self.proposals):
            lane.close()


async def shared_bench(request: Request) -> Bench:
    bench: Bench = request.app.state.bench
    return bench


Shared = Annotated[Bench, Depends(shared_bench)]
