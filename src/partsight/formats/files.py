"""Files' names and hashes, and whole-file reads and writes that fail with a cause."""

from __future__ import annotations

import hashlib
import json
import os
import secrets
import shutil
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from partsight.core.errors import InputError, OutputError, UnreadableError, naming
from partsight.core.reasons import Reason

_ABANDONED_SECONDS = 600
_LARGE_BYTES = 10_000_000
_HELD_WAITS_SECONDS = (0.01, 0.03, 0.1, 0.2, 0.4, 0.8, 1.5)
Stored = TypeVar("Stored", bound=BaseModel)


def printable(name: str | Path) -> str:
    """A file's name with any bytes that are not text spelled out."""
    return os.fspath(name).encode(errors=sys.getfilesystemencodeerrors()).decode(errors="backslashreplace")


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def saved_at(seconds: float) -> datetime:
    """A file's time in this computer's zone. Windows knows no zone before 1970, to which a dead clock may go back."""
    with suppress(OSError, OverflowError, ValueError):
        return datetime.fromtimestamp(seconds).astimezone()
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=min(max(seconds, -6e10), 2e11))


def read_bytes(path: Path, *, limit_mb: int, check_large: Callable[[Path], None] | None = None) -> bytes:
    """`check_large` may refuse a large file before it is read."""
    try:
        status = path.stat()
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):  # a pipe or a device may never end
            raise InputError(Reason("not-a-plain-file"))
        if status.st_size > limit_mb * 1_000_000:
            raise InputError(Reason("file-too-large", limit_mb=limit_mb))
        if check_large and status.st_size > _LARGE_BYTES:
            check_large(path)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(Reason("file-missing")) from None
    except OSError as error:
        raise UnreadableError(Reason("file-unreadable", message=error.strerror)) from None


def decode_text(content: bytes) -> str:
    """Text as editors, spreadsheets and instruments save it: UTF-8, UTF-16, or the Western code page of Windows or Mac.

    >>> decode_text("Größe [µm]".encode("cp1252"))
    'Größe [µm]'
    """
    # ftfy tries these encodings in a fixed order. Statistical detectors misread short labels, even in UTF-8.
    from ftfy import guess_bytes

    with suppress(UnicodeDecodeError):
        text, _ = guess_bytes(content)
        if "\0" not in text:
            return text.removeprefix("\N{BYTE ORDER MARK}")
    raise InputError(Reason("file-not-text"))


def read_text(path: Path, *, limit_mb: int) -> str:
    """A text file that goes with an input. Errors name it."""
    with naming(path):
        return decode_text(read_bytes(path, limit_mb=limit_mb))


def read_stored(path: Path, kind: type[Stored], refusal: Reason, *, limit_mb: int) -> Stored:
    """JSON that partsight wrote. The defaults of `kind` give the format's name, if any, and its newest version."""
    with naming(path):
        content = read_bytes(path, limit_mb=limit_mb)
    fields = kind.model_fields
    try:
        stored = json.loads(content)
        if "format" in fields and stored["format"] != fields["format"].default:
            raise KeyError
        if stored["format_version"] > fields["format_version"].default:
            raise InputError(Reason("file-from-newer-release", path=path))
        return kind.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        raise InputError(Reason("stored-field-wrong", cause=refusal, field=field, message=first["msg"])) from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(refusal) from None


def name_key(name: str) -> str:
    """The same for names that differ only in letter case, or in how their accents are stored."""
    return unicodedata.normalize("NFC", name).casefold()


def entry_named(folder: Path, name: str) -> Path | None:
    with os.scandir(folder) as entries:
        key = name_key(name)
        found = min((entry.name for entry in entries if name_key(entry.name) == key), default=None)
    return folder / found if found else None


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files of these kinds directly in a folder, by name. Hidden ones, such as macOS's `._` twins, are left out."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")
    return sorted(path for path in named if not os.path.isdir(path))  # noqa: PTH112 (Path's raises for a forbidden file)


def output_folder(path: str | Path) -> Path:
    """Make sure that the folder is there, before any work is spent."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise OutputError(Reason("output-folder-is-a-file", path=path)) from None
    except OSError as error:
        raise OutputError(Reason("output-folder-unusable", path=path, message=error.strerror)) from None
    return Path(path)


def partial_in(folder: Path) -> Path:
    """A new hidden name for something half written, which `sweep` knows."""
    return folder / f".partial-{secrets.token_hex(6)}"


def sweep(output: Path) -> None:
    """Remove what a killed run left half written. Anything recent may be another run's."""
    for path in output.glob(".partial-" + "[0-9a-f]" * 12):
        with suppress(OSError):
            if time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS:
                delete = shutil.rmtree if path.is_dir() else os.unlink
                delete(path)


def _patiently(change: Callable[[], object]) -> None:
    """On Windows a virus scanner, the indexer or a viewer holds a new file, and so its folder, for a moment."""
    for seconds in _HELD_WAITS_SECONDS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            change()
            return
        time.sleep(seconds)
    change()


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder. A file takes the place of one that is there."""
    _patiently(lambda: source.replace(target))


def remove(path: Path) -> None:
    """Delete a file, if it is there."""
    _patiently(lambda: path.unlink(missing_ok=True))


def write_durably(path: Path, content: bytes) -> None:
    """Write a new file through to the disk, so that a power cut after renaming it cannot leave it empty."""
    with path.open("xb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """So that a new name in it outlasts a power cut. Windows has no such call, and some shares refuse it."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file so that an interruption leaves the old one or the new one."""
    partial = partial_in(path.parent)
    try:
        write_durably(partial, content)
        move(partial, path)
    finally:
        remove(partial)


def write_new(path: Path, content: bytes) -> None:
    """Write a file that is not there yet. One with the same content is fine, and any other is left alone."""
    if not os.path.lexists(path):
        write_whole(path, content)
    elif not path.is_file() or path.read_bytes() != content:
        raise OutputError(Reason("file-already-there", path=path))


def is_replaceable(path: Path, is_ours: Callable[[Path], object]) -> bool:
    """Whether writing here loses nothing of the user's: the name is free, or `is_ours` recognises the file.

    `is_ours` may be a reader, whose `InputError` counts as no. A link or a folder is always the user's.
    """
    if not os.path.lexists(path):
        return True
    with suppress(InputError):
        return path.is_file() and not path.is_symlink() and bool(is_ours(path))
    return False


def check_replaceable(path: Path, is_ours: Callable[[Path], object]) -> None:
    if not is_replaceable(path, is_ours):
        raise OutputError(Reason("file-in-the-way", path=path))


def has_hash(recorded: str | None) -> Callable[[Path], bool]:
    """Recognises a file that is unedited since partsight recorded its SHA-256. With no record, it recognises none."""
    return lambda path: recorded is not None and file_sha256(path) == recorded
