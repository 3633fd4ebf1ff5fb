"""The part that is engraved or photographed: from an outline's result, a DXF, a project or a ring's size."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, cast

import numpy as np
from pydantic import Field

from partsight.commands.outline import OutlineReport, read_outline_report
from partsight.commands.records import Argument
from partsight.commands.results import RECORD_NAME, Source
from partsight.core.drawing import Part
from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason, about
from partsight.core.settings import FileOf, Length, Number, Settings, Surface, Tilt, Unit
from partsight.engraving import Blank, Project, SheetPicture, StoredPart, extrude, ring_of
from partsight.formats.files import printable, read_stored, sha256
from partsight.formats.glb import encode_glb
from partsight.formats.photo import encode_png
from partsight.formats.shapes import read_shapes

PROJECT_NAME = "project.json"
PART_NAME = "part.json"  # the project that `acquire` saves before its first frame
_MAX_PROJECT_MB = 500
_DUST = 0.001  # of the largest part's area
_LEAST_CROWN_MM = 0.001
_SIZES_MM = (1, 2000)
MachineFile = Annotated[Path | None, FileOf("machine")]


class HoldingSettings(Settings):
    """Which part is in the chuck, and how."""

    part: int | None = Field(None, ge=1, description="Its number, if the outline has several parts.")
    height: Length | None = Field(None, description="Its thickness in mm. By default the one it was traced with.")
    layer: list[str] = Field([], description="Read only this layer of the part's DXF. Repeat it for more.")
    drawing_unit: Unit | None = Field(None, description="A DXF's unit, if it states none or a wrong one.")
    centre_on: Literal["outer", "bore"] | None = Field(
        None, description="What the chuck centres: the outer contour, by default, or the largest hole."
    )
    tilt_deg: Tilt | None = Field(None, description="The spindle's tilt: by default 15 for inner walls, and else 0.")
    crown_mm: Annotated[Number, Field(ge=0, le=100)] | None = Field(
        None, description="For a domed wall or a comfort-fit bore: how far its middle stands above its edges."
    )


class RingSettings(HoldingSettings):
    """A ring that needs no photo."""

    ring_size: str | None = Field(
        None, description="In place of a part: 54 (ISO 8653), US 7, UK N or IT 14. Halves are 6.5, 6 1/2 or N 1/2."
    )
    ring_width_mm: Length | None = Field(None, description="That ring's width along the finger.")
    ring_thickness_mm: Length | None = Field(None, description="That ring's wall, from the bore outwards.")


class Workpiece(NamedTuple):
    project: Project
    path: Path | None  # of the file that it came from
    notes: list[Reason]


def read_project(path: str | Path) -> Project:
    """Open a `project.json` that `engrave` wrote.

    Returns
    -------
    Project
        The `part`, with its loops and height in mm; the `placements`, each with its `layout`; and the `machine`,
        `power` and `feed`, which is in mm a minute.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "project.json")
    ...     part = '{"name": "disc", "loops": [{"centre": [0, 0], "radius": 9}], "height_mm": 5}'
    ...     _ = path.write_text(f'{{"format": "partsight project", "format_version": 3, "part": {part}}}')
    ...     read_project(path).part.height_mm
    5.0
    """
    return read_stored(Path(path), Project, Reason("not-a-project", path=path), limit_mb=_MAX_PROJECT_MB)


def _new_project(source: Path, part: Part, height_mm: float | None) -> Project:
    if not height_mm:
        raise InputError(Reason("thickness-not-known"))
    return Project(part=StoredPart.of(printable(source.resolve().name), part, height_mm))


def _has_several_parts(report: OutlineReport) -> bool:
    """Whether any other part than the largest is more than dust."""
    largest, *others = (part.outer.area for part in report.parts)
    return any(not area or area > _DUST * (largest or 0) for area in others)


def _from_outline(folder: Path, settings: HoldingSettings) -> Workpiece:
    if not (folder / RECORD_NAME).is_file():
        raise InputError(about(folder, Reason("not-a-workpiece")))
    report = read_outline_report(folder)
    number = settings.part or 1
    with naming(folder):
        if report.unit != "mm":
            raise InputError(Reason("outline-without-scale"))
        if report.settings.get("offset_mm"):
            raise InputError(Reason("workpiece-is-offset"))
        if number > len(report.parts) or (not settings.part and _has_several_parts(report)):
            raise InputError(Reason("part-to-choose", count=len(report.parts)))
        traced = report.parts[number - 1]
        if traced.cut_off or not traced.outer.area:
            raise InputError(Reason("workpiece-cut-off"))
    path = folder / "outline.dxf"
    shapes, _ = read_shapes(path, "mm", [])
    part = shapes.around(traced.outer.centre, traced.outer.area)
    if traced.holes and traced.holes[0].number is None:  # the UV maps of 0.2.0 number their walls by area alone
        part = replace(part, holes=tuple(sorted(part.holes, key=lambda hole: -hole.area)))
    else:
        part = part.numbered()
    notes = []
    if traced.uncertain_share:
        notes.append(Reason("workpiece-edge-guessed", share=max(traced.uncertain_share, 0.01)))
    return Workpiece(_new_project(folder, part, settings.height or report.settings.get("height")), path, notes)


def _from_drawing(path: Path, settings: HoldingSettings) -> Workpiece:
    shapes, _ = read_shapes(path, settings.drawing_unit, settings.layer)
    with naming(path):
        nominal = shapes.nominal()
        size_mm = nominal.part.outer.perimeter / np.pi
        if not _SIZES_MM[0] < size_mm < _SIZES_MM[1]:
            raise InputError(Reason("workpiece-size-unlikely", size_mm=size_mm))
    return Workpiece(_new_project(path, nominal.part.numbered(), settings.height), path, nominal.notes)


def _from_size(settings: RingSettings) -> Workpiece:
    width_mm = settings.ring_width_mm or settings.height
    if not (settings.ring_size and width_mm and settings.ring_thickness_mm):
        raise InputError(Reason("ring-needs-sizes"))
    ring = ring_of(settings.ring_size, settings.ring_thickness_mm)
    return Workpiece(Project(part=StoredPart.of(f"ring {printable(settings.ring_size)}", ring, width_mm)), None, [])


def _from_files(source: Path, settings: HoldingSettings) -> Workpiece:
    if source.name == RECORD_NAME:
        source = source.parent
    file = source / PROJECT_NAME if source.is_dir() else source
    if source.is_dir() and not file.exists():
        file = source / PART_NAME
    if file.suffix.lower() == ".json" and file.is_file():
        return Workpiece(read_project(file), file, [])
    return _from_drawing(file, settings) if file.suffix.lower() == ".dxf" else _from_outline(source, settings)


def names_ring(settings: HoldingSettings) -> bool:
    return any(getattr(settings, name, None) for name in ("ring_size", "ring_width_mm", "ring_thickness_mm"))


def read_workpiece(source: Path | None, settings: HoldingSettings, surface: Surface | None, hole: int = 1) -> Workpiece:
    """From a project, a DXF, an outline's result or else a ring's size, with the settings applied."""
    if bool(source) == names_ring(settings):
        raise InputError(Reason("part-or-ring-needed"))
    workpiece = _from_files(source, settings) if source else _from_size(cast(RingSettings, settings))
    return workpiece._replace(project=with_holding(workpiece.project, settings, surface, hole))


def with_holding(project: Project, settings: HoldingSettings, surface: Surface | None, hole: int = 1) -> Project:
    """With the height, the centring, and the surface's tilt and crown that the settings give."""
    part = project.part
    tilts_deg = dict(project.tilt_deg)
    crowns_mm = dict(part.crowns_mm)
    if settings.tilt_deg is not None:
        if surface is None or surface == "face":
            raise InputError(Reason("tilt-needs-wall"))
        tilts_deg[surface] = settings.tilt_deg
    if settings.crown_mm is not None:
        if surface is None or surface == "face":
            raise InputError(Reason("crown-needs-wall"))
        crowns_mm[hole if surface == "inner" else 0] = settings.crown_mm
    if part.pictures and settings.height not in (None, part.height_mm):
        raise InputError(Reason("picture-of-other-height", height_mm=part.height_mm))
    changes = {
        "height_mm": settings.height or part.height_mm,
        "centre_on": settings.centre_on or part.centre_on,
        "crowns_mm": {wall: crown_mm for wall, crown_mm in crowns_mm.items() if crown_mm >= _LEAST_CROWN_MM},
    }
    return project.model_copy(update={"part": part.model_copy(update=changes), "tilt_deg": tilts_deg})


def identity(project: Project) -> Source:
    """A part is known by its outline."""
    return Source(name=project.part.name, sha256=sha256(project.part.model_dump_json(include={"loops"}).encode()))


def pictured_solid(blank: Blank, sheet: SheetPicture | None) -> bytes:
    mesh = extrude(blank.part, blank.height_mm, sagitta_mm=blank.reach_mm * 1e-4, sheet=blank.sheet)
    return encode_glb([mesh], encode_png(sheet.picture) if sheet else None)


PART = Argument("part", "A result folder of `outline`, a DXF of the part, or a project.json.")
PART_OR_RING = replace(PART, help=f"{PART.help} Leave it out for a ring of a given size.", optional=True)
