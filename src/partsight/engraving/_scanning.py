"""Where the machine goes so that its camera sees a part's profile, or its wall, in focus."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._toolpath import FACE_UP_DEG, Spindle, face_joints
from partsight.formats.gcode import Stops

_USUAL_STEP_DEG = 10.0
_VIEWS_OF_A_PLACE = 3
_SAGITTA_MM = 0.002


def _for_camera(spindle: Spindle, joints: Array) -> Stops:
    offset = spindle.machine.camera.offset
    stops = spindle.stops(joints + np.array([*offset, 0, 0]))
    return replace(stops, safe_z=max(stops.safe_z + max(offset[2], 0), stops.joints[:, 2].max()))


def profile_stop(spindle: Spindle) -> Stops:
    """Upright, with the drawing's x and y along X and Y. Of the blank, only the height and the reach count."""
    if not spindle.machine.tilt:
        raise InputError(Reason("profile-photo-needs-tilt"))
    upright = replace(spindle, tilt_deg=FACE_UP_DEG)
    return _for_camera(upright, face_joints(upright, np.zeros(1, complex)))


def scan_angles(from_deg: float, to_deg: float, step_deg: float) -> Array:
    """Even steps of at most this, from end to end. A whole turn stops one step short, where it meets its start."""
    count = max(1, int(np.ceil(abs(to_deg - from_deg) / step_deg - 1e-9)))
    angles = np.linspace(from_deg, to_deg, count + 1)
    return angles[:-1] if abs(to_deg - from_deg) == 360 else angles


def usual_step_deg(spindle: Spindle, seen_mm: float = np.inf) -> float:
    """For frames that show this much of the way round."""
    return float(min(_USUAL_STEP_DEG, np.degrees(seen_mm / _VIEWS_OF_A_PLACE / spindle.blank.reach_mm)))


def wall_stops(spindle: Spindle, number: int, angles_deg: Array) -> Stops:
    """At Y0, with the middle of the wall in the middle of the frame. A dome's focus is halfway down it.

    One more stop comes first, a degree before the first angle, to take up the backlash.
    """
    angles_deg = np.append(angles_deg[0] - np.sign(angles_deg[1] - angles_deg[0]), angles_deg)
    blank = spindle.blank
    wall = blank.wall(number)
    outline = wall.points(wall.stations(_SAGITTA_MM)) - blank.axis
    levels = []
    for angle_deg in angles_deg:
        points = outline * np.exp(1j * np.radians(angle_deg))
        after = np.roll(points, -1)
        crossing = (points.real > 0) != (after.real > 0)
        if not crossing.any():
            raise InputError(Reason("wall-off-the-axis", angle_deg=angle_deg))
        steps = (after - points)[crossing]
        heights = points.imag[crossing] - points.real[crossing] * steps.imag / steps.real
        levels.append(heights.min() if wall.inner else heights.max())
    middles = np.full(len(levels), blank.height_mm / 2)
    joints = spindle.joints(middles, 1j * np.array(levels), np.radians(angles_deg))
    joints[:, 2] -= blank.section(number).crown_mm / 2
    return _for_camera(spindle, joints)
