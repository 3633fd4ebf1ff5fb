"""A plan with each place turned into a feature of the drawing. Whatever could not be measured is refused here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partsight.core.errors import InputError, naming
from partsight.core.plan import SIZES, Check, Kind, Plan
from partsight.core.reasons import Reason
from partsight.measuring._align import as_point
from partsight.measuring._reports import CheckResult, PlanUsed
from partsight.measuring.plans._drawn import Drawn, DrawnPart, Named, Shape
from partsight.measuring.plans._elements import Element, cross
from partsight.measuring.plans._frame import BEST_FIT, direction_of
from partsight.measuring.plans._general import linear_tolerance_mm
from partsight.measuring.plans._kinds import KINDS, Given

DATUM_SHAPES: tuple[Shape, ...] = ("circle", "opening", "line", "arc")
_ALIGNED = np.sin(np.radians(0.1))
_AS_NEAR = 0.1  # of the reach
_MOST_TIMES = 2  # by which limits may miss the drawing's size; further off, they are meant as something else
_COMMON_KEYS = {"name", "kind", "at", "limits"}


@dataclass(frozen=True)
class Step:
    """One check, with its features."""

    number: int
    check: Check
    named: Sequence[Named]
    drawn_value: float
    size_limits: tuple[float, float] | None = None  # of the diameter that gives a position its bonus

    @property
    def features(self) -> list[Drawn]:
        return [named.feature for named in self.named]

    @property
    def uses_datums(self) -> bool:
        check = self.check
        is_lone_line = check.kind in ("parallelism", "perpendicularity") and len(self.named) == 1
        return is_lone_line or check.kind in ("position", "profile") or check.along is not None

    def explains_mm(self, value: float) -> float:
        """About how far an edge lies from the drawing's where the check has this value."""
        error = abs(value - self.drawn_value)
        if self.check.kind == "angle":
            return float(np.radians(error) * min(feature.length for feature in self.features))
        return error / 2 if self.check.kind in ("diameter", "position", "concentricity", "profile") else error


@dataclass(frozen=True)
class Inspection:
    """A plan that is ready to be measured."""

    plan: Plan
    drawn: DrawnPart
    datums: list[Drawn]
    steps: list[Step]

    @property
    def band_mm(self) -> float:
        """For every edge. If the plan states none, it is ISO 2768's medium tolerance for the whole part."""
        return self.plan.tolerance_mm or linear_tolerance_mm(self.drawn.size, "m")

    def explained_mm(self, results: Sequence[CheckResult]) -> dict[int, float]:
        """For each loop, how far from the drawing's its checks have found it, by its size and by its place.

        Their limits do not count, or one loose check would let any notch or bite pass.
        """
        loops = range(len(self.drawn.loops))
        most: dict[tuple[int, bool], float] = defaultdict(float)
        for step, result in zip(self.steps, results, strict=True):
            if result.value is None:
                continue
            for loop in [feature.loop for feature in step.features] or loops:
                key = (loop, step.check.kind in ("diameter", "radius"))
                most[key] = max(most[key], step.explains_mm(result.value))
        return {loop: most[loop, True] + most[loop, False] for loop in loops}

    @cached_property
    def finest_mm(self) -> float:
        """A burr that is higher than any size's limits are apart matters."""
        lengths = [step.check.limits for step in self.steps if step.check.kind in ("diameter", "radius", "distance")]
        return min([self.band_mm, *(high - low for low, high in lengths)])

    def as_used(self, file: str) -> PlanUsed:
        return PlanUsed(
            file=file,
            name=self.plan.name,
            revision=self.plan.revision,
            datums=[datum.name for datum in self.datums],
            datums_at_mm=[as_point(datum.on_edge) for datum in self.datums],
        )

    @property
    def notes(self) -> list[Reason]:
        """Limits may leave out the drawn size, as a fit's do, but by more than their own width it may be a slip."""
        notes = []
        for step in self.steps:
            low, high = step.check.limits
            if step.check.kind in SIZES and not 2 * low - high - 0.1 <= step.drawn_value <= 2 * high - low + 0.1:
                notes.append(Reason("limits-beside-drawing", name=step.check.name, drawn=step.drawn_value))
        return notes


