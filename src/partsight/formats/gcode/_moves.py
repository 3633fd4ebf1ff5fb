"""From places to a machine's own moves: its axes and limits, the way in and out, and the travel between strokes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.machine import AXES, Machine
from partsight.core.reasons import Reason
from partsight.formats.gcode._toolpath import DECIMALS, Stops, Toolpath

_X, _Y, _Z, _ROTARY, _TILT = range(len(AXES))
_UNUSED_Y_MM = 0.01  # a machine with no Y axis may be this far from where one would go
_LONG_TURN_DEG = 15
_LONG_DROP_MM = 0.5
_LINUXCNC_LEAST_RATE = 0.1  # mm a minute: `inverse_time_rate_straight` in its interp_inverse.cc
_MOST_LAG_MM = 0.001


@dataclass(frozen=True, eq=False)
class Moves:
    letters: list[str]
    places: Array  # (n, axes) as the axes read; NaN for one that has not moved yet
    minutes: Array  # 0 for a rapid move
    powers: Array  # 0 with the laser off


def _way_in(first: Array, safe_z: float) -> Array:
    """From wherever the head is. Z may be going down to its clearance, so it waits until it is over the part."""
    rows = np.tile(first, (3, 1))
    rows[0, _Z:] = np.nan
    rows[1, _ROTARY:] = np.nan
    rows[1:, _Z] = safe_z
    return rows


def _way_out(last: Array, safe_z: float) -> Array:
    """The spindle ends level, as the next program takes it to be."""
    rows = np.tile(last, (2, 1))
    rows[:, _Z] = safe_z
    rows[1, _TILT] = 0
    return rows


def _with_travel(stops: Stops, is_start: Array, machine: Machine) -> tuple[Array, Array]:
    """Joints with all travel, which goes over the top if the part turns far and may swing up; and the stops' rows."""
    joints = stops.joints
    turns_far = np.abs(np.diff(joints[:, _ROTARY], prepend=joints[0, _ROTARY])) > _LONG_TURN_DEG
    lies_low = stops.safe_z - machine.clearance_mm - joints[:, _Z] > _LONG_DROP_MM
    is_lifted = is_start & turns_far & lies_low
    way_in = _way_in(joints[0], stops.safe_z)
    rows = len(way_in) + np.arange(len(joints)) + 2 * np.cumsum(is_lifted)
    routed = np.empty((rows[-1] + 3, len(AXES)))
    routed[: len(way_in)] = way_in
    routed[rows] = joints
    routed[-2:] = _way_out(joints[-1], stops.safe_z)
    lifted = np.flatnonzero(is_lifted)
    for before, over in ((2, lifted - 1), (1, lifted)):
        routed[rows[lifted] - before] = joints[over]
        routed[rows[lifted] - before, _Z] = stops.safe_z
    return routed, rows


def _check_missing_axes(stops: Stops, machine: Machine) -> None:
    if not machine.y and (reach_mm := np.abs(stops.joints[:, _Y]).max()) > _UNUSED_Y_MM:
        raise InputError(Reason("machine-without-y", reach_mm=reach_mm))
    if not machine.z and (range_mm := np.ptp(stops.joints[:, _Z])) > machine.depth_of_focus_mm + 1e-9:
        raise InputError(Reason("machine-without-z", range_mm=range_mm, limit_mm=machine.depth_of_focus_mm))


def _names(stops: Stops, machine: Machine) -> list[str]:
    return [name for name in machine.axes if stops.per_degree or name != "rotary"]


def _commanded(joints: Array, stops: Stops, machine: Machine) -> Array:
    """As the axes read, and within their limits."""
    columns = []
    for name in _names(stops, machine):
        axis = machine.axes[name]
        scale = (stops.per_degree or 1) if name == "rotary" else 1
        column = (joints[:, AXES.index(name)] * (-scale if axis.reversed else scale) + axis.offset).round(DECIMALS)
        low, high = np.nanmin(column), np.nanmax(column)
        if (axis.min is not None and low < axis.min) or (axis.max is not None and high > axis.max):
            ends = {"min": axis.min, "max": axis.max}  # as the profile names them
            limits = [f"{key} {end:g}" for key, end in ends.items() if end is not None]
            raise InputError(Reason("travel-past-limit", axis=machine.letter(name), low=low, high=high, limits=limits))
        columns.append(column)
    return np.array(columns).T


