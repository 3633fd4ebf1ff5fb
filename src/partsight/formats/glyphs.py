"""What the readers of outline fonts and of single-line fonts share."""

from __future__ import annotations

import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
from fontTools.pens.basePen import BasePen

from partsight.core.errors import InputError
from partsight.core.reasons import Reason

FONTS = Path(__file__).with_name("fonts")
FLATNESS = 2e-4  # of an em


class Strokes(BasePen):  # type: ignore[misc]
    """A pen that keeps a glyph's curves as chords."""

    def __init__(self, flatness: float) -> None:
        super().__init__()
        self._flatness = flatness
        self.strokes: list[list[Any]] = []

    def _moveTo(self, point: Any) -> None:
        self.strokes.append([point])

    def _lineTo(self, point: Any) -> None:
        self.strokes[-1].append(point)

    def _curveToOne(self, *points: Any) -> None:
        controls = np.array([self.strokes[-1][-1], *points], float)
        count = int((0.75 * np.abs(np.diff(controls, 2, axis=0)).max() / self._flatness) ** 0.5) + 1
        t = np.linspace(0, 1, min(count, 1000) + 1)[1:, None]
        weights = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3])
        self.strokes[-1] += (weights @ controls).tolist()


def missing_character(character: str) -> InputError:
    name = unicodedata.name(character, "unnamed").lower()
    cause = Reason("font-lacks-character", character=character, point=ord(character), name=name)
    return InputError(Reason("choose-another-font", cause=cause))
