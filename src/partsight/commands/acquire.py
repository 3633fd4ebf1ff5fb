"""A part in the chuck to its profile, the frames of one wall, and a project with that wall's picture."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from partsight.commands._lines import detail, headline, notes
from partsight.commands._session import VIRTUAL, Session, connected
from partsight.commands._wall import (
    MOST_FRAMES,
    OUTWARDS,
    MarkReport,
    PicturedWall,
    WallSettings,
    check_step,
    frame_name,
    in_eight_bits,
    is_unmatched,
    render_wall,
    wall_fields,
    wall_lines,
)
from partsight.commands._workpiece import (
    PART_NAME,
    PART_OR_RING,
    PROJECT_NAME,
    MachineFile,
    RingSettings,
    Workpiece,
    identity,
    names_ring,
    read_workpiece,
    with_holding,
)
from partsight.commands.outline import OUTLINE, OutlineSettings
from partsight.commands.records import Combined, Findings, Origin
from partsight.commands.results import Files, Record, Result
from partsight.core.arrays import Array, Window
from partsight.core.drawing import Circle, Part
from partsight.core.errors import InputError, OutputError, naming
from partsight.core.machine import Machine
from partsight.core.progress import Progress
from partsight.core.reasons import Option, Reason
from partsight.core.settings import Number, Offset, Scale
from partsight.engraving import (
    Project,
    Rig,
    Spindle,
    StoredPart,
    profile_stop,
    scan_angles,
    setup_steps,
    stitch,
    usual_step_deg,
    wall_stops,
)
from partsight.formats.files import output_folder, printable, write_new
from partsight.formats.gcode import Stops, encode_scan, scan_lines
from partsight.formats.machine_profile import read_machine
from partsight.formats.photo import encode_png

_UNSEEN_REACH_MM = 45  # a part that is not yet traced is taken to be as large as a bangle
_MOST_RUN_OUT_MM = 0.1
_METERED_MM = 1.5  # each side of Y0


class AcquireSettings(WallSettings, RingSettings):
    """Options for photographing a part on the machine."""

    port: str | None = Field(
        None,
        description="grblHAL's serial port, as in COM3, or `virtual` to simulate it. With none, scan.nc is written.",
    )
    baud: int = Field(115_200, ge=1200, le=4_000_000, description="That port's speed.")
    camera: str | None = Field(None, description="A USB camera's number from 0, `genicam`, or `genicam:SERIAL`.")
    px_per_mm: Scale | None = Field(None, description="The frames' scale where they are in focus.")
    machine: MachineFile = Field(None, description="A machine profile in TOML, or a shipped one's name.")
    from_deg: Offset = Field(0, description="A at the first frame.")
    to_deg: Offset | None = Field(None, description="A at the last. By default it goes once round.")
    step_deg: Annotated[Number, Field(ge=0.1, le=45)] | None = Field(
        None, description="The most that A turns between frames. By default 10, or less for small frames."
    )
    settle_seconds: Annotated[Number, Field(ge=0, le=10)] = Field(
        0.2, description="The wait between a move's end and its frame."
    )
    exposure_ms: Annotated[Number, Field(ge=0.001, le=4000)] | None = Field(
        None, description="By default it is found at the first frame."
    )


class AcquireReport(Record, frozen=True):
    """The content of `result.json` for `acquire`. If it only wrote a program, the keys of the picture are null."""

    warnings: list[Reason]
    setup: Reason
    angles_deg: list[float]  # of the wall's frames
    exposure_ms: float | None = None
    coverage: float | None = None
    closes: bool | None = None
    residual_px: float | None = None
    marks: list[MarkReport] = Field([])

    picture = "uv.png"


@dataclass(frozen=True)
class Taken:
    """With no frames, the stops are still to be made."""

    workpiece: Workpiece
    angles_deg: Array
    stops: Stops
    frames: list[Array]
    px_per_mm: float = 0
    exposure_ms: float | None = None


@dataclass(frozen=True, kw_only=True)
class WrittenScan(Findings):
    files: Files


def _spindle(project: Project, settings: AcquireSettings) -> Spindle:
    return Spindle(project.part.blank(), project.machine, project.tilt_for(settings.surface))


def _stand_in(machine: Machine, settings: AcquireSettings) -> Project:
    if not settings.height:
        raise InputError(Reason("thickness-not-known"))
    part = StoredPart.of("profile", Part(Circle(0, 0, _UNSEEN_REACH_MM)), settings.height)
    return Project(part=part, machine=machine)


def _traced(session: Session, output: Path, settings: AcquireSettings, px_per_mm: float) -> Workpiece:
    """The photo is turned so that +X is to its right, as it is in the drawing."""
    stand_in = _stand_in(session.machine, settings)
    frame = session.photograph(profile_stop(_spindle(stand_in, settings)))
    photo = np.ascontiguousarray(np.rot90(frame, -round(np.angle(OUTWARDS[settings.chuck_side]) / (np.pi / 2))))
    folder = output_folder(output / "profile")
    write_new(folder / "photo.png", encode_png(photo))
    with naming(folder / "photo.png"):
        tracing = OUTLINE.analyse(photo, OUTLINE.prepare(OutlineSettings(px_per_mm=px_per_mm)))
        files = OUTLINE.render(tracing, Origin("photo.png", datetime.now().astimezone()))
        for name in ("overlay.png", "outline.dxf"):
            write_new(folder / name, files[name])
        part = tracing.drawing.parts[0]
        if part.cut_off:
            raise InputError(Reason("workpiece-cut-off"))
    project = Project(
        part=StoredPart.of(printable(output.resolve().name), part.numbered(), stand_in.part.height_mm),
        machine=session.machine,
    )
    project = with_holding(project, settings, settings.surface, settings.hole)
    remarks = list(tracing.report["warnings"])
    run_out_mm = abs(project.part.blank().axis - complex(*photo.shape[1::-1]) / 2 / px_per_mm)
    if run_out_mm > _MOST_RUN_OUT_MM:
        remarks.append(Reason("part-off-the-axis", offset_mm=run_out_mm))
    return Workpiece(project, None, remarks)


def _angles(spindle: Spindle, settings: AcquireSettings, seen_mm: float = np.inf) -> Array:
    to_deg = settings.from_deg + 360 if settings.to_deg is None else settings.to_deg
    if not 0 < abs(to_deg - settings.from_deg) <= 360:
        raise InputError(Reason("range-wrong"))
    angles = scan_angles(settings.from_deg, to_deg, settings.step_deg or usual_step_deg(spindle, seen_mm))
    if len(angles) > MOST_FRAMES:
        raise InputError(Reason("frames-or-step-wrong", most=MOST_FRAMES))
    return angles


def _metered(shape: tuple[int, ...], spindle: Spindle, settings: AcquireSettings, px_per_mm: float) -> Window:
    """The middle of the wall."""
    reaches_mm = np.array([_METERED_MM, 0.4 * spindle.blank.height_mm])
    reaches = (reaches_mm[:: 1 if settings.chuck_side in ("left", "right") else -1] * px_per_mm).astype(int) + 1
    rows, columns = (
        slice(max(0, side // 2 - reach), side // 2 + reach) for side, reach in zip(shape, reaches, strict=False)
    )
    return rows, columns


def _wall(
    session: Session,
    workpiece: Workpiece,
    output: Path,
    settings: AcquireSettings,
    px_per_mm: float,
    progress: Progress,
) -> Taken:
    spindle = _spindle(workpiece.project, settings)
    seen_mm = np.inf
    window: Window = np.s_[:, :]
    if session.camera.is_live:
        shape = session.camera.grab().shape
        seen_mm = shape[settings.chuck_side in ("top", "bottom")] / px_per_mm
        window = _metered(shape, spindle, settings, px_per_mm)
    angles = _angles(spindle, settings, seen_mm)
    stops = wall_stops(spindle, settings.wall, angles)
    paths = [output / "frames" / frame_name(number, angle) for number, angle in enumerate(angles, 1)]
    write_new(output / PART_NAME, workpiece.project.model_dump_json(indent=1).encode())
    frames, exposure_ms = session.frames(stops, paths, window, progress)
    return Taken(workpiece, angles, stops, in_eight_bits(frames), px_per_mm, exposure_ms)


def _planned(workpiece: Workpiece | None, machine: Machine, settings: AcquireSettings) -> Taken:
    """With no part, only its profile can be planned."""
    if not workpiece:
        project = _stand_in(machine, settings)
        return Taken(Workpiece(project, None, []), np.zeros(0), profile_stop(_spindle(project, settings)), [])
    spindle = _spindle(workpiece.project, settings)
    angles = _angles(spindle, settings)
    return Taken(workpiece, angles, wall_stops(spindle, settings.wall, angles), [])


def _machine(workpiece: Workpiece | None, settings: AcquireSettings) -> Machine:
    path = settings.machine or (Path(VIRTUAL) if (settings.port or "").lower() == VIRTUAL else None)
    machine = read_machine(path) if path else workpiece.project.machine if workpiece else Machine()
    if machine.controller == "galvo" or (settings.port and machine.controller == "linuxcnc"):
        raise InputError(Reason("controller-not-driven", controller=machine.controller))
    return machine


def _scale(settings: AcquireSettings, port: str) -> float:
    if port.lower() == VIRTUAL:
        from partsight.synthetic.ring import PX_PER_MM

        return settings.px_per_mm or PX_PER_MM
    if not settings.px_per_mm:
        raise InputError(Reason("option-needed", name=Option("px_per_mm")))
    return settings.px_per_mm


def read(source: str | Path | None, output: Path, settings: AcquireSettings, progress: Progress) -> Taken:
    workpiece = None
    if source or names_ring(settings):
        workpiece = read_workpiece(Path(source) if source else None, settings, settings.surface, settings.hole)
    machine = _machine(workpiece, settings)
    if workpiece:
        workpiece = workpiece._replace(project=workpiece.project.model_copy(update={"machine": machine}))
    planned = _planned(workpiece, machine, settings)
    scan_lines(planned.stops, machine)  # what is past a limit is refused before anything moves
    if not settings.port:
        if settings.camera:
            raise InputError(Reason("option-needed", name=Option("port")))
        return planned
    px_per_mm = _scale(settings, settings.port)
    if any(not path.name.startswith(".") for path in output_folder(output).iterdir()):
        raise OutputError(Reason("folder-not-empty", folder=output))
    with connected(settings.port, settings.baud, settings.camera, machine) as devices:
        session = Session(machine, *devices, settings.settle_seconds, settings.exposure_ms)
        workpiece = workpiece or _traced(session, output, settings, px_per_mm)
        return _wall(session, workpiece, output, settings, px_per_mm, progress)


def _pictured(taken: Taken, settings: AcquireSettings, report: dict[str, Any]) -> PicturedWall:
    """The controller's angles are trusted, so a polished wall needs no texture. Matching only checks them."""
    project = taken.workpiece.project
    blank = project.part.blank()
    rows, columns = taken.frames[0].shape[:2]
    tilt_deg = project.tilt_for(settings.surface)
    rig = Rig(taken.px_per_mm, tilt_deg, (columns / 2, rows / 2), OUTWARDS[settings.chuck_side], has_exact_steps=True)
    stitched = stitch(taken.frames, taken.angles_deg, blank, settings.wall, rig)
    warnings = list(report["warnings"])
    if is_unmatched(stitched):
        if not is_unmatched(stitch(taken.frames, -taken.angles_deg, blank, settings.wall, rig)):
            raise InputError(Reason("frames-turn-other-way"))
        warnings.append(Reason("frames-not-checked"))
    else:
        check_step(stitched, float(np.diff(taken.angles_deg).mean()))
    if not taken.exposure_ms:
        warnings.append(Reason("exposure-not-set"))
    project = project.with_picture(settings.wall, stitched.picture)
    fields = wall_fields(project, settings.wall, stitched) | {"warnings": warnings, "exposure_ms": taken.exposure_ms}
    return PicturedWall(report=report | fields, project=project, picture=stitched.picture, px_per_mm=taken.px_per_mm)


