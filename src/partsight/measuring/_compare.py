"""A traced part against its drawing: signed deviations, holes, and a verdict that allows for the uncertainty."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from partsight.core.arrays import Array
from partsight.core.drawing import Circle, Loop, Part, centroid, loop_name
from partsight.core.reasons import Reason
from partsight.core.verdict import WORST_FIRST, Outcome, Verdict, overall
from partsight.measuring._align import as_point, centre_of, pairs
from partsight.measuring._conditions import Conditions
from partsight.measuring._deviations import Deviations
from partsight.measuring._doubts import Doubt, ToneCheck
from partsight.measuring._edges import MeasuredLoop
from partsight.measuring._faults import Inside
from partsight.measuring._judge import (
    Finding,
    Limits,
    edge_finding,
    extra_findings,
    missing_findings,
    thickness_decides,
    unseen_findings,
)
from partsight.measuring._laying import LaidPart, laid_on, size_of
from partsight.measuring._reports import CheckResult, Feature, Flag, FlagKind, HoleReport, PartComparison
from partsight.measuring.plans import Inspection, measure_checks
from partsight.outline import DOUBTFUL_HOLE

_MOST_CHECKS_TOLD = 3
_IDEAL = Conditions(px_per_mm=1000)


@dataclass(frozen=True, eq=False)
class Comparison:
    report: PartComparison
    nominal: list[Array]  # the drawing's loops
    deviations: list[Deviations]
    extra: list[Array]  # loops that the drawing lacks
    limits: Limits
    order: Sequence[int]  # for each loop by its number here, its index among those that were given


def _feature(loop: Array) -> Feature:
    return Feature(centre_mm=as_point(centre_of(loop)), size_mm=size_of(loop))


def _hole_report(along: Deviations, nominal: Loop, points: Array, verdict: Verdict) -> HoleReport:
    centre = complex(*centroid(nominal))
    offset = centre_of(points) - centre
    diameter_mm = 2 * nominal.radius if isinstance(nominal, Circle) else None
    return HoleReport(
        number=along.hole,
        verdict=verdict,
        nominal_centre_mm=as_point(centre),
        offset_mm=as_point(offset),
        position_error_mm=abs(offset),
        nominal_diameter_mm=diameter_mm,
        diameter_mm=diameter_mm and size_of(points),
        diameter_error_mm=diameter_mm and size_of(points) - diameter_mm,
        worst=along.extreme(np.abs(along.deviation_mm)),
    )


def _remedy(deviations: list[Deviations], limits: Limits) -> Reason:
    """For the point that is furthest from a pass."""
    if thickness_decides(deviations, limits):
        return limits.conditions.thickness.remedy
    along = max(deviations, key=lambda along: limits.excesses_mm(along)[1][along.seen].max(initial=-np.inf))
    worst = along.highest(limits.excesses_mm(along)[1])
    budget = {term: float(shares[worst]) for term, shares in along.budget.items()}
    return limits.conditions.remedy(budget or {"scatter": float(along.uncertainty_mm[worst])})


def _outcomes(findings: list[Finding], deviations: list[Deviations], limits: Limits) -> list[Outcome]:
    """From findings with the worst first. Of those on edges only the worst is told, as the flags show the others."""
    worst = {finding.kind: finding for finding in reversed(findings)}
    told = [one for one in findings if one.kind not in ("edge", "unseen") or one is worst[one.kind]]
    outcomes = [Outcome(verdict=finding.verdict, reason=finding.reason) for finding in told]
    if limits.is_stated and "edge" not in worst:
        outcomes.append(Outcome(verdict="pass", reason=Reason("within-tolerance", tolerance_mm=limits.tolerance_mm)))
    elif limits.is_stated and worst["edge"].verdict == "unknown":
        outcomes.append(Outcome(verdict="unknown", reason=_remedy(deviations, limits)))
    return outcomes


def _check_outcomes(checks: list[CheckResult]) -> Iterator[Outcome]:
    for verdict in WORST_FIRST[:2]:
        found = [check for check in checks if check.verdict == verdict]
        yield from (Outcome(verdict=verdict, reason=check.reason) for check in found[:_MOST_CHECKS_TOLD])
        if len(found) > _MOST_CHECKS_TOLD:
            yield Outcome(verdict=verdict, reason=Reason("more-checks", count=len(found) - _MOST_CHECKS_TOLD))
    if checks:
        yield Outcome(verdict="pass", reason=Reason("checks-within-limits", count=len(checks)))


def _flag(kind: FlagKind, verdict: Verdict, hole: int | None, points_px: Array, check: int | None = None) -> Flag:
    middle = (points_px.min(axis=0) + points_px.max(axis=0)) / 2
    radius_px = np.linalg.norm(points_px - middle, axis=1).max()
    return Flag(kind=kind, verdict=verdict, hole=hole, check=check, at_px=middle.tolist(), radius_px=radius_px)


def _in_photo(check: CheckResult, from_drawing: Callable[[Array], Array]) -> CheckResult:
    if not (place := check.worst_at_mm or next(reversed(check.at_mm), None)):
        return check
    x, y = from_drawing(np.array([complex(*place)]))[0].tolist()
    return check.model_copy(update={"at_px": (x, y)})


def _findings(laid: LaidPart, extra: dict[int, Inside], limits: Limits, smallest_hole_mm: float) -> list[Finding]:
    """Worst first. `extra` tells what shows in each hole that the drawing lacks."""
    findings = [finding for along in laid.deviations if (finding := edge_finding(along, limits))]
    large = [loop for loop in laid.missing if size_of(loop) >= smallest_hole_mm]
    small = [loop for loop in laid.missing if size_of(loop) < smallest_hole_mm]
    findings += missing_findings(large, small)
    doubtful = {hole for hole in extra if extra[hole] == "unclear" or (~laid.traced[hole].seen).mean() > DOUBTFUL_HOLE}
    findings += extra_findings({hole: laid.placed[hole] for hole in extra}, doubtful)
    for along in laid.deviations:
        findings += unseen_findings(laid.traced[along.hole], along, limits.for_hole(along.hole))
    return sorted(findings, key=lambda finding: (WORST_FIRST.index(finding.verdict), -finding.excess_mm))


def _hole_reports(
    laid: LaidPart, nominal: Part, findings: list[Finding], checks: list[CheckResult]
) -> list[HoleReport]:
    """A hole has the worst verdict of its edge, and of the checks on it or on its sides."""
    holes = {loop_name(number): hole for hole, number in laid.drawn_as.items()}
    judged = [(finding.hole, finding.verdict) for finding in findings]
    judged += [(holes.get("-".join(name.split("-")[:2])), check.verdict) for check in checks for name in check.features]
    verdicts = dict(sorted(judged, key=lambda pair: -WORST_FIRST.index(pair[1])))
    reports = []
    for along in laid.deviations[1:]:
        drawn = nominal.loops[laid.drawn_as[along.hole]]
        reports.append(_hole_report(along, drawn, laid.placed[along.hole], verdicts.get(along.hole, "pass")))
    return reports


def _extra_holes_and_doubts(
    laid: LaidPart, tones: ToneCheck | None, tolerance_mm: float, to_photo: Callable[[Array], Array]
) -> tuple[dict[int, Inside], list[Doubt]]:
    """A loop that the drawing lacks and that shows the metal's face is a stain, and so is any mark in it."""
    unmatched: dict[int, Inside] = {
        hole: tones.inside_of(to_photo(loop.points)) if tones else "ground"
        for hole, loop in enumerate(laid.traced)
        if hole not in laid.drawn_as
    }
    extra: dict[int, Inside] = {hole: inside for hole, inside in unmatched.items() if inside != "face"}
    stains = [shapely.Polygon(to_photo(laid.traced[hole].points)) for hole in unmatched if hole not in extra]
    doubts = tones.doubts(tolerance_mm) if tones else []
    return extra, [doubt for doubt in doubts if not shapely.contains_xy(stains, *doubt.points_px.mean(axis=0)).any()]


