"""Limits that a large file's header or its count of lines shows, before the file is read into memory."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import BmpImagePlugin, JpegImagePlugin, PngImagePlugin, TiffImagePlugin

from partsight.core import stylus
from partsight.core.cloud import check_count
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.photo import HEADER_ERRORS, MAX_MEGAPIXELS, check_size

_HEADER_BYTES = 65_536
_PIECE_BYTES = 1_000_000
_POINT_COUNT = re.compile(rb"(?m)^(?:element vertex|POINTS) +(\d{1,18})\s*$")
_PICTURES = (
    PngImagePlugin.PngImageFile,
    JpegImagePlugin.JpegImageFile,
    TiffImagePlugin.TiffImageFile,
    BmpImagePlugin.BmpImageFile,
)


def check_photo_file(path: Path) -> None:
    for reader in _PICTURES:
        with suppress(*HEADER_ERRORS), warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            check_size(*reader(file).size, MAX_MEGAPIXELS)


def check_scan_file(path: Path) -> None:
    if path.suffix.lower() in (".ply", ".pcd"):
        with path.open("rb") as file:
            stated = _POINT_COUNT.search(file.read(_HEADER_BYTES))
        check_count(int(stated[1]) if stated else 0)


def check_trace_file(path: Path) -> None:
    if path.suffix.lower() == ".x3p":
        return
    with path.open("rb") as file:
        lines = sum(max(piece.count(b"\n"), piece.count(b"\r")) for piece in iter(lambda: file.read(_PIECE_BYTES), b""))
    if lines > stylus.MAX_POINTS:
        raise InputError(Reason("trace-too-many-lines", lines=lines, limit=stylus.MAX_POINTS))