def _split(start: Array, end: Array, minutes: float, is_angle: Array) -> Iterator[tuple[Array, float]]:
    """A move as pure turns, each with a short last part in which the linear axes catch up: the ends and the times."""
    count = int(np.linalg.norm((end - start)[~is_angle]) / _MOST_LAG_MM) + 1
    for before, after in pairwise(np.linspace(start, end, count + 1).round(DECIMALS)):
        catching_up = float(np.linalg.norm((after - before)[~is_angle])) / (2 * _LINUXCNC_LEAST_RATE)
        turning = minutes / count - catching_up
        yield (before + (after - before) * is_angle * turning / (turning + catching_up)).round(DECIMALS), turning
        if catching_up:
            yield after, catching_up


def _without_creeping(moves: Moves) -> Moves:
    """LinuxCNC before 2.9 paces a move by its linear axes alone, and never slower than `_LINUXCNC_LEAST_RATE`.

    So it would rush a long turn in which they hardly move.
    """
    is_angle = np.isin(moves.letters, ["A", "B", "C"])
    steps = np.diff(moves.places, axis=0, prepend=np.nan)
    lengths = np.linalg.norm(steps[:, ~is_angle], axis=1)
    is_slow = (lengths > 0) & (lengths < 1.01 * _LINUXCNC_LEAST_RATE * moves.minutes)
    creeping = np.flatnonzero(is_slow & steps[:, is_angle].any(axis=1))
    if not len(creeping):
        return moves
    parts = [list(_split(moves.places[row - 1], moves.places[row], moves.minutes[row], is_angle)) for row in creeping]
    counts = np.ones(len(steps), int)
    counts[creeping] = list(map(len, parts))
    is_part = np.repeat(np.isin(np.arange(len(steps)), creeping), counts)
    places, minutes, powers = (np.repeat(array, counts, 0) for array in (moves.places, moves.minutes, moves.powers))
    places[is_part] = [end for move in parts for end, _ in move]
    minutes[is_part] = [duration for move in parts for _, duration in move]
    return Moves(moves.letters, places, minutes, powers)


def burning_moves(toolpath: Toolpath, machine: Machine) -> Moves:
    """A move that would take an axis past its rate is slowed, so those that burn must have been checked."""
    _check_missing_axes(toolpath, machine)
    joints, rows = _with_travel(toolpath, toolpath.is_start, machine)
    places = _commanded(joints, toolpath, machine)
    names = _names(toolpath, machine)
    minutes, powers = np.zeros((2, len(places)))
    minutes[rows] = toolpath.minutes
    powers[rows] = toolpath.powers * ~toolpath.is_start
    if machine.has_rates:  # rounding lengthens some moves, and no axis may pass its limit for that
        fed = np.flatnonzero(minutes)
        steps = np.zeros((len(fed), len(AXES)))
        steps[:, list(map(AXES.index, names))] = places[fed] - places[fed - 1]
        minutes[fed] = np.maximum(minutes[fed], machine.least_minutes(steps).max(axis=1))
    moves = Moves(list(map(machine.letter, names)), places, minutes, powers)
    return _without_creeping(moves) if machine.controller == "linuxcnc" else moves


def rapid_moves(stops: Stops, machine: Machine) -> tuple[Moves, Array]:
    """To each stop in turn, and the number of the move that reaches it."""
    _check_missing_axes(stops, machine)
    joints, rows = _with_travel(stops, np.ones(len(stops.joints), bool), machine)
    letters = list(map(machine.letter, _names(stops, machine)))
    return Moves(letters, _commanded(joints, stops, machine), np.zeros(len(joints)), np.zeros(len(joints))), rows
