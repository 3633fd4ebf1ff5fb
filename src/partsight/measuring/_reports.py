"""What `compare` says of a part in `result.json`."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field

from partsight.core.plan import Kind
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Reason
from partsight.core.verdict import Verdict

Point = tuple[float, float]
FlagKind = Literal["edge", "missing", "extra", "unseen", "mark", "check"]
Term = Literal["edge-bias", "scatter", "scale", "calibration", "thickness"]


class Extreme(BaseModel, frozen=True):
    deviation_mm: float  # positive is extra metal
    uncertainty_mm: float
    at_mm: Point  # in the drawing


class HoleReport(BaseModel, frozen=True):
    number: int  # as in `outline`
    verdict: Verdict | None = None
    nominal_centre_mm: Point
    offset_mm: Point
    position_error_mm: float
    nominal_diameter_mm: float | None  # round holes only
    diameter_mm: float | None
    diameter_error_mm: float | None
    worst: Extreme


class Feature(BaseModel, frozen=True):
    centre_mm: Point
    size_mm: float


class Flag(BaseModel, frozen=True):
    """A place in the photo that stops the pass."""

    kind: FlagKind
    verdict: Verdict
    hole: int | None
    check: int | None = None  # its number
    at_px: Point
    radius_px: float


class CheckResult(Reasoned, frozen=True):
    """One check of a plan, on one part. All its numbers are in its `unit`."""

    number: int  # its place in the plan, from 1, and so its balloon's
    name: str
    kind: Kind
    unit: Literal["mm", "deg"]
    features: list[str]  # by name
    at_mm: list[Point]  # for each feature, a place on its edge in the drawing
    at_px: Point | None = None  # in the photo, for its balloon: the last of those, or where a profile is worst
    nominal: float  # 0 for a zone
    limits: tuple[float, float]  # as in the plan
    bonus: float = 0.0  # what the maximum material rule adds to the upper limit
    value: float | None  # None if it could not be measured
    two_point: tuple[float, float] | None = None  # the least and the most of a diameter or a width, as by a calliper
    worst_at_mm: Point | None = None  # of a profile
    uncertainty: float | None  # expanded, for about 95 %
    budget: dict[Term, float] = Field({})  # each term's share of that, largest first
    verdict: Verdict
    reason: Reason

    @property
    def has_lower_limit(self) -> bool:
        """Nothing is wrong with 0 for a zone, or for a size that has only a maximum."""
        return self.limits[0] > 0


class PlanUsed(BaseModel, frozen=True):
    file: str
    name: str | None  # of the part
    revision: str | None
    datums: list[str]  # the features' names, in their order
    datums_at_mm: list[Point]  # for each, a place on its edge in the drawing


class PartComparison(Reasoned, frozen=True):
    number: int  # as in `outline`
    verdict: Verdict
    reason: Reason
    turned_over: bool
    rotation_deg: float  # of the drawing as the photo shows it, counter-clockwise, after mirroring its y if turned over
    most: Extreme
    least: Extreme
    rms_mm: float
    unseen_mm: float  # the length of edge that the photo does not show
    holes: list[HoleReport]
    missing: list[Feature]
    extra: list[Feature]
    flags: list[Flag] = Field([])
    checks: list[CheckResult] = Field([])  # of a plan
