"""What stands out on a wall's picture, such as a stone or a hallmark, and where artwork stays clear of it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from scipy import ndimage
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork
from partsight.core.errors import InputError
from partsight.core.images import resized
from partsight.core.reasons import Reason
from partsight.core.settings import Layout

Box = tuple[float, float, float, float]  # left, bottom, right and top on a wall's map, in mm
MOST_MARKS = 500
_PX_PER_MM = 25
_LIGHT_MM = 12.0  # light changes more slowly than this around the wall, and a mark is under half as long
_SPREADS = 6.0
_LEAST_CONTRAST = 0.06  # of the wall's brightness
_RIM_MM = 0.15  # the rim shows every wobble of the part
_LEAST_AREA_MM2 = 0.02
_LETTER_GAP_MM = 0.7
_CLEARANCE_MM = 0.5
_SEARCH_STEP_MM = 0.02


@dataclass(frozen=True)
class WallView:
    """What a camera showed of a wall."""

    marks: list[Box]  # the largest first; one may reach past the right end of the map, which wraps
    unseen: BaseGeometry


def _running_median(planes: Array, length_px: int) -> Array:
    """Around the wall, from a few dozen columns."""
    rows, columns = planes.shape[:2]
    step = max(1, length_px // 31)
    coarse = resized(planes, (rows, max(1, columns // step)))
    medians = ndimage.median_filter(coarse, (1, min(31, coarse.shape[1]), 1), mode="wrap")
    return resized(medians, (rows, columns)).reshape(planes.shape)


def _standing_out(picture: Array, is_seen: Array) -> Array:
    """Each row is compared with itself, so a groove or a band of shade that runs all round is no mark."""
    rows = (row[seen] if seen.any() else row for row, seen in zip(picture, is_seen, strict=True))
    usual = np.array([np.median(row, axis=0) for row in rows])[:, None]
    filled = np.where(is_seen[..., None], picture, usual).astype(np.float32)
    contrast = (filled - _running_median(filled, round(_LIGHT_MM * _PX_PER_MM))) / (usual + 20)
    strength = np.abs(cv2.GaussianBlur(contrast.astype(np.float32), (0, 0), 1)).max(axis=2)
    spread = 1.48 * np.median(strength[is_seen])
    found = strength > max(_LEAST_CONTRAST, _SPREADS * spread)
    rim_px = round(_RIM_MM * _PX_PER_MM)
    return np.asarray(
        found & ndimage.binary_erosion(np.pad(is_seen, ((1, 1), (0, 0))), iterations=rim_px, border_value=1)[1:-1]
    )


def _boxes(found: Array) -> list[Box]:
    """In pixels with y down. Letters that are close together make one box, also across the map's ends."""
    labels, _ = ndimage.label(found, np.ones((3, 3)))
    found = found & (np.bincount(labels.ravel())[labels] >= _LEAST_AREA_MM2 * _PX_PER_MM**2)
    gap_px = round(_LETTER_GAP_MM * _PX_PER_MM) | 1
    seam = int(ndimage.uniform_filter1d(found.sum(axis=0).astype(float), gap_px, mode="wrap").argmin())
    found = np.roll(found, -seam, axis=1)
    groups, _ = ndimage.label(ndimage.maximum_filter(found, gap_px))
    boxes = []
    for rows, columns in ndimage.find_objects(groups * found):
        left = (columns.start + seam) % found.shape[1]
        boxes.append((left, rows.start, left + columns.stop - columns.start, rows.stop))
    return sorted(boxes, key=lambda box: -(box[2] - box[0]) * (box[3] - box[1]))[:MOST_MARKS]


