"""A station's results on disk: each record at once, and its photo, its pictures and the summary afterwards."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from partsight.commands.results import RECORD_NAME, Files, Record, Result
from partsight.commands.table import COMMANDS
from partsight.core.arrays import Array
from partsight.core.errors import PartsightError
from partsight.core.reasons import Language, Reason
from partsight.core.settings import StationSettings
from partsight.formats.files import move, sweep, sync_folder, write_new, write_whole
from partsight.formats.names import serial_name
from partsight.formats.photo import encode_lossless
from partsight.running._ledger import Ledger, Recipe, Row
from partsight.running._summary import Summary
from partsight.running.folders import encode_record, staged
from partsight.running.station._answer import Traced
from partsight.running.station._keeping import Keeper

LEDGER_NAME = ".watch.sqlite"  # the watcher's, so that neither can use a folder beside the other
_REMEMBERED_SERIALS = 1000
_MOST_WAITING_PHOTOS = 8
_log = logging.getLogger(__name__)


class Archive:
    def __init__(self, output: Path, settings: StationSettings, language: Language) -> None:
        self._output = output
        self._language = language
        self._has_summary = not settings.no_summary
        self._ledger = Ledger(output / LEDGER_NAME)
        self._keeper = Keeper(output, settings)
        self.wants_photo = self._keeper.wants
        self._numbers = OrderedDict[str, int]()
        self._naming = threading.Lock()
        self._room = threading.Semaphore(_MOST_WAITING_PHOTOS)
        self._chores = ThreadPoolExecutor(1)
        self._command = ""
        self.shortage: Reason | None = None
        self._is_stale = False
        self._summary_due = 0.0
        sweep(output)
        self._later(self._keeper.recall)

    def _later(self, chore: Callable[[], object]) -> None:
        def logged() -> None:
            try:
                chore()
            except (PartsightError, OSError) as error:
                _log.info("Not saved: %s", error)
            except Exception as error:
                _log.error("Unexpected error", exc_info=error)

        self._chores.submit(logged)

    def begin(self, recipe: Recipe) -> None:
        self._command = recipe.command
        self._later(lambda: self._ledger.begin(recipe))

    def _free_folder(self, stem: str) -> Path:
        for number in count(self._numbers.pop(stem, 0) + 1):
            folder = self._output / (f"{stem}-{number}" if number > 1 else stem)
            if not os.path.lexists(folder):
                break
        self._numbers[stem] = number
        if len(self._numbers) > _REMEMBERED_SERIALS:
            self._numbers.popitem(last=False)
        return folder

    def record(self, report: Record, traced: Traced) -> Path:
        """A new folder, which is through to the disk when this returns."""
        stem = serial_name(traced.serial) or f"{traced.time:%Y%m%d-%H%M%S}"
        with staged(self._output, {RECORD_NAME: encode_record(report, {})}) as staging:
            sync_folder(staging)
            with self._naming:
                folder = self._free_folder(stem)
                move(staging, folder)
            sync_folder(self._output)
        row = Row.of(Result(folder, folder, report, kept=False))
        row = row.model_copy(
            update={"input": traced.serial, "saved": traced.time.timestamp(), "recipe": traced.recipe_sha256}
        )
        self._later(lambda: self._note(row))
        return folder

    def _note(self, row: Row) -> None:
        self._ledger.add(row)
        self._is_stale = True

    def _save(self, folder: Path, report: Record, traced: Traced, frame: Array, pictures: Files) -> None:
        """The record names the files first, so that none is left that the rules would not delete."""
        try:
            suffix, photo = encode_lossless(frame)
            files = {f"photo{suffix}": photo} | pictures
            size = sum(map(len, files.values()))
            self.shortage = None if self._keeper.make_room(size) else Reason("no-room-for-photos")
            if self.shortage:
                _log.info("%r: %s", folder.name, self.shortage)
            else:
                write_whole(folder / RECORD_NAME, encode_record(report, files))
                self._keeper.add(folder, getattr(report, "verdict", "done"), traced.time.timestamp(), size)
                for name, content in files.items():
                    write_new(folder / name, content)
                self._is_stale = True
        finally:
            self._room.release()

    def add_pictures(self, folder: Path, report: Record, traced: Traced, frame: Array, pictures: Files) -> None:
        if self._room.acquire(blocking=False):
            self._later(lambda: self._save(folder, report, traced, frame, pictures))
        else:
            _log.info("%r: no photo is saved, as the disk cannot keep up", folder.name)

    def _tidy(self) -> None:
        self._keeper.make_room(0)
        if self._has_summary and self._is_stale:
            began = time.monotonic()
            self._is_stale = False
            Summary(self._output, self._command, [], succeeds=COMMANDS, language=self._language).write(self._ledger)
            self._summary_due = time.monotonic() + 10 * (time.monotonic() - began)

    def tidy(self) -> None:
        """For a pause. The summary takes longer as the results grow, but never over a tenth of the time."""
        if time.monotonic() > self._summary_due:
            self._later(self._tidy)

    def close(self) -> None:
        self._later(self._tidy)
        self._chores.shutdown()
        self._ledger.close()
