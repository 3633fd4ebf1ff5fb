"""A photo to a mask, an overlay, drawings, solids and measurements."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from partsight.commands._camera import Camera, CameraSettings, Shot, View
from partsight.commands._choosing import Corners, Pick, Points, Sam
from partsight.commands._lines import MOST_LISTED, detail, headline, notes, the_rest
from partsight.commands._photos import PHOTOS
from partsight.commands.records import Findings, Origin, PerInput, Setup
from partsight.commands.results import RECORD_NAME, Files, Record, Result
from partsight.core.arrays import Array
from partsight.core.drawing import Drawing
from partsight.core.errors import InputError
from partsight.core.extras import require
from partsight.core.paper import SheetReport
from partsight.core.reasons import Option, Reason
from partsight.core.settings import Length, Number
from partsight.formats.files import read_stored
from partsight.formats.photo import encode_mask, encode_png
from partsight.outline import (
    SAGITTA_PX,
    Outline,
    PartReport,
    Silhouettes,
    measure,
    overlay,
    selection,
    vector_overlay,
)
from partsight.outline.advice import advice
from partsight.outline.offset import offset_part

_COARSEST_USUAL = 0.5  # pixels a mm
_SOLIDS = ["solid.stl", "solid.glb", "solid.3mf", "solid.step", "uv.dxf", "uv.svg"]
OutlineResult = Result


class OutlineSettings(CameraSettings):
    """Options for tracing photos. With no scale, calibration or sheet, the drawing is in pixels."""

    height: Length | None = Field(
        None, description="The part's thickness in mm. With a scale, this adds the solids and the UV maps."
    )
    pick: Pick = Field(None, description="Trace only the part at X Y, in the upright photo's pixels from its top left.")
    box: Corners = Field(None, description="Trace only the part in the box X0 Y0 X1 Y1, in the same pixels.")
    fill: Points = Field([], description="Close the false hole at X Y, such as a highlight. Repeat it for more.")
    no_sam: bool = Field(False, description="With a box, do not ask SAM 2, even if it is on this computer.")
    offset_mm: Number = Field(
        0.0, ge=-100, le=100, description="Grow the drawing and the solids by this all round. Negative shrinks them."
    )
    align: bool = Field(False, description="Turn the drawing so that its longest side lies along x.")
    smooth: Number = Field(
        0.0,
        ge=0,
        le=10,
        description="Let the drawing stray by this percentage of a part's diameter, for fewer segments. Try 0.2.",
    )
    circle_fit: Literal["least-squares", "minimum-zone", "inscribed", "circumscribed"] = Field(
        "least-squares", description="Which circle gives a diameter and its roundness. The drawing does not change."
    )
    roundness_upr: Number | None = Field(
        None,
        ge=2,
        le=1500,
        description="The roundness filter's cut-off, in undulations per revolution. By default 50, or 15 if small.",
    )
    step: bool = Field(False, description="Also write the solid as STEP. This needs the extra `step`.")
    rough_only: bool = Field(False, description="Skip the refinement network: faster, and less accurate.")
    enlarge: Literal["subpixel", "dal-bello", "bilinear"] = Field(
        "subpixel", description="How the mask reaches full size. Only subpixel measures the edge in the photo."
    )


class OutlineReport(Record, frozen=True):
    """The content of `result.json` for `outline`."""

    photo_size_px: tuple[int, int]  # width and height, upright
    unit: Literal["mm", "px"]
    warnings: list[Reason]
    parts: list[PartReport]
    sheet: SheetReport | None = None

    picture = "overlay.png"

    def figures(self) -> dict[str, float | None]:
        """Of the largest part."""
        part = self.parts[0]
        length, width = part.size or (None, None)
        sizes = {f"length_{self.unit}": length, f"width_{self.unit}": width, f"area_{self.unit}2": part.area}
        return sizes | {"holes": len(part.holes), "parts": len(self.parts)}


@dataclass(frozen=True, kw_only=True)
class OutlineSetup(Setup[OutlineSettings]):
    camera: Camera
    sam: Sam | None = None

    def recorded(self) -> dict[str, Any]:
        """Without `fill` unless it is used, so that a stored result that lacks the key still holds."""
        return {name: value for name, value in super().recorded().items() if name != "fill" or value}

    def warm_up(self) -> None:
        self.camera.model.prepare()
        import_module("partsight.formats.dxf")
        if self.settings.height:
            import_module("partsight.engraving")


@dataclass(frozen=True, kw_only=True)
class Tracing(Findings):
    outline: Outline
    drawing: Drawing
    px_per_mm: float | None
    settings: OutlineSettings


def read_outline_report(folder: str | Path) -> OutlineReport:
    """The `result.json` of an outline result folder."""
    refusal = Reason("not-an-outline-result", folder=folder)
    return read_stored(Path(folder) / RECORD_NAME, OutlineReport, refusal, limit_mb=500)


def prepare(settings: OutlineSettings) -> OutlineSetup:
    if settings.step:
        if not (settings.height and settings.has_scale):
            raise InputError(Reason("step-needs-size"))
        require("step")
    if settings.offset_mm and not settings.has_scale:
        raise InputError(Reason("offset-needs-scale"))
    if settings.pick and settings.box:
        raise InputError(Reason("options-exclude", first=Option("pick"), second=Option("box")))
    camera = Camera.of(settings)
    sam = Sam.fetched() if settings.box and not settings.no_sam else None
    hashes = camera.hashes | ({"sam": sam.sha256} if sam else {})
    return OutlineSetup(settings=settings, hashes=hashes, camera=camera, sam=sam)


def _scale_warnings(settings: OutlineSettings) -> Iterator[Reason]:
    if not settings.has_scale:
        yield Reason("no-scale-no-solid") if settings.height else Reason("no-scale")
    elif settings.px_per_mm and settings.px_per_mm < _COARSEST_USUAL:
        yield Reason("scale-may-be-inverted", pixel_mm=1 / settings.px_per_mm)


def _edge_warnings(outline: Outline, parts: list[PartReport], settings: OutlineSettings) -> Iterator[Reason]:
    if cut_off := [part.number for part in parts if part.cut_off]:
        yield Reason("parts-cut-off", numbers=cut_off)
    if settings.enlarge != "subpixel":
        yield Reason("edges-not-measured", enlarge=settings.enlarge)
        return
    unsure = [part for part in parts if part.uncertain_share]
    if shares := [Reason("part-share", number=part.number, share=max(part.uncertain_share, 0.01)) for part in unsure]:
        yield Reason("edges-not-seen", parts=shares)
    for number, part in enumerate(outline.parts, 1):
        if doubtful := sum(hole.is_doubtful for hole in part.loops[1:]):
            yield Reason("holes-in-doubt", number=number, count=doubtful)


def _wanted(view: View, setup: OutlineSetup) -> tuple[Silhouettes, list[int], list[Reason]]:
    """All parts or the chosen one, the indices of those that leave what was traced, and notes."""
    settings = setup.settings
    options = {"rough_only": settings.rough_only, "enlarge": settings.enlarge}
    if settings.box:
        choice = selection.in_box(view.photo, settings.box, view.finder(**options), setup.sam)
    elif settings.pick:
        choice = selection.at_point(view.photo, settings.pick, view.bounds, view.finder(**options))
    else:
        return view.silhouettes(**options), [], []
    remarks = [Reason("box-traced-by-sam")] if choice.is_proposed else []
    if choice.others:
        remarks.append(Reason("box-holds-more", count=choice.others))
    if choice.leaves_window:
        remarks.append(Reason("part-leaves-box"))
    return selection.with_preview_of(view.as_taken, choice.found), [0] if choice.leaves_window else [], remarks


def _offset(drawing: Drawing, offset_mm: float) -> tuple[Drawing, list[Reason]]:
    each = [offset_part(part, offset_mm) for part in drawing.parts]
    if not any(each):
        raise InputError(Reason("offset-leaves-nothing", offset_mm=offset_mm))
    remarks = [Reason("drawing-is-offset", offset_mm=offset_mm)]
    changed = [
        number
        for number, (part, pieces) in enumerate(zip(drawing.parts, each, strict=True), 1)
        if [len(piece.holes) for piece in pieces] != [len(part.holes)]
    ]
    if changed:
        remarks.append(Reason("offset-changes-shape", numbers=changed))
    return replace(drawing, parts=tuple(piece for pieces in each for piece in pieces)), remarks


def _drawing(outline: Outline, view: View, settings: OutlineSettings) -> tuple[Drawing, list[Reason]]:
    drawing = outline.drawing(view.camera.px_per_mm)
    drawing, remarks = _offset(drawing, settings.offset_mm) if settings.offset_mm else (drawing, [])
    if settings.align:
        outers = np.vstack([part.outer.flattened(part.outer.perimeter * 1e-6) for part in drawing.parts])
        width, height = outers.max(axis=0).tolist()
    else:
        width, height = view.sheet.size_mm if view.sheet else (drawing.width, drawing.height)
    return replace(drawing, width=width, height=height), remarks


def _sheet_uncertainty(sheet: SheetReport | None, parts: list[PartReport]) -> Iterator[Reason]:
    if sheet and (lengths := [part.size[0] for part in parts if part.size]):
        percent = sheet.scale_uncertainty_percent
        yield Reason("sheet-uncertainty", percent=percent, size_mm=max(lengths) * percent / 100)


def analyse(shot: Shot | Array, setup: OutlineSetup) -> Tracing:
    settings = setup.settings
    view = setup.camera.view(shot, settings.height)
    px_per_mm = view.camera.px_per_mm
    found, cut_off, warnings = _wanted(view, setup)
    if settings.fill:
        found, count = selection.with_holes_filled(found, settings.fill)
        warnings.append(Reason("holes-filled", count=count))
    margin_px = max(settings.offset_mm, 0) * (px_per_mm or 0) if settings.align else None
    outline, remarks = view.fitted(found, smooth_percent=settings.smooth, cut_off=cut_off, align_margin_px=margin_px)
    light_biases_px = [view.light_bias_px(edges) for edges in found.edges]
    parts = measure(
        outline,
        px_per_mm,
        method=settings.circle_fit,
        cutoff_upr=settings.roundness_upr,
        light_biases_px=light_biases_px,
    )
    drawing, offset_remarks = _drawing(outline, view, settings)
    warnings += [*_sheet_uncertainty(view.sheet, parts), *remarks, *offset_remarks]
    warnings += [*_scale_warnings(settings), *_edge_warnings(outline, parts, settings)]
    warnings += outline.notes()
    if settings.enlarge == "subpixel":
        warnings += advice(view.photo, found)
    unit = "mm" if px_per_mm else "px"
    report = {
        "photo_size_px": found.size[::-1],
        "unit": unit,
        "warnings": warnings,
        "parts": parts,
        "sheet": view.sheet,
    }
    return Tracing(report=report, outline=outline, drawing=drawing, px_per_mm=px_per_mm, settings=settings)


def _solid_files(drawing: Drawing, height_mm: float, px_per_mm: float, *, with_step: bool) -> Files:
    from partsight.engraving import Sheet, extrude
    from partsight.formats import dxf, glb, step, stl, svg, threemf

    whole = {f"part {number}": part for number, part in enumerate(drawing.parts, 1) if not part.cut_off}
    if not whole:
        return {}
    sheet = Sheet(whole, height_mm)
    sagitta_mm = SAGITTA_PX / px_per_mm
    meshes = [extrude(part, height_mm, sagitta_mm=sagitta_mm, name=name, sheet=sheet) for name, part in whole.items()]
    files = {
        "solid.stl": stl.encode_stl(meshes),
        "solid.glb": glb.encode_glb(meshes),
        "solid.3mf": threemf.encode_3mf(meshes),
        "uv.dxf": dxf.encode_dxf(sheet.template, sheet.labels),
        "uv.svg": svg.encode_svg(sheet.template, sheet.labels),
    }
    if with_step:
        files["solid.step"] = step.encode_step(list(whole.values()), height_mm)
    return files


def _guides(found: Tracing) -> list[Array]:
    """The corners of the sheet and of the box."""
    guides = [np.array(sheet.corners_px)] if (sheet := found.report["sheet"]) else []
    if box := found.settings.box:
        guides.append(np.array(box)[[(0, 1), (2, 1), (2, 3), (0, 3)]])
    return guides


def render(found: Tracing, origin: Origin) -> Files:
    from partsight.formats import dxf, svg

    outline = found.outline
    settings = found.settings
    with ThreadPoolExecutor(1) as beside:  # encoding releases the interpreter
        mask = beside.submit(lambda: encode_mask(outline.silhouettes.mask()))
        drawing = found.drawing
        guides = _guides(found)
        files = {
            "overlay.png": encode_png(overlay(outline, guides)),
            "overlay.svg": vector_overlay(outline, guides),
            "outline.dxf": dxf.encode_dxf(drawing),
            "outline.svg": svg.encode_svg(drawing),
        }
        if found.px_per_mm and settings.height:
            files |= _solid_files(drawing, settings.height, found.px_per_mm, with_step=settings.step)
        return files | {"mask.png": mask.result()}


def _part_line(part: PartReport, unit: str) -> Reason:
    if not part.size:
        return Reason("line-part-cut-off", number=part.number)
    digits = 3 if unit == "mm" else 1
    size = " x ".join(f"{side:.{digits}f}" for side in part.size)
    if part.outer.diameter:
        size = Reason("line-diameter", diameter=f"{part.outer.diameter:.{digits}f}")
    holes = Reason("line-one-hole") if len(part.holes) == 1 else Reason("line-holes", count=len(part.holes))
    return Reason("line-part", number=part.number, size=size, unit=unit, holes=holes)


def describe(result: Result[OutlineReport]) -> Iterator[Reason]:
    parts = result.report.parts
    yield headline(result, Reason("line-one-part") if len(parts) == 1 else Reason("line-parts", count=len(parts)))
    yield from (detail(_part_line(part, result.report.unit)) for part in parts[:MOST_LISTED])
    yield from the_rest(len(parts))
    yield from notes(result.report.warnings)


OUTLINE = PerInput(
    settings=OutlineSettings,
    details="Example: `partsight outline ring.jpg --px-per-mm 80 --height 5 -o out`",
    takes=PHOTOS,
    activity=Reason("doing-tracing"),
    report=OutlineReport,
    files=["mask.png", "overlay.png", "overlay.svg", "outline.dxf", "outline.svg", *_SOLIDS],
    prepare=prepare,
    decode=lambda file, setup: setup.camera.shot(file.take()),
    from_frame=lambda frame, setup: setup.camera.checked(frame),
    analyse=analyse,
    render=render,
    describe=describe,
)
