"""Pictures of a part with its engraving: flat on the UV maps, and on the solid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np

from partsight.core.arrays import Array
from partsight.core.artwork import as_xy
from partsight.core.captions import Colour
from partsight.core.images import resized
from partsight.engraving._blank import Blank
from partsight.engraving._lines import Lines
from partsight.engraving._marking import Marking
from partsight.engraving._pictures import sampled
from partsight.engraving._placement import Move
from partsight.engraving._project import StoredPart

_PAPER = (255, 255, 255)
_METAL = (206, 208, 214)
_BURN = (40, 30, 25)
_MARK = (0, 70, 220)
_INK = (110, 110, 110)
_WIDTH_PX = 1600
_SOLID_PX = 760
_OVERSAMPLING = 2
_FACE_LIGHT = 1.09
_SIGHT_LINES = 720
_ELEVATIONS_DEG = {"outer": 22, "inner": 35, "face": 62}  # from which the solid is seen, by the surface to show


def _fixed(points: Array) -> Array:
    """Complex pixels, in the form that OpenCV draws to a sixteenth of a pixel."""
    return np.asarray(np.stack([points.real - 0.5, points.imag - 0.5], axis=-1) * 16).round().astype(np.int32)


def _outlines(lines: Lines) -> list[Array]:
    return lines.mapped(_fixed).each()


def _draw(picture: Array, lines: Lines, colour: Colour, width: int = 1, *, closed: bool = False) -> None:
    cv2.polylines(picture, _outlines(lines), closed, colour, width, cv2.LINE_AA, 4)


def _quads(grid: Array) -> Array:
    return np.dstack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]])


def _filled(size: Array, colour: Colour) -> Array:
    return np.tile(np.full((size[0], 3), colour, np.uint8), (size[1], 1, 1))


class SheetPicture:
    """The blank's UV sheet as RGB uint8, which is also its GLB's texture."""

    def __init__(self, blank: Blank, px_per_mm: float | None = None) -> None:
        self._blank = blank
        sheet = blank.sheet
        wanted = min(px_per_mm or np.inf, (8000 if px_per_mm else _WIDTH_PX) / sheet.size[0], 8000 / sheet.size[1])
        self.picture: Array = _filled((sheet.size * wanted).round().astype(int), _METAL)
        self.ground: Array | None = None  # its photos and shades with no lines on them, if it has any
        self._maps = sheet.maps(blank.part)

    def _placed(self, points: Array) -> Array:
        across, down = np.divide(self.picture.shape[1::-1], self._blank.sheet.size)
        return np.asarray(points.real * across + 1j * (len(self.picture) - points.imag * down))

    def _in_window(self, origin: complex, corner: complex, points: Array) -> Array:
        return self._placed(points + origin) - corner

    def texels(self, number: int | None, places: Array) -> Array:
        """The complex pixels of places on a wall's map, or for None on the face."""
        return self._placed(places + (self._maps.face_origin if number is None else self._maps.wall_origins[number]))

    def _window(self, hole: int) -> tuple[Array, complex]:
        """A wall's pixels, and where their top-left corner is."""
        length = self._maps.walls[hole].length
        origin = self._maps.wall_origins[hole]
        width_mm = self._blank.section(hole).width_mm
        first, last = self._placed(origin + np.array([-length / 2 + 1j * width_mm, length / 2])).round()
        return self.picture[int(first.imag) : int(last.imag), int(first.real) : int(last.real)], first

    def _canvases(self, marking: Marking) -> Iterator[tuple[Array, Move]]:
        """Where it is drawn, and the way there from its map. On a wall that is once for each turn that it lies in."""
        if marking.layout.surface == "face":
            yield self.picture, partial(self._in_window, self._maps.face_origin, 0)
            return
        window, corner = self._window(marking.layout.wall)
        origin = self._maps.wall_origins[marking.layout.wall]
        length = self._maps.walls[marking.layout.wall].length
        low, high = np.round(np.array(marking.placed.artwork.whole.bounds[::2]) / length)
        for turn in np.arange(low, high + 1):
            yield window, partial(self._in_window, origin - turn * length, corner)

    def _shade(self, marking: Marking, darkness: Array) -> None:
        """A relief is the darker the deeper it is."""
        places, shares = sampled(marking.placed, darkness, 0.7 * self._blank.sheet.size[0] / self.picture.shape[1])
        for canvas, move in self._canvases(marking):
            pixels = move(places)
            rows, columns = (np.floor(part).astype(int) for part in (pixels.imag, pixels.real))
            is_inside = (rows >= 0) & (rows < len(canvas)) & (columns >= 0) & (columns < canvas.shape[1])
            burned = np.zeros(canvas.shape[:2], np.float32)
            burned[rows[is_inside], columns[is_inside]] = shares[is_inside]
            canvas[:] = cv2.blendLinear(_filled(np.array(burned.shape[::-1]), _BURN), canvas, burned, 1 - burned)

    def engrave(self, markings: Sequence[Marking]) -> None:
        for marking in markings:
            if picture := marking.placement.picture:
                self._shade(marking, picture.darkness)
        if self._blank.views or any(marking.placement.picture for marking in markings):
            self.ground = self.picture.copy()
        for marking in markings:
            for canvas, move in self._canvases(marking):
                _draw(canvas, marking.shown.mapped(move), _BURN)

    def lay(self, part: StoredPart) -> None:
        """The pictures of its walls."""
        for hole, picture in part.pictures.items():
            self._blank.wall(hole)
            window = self._window(hole)[0]
            window[:] = resized(picture.pixels(), window.shape[:2])

    def _number_marks(self, picture: Array) -> None:
        scale = picture.shape[1] / _WIDTH_PX
        for hole, view in self._blank.views.items():
            length = self._maps.walls[hole].length
            for number, (left, bottom, right, top) in enumerate(view.marks, 1):
                corners = np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])
                for turn in (0, -length) if right > length / 2 else (0,):
                    inside = (corners.real + turn).clip(-length / 2, length / 2) + 1j * corners.imag
                    box = self._placed(inside + self._maps.wall_origins[hole])
                    _draw(picture, Lines.of([box]), _MARK, max(1, round(scale)), closed=True)
                    at = int(box[1].real + 3 * scale), int(box[1].imag + 6 * scale)
                    cv2.putText(picture, str(number), at, cv2.FONT_HERSHEY_SIMPLEX, 0.6 * scale, _MARK, 2, cv2.LINE_AA)

    def labelled(self) -> Array:
        sheet = self._blank.sheet
        on_metal = np.zeros(self.picture.shape[:2], np.uint8)
        loops = [
            self._placed(loop.flattened(sheet.size[0] * 1e-4) @ [1, 1j])
            for part in sheet.template.parts
            for loop in part.loops
        ]
        cv2.fillPoly(on_metal, list(map(_fixed, loops)), [1], shift=4)
        picture = cv2.copyTo(self.picture, on_metal, _filled(np.array(on_metal.shape[::-1]), _PAPER))
        _draw(picture, Lines.of(loops), _INK, closed=True)
        self._number_marks(picture)
        for label in sheet.labels:
            at = self._placed(np.array(complex(label.x, label.y)))
            size = label.size * picture.shape[1] / sheet.size[0]
            corner = int(at.real), int(at.imag)
            cv2.putText(picture, label.text, corner, cv2.FONT_HERSHEY_SIMPLEX, size / 24, _INK, 1, cv2.LINE_AA)
        return picture


