"""Artwork on a part's traced face, clear of its edges and holes."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork
from partsight.core.drawing import Circle
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._band import on_band
from partsight.engraving._blank import SAGITTA_MM, Blank
from partsight.engraving._placement import USUAL_SHARE, WELD_MM, Placed, Placement, chained, welded

_SEARCH_PX = 500
_SEARCH_ROUNDS = 9
_CURVE_MM = 0.05  # straight lines are cut this short before they are bent


def round_band(blank: Blank) -> tuple[complex, float, float]:
    """The centre, and the inner and outer radius, of the band that curved artwork follows."""
    outer = blank.part.outer
    if not isinstance(outer, Circle):
        raise InputError(Reason("curved-needs-round-part"))
    centre = complex(outer.x, outer.y)
    holes = [
        (abs(complex(hole.x, hole.y) - centre), hole.radius + blank.section(number).crown_mm)
        for number, hole in enumerate(blank.part.holes, 1)
        if isinstance(hole, Circle)
    ]
    inner = max((offset + radius for offset, radius in holes if offset < radius), default=outer.radius / 2)
    return centre, inner, outer.radius - blank.section(0).crown_mm


def _curved(art: Artwork, placement: Placement, blank: Blank) -> Placed:
    """Bent along a ring's face, with its top outwards. Lengths are true on the middle circle."""
    centre, inner, outer = round_band(blank)
    radius = (outer + inner) / 2
    flat = on_band(art, placement, 2 * np.pi * radius, inner + 2 * SAGITTA_MM, outer - 2 * SAGITTA_MM)
    fine = Artwork(*(shapely.segmentize(shape, _CURVE_MM) for shape in (flat.artwork.areas, flat.artwork.lines)))

    def bend(points: Array) -> Array:
        return np.asarray(centre + 1j * points.imag * np.exp(-1j * points.real / radius))

    bent = fine.mapped(bend)
    artwork = Artwork(welded([shapely.make_valid(bent.areas)]), bent.lines)
    return replace(flat, artwork=artwork, period_mm=None, moves=[chained(move, bend) for move in flat.moves])


class _Room:
    """Where on the face a rectangle fits."""

    def __init__(self, free: BaseGeometry, middle: complex) -> None:
        self._free = free
        self._middle = middle
        self._corner = np.array(free.bounds[:2])
        self._scale = _SEARCH_PX / (np.array(free.bounds[2:]) - self._corner).max()
        self._blocked: Array = np.ones((_SEARCH_PX + 1, _SEARCH_PX + 1), np.uint8)
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(free))]
        outlines = [((ring - self._corner) * self._scale).round().astype(np.int32) for ring in rings]
        cv2.polylines(cv2.fillPoly(self._blocked, outlines, [0]), outlines, True, [1], 2)

    def place(self, size: Array, at: complex | None) -> complex | None:
        """The given place if it fits there, or else the one nearest to the middle."""
        wanted = self._middle if at is None else at
        middle = np.array([wanted.real, wanted.imag])
        if self._free.contains(shapely.box(*(middle - size / 2), *(middle + size / 2))):
            return wanted
        if at is not None or (size * self._scale > _SEARCH_PX).any():
            return None
        sides = ((size * self._scale / 2).astype(int) * 2 + 1).tolist()
        covered = cv2.boxFilter(
            self._blocked - np.float32(1), -1, sides, normalize=False, borderType=cv2.BORDER_CONSTANT
        )
        places = (np.argwhere(covered < 0.5 - np.prod(sides))[:, ::-1] / self._scale + self._corner) @ [1, 1j]
        return complex(places[np.abs(places - wanted).argmin()]) if len(places) else None

    def largest(self, size: Array, at: complex | None) -> float:
        fits = 0.0
        too_large = _SEARCH_PX / self._scale / size.max()
        for _ in range(_SEARCH_ROUNDS):
            scale = (fits + too_large) / 2
            if self.place(size * scale, at) is None:
                too_large = scale
            else:
                fits = scale
        return fits


def _flat(art: Artwork, placement: Placement, blank: Blank, free: BaseGeometry) -> Placed:
    layout = placement.layout
    size = np.maximum(art.size, 1e-9)
    if layout.repeat != 1:
        raise InputError(Reason("copies-need-a-band"))
    room = _Room(free, blank.axis)
    is_by_hand = layout.x_mm is not None or layout.y_mm is not None
    at = blank.axis + complex(layout.x_mm or 0, layout.y_mm or 0) if is_by_hand else None
    scale = placement.stated_scale() or room.largest(size, at) * (1 if layout.fit else USUAL_SHARE**0.5)
    if not scale:
        raise InputError(Reason("no-metal-there"))
    # Artwork may fit around a hole where its rectangle does not.
    middle = blank.axis if at is None else at
    if at is None and not free.covers(art.scaled(scale).shifted(middle).whole):
        found = room.place(size * scale, None)
        middle = middle if found is None else found
    moves = [lambda points: points * scale + middle]
    return Placed(layout, art.mapped(moves[0]), 1, (float(size[0] * scale), float(size[1] * scale)), moves=moves)


def on_face(art: Artwork, placement: Placement, blank: Blank) -> Placed:
    """`art` is centred on the origin."""
    margin_mm = placement.layout.margin_mm
    free = blank.flat_face.buffer(WELD_MM - margin_mm)
    if free.is_empty:
        raise InputError(Reason("margins-cover-face", margin_mm=margin_mm))
    placed = _curved(art, placement, blank) if placement.layout.curved else _flat(art, placement, blank, free)
    if not all(shape.is_empty or free.covers(shape) for shape in (placed.artwork.areas, placed.artwork.lines)):
        width_mm, height_mm = placed.size_mm
        raise InputError(Reason("artwork-over-edge", width_mm=width_mm, height_mm=height_mm, margin_mm=margin_mm))
    return placed
