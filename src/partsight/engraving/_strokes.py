"""Placed artwork as the lines to burn, in a good order. Lines are arrays of complex points on the surface's map."""

from __future__ import annotations

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork, lines_outside
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._hatch import SHORTEST_MM, hatch
from partsight.engraving._lines import Lines
from partsight.engraving._overlaps import apart_from, once
from partsight.engraving._placement import Placed, welded
from partsight.engraving._route import in_short_order

_STRAIGHT_MM = 0.001
_MOST_HATCHED = 200_000


def _lines(shape: BaseGeometry) -> list[Array]:
    parts = shapely.get_parts(shapely.get_parts(shape.simplify(_STRAIGHT_MM)))
    return [shapely.get_coordinates(part) @ [1, 1j] for part in parts if part.length > SHORTEST_MM]


def _edges(placed: Placed) -> BaseGeometry:
    """Where a pattern closes on itself, its two ends are no edges."""
    areas = placed.artwork.areas
    period = placed.period_mm
    if areas.is_empty:
        return shapely.MultiLineString()
    if not period:
        return areas.boundary
    left, bottom, _, top = placed.artwork.whole.bounds
    endless = welded([affinity.translate(areas, turn * period) for turn in (-1, 0, 1)])
    # One turn from just past the seam, so that an edge which lies on the seam is burned once.
    return shapely.line_merge(endless.boundary & shapely.box(left + 1e-3, bottom - 1, left + 1e-3 + period, top + 1))


def outlines_of(artwork: Artwork) -> Lines:
    rings = shapely.get_rings(shapely.get_parts(artwork.areas))
    corners, owners = shapely.get_coordinates(
        [*rings, *shapely.get_parts(shapely.get_parts(artwork.lines))], return_index=True
    )
    return Lines(corners @ [1, 1j], np.diff(owners, prepend=-1) != 0)


def _hatching(placed: Placed, here: complex) -> list[Array]:
    layout = placed.layout
    strokes: list[Array] = []
    if not layout.hatch_mm or placed.artwork.areas.is_empty:
        return strokes
    rings = outlines_of(Artwork(placed.artwork.areas))
    for turn_deg in (0, 90) if layout.cross_hatch else (0,):
        here = strokes[-1][-1] if strokes else here
        strokes += list(hatch(rings, layout.hatch_mm, layout.hatch_angle_deg + turn_deg, here=here, most=_MOST_HATCHED))
    return strokes


def strokes_of(placed: Placed) -> list[Array]:
    """Any hatching first, so that the edges are drawn over its ends.

    Nothing is burned twice: neither lines that run along each other, nor a line in an area that is hatched.
    """
    areas = placed.artwork.areas
    start = complex(*placed.artwork.whole.bounds[:2])
    hatching = _hatching(placed, start)
    lines = placed.artwork.lines
    if hatching:
        lines = shapely.GeometryCollection(list(lines_outside(shapely.get_parts(lines), areas)))
    edges = once(_lines(_edges(placed)) + _lines(lines), placed.period_mm)
    if not edges:
        raise InputError(Reason("artwork-too-small"))
    return apart_from(hatching, edges) + in_short_order(edges, hatching[-1][-1] if hatching else start)


def frame_of(placed: Placed) -> Array:
    left, bottom, right, top = placed.artwork.whole.bounds
    corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
    return np.array([complex(x, y) for x, y in corners])
