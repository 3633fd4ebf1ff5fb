"""Placed artwork, flat and at true size, for a laser's own software. What is to be filled has a layer of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from partsight.core.arrays import Array
from partsight.core.artwork import Artwork

_STRAIGHT_MM = 0.0005
_LEAST_PAGE_MM = 0.01  # a straight line has no height, and a page must


class Flat(NamedTuple):
    artwork: Artwork  # in mm
    is_filled: bool


def _contours(shape: BaseGeometry) -> Iterator[tuple[Array, bool]]:
    """Each line's corners, and whether it is closed."""
    parts = shapely.get_parts(shapely.get_parts(shape.simplify(_STRAIGHT_MM)))
    for line in (*shapely.get_rings(parts), *(part for part in parts if isinstance(part, shapely.LineString))):
        if not line.is_empty:
            corners = shapely.get_coordinates(line)
            yield (corners[:-1], True) if line.is_closed else (corners, False)


def _layers(flats: Sequence[Flat]) -> Iterator[tuple[str, list[tuple[Array, bool]]]]:
    for artwork, is_filled in flats:
        for name, shape in (("FILL" if is_filled else "LINE", artwork.areas), ("LINE", artwork.lines)):
            if contours := list(_contours(shape)):
                yield name, contours


def bounds_of(flats: Sequence[Flat]) -> tuple[float, float, float, float]:
    left, bottom, right, top = shapely.total_bounds([flat.artwork.whole for flat in flats]).tolist()
    return left, bottom, right, top


def svg_paths(flats: Sequence[Flat], left: float, top: float) -> Iterator[tuple[str, str]]:
    """Each path's layer and its data, with y down from this corner."""
    for name, contours in _layers(flats):
        steps = (
            "M" + " ".join(f"{x - left:.4f},{top - y:.4f}" for x, y in corners.tolist()) + ("Z" if is_closed else "")
            for corners, is_closed in contours
        )
        yield name, "".join(steps)


def encode_flat_svg(flats: Sequence[Flat]) -> bytes:
    """The page is the artwork's rectangle. LightBurn makes a layer of each colour."""
    left, bottom, right, top = bounds_of(flats)
    width, height = (f"{max(side, _LEAST_PAGE_MM):.4f}" for side in (right - left, top - bottom))
    styles = {"FILL": 'fill="#000000" fill-rule="evenodd"', "LINE": 'fill="none" stroke="#0000ff" stroke-width="0.03"'}
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<svg xmlns="http://www.w3.org/2000/svg"',
        f' width="{width}mm" height="{height}mm" viewBox="0 0 {width} {height}">',
        *(f'<path {styles[name]} d="{data}"/>' for name, data in svg_paths(flats, left, top)),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()


def encode_flat_dxf(flats: Sequence[Flat]) -> bytes:
    """R2000 with polylines alone, which old importers read too."""
    from ezdxf import units
    from ezdxf.filemanagement import new

    from partsight.formats.dxf import written

    document = new("R2000", units=units.MM)
    for name, colour in (("FILL", 7), ("LINE", 5)):
        document.layers.add(name, color=colour)
    for name, contours in _layers(flats):
        for corners, is_closed in contours:
            line = document.modelspace().add_lwpolyline([], close=is_closed, dxfattribs={"layer": name})
            line.lwpoints.set(np.pad(corners.round(5), ((0, 0), (0, 3))))  # adding them one by one is quadratic
    return written(document)
