"""The UV maps of some parts, at true size on one sheet: outer wall, face, inner walls, one above another."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from partsight.core.arrays import Array
from partsight.core.drawing import Contour, Drawing, Label, Part, centroid
from partsight.engraving._section import Section
from partsight.engraving._wall import Wall


@dataclass(frozen=True, eq=False)
class Maps:
    """Where one part's surfaces lie on the sheet, as complex mm to add."""

    part: Part
    walls: list[Wall]  # outer, then each hole's
    wall_origins: list[complex]  # to u + iv
    face_origin: complex  # to x + iy of the drawing


def _rectangle(left: float, bottom: float, width: float, height: float) -> Part:
    return Part(Contour(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (width, height) + (left, bottom), np.zeros(4)))


class Sheet:
    def __init__(
        self, parts: Mapping[str, Part], height_mm: float, crowns_mm: Mapping[int, float] | None = None
    ) -> None:
        """`crowns_mm` are by the wall's number, for a sheet of one part."""
        self._height_mm = height_mm
        self._crowns_mm = crowns_mm or {}
        self._maps: dict[int, Maps] = {}
        widest = max(loop.perimeter for part in parts.values() for loop in part.loops)
        self._gap = widest / 25
        self._width = widest + 2 * self._gap
        self._x = 0.0
        self._top = 0.0
        self._row = 0.0
        self._shapes: list[Part] = []
        self._labels: list[Label] = []
        for name, part in parts.items():
            self._add(part, f"{name}: " if len(parts) > 1 else "")
        self.size = np.array([self._width, self._row + self._gap - self._top])

    def section(self, number: int) -> Section:
        return Section(self._height_mm, self._crowns_mm.get(number, 0))

    def _room(self, name: str, width: float, height: float, *, on_new_row: bool) -> complex:
        """The bottom-left corner of the next free place, below the sheet's top, which is at y = 0 for now."""
        if on_new_row or self._x + width + self._gap > self._width:
            self._x = self._gap
            self._top = self._top - self._row - self._gap
            self._row = 0
        corner = complex(self._x, self._top - height)
        self._labels.append(Label(name, self._x, self._top + self._gap / 5, self._gap / 3))
        self._x = self._x + max(width, 2 * self._gap) + self._gap
        self._row = max(self._row, height)
        return corner

    def _add(self, part: Part, prefix: str) -> None:
        walls = [Wall(loop, inner=index > 0) for index, loop in enumerate(part.loops)]
        origins: list[complex] = []
        outline = part.outer.flattened(part.outer.perimeter * 1e-4)
        for index, wall in enumerate(walls):
            name = f"inner {index}" if index else f"{prefix}outer"
            width_mm = self.section(index).width_mm
            corner = self._room(name, wall.length, width_mm, on_new_row=index < 2)
            self._shapes.append(_rectangle(corner.real, corner.imag, wall.length, width_mm))
            origins.append(corner + wall.length / 2)
            if not index:
                face = self._room("face", *np.ptp(outline, axis=0), on_new_row=True) - complex(*outline.min(axis=0))
                shown = part.shifted(face.real, face.imag)
                self._shapes.append(shown)
        for number, hole in enumerate(shown.holes if len(walls) > 2 else (), 1):
            size = min(self._gap / 3, hole.area**0.5 / 2)
            x, y = centroid(hole) - size / 2
            self._labels.append(Label(str(number), x, y, size))
        self._maps[id(part)] = Maps(part, walls, origins, face)

    def maps(self, part: Part) -> Maps:
        maps = self._maps[id(part)]
        lift = 1j * self.size[1]
        return Maps(part, maps.walls, [origin + lift for origin in maps.wall_origins], maps.face_origin + lift)

    def uv(self, points: Array) -> Array:
        """Complex points on the sheet as shares (..., 2) of its sides."""
        return np.asarray(np.stack([points.real, points.imag], axis=-1) / self.size)

    @property
    def template(self) -> Drawing:
        width, height = self.size.tolist()
        return Drawing(tuple(shape.shifted(0, height) for shape in self._shapes), width, height, "mm")

    @property
    def labels(self) -> list[Label]:
        return [Label(label.text, label.x, label.y + self.size[1], label.size) for label in self._labels]
