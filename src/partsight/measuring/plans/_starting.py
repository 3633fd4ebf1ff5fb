"""A starting plan from a drawing: its own dimensions and tolerances first, and general ones for the rest."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from partsight.core.drawing import Label
from partsight.core.errors import InputError
from partsight.core.plan import MOST_CHECKS, SIZES, Check, Place
from partsight.core.reasons import Reason
from partsight.formats.dxf_dimensions import Annotations, Dimension
from partsight.measuring.plans._dimensioned import Matcher, Wish, by_centre, by_edge
from partsight.measuring.plans._drawn import Drawn, DrawnPart, Named
from partsight.measuring.plans._elements import cross
from partsight.measuring.plans._general import (
    LARGEST_ROUNDED_CORNER_MM,
    SMALLEST_GENERAL_MM,
    GeneralClass,
    angular_tolerance_deg,
    fit_deviations_mm,
    linear_tolerance_mm,
    rounded_corner_tolerance_mm,
)
from partsight.measuring.plans._suggested import suggested_checks, suggested_datums

_GENERAL_NOTE = re.compile(r"\b2768(?:-1)?[\s:-]*(f|m|c|v)(?:[hkl]|ine|edium|ittel|oarse|ery|ein)?\b", re.IGNORECASE)
_SHOWN_UNITS_MM = (1.0, 25.4)
_OTHER_SIZE = 0.005  # a typed size that differs from the drawn one by more is not just rounded
_WIDEST_CORNER = np.radians(150)  # an arc that turns further is the end of a tab


@dataclass(frozen=True)
class StartingPlan:
    datums: list[Place]
    checks: list[Check]
    sources: list[Reason]  # of each check's limits
    general: GeneralClass
    dimensioned: int  # how many of the checks are the drawing's own dimensions
    notes: list[Reason]  # on what the drawing says and the plan does not


def stated_class(texts: list[Label]) -> GeneralClass | None:
    matches = filter(None, (_GENERAL_NOTE.search(label.text) for label in texts))
    return next((cast(GeneralClass, match[1].lower()) for match in matches), None)


def _quoted(text: str, place: complex) -> Reason:
    return Reason("annotation-at", text=text[:100], x=place.real, y=place.imag)


def _role(wish: Wish, named: Named) -> tuple[Drawn, str]:
    """A feature, and what the check fixes of it."""
    return named.feature, {"diameter": "size", "radius": "size", "angle": "angle"}.get(wish.kind, "place")


def _is_rounded_corner(feature: Drawn) -> bool:
    if feature.shape != "arc" or feature.sweep > _WIDEST_CORNER or round(feature.radius, 4) > LARGEST_ROUNDED_CORNER_MM:
        return False
    start, following = feature.path[:2]
    return bool(cross(following - start, feature.point - start) > 0)  # its centre is on the metal's side


class Planner:
    def __init__(self, drawn: DrawnPart, mm_per_unit: float, general: GeneralClass) -> None:
        self._drawn = drawn
        self._mm_per_unit = mm_per_unit
        self._general = general
        self._matcher = Matcher(drawn)
        self._names: Counter[str] = Counter()
        self.checks: list[Check] = []
        self.sources: list[Reason] = []
        self.notes: list[Reason] = []
        self.fixed: Counter[tuple[Drawn, str]] = Counter()

    def place(self, named: Named, *, by_its_centre: bool = False) -> Place:
        """In the drawing's unit. A circle is best known by its centre, if that is no other circle's."""
        place = named.place
        if by_its_centre and named.feature.shape == "circle":
            is_alone = len(self._drawn.near(named.feature.point, ["circle"])) == 1
            place = named.feature.point if is_alone else named.feature.on_edge
        digits = 4 + round(np.log10(self._mm_per_unit))
        return round(place.real / self._mm_per_unit, digits), round(place.imag / self._mm_per_unit, digits)

    def datum(self, feature: Drawn) -> Place:
        return self.place(
            by_edge(feature) if feature.shape in ("line", "arc") else by_centre(feature), by_its_centre=True
        )

    def _general_deviations(self, wish: Wish) -> tuple[float, float]:
        if wish.kind == "angle":
            allowed = angular_tolerance_deg(min(named.feature.length for named in wish.named), self._general)
        elif wish.kind == "radius" and _is_rounded_corner(wish.named[0].feature):
            allowed = rounded_corner_tolerance_mm(wish.size, self._general)
        else:
            allowed = linear_tolerance_mm(wish.size, self._general)
        return (-allowed, allowed) if wish.kind in SIZES else (0, 2 * allowed)

    def add(
        self, wish: Wish, source: Reason, deviations: tuple[float, float] | None = None, size: float | None = None
    ) -> None:
        nominal = (size or wish.size) if wish.kind in SIZES else 0
        features = [named.feature.name for named in wish.named]
        name = f"{wish.kind.capitalize()} {' to '.join(features)}"
        if wish.all_around:
            name = name.partition("-line")[0].partition("-arc")[0]
        if wish.along is not None:
            name += {0.0: " in x", 90.0: " in y"}.get(wish.along, f" at {wish.along}\N{DEGREE SIGN}")
        self._names[name] += 1
        fields: dict[str, Any] = {
            "name": name if self._names[name] == 1 else f"{name} ({self._names[name]})",
            "kind": wish.kind,
            "at": [self.place(named, by_its_centre=wish.kind != "distance") for named in wish.named],
            "limits": [max(0, round(nominal + one, 4)) for one in deviations or self._general_deviations(wish)],
            "nominal": round(size, 4) if size and abs(size - wish.size) > 5e-5 else None,
            "along": wish.along,
        }
        self.checks.append(Check(**fields | ({"all_around": True} if wish.all_around else {})))
        self.sources.append(source)

    def _shown_mm(self, dimension: Dimension) -> float:
        """The unit of its numbers. A factor that converts no unit is a view's scale, or a template's."""
        if dimension.kind == "angle":
            return 1.0
        shown_mm = self._mm_per_unit / dimension.factor
        return next((unit for unit in _SHOWN_UNITS_MM if np.isclose(shown_mm, unit, rtol=1e-3)), self._mm_per_unit)

    def _add_dimensioned(self, wish: Wish, dimension: Dimension, told: Reason) -> None:
        unit = self._shown_mm(dimension)
        size = dimension.size and dimension.size * unit
        deviations = dimension.deviations and (dimension.deviations[0] * unit, dimension.deviations[1] * unit)
        slack = max(_OTHER_SIZE * wish.size, np.ptp(deviations or [0]), 0.05)
        if not dimension.is_understood:
            self.notes.append(Reason("annotation-not-read", annotation=told))
        elif size and abs(size - wish.size) > slack:
            self.notes.append(Reason("dimension-not-to-scale", drawn=wish.size, annotation=told))
        elif dimension.fit and not (deviations := deviations or fit_deviations_mm(dimension.fit, size or wish.size)):
            self.notes.append(Reason("fit-not-known", fit=dimension.fit, annotation=told))
        elif deviations:
            self.add(wish, Reason("limits-from-drawing"), deviations, size)
        else:
            self.add(wish, Reason("limits-general", general=self._general), size=size)

    def add_dimension(self, dimension: Dimension) -> None:
        scale = self._mm_per_unit
        in_mm = replace(
            dimension, points=tuple(point * scale for point in dimension.points), place=dimension.place * scale
        )
        first, second = dimension.points[:2]
        measured = abs(((second - first) / dimension.direction).real if dimension.kind == "linear" else second - first)
        number = "" if dimension.kind == "angle" else f"{measured * (2 if dimension.kind == 'diameter' else 1):.4g}"
        told = _quoted(dimension.text.replace("<>", number), dimension.place)
        wishes = self._matcher.wishes(in_mm)
        if not wishes and measured:  # the ordinate of the origin itself is 0
            self.notes.append(Reason("dimension-without-feature", annotation=told))
        elif 0 < len(wishes) < dimension.count:
            self.notes.append(Reason("dimension-of-several", count=len(wishes), annotation=told))
        for wish in wishes:
            self._add_dimensioned(wish, dimension, told)
            # One dimension may fix a centre in just one direction.
            self.fixed.update(_role(wish, named) for named in wish.named)

    def is_fixed(self, wish: Wish) -> bool:
        """Whether the drawing's dimensions already do its job."""
        if wish.kind == "angle":
            return bool(self.fixed[_role(wish, wish.named[1])])
        if wish.kind == "profile":
            loop = wish.named[0].feature.loop
            sides = [one for one in self._drawn.features if one.loop == loop and one.shape in ("line", "arc")]
            return all(self.fixed[side, "size" if side.shape == "arc" else "place"] for side in sides)
        least = 2 if wish.kind == "position" else 1
        return all(self.fixed[_role(wish, named)] >= least for named in wish.named)


