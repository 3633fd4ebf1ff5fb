"""An inspection plan as the page edits it. The page holds it as it is typed, and sends it with each change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from partsight.commands.plan import PlanSettings
from partsight.core.errors import InputError, naming
from partsight.core.plan import FORMAT_VERSION, Check, Kind, Plan
from partsight.core.reasons import Language, Reason, Voice
from partsight.core.settings import Unit, validated
from partsight.formats.dxf_dimensions import Annotations, decode_annotations
from partsight.formats.dxf_reader import MAX_FILE_MB
from partsight.formats.files import read_bytes
from partsight.formats.plan import check_from, checks_in, encode_plan, plan_from, read_plan
from partsight.formats.shapes import Nominal, read_shapes
from partsight.measuring.plans import (
    DATUM_SHAPES,
    KINDS,
    Drawn,
    DrawnPart,
    Inspection,
    chosen_check,
    chosen_datum,
    resolve,
    starting_plan,
)
from partsight.workspace.files import Files, StoredFile
from partsight.workspace.runs import Options, drawing_for, settings_for

_ARC_STEP = 4  # of an arc's points, the page gets each so many


class Start(BaseModel):
    """From a stored plan, from one that the page kept, or else from the drawing's own dimensions."""

    drawing: str = ""
    stored: str = ""
    plan: Options | None = None
    options: Options = {}


class Edit(BaseModel):
    """With a `kind`, a check on the `features` is added. With a `datum`, the feature takes that place."""

    drawing: str
    plan: Options
    features: list[str] = []
    kind: Kind | None = None
    datum: Annotated[int, Field(ge=0, le=1)] | None = None


class Saving(Edit):
    name: Annotated[str, Field(min_length=1, max_length=200)]


@dataclass(frozen=True)
class _Drawing:
    nominal: Nominal
    drawn: DrawnPart
    annotations: Annotations

    def resolved(self, plan: Plan, checks: Sequence[Check]) -> Inspection:
        return resolve(plan.model_copy(update={"check": checks}), self.drawn, self.nominal.mm_per_unit)

    def feature(self, name: str) -> Drawn:
        if not (found := [feature for feature in self.drawn.features if feature.name == name]):
            raise InputError(Reason("feature-not-drawn", name=name[:80]))
        return found[0]


@lru_cache(4)
def _read_drawing(path: Path, unit: Unit | None, layers: tuple[str, ...]) -> _Drawing:
    shapes, _ = read_shapes(path, unit, list(layers))
    with naming(path):
        nominal = shapes.nominal()
        annotations = decode_annotations(read_bytes(path, limit_mb=MAX_FILE_MB))
        return _Drawing(nominal, DrawnPart(nominal.part), annotations)


def _opened(files: Files, key: str, table: Options) -> tuple[_Drawing, Plan]:
    """The plan has no checks, as each is judged by itself."""
    plan = validated(Plan, table | {"check": []})
    return _read_drawing(files.path(files.find("drawing", key)), plan.drawing_unit, tuple(plan.layer)), plan


def _on_page(points: Any) -> Any:
    """Complex mm as x and y, with y down."""
    return np.stack([np.real(points), -np.imag(points)], axis=-1).round(4).tolist()


def _shown(feature: Drawn) -> dict[str, Any]:
    path = {"arc": feature.path[::_ARC_STEP], "line": feature.path}.get(feature.shape, np.zeros(0))
    return {
        "name": feature.name,
        "shape": feature.shape,
        "point": _on_page(feature.point),
        "on_edge": _on_page(feature.on_edge),
        "radius": feature.radius,
        "path": _on_page(path),
    }


def _judged_checks(drawing: _Drawing, plan: Plan, tables: list[Any]) -> list[dict[str, Any]]:
    checks: dict[int, Check] = {}
    judged: dict[int, dict[str, Any]] = {}
    for number, table in enumerate(tables, 1):
        try:
            checks[number] = check_from(number, table)
        except InputError as error:
            judged[number] = {"problem": error.reason}
    diameters: list[Check] = []
    # A bonus needs its hole's diameter, so those come first.
    for number, check in sorted(checks.items(), key=lambda pair: pair[1].maximum_material):
        try:
            inspection = drawing.resolved(plan, [*diameters, check] if check.maximum_material else [check])
        except InputError as error:
            judged[number] = {"problem": error.reason}
            continue
        if check.kind == "diameter":
            diameters.append(check)
        step = inspection.steps[-1]
        notes = [note for note in inspection.notes if note.values["name"] == check.name]
        low, high = check.limits
        if low and high - low > step.drawn_value / 2:
            notes.append(Reason("limits-very-wide"))
        judged[number] = {"drawn": step.drawn_value, "features": [one.name for one in step.features], "notes": notes}
    return [judged[number] for number in sorted(judged)]


