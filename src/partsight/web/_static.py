"""The pages' own files."""

from __future__ import annotations

from pathlib import Path

from fastapi.responses import FileResponse

from partsight.core.reasons import Reason
from partsight.workspace.files import MissingError

# Windows takes these from a registry that often has them wrong, and a browser then runs no script.
_MEDIA = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATIC = {path.name: path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _MEDIA}


def static_file(name: str) -> FileResponse:
    if name not in _STATIC:
        raise MissingError(Reason("address-unknown"))
    return FileResponse(_STATIC[name], media_type=_MEDIA[_STATIC[name].suffix])
