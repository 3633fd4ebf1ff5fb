"""What a station says of one trigger, and of itself."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from partsight.commands.results import Record
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Reason

Said = Literal["pass", "fail", "unknown", "done"]  # the last is of a job that gives no verdict


class Traced(BaseModel, frozen=True):
    """The key `station` of a `result.json`. The hashes of the calibration and the models are in its `models`."""

    serial: str
    time: datetime  # of the trigger
    trigger: str
    camera: str
    recipe: str
    recipe_sha256: str


class Unjudged(Record, frozen=True):
    """The content of `result.json` where the job gave no result."""

    verdict: Literal["unknown"] = "unknown"
    reason: Reason


class Answer(Reasoned, frozen=True):
    serial: str
    verdict: Said
    reason: Reason | None
    folder: Path | None  # None only for an `unknown` that could not be recorded
    measurements: dict[str, float | None] = Field({})  # the main ones, and each check of a plan
    seconds: float  # from the trigger

    @property
    def reason_code(self) -> str:
        return (self.reason and self.reason.code) or ""


class Status(Reasoned, frozen=True):
    ready: bool
    busy: bool
    fault: Reason | None  # of the camera, the light, the deadline or the disk, until a frame is judged again
    recipe: str
    recipes: list[str]
    counts: dict[Said, int]  # since the start, or since they were reset
    last: Answer | None
    failures: list[Answer]  # the last few that failed or were unknown, newest first


def measurements_of(report: Record) -> dict[str, float | None]:
    """Of several parts in a frame, the checks are those of the largest."""
    measurements = dict(report.figures())
    for check in report.checks():
        measurements.setdefault(check.name, check.value)
    return measurements