class _View:
    """The solid, from the side that is `towards` in the drawing, and from `elevation` radians above it."""

    def __init__(self, blank: Blank, towards: complex, elevation: float) -> None:
        self._blank = blank
        self._towards = towards
        self._elevation = elevation
        self._scale = 1.0
        self._shift = 0j
        rim = blank.wall(0).points(blank.wall(0).stations(blank.reach_mm * 1e-3))
        corners = np.concatenate([self._placed(rim, height) for height in (0, blank.height_mm)])
        size = np.array([_WIDTH_PX, _SOLID_PX]) * _OVERSAMPLING
        self._scale = 0.9 * min(size[0] / np.ptp(corners.real), size[1] / np.ptp(corners.imag))
        middle = complex(corners.real.max() + corners.real.min(), corners.imag.max() + corners.imag.min()) / 2
        self._shift = complex(*size / 2) - middle * self._scale
        self.picture: Array = _filled(size, _PAPER)

    def _placed(self, points: Array, heights: Array | float) -> Array:
        turned = (points - self._blank.axis) / self._towards
        up = heights * np.cos(self._elevation) - turned.real * np.sin(self._elevation)
        return np.asarray((turned.imag - 1j * up) * self._scale + self._shift)

    def _on_wall(self, number: int, places: Array) -> Array:
        wall = self._blank.wall(number)
        section = self._blank.section(number)
        points = wall.points(places.real)
        if section.crown_mm:
            points = points - section.drops(places.imag) * wall.normals(places.real)
        return self._placed(points, section.heights(places.imag))

    def _facing(self, number: int, places: Array) -> tuple[Array, Array]:
        """The wall's normal in the drawing, as seen from the viewer's side, and how squarely the viewer sees it."""
        slants = self._blank.section(number).slants(places.imag)
        facing = self._blank.wall(number).normals(places.real) / self._towards * np.cos(slants)
        return facing, facing.real * np.cos(self._elevation) + np.sin(slants) * np.sin(self._elevation)

    def _paint(self, outlines: list[Array], light: float, ground: Array | None, corners: Array, texels: Array) -> None:
        """Fill complex outlines with metal, or with the ground that has these three texels at these three corners."""
        if ground is None:
            cv2.fillPoly(self.picture, list(map(_fixed, outlines)), (np.array(_METAL) * light).tolist(), cv2.LINE_8, 4)
            return
        left, top, width, height = cv2.boundingRect(as_xy(outlines[0]).astype(np.float32))
        start = complex(left, top)
        inside = cv2.fillPoly(
            np.zeros((height, width), np.uint8), [_fixed(one - start) for one in outlines], [1], shift=4
        )
        move = cv2.getAffineTransform(
            *(as_xy(points - 0.5 - 0.5j).astype(np.float32) for points in (corners - start, texels))
        )
        patch = cv2.warpAffine(ground, move, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        cv2.copyTo(
            cv2.convertScaleAbs(patch, alpha=light), inside, self.picture[top : top + height, left : left + width]
        )

    def draw_solid(self, sheet: SheetPicture) -> None:
        blank = self._blank
        facets: list[tuple[float, float, Array, Array]] = []
        rims = []
        for number, wall in enumerate(blank.sheet.maps(blank.part).walls):
            evenly = np.linspace(-0.5, 0.5, 3 + int(wall.length * self._scale / 30)) * wall.length
            u = np.union1d(wall.stations(0.3 / self._scale), evenly)
            places = u + 1j * blank.section(number).stations(0.3 / self._scale)[:, None]
            grid = self._on_wall(number, places)
            quads = _quads(grid)
            texels = _quads(sheet.texels(number, places))
            facing, squareness = self._facing(number, (places[:-1, :-1] + places[1:, 1:]) / 2)
            light = 0.55 + 0.3 * facing.real + 0.25 * np.maximum((facing * np.exp(0.6j)).real, 0) ** 12
            nearness = np.broadcast_to((wall.points(u[:-1]) / self._towards).real, light.shape)
            is_shown = squareness > 0
            facets += zip(nearness[is_shown], light[is_shown], quads[is_shown], texels[is_shown], strict=True)
            rims.append(grid[-1])
        for _, light, quad, texels in sorted(facets, key=lambda facet: facet[0]):
            self._paint([quad], light, sheet.ground, quad[:3], texels[:3])
        corners = blank.axis + blank.reach_mm * np.array([0, 1, 1j])
        self._paint(
            rims, _FACE_LIGHT, sheet.ground, self._placed(corners, blank.height_mm), sheet.texels(None, corners)
        )
        _draw(self.picture, Lines.of(rims), _INK, _OVERSAMPLING)

    def draw_marking(self, marking: Marking) -> None:
        blank = self._blank
        number = marking.layout.wall
        lines = marking.shown
        if marking.layout.surface == "face":
            on_top = lines.mapped(lambda points: self._placed(points, blank.height_mm))
            _draw(self.picture, on_top, _BURN, _OVERSAMPLING)
            return
        wall = blank.wall(number)
        section = blank.section(number)
        low, _, high, _ = marking.placed.artwork.whole.bounds
        u = np.linspace(low - 1e-3, high + 1e-3, int(_SIGHT_LINES * min((high - low) / wall.length, 1)) + 2)
        runs = blank.free_run_mm(wall.points(u), wall.normals(u), np.full(len(u), self._towards)).clip(max=1e9)
        lines = lines.cut_at(u).cut_across(section.stations(1 / self._scale))
        places = lines.points
        depths = runs.take(np.searchsorted(u, places.real), mode="clip") * np.tan(self._elevation)
        is_seen = (blank.height_mm - section.heights(places.imag) <= depths) & (self._facing(number, places)[1] > 0)
        seen = Lines(self._on_wall(number, places), lines.is_start | ~np.roll(is_seen, 1)).where(is_seen)
        _draw(self.picture, seen, _BURN, _OVERSAMPLING)


def preview(blank: Blank, markings: Sequence[Marking], sheet: SheetPicture) -> Array:
    """The solid, facing the last of the markings, and below it the UV maps."""
    layout = markings[-1].layout
    middle = np.array([markings[-1].placed.artwork.middle.real])
    towards = -1j if layout.surface == "face" else complex(blank.wall(layout.wall).normals(middle)[0])
    view = _View(blank, towards, np.radians(_ELEVATIONS_DEG[str(layout.surface)]))
    view.draw_solid(sheet)
    for marking in markings:
        if not marking.placement.picture:
            view.draw_marking(marking)
    flat = sheet.labelled()
    flat = np.pad(flat, ((0, 0), (0, _WIDTH_PX - flat.shape[1]), (0, 0)), constant_values=255)
    return np.vstack([cv2.resize(view.picture, (_WIDTH_PX, _SOLID_PX), interpolation=cv2.INTER_AREA), flat])
