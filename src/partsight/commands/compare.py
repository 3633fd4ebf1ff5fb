"""A photo, and a drawing or a plan, to a verdict, a picture of the deviations and a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from partsight.commands._camera import Camera, CameraSettings, Shot
from partsight.commands._compare_report import report_files
from partsight.commands._lines import (
    MOST_LISTED,
    detail,
    headline,
    notes,
    verdict_word,
)
from partsight.commands._photos import PHOTOS, VERDICT_STATUS
from partsight.commands._planned import Planned, read_planned
from partsight.commands.records import Findings, Origin, PerInput, Setup
from partsight.commands.results import Files, Record, Result
from partsight.core.arrays import Array
from partsight.core.drawing import Part, signed_area
from partsight.core.errors import InputError, naming
from partsight.core.images import within
from partsight.core.paper import SheetReport
from partsight.core.plan import Plan
from partsight.core.reasons import Option, Reason, together
from partsight.core.settings import FileOf, Number, Unit
from partsight.core.verdict import WORST_FIRST, Outcome, Verdict, overall
from partsight.formats.files import printable
from partsight.formats.photo import encode_jpeg, encode_png
from partsight.formats.shapes import Nominal, Shapes, check_similar_size, read_shapes
from partsight.measuring import (
    SHEET_MM,
    Calibration,
    CheckResult,
    Comparison,
    Conditions,
    Layout,
    PartComparison,
    PlanUsed,
    Thickness,
    ToneCheck,
    compare,
    deviation_picture,
    edge_bias_of,
    flagged_overlay,
    measured_loops,
    walls_show,
)
from partsight.measuring.plans import Inspection
from partsight.outline import Outline, in_photo, vector_overlay

_SWARF = 0.1  # of the part's area; a smaller shape beside it is no part
_ANOTHER_PART = 0.5  # of the part's area
_SMALLEST_HOLE = 0.01  # of the frame's side
_MOST_PARTS = 200
_MOST_PICTURED = 12
_REPORT_PHOTO_PX = 1000
_OTHER_SIZE = 0.04  # more than machining misses by


class CompareSettings(CameraSettings):
    """Options for comparing parts with a drawing."""

    drawing: Annotated[Path | None, FileOf("drawing")] = Field(
        None, description="The part's DXF. A plan names its own, so with one give it only if it lies elsewhere."
    )
    tolerance_mm: Annotated[Number, Field(ge=1e-4, le=1e3)] | None = Field(
        None, description="How far any edge may lie from the drawing's, to either side."
    )
    plan: Annotated[Path | None, FileOf("plan")] = Field(
        None, description="A file of checks from `plan`, in place of a drawing and one tolerance."
    )
    height: Annotated[Number, Field(ge=0, le=1e5)] | None = Field(
        None, description="How far the part's top is above where the board lay, in mm."
    )
    layer: list[str] = Field([], description="Read only this layer of the drawing. Repeat it for more.")
    drawing_unit: Unit | None = Field(None, description="The DXF's unit, if it states none or a wrong one.")
    scale_accuracy_percent: Number = Field(0.2, ge=0, le=10, description="How far off a plain scale may be.")
    serial: Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)] | None = Field(
        None, description="The part's serial number, for the report. The default is the photo's name."
    )


class CompareReport(Record, frozen=True):
    """The content of `result.json` for `compare`."""

    verdict: Verdict
    reason: Reason
    warnings: list[Reason]
    drawing: str
    plan: PlanUsed | None = None
    serial: str | None = None
    calibration: str | None = None
    sheet: SheetReport | None = None
    photo_size_px: tuple[int, int] | None = None  # width and height, upright
    parts: list[PartComparison]

    picture = "deviations.png"

    def figures(self) -> dict[str, float | None]:
        """The worst of all its parts."""
        return {
            "most_deviation_mm": max(part.most.deviation_mm for part in self.parts),
            "least_deviation_mm": min(part.least.deviation_mm for part in self.parts),
            "rms_mm": max(part.rms_mm for part in self.parts),
            "hole_position_mm": max((h.position_error_mm for part in self.parts for h in part.holes), default=None),
        }

    def checks(self) -> list[CheckResult]:
        return [check for part in self.parts for check in part.checks]


@dataclass(frozen=True, kw_only=True)
class CompareSetup(Setup[CompareSettings]):
    camera: Camera
    drawing: Path
    shapes: Shapes
    planned: Planned | None = None

    @property
    def plan(self) -> Plan | None:
        return self.planned.inspection.plan if self.planned else None

    def recorded(self) -> dict[str, Any]:
        """Without a serial number unless there is one, so that a result from before they were known still holds."""
        return {name: value for name, value in super().recorded().items() if name != "serial" or value}


@dataclass(frozen=True, kw_only=True)
class CompareFindings(Findings):
    setup: CompareSetup
    outline: Outline
    comparisons: list[Comparison]


def _table(comparisons: list[Comparison]) -> bytes:
    lines = ["part,hole,x_mm,y_mm,deviation_mm,uncertainty_mm,seen"]
    for comparison in comparisons:
        for along in comparison.deviations:
            rows = np.column_stack(
                [along.points.real, along.points.imag, along.deviation_mm, along.uncertainty_mm, along.seen]
            )
            lines += [
                f"{comparison.report.number},{along.hole},{x:.4f},{y:.4f},{d:.4f},{u:.4f},{s:.0f}"
                for x, y, d, u, s in rows.tolist()
            ]
    return "\n".join([*lines, ""]).encode()


@dataclass(frozen=True)
class _Scene:
    """One photo, ready for each of its parts to be compared."""

    settings: CompareSettings
    calibration: Calibration | None
    px_per_mm: float
    outline: Outline
    photo: Array
    count: int  # of the parts, largest first, that are more than swarf

    @cached_property
    def layout(self) -> Layout:
        """A small shape is judged by its tones, like any other mark, as it may be a dull tab on a part."""
        found = self.outline.silhouettes
        return Layout(replace(found, edges=found.edges[: self.count], boundaries=found.boundaries[: self.count]))

    @cached_property
    def thickness(self) -> Thickness:
        found = self.outline.silhouettes
        height_mm = self.settings.height
        frame_mm = complex(*found.size[::-1]) / self.px_per_mm
        has_walls = bool(height_mm or self.calibration) and walls_show(found, self.settings.seen)
        return Thickness.of(height_mm, self.calibration, frame_mm, walls_show=has_walls)

    def _conditions(self, index: int, *, is_backlit: bool) -> Conditions:
        calibration = self.calibration
        percent = calibration.scale_uncertainty_percent if calibration else self.settings.scale_accuracy_percent
        bias = edge_bias_of(calibration, self.photo, self.outline.silhouettes.edges[index])
        share = float(bias.uncertainty_mm(1, 0, 0)) if bias else percent / 100
        return Conditions(self.px_per_mm, share, calibration, self.thickness, is_backlit, bias)

    def compared(self, number: int, nominal: Part, wanted: float | Inspection) -> Comparison:
        outline = self.outline
        px_per_mm = self.px_per_mm
        index = number - 1
        tones = ToneCheck(self.photo, self.layout, index, px_per_mm)
        conditions = self._conditions(index, is_backlit=tones.is_backlit)
        return compare(
            measured_loops(outline, outline.parts[index], conditions),
            nominal,
            wanted,
            number=number,
            smallest_hole_mm=_SMALLEST_HOLE * np.prod(outline.silhouettes.size) ** 0.5 / px_per_mm,
            conditions=conditions,
            tones=tones,
            to_photo=lambda points: in_photo(outline, index, px_per_mm * np.column_stack([points.real, points.imag])),
        )


def _photo_outcome(parts: list[PartComparison], cut_off: list[int], edgeless: int) -> Outcome:
    outcomes = []
    for part in parts:
        is_named = len(parts) + len(cut_off) > 1 and part.verdict != "pass"
        reason = Reason("of-part", number=part.number, cause=part.reason) if is_named else part.reason
        outcomes.append(Outcome(verdict=part.verdict, reason=reason))
    outcomes += [Outcome(verdict="unknown", reason=Reason("other-part-cut-off", number=number)) for number in cut_off]
    if edgeless:
        outcomes.append(Outcome(verdict="unknown", reason=Reason("edgeless-parts", count=edgeless)))
    return overall(outcomes)


def _nominal(setup: CompareSetup, areas: dict[int, float], whole: list[int]) -> Nominal:
    """The drawing's shape for the largest whole part. If that is only dust beside a cut-off one, none will suit."""
    number = whole[0] if whole else 1
    try:
        with naming(setup.drawing):
            if not setup.planned:
                return setup.shapes.nominal(areas[number])
            check_similar_size(np.sqrt(areas[number] / setup.planned.nominal.part.outer.area))
            return setup.planned.nominal
    except InputError:
        if areas[number] < _SWARF * areas[1]:
            raise InputError(Reason("part-cut-off")) from None
        raise


