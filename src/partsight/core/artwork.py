"""What is to be engraved: filled areas and single lines, in mm with y up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason

MAX_POINTS = 1_000_000
_MAX_PIECES = 300_000  # into which its outlines may cut each other
FLATNESS = 2e-5  # curves become chords within this share of the artwork's size


def as_xy(points: Array) -> Array:
    """Complex points as (..., 2)."""
    return np.stack([points.real, points.imag], axis=-1)


def along_arc(sweeps: Array, shares: Array | float) -> Array:
    """The complex points at these shares of the lengths of arcs, or lines, that run from 0 to 1."""
    directions = np.exp(0.5j * sweeps * (shares - 1))
    return np.asarray(directions * shares * np.sinc(sweeps * shares / (2 * np.pi)) / np.sinc(sweeps / (2 * np.pi)))


@dataclass(frozen=True)
class Artwork:
    areas: BaseGeometry = field(default_factory=shapely.MultiPolygon)  # their edges are burned, and may be hatched
    lines: BaseGeometry = field(default_factory=shapely.MultiLineString)

    @property
    def whole(self) -> BaseGeometry:
        return shapely.GeometryCollection([self.areas, self.lines])

    @property
    def size(self) -> Array:
        return np.asarray(np.diff(np.reshape(self.whole.bounds, (2, 2)), axis=0)[0])

    def mapped(self, move: Callable[[Array], Array]) -> Artwork:
        """`move` takes and gives complex points."""

        def moved(shape: BaseGeometry) -> BaseGeometry:
            return shapely.transform(shape, lambda xy: as_xy(move(xy @ [1, 1j])))

        return Artwork(moved(self.areas), moved(self.lines))

    def shifted(self, by: complex) -> Artwork:
        return self.mapped(lambda points: points + by)

    def scaled(self, by: complex) -> Artwork:
        return self.mapped(lambda points: points * by)

    @property
    def middle(self) -> complex:
        left, bottom, right, top = self.whole.bounds
        return complex(left + right, bottom + top) / 2

    def centred(self) -> Artwork:
        return self.shifted(-self.middle)

    def checked(self) -> Artwork:
        if self.whole.is_empty or not self.size.any():
            raise InputError(Reason("artwork-empty"))
        if not np.isfinite(shapely.get_coordinates(self.whole)).all():
            raise InputError(Reason("coordinates-not-numbers"))
        count = shapely.get_num_coordinates(self.whole)
        if count > MAX_POINTS:
            raise InputError(Reason("artwork-too-many-points", count=count, most=MAX_POINTS))
        return self


@dataclass(frozen=True, eq=False)
class Shades:
    """A picture to burn. It fills a rectangle of artwork."""

    kind: Literal["relief", "dots"]
    darkness: Array  # (rows, columns) float32: 0 for the bare surface, and 1 for the full depth or every dot


@dataclass(frozen=True)
class ArtworkFile:
    artwork: Artwork
    has_size: bool  # it is in mm, and not in pixels
    notes: list[Reason] = field(default_factory=list)
    picture: Shades | None = None
    depth_mm: float | None = None  # of a relief that is a solid


def lines_outside(lines: Array, areas: BaseGeometry) -> Array:
    """What the areas leave of each line. Unlike one overlay of all, this does not cut them where they cross."""
    shapely.prepare(areas)
    is_met = shapely.intersects(areas, lines)
    outside = lines.copy()
    outside[is_met] = shapely.line_merge(shapely.difference(lines[is_met], areas))
    return outside


def faces_of(lines: Sequence[BaseGeometry]) -> tuple[Array, Array]:
    """The polygons into which lines cut the plane, and (n, 2) points with one inside each."""
    crossed = shapely.union_all(lines)
    if shapely.get_num_coordinates(crossed) > 2 * MAX_POINTS or shapely.get_num_geometries(crossed) > _MAX_PIECES:
        raise InputError(Reason("artwork-too-many-crossings", points=MAX_POINTS, pieces=_MAX_PIECES))
    faces = shapely.get_parts(shapely.polygonize([crossed]))
    return faces, shapely.get_coordinates(shapely.point_on_surface(faces))


def filled(rings: Sequence[Array], *, even_odd: bool) -> BaseGeometry:
    """The area that closed rings of (n, 2) points enclose, by either of the two usual rules."""
    closed = [np.vstack([ring, ring[:1]]) for ring in rings if len(ring) > 2]
    if not closed:
        return shapely.MultiPolygon()
    first = shapely.Polygon(closed[0])
    if len(closed) == 1 and first.is_valid:
        return first
    faces, inside = faces_of([shapely.LineString(ring) for ring in closed])
    tree = shapely.STRtree(shapely.points(inside))
    turns = np.zeros(len(faces), int)
    for ring in closed:  # how often each winds round each face: its crossings of a ray to the right
        outline = shapely.LinearRing(ring)
        near = tree.query(outline)
        if len(near) > 8 and outline.is_simple:
            turns[near] += shapely.contains_xy(shapely.Polygon(outline), inside[near]) * (1 if outline.is_ccw else -1)
            continue
        for face in near:
            x, y = (ring - inside[face]).T
            rising = np.diff((y > 0).astype(int))
            sides = x[:-1] * y[1:] - x[1:] * y[:-1]
            turns[face] += rising[rising * sides > 0].sum()
    return shapely.union_all([shapely.MultiPolygon(), *faces[turns % 2 == 1 if even_odd else turns != 0]])
