"""A picture to burn in shades: a gray image, or a solid as it is seen from above."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import numpy as np
import shapely

from partsight.core.arrays import Array, ragged
from partsight.core.artwork import Artwork, ArtworkFile, Shades
from partsight.core.errors import InputError, naming
from partsight.core.images import within
from partsight.core.reasons import Reason
from partsight.formats import photo
from partsight.formats.files import read_bytes
from partsight.formats.stl import decode_stl

_MAX_FILE_MB = 200
_MAX_MEGAPIXELS = 100
_KEPT_PIXELS = 8_000_000
_SOLID_PIXELS = 2_000_000
_SAMPLES_AT_ONCE = 2_000_000
_MOST_OVERDRAW = 100


def _batches(counts: Array) -> list[Array]:
    """Of indices, each with about `_SAMPLES_AT_ONCE` in all."""
    return np.split(np.arange(len(counts)), np.flatnonzero(np.diff(np.cumsum(counts) // _SAMPLES_AT_ONCE)) + 1)


def _crossings(triangles: Array, y: Array) -> tuple[Array, Array]:
    """The points where each line enters and leaves its triangle, whose corners are sorted by y."""

    def on_side(start: Array, end: Array) -> Array:
        shares = (y - start[:, 1]) / np.maximum(end[:, 1] - start[:, 1], 1e-12)
        return np.asarray(start + (end - start) * shares[:, None])

    low, middle, high = triangles.transpose(1, 0, 2)
    one = on_side(low, high)
    other = np.where((y < middle[:, 1])[:, None], on_side(low, middle), on_side(middle, high))
    is_left = one[:, :1] < other[:, :1]
    return np.where(is_left, one, other), np.where(is_left, other, one)


def _heights(triangles: Array, rows: int, columns: int) -> Array:
    """The highest z over each pixel's centre, which has whole x and y; minus infinity where there is none."""
    triangles = np.take_along_axis(triangles, triangles[..., 1].argsort(axis=1)[..., None], axis=1)
    first, end = np.ceil(triangles[:, ::2, 1]).clip(0, rows).astype(int).T
    heights = np.full(rows * columns, -np.inf)
    drawn = (end - first).sum()
    for batch in _batches(end - first):
        triangle, nth = ragged((end - first)[batch])
        row = first[batch][triangle] + nth
        left, right = _crossings(triangles[batch][triangle], row)
        start, stop = (np.ceil(side[:, 0]).clip(0, columns).astype(int) for side in (left, right))
        slopes = (right[:, 2] - left[:, 2]) / np.maximum(right[:, 0] - left[:, 0], 1e-12)
        drawn += (stop - start).sum()
        if drawn > _MOST_OVERDRAW * heights.size:
            raise InputError(Reason("solid-too-layered", most=_MOST_OVERDRAW))
        for spans in _batches(stop - start):
            span, along = ragged((stop - start)[spans])
            span = spans[span]
            column = start[span] + along
            np.maximum.at(
                heights, row[span] * columns + column, left[span, 2] + slopes[span] * (column - left[span, 0])
            )
    return heights.reshape(rows, columns)


def _from_solid(triangles: Array) -> ArtworkFile:
    """Its highest point is the surface. Around it the metal is cut to its floor, so that it stands in a pocket."""
    low = triangles.min(axis=(0, 1))
    size = triangles.max(axis=(0, 1)) - low
    if not np.isfinite(size).all() or not size.all() or size[:2].max() > 1000 * size[:2].min():
        raise InputError(Reason("solid-without-relief"))
    columns, rows = np.ceil(size[:2] * (_SOLID_PIXELS / size[:2].prod()) ** 0.5).astype(int).tolist()
    heights = _heights((triangles - low) * (columns / size[0], rows / size[1], 1) - (0.5, 0.5, 0), rows, columns)[::-1]
    is_solid = np.isfinite(heights)
    floor = heights.min() if is_solid.all() else 0
    depth_mm = float(heights.max() - floor)
    if depth_mm < 1e-6 * size[2] or not is_solid.any():
        raise InputError(Reason("solid-without-relief"))
    darkness = np.where(is_solid, (heights.max() - heights) / depth_mm, 1).astype(np.float32)
    return ArtworkFile(Artwork(shapely.box(0, 0, *size[:2])), True, [], Shades("relief", darkness), depth_mm)


def _from_picture(content: bytes, kind: Literal["relief", "dots"], *, invert: bool) -> ArtworkFile:
    """What is transparent stays bare."""
    shades = photo.decode_shades(content, max_megapixels=_MAX_MEGAPIXELS)
    rows, columns = shades.shape
    darkness = np.nan_to_num(shades if invert else 1 - shades)
    darkness = within(darkness, int(max(rows, columns) * (_KEPT_PIXELS / shades.size) ** 0.5))
    return ArtworkFile(Artwork(shapely.box(0, 0, columns, rows)), False, [], Shades(kind, darkness))


def read_shades(path: Path, kind: Literal["relief", "dots"], *, invert: bool) -> ArtworkFile:
    with naming(path):
        suffix = path.suffix.lower()
        if suffix not in photo.SUFFIXES and (suffix, kind) != (".stl", "relief"):
            raise InputError(Reason("relief-format-unknown") if kind == "relief" else Reason("dither-needs-picture"))
        content = read_bytes(path, limit_mb=_MAX_FILE_MB)
        if suffix != ".stl":
            return _from_picture(content, kind, invert=invert)
        file = _from_solid(decode_stl(content))
        if invert and file.picture:
            np.subtract(1, file.picture.darkness, out=file.picture.darkness)
        return file
