"""Artwork on a closed band: a wall, or the middle of a ring's face."""

from __future__ import annotations

from functools import partial

import numpy as np
import shapely

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._marks import WallView, check_clear, free_place
from partsight.engraving._placement import USUAL_SHARE, WELD_MM, Move, Placed, Placement, chained, welded

_MOST_COPIES = 2000
_MOST_POINTS = 3_000_000
_MOST_STRETCH = 1.12


def _joined(copies: list[Artwork]) -> Artwork:
    """Copies that touch become one area, so that no line is burned between them."""
    areas = welded([copy.areas for copy in copies]) if len(copies) > 1 else copies[0].areas
    return Artwork(areas, shapely.MultiLineString(list(shapely.get_parts([copy.lines for copy in copies]))))


def _going_round(width: float, gap: float, length: float) -> tuple[int, float]:
    """How many copies close the band, and by how much each is stretched. Any gap takes up the slack."""
    fitting = min(length / (width + gap), _MOST_COPIES + 1)
    if gap:
        return max(1, int(fitting)), 1.0
    count = max(1, round(fitting))
    stretch = fitting / count
    if count <= _MOST_COPIES and not 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
        closing_mm = length / int(fitting + 1)
        raise InputError(Reason("copies-do-not-close", width_mm=width, stretch=stretch - 1, closing_mm=closing_mm))
    return count, stretch


def _sized(art: Artwork, placement: Placement, length: float, room: float) -> tuple[Move, int, Array]:
    """What gives a copy its size, how many there are, and that size."""
    layout = placement.layout
    size = np.maximum(art.size, 1e-12)
    stretch = 1.0
    count = 1 if layout.repeat == "around" else layout.repeat
    widest = length / count * (1 if count > 1 and layout.fit else 0.95)
    scale = placement.stated_scale() or min(widest / size[0], room * (1 if layout.fit else USUAL_SHARE) / size[1])
    if layout.repeat == "around":
        usual_gap = scale * size[1] if placement.is_text else 0
        gap = usual_gap if layout.gap_mm is None else layout.gap_mm
        if not placement.stated_scale() and not gap:
            scale = length / np.ceil(length / (scale * size[0])) / size[0]
        count, stretch = _going_round(scale * size[0], gap, length)
    if count > _MOST_COPIES or count * shapely.get_num_coordinates(art.whole) > _MOST_POINTS:
        raise InputError(Reason("too-many-copies", most_copies=_MOST_COPIES, most_points=_MOST_POINTS))
    size = size * scale * (stretch, 1)
    if size[0] * count > length + WELD_MM:
        if count > 1:
            raise InputError(Reason("copies-too-wide", width_mm=size[0], count=count, length_mm=length))
        raise InputError(Reason("artwork-too-wide", width_mm=size[0], length_mm=length))
    return lambda points: (points.real * stretch + 1j * points.imag) * scale, count, size


def on_band(
    art: Artwork, placement: Placement, length: float, bottom: float, top: float, view: WallView | None = None
) -> Placed:
    """`art` is centred on the origin."""
    layout = placement.layout
    offset = placement.layout.y_mm or 0
    margins = Reason("word-margins", margin_mm=layout.margin_mm)
    if offset:
        margins = Reason("word-margins-and-offset", margin_mm=layout.margin_mm, offset_mm=abs(offset))
    room = top - bottom - 2 * (layout.margin_mm + abs(offset))
    if room < 10 * WELD_MM:
        raise InputError(Reason("no-room-on-band", margins=margins, band_mm=top - bottom))
    if abs(layout.x_mm or 0) > length:
        raise InputError(Reason("offset-past-circumference", x_mm=layout.x_mm, length_mm=length))
    sizing, count, size = _sized(art, placement, length, room)
    if size[1] > room + WELD_MM:
        raise InputError(Reason("artwork-too-high", height_mm=size[1], margins=margins, room_mm=room))
    middles = (np.arange(count) - (count - 1) // 2) * length / count + 1j * ((bottom + top) / 2 + offset)
    half = complex(*size) / 2
    boxes = [((at - half).real, (at - half).imag, (at + half).real, (at + half).imag) for at in middles]
    x_mm = free_place(view, layout, boxes, length)
    moves = [chained(sizing, partial(np.add, at + (x_mm + length / 2) % length - length / 2)) for at in middles]
    copies = _joined([art.mapped(move) for move in moves])
    if view and not layout.overlap:
        check_clear(view, copies, length)
    layout = layout.model_copy(update={"x_mm": x_mm, "mark": None, "mark_deg": None})
    period_mm = length if size[0] * count > length - WELD_MM else None
    return Placed(layout, copies, count, (float(size[0]), float(size[1])), period_mm, moves)
