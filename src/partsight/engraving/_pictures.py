"""Shades as strokes: a relief in layers, or a photo as dots."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.images import resized
from partsight.core.reasons import Reason
from partsight.engraving._hatch import hatch, row_by_row
from partsight.engraving._lines import MOST_MOVES, Lines, Pass, check_moves
from partsight.engraving._placement import Placed

_MOST_LAYERS = 1000
_ROUNDING = 1e-4  # of a layer; a depth that is half a layer but for rounding goes down
_MOST_DOTS = 25_000_000
_DOTS_A_BEND = 4  # a row that is bent round a face is cut this short


def _sides_mm(placed: Placed, darkness: Array) -> Array:
    """The picture's height and width as it is placed."""
    size = np.array([1j, 1]) * darkness.shape
    step = 1e-3 * size
    middle = placed.from_picture(size.sum() / 2 + np.array([0, *step]), darkness.shape)[0]
    return np.asarray(np.abs(middle[1:] - middle[0]) * 1e3)


def _layer_count(placed: Placed) -> int:
    layout = placed.layout
    if not (layout.depth_mm and layout.layer_mm and layout.hatch_mm):
        raise InputError(Reason("relief-needs-sizes"))
    count = int(layout.depth_mm / layout.layer_mm + 0.5)
    if not 1 <= count <= _MOST_LAYERS:
        raise InputError(Reason("relief-layers-wrong", count=count, most=_MOST_LAYERS))
    return count


class _Contours:
    """Marching squares. Hatching needs only a contour's loose sides, so each layer looks only at the cells it cuts."""

    def __init__(self, layers: Array) -> None:
        self._far_corner = layers.shape[::-1]
        # The outer ring of zeros closes each contour, and the inner one carries it to the picture's very edge.
        self._layers = np.pad(np.pad(layers, 1, "edge"), 1)
        counts = (self._layers + np.float32(0.5 + _ROUNDING)).astype(np.uint16)
        self._counts = counts.ravel()
        square = np.ones((2, 2), np.uint8)
        self._least, self._most = (
            extreme(counts, square, anchor=(0, 0)).ravel() for extreme in (cv2.erode, cv2.dilate)
        )

    def sides(self, layer: int) -> Array:
        """(n, 2) complex pixels, round all that is deeper than so many layers."""
        width = self._layers.shape[1]
        cells = np.flatnonzero((self._least <= layer) & (self._most > layer))[:, None]
        starts = cells + np.array([0, 0, 1, width])  # of its top, left, right and bottom edge
        ends = cells + np.array([1, width, width + 1, width + 1])
        is_cut = (self._counts[starts] > layer) != (self._counts[ends] > layer)
        starts = starts[is_cut]
        ends = ends[is_cut]
        first, last = self._layers.take(starts), self._layers.take(ends)
        shares = ((layer + 0.5 - first) / (last - first)).clip(0, 1)
        rows, columns = np.divmod(starts, width)
        is_across = ends - starts == 1
        x = (columns + shares * is_across - 1.5).clip(0, self._far_corner[0])
        y = (rows + shares * ~is_across - 1.5).clip(0, self._far_corner[1])
        return np.asarray((x + 1j * y).reshape(-1, 2))


def relief_layers(placed: Placed, darkness: Array) -> Iterator[Pass]:
    """From the top down. Each depth is rounded to whole layers, and each layer is burned with the focus on its top."""
    layout = placed.layout
    count = _layer_count(placed)
    layer_mm = layout.layer_mm or 0
    spacing = layout.hatch_mm or 0
    useful = np.ceil(_sides_mm(placed, darkness) / spacing).astype(int)
    rows, columns = np.minimum(darkness.shape, useful).tolist()
    contours = _Contours(resized(darkness, (rows, columns)) * np.float32((layout.depth_mm or 0) / layer_mm))
    here = complex(*placed.artwork.whole.bounds[:2])
    moves = 0
    for layer in range(count):
        if not len(sides := contours.sides(layer)):
            return
        rings = Lines.of_pairs(np.concatenate(placed.from_picture(sides, (rows, columns))))
        angle_deg = layout.hatch_angle_deg + layer * layout.layer_turn_deg
        for turn_deg in (0, 90) if layout.cross_hatch else (0,):
            pairs = hatch(rings, spacing, angle_deg + turn_deg, here=here, most=MOST_MOVES // 2)
            moves += pairs.size
            check_moves(moves)
            if len(pairs):
                here = pairs[-1, 1]
                yield Pass(Lines.of_pairs(pairs), layer * layer_mm)


def sampled(placed: Placed, darkness: Array, pitch_mm: float) -> tuple[Array, Array]:
    """Places on the map, at most this far apart, and the darkness at each."""
    rows, columns = (
        np.ceil(_sides_mm(placed, darkness) / pitch_mm * (1.5 if placed.layout.curved else 1)).astype(int).tolist()
    )
    pixels = (np.arange(columns) + 0.5 + 1j * (np.arange(rows)[:, None] + 0.5)).ravel()
    places = np.concatenate(placed.from_picture(pixels, (rows, columns)))
    return places, np.tile(resized(darkness, (rows, columns)).ravel(), placed.copies)


def dithered(placed: Placed, darkness: Array, pitch_mm: float) -> Lines:
    """Floyd and Steinberg's error diffusion. Dots that follow each other in a row of the picture are one stroke."""
    rows, columns = np.rint(_sides_mm(placed, darkness) / pitch_mm).clip(1).astype(int).tolist()
    if rows * columns * placed.copies > _MOST_DOTS:
        raise InputError(Reason("too-many-dots", most=_MOST_DOTS))
    gray = np.rint(resized(darkness, (rows, columns)) * 255).astype(np.uint8)
    dots = np.asarray(Image.fromarray(gray).convert("1"))
    row, column = np.nonzero(np.diff(dots, axis=1, prepend=False, append=False))
    check_moves(len(row) * placed.copies)
    pairs = (column + 1j * (row + 0.5)).reshape(-1, 2)
    lines = Lines.of_pairs(row_by_row(row[::2], pairs))
    if placed.layout.curved:
        lines = lines.cut_at(np.arange(0.5, columns, _DOTS_A_BEND))
    return Lines.joined([Lines(copy, lines.is_start) for copy in placed.from_picture(lines.points, (rows, columns))])
