"""The three kinds of worker pool: this process, processes on this computer, and a cluster."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import cv2

from partsight.commands.records import InputFile
from partsight.core.extras import require
from partsight.core.settings import BatchSettings
from partsight.running._worker_pool import Processes, WorkerPool
from partsight.running.job import Job, Work


def in_this_process(job: Job[Any]) -> WorkerPool:
    def submit(file: InputFile) -> Future[Work]:
        future = Future[Work]()
        future.set_result(job.work(file))
        return future

    return WorkerPool(submit, lambda: 1)


@contextmanager
def in_workers(job: Job[Any], settings: BatchSettings) -> Iterator[WorkerPool]:
    """Worker processes, here or on a cluster."""
    work = pickle.dumps(job.work, pickle.HIGHEST_PROTOCOL)
    if settings.scheduler:
        require("cluster")
        from partsight.running._cluster import MOST_AT_ONCE, connected

        with ThreadPoolExecutor(MOST_AT_ONCE) as callers, connected(work, settings) as cluster:
            yield WorkerPool(lambda file: callers.submit(cluster, file), cluster.capacity)
        return
    count = settings.workers or 1
    threads = settings.threads or max(1, cv2.getNumThreads() // count)
    with ThreadPoolExecutor(count) as callers, closing(Processes(work, threads, settings.timeout_seconds)) as processes:
        # One more input waits, so that no worker idles while a result is written.
        yield WorkerPool(lambda file: callers.submit(processes, file), lambda: count + 1)
