"""A new photo of a roughness model's reference specimen to a verdict on the camera and the light."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from partsight.commands._lines import detail, headline, verdict_word
from partsight.commands._photos import PHOTOS
from partsight.commands.records import Findings, Origin, PerInput, Setup
from partsight.commands.results import Files, Record, Result
from partsight.core.arrays import Array
from partsight.core.captions import VERDICT_COLOURS, WHITE, caption
from partsight.core.errors import naming
from partsight.core.reasons import Reason
from partsight.core.settings import FileOf, Settings
from partsight.core.verdict import Verdict
from partsight.formats.photo import decode_photo, encode_png
from partsight.models import Model, RoughnessManifest, load_model
from partsight.surface import Roughness
from partsight.surface.reference import Changes, Reference, StationCheck, check_station, reference_of

_GAP_PX = 12


class CheckStationSettings(Settings):
    """Options for checking a station against its reference specimen."""

    roughness_model: Annotated[Path, FileOf("roughness-model")] = Field(description="A model from `train roughness`.")


class CheckStationReport(Record, frozen=True):
    """The content of `result.json` for `check-station`."""

    verdict: Verdict
    reason: Reason
    reference: str | None  # the training photo's name
    roughness: Roughness | None
    changes: Changes | None

    picture = "reference.png"

    def figures(self) -> dict[str, float | None]:
        changes = self.changes
        return {
            "ra_um": self.roughness.ra_um if self.roughness else None,
            "ra_change_percent": 100 * (changes.ra - 1) if changes else None,
            "zoom_change_percent": 100 * (changes.zoom - 1) if changes else None,
            "sharpness_change_percent": 100 * (changes.sharpness - 1) if changes else None,
            "likeness_percent": 100 * changes.likeness if changes else None,
        }


@dataclass(frozen=True, kw_only=True)
class CheckStationSetup(Setup[CheckStationSettings]):
    model: Model


@dataclass(frozen=True, kw_only=True)
class CheckStationFindings(Findings):
    photo: Array
    check: StationCheck


def prepare(settings: CheckStationSettings) -> CheckStationSetup:
    model = load_model(settings.roughness_model, "roughness")
    with naming(settings.roughness_model):
        reference_of(model)
    return CheckStationSetup(settings=settings, hashes={"roughness": model.sha256}, model=model)


def analyse(photo: Array, setup: CheckStationSetup) -> CheckStationFindings:
    check = check_station(photo, setup.model)
    report = {
        "verdict": check.outcome.verdict,
        "reason": check.outcome.reason,
        "reference": RoughnessManifest.of(setup.model).preprocessing.reference,
        "roughness": check.roughness,
        "changes": check.changes,
    }
    return CheckStationFindings(report=report, photo=photo, check=check)


def render(findings: CheckStationFindings, origin: Origin) -> Files:
    """The kept picture, and beside it today's: aligned with it, if the spot was found."""
    check = findings.check
    today = Reference.of(findings.photo if check.aligned is None else check.aligned).picture
    rows = max(len(check.reference), len(today))
    sides = [np.pad(side, ((0, rows - len(side)), (0, _GAP_PX))) for side in (check.reference, today)]
    picture = cv2.cvtColor(np.hstack(sides)[:, :-_GAP_PX], cv2.COLOR_GRAY2RGB)
    verdict = check.outcome.verdict
    caption(picture, "Training", 0, 0, WHITE)
    caption(picture, f"Today: {verdict.upper()}", sides[0].shape[1], 0, VERDICT_COLOURS[verdict])
    return {"reference.png": encode_png(picture)}


def describe(result: Result[CheckStationReport]) -> Iterator[Reason]:
    report = result.report
    yield headline(result, verdict_word(report.verdict))
    yield detail(report.reason)
    if changes := report.changes:
        zoom, sharpness, ra = (factor - 1 for factor in (changes.zoom, changes.sharpness, changes.ra))
        yield detail(Reason("line-station-changes", zoom=zoom, sharpness=sharpness, ra=ra, likeness=changes.likeness))


CHECK_STATION = PerInput(
    settings=CheckStationSettings,
    details="Example: `partsight check-station today.png --roughness-model edm.model -o checks`"
    "\n\nThe exit status is 1 if the station has changed, and 2 if that cannot be told.",
    takes=PHOTOS,
    activity=Reason("doing-inspecting"),
    report=CheckStationReport,
    files=["reference.png"],
    prepare=prepare,
    decode=lambda file, _: decode_photo(file.take()),
    from_frame=lambda frame, _: frame,
    analyse=analyse,
    render=render,
    describe=describe,
)
