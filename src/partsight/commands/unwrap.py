"""Frames of a turning part to a picture of its wall, flat and on the solid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from partsight.commands._lines import notes
from partsight.commands._wall import (
    MOST_FRAMES,
    MOST_MEGAPIXELS,
    OUTWARDS,
    MarkReport,
    PicturedWall,
    WallSettings,
    angles_named,
    check_step,
    in_eight_bits,
    is_unmatched,
    render_wall,
    wall_fields,
    wall_lines,
)
from partsight.commands._workpiece import PART, Workpiece, identity, read_workpiece
from partsight.commands.inputs import Inputs, expanded
from partsight.commands.records import Argument, Combined
from partsight.commands.results import RECORD_NAME, Record, Result
from partsight.core.arrays import Array
from partsight.core.errors import InputError, naming
from partsight.core.progress import Progress
from partsight.core.reasons import Reason
from partsight.core.settings import Number, Offset, Scale
from partsight.engraving import Rig, Stitched, stitch
from partsight.formats.files import printable, read_stored
from partsight.formats.names import by_number
from partsight.formats.photo import photos_in, read_photo

_MOST_SIDE_PX = 32_000


class UnwrapSettings(WallSettings):
    """Options for stitching frames into a picture of a wall."""

    px_per_mm: Scale = Field(description="The frames' scale on the wall.")
    step_deg: Annotated[Number, Field(ge=-180, le=180)] | None = Field(
        None, description="How far A turns from one frame to the next, either way. By default as `acquire` turned it."
    )
    start_deg: Offset | None = Field(None, description="A at the first frame. By default that of `acquire`, or else 0.")
    centre_px: tuple[Number, Number] | None = Field(
        None, description="Where in a frame, as x and y, the middle of the wall is at Y0. By default in its middle."
    )


class UnwrapReport(Record, frozen=True):
    """The content of `result.json` for `unwrap`."""

    warnings: list[Reason]
    coverage: float  # the share of the wall that the frames show
    closes: bool  # they go all the way round, and the last was registered with the first
    residual_px: float | None
    angles_deg: dict[str, float]  # of each frame, as found
    marks: list[MarkReport] = Field([])

    picture = "uv.png"


@dataclass(frozen=True)
class Turn:
    """A part, and the frames that were taken while it turned."""

    workpiece: Workpiece
    paths: list[Path]
    angles_deg: Array
    frames: list[Array]


class _WrittenScan(Record, frozen=True):
    angles_deg: list[float]


def _frames(paths: list[Path], progress: Progress) -> list[Array]:
    """As uint8, all by one factor."""
    frames: list[Array] = []
    for path in paths:
        progress(Reason("doing-reading-frames"), len(frames) / len(paths), path.name)
        with naming(path):
            frame = read_photo(path)
            if frames and frame.shape != frames[0].shape:
                raise InputError(Reason("frame-unlike-first"))
            if frame.shape[0] * frame.shape[1] * len(paths) > MOST_MEGAPIXELS * 1e6 or max(frame.shape) > _MOST_SIDE_PX:
                raise InputError(Reason("frames-too-large", megapixels=MOST_MEGAPIXELS))
        frames.append(frame)
    return in_eight_bits(frames)


def _angles_written(source: Path) -> list[float]:
    """Those of the scan.nc that lies beside this project."""
    folder = source if source.is_dir() else source.parent
    if not (folder / "scan.nc").is_file():
        return []
    refusal = Reason("not-a-workpiece")
    return read_stored(folder / RECORD_NAME, _WrittenScan, refusal, limit_mb=10).angles_deg


def _angles(source: Path, paths: list[Path], settings: UnwrapSettings) -> Array:
    """Where `acquire` knows them, options that say otherwise are refused, as they would move every mark."""
    known = angles_named(paths) or _angles_written(source)
    if len(known) < 2:
        if not settings.step_deg:
            raise InputError(Reason("frames-or-step-wrong", most=MOST_FRAMES))
        return np.asarray((settings.start_deg or 0) + settings.step_deg * np.arange(len(paths)))
    start_deg = known[0]
    step_deg = known[1] - known[0]
    given = ((settings.start_deg, start_deg), (settings.step_deg, step_deg))
    if len(paths) > len(known) or any(typed is not None and abs(typed - true) > 0.01 for typed, true in given):
        raise InputError(Reason("frames-have-known-angles", count=len(known), start_deg=start_deg, step_deg=step_deg))
    return np.array(known[: len(paths)])


def read(source: str | Path, frames: Inputs, output: Path, settings: UnwrapSettings, progress: Progress) -> Turn:
    workpiece = read_workpiece(Path(source), settings, settings.surface, settings.hole)
    paths = sorted(expanded(frames, photos_in), key=by_number)
    if not 2 <= len(paths) <= MOST_FRAMES:
        raise InputError(Reason("frames-or-step-wrong", most=MOST_FRAMES))
    return Turn(workpiece, paths, _angles(Path(source), paths, settings), _frames(paths, progress))


def _rig(turn: Turn, settings: UnwrapSettings) -> Rig:
    height, width = turn.frames[0].shape[:2]
    centre_px = settings.centre_px or (width / 2, height / 2)
    tilt_deg = turn.workpiece.project.tilt_for(settings.surface)
    return Rig(settings.px_per_mm, tilt_deg, centre_px, OUTWARDS[settings.chuck_side])


def _warnings(turn: Turn, stitched: Stitched) -> Iterator[Reason]:
    yield from turn.workpiece.notes
    if names := [turn.paths[index].name for index in stitched.unmatched]:
        yield Reason("frames-keep-given-step", count=len(names), names=names[:5])


def analyse(turn: Turn, settings: UnwrapSettings) -> PicturedWall:
    project = turn.workpiece.project
    angles_deg = turn.angles_deg
    stitched = stitch(turn.frames, angles_deg, project.part.blank(), settings.wall, _rig(turn, settings))
    if is_unmatched(stitched):
        raise InputError(Reason("frames-do-not-match", unmatched=len(stitched.unmatched), count=len(angles_deg)))
    check_step(stitched, np.diff(angles_deg).mean())
    project = project.with_picture(settings.wall, stitched.picture)
    report = wall_fields(project, settings.wall, stitched) | {
        "command": settings.command("unwrap"),
        "input": identity(project),
        "models": {},
        "settings": settings.model_dump(mode="json"),
        "warnings": list(_warnings(turn, stitched)),
        "angles_deg": dict(zip(map(printable, turn.paths), stitched.angles_deg, strict=True)),
    }
    return PicturedWall(report=report, project=project, picture=stitched.picture, px_per_mm=settings.px_per_mm)


def describe(result: Result[UnwrapReport]) -> Iterator[Reason]:
    yield from wall_lines(result, len(result.report.angles_deg))
    yield from notes(result.report.warnings)


UNWRAP = Combined(
    settings=UnwrapSettings,
    arguments=[
        PART,
        Argument(
            "frames",
            "The frames, or their folder. They are taken in the order of their names.",
            many=True,
            in_name_order=True,
        ),
    ],
    output="The folder for wall.png, uv.png, solid.glb and the project.",
    details="Example: `partsight unwrap out/ring frames --surface outer --step-deg 10 --px-per-mm 60 -o wall`",
    report=UnwrapReport,
    read=read,
    analyse=analyse,
    render=render_wall,
    used=lambda turn: [path for path in (turn.workpiece.path, *turn.paths) if path],
    describe=describe,
)
