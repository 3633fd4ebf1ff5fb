"""Which files in a folder are new and complete. It looks again and again, as a network share gives no notice."""

from __future__ import annotations

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from partsight.commands.inputs import Failure, Listing
from partsight.commands.results import Result
from partsight.core.errors import InputError, OutputError, TransientError
from partsight.core.reasons import Reason
from partsight.core.settings import WatchSettings
from partsight.running._ledger import Ledger, Recipe, Row, Seen
from partsight.running._summary import without_summaries
from partsight.running.job import Ticket

_RETRY_SECONDS = 30
_LONGEST_RETRY_SECONDS = 600
_EMPTY_SECONDS = 30  # a camera may make the file before the exposure
_OPEN_SECONDS = 120  # after which a file that stays open is reported
_SHARE_READ, _SHARE_ALL = 1, 7
_SHARING_VIOLATION = 32


def _changed_ns(path: Path, status: os.stat_result) -> int:
    """On Windows `stat` has the time of creation in its place, which stays when a file is overwritten."""
    if sys.platform == "win32":
        import _winapi
        from ctypes import c_int64, c_void_p, sizeof, windll

        basic = (c_int64 * 5)()  # FILE_BASIC_INFO: four times, of which this is the last, and the attributes
        handle = _winapi.CreateFile(str(path), 0, _SHARE_ALL, 0, _winapi.OPEN_EXISTING, 0, 0)
        windll.kernel32.GetFileInformationByHandleEx(c_void_p(handle), 0, basic, sizeof(basic))
        _winapi.CloseHandle(handle)
        return int(basic[3]) * 100
    return status.st_ctime_ns


class _Stamp(NamedTuple):
    size: int
    modified_ns: int = 0
    status_changed_ns: int = 0  # which a copy cannot keep, and a camera with no clock cannot repeat

    @classmethod
    def of(cls, path: Path) -> _Stamp:
        try:
            status = path.stat()
            return cls(status.st_size, status.st_mtime_ns, _changed_ns(path, status))
        except OSError:  # reading it will name the cause
            return cls(-1)

    def __str__(self) -> str:
        return " ".join(map(str, self))


@dataclass
class _Waiting:
    stamp: _Stamp
    due: float
    tries: int = 0
    sha256: str = ""


def _is_being_written(path: Path) -> bool:
    """Linux tells by refusing a lease, and Windows by refusing a reader that shares with no writer."""
    if sys.platform == "win32":
        import _winapi

        try:
            _winapi.CloseHandle(
                _winapi.CreateFile(str(path), _winapi.GENERIC_READ, _SHARE_READ, 0, _winapi.OPEN_EXISTING, 0, 0)
            )
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
    if sys.platform == "linux":
        import fcntl

        try:
            with path.open("rb") as file:
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal for a broken lease is fatal
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
    return False


class Arrivals:
    def __init__(self, folder: Path, listing: Listing, ledger: Ledger, recipe: Recipe, settings: WatchSettings) -> None:
        self.folder = folder
        self._listing = listing
        self._ledger = ledger
        self._recipe = recipe.digest
        self._settings = settings
        self._waiting: dict[Path, _Waiting] = {}

    def _is_to_redo(self, seen: Seen) -> bool:
        return self._settings.redo and seen.recipe != self._recipe

    def _waiting_for(self, path: Path, stamp: _Stamp, now: float) -> _Waiting:
        known = self._waiting.get(path)
        if known and known.stamp == stamp:
            return known
        return _Waiting(stamp, now + max(self._settings.settle_seconds, 0 if stamp.size else _EMPTY_SECONDS))

    def look(self) -> list[Path]:
        """The files that have stopped changing, oldest first. Only this computer's clock is trusted for that."""
        now = time.monotonic()
        waiting = {}
        for path in without_summaries(self._listing(self.folder)):
            stamp = _Stamp.of(path)
            seen = self._ledger.seen(path.name)
            if str(stamp) != seen.stamp or self._is_to_redo(seen):
                waiting[path] = self._waiting_for(path, stamp, now)
        self._waiting = waiting
        due = [path for path in waiting if waiting[path].due <= now]
        due.sort(key=lambda path: waiting[path].stamp.modified_ns)
        return [path for path in due if now > waiting[path].due + _OPEN_SECONDS or not _is_being_written(path)]

    def wants(self, ticket: Ticket[Any]) -> bool:
        """Whether what has now been read is new. In a backlog, that may be long after it was looked at."""
        file = self._waiting[ticket.source]
        if _Stamp.of(ticket.source) != file.stamp:
            raise InputError(Reason("watched-file-changed"))
        if _is_being_written(ticket.source):
            raise TransientError(Reason("watched-file-open"))
        file.sha256 = ticket.record.input.sha256
        seen = self._ledger.seen(ticket.source.name)
        if file.sha256 != seen.sha256 or self._is_to_redo(seen):
            return True
        self._ledger.see(ticket.source.name, seen._replace(stamp=str(file.stamp)))
        return False

    def note(self, outcome: Result[Any] | Failure) -> bool:
        """Returns whether the outcome is news, which a failure that repeats itself is not."""
        file = self._waiting[outcome.source]
        earlier = self._ledger.seen(outcome.source.name)
        row = Row.of(outcome)
        row = row.model_copy(update={"saved": file.stamp.modified_ns / 1e9 or row.saved, "recipe": self._recipe})
        is_redone = str(file.stamp) == earlier.stamp or bool(file.sha256 and file.sha256 == earlier.sha256)
        is_transient = isinstance(outcome, Failure) and outcome.transient
        seen = None if is_transient else Seen(str(file.stamp), file.sha256, self._recipe)
        try:
            self._ledger.add_watched(row, outcome.source.name, seen, is_redone=is_redone)
        except OutputError:
            seen = None
        file.due = time.monotonic() + min(_RETRY_SECONDS * 2 ** min(file.tries, 10), _LONGEST_RETRY_SECONDS)
        file.tries += 1
        return bool(seen) or file.tries == 1

    @property
    def are_waiting(self) -> bool:
        """Whether some file has not been tried yet."""
        return not all(file.tries for file in self._waiting.values())
