"""Repeated photos of some parts to a gauge R&R study of each check of a plan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from partsight.commands import compare
from partsight.commands._camera import CameraSettings
from partsight.commands._compare_report import scale_in_words
from partsight.commands._lines import MOST_LISTED, detail, notes, the_rest, verdict_word
from partsight.commands._study_photos import Layout, layout_of
from partsight.commands.inputs import Inputs
from partsight.commands.records import Argument, Combined, Findings
from partsight.commands.results import Files, Record, Result, Source
from partsight.core.arrays import Array
from partsight.core.capability import Characteristic
from partsight.core.errors import InputError, naming
from partsight.core.progress import Progress
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Language, Reason, Voice, about
from partsight.core.settings import FileOf, Number
from partsight.core.verdict import WORST_FIRST, Verdict
from partsight.formats.files import printable, read_bytes, saved_at, sha256
from partsight.formats.pages import encode_page
from partsight.formats.photo import MAX_FILE_MB
from partsight.formats.table import encode_table
from partsight.measuring import STUDY_SDS, CheckResult, Variation, variation_of

_ACCEPTABLE_PERCENT = 10
_UNACCEPTABLE_PERCENT = 30
_FEWEST_REPEATS = 10  # photos beyond each first one; from fewer, a standard deviation may be off by half
_FEWEST_CATEGORIES = 5


class StudySettings(CameraSettings):
    """Options for a gauge R&R study."""

    plan: Annotated[Path, FileOf("plan")] = Field(description="The file of checks that the parts are inspected to.")
    drawing: Annotated[Path | None, FileOf("drawing")] = Field(
        None, description="The plan's DXF, if it does not lie where the plan says."
    )
    height: Annotated[Number, Field(ge=0, le=1e5)] | None = Field(None, description="The parts' thickness in mm.")
    table: Annotated[Path | None, FileOf("input")] = Field(
        None, description="In place of folders: a CSV file with the columns photo, part and, if several, operator."
    )


class CheckStudy(Reasoned, frozen=True):
    """How well the gauge measures one check. It has no figures if some photo did not give a value."""

    check: Characteristic
    verdict: Verdict
    reason: Reason
    sd: Variation | None = None
    percent_of_tolerance: float | None = None  # six of the gauge's standard deviations
    percent_of_variation: float | None = None  # of the total standard deviation
    categories: int | None = None


class StudyReport(Record, frozen=True):
    """The content of `result.json` for `study`."""

    verdict: Verdict
    reason: Reason
    warnings: list[Reason]
    plan: str
    scale: Reason
    operators: list[str]
    parts: list[str]
    trials: int
    saved: datetime  # the last photo
    studies: list[CheckStudy]


@dataclass(frozen=True)
class Study:
    layout: Layout
    setup: compare.CompareSetup
    progress: Progress
    table: Path | None


@dataclass(frozen=True, kw_only=True)
class StudyFindings(Findings):
    layout: Layout
    readings: Array  # (checks, operators, parts, trials), NaN where there is none


def read(photos: Inputs, output: Path, settings: StudySettings, progress: Progress) -> Study:
    setup = compare.prepare(compare.CompareSettings(**settings.model_dump(exclude={"table"})))
    return Study(layout_of(photos, settings.table), setup, progress, settings.table)


def _measured(study: Study) -> tuple[list[list[CheckResult]], list[str], list[Reason]]:
    """Each photo's checks and its hash, and the notes on any."""
    each = []
    photos: dict[str, Path] = {}
    warnings: dict[str | None, Reason] = {}
    for index, path in enumerate(study.layout.photos):
        study.progress(Reason("doing-comparing"), index / len(study.layout.photos), path.name)
        with naming(path):
            content = read_bytes(path, limit_mb=MAX_FILE_MB)
            if (digest := sha256(content)) in photos:
                raise InputError(Reason("study-photo-repeated", other=photos[digest]))
            photos[digest] = path
            report = compare.analyse(study.setup.camera.shot(content), study.setup).report
            if len(report["parts"]) != 1:
                raise InputError(Reason("study-needs-one-part", count=len(report["parts"])))
        each.append(report["parts"][0].checks)
        warnings = {warning.code: about(path, warning) for warning in report["warnings"]} | warnings
    return each, list(photos), list(warnings.values())


def studied(check: Characteristic, readings: Array, photos: list[Path]) -> CheckStudy:
    """From readings (operators, parts, trials), by AIAG's guide of 10 and 30 % of the tolerance."""
    if len(lacking := np.flatnonzero(np.isnan(readings))):
        reason = Reason("study-unmeasured", count=len(lacking), photo=photos[lacking[0]])
        return CheckStudy(check=check, verdict="unknown", reason=reason)
    if not (tolerance := check.upper - check.limits[0]):  # a position may have only its bonus
        return CheckStudy(check=check, verdict="unknown", reason=Reason("study-without-tolerance"))
    sd = variation_of(readings)
    percent = 100 * STUDY_SDS * sd.gauge / tolerance
    verdict: Verdict = "unknown"
    if readings[..., 1:].size < _FEWEST_REPEATS:
        reason = Reason("study-too-few-repeats", percent=percent, least=_FEWEST_REPEATS)
    elif percent < _ACCEPTABLE_PERCENT:
        verdict = "pass"
        reason = Reason("gauge-acceptable", percent=percent)
    elif percent <= _UNACCEPTABLE_PERCENT:
        reason = Reason("gauge-marginal", percent=percent)
    else:
        verdict = "fail"
        is_operators = (sd.reproducibility or 0) > sd.repeatability
        remedy = Reason("operators-differ") if is_operators else Reason("repeats-differ")
        reason = Reason("gauge-unacceptable", percent=percent, remedy=remedy)
    return CheckStudy(
        check=check,
        verdict=verdict,
        reason=reason,
        sd=sd,
        percent_of_tolerance=percent,
        percent_of_variation=100 * sd.gauge / sd.total if sd.total else None,
        categories=sd.categories,
    )