def view_of(picture: Array, length_mm: float, width_mm: float) -> WallView:
    """From RGBA uint8 over a wall's whole map, which is clear where the wall was not seen."""
    rows, columns = (max(4, round(side * _PX_PER_MM)) for side in (width_mm, length_mm))
    small = resized(picture, (rows, columns))
    is_seen = small[..., 3] > 250

    def on_map(box: Box) -> Box:
        left, top, right, bottom = box
        x = (np.array([left, right]) / columns - 0.5) * length_mm
        y = (1 - np.array([bottom, top]) / rows) * width_mm
        return round(float(x[0]), 3), round(float(y[0]), 3), round(float(x[1]), 3), round(float(y[1]), 3)

    marks = _boxes(_standing_out(small[..., :3], is_seen)) if is_seen.any() else []
    row, column = np.nonzero(np.diff(~is_seen, axis=1, prepend=False, append=False))
    runs = zip(column[::2], row[::2], column[1::2], row[::2] + 1, strict=True)
    unseen = shapely.union_all([shapely.MultiPolygon(), *(shapely.box(*on_map(run)) for run in runs)])
    return WallView(list(map(on_map, marks)), unseen.simplify(1 / _PX_PER_MM))


def _wrapped(x: Array | float, length: float) -> Array:
    return np.asarray((x + length / 2) % length - length / 2)


def _room(view: WallView, copies: list[Box], x: Array, length: float) -> Array:
    """For each shift along the wall, how far the copies' rectangles keep from any mark or unseen stretch."""
    _, bottom, _, top = copies[0]
    band = shapely.box(-length, bottom, length, top + 1e-9)
    unseen = [part.bounds for part in shapely.get_parts(view.unseen & band) if not part.is_empty]
    marks = [box for box in view.marks if box[1] - _CLEARANCE_MM < top and box[3] + _CLEARANCE_MM > bottom]
    room = np.full(len(x), np.inf)
    for left, _, right, _ in (*marks, *unseen):
        for start, _, end, _ in copies:
            apart = np.abs(_wrapped(x + (start + end - left - right) / 2, length))
            room = np.minimum(room, apart - (end - start + right - left) / 2)
    return room


def free_place(view: WallView | None, layout: Layout, copies: list[Box], length: float) -> float:
    """How far along the wall to shift copies that are laid out at 0: by a mark, or amid the widest free stretch."""
    if layout.mark_deg is not None and not layout.mark:
        raise InputError(Reason("angle-needs-mark"))
    if layout.mark and layout.x_mm is not None:
        raise InputError(Reason("mark-and-place-exclude"))
    if layout.mark and layout.mark > len(view.marks if view else ()):
        raise InputError(Reason("no-such-mark", count=len(view.marks)) if view else Reason("mark-needs-picture"))
    if not view or layout.x_mm is not None or (layout.overlap and not layout.mark):
        return layout.x_mm or 0
    start = sum(view.marks[layout.mark - 1][::2]) / 2 if layout.mark else 0
    if layout.mark_deg is not None:
        return float(_wrapped(start + layout.mark_deg / 360 * length, length))
    x = start + np.arange(0, length, _SEARCH_STEP_MM)
    room = _room(view, copies, x, length)
    if room.max() < _CLEARANCE_MM:
        raise InputError(
            Reason("no-free-stretch", width_mm=copies[0][2] - copies[0][0], copies=len(copies), count=len(view.marks))
        )
    if not layout.mark:
        return float(_wrapped(x[room.argmax()], length))
    left, _, right, _ = view.marks[layout.mark - 1]
    apart = np.abs(_wrapped(x - start, length)) - (right - left + copies[0][2] - copies[0][0]) / 2
    is_free = (room >= min(2 * _CLEARANCE_MM, room.max())) & (apart >= _CLEARANCE_MM)
    leftwards = _wrapped(x - start, length) < 0  # the right is preferred, as one reads on from the mark
    return float(_wrapped(x[np.where(is_free, apart + leftwards * _CLEARANCE_MM, np.inf).argmin()], length))


def is_partly_unseen(view: WallView, artwork: Artwork, length: float) -> bool:
    return any(view.unseen.intersects(artwork.shifted(turn * length).whole.envelope) for turn in (-1, 0, 1))


def check_clear(view: WallView, artwork: Artwork, length: float) -> None:
    """A beam cracks a stone and spoils a hallmark."""
    for number, box in enumerate(view.marks, 1):
        turns = shapely.box(*np.add(box, np.outer([-2, -1, 0, 1], [length, 0, length, 0])).T)
        if shapely.intersects([[artwork.areas], [artwork.lines]], turns).any():
            raise InputError(Reason("artwork-on-mark", number=number))
