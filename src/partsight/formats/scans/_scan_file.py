"""What every scan format offers, and how named fields become a scan."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from partsight._arrays import Array
from partsight.cloud import Scan
from partsight.errors import InputError

_INTENSITIES = ("intensity", "texture32", "scalar_intensity", "reflectance", "amplitude")
_NORMALS = (("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"))
_COLOURS = (("red", "green", "blue"), ("diffuse_red", "diffuse_green", "diffuse_blue"), ("r", "g", "b"))
_GAPS_SAMPLED = 4096
_LEAST_GAPS = 16  # fewer do not show which fields the scanner blanks
_LEAST_GRID_SIDE = 32


@dataclass(frozen=True)
class ScanFile:
    """A scan, and its file written again."""

    scan: Scan
    without: Callable[[Array], bytes]  # from a mask like `scan.valid` of the points to remove
    compacted: Callable[[], bytes]  # with no gaps, and so no grid
    compact_suffix: str


def _named(values: Array, names: Sequence[str]) -> list[str]:
    """The fields of these names in any letter case, if all are there and hold one number each."""
    fields = {name.lower(): name for name in reversed(values.dtype.names or ()) if values.dtype[name].kind in "fiu"}
    return [fields[name] for name in names] if set(names) <= set(fields) else []


def _columns(values: Array, choices: Sequence[Sequence[str]]) -> Array | None:
    found = next(filter(None, (_named(values, names) for names in choices)), None)
    return np.stack([values[name] for name in found], -1) if found else None


def _intensity(values: Array) -> Array | None:
    if (plain := _columns(values, [[name] for name in _INTENSITIES])) is not None:
        return plain[..., 0]
    colour, packed = _columns(values, _COLOURS), _columns(values, [["rgb"], ["rgba"]])
    if colour is None and packed is not None and packed.itemsize == 4:
        colour = packed.view(np.uint8)[..., :3]
    return None if colour is None else np.asarray(colour.astype(np.float32) @ np.full(3, 1 / 3, np.float32))


def scan_of(values: Array) -> Scan:
    """From a structured array on a grid or in a list."""
    if (points := _columns(values, ["xyz"])) is None:
        raise InputError(f"its points have no fields x, y and z, only: {' '.join(values.dtype.names or ())[:200]}")
    with np.errstate(all="ignore"):
        return with_grid(Scan.of(points, _intensity(values), _columns(values, _NORMALS)))


def _step(points: Array, offset: int) -> float:
    starts = np.linspace(0, len(points) - offset - 1, 20_000).astype(int)
    with np.errstate(over="ignore"):
        steps = np.linalg.norm(points[starts + offset] - points[starts], axis=1)
    return float(np.median(steps[np.isfinite(steps)])) if np.isfinite(steps).sum() >= 100 else np.inf


def with_grid(scan: Scan) -> Scan:
    """Give a list with gaps its grid back, if at one width the point below is about as near as the next one."""
    count = len(scan.points)
    if scan.organized or scan.valid.all():
        return scan
    sides = range(max(_LEAST_GRID_SIDE, int(count**0.5 / 3)), min(count // _LEAST_GRID_SIDE, int(count**0.5 * 3)) + 1)
    steps = {width: _step(scan.points, width) for width in sides if count % width == 0}
    # In a shuffled list all widths are alike, and in a scan the wrong ones lead much further away.
    if not steps or not min(steps.values()) < min(
        4 * _step(scan.points, 1), _step(scan.points, _LEAST_GRID_SIDE // 2) / 3
    ):
        return scan
    width = min(steps, key=steps.__getitem__)
    intensity, normals = (
        None if part is None else part.reshape(-1, width, *part.shape[1:]) for part in (scan.intensity, scan.normals)
    )
    return Scan(scan.points.reshape(-1, width, 3), intensity, normals)


def gap_like(values: Array, valid: Array, default: float) -> dict[str, Any]:
    """The fields that make a gap in this file: the position, and any other that all its gaps share, such as a depth."""
    position, gaps = _named(values, "xyz"), np.flatnonzero(~valid)
    if not len(gaps):
        return {name: values.dtype[name].type(default if values.dtype[name].kind == "f" else 0) for name in position}
    sample = values[gaps[:: -(-len(gaps) // _GAPS_SAMPLED)]]
    shared = [
        name for name in values.dtype.names or () if sample[name].tobytes() == sample[name][:1].tobytes() * len(sample)
    ]
    return {name: sample[name][0] for name in position + shared * (len(gaps) >= _LEAST_GAPS)}
