"""Past results. Each has a folder with its request, a thumbnail, and the command's own result folder."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from partsight.commands.results import RECORD_NAME, Result
from partsight.core.reasons import Reason
from partsight.formats.files import file_sha256, remove, write_whole
from partsight.formats.photo import thumbnail
from partsight.workspace.files import ID_PATTERN, MissingError

THUMBNAIL = "thumbnail.jpg"
_THUMBNAIL_PX = 360
_ENTRY = "entry.json"


class Entry(BaseModel, frozen=True):
    format_version: int = 1
    id: str
    command: str
    name: str
    time: float  # of the last time that it was requested
    input: str | None  # a stored file's id
    inputs: dict[str, str] = {}  # of a batch or a series: each stored file's name, by its id
    options: dict[str, Any]  # as they were given, with ids for files
    folder: str
    verdict: str | None
    figures: dict[str, float | None]
    has_thumbnail: bool
    artwork: list[str] = []  # of an engraving: each text, or file's name
    title: str = ""  # the user's own name for it
    outline: str | None = None  # of a comparison: the result that the page showed beside it

    @property
    def needed(self) -> list[str]:
        """The ids of the stored inputs without which it cannot be run again."""
        return list(filter(None, [self.input, *self.inputs, self.options.get("positions")]))

    def mentions(self, search: str) -> bool:
        """Whether each of its words is in the name, the title or the artwork."""
        text = " ".join([self.name, self.title, *self.artwork]).casefold()
        return all(word in text for word in search.casefold().split())


@dataclass(frozen=True)
class History:
    root: Path  # of the workspace

    def home(self, key: str) -> Path:
        if not re.fullmatch(ID_PATTERN, key):
            raise MissingError(Reason("result-missing"))
        return self.root / "results" / key

    def add(
        self, key: str, command: str, result: Result[Any], source: str | dict[str, str] | None, options: dict[str, Any]
    ) -> Entry:
        """`source` is the id of the stored input, or the names of several by their ids."""
        report = result.report
        has_picture = report.picture in report.files
        if has_picture:
            write_whole(self.home(key) / THUMBNAIL, thumbnail(result.folder / report.picture, _THUMBNAIL_PX))
        title = ""
        with suppress(MissingError):  # the same request has the same id
            title = self.entry(key).title
        entry = Entry(
            id=key,
            command=command,
            name=report.input.name,
            title=title,
            time=time.time(),
            input=source if isinstance(source, str) else None,
            inputs=source if isinstance(source, dict) else {},
            options=options,
            folder=result.folder.name,
            verdict=getattr(report, "verdict", None),
            figures=report.figures(),
            has_thumbnail=has_picture,
            artwork=[placed.name for placed in getattr(report, "placements", [])],
        )
        self._write(entry)
        return entry

    def _write(self, entry: Entry) -> None:
        write_whole(self.home(entry.id) / _ENTRY, entry.model_dump_json(indent=1).encode())

    def pair(self, comparison: str, outline: str) -> None:
        """Note the outline that goes with a comparison, so that both can be opened again without tracing."""
        self._write(self.entry(comparison).model_copy(update={"outline": self.entry(outline).id}))

    def rename(self, key: str, title: str) -> None:
        """It keeps its place in the order."""
        entry = self.entry(key)
        path = self.home(key) / _ENTRY
        before = path.stat()
        self._write(entry.model_copy(update={"title": title}))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def entry(self, key: str) -> Entry:
        try:
            return Entry.model_validate_json((self.home(key) / _ENTRY).read_bytes())
        except (FileNotFoundError, ValidationError):
            raise MissingError(Reason("result-missing")) from None

    def entries(self) -> Iterator[Entry]:
        """Newest first."""
        times = {}
        for path in self.root.glob(f"results/*/{_ENTRY}"):
            with suppress(FileNotFoundError):  # it is being deleted
                times[path.parent.name] = path.stat().st_mtime_ns
        for key in sorted(times, key=times.__getitem__, reverse=True):
            with suppress(MissingError):
                yield self.entry(key)

    def folder(self, key: str) -> Path:
        return self.home(key) / self.entry(key).folder

    def report(self, key: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder(key) / RECORD_NAME).read_bytes()))
        except (FileNotFoundError, ValueError):
            raise MissingError(Reason("result-files-lost")) from None

    def hashes(self, key: str) -> dict[str, str | None]:
        """Of all that the result lists, by name. An order list's jobs are named as in `1/toolpath.nc`."""
        report = self.report(key)
        hashes = dict(report["files"])
        for row in report.get("rows", ()):
            with suppress(FileNotFoundError, ValueError):
                job = json.loads((self.folder(key) / f"{row['number']:d}" / RECORD_NAME).read_bytes())
                hashes |= {
                    f"{row['number']}/{name}": sha256 for name, sha256 in (job["files"] | {RECORD_NAME: None}).items()
                }
        return hashes | {RECORD_NAME: None}

    def file(self, key: str, name: str) -> Path:
        """Only what the result itself lists."""
        path = self.folder(key) / name
        if name not in self.hashes(key) or not path.is_file():
            raise MissingError(Reason("result-file-missing"))
        return path

    def remove(self, key: str) -> None:
        """Files that the user has added or edited stay."""
        folder = self.folder(key)
        hashes: dict[str, str | None] = {RECORD_NAME: None}
        with suppress(MissingError):
            hashes = self.hashes(key)
        listed = {
            path: hashes[name] for path in folder.rglob("*") if (name := path.relative_to(folder).as_posix()) in hashes
        }
        unedited = [path for path, sha256 in listed.items() if sha256 in (None, file_sha256(path))]
        for path in [folder.with_name(_ENTRY), folder.with_name(THUMBNAIL), *unedited]:
            remove(path)
        for emptied in (*{path.parent for path in unedited} - {folder}, folder, folder.parent):
            with suppress(OSError):
                emptied.rmdir()
