"""Whole programs: one that burns, and one that only carries a camera from stop to stop."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from partsight.core.machine import Machine
from partsight.formats.gcode._moves import burning_moves, rapid_moves
from partsight.formats.gcode._toolpath import DECIMALS, Stops, Toolpath
from partsight.formats.gcode._words import spelled

_SETTLING = "G4 P0.3"
_PULSE = "G4 P0.1"
_EXPOSING = "G4 P0.5"
_TRIGGERS = {  # a pause for the operator, a coolant output, or digital output 0
    "M0": ["M0"],
    "M7": [_SETTLING, "M7", _PULSE, "M9", _EXPOSING],
    "M8": [_SETTLING, "M8", _PULSE, "M9", _EXPOSING],
    "M64": [_SETTLING, "M64 P0", _PULSE, "M65 P0", _EXPOSING],
}


def _comment(text: str) -> str:
    """Controllers act on some comments, on brackets within one, and on ! ? ~ and all bytes past ASCII anywhere."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return f"(- {re.sub(r'[^A-Za-z0-9 .,:+=/-]', '_', plain)[:70]})"


def _encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode("ascii")


def _opening(machine: Machine, feed_mode: str) -> list[str]:
    # M2 goes back to G54, so no program can count on the offset of the one before.
    lines = ["M5", "G17 G21 G40 G90", machine.work_offset]
    if machine.controller == "linuxcnc":  # left to itself, it rounds corners by as much as keeps the speed
        lines.append("G64 P0.002")
    lines.append(feed_mode)
    if machine.start_machine_z is not None:
        height = np.format_float_positional(machine.start_machine_z + 0.0, DECIMALS, trim="-")
        lines.append(f"G53 G0 {machine.letter('z')}{height}")
    return lines


def encode_gcode(toolpath: Toolpath, machine: Machine, remarks: Sequence[str]) -> bytes:
    """In absolute mm. Feeds are in inverse time, or for plain GRBL in the axes' own units a minute."""
    is_inverse_time = machine.controller != "grbl"
    head = _encoded([*map(_comment, remarks), *_opening(machine, "G93" if is_inverse_time else "G94")])
    body = spelled(burning_moves(toolpath, machine), machine.laser_code, is_inverse_time=is_inverse_time)
    return b"".join([head, *body, _encoded(["G94", "M5", "M2"])])


def scan_lines(stops: Stops, machine: Machine) -> list[list[str]]:
    """The lines that lead to each stop, and last those that raise the head and level the spindle. None is laser-on."""
    moves, rows = rapid_moves(stops, machine)
    each = list(spelled(moves, "M5", is_inverse_time=False, at_once=1))
    legs = [b"".join(each[start:end]).decode().splitlines() for start, end in pairwise([0, *rows + 1, len(each)])]
    return [[*_opening(machine, "G94"), *legs[0]], *legs[1:]]


def encode_scan(stops: Stops, machine: Machine, remarks: Sequence[str]) -> bytes:
    """A program that triggers the camera at each stop. Of several, the first is only a run-up."""
    *legs, parking = scan_lines(stops, machine)
    if len(legs) > 1:
        legs[:2] = [legs[0] + legs[1]]
    lines = [line for leg in legs for line in (*leg, *_TRIGGERS[machine.camera.trigger])]
    return _encoded([*map(_comment, remarks), *lines, *parking, "M2"])
