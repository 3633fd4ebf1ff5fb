"""Placements as an editor handles them: where each lies on the UV sheet, and what dropping it elsewhere means."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import shapely

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork, Shades
from partsight.core.settings import Layout
from partsight.engraving._blank import SAGITTA_MM, Blank
from partsight.engraving._face import round_band
from partsight.engraving._pictures import sampled
from partsight.engraving._place import place
from partsight.engraving._placement import Placed, Placement

_DIGITS = 3
_SHADED_PIXELS = 150_000
_SHARES = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)


@dataclass(frozen=True)
class OnSheet:
    placed: Placed
    artwork: Artwork  # on the sheet, wrapped around its wall's seam
    middle: complex  # of the first copy, on the sheet
    fixed: Layout  # the same result with nothing left to be fitted or searched for
    facing: complex  # the direction in the drawing from which it is seen
    origin: complex  # of its map on the sheet
    way_round_mm: float  # 0 on the face


def _sized(placement: Placement, placed: Placed) -> dict[str, object]:
    turn = np.exp(1j * np.radians(placement.layout.angle_deg))
    turned = placement.artwork.scaled(turn).size
    width, height = placement.artwork.size
    side = int(turned[1] > 1e-9 * turned[0])  # the width may have been stretched to close the seam
    scale = placed.size_mm[side] / turned[side]
    name = "width_mm"
    size = width
    if height:
        name = "size_mm"
        size = 1 if placement.is_text else height
    size_mm = np.floor(size * scale * 10**_DIGITS + 1e-6) / 10**_DIGITS
    return {"size_mm": None, "width_mm": None, "fit": False} | {name: size_mm}


def _wrapped(artwork: Artwork, length: float, height: float) -> Artwork:
    window = shapely.box(-length / 2, -1, length / 2, height + 1)
    turns = [artwork.shifted(n * length) for n in (-1, 0, 1)]
    return Artwork(*(shapely.union_all([getattr(one, name) & window for one in turns]) for name in ("areas", "lines")))


def on_sheet(placement: Placement, blank: Blank) -> OnSheet:
    placed = place(placement, blank)
    layout = placed.layout
    maps = blank.sheet.maps(blank.part)
    offset = complex(layout.x_mm or 0, layout.y_mm or 0)
    facing = -1j
    way_round_mm = 0.0
    if layout.surface != "face":
        wall = blank.wall(layout.wall)
        origin = maps.wall_origins[layout.wall]
        way_round_mm = wall.length
        width_mm = blank.section(layout.wall).width_mm
        artwork = _wrapped(placed.artwork, wall.length, width_mm)
        along = (offset.real + wall.length / 2) % wall.length - wall.length / 2
        middle = complex(along, width_mm / 2 + offset.imag)
        facing = complex(wall.normals(np.array([along]))[0])
    elif layout.curved:
        centre, inner, outer = round_band(blank)
        origin = maps.face_origin
        artwork = placed.artwork
        radius = (inner + outer) / 2
        middle = centre + 1j * (radius + offset.imag) * np.exp(-1j * offset.real / radius)
    else:
        origin = maps.face_origin
        artwork = placed.artwork
        middle = artwork.middle
        offset = middle - blank.axis
    where = {"x_mm": round(offset.real, _DIGITS), "y_mm": round(offset.imag, _DIGITS)}
    fixed = layout.model_copy(update=_sized(placement, placed) | where)
    return OnSheet(placed, artwork.shifted(origin), middle + origin, fixed, facing, origin, way_round_mm)


def shaded(mark: OnSheet, picture: Shades) -> Array:
    """RGBA uint8 to lay on the metal, over the artwork's bounds on the sheet. A relief is lit from the top left."""
    left, bottom, right, top = mark.artwork.whole.bounds
    pitch_mm = ((right - left) * (top - bottom) / _SHADED_PIXELS) ** 0.5
    shape = np.ceil(np.array([top - bottom, right - left]) / pitch_mm).astype(int)
    places, shares = sampled(mark.placed, picture.darkness, 0.7 * pitch_mm)
    if length := mark.way_round_mm:
        places = places - length * np.round(places.real / length)
    places = places + mark.origin
    rows = ((top - places.imag) / (top - bottom) * shape[0]).astype(int).clip(0, shape[0] - 1)
    columns = ((places.real - left) / (right - left) * shape[1]).astype(int).clip(0, shape[1] - 1)
    dark = np.zeros(shape)
    dark[rows, columns] = shares
    if picture.kind == "relief":
        down, across = (slope[1:-1, 1:-1] for slope in np.gradient(np.pad(dark, 1)))
        dark = 0.55 * dark + 0.45 * np.tanh((down + across) * _SHADED_PIXELS**0.5 / 25)
    tone = np.where(dark < 0, 255, 30)
    return np.dstack([tone, tone, tone, np.abs(dark).clip(0, 1) * 255]).astype(np.uint8)


