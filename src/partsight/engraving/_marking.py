"""A placement with all that is burned for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import shapely

from partsight.core.artwork import Artwork
from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason
from partsight.core.settings import Layout
from partsight.engraving._blank import Blank
from partsight.engraving._lines import Lines, Pass, check_moves
from partsight.engraving._pictures import dithered, relief_layers
from partsight.engraving._place import place
from partsight.engraving._placement import Placed, Placement
from partsight.engraving._project import StoredPlacement
from partsight.engraving._strokes import outlines_of, strokes_of
from partsight.engraving._trial import Trial

_MOST_SHOWN = 6000  # hatch lines; a picture cannot show more


@dataclass(frozen=True)
class Marking:
    name: str
    placement: Placement
    placed: Placed
    passes: list[Pass]  # on its surface's map

    @property
    def layout(self) -> Layout:
        return self.placed.layout

    @property
    def outlines(self) -> Lines:
        """All that is burned lies on or within these."""
        return outlines_of(self.placed.artwork)

    @property
    def depth_mm(self) -> float:
        """Of the floor that it leaves, where that is known."""
        return max(one.depth_mm for one in self.passes) + (self.layout.layer_mm or 0)

    @cached_property
    def shown(self) -> Lines:
        """As few lines as look like it in a picture. Shades are shown as they are, and have none."""
        if self.placement.picture:
            return Lines.of([])
        lines = Lines.joined([one.lines for one in self.passes if not one.depth_mm]).each()
        hatching = [line for line in lines if len(line) == 2]
        return Lines.of([line for line in lines if len(line) > 2] + hatching[:: len(hatching) // _MOST_SHOWN + 1])


def _trial_passes(placed: Placed, trial: Trial) -> Iterator[Pass]:
    for move, (square, power, feed) in product(placed.moves, trial.squares()):
        artwork = Artwork(shapely.segmentize(square, 0.05)).mapped(move)
        yield Pass(Lines.of(strokes_of(replace(placed, artwork=artwork, period_mm=None))), power=power, feed=feed)
    labels = replace(placed, artwork=Artwork(lines=placed.artwork.lines))
    yield Pass(Lines.of(strokes_of(labels)), power=trial.powers[-1], feed=trial.feeds[len(trial.feeds) // 2])


def _passes(placement: Placement, placed: Placed) -> list[Pass]:
    layout = placed.layout
    picture = placement.picture
    if picture and picture.kind == "relief":
        if layout.passes > 1:
            raise InputError(Reason("relief-has-no-passes"))
        return list(relief_layers(placed, picture.darkness))
    if layout.depth_mm:
        raise InputError(Reason("depth-needs-relief"))
    if not layout.hatch_mm and (picture or layout.cross_hatch):
        raise InputError(Reason("hatch-spacing-needed"))
    if picture:
        once = [Pass(dithered(placed, picture.darkness, layout.hatch_mm or 0))]
    elif placement.trial:
        once = list(_trial_passes(placed, placement.trial))
    else:
        once = [Pass(Lines.of(strokes_of(placed)))]
    depths_mm = [number * (layout.layer_mm or 0) for number in range(layout.passes)]
    return [replace(one, depth_mm=depth_mm) for depth_mm in depths_mm for one in once]


def lay_out(stored: StoredPlacement, blank: Blank) -> Marking:
    name = stored.name[:40]
    with naming(f"'{name}'"):
        placement = stored.placement()
        placed = place(placement, blank)
        passes = [one for one in _passes(placement, placed) if len(one.lines)]
        if not passes:
            raise InputError(Reason("picture-is-blank") if placement.picture else Reason("artwork-too-small"))
        check_moves(sum(len(one.lines.points) for one in passes))
        return Marking(name, placement, placed, passes)
