"""An engraving for a galvo's own software, which turns the part itself once it is told the diameter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import pi

from partsight.commands.results import Files
from partsight.core.reasons import Reason
from partsight.engraving import Blank, Marking
from partsight.formats.flat_artwork import Flat, encode_flat_dxf, encode_flat_svg

_ROUND_ENOUGH = 0.002  # the share by which its area may fall short of a circle's of the same perimeter


def is_flat(marking: Marking) -> bool:
    """Such software makes its own layers, dots and trial grids."""
    return not (marking.placement.picture or marking.placement.trial)


def flats_of(markings: Sequence[Marking]) -> list[Flat]:
    return [Flat(marking.placed.artwork, bool(marking.layout.hatch_mm)) for marking in markings]


def diameter_mm(marking: Marking, blank: Blank) -> float | None:
    """Of a circle as long as its wall."""
    return None if marking.layout.surface == "face" else blank.wall(marking.layout.wall).length / pi


def flat_files(markings: Sequence[Marking]) -> Files:
    """The walls of several holes cannot share a file. The last artwork's has the plain name."""
    files: Files = {}
    for wall in {marking.layout.wall for marking in markings}:
        if flats := flats_of([one for one in markings if one.layout.wall == wall and is_flat(one)]):
            stem = "artwork" if wall == markings[-1].layout.wall else f"artwork-hole-{wall}"
            files |= {f"{stem}.svg": encode_flat_svg(flats), f"{stem}.dxf": encode_flat_dxf(flats)}
    return files


def flat_warnings(markings: Sequence[Marking], blank: Blank) -> Iterator[Reason]:
    """What such software will get wrong."""
    if left_out := [marking.name for marking in markings if not is_flat(marking)]:
        yield Reason("shades-not-in-flat-files", names=left_out)
    if any(marking.layout.passes > 1 or marking.layout.cross_hatch for marking in markings):
        yield Reason("passes-not-in-flat-files")
    layout = markings[-1].layout
    if layout.surface == "face":
        return
    wall = blank.wall(layout.wall)
    if 4 * pi * wall.loop.area / wall.length**2 < 1 - _ROUND_ENOUGH:
        yield Reason("flat-wall-not-round")
    if blank.section(layout.wall).crown_mm:
        yield Reason("flat-wall-domed")