def _judged(drawing: _Drawing, plan: Plan, table: Options) -> dict[str, Any]:
    datums = [datum.name for datum in drawing.resolved(plan, []).datums]
    return {"plan": table, "datums": datums, "checks": _judged_checks(drawing, plan, checks_in(table))}


def _as_table(plan: Plan | Check) -> Options:
    return plan.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _from_dimensions(files: Files, file: StoredFile, options: Options) -> tuple[Options, list[Reason]]:
    settings = settings_for(files, PlanSettings, options)
    plan = Plan(
        format_version=FORMAT_VERSION, drawing=file.name, layer=settings.layer, drawing_unit=settings.drawing_unit
    )
    drawing, _ = _opened(files, file.id, _as_table(plan))
    with naming(file.name):
        start = starting_plan(drawing.drawn, drawing.nominal.mm_per_unit, drawing.annotations, settings.general_class)
    table = _as_table(plan) | {"datums": start.datums, "check": list(map(_as_table, start.checks))}
    counts = Reason("plan-started", count=len(start.checks), dimensioned=start.dimensioned, general=start.general)
    return table, [counts, *drawing.nominal.notes, *start.notes]


def start(files: Files, request: Start) -> dict[str, Any]:
    """The plan, with the drawing's features and what each kind of check takes."""
    table = request.plan
    notes: list[Reason] = []
    stored = files.find("plan", request.stored) if request.stored else None
    file = drawing_for(files, stored) if stored and not request.drawing else None
    file = file or files.find("drawing", request.drawing)
    if stored:
        table = _as_table(read_plan(files.path(stored)))
    if table is None:
        table, notes = _from_dimensions(files, file, request.options)
    drawing, plan = _opened(files, file.id, table)
    kinds = {kind: {"shapes": method.shapes, "options": method.options} for kind, method in KINDS.items()}
    return _judged(drawing, plan, {"datums": []} | table) | {
        "drawing": file.id,
        "name": Path((stored or file).name).stem,
        "features": list(map(_shown, drawing.drawn.features)),
        "kinds": kinds | {"datum": {"shapes": DATUM_SHAPES, "options": []}},
        "notes": notes,
    }


def edited(files: Files, edit: Edit) -> dict[str, Any]:
    """A check or a datum that cannot be is refused. A limit that is typed wrongly only marks its check."""
    drawing, plan = _opened(files, edit.drawing, edit.plan)
    table = dict(edit.plan)
    features = list(map(drawing.feature, edit.features))
    mm_per_unit = drawing.nominal.mm_per_unit
    if edit.datum is not None and features:
        datums = list(plan.datums)
        datums[edit.datum : edit.datum + 1] = [chosen_datum(drawing.drawn, mm_per_unit, features[0])]
        plan = plan.model_copy(update={"datums": datums})
        table["datums"] = datums
    elif edit.kind and features:
        checks = checks_in(table)
        taken = {str(check.get("name")) for check in checks if isinstance(check, dict)}
        inspection = drawing.resolved(plan, [])
        check = chosen_check(inspection, mm_per_unit, drawing.annotations, edit.kind, features, taken)
        drawing.resolved(plan, [check])
        table["check"] = [*checks, _as_table(check)]
    return _judged(drawing, plan, table)


def save(files: Files, saving: Saving, language: Language) -> StoredFile:
    """Only one that `compare` would take."""
    drawing, _ = _opened(files, saving.drawing, saving.plan)
    plan = plan_from(saving.plan)
    drawing.resolved(plan, plan.check)
    # With the drawing's id in it, the same checks on two revisions are two files.
    heading = [Reason("plan-made-from", id=saving.drawing), Reason("plan-heading-units")]
    content = encode_plan(plan, list(map(Voice(language), heading)))
    stored = files.add("plan", f"{saving.name.replace('/', '-')}.toml", content)
    files.note(stored, "drawing", files.find("drawing", saving.drawing).id)
    return stored
