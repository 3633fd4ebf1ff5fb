"""The errors that partsight raises on purpose. Each holds a `Reason`, which is written for the user."""

from __future__ import annotations

import errno
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from partsight.core.reasons import Reason, about

# OpenCV, ONNX Runtime, torch and C++ each say in their own words that memory ran out.
_NO_MEMORY = re.compile(r"insufficient memory|failed to allocate|bad.alloc|can't allocate memory|out of memory", re.I)
_log = logging.getLogger(__name__)


class PartsightError(Exception):
    """Something that the user can put right. `reason` gives the cause, as text and with its `code`."""

    def __init__(self, reason: Reason) -> None:
        self.reason = Reason.stored(reason)  # a caller's own error may have plain text
        super().__init__(self.reason)


class TransientError(PartsightError):
    """The cause lies in the computer and not in the input, so the same work may succeed later."""


class InputError(PartsightError):
    """A file or an array that cannot be used."""


class NoPartError(InputError):
    """A photo in which no part was found."""


class UnreadableError(InputError, TransientError):
    """A file that is locked, forbidden or out of reach."""


class DeviceError(TransientError):
    """A camera or a motion controller that failed, or cannot be reached."""


class OutputError(TransientError):
    """A place that partsight cannot, or will not, write to."""


@contextmanager
def naming(subject: str | Path) -> Iterator[None]:
    """Put the name of a file, or of another thing, before the cause of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(about(subject, error.reason)) from None


def _is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or bool(_NO_MEMORY.search(str(error)))


def is_missing_library(error: Exception) -> bool:
    """As Windows says it, in words that name no cause."""
    return isinstance(error, ImportError) and "DLL load failed" in str(error)


def with_log_file(fault: Reason) -> Reason:
    """Say which file has the traceback, if one does."""
    for handler in logging.getLogger("partsight").handlers:
        if isinstance(handler, logging.FileHandler):
            return Reason("see-log", cause=fault, path=handler.baseFilename)
    return fault


def explained(error: Exception) -> PartsightError:
    """Any error as one to show. An unexpected one leaves its traceback in the log."""
    if isinstance(error, PartsightError):
        return error
    if _is_out_of_memory(error):
        return TransientError(Reason("out-of-memory"))
    if is_missing_library(error):
        return PartsightError(Reason("windows-runtime-missing", message=str(error)))
    if isinstance(error, OSError):
        return TransientError(Reason("system-error", message=error.strerror or str(error)))
    _log.error("Unexpected error", exc_info=error)
    return PartsightError(with_log_file(Reason("internal-error", kind=type(error).__name__, message=str(error))))
