"""From lines on a map to the machine's axes.

The part's height runs along X from the chuck. At A0 the drawing's x is the machine's Y, and its y is Z. A is
right-handed about X, and the tilt raises the part's free end, which is negative about Y. The beam points down Z.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.engraving._blank import Blank
from partsight.engraving._lines import Lines, Pass
from partsight.engraving._wall import Wall
from partsight.formats.gcode import DECIMALS, Stops, Toolpath

FACE_UP_DEG = 90.0
_ERROR_MM = 0.001  # of the spot, as the axes move evenly from one line of the program to the next
_SHORTEST_MOVE_MM = 0.002
_BESIDE_MM = 1e-6
_CORNER_RADIUS_MM = 0.3  # a wall that bends as tightly as this has a corner, be it a traced or a deburred one
_LONGEST_TURN = np.radians(45)  # in one move
_MOST_LEAN = np.radians(10)  # of a wall, on a machine that cannot move the beam off the rotary axis
_MOST_ROLLED_OVALITY = 0.01  # of the radius


@dataclass(frozen=True)
class Spindle:
    """A blank on a machine, at a tilt."""

    blank: Blank
    machine: Machine
    tilt_deg: float

    def joints(self, x: Array, spot: Array, turn: Array, tilt_deg: float | None = None) -> Array:
        """All five axes, for places that are at `x` and at `spot`, as Y + iZ, while the spindle is level."""
        tilt_deg = self.tilt_deg if tilt_deg is None else tilt_deg
        tilt = self.machine.tilt
        pivot = complex(tilt.pivot_x, tilt.pivot_z) if tilt else 0j
        side = (x + 1j * spot.imag - pivot) * np.exp(1j * np.radians(tilt_deg)) + pivot
        return np.array([side.real, spot.real, side.imag, np.degrees(turn), np.full(len(x), -tilt_deg)]).T

    @cached_property
    def safe_z(self) -> float:
        """Over the part at any turn, and at any tilt on the way from level."""
        corners = np.array([0, self.blank.height_mm]), np.full(2, 1j * self.blank.reach_mm), np.zeros(2)
        tilts = np.linspace(0, self.tilt_deg, 19) if self.machine.tilt else [self.tilt_deg]
        return float(max(self.joints(*corners, tilt)[:, 2].max() for tilt in tilts) + self.machine.clearance_mm)

    @cached_property
    def per_degree(self) -> float | None:
        rotary = self.machine.rotary
        if self.tilt_deg == FACE_UP_DEG and not self.machine.tilt:
            return None
        if not rotary:
            raise InputError(Reason("machine-without-rotary"))
        outer = self.blank.wall(0)
        if self.machine.is_roller:
            radii = np.abs(outer.points(np.linspace(0, outer.length, 360)) - self.blank.axis)
            if np.ptp(radii) > _MOST_ROLLED_OVALITY * radii.mean():
                raise InputError(Reason("roller-needs-round-part", range_mm=np.ptp(radii)))
            if self.tilt_deg:
                raise InputError(Reason("roller-cannot-tilt"))
        return rotary.per_degree(outer.length)

    def stops(self, joints: Array) -> Stops:
        return Stops(joints, self.safe_z, self.per_degree)

    def toolpath(self, one: Pass, joints: Array, is_start: Array, lengths_mm: Array, on_corner: Array) -> Toolpath:
        powers, feeds = (np.full(len(joints), value or 0.0) for value in (one.power, one.feed))
        return Toolpath(
            joints, self.safe_z, self.per_degree, is_start, lengths_mm * ~is_start, on_corner, powers, feeds
        )


class _WallAxes:
    """Places along a wall between which the axes may move evenly. Each corner has two, a hair apart."""

    def __init__(self, wall: Wall, axis: complex, ends: tuple[float, float], drop_mm: float, *, has_y: bool) -> None:
        self._wall = wall
        self._axis = axis
        low, high = ends
        turns = np.arange(np.floor(low / wall.length - 1), high / wall.length + 1)[:, None] * wall.length
        corners = np.sort((turns + wall.corners).ravel())
        self.corners = corners[(low < corners) & (corners < high)]
        joints = (turns + wall.every(_LONGEST_TURN)).ravel()
        joints = joints[(low < joints) & (joints < high)]
        before, after = np.searchsorted(self.corners, [joints - 2 * _BESIDE_MM, joints + 2 * _BESIDE_MM])
        is_clear = before == after
        u = np.unique([low, high, *(self.corners - _BESIDE_MM), *(self.corners + _BESIDE_MM), *joints[is_clear]])
        some = np.union1d(u, np.linspace(low, high, 500))
        self._is_radial = not has_y and np.abs(np.angle(wall.normals(some) / self._radii(some))).max() < _MOST_LEAN
        while True:
            self._pose(u)
            middle = (u[:-1] + u[1:]) / 2
            is_off = np.maximum(self._errors(middle, 0), self._errors(middle, drop_mm)) > _ERROR_MM
            is_off &= np.diff(u) > 4 * _SHORTEST_MOVE_MM
            if not is_off.any():
                break
            u = np.sort(np.append(u, middle[is_off]))
        # The whole turns are chosen so that the middle of the work is within half a turn of A0.
        self.turn: Array = self.turn - 2 * np.pi * np.round(np.interp((low + high) / 2, u, self.turn) / (2 * np.pi))

    def _radii(self, u: Array) -> Array:
        return (self._wall.points(u) - self._axis) * (-1 if self._wall.inner else 1)

    def _pose(self, u: Array) -> None:
        """The turn brings each place's normal up, or with no Y the place itself. `spot` and `normal` are Y + iZ."""
        normals = self._wall.normals(u)
        self.u = u
        self.heading = np.unwrap(np.angle(normals))
        self.turn = np.pi / 2 - (np.unwrap(np.angle(self._radii(u))) if self._is_radial else self.heading)
        self.spot = (self._wall.points(u) - self._axis) * np.exp(1j * self.turn)
        self.normal = normals * np.exp(1j * self.turn)

    def _errors(self, middle: Array, drop_mm: float) -> Array:
        spot = self.spot - drop_mm * self.normal
        reached = (spot[:-1] + spot[1:]) / 2 * np.exp(-0.5j * (self.turn[:-1] + self.turn[1:])) + self._axis
        return np.asarray(np.abs(reached - self._wall.points(middle) + drop_mm * self._wall.normals(middle)))

    def at(self, u: Array, values: Array) -> Array:
        return np.asarray(np.interp(u, self.u, values))