def smaller(placement: Placement, blank: Blank) -> Iterator[Layout]:
    """For artwork that was fitted to a wall: ever smaller layouts, and in a bore each also at its mouth."""
    layout = placement.layout
    placed = place(
        replace(placement, layout=layout.model_copy(update={"mark": None, "mark_deg": None})), replace(blank, views={})
    )
    sized = _sized(placement, placed)
    name = "size_mm" if sized["size_mm"] else "width_mm"
    for share in _SHARES:
        shrunk = layout.model_copy(update=sized | {name: round(cast(float, sized[name]) * share, _DIGITS)})
        yield shrunk
        if layout.surface == "inner" and layout.y_mm is None:
            room_mm = _within(np.inf, blank.section(layout.wall).width_mm, placed.size_mm[1] * share, layout.margin_mm)
            yield shrunk.model_copy(update={"y_mm": round(room_mm, _DIGITS)})


def _map_at(blank: Blank, point: complex) -> int | None:
    """The number of the wall whose map is nearest to a point on the sheet, or None for the face."""
    outer, face, *inner = (shapely.Polygon(part.outer.flattened(0.1)) for part in blank.sheet.template.parts)
    nearest = int(shapely.distance([face, outer, *inner], shapely.Point(point.real, point.imag)).argmin())
    return nearest - 1 if nearest else None


def _within(offset: float, band: float, height: float, margin: float) -> float:
    """Artwork that is let go a little past a band's margin stops at it."""
    room = max(0.0, (band - height) / 2 - margin - 3 * SAGITTA_MM)
    return float(np.clip(offset, -room, room))


def dropped(placement: Placement, blank: Blank, point: complex) -> Placement:
    """With its middle at a point of the sheet, on whichever map lies there. It may not fit."""
    current = on_sheet(placement, blank)
    maps = blank.sheet.maps(blank.part)
    number = _map_at(blank, point)
    layout = current.fixed
    height = current.placed.size_mm[1]
    changes: dict[str, object] = {"surface": "face", "hole": 1}
    if number is not None:
        on_map = point - maps.wall_origins[number]
        width_mm = blank.section(number).width_mm
        offset = complex(on_map.real, _within(on_map.imag - width_mm / 2, width_mm, height, layout.margin_mm))
        changes = {"surface": "inner" if number else "outer", "hole": number or 1, "curved": False}
    elif layout.curved:
        centre, inner, outer = round_band(blank)
        on_map = point - maps.face_origin - centre
        radius = (inner + outer) / 2
        offset = complex(
            -np.angle(on_map / 1j) * radius, _within(abs(on_map) - radius, outer - inner, height, layout.margin_mm)
        )
    else:
        offset = point - maps.face_origin - blank.axis
    changes |= {"x_mm": round(offset.real, _DIGITS), "y_mm": round(offset.imag, _DIGITS)}
    return replace(placement, layout=layout.model_copy(update=changes))