def _as_numbered(outline: Outline, comparisons: list[Comparison]) -> Outline:
    """With each part's holes in the order of the numbers that its comparison gave them."""
    parts = list(outline.parts)
    for comparison in comparisons:
        part = parts[comparison.report.number - 1]
        parts[comparison.report.number - 1] = replace(part, loops=[part.loops[index] for index in comparison.order])
    return replace(outline, parts=parts)


def analyse(shot: Shot | Array, setup: CompareSetup) -> CompareFindings:
    settings = setup.settings
    view = setup.camera.view(shot, settings.height)
    camera = view.camera
    assert camera.px_per_mm
    outline, warnings = view.fitted(view.silhouettes())
    areas = {number: part.part_px.outer.area / camera.px_per_mm**2 for number, part in enumerate(outline.parts, 1)}
    whole = [number for number, part in enumerate(outline.parts, 1) if not part.cut_off]
    nominal = _nominal(setup, areas, whole)
    large = [n for n in areas if areas[n] > _SWARF * min(nominal.part.outer.area, areas[1])]
    if not (numbers := [number for number in whole if number in large]):
        raise InputError(Reason("part-cut-off"))
    if len(numbers) > _MOST_PARTS:
        raise InputError(Reason("too-many-parts", count=len(numbers), most=_MOST_PARTS))

    wanted = setup.planned.inspection if setup.planned else settings.tolerance_mm
    assert wanted
    scene = _Scene(settings, camera.calibration, camera.px_per_mm, outline, view.photo, max(large))
    comparisons = [scene.compared(number, nominal.part, wanted) for number in numbers]
    parts = [comparison.report for comparison in comparisons]
    least_px = _ANOTHER_PART * nominal.part.outer.area * camera.px_per_mm**2
    edgeless = sum(signed_area(loop) > least_px for loop in outline.silhouettes.edgeless)
    outcome = _photo_outcome(parts, [number for number in large if number not in numbers], edgeless)

    warnings += nominal.notes + [Reason("turned-over", number=part.number) for part in parts if part.turned_over]
    if abs(np.log(share := np.sqrt(areas[numbers[0]] / nominal.part.outer.area))) > _OTHER_SIZE:
        warnings.append(Reason("other-size-than-drawing", share=share))
    if scene.thickness.height_mm is None:
        warnings.append(Reason("pass-holds-for-sheet", height_mm=SHEET_MM))
    if swarf := len(areas) - len(large):
        warnings.append(Reason("swarf-not-compared", count=swarf))

    report = dict(outcome) | {
        "warnings": warnings,
        "drawing": printable(setup.drawing.name),
        "plan": setup.planned and setup.planned.inspection.as_used(printable(setup.planned.path.name)),
        "serial": settings.serial,
        "calibration": settings.calibration and printable(settings.calibration.name),
        "sheet": view.sheet,
        "photo_size_px": outline.silhouettes.size[::-1],
        "parts": parts,
    }
    return CompareFindings(
        report=report, setup=setup, outline=_as_numbered(outline, comparisons), comparisons=comparisons
    )


