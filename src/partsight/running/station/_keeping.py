"""Which photos and pictures stay, so that the disk does not fill. Each `result.json` stays for good."""

from __future__ import annotations

import os
import shutil
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from partsight.commands.results import RECORD_NAME, Record
from partsight.core.settings import StationSettings
from partsight.formats.files import has_hash, is_replaceable, remove
from partsight.running.station._answer import Traced

PHOTO_NAMES = ("photo.png", "photo.tif")


class _StationRecord(Record, frozen=True):
    station: Traced
    verdict: str = "done"


class _Kept(NamedTuple):
    time: float
    folder: str
    size: int


def _read(folder: Path) -> _StationRecord | None:
    """None for anything that no station wrote."""
    with suppress(OSError, ValidationError):
        record = _StationRecord.model_validate_json((folder / RECORD_NAME).read_bytes())
        if not folder.is_symlink() and all(Path(name).name == name for name in record.files):
            return record
    return None


class Keeper:
    """For one thread."""

    def __init__(self, output: Path, settings: StationSettings) -> None:
        self._output = output
        self._settings = settings
        self._passed = deque[_Kept]()
        self._others = deque[_Kept]()
        self._bytes = 0

    def wants(self, verdict: str) -> bool:
        return self._settings.keep_photos == "all" or (self._settings.keep_photos == "not-passed" and verdict != "pass")

    def add(self, folder: Path, verdict: str, seconds: float, size: int) -> None:
        (self._passed if verdict == "pass" else self._others).append(_Kept(seconds, folder.name, size))
        self._bytes += size

    def recall(self) -> None:
        """What earlier runs kept."""
        found = []
        with os.scandir(self._output) as entries:
            for folder in map(Path, entries):
                if any((folder / name).exists() for name in PHOTO_NAMES) and (record := _read(folder)):
                    size = sum(path.stat().st_size for name in record.files if (path := folder / name).exists())
                    found.append((record.station.time.timestamp(), folder, record.verdict, size))
        for seconds, folder, verdict, size in sorted(found):
            self.add(folder, verdict, seconds, size)

    def _drop_oldest(self, kept: deque[_Kept]) -> None:
        """A file that the user has edited or added is theirs."""
        oldest = kept.popleft()
        self._bytes -= oldest.size
        folder = self._output / oldest.folder
        record = _read(folder)
        for name, sha256 in record.files.items() if record else ():
            with suppress(OSError):
                if is_replaceable(folder / name, has_hash(sha256)):
                    remove(folder / name)

    def make_room(self, size: int) -> bool:
        """Whether so many more bytes may be saved."""
        settings = self._settings
        for kept in (self._passed, self._others):
            while settings.keep_days and kept and kept[0].time < time.time() - settings.keep_days * 86400:
                self._drop_oldest(kept)
        if size > settings.keep_gb * 1e9:
            return False
        while True:
            has_room = shutil.disk_usage(self._output).free - size >= settings.least_free_gb * 1e9
            if has_room and self._bytes + size <= settings.keep_gb * 1e9:
                return True
            if not (self._passed or self._others):
                return False
            self._drop_oldest(self._passed or self._others)
