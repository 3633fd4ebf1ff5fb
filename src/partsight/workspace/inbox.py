"""Photos on which a station was wrong. They wait in the workspace until they are taught or dismissed."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from partsight.workspace.access import make_private
from partsight.workspace.files import Files, Kind, MissingError, StoredFile
from partsight.workspace.folder import claimed

KINDS: dict[str, Kind] = {"outline": "station-outline", "defects": "station-defects"}


def send(workspace: Path, job: str, name: str, photo: bytes) -> StoredFile:
    """The workbench need not be running."""
    root = claimed(workspace)
    make_private(root)
    return Files(root).add(KINDS["defects" if job == "inspect" else "outline"], name, photo)


def as_input(files: Files, task: str, key: str) -> StoredFile:
    """It has the same id."""
    waiting = files.find(KINDS[task], key)
    return files.add("input", waiting.name, files.path(waiting).read_bytes())


def dismiss(files: Files, task: str, key: str) -> None:
    with suppress(MissingError, KeyError):
        files.remove(files.find(KINDS[task], key))
