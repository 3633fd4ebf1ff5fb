"""Datums, and checks for what a drawing leaves without a dimension."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from partsight.measuring.plans._dimensioned import SQUARE, Wish, by_centre, by_edge, extreme
from partsight.measuring.plans._drawn import Drawn, DrawnPart
from partsight.measuring.plans._elements import cross

_DATUM_EDGE = 0.25  # of the part's size; a shorter line gives no steady direction
_MOST_SIDES = 24  # a loop with more is a gear or a free curve, and gets one profile
_SHORT_SIDE = 0.3  # of the part's size; the angle of a shorter line is left to a profile
_LEAST_SWEEP = np.radians(85)  # a shorter arc tells little of its radius
_HALF_TURN = np.radians(170)


def suggested_datums(drawn: DrawnPart) -> list[Drawn]:
    """Two long outer edges at right angles, or else the middle of a round part and a hole, or else two holes."""
    outer = [feature for feature in drawn.features if feature.loop == 0]
    edges = [one for one in outer if one.shape == "line" and one.length > _DATUM_EDGE * drawn.size]
    edges.sort(key=lambda line: (-round(line.length, 3), round(line.point.real + line.point.imag, 3)))
    for first in edges:
        if square := [line for line in edges if abs((line.direction / first.direction).real) < SQUARE]:
            return [first, square[0]]
    circles = [feature for feature in drawn.features if feature.shape == "circle"]
    holes = [feature for feature in drawn.features if feature.loop and feature.shape in ("circle", "opening")]
    if outer[0].shape == "circle":
        origin = min(
            (one for one in circles if abs(one.point - outer[0].point) < drawn.reach), key=lambda one: one.radius
        )
    elif holes:
        middle = np.mean([hole.point for hole in holes])
        origin = max(holes, key=lambda hole: round(abs(hole.point - middle), 3))
    else:
        return edges[:1]
    furthest = max([origin, *holes], key=lambda hole: round(abs(hole.point - origin.point), 3))
    return [origin, furthest] if abs(furthest.point - origin.point) > drawn.reach else [origin, *edges[:1]]


def from_datums_mm(feature: Drawn, datums: Sequence[Drawn]) -> float:
    """The longer of the lengths that place it."""
    return max(
        abs(float(cross(datum.direction, feature.point - datum.point)))
        if datum.shape == "line"
        else abs(feature.point - datums[0].point)
        for datum in datums
    )


def _placed(feature: Drawn, drawn: DrawnPart, datums: Sequence[Drawn]) -> Iterator[Wish]:
    """ISO 2768 has no tolerance for a position, so the zone is as wide as that of the distance from the datums."""
    if not datums or feature is datums[0]:
        return
    origin = datums[0]
    if origin.shape == "circle" == feature.shape and abs(feature.point - origin.point) < drawn.reach / 10:
        yield Wish("concentricity", [by_edge(feature), by_edge(origin)], 2 * max(feature.radius, origin.radius))
    elif feature in datums and origin.shape != "line":
        yield Wish("distance", [by_centre(origin), by_centre(feature)], abs(feature.point - origin.point))
    else:
        yield Wish("position", [by_centre(feature)], from_datums_mm(feature, datums))


def _of_lines(lines: list[Drawn], size_mm: float) -> Iterator[Wish]:
    """Each from the longest that is parallel to it, and each of those by its angle to the longest of all."""
    leaders: list[Drawn] = []
    for line in sorted(lines, key=lambda line: -round(line.length, 3)):
        leader = next((one for one in leaders if abs(cross(one.direction, line.direction)) < SQUARE), None)
        if leader:
            yield Wish(
                "distance",
                [by_edge(leader), by_edge(line)],
                float(abs(cross(leader.direction, line.point - leader.point))),
            )
        elif not leaders:
            leaders.append(line)
        elif line.length > _SHORT_SIDE * size_mm:
            angle = abs(np.degrees(np.angle(-line.direction / leaders[0].direction)))
            yield Wish("angle", [by_edge(leaders[0]), by_edge(line)], float(angle))
            leaders.append(line)


def _of_arcs(arcs: list[Drawn]) -> Iterator[Wish]:
    for arc in arcs:
        if arc.sweep > _LEAST_SWEEP:
            yield Wish("radius", [by_edge(arc)], arc.radius)
    ends = [arc for arc in arcs if arc.sweep > _HALF_TURN]
    if len(ends) == 2:  # a slot or a link, whose length is over both
        direction = complex(np.exp(1j * np.angle(ends[1].point - ends[0].point)))
        if (first := extreme(ends[0], -direction)) and (second := extreme(ends[1], direction)):
            yield Wish("distance", [first, second], abs(second.place - first.place))


def _of_loop(features: list[Drawn], drawn: DrawnPart, datums: Sequence[Drawn]) -> Iterator[Wish]:
    whole = features[0]
    if whole.shape == "circle":
        yield Wish("diameter", [by_edge(whole)], 2 * whole.radius)
    if whole.shape in ("circle", "opening"):
        yield from _placed(whole, drawn, datums)
    lines, arcs = ([feature for feature in features if feature.shape == shape] for shape in ("line", "arc"))
    if not (sides := lines + arcs):
        return
    sizes = [*_of_lines(lines, drawn.size), *_of_arcs(arcs)] if len(sides) <= _MOST_SIDES else []
    yield from sizes
    # Only a distance fixes where a side lies, or for an arc its radius with the tangent sides.
    fixed = {named.feature for wish in sizes if wish.kind != "angle" for named in wish.named}
    if not fixed.issuperset(sides):
        yield Wish("profile", [by_edge(max(sides, key=lambda side: side.length))], drawn.size, all_around=True)


def suggested_checks(drawn: DrawnPart, datums: Sequence[Drawn]) -> Iterator[Wish]:
    """Enough to fix each size and place once."""
    for _, features in groupby(drawn.features, key=lambda feature: feature.loop):
        yield from _of_loop(list(features), drawn, datums)