def _shape_word(shape: Shape) -> Reason:
    return {
        "circle": Reason("word-circle"),
        "arc": Reason("word-arc"),
        "line": Reason("word-line"),
        "opening": Reason("word-opening"),
        "corner": Reason("word-corner"),
    }[shape]


class _Finder:
    """Places are typed, and so are told, in the drawing's own unit."""

    def __init__(self, drawn: DrawnPart, mm_per_unit: float) -> None:
        self._drawn = drawn
        self._mm_per_unit = mm_per_unit

    def _told(self, feature: Drawn, place: complex) -> Reason:
        place = complex(np.round(place / self._mm_per_unit, 4)) + 0
        return Reason("feature-at", feature=feature.name, x=place.real, y=place.imag)

    def candidates(self, at: tuple[float, float], shapes: Sequence[Shape]) -> list[Named]:
        """Those of the preferred shape first."""
        place = complex(*at) * self._mm_per_unit
        if near := self._drawn.near(place, shapes):
            return sorted(near, key=lambda named: shapes.index(named.feature.shape))
        reason = Reason("no-feature-at", x=at[0], y=at[1], shapes=[_shape_word(shape) for shape in shapes])
        if not (others := self._drawn.near(place, shapes, np.inf)):
            raise InputError(reason)
        feature = others[0].feature
        nearest = self._told(feature, feature.on_edge if others[0].is_on_edge else feature.point)
        raise InputError(Reason("nearest-feature", cause=reason, nearest=nearest))

    def only(self, candidates: list[Named], *, innermost: bool) -> Named:
        """Where only the centre counts, that of circles around one another means the `innermost`."""
        best = candidates[0]
        rivals = {
            named.feature: named
            for named in candidates
            if named.feature.shape == best.feature.shape and named.miss < best.miss + _AS_NEAR * self._drawn.reach
        }
        if len(rivals) == 1:
            return best
        if innermost and not any(named.is_on_edge for named in rivals.values()):
            return min(rivals.values(), key=lambda named: named.feature.radius)
        place = best.place / self._mm_per_unit
        choices = [self._told(feature, feature.on_edge) for feature in rivals]
        raise InputError(Reason("several-features-at", x=place.real, y=place.imag, choices=choices))

    def named(self, check: Check, at: tuple[float, float], taken: Sequence[Drawn]) -> Named:
        """A feature that is `taken` is meant only if no other is there."""
        candidates = self.candidates(at, KINDS[check.kind].shapes)
        candidates = [named for named in candidates if named.feature not in taken] or candidates
        if check.kind in ("diameter", "radius"):
            radius = sum(check.limits) / (4 if check.kind == "diameter" else 2)
            misses = [abs(named.feature.radius - radius) for named in candidates]
            candidates = [named for named, miss in zip(candidates, misses, strict=True) if miss < min(misses) + 1e-6]
        return self.only(candidates, innermost=check.kind in ("distance", "position", "concentricity"))


def _datums(plan: Plan, finder: _Finder, reach: float) -> list[Drawn]:
    if len(plan.datums) > 2:
        raise InputError(Reason("too-many-datums", count=len(plan.datums)))
    datums = [finder.only(finder.candidates(at, DATUM_SHAPES), innermost=True).feature for at in plan.datums]
    shapes = [datum.shape == "line" for datum in datums]
    if shapes == [True, True] and abs(cross(datums[0].direction, datums[1].direction)) < _ALIGNED:
        raise InputError(Reason("datums-parallel"))
    if shapes == [False, False] and abs(datums[0].point - datums[1].point) < reach:
        raise InputError(Reason("datums-share-a-centre"))
    return datums


def check_count_of_places(kind: Kind, count: int) -> None:
    least, most = KINDS[kind].places
    if not least <= count <= most:
        raise InputError(Reason("wrong-count-of-places", kind=kind, count=count, wanted=min(most, 2)))


def _check_keys(check: Check) -> None:
    method = KINDS[check.kind]
    check_count_of_places(check.kind, len(check.at))
    if unused := sorted(check.model_dump(exclude_defaults=True).keys() - _COMMON_KEYS - set(method.options)):
        raise InputError(Reason("key-not-for-kind", key=unused[0], kind=check.kind))
    low, high = check.limits
    is_bonus_alone = check.maximum_material and high == 0
    if low > high or (low == high and not is_bonus_alone):
        raise InputError(Reason("limits-not-rising", low=low, high=high))


