"""What `outline`, `compare` and `calibrate` share: the model, and the scale, calibration or sheet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.paper import Paper, SheetReport, paper_named
from partsight.core.reasons import Option, Reason
from partsight.core.settings import FileOf, Scale, Settings
from partsight.formats.files import read_stored, sha256
from partsight.formats.lens import Lens, lens_of
from partsight.formats.photo import decode_photo, exif_tags, orientation_of
from partsight.models import Model, load_model, shipped_model
from partsight.outline import Edge, Outline, Silhouettes, find_silhouettes, fit_outline, selection
from partsight.outline.lighting import front_lit_bias_mm, is_dark_on_bright
from partsight.outline.placing import aligned
from partsight.outline.shaded_holes import with_shaded_holes

if TYPE_CHECKING:  # tracing with a plain scale should not wait for these to load
    from partsight.measuring import Calibration, Seen
    from partsight.measuring.sheet import FoundSheet

_SCALES = ("px_per_mm", "calibration", "sheet")


def _checked_paper(text: str) -> str:
    paper_named(text)
    return text.strip().lower()


class CameraSettings(Settings):
    """What turns a photo's pixels into mm."""

    px_per_mm: Scale | None = Field(None, description="The photo's scale at the part's top face.")
    calibration: Annotated[Path | None, FileOf("calibration")] = Field(
        None, description="A file from `calibrate`, in place of a plain scale."
    )
    sheet: Annotated[str, AfterValidator(_checked_paper)] | None = Field(
        None,
        description="The paper that the part lies on, in place of a scale: a4, a3, a5, letter, legal, or WxH in mm.",
    )
    seen: Literal["auto", "top", "silhouette"] = Field(
        "auto",
        description="Whether a thick part's edge is its top's or takes in walls, as auto assumes of a dark one.",
    )
    model: Annotated[Path | None, FileOf("outline-model")] = Field(
        None, description="A model from `train outline`, in place of the shipped one."
    )

    @property
    def has_scale(self) -> bool:
        return any(getattr(self, name) for name in _SCALES)


def read_calibration(path: str | Path) -> Calibration:
    """Open a file that `calibrate` wrote."""
    from partsight.measuring import Calibration

    return read_stored(Path(path), Calibration, Reason("not-a-calibration", path=path), limit_mb=5)


def outline_model(path: Path | None) -> Model:
    return load_model(path, "outline") if path else shipped_model("outline")


@dataclass(frozen=True, eq=False)
class Shot:
    """A photo, with what its file says of the lens."""

    photo: Array
    lens: Lens | None = None


@dataclass(frozen=True)
class Camera:
    model: Model
    px_per_mm: float | None = None
    calibration: Calibration | None = None
    seen: Seen = "auto"
    paper: Paper | None = None  # which gives each photo a scale and a calibration of its own: see `view`

    @classmethod
    def of(cls, settings: CameraSettings) -> Camera:
        if len(given := [Option(name) for name in _SCALES if getattr(settings, name)]) > 1:
            raise InputError(Reason("options-exclude", first=given[0], second=given[1]))
        model = outline_model(settings.model)
        if settings.sheet:
            return cls(model, seen=settings.seen, paper=paper_named(settings.sheet))
        if not settings.calibration:
            return cls(model, settings.px_per_mm)
        calibration = read_calibration(settings.calibration)
        return cls(model, calibration.px_per_mm, calibration, settings.seen)

    @property
    def hashes(self) -> dict[str, str]:
        hashes = {"outline": self.model.sha256}
        if self.calibration:
            hashes["calibration"] = sha256(self.calibration.model_dump_json().encode())
        return hashes

    def decode(self, content: bytes) -> Array:
        """A photo, if it is like the calibration's."""
        photo = decode_photo(content)
        if self.calibration:
            self.calibration.check_photo(photo.shape, orientation_of(content))
        return photo

    def checked(self, frame: Array) -> Array:
        """The same for a frame that comes straight from the camera."""
        if self.calibration:
            self.calibration.check_photo(frame.shape)
        return frame

    def shot(self, content: bytes) -> Shot:
        photo = self.decode(content)
        return Shot(photo, lens_of(exif_tags(content), photo.shape) if self.paper else None)

    def view(self, shot: Shot | Array, height_mm: float | None) -> View:
        shot = shot if isinstance(shot, Shot) else Shot(shot)
        if not self.paper:
            return View(self, shot.photo, shot.photo, height_mm)
        from partsight.measuring.sheet import find_sheet
        from partsight.outline.sheet import as_if_all_paper

        sheet = find_sheet(shot.photo, self.paper, lens=shot.lens, height_mm=height_mm)
        camera = replace(self, px_per_mm=sheet.calibration.px_per_mm, calibration=sheet.calibration)
        return View(camera, as_if_all_paper(shot.photo, sheet.paper), shot.photo, height_mm, sheet)

    def corrected(self, found: Silhouettes, height_mm: float | None, photo: Array) -> tuple[Silhouettes, list[Reason]]:
        """The edges in pixels of `px_per_mm`, and notes."""
        if not self.calibration or not found.edges:
            return found, []
        from partsight.measuring import rectified, without_edge_bias

        unbiased, notes = without_edge_bias(found, photo, self.calibration)
        true = rectified(unbiased, self.calibration, height_mm=height_mm, seen=self.seen)
        return true.silhouettes, true.notes + notes

    def fitted(self, found: Silhouettes, height_mm: float | None, *, photo: Array) -> tuple[Outline, list[Reason]]:
        return View(self, photo, photo, height_mm).fitted(found)


