"""A batch's work on a dask.distributed cluster. Inputs and models travel with it, so no folder has to be shared."""

from __future__ import annotations

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, cast
from urllib.parse import urlsplit

import dask
import distributed

from partsight.commands.records import InputFile
from partsight.core.errors import InputError, PartsightError, TransientError, explained
from partsight.core.logs import log_here
from partsight.core.network import is_loopback
from partsight.core.reasons import Reason, about
from partsight.core.settings import BatchSettings
from partsight.core.version import __version__
from partsight.formats.files import sha256
from partsight.running._worker_pool import PoolLostError, Processes
from partsight.running.job import Work
from partsight.running.worker import unwrapped

MOST_AT_ONCE = 512
_CONNECT_SECONDS = 10
_COUNT_SECONDS = 2
_NO_WORKER_SECONDS = 120
_SILENT_SECONDS = 60
_CONFIGURATION = {"distributed.admin.large-graph-warning-threshold": "5GB"}
_log = logging.getLogger(__name__)


class _JobKey(NamedTuple):
    sha256: str
    threads: int
    timeout_seconds: float


class _Seen(NamedTuple):
    """A Dask worker's last heartbeat, by the scheduler's clock, and when that was first seen, by ours."""

    threads: int
    heartbeat: float
    at: float


_Response = tuple[Work | PartsightError, list[logging.LogRecord]]

# On a Dask worker: the processes of recent jobs, and how many tasks use each.
_resident: dict[_JobKey, Processes] = {}
_users = Counter[_JobKey]()
_lock = threading.Lock()


def _on_worker(work: bytes, key: _JobKey, version: str, file: InputFile) -> _Response:
    """A child does the work, as a crash in the Dask worker itself would count against all of its tasks."""
    records: list[logging.LogRecord] = []
    if version != __version__:
        return PoolLostError(Reason("cluster-other-version", there=__version__, here=version)), records
    with _lock:
        if key not in _resident:
            for unused in [other for other in _resident if not _users[other]]:
                _resident.pop(unused).close()
            _resident[key] = Processes(work, key.threads, key.timeout_seconds)
        _users[key] += 1
    try:
        return _resident[key](file, records.append), records
    except (PartsightError, MemoryError) as error:
        return explained(error), records
    finally:
        with _lock:
            _users[key] -= 1


def _security(settings: BatchSettings) -> tuple[str, Any]:
    """The address with its scheme, and its TLS settings. Dask runs any code that it is sent, in both directions."""
    files = (settings.tls_ca_file, settings.tls_cert, settings.tls_key)
    address = str(settings.scheduler).strip()
    if "://" not in address:
        address = f"{'tls' if any(files) else 'tcp'}://{address}"
    try:
        parts = urlsplit(address)
        if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port:
            raise ValueError
    except ValueError:
        raise InputError(Reason("scheduler-address-wrong", address=address)) from None
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    address = f"{parts.scheme}://{host}:{parts.port}"
    if parts.scheme == "tcp":
        if not is_loopback(parts.hostname) or any(files):
            raise InputError(Reason("scheduler-not-encrypted", address=address))
        return address, None
    if not settings.tls_ca_file or not settings.tls_cert:
        raise InputError(Reason("scheduler-needs-certificates"))
    if missing := [path for path in files if path and not path.is_file()]:
        raise InputError(about(missing[0], Reason("file-missing")))
    authority, certificate, key = (path and str(path) for path in files)
    return address, distributed.Security(
        require_encryption=True, tls_ca_file=authority, tls_client_cert=certificate, tls_client_key=key
    )


