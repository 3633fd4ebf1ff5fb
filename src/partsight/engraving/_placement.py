"""Artwork with its layout, before and after it is placed.

A wall's map has x along the metal from the place that is up at A0, and y from the face at the chuck. The face's map is
the drawing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork, Shades
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.core.settings import Layout
from partsight.engraving._trial import Trial

USUAL_SHARE = 0.6  # of the room, for artwork that has no size of its own
WELD_MM = 1e-4
Move = Callable[[Array], Array]  # of complex points


@dataclass(frozen=True)
class Placement:
    name: str  # the text or the file's name
    artwork: Artwork
    has_size: bool  # the artwork is in mm
    is_text: bool  # and then capitals are 1 high
    layout: Layout
    picture: Shades | None = None  # which fills the artwork's rectangle
    trial: Trial | None = None  # whose squares and labels the artwork is

    def stated_scale(self) -> float | None:
        """As the layout or the artwork gives it. None if it is to be fitted."""
        layout = self.layout
        if sum(map(bool, (layout.size_mm, layout.width_mm, layout.fit))) > 1:
            raise InputError(Reason("sizes-exclude-each-other"))
        wanted_mm = layout.size_mm or layout.width_mm
        if not wanted_mm:
            return 1.0 if self.has_size and not layout.fit else None
        side, height = self.artwork.size
        if layout.size_mm:
            side = 1 if self.is_text else height
        if not side:
            raise InputError(Reason("artwork-is-straight-line"))
        return float(wanted_mm / side)


@dataclass(frozen=True)
class Placed:
    layout: Layout
    artwork: Artwork  # on the surface's map, with all copies
    copies: int
    size_mm: tuple[float, float]  # of one copy
    period_mm: float | None = None  # if it goes all the way round a wall, so that its two ends meet
    moves: Sequence[Move] = ()  # from the artwork as it was given to each copy
    given: tuple[float, float, float, float] = (0, 0, 1, 1)  # the bounds of the artwork as it was given

    def from_picture(self, pixels: Array, shape: tuple[int, ...]) -> list[Array]:
        """Where complex pixels lie in each copy, of a picture of this shape that fills the artwork."""
        left, bottom, right, top = self.given
        given = (
            left + pixels.real * ((right - left) / shape[1]) + 1j * (top - pixels.imag * ((top - bottom) / shape[0]))
        )
        return [move(given) for move in self.moves]


def chained(first: Move, second: Move) -> Move:
    return lambda points: second(first(points))


def clash(one: Placed, other: Placed, way_round_mm: float) -> bool:
    """Whether two on one surface would burn the same metal unasked. `way_round_mm` is 0 on the face."""
    if one.layout.overlap or other.layout.overlap or one.layout.wall != other.layout.wall:
        return False
    moved = [other.artwork.shifted(turns * way_round_mm) for turns in ((-1, 0, 1) if way_round_mm else (0,))]
    shapes = np.array([shape for artwork in moved for shape in (artwork.areas, artwork.lines)])[:, None]
    first = [one.artwork.areas, one.artwork.lines]
    return bool((shapely.intersects(first, shapes) & ~shapely.touches(first, shapes)).any())


def welded(areas: Sequence[BaseGeometry]) -> BaseGeometry:
    """Their union, without the hairlines that rounding leaves where they touch."""
    return shapely.union_all(shapely.buffer(areas, WELD_MM, join_style="mitre")).buffer(-WELD_MM, join_style="mitre")