@dataclass(frozen=True, eq=False)
class View:
    """One photo, and the camera as it stood for that photo."""

    camera: Camera
    photo: Array  # with a sheet, the table around it is painted over
    as_taken: Array
    height_mm: float | None
    found_sheet: FoundSheet | None = None

    @property
    def sheet(self) -> SheetReport | None:
        return self.found_sheet.report if self.found_sheet else None

    @property
    def bounds(self) -> selection.Box:
        """Of where parts may lie."""
        return self.found_sheet.paper.bounds if self.found_sheet else (0, 0, self.photo.shape[1], self.photo.shape[0])

    def finder(self, **options: Any) -> selection.Finder:
        """`find_silhouettes` with these options, for any window of the photo."""
        find: selection.Finder = partial(find_silhouettes, model=self.camera.model, **options)
        if not self.found_sheet or options.get("enlarge", "subpixel") != "subpixel":
            return find
        return lambda window, **more: with_shaded_holes(window, find(window, **more))

    def silhouettes(self, **options: Any) -> Silhouettes:
        """Of all parts. The options are those of `find_silhouettes`."""
        find = self.finder(**options)
        if not self.found_sheet:
            return find(self.photo)
        found = selection.traced_closely(self.photo, self.bounds, find)
        return selection.with_preview_of(self.as_taken, found)

    def light_bias_px(self, edges: Sequence[Edge]) -> float:
        """How far the light may have moved a part's edges, beyond what their blur explains."""
        if not (px_per_mm := self.camera.px_per_mm):
            return 0.0
        unknown_mm = 0.0 if is_dark_on_bright(self.photo, edges[0]) else front_lit_bias_mm(px_per_mm)
        if self.camera.calibration:
            from partsight.measuring import edge_bias_of

            if bias := edge_bias_of(self.camera.calibration, self.photo, edges):
                holes_mm = (bias.hole_uncertainty_mm or unknown_mm) if edges[1:] else 0
                return px_per_mm * max(bias.outer_uncertainty_mm, holes_mm)
        return px_per_mm * unknown_mm

    def fitted(
        self,
        found: Silhouettes,
        *,
        smooth_percent: float = 0,
        cut_off: Sequence[int] = (),
        align_margin_px: float | None = None,
    ) -> tuple[Outline, list[Reason]]:
        """The outline, in pixels of the camera's `px_per_mm`, and notes.

        The parts with these indices are cut off, as are those that leave the sheet. With a margin, the outline is
        turned to lie along x, that far from the axes.
        """
        true, notes = self.camera.corrected(found, self.height_mm, self.photo)
        outline = fit_outline(found, smooth_percent=smooth_percent, corrected=true)
        if align_margin_px is not None:
            true = aligned(true, outline, align_margin_px)
            outline = fit_outline(found, smooth_percent=smooth_percent, corrected=true)
        if sheet := self.found_sheet:
            overhanging = np.flatnonzero(selection.reaching_out(found, sheet.paper)).tolist()
            cut_off = [*cut_off, *overhanging]
            notes = sheet.notes + notes
            if overhanging:
                notes.append(Reason("parts-leave-sheet", numbers=[index + 1 for index in overhanging]))
        parts = [replace(part, cut_off=True) if index in cut_off else part for index, part in enumerate(outline.parts)]
        return replace(outline, parts=parts), notes
