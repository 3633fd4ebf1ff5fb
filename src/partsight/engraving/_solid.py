"""A flat part given its height."""

from __future__ import annotations

import manifold3d
import numpy as np
import shapely

from partsight.drawing import Mesh, Part


def extrude(part: Part, height_mm: float, *, sagitta_mm: float, name: str = "part") -> Mesh:
    """A closed prism from z = 0 to `height_mm`, of a part in mm. Arcs become chords within `sagitta_mm`.

    >>> from partsight.drawing import Circle
    >>> extrude(Part(Circle(0, 0, 10)), 5, sagitta_mm=0.01).vertices_mm.max(axis=0).round(1).tolist()
    [10.0, 10.0, 5.0]
    """
    rings = [loop.flattened(sagitta_mm) for loop in part.loops]
    rings = [
        ring if shapely.LinearRing(ring).is_ccw == (index == 0) else ring[::-1].copy()
        for index, ring in enumerate(rings)
    ]
    face = np.asarray(manifold3d.triangulate(rings), np.int64)
    points = np.concatenate(rings)
    count = len(points)
    here = np.arange(count)
    after = np.concatenate(
        [np.roll(ring, -1) for ring in np.split(here, np.cumsum([len(ring) for ring in rings[:-1]], dtype=int))]
    )
    walls = [np.column_stack([here, after, after + count]), np.column_stack([here, after + count, here + count])]
    vertices = np.vstack([np.column_stack([points, np.full(count, z)]) for z in (0.0, height_mm)])
    return Mesh(name, vertices, np.vstack([face[:, ::-1], face + count, *walls]))