class Cluster:
    def __init__(self, client: Any, work: bytes, threads: int, timeout_seconds: float) -> None:
        self._client = client
        self._content = work
        self._key = _JobKey(sha256(work), threads, timeout_seconds)
        # As a task and not as scattered data, the models outlive the worker that holds them.
        self._work = client.submit(bytes, work, key=f"partsight-job-{self._key.sha256}")
        self._silent_seconds = min(_SILENT_SECONDS, max(timeout_seconds, 3 * _COUNT_SECONDS))
        self._workers: dict[str, _Seen] = {}
        self._counted_at = 0.0
        self._heard_at = self._had_workers_at = time.monotonic()

    def _ask_scheduler(self) -> None:
        client = self._client
        if client.status != "running":
            self._workers = {}
            return
        answer = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=_COUNT_SECONDS)
        now = time.monotonic()
        workers = {}
        for address, worker in answer["workers"].items():
            known = self._workers.get(address)
            is_unchanged = known and known.heartbeat == worker["last_seen"]
            workers[address] = known if known and is_unchanged else _Seen(worker["nthreads"], worker["last_seen"], now)
        self._workers = workers
        self._heard_at = now

    def _stuck(self) -> set[str]:
        """A sound Dask worker beats all the time, as the work is a child's."""
        return {name for name, seen in self._workers.items() if seen.at + self._silent_seconds < self._heard_at}

    def _count_threads(self) -> int:
        if time.monotonic() > self._counted_at + _COUNT_SECONDS:
            self._counted_at = time.monotonic()
            with suppress(OSError, RuntimeError):  # a lost scheduler also cancels the tasks, which reports it
                self._ask_scheduler()
        stuck = self._stuck()
        count = sum(seen.threads for name, seen in self._workers.items() if name not in stuck)
        if count:
            self._had_workers_at = time.monotonic()
        return count

    def capacity(self) -> int:
        return min(MOST_AT_ONCE, self._count_threads() * 3 // 2 + 1)

    def _check_alive(self, began: float) -> None:
        has_workers = self._count_threads()
        if time.monotonic() > max(began, self._heard_at) + self._silent_seconds:
            raise PoolLostError(Reason("scheduler-silent", seconds=self._silent_seconds))
        if not has_workers and time.monotonic() > max(began, self._had_workers_at) + _NO_WORKER_SECONDS:
            raise PoolLostError(Reason("cluster-without-workers", seconds=_NO_WORKER_SECONDS))

    def _tried(self, file: InputFile, began: float) -> _Response | None:
        """None once the stuck workers are others: one may hold the task, or the models that the task waits for."""
        stuck = self._stuck()
        sound = list(self._workers.keys() - stuck) if stuck else None
        work = self._content if stuck else self._work
        name = f"partsight-{uuid.uuid4().hex}"
        task = self._client.submit(_on_worker, work, self._key, __version__, file, key=name, workers=sound or None)
        while self._stuck() == stuck and self._workers.keys() >= set(sound or ()):
            with suppress(TimeoutError):
                return cast(_Response, task.result(self._silent_seconds if task.done() else _COUNT_SECONDS))
            self._check_alive(began)
        task.release()
        return None

    def _response(self, file: InputFile) -> _Response:
        began = time.monotonic()
        while (response := self._tried(file, began)) is None:
            self._check_alive(began)
        return response

    def __call__(self, file: InputFile) -> Work:
        try:
            answer, records = self._response(file)
        except distributed.KilledWorker:
            raise TransientError(Reason("cluster-workers-lost")) from None
        except ImportError as error:
            raise PoolLostError(Reason("cluster-lacks-partsight", message=str(error))) from None
        except (PoolLostError, MemoryError):
            raise
        except Exception as error:  # the work's errors come back as answers
            _log.info("The cluster failed", exc_info=error)
            raise PoolLostError(Reason("cluster-lost", message=str(error))) from None
        for record in records:
            log_here(record)
        return cast(Work, unwrapped(answer))


@contextmanager
def connected(work: bytes, settings: BatchSettings) -> Iterator[Cluster]:
    address, security = _security(settings)
    # The cause is reported once, without a traceback.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    with dask.config.set(_CONFIGURATION):
        try:
            client = distributed.Client(
                address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
            )
        except (OSError, RuntimeError) as error:
            message = str(error.__cause__ or error)
            raise PoolLostError(Reason("scheduler-unreachable", address=address, message=message)) from None
        try:
            yield Cluster(client, work, settings.threads or 1, settings.timeout_seconds)
        finally:
            with suppress(TimeoutError):
                client.close(_COUNT_SECONDS)
