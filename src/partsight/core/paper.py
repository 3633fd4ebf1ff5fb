"""Sheets of paper of a known size."""

from __future__ import annotations

import re
from dataclasses import dataclass

from pydantic import BaseModel

from partsight.core.numbers import parse_number
from partsight.core.reasons import Reason

_CUT_TO_MM = 0.75  # assumed of office paper, with its swelling in damp air
_MEASURED_TO_MM = 0.3  # assumed of a size that was read from a steel rule
_SIDES_MM = (20, 5000)
_TYPED_TO_MM = 4  # by which both sides together may be rounded
_LEAST_OBLONG = 1.15  # a slanted view could swap the sides of a squarer one
_MOST_OBLONG = 5


@dataclass(frozen=True)
class Paper:
    name: str
    size_mm: tuple[float, float]
    tolerance_mm: float = _CUT_TO_MM


class SheetReport(BaseModel, frozen=True):
    """The sheet that gave the scale."""

    size_mm: tuple[float, float]  # along x and y
    corners_px: list[tuple[float, float]]  # in the upright photo, clockwise from the top left
    px_per_mm: float  # at its middle
    camera_distance_mm: float | None  # above the sheet, if the photo's EXIF gives the focal length
    tilt_deg: float | None
    bow_mm: float  # the most that a side strays from straight
    scale_uncertainty_percent: float


PAPERS = {
    "a4": Paper("A4", (297, 210)),
    "a3": Paper("A3", (420, 297)),
    "a5": Paper("A5", (210, 148)),
    "letter": Paper("Letter", (279.4, 215.9)),
    "legal": Paper("Legal", (355.6, 215.9)),
}


def paper_named(text: str) -> Paper:
    """By its name, or its two sides in mm. Anything else raises a `ValueError` with the reason.

    >>> paper_named("A4").size_mm, paper_named("210,5 x 297 mm").size_mm
    ((297, 210), (297.0, 210.5))
    """
    typed = text.strip().lower()
    if typed in PAPERS:
        return PAPERS[typed]
    sides = [parse_number(side.strip()) for side in re.split("[x\N{MULTIPLICATION SIGN}*]", typed.removesuffix("mm"))]
    usable = sorted(side for side in sides if side and _SIDES_MM[0] <= side <= _SIDES_MM[1])
    if not len(sides) == len(usable) == 2:
        raise ValueError(Reason("paper-unknown", names=list(PAPERS), least=_SIDES_MM[0], most=_SIDES_MM[1]))
    short, long = usable
    for paper in PAPERS.values():
        if abs(10 * long - paper.size_mm[0]) + abs(10 * short - paper.size_mm[1]) < _TYPED_TO_MM:
            raise ValueError(Reason("paper-in-cm", name=paper.name))
    if long != short and not _LEAST_OBLONG <= long / short <= _MOST_OBLONG:
        raise ValueError(Reason("paper-proportions", least=_LEAST_OBLONG, most=_MOST_OBLONG))
    return Paper(f"{long:g} x {short:g} mm", (long, short), _MEASURED_TO_MM)
