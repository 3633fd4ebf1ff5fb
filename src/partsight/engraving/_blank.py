"""The part that is to be engraved, as it sits in the chuck."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.drawing import Part, as_contour
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._marks import WallView
from partsight.engraving._section import Section
from partsight.engraving._sheet import Sheet
from partsight.engraving._wall import Wall

SAGITTA_MM = 0.001
_LIFT_OFF_MM = 0.005  # a ray starts this far from the wall, so that it does not meet the wall's own chords
_SMOOTH = np.radians(15)  # a traced oval may have kinks as large


@dataclass(frozen=True)
class Blank:
    part: Part  # in mm
    height_mm: float
    axis: complex  # where the rotary axis passes through the drawing
    crowns_mm: Mapping[int, float] = field(default_factory=dict)  # by the wall's number
    views: Mapping[int, WallView] = field(default_factory=dict)

    @cached_property
    def sheet(self) -> Sheet:
        return Sheet({"part": self.part}, self.height_mm, self.crowns_mm)

    @cached_property
    def face(self) -> shapely.Polygon:
        outer, *holes = (loop.flattened(SAGITTA_MM) for loop in self.part.loops)
        return shapely.Polygon(outer, holes)

    @cached_property
    def flat_face(self) -> BaseGeometry:
        """What domed walls leave of it."""
        outer, *holes = (
            shapely.Polygon(ring).buffer(self.crowns_mm.get(number, 0) * (1 if number else -1), 64)
            for number, ring in enumerate(shapely.get_rings(self.face))
        )
        return outer - shapely.union_all(holes) if self.crowns_mm else self.face

    def check_crowns(self) -> None:
        """A dome needs a wall with no corner, and must leave a face, however narrow."""
        for number, crown_mm in self.crowns_mm.items():
            contour = as_contour(self.wall(number).loop, clockwise=number > 0)
            if crown_mm > self.height_mm / 2:
                raise InputError(Reason("crown-too-high", crown_mm=crown_mm, most_mm=self.height_mm / 2))
            if np.abs(contour.kinks).max() > _SMOOTH or (contour.sweeps * crown_mm >= contour.lengths).any():
                raise InputError(Reason("crown-needs-smooth-wall"))
        face = self.flat_face
        if self.crowns_mm and (face.is_empty or len(shapely.get_rings(face)) != len(self.part.loops)):
            raise InputError(Reason("crown-leaves-no-face"))

    def section(self, hole: int) -> Section:
        return Section(self.height_mm, self.crowns_mm.get(hole, 0))

    @property
    def size_mm(self) -> tuple[float, float, float]:
        """Along the drawing's x and y, and its height."""
        left, bottom, right, top = self.face.bounds
        return right - left, top - bottom, self.height_mm

    @cached_property
    def reach_mm(self) -> float:
        """Of its furthest point from the axis."""
        return float(np.abs(shapely.get_coordinates(self.face.exterior) @ [1, 1j] - self.axis).max())

    def wall(self, hole: int) -> Wall:
        """Of the hole with this number, or for 0 the outer one."""
        if hole > len(self.part.holes):
            raise InputError(Reason("no-such-inner-wall", count=len(self.part.holes), hole=hole))
        return self.sheet.maps(self.part).walls[hole]

    @cached_property
    def _sides(self) -> tuple[Array, Array, shapely.STRtree]:
        rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(self.face)]
        ends = np.concatenate([np.stack([ring[:-1], ring[1:]], axis=1) for ring in rings])
        return ends[:, 0] @ [1, 1j], (ends[:, 1] - ends[:, 0]) @ [1, 1j], shapely.STRtree(shapely.linestrings(ends))

    def free_run_mm(self, points: Array, normals: Array, directions: Array, most_mm: float = np.inf) -> Array:
        """How far a ray from each point of a wall goes before it meets the part again; infinite if it never does.

        A short ray is quicker, so give `most_mm` where the run cannot be longer.
        """
        starts, steps, tree = self._sides
        origins = points + normals * _LIFT_OFF_MM
        runs = np.full(len(points), np.inf)
        ends = np.column_stack([origins, origins + directions * min(2.1 * self.reach_mm, most_mm)])
        ray, side = tree.query(shapely.linestrings(ends.view(float).reshape(-1, 2, 2)), "intersects")
        across = steps[side].conjugate()
        offsets = ((starts[side] - origins[ray]) * across).imag
        slants = (directions[ray] * across).imag
        np.minimum.at(runs, ray, np.divide(offsets, slants, out=np.zeros(len(ray)), where=slants != 0))
        return runs