def render(found: CompareFindings, origin: Origin) -> Files:
    worst_first = sorted(found.comparisons, key=lambda comparison: WORST_FIRST.index(comparison.report.verdict))
    picture = encode_png(np.vstack([deviation_picture(comparison) for comparison in worst_first[:_MOST_PICTURED]]))
    flags = [flag for comparison in worst_first for flag in comparison.report.flags]
    overlay = flagged_overlay(found.outline, flags)
    photo = encode_jpeg(within(overlay, _REPORT_PHOTO_PX), 80) if flags else None
    return {
        "deviations.png": picture,
        "overlay.png": encode_png(overlay),
        "overlay.svg": vector_overlay(found.outline),
        "deviations.csv": _table(found.comparisons),
    } | report_files(found, origin, picture, photo)


def _check_options(settings: CompareSettings) -> None:
    """What a plan says itself is not also taken as an option."""
    if settings.plan:
        if given := [name for name in ("tolerance_mm", "layer", "drawing_unit") if getattr(settings, name)]:
            raise InputError(Reason("option-belongs-in-plan", name=Option(given[0]), key=given[0]))
    elif lacking := [Option(name) for name in ("drawing", "tolerance_mm") if not getattr(settings, name)]:
        raise InputError(
            Reason("or-give-a-plan", cause=together([Reason("option-needed", name=one) for one in lacking]))
        )


