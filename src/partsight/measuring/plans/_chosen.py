"""Checks and datums on features that a person has pointed at."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from partsight.core.plan import SIZES, Check, Kind, Place
from partsight.core.reasons import Reason
from partsight.formats.dxf_dimensions import Annotations
from partsight.formats.names import numbered
from partsight.measuring.plans._dimensioned import Wish, by_centre, by_edge
from partsight.measuring.plans._drawn import Drawn, DrawnPart, Named
from partsight.measuring.plans._elements import Element
from partsight.measuring.plans._frame import BEST_FIT
from partsight.measuring.plans._kinds import KINDS, Given
from partsight.measuring.plans._resolve import Inspection, check_count_of_places
from partsight.measuring.plans._starting import Planner, stated_class
from partsight.measuring.plans._suggested import from_datums_mm


def _named(kind: Kind, feature: Drawn) -> Named:
    """A distance runs to a curve's centre. Otherwise its edge names it, as others may share that centre."""
    has_edge = feature.shape in ("line", "arc", "circle")
    return by_edge(feature) if has_edge and not (kind == "distance" and feature.radius) else by_centre(feature)


def _size(kind: Kind, named: Sequence[Named], inspection: Inspection) -> float:
    """The drawn size, or for a zone the length that it rests on."""
    first, last = named[0].feature, named[-1].feature
    if kind == "angle":
        return float(abs(np.degrees(np.angle(-last.direction / first.direction))))
    if kind in SIZES and (read := KINDS[kind].read):
        elements = [Element.drawn(one.feature) for one in named]
        return float(read(Given(Check(name=kind, kind=kind, limits=(0, 1)), named, elements, BEST_FIT)).variants[0])
    if kind == "position":
        return from_datums_mm(first, inspection.datums) if inspection.datums else inspection.drawn.size
    return max(2 * one.feature.radius or one.feature.length for one in named)


def chosen_check(
    inspection: Inspection,
    mm_per_unit: float,
    annotations: Annotations,
    kind: Kind,
    features: Sequence[Drawn],
    taken: Collection[str],
) -> Check:
    """With the drawing's general tolerance, and a name that is not `taken`."""
    check_count_of_places(kind, len(features))
    general = stated_class(annotations.texts) or "m"
    planner = Planner(inspection.drawn, mm_per_unit, general)
    named = [_named(kind, feature) for feature in features]
    planner.add(Wish(kind, named, _size(kind, named, inspection)), Reason("limits-general", general=general))
    (check,) = planner.checks
    return check.model_copy(update={"name": next(name for name in numbered(check.name) if name not in taken)})


def chosen_datum(drawn: DrawnPart, mm_per_unit: float, feature: Drawn) -> Place:
    return Planner(drawn, mm_per_unit, "m").datum(feature)
