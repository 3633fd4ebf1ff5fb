"""Whether the beam can burn a marking: the part may hide it, slant away from it, or be too thin for it."""

from __future__ import annotations

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.errors import InputError
from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.engraving._blank import Blank
from partsight.engraving._marking import Marking
from partsight.engraving._section import Section
from partsight.engraving._wall import Wall

_STEP_MM = 0.05
_MOST_RAYS = 1500
_SHOWN_RAYS = (25, 720)  # at least for a wall, and about for a part
_LEAST_LEFT_MM = 0.1  # of metal under an engraving


def _places(marking: Marking) -> np.ndarray:
    low, _, high, _ = marking.placed.artwork.whole.bounds
    return np.linspace(low, high, min(int((high - low) / _STEP_MM) + 2, _MOST_RAYS))


def _runs_mm(blank: Blank, wall: Wall, u: np.ndarray) -> np.ndarray:
    """Straight out from the wall. A ray in a hole ends on that hole's own wall."""
    normals = wall.normals(u)
    return blank.free_run_mm(wall.points(u), normals, normals, wall.length / 2 if wall.inner else np.inf)


def _check_sight(marking: Marking, blank: Blank, tilt_deg: float, machine: Machine) -> None:
    """A dome lies within the straight wall of its outline, and so hides no more."""
    wall = blank.wall(marking.layout.wall)
    u = _places(marking)
    runs = _runs_mm(blank, wall, u)
    if np.isinf(runs).all():
        return
    points = marking.outlines.cut_at(u).points
    runs = np.minimum(runs, np.append(runs[1:], runs[-1]))[(np.searchsorted(u, points.real, "right") - 1).clip(0)]
    depths = blank.height_mm - blank.section(marking.layout.wall).heights(points.imag)
    needed = np.degrees(np.arctan2(depths + machine.beam_clearance_mm, runs))
    worst = needed.argmax()
    if needed[worst] <= tilt_deg + 1e-9:
        return
    along_mm = points.real[worst]
    needed_deg = np.ceil(needed[worst])
    reached_mm = runs[worst] * np.tan(np.radians(tilt_deg)) - machine.beam_clearance_mm
    if reached_mm <= 0:
        raise InputError(Reason("artwork-hidden", along_mm=along_mm, needed_deg=needed_deg))
    reach = Reason("word-beam-reach", tilt_deg=tilt_deg, reached_mm=reached_mm, depth_mm=depths[worst])
    raise InputError(Reason("artwork-too-deep", along_mm=along_mm, reach=reach, needed_deg=needed_deg))


def _flat_enough_mm(section: Section, tilt_deg: float, machine: Machine) -> np.ndarray:
    """From where to where, measured from the wall's middle."""
    edges = np.array([-1, 1]) * section.width_mm / 2
    if not section.crown_mm:
        return np.asarray(edges)
    return np.asarray(
        (np.radians(tilt_deg + np.array([-1, 1]) * machine.steepest_deg) / section.curvature).clip(*edges)
    )


def _check_slant(marking: Marking, blank: Blank, tilt_deg: float, machine: Machine) -> None:
    section = blank.section(marking.layout.wall)
    if not section.crown_mm:
        return
    edges = np.array(marking.placed.artwork.whole.bounds[1::2])
    slant_deg = np.abs(np.degrees(section.slants(edges)) - tilt_deg).max()
    if slant_deg > machine.steepest_deg:
        low_mm, high_mm = _flat_enough_mm(section, tilt_deg, machine)
        limit_deg = machine.steepest_deg
        raise InputError(Reason("wall-too-steep", slant_deg=slant_deg, limit_deg=limit_deg, low=low_mm, high=high_mm))


def _thickness_mm(marking: Marking, blank: Blank) -> float:
    """The least metal under it."""
    if marking.layout.surface == "face":
        return blank.height_mm
    number = marking.layout.wall
    wall = blank.wall(number)
    u = _places(marking)
    inwards = -wall.normals(u)
    section = blank.section(number)
    # Where this wall's dome has fallen furthest, so has that of the wall behind.
    fallen = section.drops(np.array(marking.placed.artwork.whole.bounds[1::2])).max()
    off_middle = np.abs(
        section.heights(np.array(marking.placed.artwork.whole.bounds[1::2])) - blank.height_mm / 2
    ).max()
    behind = max((crown for other, crown in blank.crowns_mm.items() if other != number), default=0)
    runs = blank.free_run_mm(wall.points(u), inwards, inwards)
    return float(runs.min() - fallen - behind * (2 * off_middle / blank.height_mm) ** 2)


def check_reach(marking: Marking, blank: Blank, tilt_deg: float, machine: Machine) -> None:
    if marking.layout.surface != "face":
        _check_sight(marking, blank, tilt_deg, machine)
        _check_slant(marking, blank, tilt_deg, machine)
    if marking.depth_mm and marking.depth_mm > (thickness_mm := _thickness_mm(marking, blank)) - _LEAST_LEFT_MM:
        raise InputError(Reason("engraving-goes-through", depth_mm=marking.depth_mm, thickness_mm=thickness_mm))


def out_of_reach(blank: Blank, number: int, tilt_deg: float, machine: Machine) -> BaseGeometry:
    """On a wall's map, where the part hides it from the beam or it is too steep."""
    wall = blank.wall(number)
    section = blank.section(number)
    least, in_all = _SHOWN_RAYS
    u = np.linspace(-0.5, 0.5, max(least, in_all // len(blank.part.loops))) * wall.length
    runs = _runs_mm(blank, wall, u)
    is_facing = np.isfinite(runs)
    reached_mm = np.where(is_facing, runs, 0) * np.tan(np.radians(tilt_deg)) - machine.beam_clearance_mm
    v = section.stations(_STEP_MM / 50)
    in_sight = np.interp(blank.height_mm - reached_mm, section.heights(v), v) * is_facing
    low, high = _flat_enough_mm(section, tilt_deg, machine) + section.width_mm / 2
    below = shapely.Polygon([(u[0], -1), *zip(u, np.maximum(in_sight, low), strict=True), (u[-1], -1)])
    above = shapely.box(u[0], high, u[-1], section.width_mm + 1)
    return ((below | above) & shapely.box(u[0], 0, u[-1], section.width_mm)).buffer(0)
