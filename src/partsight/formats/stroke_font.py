"""Text in single lines, from an SVG font such as Inkscape's Hershey Text uses."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from fontTools.svgLib.path import parse_path

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork
from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason
from partsight.formats.files import read_bytes
from partsight.formats.glyphs import FLATNESS, FONTS, Strokes, missing_character

SHIPPED_FONTS = {"line-sans": FONTS / "EMSReadability.svg", "line-script": FONTS / "EMSAllure.svg"}
_MAX_FILE_MB = 20
_PLAIN = dict.fromkeys("\u2018\u2019\u02bc", "'") | dict.fromkeys("\u201c\u201d\u201e", '"')  # for what phones type
_LINE_PITCH = 1.6  # capitals


@dataclass(frozen=True)
class _Font:
    glyphs: dict[str, tuple[str, float]]  # each character's path and advance
    em: float

    def strokes(self, character: str) -> list[Array]:
        pen = Strokes(FLATNESS * self.em)
        try:
            parse_path(self.glyphs[character][0], pen)
        except (ValueError, TypeError, IndexError):
            raise InputError(Reason("not-a-font")) from None
        return [np.array(stroke, float) @ [1, 1j] for stroke in pen.strokes if len(stroke) > 1]

    def line(self, text: str) -> list[Array]:
        """Centred on 0, and on its baseline."""
        strokes = []
        x = 0.0
        for typed in text:
            character = typed if typed in self.glyphs else _PLAIN.get(typed, typed)
            if character not in self.glyphs or not (character.isspace() or self.glyphs[character][0]):
                raise missing_character(character)
            strokes += [stroke + x for stroke in self.strokes(character)]
            x += self.glyphs[character][1]
        return [stroke - x / 2 for stroke in strokes]


@lru_cache(4)
def _parsed(content: bytes) -> _Font:
    try:
        font: Any = ElementTree.fromstring(content).find(".//{*}font")
        usual = font.get("horiz-adv-x", 0)
        glyphs = {
            glyph.get("unicode"): (glyph.get("d", ""), float(glyph.get("horiz-adv-x", usual)))
            for glyph in font.iterfind("{*}glyph")
        }
        return _Font(glyphs, max(1.0, float(font.find("{*}font-face").get("units-per-em", 1000))))
    except (ElementTree.ParseError, AttributeError, ValueError, LookupError):
        raise InputError(Reason("not-a-font")) from None


def single_lines(text: str, path: Path) -> Artwork:
    """Lines are centred on each other, and capitals are 1 high."""
    with naming(path):
        font = _parsed(read_bytes(path, limit_mb=_MAX_FILE_MB))
    tallest = font.strokes("H") if "H" in font.glyphs else []
    capital = float(np.ptp(np.concatenate(tallest).imag)) if tallest else 0
    strokes = [
        stroke / (capital or 0.7 * font.em) - 1j * number * _LINE_PITCH
        for number, line in enumerate(unicodedata.normalize("NFC", text).expandtabs(4).splitlines())
        for stroke in font.line(line)
    ]
    return Artwork(lines=shapely.MultiLineString([np.column_stack([line.real, line.imag]) for line in strokes]))
