"""Whether the axes can keep the spot at its feed. A beam that slows down burns deep.

A wall that bends tightly, far from the rotary axis, asks Y and Z for many times the feed.
"""

from __future__ import annotations

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.machine import AXES, Machine
from partsight.core.reasons import Reason
from partsight.formats.gcode import Toolpath

_ASSUMED_FEED = 3000  # mm a minute, for a linear axis that the profile gives no limit
_FULL_LOAD = 1.001
_MOVES_AT_ONCE = 50_000


def _with_assumed_limits(machine: Machine, feed: float) -> Machine:
    limit = {"max_rate": max(_ASSUMED_FEED, 2 * feed)}
    linear = {name: axis for name, axis in machine.axes.items() if machine.is_linear(name)}
    return machine.model_copy(
        update={
            name: axis.model_copy(update=limit)
            for name, axis in linear.items()
            if not (axis.max_rate or (machine.max_feed and name in AXES[:3]))
        }
    )


def _loads(toolpath: Toolpath, machine: Machine, moves: Array) -> Array:
    """For these moves, the share of each limit that they need."""
    return np.asarray(machine.least_minutes(toolpath.steps(moves)) / toolpath.minutes[moves, None])


def _hard_moves(toolpath: Toolpath, machine: Machine) -> Array:
    moves = np.flatnonzero(~toolpath.is_start)
    batches = np.array_split(moves, len(moves) // _MOVES_AT_ONCE + 1)
    return np.concatenate([batch[(_loads(toolpath, machine, batch) > _FULL_LOAD).any(axis=1)] for batch in batches])


def _shortfall(loads: Array, machine: Machine, assumed: Machine, feed: float) -> Reason | None:
    """What the machine lacks for the hardest of these moves, and the feed at which it would not."""
    load = loads.max(initial=0)
    if load <= _FULL_LOAD:
        return None
    column = int(loads.max(axis=0).argmax())
    digit = 10 ** np.floor(np.log10(feed / load) - 1)
    safe_feed = feed / load // digit * digit
    if column == len(AXES):
        limit = machine.max_feed or 0
        return Reason("head-too-slow", rate=load * limit, limit=limit, feed=safe_feed)
    name = AXES[column]
    letter = machine.letter(name)
    limit = assumed.axes[name].max_rate or 0
    if not machine.axes[name].max_rate:  # only a linear axis has an assumed limit
        return Reason("axis-limit-unknown", axis=letter, rate=load * limit, feed=safe_feed)
    if machine.is_linear(name):
        return Reason("linear-axis-too-slow", axis=letter, rate=load * limit, limit=limit, feed=safe_feed)
    return Reason("rotary-axis-too-slow", axis=letter, rate=load * limit, limit=limit, feed=safe_feed)


def at_speed(toolpath: Toolpath, machine: Machine) -> tuple[Toolpath, list[Reason]]:
    """The toolpath without the moves round tight corners that are too fast for the axes, and notes.

    Raises
    ------
    InputError
        If any other move is too fast.
    """
    feed = float(toolpath.feeds.max())
    assumed = _with_assumed_limits(machine, feed)
    hard = _hard_moves(toolpath, assumed)
    if not len(hard):
        return toolpath, []
    is_dark = np.zeros(len(toolpath.joints), bool)
    is_dark[hard] = toolpath.on_corner[hard]
    if (is_dark | toolpath.is_start).all():
        is_dark[:] = False
    lit = hard[~is_dark[hard]]
    # Under M4 the controller dims the beam where it must slow, so a limit that is only assumed need not stop the job.
    binding = machine if machine.laser_code == "M4" else assumed
    if cause := _shortfall(_loads(toolpath, binding, lit), machine, binding, feed):
        raise InputError(cause)
    notes = []
    if doubt := _shortfall(_loads(toolpath, assumed, lit), machine, assumed, feed):
        notes.append(doubt)
    if dark_mm := toolpath.lengths_mm[is_dark].sum():
        notes.append(Reason("laser-off-on-corners", length_mm=dark_mm))
    return toolpath.without(is_dark), notes
