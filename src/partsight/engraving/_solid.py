"""A flat part given its height."""

from __future__ import annotations

from functools import partial

import manifold3d
import numpy as np

from partsight.core.arrays import Array
from partsight.core.drawing import Mesh, Part
from partsight.engraving._section import Section
from partsight.engraving._sheet import Sheet
from partsight.engraving._wall import Wall


def _skin(wall: Wall, section: Section, sagitta_mm: float) -> tuple[Array, Array]:
    """(levels, stations, 3) points from the bottom up, and their complex places on the map with the seam twice."""
    u = wall.stations(sagitta_mm)
    v = section.stations(sagitta_mm)[:, None]
    across = wall.points(u) - section.drops(v) * wall.normals(u)
    heights = np.broadcast_to(section.heights(v), across.shape)
    return np.dstack([across.real, across.imag, heights]), np.append(u, wall.length / 2) + 1j * v


def _triangles(corners: Array) -> Array:
    """(n, 3) from a grid of anything that stands for a corner, whose last column closes it."""
    here, after, over, above = corners[:-1, :-1], corners[:-1, 1:], corners[1:, 1:], corners[1:, :-1]
    return np.stack([here, after, over, here, over, above], axis=-1).reshape(-1, 3)


def extrude(part: Part, height_mm: float, *, sagitta_mm: float, name: str = "part", sheet: Sheet | None = None) -> Mesh:
    """A closed prism from z = 0 to `height_mm`, of a part in mm. Arcs become chords within `sagitta_mm`.

    With a sheet that holds the part, it has UV coordinates, and any domed walls.

    >>> from partsight.core.drawing import Circle
    >>> extrude(Part(Circle(0, 0, 10)), 5, sagitta_mm=0.01).vertices_mm.max(axis=0).round(1).tolist()
    [10.0, 10.0, 5.0]
    """
    sides = sheet.maps(part).walls if sheet else [Wall(loop, inner=index > 0) for index, loop in enumerate(part.loops)]
    sections = [sheet.section(number) if sheet else Section(height_mm) for number in range(len(sides))]
    skins, places = zip(*map(partial(_skin, sagitta_mm=sagitta_mm), sides, sections), strict=True)
    vertices = np.concatenate([skin.reshape(-1, 3) for skin in skins])
    firsts = np.cumsum([0, *(skin[..., 0].size for skin in skins)])
    numbers = [
        first + np.arange(skin[..., 0].size).reshape(skin.shape[:2]) for first, skin in zip(firsts, skins, strict=False)
    ]
    face = np.asarray(manifold3d.triangulate([np.ascontiguousarray(skin[0, :, :2]) for skin in skins]), np.int64)
    bottom, top = (np.concatenate([grid[level] for grid in numbers])[face] for level in (0, -1))
    walls = [_triangles(np.hstack([grid, grid[:, :1]])) for grid in numbers]
    uv = None
    if sheet:  # the hidden face, which has no map, takes the sheet's blank corner
        maps = sheet.maps(part)
        on_walls = [_triangles(grid + origin) for grid, origin in zip(places, maps.wall_origins, strict=True)]
        on_face = vertices[top, :2] @ [1, 1j] + maps.face_origin
        uv = sheet.uv(np.vstack([np.full(face.shape, sheet.size @ [0.004, 0.004j]), on_face, *on_walls]))
    return Mesh(name, vertices, np.vstack([bottom[:, ::-1], top, *walls]), uv)