def _check_lines(check: Check, lines: list[Drawn], datums: list[Drawn]) -> None:
    reference = lines[1].direction if len(lines) > 1 else direction_of(datums)
    if reference is None:
        raise InputError(Reason("no-datum-direction"))
    turn = lines[0].direction / reference
    angle = abs((np.degrees(np.angle(turn)) + 90) % 180 - 90)
    is_parallel = abs(turn.imag) < _ALIGNED
    if check.kind == "angle" and is_parallel:
        raise InputError(Reason("lines-drawn-parallel"))
    is_as_wanted = abs(turn.real) < _ALIGNED if check.kind == "perpendicularity" else is_parallel
    if check.kind != "angle" and not is_as_wanted:
        raise InputError(Reason("lines-drawn-at-an-angle", angle=angle, kind=check.kind))


def _check_features(check: Check, named: list[Named], datums: list[Drawn], reach: float) -> None:
    features = [one.feature for one in named]
    is_across = check.kind == "distance" and any(one.is_on_edge and one.feature.radius for one in named)
    if check.kind != "profile" and len(set(features)) < len(features) and not is_across:
        raise InputError(Reason("same-feature-twice", feature=features[0].name))
    if check.kind == "position" and features == datums[:1]:
        raise InputError(Reason("position-of-origin", feature=features[0].name))
    if check.kind == "concentricity" and (apart := abs(features[0].point - features[1].point)) > reach / 10:
        raise InputError(Reason("not-drawn-concentric", apart_mm=apart))
    if check.fit in ("inscribed", "circumscribed") and not any(feature.radius for feature in features):
        raise InputError(Reason("fit-needs-circle", fit=check.fit))
    are_lines = all(feature.shape == "line" for feature in features)
    if are_lines and check.kind not in ("straightness", "profile") and check.along is None:
        _check_lines(check, features, datums)


def _drawn_value(check: Check, named: list[Named]) -> float:
    if check.kind not in SIZES or not (read := KINDS[check.kind].read):
        return 0.0
    elements = [Element.drawn(one.feature) for one in named]
    value = round(float(read(Given(check, named, elements, BEST_FIT)).variants[0]), 6)
    low, high = check.limits
    if not low / _MOST_TIMES <= value < high * _MOST_TIMES:
        raise InputError(Reason("limits-far-from-drawing", low=low, high=high, drawn=value))
    return value


def _step(number: int, check: Check, finder: _Finder, datums: list[Drawn], reach: float) -> Step:
    _check_keys(check)
    named: list[Named] = []
    for at in check.at * 2 if check.kind == "concentricity" and len(check.at) == 1 else check.at:
        taken = {"position": datums[:1], "concentricity": [one.feature for one in named]}.get(check.kind, [])
        named.append(finder.named(check, at, taken))
    _check_features(check, named, datums, reach)
    return Step(number, check, named, _drawn_value(check, named))


def _with_bonus(step: Step, diameters: dict[Drawn, tuple[float, float]]) -> Step:
    if not step.check.maximum_material:
        return step
    (feature,) = step.features
    if feature.shape != "circle" or feature not in diameters:
        with naming(Reason("check-name", name=step.check.name)):
            raise InputError(Reason("bonus-needs-diameter", feature=feature.name))
    return replace(step, size_limits=diameters[feature])


def resolve(plan: Plan, drawn: DrawnPart, mm_per_unit: float = 1.0) -> Inspection:
    """Find the features that a plan names by their places, which are in the drawing's unit.

    Raises
    ------
    InputError
        If a place has no feature or several, or a check cannot be made on its features. It names the check.
    """
    finder = _Finder(drawn, mm_per_unit)
    with naming("datums"):
        datums = _datums(plan, finder, drawn.reach)
    steps = []
    for number, check in enumerate(plan.check, 1):
        with naming(Reason("check-name", name=check.name)):
            steps.append(_step(number, check, finder, datums, drawn.reach))
    diameters = {step.features[0]: step.check.limits for step in steps if step.check.kind == "diameter"}
    return Inspection(plan, drawn, datums, [_with_bonus(step, diameters) for step in steps])