def prepare(settings: CompareSettings) -> CompareSetup:
    _check_options(settings)
    if not settings.has_scale:
        raise InputError(Reason("scale-needed"))
    camera = Camera.of(settings)
    if camera.calibration and camera.calibration.camera_distance_mm and settings.height is None:
        raise InputError(Reason("height-needed"))
    if settings.plan:
        planned = read_planned(settings.plan, settings.drawing)
        drawing, shapes, hashes = planned.drawing, planned.shapes, planned.hashes
    else:
        planned = None
        assert settings.drawing
        drawing = settings.drawing
        shapes, drawing_hash = read_shapes(drawing, settings.drawing_unit, settings.layer)
        hashes = {"drawing": drawing_hash}
    return CompareSetup(
        settings=settings, hashes=camera.hashes | hashes, camera=camera, drawing=drawing, shapes=shapes, planned=planned
    )


def describe(result: Result[CompareReport]) -> Iterator[Reason]:
    report = result.report
    yield headline(result, verdict_word(report.verdict))
    yield detail(report.reason)
    for part in report.parts[:MOST_LISTED]:
        if part.checks:
            counts = Counter(check.verdict for check in part.checks)
            yield detail(
                Reason(
                    "line-checks",
                    number=part.number,
                    passed=counts["pass"],
                    failed=counts["fail"],
                    unknown=counts["unknown"],
                )
            )
            continue
        line = Reason(
            "line-edges", number=part.number, least_mm=part.least.deviation_mm, most_mm=part.most.deviation_mm
        )
        if part.holes:
            line = Reason("line-hole-positions", edges=line, most_mm=max(hole.position_error_mm for hole in part.holes))
        yield detail(line)
    yield from notes(report.warnings)


COMPARE = PerInput(
    settings=CompareSettings,
    details="Example: `partsight compare part.png --drawing part.dxf --tolerance-mm 0.2 --calibration camera.json "
    "-o out`, or with `--plan part.toml` in place of the drawing and the tolerance."
    f"\n\n{VERDICT_STATUS}",
    takes=PHOTOS,
    activity=Reason("doing-comparing"),
    report=CompareReport,
    files=[
        "deviations.png",
        "deviations.csv",
        "overlay.png",
        "overlay.svg",
        "report.html",
        "first-article.html",
        "first-article.csv",
    ],
    prepare=prepare,
    decode=lambda file, setup: setup.camera.shot(file.take()),
    from_frame=lambda frame, setup: setup.camera.checked(frame),
    analyse=analyse,
    render=render,
    describe=describe,
)
