"""Frames that a fixed camera took while the spindle turned, as one picture on a wall's map.

The camera looks down Z at Y0, as the beam does, and is taken to be far away or telecentric.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._blank import Blank

_MAX_MEGAPIXELS = 150
_SIDES_PX = (8, 32_000)
_STEEPEST = np.radians(50)  # a wall that slants more than this from the camera is not used
_STEEPEST_DOME = np.radians(75)  # no other frame shows its edges better
_SIGHT_LINES = 64
_ROUNDS = 4
_LEAST_MATCH = 0.35
_LEAST_OVERLAP_PX = 12
_LIGHT_BINS = 32
_FRAMES_FOR_LIGHT = 6


@dataclass(frozen=True)
class Rig:
    px_per_mm: float
    tilt_deg: float
    centre_px: tuple[float, float]  # of the wall's middle at Y0
    outwards: complex  # the direction of +X in a frame, with y up
    has_exact_steps: bool = False  # a controller set the angles, so that matching corrects no trend in them


@dataclass(frozen=True)
class Stitched:
    picture: Array  # RGBA uint8 over the whole map, clear where no frame shows the wall
    angles_deg: Array
    unmatched: list[int]  # frames that could not be registered with the next
    closes: bool
    residual_px: float | None


@dataclass(frozen=True, eq=False)
class _Strip:
    """One frame on the map. `first` may be past either end of the map, which wraps."""

    first: int
    pixels: Array  # (rows, columns, channels) float32
    weights: Array  # (rows, columns)
    across_mm: Array  # (columns,) the machine's Y
    px_per_radian: Array  # (columns,) how far the picture slides if the frame's angle is taken to be greater


class _Projector:
    def __init__(self, blank: Blank, number: int, rig: Rig) -> None:
        wall = blank.wall(number)
        section = blank.section(number)
        self.columns = round(wall.length * rig.px_per_mm)
        self.rows = round(section.width_mm * rig.px_per_mm)
        least, most = _SIDES_PX
        is_too_large = self.columns * self.rows >= _MAX_MEGAPIXELS * 1e6 or max(self.columns, self.rows) >= most
        if self.rows < least or is_too_large:
            size_px = [self.columns, self.rows]
            raise InputError(
                Reason("wall-picture-size", size_px=size_px, least=least, most=most, megapixels=_MAX_MEGAPIXELS)
            )
        self._blank = blank
        self.rig = rig
        u = ((np.arange(self.columns) + 0.5) / self.columns - 0.5) * wall.length
        self._points = wall.points(u)
        self._normals = wall.normals(u)
        v = (1 - (np.arange(self.rows)[:, None] + 0.5) / self.rows) * section.width_mm
        self._heights = section.heights(v)
        self._drops = section.drops(v)
        self._is_facing = (
            np.abs(section.slants(v) - np.radians(rig.tilt_deg)) < _STEEPEST_DOME if section.crown_mm else True
        )

    def _columns_seen(self, turn: complex, shape: tuple[int, ...]) -> Array:
        """The one stretch of wall that faces the camera around Y0."""
        spots = (self._points - self._blank.axis) * turn
        reach_mm = max(shape[:2]) / self.rig.px_per_mm
        faces = ((self._normals * turn).imag > np.cos(_STEEPEST)) & (np.abs(spots.real) < reach_mm)
        if not faces.any():
            return np.zeros(0, int)
        middle = np.where(faces, np.abs(spots.real) - 1e-3 * spots.imag, np.inf).argmin()
        around = np.roll(faces, -middle)
        return np.arange(middle - around[::-1].argmin(), middle + around.argmin())

    def strip(self, frame: Array, angle: float, shift_mm: float) -> _Strip | None:
        turn = np.exp(1j * angle)
        tilt = np.radians(self.rig.tilt_deg)
        rig = self.rig
        columns = self._columns_seen(turn, frame.shape)
        if len(columns) < 2:
            return None
        points = self._points.take(columns, mode="wrap")
        normals = self._normals.take(columns, mode="wrap")
        spots = (points - self._blank.axis) * turn
        facing = (normals * turn).imag
        on_dome = spots - self._drops * (normals * turn)
        sunk = on_dome.imag - spots.imag[np.abs(spots.real).argmin()]
        along = (self._heights - self._blank.height_mm / 2) * np.cos(tilt) - sunk * np.sin(tilt) + shift_mm
        seen = ((along + 1j * on_dome.real) * rig.outwards * rig.px_per_mm).conjugate() + complex(*rig.centre_px)
        x, y = (part.astype(np.float32) - 0.5 for part in (seen.real, seen.imag))
        some = np.linspace(0, len(columns) - 1, _SIGHT_LINES).astype(int)
        runs = self._blank.free_run_mm(points[some], normals[some], np.full(len(some), 1j / turn)).clip(max=1e9)
        runs = np.interp(np.arange(len(columns)), some, runs)
        above_rim_px = (runs * np.tan(tilt) - self._blank.height_mm + self._heights) * rig.px_per_mm - 2
        unhidden = np.where(runs > 1e8, 1e9, above_rim_px)
        inside = np.minimum.reduce([x, y, frame.shape[1] - 1 - x, frame.shape[0] - 1 - y, unhidden])
        weights = (
            (inside / 12).clip(0, 1) * self._is_facing * ((facing - np.cos(_STEEPEST)) / (1 - np.cos(_STEEPEST))) ** 2
        )
        used = np.flatnonzero(weights.any(axis=0))
        if len(used) < 2:
            return None
        kept = np.s_[..., used[0] : used[-1] + 1]
        pixels = cv2.remap(frame, x[kept], y[kept], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
        sliding = -spots.imag / facing * rig.px_per_mm
        first = int(columns[used[0]])
        return _Strip(first, np.atleast_3d(pixels), weights[kept].astype(np.float32), spots.real[kept], sliding[kept])


def _detail(strip: _Strip) -> Array:
    """Without the light, which stays with the camera, and without lines that run all the way round."""
    known = (strip.weights > 0).astype(np.float32)
    gray = strip.pixels.mean(axis=2)
    detail = cv2.GaussianBlur(gray, (0, 0), 1) - cv2.blur(gray * known, (21, 21)) / (cv2.blur(known, (21, 21)) + 1e-6)
    for axis in (0, 1):
        detail -= (detail * known).sum(axis, keepdims=True) / (known.sum(axis, keepdims=True) + 1e-6)
    return np.asarray(detail * known)


def _peak(scores: Array) -> float:
    """Between three samples."""
    return float(0.5 * (scores[0] - scores[2]) / min(scores[0] - 2 * scores[1] + scores[2], -1e-9))


class _Match(NamedTuple):
    """How far away the second of two strips shows the same spot, and each one's `px_per_radian` there."""

    right_px: float
    down_px: float
    px_per_radian: tuple[float, float]


