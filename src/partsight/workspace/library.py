"""Stored files as lists show them, with what tells apart those of one name."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

from partsight.core.errors import InputError
from partsight.formats.names import safe_name
from partsight.formats.plan import drawing_of, read_plan
from partsight.workspace.files import Files, Kind, StoredFile


class ListedFile(StoredFile, frozen=True):
    px_per_mm: float | None = None  # of a calibration
    drawing: str | None = None  # the name of a plan's
    drawing_id: str = ""  # of the very revision, for a plan that was made on the page


def drawing_name(plan: Path) -> str:
    """As the workspace would store it. Its path is never followed."""
    return safe_name(drawing_of(read_plan(plan)).name)


@lru_cache(1024)
def _facts(kind: Kind, path: Path) -> dict[str, Any]:
    """A stored file never changes."""
    with suppress(InputError, OSError, ValueError, LookupError):
        if kind == "calibration":
            return {"px_per_mm": json.loads(path.read_bytes())["px_per_mm"]}
        if kind == "plan":
            return {"drawing": drawing_name(path)}
    return {}


def listed(files: Files, kind: Kind) -> list[ListedFile]:
    """Newest first."""
    return [
        ListedFile(**dict(file), **_facts(kind, files.path(file)), drawing_id=files.noted(file, "drawing"))
        for file in files.all(kind)
    ]


def library(files: Files) -> list[ListedFile]:
    """Of every kind but the inputs, which belong to results."""
    found = [file for kind in get_args(Kind) if kind != "input" for file in listed(files, kind)]
    return sorted(found, key=lambda file: -file.time)
