"""The Point Cloud Library's PCD files, in all three encodings and with the headers from before version 0.7."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import lzf
import numpy as np

from partsight.core.arrays import Array
from partsight.core.cloud import Scan, check_count
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.scans._records import (
    MAX_HEADER_BYTES,
    BinaryRecords,
    Lines,
    Records,
    TextRecords,
    count_of,
    cut_short,
    row_type,
)
from partsight.formats.scans._scan_file import COLOUR, NORMAL, ScanFile, fields_of, gap_like, scan_of

_TYPES = {f"{kind}{size}" for kind in "iu" for size in "1248"} | {"f4", "f8"}
_MOST_LZF_GAIN = 88  # three bytes of LZF stand for at most 264
_MAX_UNPACKED_MB = 2000
_MOST_OFFSET_IN_SINGLE = 100  # in sizes of the scan; further from the origin, its points would move


@dataclass(frozen=True)
class _Header:
    text: bytes
    row: np.dtype[Any]
    width: int
    height: int
    encoding: str


def _header(content: bytes) -> _Header:
    end = re.search(rb"(?im)^[ \t]*DATA[ \t]+(\w+)[ \t\r]*(\n|\Z)", content[:MAX_HEADER_BYTES])
    if not end:
        raise InputError(Reason("not-a-pcd"))
    text = content[: end.end()]
    lines = [line.split() for line in text.decode("latin-1").split("\n")]
    entries = {words[0].upper(): words[1:] for words in lines if words}
    names = entries.get("FIELDS") or entries.get("COLUMNS") or []
    kinds = entries.get("TYPE", ["F"] * len(names))
    sizes = entries.get("SIZE", ["4"] * len(names))
    counts = entries.get("COUNT", ["1"] * len(names))
    if not len(names) == len(kinds) == len(sizes) == len(counts):
        raise InputError(Reason("pcd-fields-unequal"))
    types = [kind.lower() + size for kind, size in zip(kinds, sizes, strict=True)]
    if unknown := sorted(set(types) - _TYPES):
        raise InputError(Reason("pcd-type-unknown", type=unknown[0][:40].upper()))
    fields = zip(names, types, counts, strict=True)
    row = row_type([(name, f"<{code}", count_of(count, "COUNT")) for name, code, count in fields])
    stated = {key: count_of(" ".join(entries[key]), key) for key in ("WIDTH", "HEIGHT", "POINTS") if key in entries}
    if not {"WIDTH", "POINTS"} & set(stated):
        raise InputError(Reason("pcd-size-missing"))
    width, height = (stated["WIDTH"], stated.get("HEIGHT", 1)) if "WIDTH" in stated else (stated["POINTS"], 1)
    if stated.get("POINTS", width * height) != width * height:
        raise InputError(Reason("pcd-sizes-disagree", points=stated["POINTS"], width=width, height=height))
    return _Header(text, row, width, height, end[1].decode().lower())


def _unpacked(body: memoryview, row: np.dtype[Any], count: int) -> BinaryRecords:
    packed, size = struct.unpack("<II", body[:8]) if len(body) >= 8 else (0, count * row.itemsize)
    if packed > len(body) - 8 or size > packed * _MOST_LZF_GAIN:
        raise InputError(Reason("pcd-packed-cut-short", points=count, size=max(0, len(body) - 8)))
    if size != count * row.itemsize:
        raise cut_short(Reason("amount-points", count=count), size // row.itemsize)
    check_count(count)
    if size > _MAX_UNPACKED_MB * 1_000_000:
        raise InputError(Reason("file-unpacks-too-large", limit_mb=_MAX_UNPACKED_MB))
    try:
        fields = (lzf.decompress(bytes(body[8 : 8 + packed]), size) or b"") if size else b""
    except ValueError:
        fields = b""
    if len(fields) != size:
        raise InputError(Reason("pcd-compression-damaged"))
    values = np.empty(count, row)
    offset = 0
    for name in row.names or ():  # stored field by field
        values[name] = np.frombuffer(fields, row[name], count, offset)
        offset += count * row[name].itemsize
    return BinaryRecords(values)


def _packed(rows: bytes, row: np.dtype[Any]) -> bytes:
    values = np.frombuffer(rows, row)
    fields = b"".join(values[name].tobytes() for name in row.names or ())
    packed: bytes = lzf.compress(fields, len(fields) + len(fields) // 16 + 64) if fields else b""
    return struct.pack("<II", len(packed), len(fields)) + packed


def _records(header: _Header, body: memoryview) -> Records:
    count = header.width * header.height
    if header.encoding == "binary":
        return BinaryRecords.read(body, header.row, count)
    if header.encoding == "binary_compressed":
        return _unpacked(body, header.row, count)
    if header.encoding != "ascii":
        raise InputError(Reason("pcd-encoding-unknown", encoding=header.encoding[:40]))
    lines = Lines.of(body)
    lines.check_count(count)
    check_count(count)
    return TextRecords.read(lines, header.row)


def decode_pcd(content: bytes) -> ScanFile:
    header = _header(content)
    records = _records(header, memoryview(content)[len(header.text) :])
    is_grid = min(header.width, header.height) > 1
    scan = scan_of(records.values.reshape(header.height, header.width) if is_grid else records.values)

    def file(text: bytes, rows: bytes) -> bytes:
        return text + (_packed(rows, header.row) if header.encoding == "binary_compressed" else rows)

    def listed(kept: Array) -> bytes:
        text = re.sub(rb"(?im)^([ \t]*(?:WIDTH|POINTS)[ \t]+)\d+", rb"\g<1>%d" % kept.sum(), header.text)
        return file(re.sub(rb"(?im)^([ \t]*HEIGHT[ \t]+)\d+", rb"\g<1>1", text), records.selected(kept.ravel()))

    def without(removed: Array) -> bytes:
        if scan.is_gapless_list:
            return listed(~removed)
        return file(
            header.text, b"".join(records.blanked(removed.ravel(), gap_like(records.values, scan.valid, np.nan)))
        )

    return ScanFile(scan, without, lambda: listed(scan.valid), ".pcd", fields=partial(fields_of, records.values, scan))


def _as_pcl_names(scan: Scan, fields: Mapping[str, Array]) -> dict[str, Array]:
    """PCL's point types hold single precision, and the colour in one number."""
    points = scan.points[scan.valid] if scan.points.itemsize > 4 else np.zeros((1, 3))
    is_far = np.abs(points).max(initial=0) > _MOST_OFFSET_IN_SINGLE * (
        np.ptp(points, axis=0).max() if len(points) else 0
    )
    columns = dict(zip("xyz", np.moveaxis(scan.points.astype("f8" if is_far else "f4"), -1, 0), strict=True))
    singles = {name: f"normal_{name[1]}" for name in NORMAL} | {"intensity": "intensity"}
    columns |= {theirs: fields[name].astype("f4") for name, theirs in singles.items() if name in fields}
    if COLOUR[0] in fields:
        red, green, blue = (fields[name].astype("u4") for name in COLOUR)
        columns["rgb"] = (red << 16 | green << 8 | blue).view("f4")
    others = {name: values for name, values in fields.items() if name not in (*singles, *COLOUR)}
    return columns | {name: one if one.dtype.str[1:] in _TYPES else one.astype("f8") for name, one in others.items()}


def encode_pcd(scan: Scan, fields: Mapping[str, Array] | None = None) -> bytes:
    """A compressed PCD, with these fields or else the scan's normals and intensity."""
    if fields is None:
        fields = {} if scan.normals is None else dict(zip(NORMAL, np.moveaxis(scan.normals, -1, 0), strict=True))
        fields |= {} if scan.intensity is None else {"intensity": scan.intensity}
    columns = _as_pcl_names(scan, fields)
    codes = [column.dtype.str[1:] for column in columns.values()]
    height, width = scan.valid.shape if scan.organized else (1, scan.valid.size)
    header = (
        f"VERSION 0.7\nFIELDS {' '.join(columns)}\nSIZE {' '.join(code[1] for code in codes)}\n"
        f"TYPE {' '.join(code[0].upper() for code in codes)}\nCOUNT{' 1' * len(codes)}\n"
        f"WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {width * height}\n"
        "DATA binary_compressed\n"
    )
    row = row_type([(name, f"<{code}", 1) for name, code in zip(columns, codes, strict=True)])
    return header.encode() + _packed(np.rec.fromarrays(list(columns.values()), dtype=row).tobytes(), row)