def _match(one: _Strip, other: _Strip, columns: int, reach: int) -> _Match | None:
    ahead = (other.first - one.first + columns // 2) % columns - columns // 2
    start = max(0, ahead)
    end = min(len(one.across_mm), ahead + len(other.across_mm))
    reach = min(reach, (end - start) // 4)
    rows = len(one.pixels)
    if end - start < _LEAST_OVERLAP_PX + 2 * reach or reach < 2:
        return None
    rise = max(2, min(reach, rows // 8))
    patch = _detail(one)[rise:-rise, start + reach : end - reach]
    scores = cv2.matchTemplate(_detail(other)[:, start - ahead : end - ahead], patch, cv2.TM_CCOEFF_NORMED)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    if scores.max() < _LEAST_MATCH or not (0 < row < 2 * rise and 0 < column < 2 * reach):
        return None
    # A knurl matches itself a pitch further on, so of like peaks the one nearest to the given angle is taken.
    inner = scores[row, 1:-1]
    is_peak = (inner >= np.maximum(scores[row, :-2], scores[row, 2:])) & (inner > 0.85 * scores.max())
    peaks = np.flatnonzero(is_peak) + 1
    column = peaks[np.abs(peaks - reach).argmin()]
    middle = (start + end) // 2
    right = column - reach + _peak(scores[row, column - 1 : column + 2])
    down = row - rise + _peak(scores[row - 1 : row + 2, column])
    px_per_radian = one.px_per_radian[middle], other.px_per_radian[middle - ahead]
    return _Match(float(right), float(np.clip(down, -rise, rise)), px_per_radian)


def _closing_pair(angles: Array) -> list[tuple[int, int]]:
    """The last frame, and the one that it meets after a whole turn."""
    step = np.abs(np.diff(angles)).mean()
    short = np.abs(np.abs(angles - angles[-1]) - 2 * np.pi)
    return [(len(angles) - 1, int(short.argmin()))] if len(angles) > 2 and short.min() < 1.5 * step else []


def _light(strips: Iterable[_Strip]) -> tuple[Array, Array]:
    """Values of Y, and the light there as a share of the mean: what all frames have in common at that Y."""
    columns = [
        (strip.across_mm, strip.weights.sum(0), (strip.pixels.mean(axis=2) * strip.weights).sum(0)) for strip in strips
    ]
    if len(columns) < _FRAMES_FOR_LIGHT:
        return np.zeros(1), np.ones(1)
    across, weights, sums = np.hstack(columns)
    totals, edges = np.histogram(across, _LIGHT_BINS, weights=weights)
    is_seen = totals > 0
    means = np.histogram(across, edges, weights=sums)[0][is_seen] / totals[is_seen] + 1e-6
    shares = means / np.average(means, weights=totals[is_seen])
    return ((edges[:-1] + edges[1:]) / 2)[is_seen], shares.clip(0.2, 5)


def _blended(strips: Iterable[_Strip], lighting: tuple[Array, Array], projector: _Projector, step_px: float) -> Array:
    total = np.zeros((projector.rows, projector.columns, 3), np.float32)
    weight = np.zeros(total.shape[:2], np.float32)
    for strip in strips:
        light = np.interp(strip.across_mm, *lighting)
        # Each place comes from the two or three frames that saw it most squarely, so that little is blurred.
        weights = strip.weights * (np.exp(-((strip.across_mm * projector.rig.px_per_mm / step_px) ** 2) * 2) + 1e-4)
        columns = (strip.first + np.arange(len(light))) % projector.columns
        total[:, columns] += strip.pixels * (weights / light)[..., None]
        weight[:, columns] += weights
    total /= np.maximum(weight, 1e-20)[..., None]
    return np.dstack([cv2.convertScaleAbs(total), (weight > 0) * np.uint8(255)])


def _corrections(matches: dict[tuple[int, int], _Match | None], count: int) -> tuple[Array, Array]:
    """For each frame, the radians and the pixels of height by which it is off, by least squares."""
    slides = np.zeros((len(matches), count))
    rises = np.zeros((len(matches), count))
    for row, (pair, match) in enumerate(matches.items()):  # a pair that did not match keeps its step
        slides[row, pair] = np.multiply(match.px_per_radian, (-1, 1)) if match else (-0.1, 0.1)
        rises[row, pair] = (-1, 1) if match else (-0.01, 0.01)
    right, down = np.array([(match.right_px, match.down_px) if match else (0, 0) for match in matches.values()]).T
    steady = np.full(count, np.abs(slides).max() / count)  # turning all frames together changes next to nothing
    return np.linalg.lstsq(np.vstack([slides, steady]), np.append(right, 0))[0], np.linalg.lstsq(rises, down, 1e-7)[0]


def stitch(frames: Sequence[Array], angles_deg: Array, blank: Blank, wall: int, rig: Rig) -> Stitched:
    """Register uint8 frames of one size with their neighbours, starting from their given angles, and blend them."""
    projector = _Projector(blank, wall, rig)
    count = len(frames)
    angles = np.radians(angles_deg)
    shifts = np.zeros(count)
    step_px = abs(angles[1] - angles[0]) / (2 * np.pi) * projector.columns

    def strip_of(index: int) -> _Strip:
        if strip := projector.strip(frames[index], angles[index], shifts[index]):
            return strip
        raise InputError(Reason("frame-misses-wall", number=index + 1))

    reach = max(4, int(step_px / 3))
    for number in range(_ROUNDS):
        pairs = list(pairwise(range(count)))
        if number:
            pairs += _closing_pair(angles)
        matches = {pair: _match(strip_of(pair[0]), strip_of(pair[1]), projector.columns, reach) for pair in pairs}
        turns, rises_px = _corrections(matches, count)
        angles -= turns
        shifts -= rises_px * np.cos(np.radians(rig.tilt_deg)) / rig.px_per_mm
        # Matching fixes only differences. The first frame's angle is taken from the trend of all.
        angles -= np.polyfit(np.arange(count), angles - np.radians(angles_deg), 1)[1]
    found_deg = np.degrees(angles)
    if rig.has_exact_steps:
        angles -= np.polyfit(np.arange(count), angles - np.radians(angles_deg), 1)[0] * np.arange(count)
    picture = _blended(map(strip_of, range(count)), _light(map(strip_of, range(count))), projector, max(step_px, 4))
    squares = [match.right_px**2 + match.down_px**2 for match in matches.values() if match]
    residual = float(np.sqrt(np.mean(squares))) if squares else None
    unmatched = [first for (first, _), match in matches.items() if not match]
    closes = len(pairs) == count and matches[pairs[-1]] is not None
    return Stitched(picture, found_deg, unmatched, closes, residual)
