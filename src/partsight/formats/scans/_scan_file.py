"""What every scan format offers, and how named fields become a scan."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from partsight.core.arrays import Array
from partsight.core.cloud import Scan
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.core.settings import Unit
from partsight.formats.scans._lost_grid import with_grid

MM_PER_UNIT: dict[Unit, float] = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "inch": 25.4}
COLOUR = ("red", "green", "blue")
NORMAL = ("nx", "ny", "nz")
USUAL_FIELDS = ("intensity", *COLOUR, *NORMAL)
_INTENSITIES = [(name,) for name in ("intensity", "texture32", "scalar_intensity", "reflectance", "amplitude")]
_NORMALS = (NORMAL, ("normal_x", "normal_y", "normal_z"))
_COLOURS = (COLOUR, ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
_PACKED_COLOURS = (("rgb",), ("rgba",))
_GAPS_SAMPLED = 4096
_LEAST_GAPS = 16  # fewer do not show which fields the scanner blanks


@dataclass(frozen=True)
class ScanFile:
    """A scan, and its file written again."""

    scan: Scan
    without: Callable[[Array], bytes]  # from a mask like `scan.valid` of the points to remove
    compacted: Callable[[], bytes]  # with no gaps, and so no grid
    compact_suffix: str  # empty for the file's own
    is_model: Callable[[], bool] = lambda: False  # a drawn or closed mesh, and not what a scanner saw
    fields: Callable[[], dict[str, Array]] = dict  # all but the position, each like `scan.valid`
    unit: Unit | None = None  # if the file states it
    copies: int = 0  # of a list that got a grid: the points that share a cell with another


def _named(values: Array, names: Sequence[str]) -> list[str]:
    """The fields of these names in any letter case, if all are there and hold one number each."""
    fields = {name.lower(): name for name in reversed(values.dtype.names or ()) if values.dtype[name].kind in "fiu"}
    return [fields[name] for name in names] if set(names) <= set(fields) else []


def _first_named(values: Array, choices: Sequence[Sequence[str]]) -> list[str]:
    return next(filter(None, (_named(values, names) for names in choices)), [])


def _columns(values: Array, choices: Sequence[Sequence[str]]) -> Array | None:
    found = _first_named(values, choices)
    return structured_to_unstructured(values[found]) if found else None  # a view, where the layout allows one


def _colour(values: Array) -> Array | None:
    colour = _columns(values, _COLOURS)
    packed = _columns(values, _PACKED_COLOURS)
    if colour is None and packed is not None and packed.itemsize == 4:
        return packed.view(np.uint8)[..., 2::-1]
    return colour


def _intensity(values: Array) -> Array | None:
    if (plain := _columns(values, _INTENSITIES)) is not None:
        return plain[..., 0]
    colour = _colour(values)
    return None if colour is None else np.asarray(colour.astype(np.float32) @ np.full(3, 1 / 3, np.float32))


def _in_eight_bits(colour: Array) -> Array:
    colour = np.nan_to_num(colour)
    top = colour.max(initial=0)
    white = 1 if colour.dtype.kind == "f" and top <= 1 else 255 if top <= 255 else 65535
    return np.asarray((colour * (255 / white)).round().clip(0, 255).astype(np.uint8))


def fields_of(values: Array, scan: Scan) -> dict[str, Array]:
    """All numbers but the position, under plain names, which are those of `USUAL_FIELDS` where they apply."""
    values = values.reshape(scan.valid.shape)
    fields: dict[str, Array] = {}
    used = _named(values, "xyz")
    for names, choices in ((["intensity"], _INTENSITIES), (NORMAL, _NORMALS)):
        found = _first_named(values, choices)
        fields |= {name: values[theirs] for name, theirs in zip(names, found, strict=False)}
        used += found
    if (colour := _colour(values)) is not None:
        fields |= zip(COLOUR, np.moveaxis(_in_eight_bits(colour), -1, 0), strict=True)
        used += _first_named(values, [*_COLOURS, *_PACKED_COLOURS])
    for name in values.dtype.names or ():
        is_padding = name.partition(" ")[0] == "_"
        if name in used or is_padding or values.dtype[name].base.kind not in "fiu":
            continue
        for column in np.moveaxis(values[name].reshape(*values.shape, -1), -1, 0):
            plain = re.sub(r"\W", "_", name, flags=re.ASCII)
            while plain in fields or plain.lower() in ("x", "y", "z", *USUAL_FIELDS):
                plain += f"_{len(fields)}"
            fields[plain] = column
    return fields


def scan_of(values: Array) -> Scan:
    """From a structured array on a grid or in a list."""
    if (points := _columns(values, ["xyz"])) is None:
        raise InputError(Reason("scan-without-coordinates", fields=" ".join(values.dtype.names or ())[:200]))
    with np.errstate(all="ignore"):
        return with_grid(Scan.of(points, _intensity(values), _columns(values, _NORMALS)))


def gap_like(values: Array, valid: Array, default: float) -> dict[str, Any]:
    """The fields that make a gap in this file: the position, and any other that all its gaps share, such as a depth."""
    position = _named(values, "xyz")
    gaps = np.flatnonzero(~valid)
    if not len(gaps):
        return {name: values.dtype[name].type(default if values.dtype[name].kind == "f" else 0) for name in position}
    sample = values[gaps[:: math.ceil(len(gaps) / _GAPS_SAMPLED)]]
    shared = [
        name for name in values.dtype.names or () if sample[name].tobytes() == sample[name][:1].tobytes() * len(sample)
    ]
    if position[2] not in shared or len(gaps) == 1:
        return {name: sample[name][0] for name in position}
    # A height map's gaps keep their x and y.
    blanked = [name for name in shared if name in position or len(gaps) >= _LEAST_GAPS]
    return {name: sample[name][0] for name in blanked}
