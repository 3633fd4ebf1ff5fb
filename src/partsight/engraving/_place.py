"""From a placement to artwork on its surface's map."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._band import on_band
from partsight.engraving._blank import Blank
from partsight.engraving._face import on_face
from partsight.engraving._placement import Placed, Placement, chained


def place(placement: Placement, blank: Blank) -> Placed:
    """Size, repeat and position artwork. What does not fit is refused, and never clipped."""
    layout = placement.layout
    if layout.curved and layout.surface != "face":
        raise InputError(Reason("curved-needs-face"))
    if layout.hole > 1 and layout.surface != "inner":
        raise InputError(Reason("hole-needs-inner-wall"))
    turn = np.exp(1j * np.radians(layout.angle_deg))
    turned = placement.artwork.scaled(turn)
    middle = turned.middle
    art = turned.shifted(-middle)
    if layout.surface != "face":
        length = blank.wall(layout.wall).length
        placed = on_band(art, placement, length, 0, blank.section(layout.wall).width_mm, blank.views.get(layout.wall))
    elif layout.mark or layout.mark_deg is not None:
        raise InputError(Reason("mark-needs-picture"))
    else:
        placed = on_face(art, placement, blank)
    moves = [chained(lambda points: points * turn - middle, move) for move in placed.moves]
    return replace(placed, moves=moves, given=placement.artwork.whole.bounds)