def _limits(wanted: float | Inspection, laid: LaidPart, conditions: Conditions, checks: list[CheckResult]) -> Limits:
    possible = conditions.thickness.possible(laid.oversize)
    if not isinstance(wanted, Inspection):
        return Limits(wanted, conditions, possible)
    if wanted.plan.tolerance_mm:
        return Limits(wanted.plan.tolerance_mm, conditions, possible)
    by_drawn_loop = wanted.explained_mm(checks)
    explained_mm = {hole: by_drawn_loop[number] for hole, number in laid.drawn_as.items()}
    return Limits(wanted.band_mm, conditions, possible, is_stated=False, explained_mm=explained_mm)


def compare(
    traced: Sequence[MeasuredLoop],
    nominal: Part,
    wanted: float | Inspection,
    *,
    number: int = 1,
    smallest_hole_mm: float = 0,
    conditions: Conditions = _IDEAL,
    tones: ToneCheck | None = None,
    to_photo: Callable[[Array], Array] = pairs,
) -> Comparison:
    """Align a part's `measured_loops` with its drawing, and judge it by what is `wanted`: a tolerance in mm, or a plan.

    It fails if a deviation or a check is beyond its limit by more than its uncertainty, and passes only if all are
    within by that much, next to all of the edge was seen, and the photo's `tones` show nothing else. Holes keep their
    traced numbers, or with a plan take the drawing's. `to_photo` takes the loops' complex mm to the photo's pixels.
    """
    if isinstance(wanted, Inspection):
        laid = laid_on(traced, nominal, wanted.band_mm).numbered_as_drawn()
        checks = measure_checks(wanted, laid, conditions)
        smallest_mark_mm = wanted.finest_mm
    else:
        laid = laid_on(traced, nominal, wanted)
        checks = []
        smallest_mark_mm = wanted
    pose = laid.pose
    extra, doubts = _extra_holes_and_doubts(laid, tones, smallest_mark_mm, to_photo)
    limits = _limits(wanted, laid, conditions, checks)
    findings = _findings(laid, extra, limits, smallest_hole_mm)

    outcomes = _outcomes(findings, laid.deviations, limits)
    outcomes += [Outcome(verdict="unknown", reason=doubt.reason) for doubt in doubts]
    outcomes += _check_outcomes(checks)
    flags = [_flag(one.kind, one.verdict, one.hole, to_photo(pose.undone(one.points))) for one in findings]
    flags += [_flag("mark", "unknown", None, doubt.points_px) for doubt in doubts]
    checks = [_in_photo(check, lambda points: to_photo(pose.undone(points))) for check in checks]
    flags += [
        _flag("check", check.verdict, None, np.array([check.at_px]), check.number)
        for check in checks
        if check.verdict != "pass" and check.at_px
    ]
    shown = [along for along in laid.deviations if along.seen.any()] or laid.deviations
    extra_loops = [laid.placed[hole] for hole in extra]
    report = PartComparison(
        number=number,
        **dict(overall(outcomes)),
        turned_over=pose.turned_over,
        rotation_deg=np.degrees(np.angle(pose.turn if pose.turned_over else 1 / pose.turn)),
        most=max((along.extreme(along.deviation_mm) for along in shown), key=lambda edge: edge.deviation_mm),
        least=min((along.extreme(-along.deviation_mm) for along in shown), key=lambda edge: edge.deviation_mm),
        rms_mm=np.sqrt(np.mean(np.concatenate([along.deviation_mm for along in shown]) ** 2)),
        unseen_mm=sum(length for hole in laid.drawn_as for length in laid.traced[hole].unseen_mm),
        holes=_hole_reports(laid, nominal, findings, checks),
        missing=[_feature(loop) for loop in laid.missing],
        extra=[_feature(loop) for loop in extra_loops],
        flags=flags,
        checks=checks,
    )
    return Comparison(report, laid.drawn, laid.deviations, extra_loops, limits, laid.order)
