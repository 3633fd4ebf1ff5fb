"""What the page draws of a project. Places are in mm on the UV sheet, with y down as in SVG."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from partsight.core.errors import InputError
from partsight.core.reasons import Reason, about
from partsight.core.settings import Layout
from partsight.engraving import Blank, OnSheet, Placement, Project, StoredPlacement, on_sheet, out_of_reach, shaded
from partsight.formats.photo import encode_png

_GRAZE_MM = 0.01


def _path(shape: BaseGeometry, top: float) -> str:
    lines = shapely.get_parts(shapely.get_parts(shape))
    lines = [*shapely.get_rings(lines), *(line for line in lines if isinstance(line, shapely.LineString))]
    return "".join(
        "M" + " ".join(f"{x:.3f},{top - y:.3f}" for x, y in line.coords) for line in lines if not line.is_empty
    )


def kept_layout(placement: Placement, mark: OnSheet) -> Layout:
    """For other words: the size and the place that it has now, unless it is to fill the room or lie beside a mark."""
    layout = placement.layout
    if layout.fit:
        return layout
    beside = {"x_mm": None, "mark": layout.mark, "mark_deg": layout.mark_deg} if layout.mark else {}
    return mark.fixed.model_copy(update=beside)


class SheetView:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.blank: Blank = project.part.blank()
        self._top = self.blank.sheet.size[1]
        self._origins = self.blank.sheet.maps(self.blank.part).wall_origins
        self._unreached: dict[int, BaseGeometry] = {}

    def _beyond_beam(self, wall: int) -> BaseGeometry:
        if wall not in self._unreached:
            tilt_deg = self._project.tilt_for("inner" if wall else "outer")
            zone = out_of_reach(self.blank, wall, tilt_deg, self._project.machine)
            self._unreached[wall] = translate(zone, self._origins[wall].real, self._origins[wall].imag)
        return self._unreached[wall]

    def is_reached(self, mark: OnSheet) -> bool:
        layout = mark.fixed
        if layout.surface == "face":
            return True
        zone = self._beyond_beam(layout.wall).buffer(-_GRAZE_MM)
        return not (zone.intersects(mark.artwork.areas) or zone.intersects(mark.artwork.lines))

    def _marks(self, wall: int) -> Iterator[list[float]]:
        """The number, the top-left corner and the size of each stone or hallmark, twice if it lies on the seam."""
        length = self.blank.wall(wall).length
        origin = self._origins[wall]
        view = self.blank.views.get(wall)
        for number, (left, bottom, right, top) in enumerate(view.marks if view else (), 1):
            for turn in (0, -length) if right > length / 2 else (0,):
                start, end = np.clip([left + turn, right + turn], -length / 2, length / 2).tolist()
                yield [number, origin.real + start, self._top - origin.imag - top, end - start, top - bottom]

    def maps(self) -> dict[str, Any]:
        sheet = self.blank.sheet
        maps = []
        for index, part in enumerate(sheet.template.parts):
            outer, *holes = (loop.flattened(sheet.size[0] * 2e-5) for loop in part.loops)
            wall = None if index == 1 else max(0, index - 1)
            maps.append(
                {
                    "surface": ("outer", "face", "inner")[min(index, 2)],
                    "hole": wall or 1,
                    "wall": wall,
                    "path": _path(shapely.Polygon(outer, holes), self._top),
                    "corner": [outer[:, 0].min(), self._top - outer[:, 1].max()],
                    "size_mm": np.ptp(outer, axis=0).tolist(),
                    "unreached": "" if wall is None else _path(self._beyond_beam(wall), self._top),
                    "marks": [] if wall is None else list(self._marks(wall)),
                }
            )
        return {"size_mm": sheet.size.tolist(), "maps": maps}

    def _shades(self, placement: Placement, mark: OnSheet) -> dict[str, Any] | None:
        if not placement.picture:
            return None
        left, bottom, right, top = mark.artwork.whole.bounds
        png = b64encode(encode_png(shaded(mark, placement.picture))).decode()
        return {"png": png, "box": [left, self._top - top, right - left, top - bottom]}

    def drawn(self, stored: StoredPlacement) -> dict[str, Any]:
        try:
            placement = stored.placement()
            mark = on_sheet(placement, self.blank)
        except InputError as error:
            return {"problem": about(stored.name, error.reason)}
        return {
            "areas": _path(mark.artwork.areas, self._top),
            "lines": _path(mark.artwork.lines, self._top),
            "shades": self._shades(placement, mark),
            "middle": [mark.middle.real, self._top - mark.middle.imag],
            "size_mm": mark.placed.size_mm,
            "copies": mark.placed.copies,
            "fixed": mark.fixed.model_dump(),
            "kept": kept_layout(placement, mark).model_dump(),
            "facing_deg": np.degrees(np.angle(mark.facing)),
            "problem": None if self.is_reached(mark) else Reason("artwork-beyond-beam", name=placement.name),
        }
