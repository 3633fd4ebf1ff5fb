"""A part and artwork to a laser program, a program that only traces its frame, flat artwork, previews and a project."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import pi
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from partsight.commands._flat import diameter_mm, flat_files, flat_warnings, is_flat
from partsight.commands._lines import MOST_LISTED, detail, headline, notes
from partsight.commands._new_artwork import ArtworkSettings, Feed, Power, new_placement
from partsight.commands._order_list import (
    PROOFS,
    OrderList,
    OrderListReport,
    OrderRow,
    Proof,
    describe_list,
    proofs_page,
)
from partsight.commands._workpiece import (
    PART_OR_RING,
    PROJECT_NAME,
    MachineFile,
    RingSettings,
    Workpiece,
    identity,
    pictured_solid,
    read_project,
    read_workpiece,
)
from partsight.commands.records import Combined, Findings, Series
from partsight.commands.results import Files, Record, Result
from partsight.core.errors import InputError, OutputError
from partsight.core.machine import Machine, WorkOffset
from partsight.core.progress import Progress
from partsight.core.reasons import Language, Reason
from partsight.core.settings import FileOf, Surface
from partsight.engraving import (
    Blank,
    Marking,
    Placement,
    Project,
    SheetPicture,
    StoredPlacement,
    Trial,
    check_markings,
    laser_programs,
    lay_out,
    preview,
    setup_steps,
    smaller,
)
from partsight.formats.machine_profile import is_shipped, read_machine
from partsight.formats.photo import encode_png

_MENDED_BY_SHRINKING = ("artwork-too-deep", "wall-too-steep", "machine-without-z", "no-free-stretch")
_TEMPLATES = ("text", "ring_size")


class EngraveSettings(RingSettings, ArtworkSettings):
    """Options for engraving. Those that a project has stored need not be given again."""

    power: Power | None = Field(None, description="The S word. There is no default.")
    feed: Feed | None = Field(None, description="The spot's speed over the metal in mm a minute. There is no default.")
    machine: MachineFile = Field(
        None,
        description="A profile in TOML, or one of: grblhal, linuxcnc, grbl-chuck, grbl-roller, flat-bed, galvo.",
    )
    list: Annotated[Path | None, FileOf("list")] = Field(
        None, description="A CSV file with a row for each job. {column} in the text or the ring's size is its cell."
    )


class PlacedReport(BaseModel, frozen=True):
    name: str
    size_mm: tuple[float, float]  # of one copy
    copies: int
    x_mm: float | None = None  # as it was given or chosen
    y_mm: float | None = None
    depth_mm: float | None = None  # of a relief, or of passes that go down
    trial: Trial | None = None  # a grid's powers from the left, and its feeds from the bottom


class EngraveReport(Record, frozen=True):
    """The content of `result.json` for `engrave`."""

    surface: Surface
    part_size_mm: tuple[float, float, float]  # along the drawing's x and y, and its height
    diameter_mm: float | None = None  # to type into a galvo's software; None for a face
    setup: Reason  # how the part must be mounted, and where the zeros are
    work_offset: WorkOffset = "G54"  # the one that both programs select
    warnings: list[Reason]
    placements: list[PlacedReport]
    burned_mm: float
    burning_seconds: float  # without travel and acceleration; 0 with no program

    picture = "preview.png"


@dataclass(frozen=True)
class Order:
    """A project, and the surface of it that is to be engraved."""

    project: Project
    surface: Surface
    warnings: list[Reason]
    paths: list[Path]  # that it was read from
    fitted: Placement | None = None  # the last of the placements, if it is new and its size was left to partsight


@dataclass(frozen=True, kw_only=True)
class Engraving(Findings):
    project: Project
    blank: Blank
    elsewhere: list[Marking]  # on the other surfaces
    markings: list[Marking]
    programs: Files


def _updated(project: Project, settings: EngraveSettings, new: Placement | None) -> Project:
    changes = {
        "power": settings.power or project.power,
        "feed": settings.feed or project.feed,
        "machine": read_machine(settings.machine) if settings.machine else project.machine,
        "placements": [*project.placements, StoredPlacement.of(new)] if new else project.placements,
    }
    return project.model_copy(update=changes)


def _chosen_surface(project: Project, wanted: Surface | None) -> Surface:
    if not project.surfaces:
        raise InputError(Reason("text-or-art-needed"))
    candidates = [surface for surface in project.surfaces if wanted in (surface, None)]
    if len(candidates) != 1:
        raise InputError(Reason("surface-to-choose", surfaces=project.surfaces))
    return candidates[0]


def _check_nothing_is_lost(output: Path, surfaces: Collection[Surface], source: Path | None) -> None:
    """Another try at a surface replaces the last, but the project may be the only record of another surface's."""
    earlier = output / PROJECT_NAME
    if not earlier.is_file() or (source and earlier.samefile(source)):
        return
    with suppress(InputError):  # a file that is no project is never replaced
        if lost := [surface for surface in read_project(earlier).surfaces if surface not in surfaces]:
            raise OutputError(Reason("project-would-be-lost", path=earlier, surfaces=lost))