def _unread_notes(annotations: Annotations) -> Iterator[Reason]:
    toleranced = [label for label in annotations.texts if "±" in label.text]
    for label in annotations.unread + toleranced:
        yield Reason("annotation-not-read", annotation=_quoted(label.text, complex(label.x, label.y)))
    factors = {round(one.factor, 3) for one in annotations.dimensions if one.kind != "angle"} - {1, 25.4, 0.039}
    if factors:
        yield Reason("dimensions-scaled", factor=max(factors))


def starting_plan(
    drawn: DrawnPart, mm_per_unit: float, annotations: Annotations, general: GeneralClass | None
) -> StartingPlan:
    """With no `general` class of ISO 2768, it is the one that the drawing names, or else medium."""
    general = general or stated_class(annotations.texts) or "m"
    planner = Planner(drawn, mm_per_unit, general)
    for dimension in annotations.dimensions:
        planner.add_dimension(dimension)
    dimensioned = len(planner.checks)
    datums = suggested_datums(drawn)
    for wish in suggested_checks(drawn, datums):
        if not planner.is_fixed(wish) and (wish.size >= SMALLEST_GENERAL_MM or wish.kind not in SIZES):
            planner.add(wish, Reason("limits-undimensioned", general=general))
    if not planner.checks:
        raise InputError(Reason("part-too-small-to-plan", least_mm=SMALLEST_GENERAL_MM))
    if len(planner.checks) > MOST_CHECKS:
        raise InputError(Reason("plan-too-long", count=len(planner.checks), most=MOST_CHECKS))
    places = list(map(planner.datum, datums))
    notes = list(dict.fromkeys([*planner.notes, *_unread_notes(annotations)]))
    return StartingPlan(places, planner.checks, planner.sources, general, dimensioned, notes)
