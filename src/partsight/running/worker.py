"""A process that does work for this one, so that a crash costs only that work.

multiprocessing would import the caller's script again, set the threads too late for NumPy, and outlive a killed parent.
"""

from __future__ import annotations

import errno
import logging
import operator
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from typing import Any, BinaryIO

from partsight.core.errors import PartsightError, TransientError, explained, with_log_file
from partsight.core.logs import PACKAGE_LOG, log_here
from partsight.core.reasons import Reason

OnRecord = Callable[[logging.LogRecord], None]
_OPENCV_THREADS = "OPENCV_FOR_THREADS_NUM"
_BEAT_SECONDS = 1.0
_THREAD_LIMITS = [_OPENCV_THREADS, "OMP_NUM_THREADS", "MKL_NUM_THREADS"]
_CALL = pickle.dumps(operator.call)  # for a worker whose every argument is itself the work
_KILLED_STATUS = -9
_NO_MEMORY_STATUS = errno.ENOMEM


class WorkerLostError(PartsightError):
    """The process ended before it answered."""


class WorkerKilledError(WorkerLostError, TransientError):
    """Memory was short, so the system ended it or it could not go on."""


class WorkerTimedOutError(WorkerLostError):
    """It did not answer in time, and was ended."""


class _Beat:
    """A working process's sign of life."""


def unwrapped(answer: Any) -> Any:
    """A worker's answer, or its error raised. Only this process knows where a fault's traceback went."""
    if not isinstance(answer, PartsightError):
        return answer
    if answer.reason.code == "internal-error":
        raise PartsightError(with_log_file(answer.reason))
    raise answer


class Worker:
    """Calls one pickled function, which stays loaded, for one caller at a time. A lost process is started anew."""

    def __init__(self, function: bytes = _CALL, threads: int | None = None) -> None:
        self._function = function
        self._threads = threads
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._heard: float | None = None
        self._lock = threading.Lock()

    @property
    def silent_seconds(self) -> float:
        """For how long a process that has work has given no sign of life."""
        heard = self._heard
        return 0 if heard is None else time.monotonic() - heard

    def _environment(self) -> dict[str, str]:
        limits = dict.fromkeys(_THREAD_LIMITS, str(self._threads)) if self._threads else {}
        search_path = os.pathsep.join(filter(None, sys.path))
        return os.environ | limits | {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": search_path}

    def _started(self) -> tuple[subprocess.Popen[bytes], bool]:
        """The process, and whether it is new."""
        with self._lock:
            if self._is_closed:
                raise WorkerLostError(Reason("worker-stopped"))
            if self._process and self._process.poll() is None:
                return self._process, False
            self._end()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment(),
            )
            return self._process, True

    def _loss(self, process: subprocess.Popen[bytes]) -> WorkerLostError:
        try:
            status = process.wait(5)
        except subprocess.TimeoutExpired:
            status = None
        if self._is_closed:
            return WorkerLostError(Reason("worker-stopped"))
        if status == _KILLED_STATUS:
            return WorkerKilledError(Reason("worker-killed"))
        if status == _NO_MEMORY_STATUS:
            return WorkerKilledError(Reason("out-of-memory"))
        return WorkerLostError(Reason("worker-crashed", status=status))

    def __call__(self, argument: object, on_record: OnRecord = log_here, timeout_seconds: float | None = None) -> Any:
        """The function's answer. What the process logs meanwhile goes to `on_record`."""
        process, is_new = self._started()
        assert process.stdin
        assert process.stdout
        is_answered = False
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            process.kill()

        timer = threading.Timer(timeout_seconds or threading.TIMEOUT_MAX, give_up)
        timer.daemon = True
        timer.start()
        self._heard = time.monotonic()
        try:
            if is_new:
                pickle.dump(self._function, process.stdin, pickle.HIGHEST_PROTOCOL)
            pickle.dump(argument, process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            while isinstance(message := pickle.load(process.stdout), logging.LogRecord | _Beat):
                self._heard = time.monotonic()
                if isinstance(message, logging.LogRecord):
                    on_record(message)
            is_answered = True
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if is_late.is_set():
                raise WorkerTimedOutError(Reason("worker-timed-out", seconds=timeout_seconds)) from None
            raise self._loss(process) from None
        finally:
            self._heard = None
            timer.cancel()
            timer.join()
            if not is_answered or is_late.is_set():  # the rest of a message would be taken for the next one
                process.kill()
                process.wait()
        return unwrapped(message)

    def _end(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()

    def close(self) -> None:
        """Stop at once, from any thread."""
        with self._lock:
            self._is_closed = True
            self._end()


class _Outbox:
    """The pipe to the parent, for answers and for any thread's log records."""

    def __init__(self, pipe: BinaryIO) -> None:
        self._pipe = pipe
        self._lock = threading.Lock()

    def put_nowait(self, message: object) -> None:
        with self._lock:
            pickle.dump(message, self._pipe, pickle.HIGHEST_PROTOCOL)
            self._pipe.flush()


@contextmanager
def _ending_the_process() -> Iterator[None]:
    """An error outside the work itself may leave half a message in a pipe, so only the exit status can report it."""
    status = 1
    try:
        yield
    except (EOFError, pickle.UnpicklingError):
        pass  # the parent is gone
    except Exception as error:
        if explained(error).reason.code == "out-of-memory":
            status = _NO_MEMORY_STATUS
    finally:
        os._exit(status)


def _listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any]) -> None:
    with _ending_the_process():
        while True:
            inbox.put(pickle.load(requests))


def _beat(outbox: _Outbox, is_working: threading.Event) -> None:
    with _ending_the_process():
        while is_working.wait():
            time.sleep(_BEAT_SECONDS)
            outbox.put_nowait(_Beat())


def serve() -> None:
    """The worker's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the whole group, and the parent decides
    # Libraries print to standard output, and on Windows some hang while a thread reads standard input.
    requests = os.fdopen(os.dup(0), "rb")
    outbox = _Outbox(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    PACKAGE_LOG.addHandler(QueueHandler(outbox))  # type: ignore[arg-type]
    PACKAGE_LOG.setLevel(logging.DEBUG)  # the parent chooses what to keep
    PACKAGE_LOG.propagate = False
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    is_working = threading.Event()
    threading.Thread(target=_beat, args=(outbox, is_working), daemon=True).start()
    with _ending_the_process():
        if threads := os.environ.get(_OPENCV_THREADS):  # which OpenCV does not heed on Windows
            import cv2

            cv2.setNumThreads(int(threads))
        function = pickle.loads(inbox.get())
        while True:
            arguments = [inbox.get()]  # in a list, so that the work can free it
            is_working.set()
            try:
                answer = function(arguments.pop())
            except Exception as error:
                answer = explained(error)
            is_working.clear()
            outbox.put_nowait(answer)
            del answer
