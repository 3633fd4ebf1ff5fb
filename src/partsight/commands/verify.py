"""A photo of the master part to a verdict on the calibration."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from partsight.commands._camera import Camera, CameraSettings
from partsight.commands._lines import detail, headline, verdict_word
from partsight.commands._master import traced_master
from partsight.commands._photos import PHOTOS
from partsight.commands.records import Findings, PerInput, Setup
from partsight.commands.results import Record, Result
from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason, about
from partsight.core.settings import FileOf, Settings
from partsight.core.verdict import Verdict
from partsight.formats.files import printable
from partsight.formats.photo import encode_png
from partsight.measuring import Verification, verified
from partsight.outline import Outline, overlay


class VerifySettings(Settings):
    """Options for verifying a calibration."""

    calibration: Annotated[Path, FileOf("calibration")] = Field(
        description="A file that `calibrate` made with this master."
    )
    model: Annotated[Path | None, FileOf("outline-model")] = Field(
        None, description="A model from `train outline`, in place of the shipped one."
    )


class VerifyReport(Record, frozen=True):
    """The content of `result.json` for `verify`."""

    verdict: Verdict
    reason: Reason
    calibration: str
    changes: Verification | None  # None if the photo does not show the master

    picture = "overlay.png"

    def figures(self) -> dict[str, float | None]:
        return {name: change and change.value for name, change in self.changes or ()}


@dataclass(frozen=True, kw_only=True)
class VerifySetup(Setup[VerifySettings]):
    camera: Camera


@dataclass(frozen=True, kw_only=True)
class VerifyFindings(Findings):
    outline: Outline


def prepare(settings: VerifySettings) -> VerifySetup:
    camera = Camera.of(CameraSettings(calibration=settings.calibration, model=settings.model))
    if not (camera.calibration and camera.calibration.master):
        raise InputError(about(settings.calibration, Reason("calibration-without-master")))
    return VerifySetup(settings=settings, hashes=camera.hashes, camera=camera)


def analyse(photo: Array, setup: VerifySetup) -> VerifyFindings:
    calibration = setup.camera.calibration
    assert calibration
    assert calibration.master
    traced, outline = traced_master(photo, calibration, setup.camera.model, calibration.master.height_mm)
    outcome, changes = verified(calibration, traced)
    report = dict(outcome) | {"calibration": printable(setup.settings.calibration.name), "changes": changes}
    return VerifyFindings(report=report, outline=outline)


def describe(result: Result[VerifyReport]) -> Iterator[Reason]:
    yield headline(result, verdict_word(result.report.verdict))
    yield detail(result.report.reason)


VERIFY = PerInput(
    settings=VerifySettings,
    details="Example: `partsight verify master.png --calibration camera.json -o out`\n\n"
    "The exit status is 0 if the calibration holds, 1 if it does not, and 2 if the photo cannot tell.",
    takes=PHOTOS,
    activity=Reason("doing-master"),
    report=VerifyReport,
    files=["overlay.png"],
    prepare=prepare,
    decode=lambda file, setup: setup.camera.decode(file.take()),
    from_frame=lambda frame, setup: setup.camera.checked(frame),
    analyse=analyse,
    render=lambda found, origin: {"overlay.png": encode_png(overlay(found.outline))},
    describe=describe,
)
