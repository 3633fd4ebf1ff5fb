"""An engraving project as the page edits it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import shapely
from pydantic import BaseModel, ConfigDict

from partsight.commands._new_artwork import new_placement
from partsight.commands._workpiece import RingSettings, pictured_solid, read_workpiece, with_holding
from partsight.commands.engrave import EngraveSettings
from partsight.core.errors import InputError
from partsight.core.machine import Machine
from partsight.core.reasons import Reason
from partsight.core.settings import Layout, validated
from partsight.engraving import Blank, Placement, Project, StoredPlacement, dropped, on_sheet, place, smaller
from partsight.formats.lettering import lettering
from partsight.formats.machine_profile import SHIPPED_MACHINES, read_machine
from partsight.formats.stroke_font import SHIPPED_FONTS
from partsight.workspace.files import Files, StoredFile
from partsight.workspace.history import History
from partsight.workspace.runs import Options, path_of, settings_for, without_blanks
from partsight.workspace.sheet_view import SheetView, kept_layout

_MOST_PLACEMENTS = 200
_SAME_LETTERS = 1e-3  # the share of their area by which two settings of one text may differ


class Edit(BaseModel):
    """At most one change to a project."""

    model_config = ConfigDict(allow_inf_nan=False)

    project: Project
    add: Options | None = None  # `engrave`'s options for new text or artwork
    index: int | None = None  # of the placement to change, or that `add` takes the place and the layout of
    layout: Options | None = None
    drop_at: tuple[float, float] | None = None
    setup: Options | None = None  # power, feed, height, centre_on, machine, and tilt_deg or crown_mm with surface


def _profiles(files: Files, machine: Machine) -> list[str]:
    """The ids of the stored profiles and the names of the shipped ones that describe this machine; "" is none."""
    found = [""] if machine == Machine() else []
    for file in files.all("machine"):
        with suppress(InputError):
            if read_machine(files.path(file)) == machine:
                found.append(file.id)
    return found + [name for name, path in SHIPPED_MACHINES.items() if read_machine(path) == machine]


@lru_cache(2)
def _maps(held: str) -> dict[str, Any]:
    """Of a part as it is held, which most changes leave as it is."""
    return SheetView(Project.model_validate_json(held)).maps()


def _shown(files: Files, project: Project, view: SheetView, notes: list[Reason]) -> dict[str, Any]:
    return {
        "project": project.model_dump(mode="json"),
        "sheet": _maps(project.model_dump_json(include={"part", "tilt_deg", "machine"})),
        "drawn": [view.drawn(stored) for stored in project.placements],
        "profiles": _profiles(files, project.machine),
        "notes": notes,
    }


def _is_set_in(stored: StoredPlacement, font: Path | None) -> bool:
    try:
        letters = stored.placement().artwork
        again = lettering(stored.name, font)
        if letters.areas.is_empty:
            return bool(shapely.equals_exact(again.lines, letters.lines, _SAME_LETTERS))
        return bool((again.areas ^ letters.areas).area < _SAME_LETTERS * letters.areas.area)
    except InputError:
        return False


def _fonts(files: Files, placements: list[StoredPlacement]) -> list[str | None]:
    """Each text's font: a stored file's id, a shipped font's name, "" for the default, or None if there is none.

    A project keeps the letters' shapes and not their font, so it is the font that gives those shapes.
    """
    paths = {"": None} | SHIPPED_FONTS | {file.id: files.path(file) for file in files.all("font")}
    return [
        next((key for key, path in paths.items() if _is_set_in(stored, path)), None) if stored.is_text else ""
        for stored in placements
    ]


def start(
    files: Files, part: StoredFile | str | None, options: Options, machine: Machine | None = None
) -> dict[str, Any]:
    """From an outline, an engraving's result, a DXF, a saved project or a ring's size.

    A project keeps its machine. An order list opens as its first job.
    """
    settings = settings_for(files, RingSettings, options)
    history = History(files.root)
    source = path_of(files, part) if part else None
    name = source.stem if source else ""
    numbers: list[int] = []
    if source and isinstance(part, str) and (rows := history.report(part).get("rows")):
        source /= str(next(row["number"] for row in rows if not row["reason"]))
    if isinstance(part, str) and history.entry(part).command == "outline":
        numbers = [traced["number"] for traced in history.report(part)["parts"] if not traced["cut_off"]]
        settings = settings.model_copy(update={"part": settings.part or min(numbers, default=1)})
        name = Path(history.entry(part).name).stem
        if len(numbers) > 1:
            name = f"{name}-{settings.part}"
    project, path, notes = read_workpiece(source, settings, None)
    if not path or path.suffix.lower() == ".dxf":
        named = project.part.model_copy(update={"name": name or project.part.name})
        project = project.model_copy(update={"part": named, "machine": machine or project.machine})
    found = {"fonts": _fonts(files, project.placements), "parts": numbers, "part": settings.part}
    return _shown(files, project, SheetView(project), notes) | found


def _set_up(files: Files, project: Project, setup: Options) -> Project:
    settings = settings_for(files, EngraveSettings, setup)
    changes: Options = {key: getattr(settings, key) for key in ("power", "feed") if key in setup}
    if "machine" in setup:
        changes["machine"] = read_machine(settings.machine) if settings.machine else Machine()
    return with_holding(project, settings, settings.surface, settings.hole).model_copy(update=changes)


def _fitting(new: Placement, blank: Blank, notes: list[Reason]) -> Placement:
    try:
        place(new, blank)
    except InputError:
        if not new.has_size:
            raise
        new = replace(new, has_size=False)
        place(new, blank)
        notes.append(Reason("artwork-shrunk-to-part"))
    return new


def _within_reach(new: Placement, view: SheetView, notes: list[Reason]) -> Placement:
    """As `engrave` does for artwork whose size is left to it."""
    if new.stated_scale() or view.is_reached(on_sheet(new, view.blank)):
        return new
    for layout in smaller(new, view.blank):
        with suppress(InputError):
            if view.is_reached(on_sheet(replace(new, layout=layout), view.blank)):
                notes.append(Reason("artwork-fitted-to-reach"))
                return replace(new, layout=layout)
    return new


def _layout_to_keep(stored: StoredPlacement, blank: Blank) -> Layout:
    with suppress(InputError):  # it does not fit, and so has neither size nor place
        placement = stored.placement()
        return kept_layout(placement, on_sheet(placement, blank))
    return stored.layout


def edited(files: Files, edit: Edit) -> dict[str, Any]:
    """The project after the change, with all that is needed to draw it. Artwork that would not fit is refused."""
    project = _set_up(files, edit.project, edit.setup) if edit.setup else edit.project
    view = SheetView(project)
    blank = view.blank
    placements = list(project.placements)
    notes: list[Reason] = []
    if edit.index is not None and not 0 <= edit.index < len(placements):
        raise InputError(Reason("placement-missing"))
    if edit.add is not None:
        new, notes = new_placement(settings_for(files, EngraveSettings, edit.add))
        if not new or (edit.index is None and len(placements) >= _MOST_PLACEMENTS):
            raise InputError(Reason("placement-not-added", most=_MOST_PLACEMENTS))
        if edit.index is None:
            placements.append(StoredPlacement.of(_within_reach(_fitting(new, blank, notes), view, notes)))
        else:
            new = replace(new, layout=_layout_to_keep(placements[edit.index], blank))
            place(new, blank)
            placements[edit.index] = StoredPlacement.of(new)
    elif edit.index is not None:
        stored = placements[edit.index]
        if edit.drop_at:
            point = complex(edit.drop_at[0], blank.sheet.size[1] - edit.drop_at[1])
            layout = dropped(stored.placement(), blank, point).layout
        else:
            given = stored.layout.model_dump() | (edit.layout or {})
            layout = validated(Layout, without_blanks(given))
        placements[edit.index] = stored.model_copy(update={"layout": layout})
        place(placements[edit.index].placement(), blank)
    return _shown(files, project.model_copy(update={"placements": placements}), view, notes)


def solid(project: Project) -> bytes:
    return pictured_solid(project.part.blank(), None)
