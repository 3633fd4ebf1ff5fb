"""What `unwrap` and `acquire` share: a wall's picture in a project, and the stones and hallmarks on it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from partsight.commands._lines import MOST_LISTED, detail, figure, headline, the_rest
from partsight.commands._workpiece import PROJECT_NAME, HoldingSettings, pictured_solid
from partsight.commands.records import Findings
from partsight.commands.results import Files, Result
from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving import Project, SheetPicture, Stitched
from partsight.formats.photo import encode_png

MOST_FRAMES = 1500
MOST_MEGAPIXELS = 2000
OUTWARDS = {"left": 1, "right": -1, "top": -1j, "bottom": 1j}  # +X in a frame, by the side that the chuck is on
_MOST_STEP_ERROR = 0.08
_MOST_UNMATCHED = 0.5  # of the pairs of neighbours


class WallSettings(HoldingSettings):
    """Which wall a camera sees, and how."""

    surface: Literal["outer", "inner"] = Field(description="The wall that the frames show.")
    hole: int = Field(1, ge=1, description="For inner: the hole's number on the UV map. The largest is 1.")
    chuck_side: Literal["left", "right", "top", "bottom"] = Field(
        "left", description="Where the chuck is in the frames."
    )

    @property
    def wall(self) -> int:
        return self.hole if self.surface == "inner" else 0

    def command(self, name: str) -> str:
        """As a result names it. Each wall's is another, so that none replaces the other."""
        return f"{name} inner {self.hole}" if self.wall > 1 else f"{name} {self.surface}"


class MarkReport(BaseModel, frozen=True):
    """A stone, a hallmark, or anything else that stands out."""

    number: int
    x_mm: float  # of its middle, as artwork is placed
    y_mm: float
    size_mm: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class PicturedWall(Findings):
    project: Project  # with the picture
    picture: Array
    px_per_mm: float


def frame_name(number: int, angle_deg: float) -> str:
    return f"{number:04d} A{angle_deg:+.3f}.png"


def angles_named(paths: Sequence[Path]) -> list[float]:
    """Of frames that all have such names, and else none."""
    found = [re.fullmatch(r"\d{4} A([-+]\d+\.\d{3})", path.stem) for path in paths]
    return [float(name[1]) for name in found if name] if all(found) else []


def in_eight_bits(frames: Sequence[Array]) -> list[Array]:
    """All by one factor."""
    white = max(float(frame.max()) for frame in frames) or 1
    return [frame if frame.dtype == np.uint8 else cv2.convertScaleAbs(frame, alpha=255 / white) for frame in frames]


def is_unmatched(stitched: Stitched) -> bool:
    return len(stitched.unmatched) > _MOST_UNMATCHED * (len(stitched.angles_deg) - 1)


def check_step(stitched: Stitched, step_deg: float) -> None:
    found_deg = np.diff(stitched.angles_deg).mean()
    if abs(found_deg / step_deg - 1) > _MOST_STEP_ERROR:
        raise InputError(Reason("frames-have-other-step", step_deg=found_deg))


def wall_fields(project: Project, wall: int, stitched: Stitched) -> dict[str, object]:
    """Of a report, for a project that has the picture."""
    blank = project.part.blank()
    length = blank.wall(wall).length
    marks = [
        MarkReport(
            number=number,
            x_mm=((left + right + length) / 2) % length - length / 2,
            y_mm=(bottom + top - blank.section(wall).width_mm) / 2,
            size_mm=(right - left, top - bottom),
        )
        for number, (left, bottom, right, top) in enumerate(project.part.pictures[wall].marks, 1)
    ]
    coverage = (stitched.picture[..., 3] > 0).mean()
    return {"coverage": coverage, "closes": stitched.closes, "residual_px": stitched.residual_px, "marks": marks}


def render_wall(wall: PicturedWall) -> Files:
    blank = wall.project.part.blank()
    sheet = SheetPicture(blank, wall.px_per_mm)
    sheet.lay(wall.project.part)
    return {
        PROJECT_NAME: wall.project.model_dump_json(indent=1).encode(),
        "wall.png": encode_png(wall.picture),
        "uv.png": encode_png(sheet.labelled()),
        "solid.glb": pictured_solid(blank, sheet),
    }


def wall_lines(result: Result[Any], count: int) -> Iterator[Reason]:
    report = result.report
    coverage = Reason("line-wall-coverage", share=report.coverage, count=count)
    yield headline(result, Reason("line-wall-closed", coverage=coverage) if report.closes else coverage)
    yield detail(Reason("line-frames-agree", residual_px=figure(report.residual_px)))
    for mark in report.marks[:MOST_LISTED]:
        width_mm, height_mm = mark.size_mm
        yield detail(Reason("line-mark", number=mark.number, x_mm=mark.x_mm, width_mm=width_mm, height_mm=height_mm))
    yield from the_rest(len(report.marks))
    yield detail(Reason("line-check-marks"))