def _worst_first(studies: list[CheckStudy]) -> list[CheckStudy]:
    return sorted(studies, key=lambda one: (WORST_FIRST.index(one.verdict), -(one.percent_of_tolerance or np.inf)))


def analyse(study: Study, settings: StudySettings) -> StudyFindings:
    layout = study.layout
    each, hashes, warnings = _measured(study)
    if not each[0]:
        raise InputError(Reason("study-without-checks"))
    readings = np.array([[check.value for check in checks] for checks in each], float).T.reshape(-1, *layout.shape)
    studies = [
        studied(Characteristic.of(check), own, layout.photos) for check, own in zip(each[0], readings, strict=True)
    ]
    if len(layout.operators) == 1:
        warnings.append(Reason("study-one-operator"))
    if coarse := sum(one.categories is not None and one.categories < _FEWEST_CATEGORIES for one in studies):
        warnings.append(Reason("study-few-categories", count=coarse, least=_FEWEST_CATEGORIES))
    worst = _worst_first(studies)[0]
    report = {
        "command": "study",
        "input": Source(name=printable(layout.photos[0].name), sha256=sha256("".join(sorted(hashes)).encode())),
        "models": study.setup.hashes,
        "settings": study.setup.recorded(),
        "verdict": worst.verdict,
        "reason": Reason("study-worst-check", name=worst.check.name, cause=worst.reason),
        "warnings": warnings,
        "plan": printable(settings.plan.name),
        "scale": scale_in_words(study.setup),
        "operators": layout.operators,
        "parts": layout.parts,
        "trials": layout.shape[2],
        "saved": saved_at(max(photo.stat().st_mtime for photo in layout.photos)),
        "studies": studies,
    }
    return StudyFindings(report=report, layout=layout, readings=readings)


def _readings_table(found: StudyFindings) -> Files:
    """A row for each reading, as statistics programs take it."""
    layout = found.layout
    labels = list(product(layout.operators, layout.parts, range(1, layout.shape[2] + 1)))
    rows = (
        {
            "name": one.check.name,
            "operator": operator,
            "part": part,
            "trial": trial,
            "value": None if np.isnan(value) else value,
            "photo": printable(photo.name),
        }
        for one, values in zip(found.report["studies"], found.readings, strict=True)
        for (operator, part, trial), photo, value in zip(labels, layout.photos, values.ravel(), strict=True)
    )
    return {"readings.csv": encode_table(rows)}


def _cells(one: CheckStudy, voice: Voice) -> dict[str, str | float | None]:
    sds = {f"sd_{name}": getattr(one.sd, name, None) for name in Variation.model_fields}
    figures = one.model_dump(include={"percent_of_tolerance", "percent_of_variation", "categories"})
    outcome = {"verdict": one.verdict, "reason": voice(one.reason), "reason_code": one.reason_code}
    return {"name": one.check.name, "unit": one.check.unit} | sds | figures | outcome


def _pages(found: StudyFindings, language: Language) -> Files:
    # Less each part's mean, so that the gauge's own scatter shows beside the tolerance.
    residuals = found.readings - found.readings.mean(axis=(1, 3), keepdims=True)
    return {
        "study.csv": encode_table(_cells(one, Voice(language)) for one in found.report["studies"]),
        "study.html": encode_page("study.html", language, report=found.report, residuals=residuals),
    }


def describe(result: Result[StudyReport]) -> Iterator[Reason]:
    report = result.report
    yield Reason("line-result", source=report.plan, summary=verdict_word(report.verdict), folder=result.folder)
    yield detail(Reason("line-study", operators=len(report.operators), parts=len(report.parts), trials=report.trials))
    for one in _worst_first(report.studies)[:MOST_LISTED]:
        yield detail(about(one.check.name, one.reason))
    yield from the_rest(len(report.studies))
    yield from notes(report.warnings)


STUDY = Combined(
    settings=StudySettings,
    arguments=[
        Argument(
            "photos",
            "A folder that holds OPERATOR/PART/ or just PART/, each with two photos or more. With a table, the photos.",
            many=True,
            in_name_order=True,
        )
    ],
    output="The folder for the study's report.",
    details="Example: `partsight study photos --plan part.toml --calibration camera.json -o out`\n\n"
    "The exit status is 0 if the gauge is acceptable for all checks, 1 if it is unacceptable for one, and otherwise 2.",
    report=StudyReport,
    read=read,
    analyse=analyse,
    render=_readings_table,
    pages=_pages,
    used=lambda study: [*study.layout.photos, *filter(None, [study.table])],
    describe=describe,
)