def _files_named(settings: EngraveSettings, workpiece: Workpiece | None) -> list[Path]:
    given = (settings.art, settings.relief, settings.font, settings.machine, settings.list)
    return [path for path in (workpiece and workpiece.path, *given) if path]


def _order(workpiece: Workpiece, settings: EngraveSettings) -> Order:
    new, artwork_notes = new_placement(settings)
    project = _updated(workpiece.project, settings, new)
    surface = _chosen_surface(project, settings.surface)
    fitted = new if new and not new.stated_scale() and surface != "face" else None
    return Order(project, surface, workpiece.notes + artwork_notes, _files_named(settings, workpiece), fitted)


def _machine_warnings(machine: Machine) -> list[Reason]:
    if machine == Machine():
        return [Reason("no-machine-profile")]
    return [Reason("shipped-machine-profile")] if is_shipped(machine) else []


def _placed_report(marking: Marking) -> PlacedReport:
    return PlacedReport(
        name=marking.name,
        size_mm=marking.placed.size_mm,
        copies=marking.placed.copies,
        x_mm=marking.layout.x_mm,
        y_mm=marking.layout.y_mm,
        depth_mm=marking.depth_mm or None,
        trial=marking.placement.trial,
    )


def _with_programs(found: Engraving, surface: Surface) -> Engraving:
    project = found.project
    programs = laser_programs(found.markings, found.blank, project, surface)
    fields = {
        "setup": Reason("setup-steps", steps=setup_steps(project, surface)),
        "warnings": found.report["warnings"] + programs.notes + _machine_warnings(project.machine),
        "burned_mm": programs.burned_mm,
        "burning_seconds": programs.burning_seconds,
    }
    files = {"frame.nc": programs.frame, "toolpath.nc": programs.toolpath}
    return replace(found, report=found.report | fields, programs=files)


def _for_galvo(found: Engraving) -> Engraving:
    if not any(map(is_flat, found.markings)):
        raise InputError(Reason("shades-not-in-flat-files", names=[marking.name for marking in found.markings]))
    fields = {
        "setup": Reason("setup-import-artwork"),
        "warnings": [*found.report["warnings"], *flat_warnings(found.markings, found.blank)],
        "burned_mm": 0,
        "burning_seconds": 0,
    }
    return replace(found, report=found.report | fields)


def _engraving(order: Order) -> Engraving:
    project = order.project
    surface = order.surface
    blank = project.part.blank()
    elsewhere = [lay_out(stored, blank) for stored in project.placements if stored.layout.surface != surface]
    markings = [lay_out(stored, blank) for stored in project.placements if stored.layout.surface == surface]
    remarks = check_markings(markings, blank, project, surface)
    report: dict[str, Any] = {
        "command": "engrave",
        "input": identity(project),
        "models": {},
        "settings": {"power": project.power, "feed": project.feed, "tilt_deg": project.tilt_for(surface)},
        "surface": surface,
        "part_size_mm": blank.size_mm,
        "diameter_mm": diameter_mm(markings[-1], blank),
        "work_offset": project.machine.work_offset,
        "warnings": order.warnings + remarks,
        "placements": list(map(_placed_report, markings)),
    }
    found = Engraving(report=report, project=project, blank=blank, elsewhere=elsewhere, markings=markings, programs={})
    return _for_galvo(found) if project.machine.controller == "galvo" else _with_programs(found, surface)


def _shrunk(order: Order, fitted: Placement) -> Iterator[Order]:
    *earlier, last = order.project.placements
    for layout in smaller(fitted, order.project.part.blank()):
        project = order.project.model_copy(
            update={"placements": [*earlier, last.model_copy(update={"layout": layout})]}
        )
        yield replace(order, project=project, warnings=[*order.warnings, Reason("artwork-fitted-to-reach")])


def analyse(order: Order, settings: EngraveSettings) -> Engraving:
    """Artwork whose size is partsight's own choice is made to suit the beam and the machine, if it can be."""
    try:
        return _engraving(order)
    except InputError as error:
        if not order.fitted or error.reason.code not in _MENDED_BY_SHRINKING:
            raise
        for shrunk in _shrunk(order, order.fitted):
            try:
                return _engraving(shrunk)
            except InputError as other:
                if other.reason.code not in _MENDED_BY_SHRINKING:
                    raise other from None
        raise


