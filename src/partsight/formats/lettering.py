"""Text as outlines, shaped by HarfBuzz: kerning, accents, ligatures and joined scripts are the font's own."""

from __future__ import annotations

import re
import unicodedata
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

import bidi
import numpy as np
import shapely
import uharfbuzz
from fontTools.unicodedata import script

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork, filled
from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason
from partsight.formats.files import read_bytes
from partsight.formats.glyphs import FLATNESS, FONTS, Strokes, missing_character
from partsight.formats.stroke_font import SHIPPED_FONTS, single_lines

DEFAULT_FONT = FONTS / "DejaVuSans.ttf"
MAX_CHARACTERS = 2000
_MAX_FONT_MB = 100
_SHARED_SCRIPTS = ("Zyyy", "Zinh", "Zzzz")


class _Run(NamedTuple):
    """A stretch of one script and one direction."""

    start: int
    length: int
    level: int  # odd from right to left


def _levels(line: str) -> list[int]:
    """Each character's level by the Unicode bidirectional algorithm."""
    # Shaping needs the levels and not the reordered text. The library gives them only as a listing, one for each byte.
    encoded = [character.encode(errors="replace") for character in line]
    listing = str(bidi.get_display(b"".join(encoded).decode(), debug=True))
    levels = re.findall(r"Level\(\n\s*(\d+)", listing)
    return [int(levels[end - 1]) for end in accumulate(map(len, encoded))]


def _scripts(line: str) -> list[str]:
    """Spaces, digits and accents take the script of the letter before them, or else of the first."""
    scripts = [script(character) for character in line]
    scripts[0] = next((name for name in scripts if name not in _SHARED_SCRIPTS), "")
    return list(accumulate(scripts, lambda before, name: before if name in _SHARED_SCRIPTS else name))


def _runs(line: str) -> list[_Run]:
    """From left to right."""
    levels = _levels(line)
    runs = []
    start = 0
    for (level, _), characters in groupby(zip(levels, _scripts(line), strict=True)):
        runs.append(_Run(start, len(list(characters)), level))
        start += runs[-1].length
    for level in range(max(levels), 0, -1):
        stretches = groupby(runs, lambda run, least=level: run.level >= least)  # type: ignore[misc]
        runs = [run for is_reversed, stretch in stretches for run in list(stretch)[:: -1 if is_reversed else 1]]
    return runs


def _line(line: str, font: Any, em: float) -> tuple[list[Array], float]:
    """The rings of one line on its baseline, and its width."""
    rings = []
    x = 0.0
    for start, length, level in _runs(line):
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints(list(map(ord, line)), start, length)
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.guess_segment_properties()
        uharfbuzz.shape(font, buffer)
        for glyph, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            pen = Strokes(FLATNESS * em)
            character = line[glyph.cluster]
            font.draw_glyph_with_pen(glyph.codepoint, pen)
            should_show = place.x_advance and unicodedata.category(character)[0] in "LNPS"
            if not glyph.codepoint or (should_show and not pen.strokes):
                raise missing_character(character)
            rings += [np.add(ring, (x + place.x_offset, place.y_offset)) for ring in pen.strokes]
            x += place.x_advance
    return rings, x


def _read_font(path: Path) -> Any:
    with naming(path):
        content = read_bytes(path, limit_mb=_MAX_FONT_MB)
        face = uharfbuzz.Face(content)
        if not face.glyph_count:
            raise InputError(Reason("font-for-web") if content.startswith(b"wOF") else Reason("not-a-font"))
    return uharfbuzz.Font(face)


def _outlines(text: str, font_file: Path) -> Artwork:
    font = _read_font(font_file)
    em = font.face.upem
    glyph = font.get_nominal_glyph(ord("H"))
    capital = (glyph and font.get_glyph_extents(glyph).y_bearing) or 0.7 * em
    extents = font.get_font_extents("ltr")
    shapes = []
    for number, line in enumerate(unicodedata.normalize("NFC", text).expandtabs(4).splitlines()):
        rings, width = _line(line, font, em) if line else ([], 0)
        baseline = -number * (extents.ascender - extents.descender + extents.line_gap)
        shapes.append(filled([np.add(ring, (-width / 2, baseline)) / capital for ring in rings], even_odd=False))
    return Artwork(shapely.union_all([shapely.MultiPolygon(), *shapes]))


def lettering(text: str, font_file: Path | None = None) -> Artwork:
    """Lines are centred on each other, and capitals are 1 high. The font may be a shipped one's name."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(Reason("text-too-long", most=MAX_CHARACTERS))
    path = SHIPPED_FONTS.get(str(font_file).lower(), font_file or DEFAULT_FONT)
    artwork = single_lines(text, path) if path.suffix.lower() == ".svg" else _outlines(text, path)
    with naming(Reason("word-the-text")):
        return artwork.checked()
