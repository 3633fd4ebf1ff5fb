"""NumPy arrays: points on a grid or in a list, or a depth image."""

from __future__ import annotations

import io
import math
import tokenize
import warnings
from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.lib import format as npy

from partsight.core.arrays import Array
from partsight.core.cloud import Intrinsics, Scan
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.formats.scans._depth import depth_file
from partsight.formats.scans._records import BinaryRecords, cut_short, row_type
from partsight.formats.scans._scan_file import ScanFile, fields_of, gap_like, scan_of

_MOST_CHANNELS = 16  # a table with more columns is a depth image


def _encoded(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def _loaded(content: bytes) -> Array:
    file = io.BytesIO(content)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, _, kind = read_header(file)
            promised = math.prod(shape) * kind.itemsize
            found = len(content) - file.tell()
            if promised > found and not kind.hasobject:
                raise cut_short(Reason("amount-bytes", count=promised), found)
            return np.asarray(np.load(io.BytesIO(content), allow_pickle=False), order="C")
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError):
        raise InputError(Reason("npy-damaged")) from None


def decode_npy(content: bytes, intrinsics: Intrinsics | None) -> ScanFile:
    array = _loaded(content)
    is_plain = array.dtype.kind in "fiu"
    channels = array.shape[-1] if array.ndim else 0
    if is_plain and array.ndim == 2 and channels > _MOST_CHANNELS and len(array) > _MOST_CHANNELS:
        return depth_file(array, intrinsics, _encoded)
    if is_plain and array.ndim in (2, 3) and 3 <= channels <= _MOST_CHANNELS:
        names = [*"xyz", *(["intensity"] if channels == 4 else [f"channel_{index}" for index in range(3, channels)])]
        values = array.view(row_type([(name, array.dtype.str, 1) for name in names]))[..., 0]
    elif array.dtype.names and array.ndim in (1, 2):
        values = array
    else:
        raise InputError(Reason("npy-not-a-scan", shape=str(array.shape), type=str(array.dtype)))
    scan = scan_of(values)
    records = BinaryRecords(values.ravel())

    def listed(kept: Array) -> bytes:
        rows = np.frombuffer(records.selected(kept.ravel()), array.dtype)
        return _encoded(rows.reshape(-1, channels) if is_plain else rows)

    def without(removed: Array) -> bytes:
        if scan.is_gapless_list:
            return listed(~removed)
        rows = b"".join(records.blanked(removed.ravel(), gap_like(records.values, scan.valid, np.nan)))
        return _encoded(np.frombuffer(rows, array.dtype).reshape(array.shape))

    return ScanFile(scan, without, lambda: listed(scan.valid), ".npy", fields=partial(fields_of, values, scan))


def encode_npy(scan: Scan, fields: Mapping[str, Array]) -> bytes:
    """A plain array of positions, or one with named fields if there are others."""
    if not fields:
        return _encoded(scan.points)
    columns = dict(zip("xyz", np.moveaxis(scan.points, -1, 0), strict=True)) | dict(fields)
    return _encoded(
        np.rec.fromarrays(list(columns.values()), [(name, values.dtype) for name, values in columns.items()])
    )
