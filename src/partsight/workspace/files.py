"""Uploaded files, kept by kind and content and known only by their id."""

from __future__ import annotations

import hashlib
import io
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, get_args

from pydantic import BaseModel

from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.files import move, remove, write_whole
from partsight.formats.names import safe_name

ID_PATTERN = "^[0-9a-f]{16}$"
Kind = Literal[
    "input", "outline-model", "clean-model", "segment-model", "roughness-model", "defect-model",
    "calibration", "drawing", "plan", "font", "artwork", "machine", "intrinsics", "project", "part-mask", "cad", "list",
    "station-outline", "station-defects",
]  # fmt: skip
# The user's own name for a file, and the id of the drawing that a plan was made from.
Note = Literal["title", "drawing"]
_UNUSED_SECONDS = 24 * 3600
# Below the workspace: a guest's store, the folder of one file, result or piece of work, and a dataset or a series.
_LOCATION = r".(scratch.guests.)?((files.[\w-]+|scratch|results).[0-9a-f]{16}.(datasets.\w+.|series.[^/\\]+.)?)?"


class MissingError(InputError):
    """Nothing in the workspace has that id or name."""


class StoredFile(BaseModel, frozen=True):
    id: str
    name: str
    kind: Kind
    time: float  # when it was last added, in seconds since 1970
    title: str = ""  # the user's own name for it


def _noted(path: Path, what: Note) -> str:
    try:
        return path.with_name(f".{what}").read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""


@dataclass(frozen=True)
class Files:
    root: Path  # of the workspace

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        folder = self.root / "scratch" / secrets.token_hex(8)
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def path(self, file: StoredFile) -> Path:
        return self.root / "files" / file.kind / file.id / file.name

    def adopt(self, kind: Kind, path: Path, check: Callable[[Path], object] | None = None) -> StoredFile:
        """Move a file from a scratch folder into the store, if the check raises nothing."""
        if check:
            check(path)
        with path.open("r+b") as file:
            digest = hashlib.file_digest(file, lambda: hashlib.sha256(path.name.encode() + b"\0")).hexdigest()
            os.fsync(file.fileno())
        stored = StoredFile(id=digest[:16], name=path.name, kind=kind, time=time.time())
        self.path(stored).parent.mkdir(parents=True, exist_ok=True)
        if self.path(stored).exists():
            self.path(stored).touch()
        else:
            move(path, self.path(stored))
        return stored

    def add(
        self, kind: Kind, name: str, content: BinaryIO | bytes, check: Callable[[Path], object] | None = None
    ) -> StoredFile:
        with self.scratch() as folder:
            path = folder / safe_name(name)
            with path.open("xb") as file:
                shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file, 1 << 20)
            return self.adopt(kind, path, check)

    def _found(self, kind: Kind, pattern: str) -> list[StoredFile]:
        found = [
            StoredFile(
                id=path.parent.name, name=path.name, kind=kind, time=path.stat().st_mtime, title=_noted(path, "title")
            )
            for path in (self.root / "files" / kind).glob(f"{pattern}/[!.]*")
            if path.is_file()
        ]
        return sorted(found, key=lambda file: -file.time)

    def all(self, kind: Kind) -> list[StoredFile]:
        """Newest first."""
        return self._found(kind, "*")

    def find(self, kind: Kind, key: str) -> StoredFile:
        """By id, or by a name that only one has."""
        is_id = re.fullmatch(ID_PATTERN, key)
        found = self._found(kind, key)[:1] if is_id else [file for file in self.all(kind) if file.name == key]
        if len(found) > 1:
            raise InputError(Reason("stored-name-ambiguous", count=len(found), name=key))
        if not found:
            raise MissingError(Reason("stored-file-missing", kind=kind, name=key[:80]))
        return found[0]

    def note(self, file: StoredFile, what: Note, text: str) -> None:
        """Beside the file, whose content and name make its id."""
        write_whole(self.path(file).with_name(f".{what}"), text.encode(errors="replace"))

    def noted(self, file: StoredFile, what: Note) -> str:
        return _noted(self.path(file), what)

    def remove(self, file: StoredFile) -> None:
        """Anything that the user has put beside it stays."""
        if file.kind == "input":
            raise InputError(Reason("stored-input-kept"))
        remove(self.path(file))
        for what in get_args(Note):
            self.path(file).with_name(f".{what}").unlink(missing_ok=True)
        with suppress(OSError):
            self.path(file).parent.rmdir()

    def without_locations(self, reason: Reason) -> Reason:
        """The user knows a file by its name, and not by where the workspace keeps it."""
        location = re.compile(re.escape(str(self.root)) + _LOCATION)

        def shortened(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: shortened(item) for name, item in value.items()}
            if isinstance(value, list):
                return [shortened(item) for item in value]
            return location.sub("", value) if isinstance(value, str) else value

        return Reason.stored(shortened(str(reason)), shortened(reason.data))

    def sweep(self, used: Collection[str]) -> None:
        """Remove what an earlier server left half done, and old inputs that no result needs."""
        shutil.rmtree(self.root / "scratch", ignore_errors=True)
        (self.root / "scratch").mkdir(exist_ok=True)
        for file in self.all("input"):
            if file.id not in used and time.time() - file.time > _UNUSED_SECONDS:
                shutil.rmtree(self.path(file).parent, ignore_errors=True)