def analyse(taken: Taken, settings: AcquireSettings) -> PicturedWall | WrittenScan:
    project = taken.workpiece.project
    steps = setup_steps(project, settings.surface)
    report = {
        "command": settings.command("acquire"),
        "input": identity(project),
        "models": {},
        "settings": settings.model_dump(mode="json", exclude={"machine"}) | {"px_per_mm": taken.px_per_mm or None},
        "warnings": taken.workpiece.notes,
        "setup": Reason("setup-steps", steps=steps),
        "angles_deg": taken.angles_deg.tolist(),
    }
    if taken.frames:
        return _pictured(taken, settings, report)
    files = {"scan.nc": encode_scan(taken.stops, project.machine, ["Frames only, with the laser off.", *steps])}
    if len(taken.angles_deg):
        files[PROJECT_NAME] = project.model_dump_json(indent=1).encode()
    return WrittenScan(report=report, files=files)


def describe(result: Result[AcquireReport]) -> Iterator[Reason]:
    report = result.report
    angles = report.angles_deg
    if report.coverage is not None:
        yield from wall_lines(result, len(angles))
    else:
        yield headline(result, Reason("line-scan-program", count=len(angles) or 1))
        yield detail(report.setup)
        then = Reason("line-then-trace")
        if angles:
            then = Reason("line-then-unwrap")
        yield detail(then)
    yield from notes(report.warnings)


ACQUIRE = Combined(
    settings=AcquireSettings,
    arguments=[
        replace(PART_OR_RING, help=f"{PART_OR_RING.help} With neither, its profile is photographed and traced.")
    ],
    output="A new folder for the frames, wall.png and the project.",
    details="Example: `partsight acquire --port virtual --height 5 --surface inner -o wall`",
    report=AcquireReport,
    read=read,
    analyse=analyse,
    render=lambda found: found.files if isinstance(found, WrittenScan) else render_wall(found),
    used=lambda taken: [path] if (path := taken.workpiece.path) else [],
    describe=describe,
    is_served=False,
)
