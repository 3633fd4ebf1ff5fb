"""From a project to the laser programs for one of its surfaces."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from partsight.core.errors import InputError, naming
from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.core.settings import Surface
from partsight.core.version import __version__
from partsight.engraving._blank import Blank
from partsight.engraving._lines import Lines, Pass, check_moves
from partsight.engraving._marking import Marking
from partsight.engraving._marks import is_partly_unseen
from partsight.engraving._placement import clash
from partsight.engraving._project import Project
from partsight.engraving._reach import check_reach
from partsight.engraving._setup import setup_steps
from partsight.engraving._speed import at_speed
from partsight.engraving._strokes import frame_of
from partsight.engraving._toolpath import Spindle, WallFollower, face_toolpath
from partsight.formats.gcode import Toolpath, encode_gcode

_SHARP_MM = 0.05  # a focus that is set by hand may be off by less with no note
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Programs:
    toolpath: bytes
    frame: bytes  # only goes round the artwork, with the laser off
    burned_mm: float
    burning_seconds: float
    notes: list[Reason]


def check_markings(markings: Sequence[Marking], blank: Blank, project: Project, surface: Surface) -> list[Reason]:
    """Refuse those that lie on each other, or that the beam cannot reach. Returns notes."""
    for lower, upper in combinations(markings, 2):
        way_round_mm = 0 if surface == "face" else blank.wall(lower.layout.wall).length
        if clash(lower.placed, upper.placed, way_round_mm):
            raise InputError(Reason("artwork-overlaps", upper=upper.name, lower=lower.name))
    for marking in markings:
        with naming(f"'{marking.name}'"):
            check_reach(marking, blank, project.tilt_for(surface), project.machine)
    return [
        Reason("artwork-on-unseen-wall", name=marking.name)
        for marking in markings
        if surface != "face"
        and (view := blank.views.get(marking.layout.wall))
        and is_partly_unseen(view, marking.placed.artwork, blank.wall(marking.layout.wall).length)
    ]


def _follower(spindle: Spindle, marking: Marking) -> Callable[[Pass], Toolpath]:
    if marking.layout.surface == "face":
        return partial(face_toolpath, spindle)
    low, _, high, _ = marking.placed.artwork.whole.bounds
    return WallFollower(spindle, marking.layout.wall, low, high)


def _with_settings(one: Pass, project: Project) -> Pass:
    power = one.power or project.power
    feed = one.feed or project.feed
    if not power or not feed:
        raise InputError(Reason("power-and-feed-needed"))
    return replace(one, power=power, feed=feed)


def _toolpaths(markings: Sequence[Marking], spindle: Spindle, project: Project) -> tuple[Toolpath, Toolpath]:
    """The one that burns, and the frame."""
    burning = []
    frames = []
    moves = 0
    for marking in markings:
        follow = _follower(spindle, marking)
        passes = [_with_settings(one, project) for one in marking.passes]
        project.machine.check(max(one.power or 0 for one in passes), max(one.feed or 0 for one in passes))
        for one in passes:
            burning.append(follow(one))
            moves += len(burning[-1].joints)
            check_moves(moves)
        frames.append(follow(Pass(Lines.of([frame_of(marking.placed)]), feed=passes[-1].feed)))
    if not moves:
        raise InputError(Reason("artwork-too-small"))
    return Toolpath.joined(burning), Toolpath.joined(frames)


def _focus_notes(toolpath: Toolpath, machine: Machine) -> list[Reason]:
    range_mm = np.ptp(toolpath.joints[:, 2])
    return [Reason("focus-stays-put", range_mm=range_mm)] if not machine.z and range_mm > _SHARP_MM else []


def laser_programs(markings: Sequence[Marking], blank: Blank, project: Project, surface: Surface) -> Programs:
    """For checked markings that all lie on this surface. What the machine cannot follow is refused."""
    machine = project.machine
    tilt_deg = project.tilt_for(surface)
    toolpath, frame = _toolpaths(markings, Spindle(blank, machine, tilt_deg), project)
    toolpath, notes = at_speed(toolpath, machine)
    burned_mm = float(toolpath.lengths_mm.sum())
    _log.debug("%d strokes of %.1f mm in all, at a tilt of %g degrees", toolpath.is_start.sum(), burned_mm, tilt_deg)
    remarks = [f"partsight {__version__}: {project.part.name}, {surface}", *setup_steps(project, surface)]
    if not machine.z:  # the frame's corners may lie further out of focus than anything that is burned
        frame.joints[:, 2] = 0
    return Programs(
        toolpath=encode_gcode(toolpath, machine, remarks),
        frame=encode_gcode(frame, machine, [*remarks, "The frame only, with the laser off."]),
        burned_mm=burned_mm,
        burning_seconds=60 * float(toolpath.minutes.sum()),
        notes=notes + _focus_notes(toolpath, machine),
    )
