"""A photo of a surface to a result folder."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from partsight.commands._lines import MOST_LISTED, detail, headline, notes, the_rest, verdict_word
from partsight.commands._photos import PHOTOS, VERDICT_STATUS
from partsight.commands.records import Findings, Origin, PerInput, Setup
from partsight.commands.results import Files, Record, Result
from partsight.core.arrays import Array
from partsight.core.errors import InputError, naming
from partsight.core.numbers import parse_number
from partsight.core.reasons import Reason
from partsight.core.settings import FileOf, Number, Ra, Scale, Settings
from partsight.core.verdict import Outcome, Verdict
from partsight.formats.dataset import tidy
from partsight.formats.files import file_sha256
from partsight.formats.photo import decode_photo, encode_mask, encode_png, read_mask
from partsight.models import DefectManifest, Model, load_model, shipped_model
from partsight.surface import Defect, Inspection, Roughness, candidate_picture, inspect, overlay, roughness_map
from partsight.surface.steps.allowed import check_allowed

_SHIPPED = Path("shipped")
_FEW_BLOTCHES = 0.02  # of a photo


class InspectSettings(Settings):
    """Options for inspecting surfaces."""

    roughness_model: Annotated[Path | None, FileOf("roughness-model")] = Field(
        None, description="A model from `train roughness`. Without one there is no Ra."
    )
    defect_model: Annotated[Path | None, FileOf("defect-model")] = Field(
        None,
        description="A model from `train defects`, or `shipped`, which runs if no model at all is given.",
    )
    px_per_mm: Scale | None = Field(None, description="The photos' scale, for the defects' sizes in mm.")
    ra_min_um: Ra | None = Field(None, description="The least Ra that passes, in micrometres.")
    ra_max_um: Ra | None = Field(None, description="The greatest Ra that passes, in micrometres.")
    part_mask: Annotated[Path | None, FileOf("part-mask")] = Field(
        None, description="A picture of the photos' size, white on the part. The rest is not judged."
    )
    background_percent: Annotated[Number, Field(ge=0, le=60)] | None = Field(
        None, description="So much of a photo may be background: dark, smooth or glaring, and reaching the frame."
    )
    allow_mm: list[str] = Field(
        [],
        description="Let shorter defects of a class pass, as in `pit=0.2` or `any=0.1`. Repeat it for more.",
    )
    candidates: bool = Field(False, description="Draw what a `saeedi` model proposed, and what each classifier said.")


class InspectReport(Record, frozen=True):
    """The content of `result.json` for `inspect`."""

    verdict: Verdict
    reason: Reason
    tests: dict[str, Outcome]
    warnings: list[Reason]
    photo_size_px: tuple[int, int]  # width and height, upright
    coverage: float  # the share of the photo that was judged
    roughness: Roughness | None
    roughness_reason: Reason | None
    familiar: bool
    defect_score: float | None
    unit: Literal["mm", "px"]
    defects: list[Defect]

    picture = "overlay.png"

    def figures(self) -> dict[str, float | None]:
        """Defects are not counted on a surface that the model does not know."""
        ra = self.roughness
        return {
            "ra_um": ra.ra_um if ra else None,
            "ra_low_um": ra.low_um if ra else None,
            "ra_high_um": ra.high_um if ra else None,
            "defects": len(self.defects) if self.familiar else None,
            "defect_score": self.defect_score if self.familiar else None,
            "coverage_percent": 100 * self.coverage,
        }


@dataclass(frozen=True, kw_only=True)
class InspectSetup(Setup[InspectSettings]):
    defect_model: Model | None
    roughness_model: Model | None
    allowed_mm: dict[str, float]
    part_mask: Array | None = None
    part_mask_hash: str | None = None

    def recorded(self) -> dict[str, Any]:
        return super().recorded() | {"part_mask": self.part_mask_hash}


@dataclass(frozen=True, kw_only=True)
class InspectFindings(Findings):
    photo: Array
    inspection: Inspection
    candidate_classes: list[str] | None  # if the candidates are to be drawn


def _defect_model(settings: InspectSettings) -> Model | None:
    if not settings.defect_model:
        return None if settings.roughness_model else shipped_model("defects")
    if settings.defect_model == _SHIPPED:
        return shipped_model("defects")
    return load_model(settings.defect_model, "defects")


def _allowed_mm(settings: InspectSettings, model: Model | None) -> dict[str, float]:
    allowed: dict[str, float] = {}
    for typed in settings.allow_mm:
        match = re.fullmatch(r"(.+?) ?[=:<] ?([\d.,]+) ?(mm)?", tidy(typed))
        length_mm = parse_number(match[2]) if match else None
        if not match or length_mm is None or match[1] in allowed:
            raise InputError(Reason("allowed-not-understood", text=typed))
        allowed[match[1]] = length_mm
    if allowed and not model:
        raise InputError(Reason("defects-not-looked-for"))
    check_allowed(allowed, model.manifest.classes if model else [], settings.px_per_mm)
    return allowed


def prepare(settings: InspectSettings) -> InspectSetup:
    if (settings.ra_min_um or settings.ra_max_um) and not settings.roughness_model:
        raise InputError(Reason("ra-limits-need-model"))
    if settings.ra_min_um and settings.ra_max_um and settings.ra_min_um >= settings.ra_max_um:
        raise InputError(Reason("ra-limits-reversed"))
    if settings.roughness_model == _SHIPPED:
        raise InputError(Reason("ra-needs-own-model"))
    roughness_model = load_model(settings.roughness_model, "roughness") if settings.roughness_model else None
    defect_model = _defect_model(settings)
    if settings.candidates and not (defect_model and DefectManifest.of(defect_model).judges_candidates):
        raise InputError(Reason("candidates-need-saeedi"))
    hashes = {model.manifest.task: model.sha256 for model in (roughness_model, defect_model) if model}
    setup = InspectSetup(
        settings=settings,
        hashes=hashes,
        defect_model=defect_model,
        roughness_model=roughness_model,
        allowed_mm=_allowed_mm(settings, defect_model),
    )
    if not settings.part_mask:
        return setup
    with naming(settings.part_mask):
        part_mask = read_mask(settings.part_mask) > 127
    return replace(setup, part_mask=part_mask, part_mask_hash=file_sha256(settings.part_mask))


def _warnings(inspection: Inspection) -> Iterator[Reason]:
    region = inspection.region
    if region.coverage < 1:
        yield Reason("area-left-out", share=1 - region.coverage)
    if inspection.roughness and region.blotched > _FEW_BLOTCHES:
        yield Reason("blotches-kept-out-of-ra", share=region.blotched)
    if "defects" not in inspection.tests:
        yield Reason("defects-not-looked-for")
    found = inspection.findings
    if found and found.count > len(found.defects):
        yield Reason("defects-not-all-listed", count=len(found.defects))


def analyse(photo: Array, setup: InspectSetup) -> InspectFindings:
    settings = setup.settings
    inspection = inspect(
        photo,
        defect_model=setup.defect_model,
        roughness_model=setup.roughness_model,
        px_per_mm=settings.px_per_mm,
        ra_limits_um=(settings.ra_min_um, settings.ra_max_um),
        part_mask=setup.part_mask,
        background_percent=settings.background_percent,
        allowed_mm=setup.allowed_mm,
    )
    found = inspection.findings
    report = {
        "verdict": inspection.outcome.verdict,
        "reason": inspection.outcome.reason,
        "tests": inspection.tests,
        "warnings": list(_warnings(inspection)),
        "photo_size_px": photo.shape[1::-1],
        "coverage": inspection.region.coverage,
        "roughness": inspection.roughness,
        "roughness_reason": inspection.roughness_reason,
        "familiar": inspection.is_familiar,
        "defect_score": found.score if found else None,
        "unit": "mm" if settings.px_per_mm else "px",
        "defects": found.defects if found else [],
    }
    classes = setup.defect_model.manifest.classes if setup.defect_model and settings.candidates else None
    return InspectFindings(report=report, photo=photo, inspection=inspection, candidate_classes=classes)


def render(findings: InspectFindings, origin: Origin) -> Files:
    photo = findings.photo
    inspection = findings.inspection
    defects = inspection.findings.mask if inspection.findings else np.zeros(photo.shape[:2], np.uint8)
    files = {"mask.png": encode_mask(defects), "overlay.png": encode_png(overlay(photo, inspection))}
    if inspection.roughness:
        files["roughness.png"] = encode_png(roughness_map(photo, inspection.roughness))
    if findings.candidate_classes is not None:
        files["candidates.png"] = encode_png(candidate_picture(photo, inspection, findings.candidate_classes))
    if inspection.region.coverage < 1:
        files["left-out.png"] = encode_mask(~inspection.region.valid * np.uint8(255))
    return files


def _roughness_lines(report: InspectReport) -> Iterator[Reason]:
    if ra := report.roughness:
        yield Reason("line-ra", ra_um=ra.ra_um, low_um=ra.low_um, high_um=ra.high_um, vdi=ra.vdi_3400, iso_n=ra.iso_n)
    elif "roughness" in report.tests and report.verdict == "fail":  # any other verdict's reason says it already
        yield Reason("line-no-ra", cause=report.roughness_reason)
    elif "roughness" not in report.models:
        yield Reason("line-no-ra-model")


def _defect_line(number: int, defect: Defect, unit: str) -> Reason:
    digits = 3 if unit == "mm" else 0
    x, y = defect.centre_px
    line = Reason(
        "line-defect",
        number=number,
        tone=Reason("line-dark-tone") if defect.tone == "dark" else Reason("line-bright-tone"),
        kind=defect.kind or Reason("line-unnamed-defect"),
        size=f"{defect.length:.{digits}f} x {defect.width:.{digits}f} {unit}",
        x=x,
        y=y,
        score=defect.score,
    )
    return Reason("line-defect-allowed", defect=line) if defect.allowed else line


def describe(result: Result[InspectReport]) -> Iterator[Reason]:
    report = result.report
    yield headline(result, verdict_word(report.verdict))
    yield detail(report.reason)
    yield from map(detail, _roughness_lines(report))
    if report.familiar:
        for number, defect in enumerate(report.defects[:MOST_LISTED], 1):
            yield detail(_defect_line(number, defect, report.unit))
        yield from the_rest(len(report.defects))
    yield from notes(report.warnings)


INSPECT = PerInput(
    settings=InspectSettings,
    details="Example: `partsight inspect cavity.png --roughness-model edm.model --ra-max-um 1.6 -o out`"
    f"\n\n{VERDICT_STATUS}",
    takes=PHOTOS,
    activity=Reason("doing-inspecting"),
    report=InspectReport,
    files=["mask.png", "left-out.png", "overlay.png", "roughness.png", "candidates.png"],
    prepare=prepare,
    decode=lambda file, _: decode_photo(file.take()),
    from_frame=lambda frame, _: frame,
    analyse=analyse,
    render=render,
    describe=describe,
)
