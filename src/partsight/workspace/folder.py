"""Taking a folder as the workspace."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from partsight.core.errors import OutputError
from partsight.core.reasons import Reason
from partsight.formats.files import output_folder, write_whole
from partsight.workspace.files import Files
from partsight.workspace.history import History

FORMAT_VERSION = 1
LOG_NAME = "serve.log"
FOLDERS = ("files", "results", "datasets", "training", "downloads", "scratch", "acquired")


class _Marker(BaseModel):
    format: Literal["partsight workspace"]
    format_version: int


def claimed(folder: Path) -> Path:
    """Its root. A folder that is not yet a workspace becomes one."""
    root = output_folder(folder.expanduser()).resolve()
    path = root / "workspace.json"
    if not path.exists():
        if taken := [name for name in FOLDERS if (root / name).exists()]:
            raise OutputError(Reason("workspace-name-taken", folder=root, name=taken[0]))
        marker = _Marker(format="partsight workspace", format_version=FORMAT_VERSION)
        write_whole(path, marker.model_dump_json().encode())
    try:
        marker = _Marker.model_validate_json(path.read_bytes())
    except ValidationError:
        raise OutputError(Reason("workspace-marker-foreign", path=path)) from None
    if marker.format_version > FORMAT_VERSION:
        raise OutputError(Reason("workspace-too-new", folder=root))
    return root


@contextmanager
def opened(folder: Path) -> Iterator[Files]:
    """For one server at a time. SQLite's lock works on every system, and ends with its process."""
    root = claimed(folder)
    with closing(sqlite3.connect(root / ".lock", timeout=0)) as lock:
        try:
            lock.execute("begin exclusive")
        except sqlite3.OperationalError:
            raise OutputError(Reason("workspace-in-use", folder=root)) from None
        files = Files(root)
        files.sweep({key for entry in History(root).entries() for key in entry.needed})
        yield files