class WallFollower:
    """The wall's normal is turned into the beam's plane at every point, and the spot is put on it and in focus."""

    def __init__(self, spindle: Spindle, number: int, low: float, high: float) -> None:
        blank = spindle.blank
        self._spindle = spindle
        self._section = blank.section(number)
        ends = low - _SHORTEST_MOVE_MM, high + _SHORTEST_MOVE_MM
        has_y = bool(spindle.machine.y)
        self._axes = _WallAxes(blank.wall(number), blank.axis, ends, self._section.crown_mm, has_y=has_y)

    def _pieces(self, lines: Lines) -> Lines:
        """The part turns about a corner while the spot stands still, so the laser is off there."""
        lines = lines.cut_at(self._axes.u)
        if self._section.crown_mm:
            lines = lines.cut_across(self._section.stations(_ERROR_MM))
        points = lines.points.real + 1j * lines.points.imag.round(DECIMALS)
        is_start = lines.is_start
        if len(self._axes.corners):
            is_start = is_start | (np.diff(np.searchsorted(self._axes.corners, points.real), prepend=0) != 0)
        return Lines(points, is_start).thinned(_SHORTEST_MOVE_MM)  # or rounding would decide their speed

    def __call__(self, one: Pass) -> Toolpath:
        axes = self._axes
        section = self._section
        lines = self._pieces(one.lines)
        u = lines.points.real
        v = lines.points.imag
        drops = section.drops(v)
        spot = axes.at(u, axes.spot)
        if section.crown_mm:
            spot -= drops * axes.at(u, axes.normal)
        joints = self._spindle.joints(section.heights(v), spot, axes.at(u, axes.turn))
        # A pit deepens along the beam, which meets a domed or a tilted wall at a slant.
        joints[:, 2] -= one.depth_mm / np.cos(section.slants(v) - np.radians(self._spindle.tilt_deg))
        steps = lines.steps
        bends = np.diff(axes.at(u, axes.heading), prepend=0)
        around = steps.real - ((drops + np.roll(drops, 1)) / 2 + one.depth_mm) * bends
        on_corner = np.abs(steps.real) < 1.01 * _CORNER_RADIUS_MM * np.abs(bends)
        return self._spindle.toolpath(one, joints, lines.is_start, np.sqrt(around**2 + steps.imag**2), on_corner)


def face_joints(spindle: Spindle, points: Array) -> Array:
    """The spindle stands upright, and is turned so that the drawing's x and y, from the axis, run along X and Y."""
    height = np.full(len(points), spindle.blank.height_mm)
    return spindle.joints(height, -1j * points, np.full(len(points), -np.pi / 2))


def face_toolpath(spindle: Spindle, one: Pass) -> Toolpath:
    lines = one.lines.mapped(lambda points: (points - spindle.blank.axis).round(DECIMALS)).thinned(_SHORTEST_MOVE_MM)
    joints = face_joints(spindle, lines.points)
    joints[:, 2] -= one.depth_mm
    return spindle.toolpath(one, joints, lines.is_start, np.abs(lines.steps), np.zeros(len(joints), bool))
