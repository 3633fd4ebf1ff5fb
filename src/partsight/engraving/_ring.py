"""A ring's bore from its size."""

from __future__ import annotations

import re
import unicodedata
from math import pi

from partsight.core.drawing import Circle, Part
from partsight.core.errors import InputError
from partsight.core.reasons import Reason

_CIRCUMFERENCES_MM = (36, 90)  # so a bare number cannot be a diameter, or an American or Italian size
_FRACTIONS = {"1/4": 0.25, "1/2": 0.5, "3/4": 0.75}
_SIZE = re.compile(
    r"(?:(?P<system>ISO|EU|USA?|UK|IT)[ -]*)?"
    r"(?:(?P<letter>[A-Z])(?:(?<=Z) ?\+? ?(?P<plus>[1-9])(?!/))?|(?P<number>\d{1,2}(?:\.\d+)?))"
    r"[ -]*(?P<fraction>1/4|1/2|3/4|(?<=[A-Z])\.5)?"
)


def _circumference_mm(size: re.Match[str]) -> float | None:
    system = size["system"] or ("UK" if size["letter"] else "ISO")
    fraction = _FRACTIONS.get(size["fraction"], 0.5) if size["fraction"] else 0
    if (system == "UK") != bool(size["letter"]):
        return None
    if size["letter"]:  # BS 6820: C is 40 mm, and a letter is 1.25 mm
        return 40 + 1.25 * (ord(size["letter"]) - ord("C") + int(size["plus"] or 0) + fraction)
    number = float(size["number"]) + fraction
    if system.startswith("US"):  # size 0 is 0.458 inches across, and a size is 0.032
        return pi * 25.4 * (0.458 + 0.032 * number)
    return number + 40 if system == "IT" else number


def bore_mm(size: str) -> float:
    """The inner diameter. A bare number is the circumference in mm, as in ISO 8653.

    >>> [round(bore_mm(size), 2) for size in ("54", "US 7", "us 6 1/2", "UK N", "IT 14")]
    [17.19, 17.32, 16.92, 17.11, 17.19]
    """
    spelled = re.sub("[¼½¾]", lambda fraction: f" {unicodedata.normalize('NFKD', fraction[0])}", size)
    match = _SIZE.fullmatch(" ".join(spelled.upper().replace(",", ".").replace("\N{FRACTION SLASH}", "/").split()))
    circumference = match and _circumference_mm(match)
    if not circumference or not _CIRCUMFERENCES_MM[0] <= circumference <= _CIRCUMFERENCES_MM[1]:
        raise InputError(Reason("ring-size-unknown", size=size[:40]))
    return circumference / pi


def ring_of(size: str, thickness_mm: float) -> Part:
    radius = bore_mm(size) / 2
    return Part(Circle(0, 0, radius + thickness_mm), (Circle(0, 0, radius),))