class _Orders(Series[Order, Engraving]):
    """The jobs of a list."""

    def __init__(self, source: Path | None, path: Path, settings: EngraveSettings) -> None:
        templates = {name: text for name in _TEMPLATES if (text := getattr(settings, name))}
        self._list = OrderList.read(path, templates)
        self._settings = settings
        is_one_part = source or "{" not in (settings.ring_size or "")
        self._workpiece = read_workpiece(source, settings, settings.surface, settings.hole) if is_one_part else None
        self._rows: list[OrderRow] = []
        self._proofs: dict[int, Proof] = {}
        self._setup: Reason | None = None
        self._warnings: dict[str | None, tuple[Reason, list[int]]] = {}  # the first of each kind, and its rows
        super().__init__(len(self._list.rows), self._list.record(), [PROOFS], _files_named(settings, self._workpiece))

    def item(self, number: int) -> Order:
        settings = self._settings.model_copy(update=self._list.options(self._list.rows[number - 1]))
        return _order(self._workpiece or read_workpiece(None, settings, settings.surface, settings.hole), settings)

    def note(self, number: int, outcome: Engraving | Reason) -> None:
        row = self._list.rows[number - 1]
        fields: dict[str, Any] = {"reason": outcome}
        if isinstance(outcome, Engraving):
            last = outcome.markings[-1]
            report = outcome.report
            fields = {"text": last.placement.name, "size_mm": last.placed.size_mm, "diameter_mm": report["diameter_mm"]}
            self._proofs[number] = Proof.of(outcome.markings, outcome.blank)
            self._setup = report["setup"]
            for note in report["warnings"]:
                self._warnings.setdefault(note.code, (note, []))[1].append(number)
        cells = {name: cell for name, cell in row.cells.items() if name}
        self._rows.append(OrderRow(number=number, line=row.line, cells=cells, **fields))

    def summary(self, language: Language) -> tuple[Record, Files]:
        warnings = self._list.notes() + [
            note
            if len(rows) == len(self._proofs)
            else Reason("in-order-rows", numbers=rows[:MOST_LISTED], count=len(rows), cause=note)
            for note, rows in self._warnings.values()
        ]
        report = OrderListReport(**dict(self.record), rows=self._rows, setup=self._setup, warnings=warnings)
        return report, proofs_page(report, self._proofs, language)


def read(source: str | Path | None, output: Path, settings: EngraveSettings, progress: Progress) -> Order | _Orders:
    path = None if source is None else Path(source)
    if settings.list:
        return _Orders(path, settings.list, settings)
    workpiece = read_workpiece(path, settings, settings.surface, settings.hole)
    order = _order(workpiece, settings)
    _check_nothing_is_lost(output, order.project.surfaces, workpiece.path)
    return order


def render(found: Engraving) -> Files:
    markings = found.elsewhere + found.markings
    sheet = SheetPicture(found.blank)
    sheet.lay(found.project.part)
    sheet.engrave(markings)
    return {
        PROJECT_NAME: found.project.model_dump_json(indent=1).encode(),
        "preview.png": encode_png(preview(found.blank, markings, sheet)),
        "preview.glb": pictured_solid(found.blank, sheet),
        **flat_files(found.markings),
        **found.programs,
    }


def _placement_lines(placed: PlacedReport, surface: Surface) -> Iterator[Reason]:
    width_mm, height_mm = placed.size_mm
    line = Reason("line-placement", surface=surface, name=placed.name, width_mm=width_mm, height_mm=height_mm)
    if placed.depth_mm:
        line = Reason("line-placement-depth", line=line, depth_mm=placed.depth_mm)
    yield Reason("line-placement-copies", line=line, count=placed.copies) if placed.copies > 1 else line
    if placed.trial:
        powers, feeds = ([f"{value:g}" for value in values] for values in (placed.trial.powers, placed.trial.feeds))
        yield Reason("line-trial", powers=powers, feeds=feeds)


def describe(result: Result[Any]) -> Iterator[Reason]:
    if isinstance(result.report, OrderListReport):
        yield from describe_list(result)
        return
    report: EngraveReport = result.report
    has_program = "toolpath.nc" in report.files
    x_mm, y_mm, height_mm = report.part_size_mm
    burned = Reason("line-burned", length_mm=report.burned_mm, seconds=report.burning_seconds)
    yield headline(result, burned if has_program else Reason("line-flat-artwork"))
    yield detail(Reason("line-workpiece-size", x_mm=x_mm, y_mm=y_mm, height_mm=height_mm))
    yield from (detail(line) for placed in report.placements for line in _placement_lines(placed, report.surface))
    yield detail(report.setup)
    if has_program:
        yield detail(Reason("line-run-frame-first"))
    if report.diameter_mm and "artwork.svg" in report.files:
        yield detail(Reason("line-diameter-to-type", diameter_mm=report.diameter_mm))
        last = report.placements[-1]
        if not has_program and (last.x_mm or last.y_mm):
            turn_deg = (last.x_mm or 0) / (pi * report.diameter_mm) * 360
            yield detail(Reason("line-place-to-type", x_mm=last.x_mm or 0, turn_deg=turn_deg, y_mm=last.y_mm or 0))
    yield from notes(report.warnings)


ENGRAVE = Combined[EngraveSettings, Any, Engraving](
    settings=EngraveSettings,
    arguments=[PART_OR_RING],
    output="The folder for toolpath.nc, frame.nc, the flat artwork, the previews and the project.",
    details='Example: `partsight engrave out/ring --surface inner --text "Anna" --power 300 --feed 600 -o job`',
    report=EngraveReport,
    read=read,
    analyse=analyse,
    render=render,
    used=lambda order: order.paths,
    describe=describe,
)
