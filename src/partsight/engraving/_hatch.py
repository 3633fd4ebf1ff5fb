"""Parallel strokes that fill what closed lines enclose, by the even-odd rule."""

from __future__ import annotations

import numpy as np

from partsight.core.arrays import Array, ragged
from partsight.core.errors import InputError
from partsight.core.reasons import Reason
from partsight.engraving._lines import Lines
from partsight.engraving._route import tour

SHORTEST_MM = 0.005
_FEW_BLOCKS = 300
_STROKES_A_BLOCK = 8  # with fewer, as in a speckled picture, whole rows are about as short and far quicker to plan


def _spans(rings: Lines, spacing: float, most: int) -> tuple[Array, Array]:
    """Each stroke's row, and its left and right end, from the bottom left."""
    starts, ends = rings.sides()
    first, last = (np.ceil(points.imag / spacing - 0.5).astype(int) for points in (starts, ends))
    counts = np.abs(last - first)
    if counts.sum() > 2 * most:
        raise InputError(Reason("too-many-hatch-lines", most=most))
    side, nth = ragged(counts)
    rows = np.minimum(first, last)[side] + nth
    steps = ends[side] - starts[side]
    x = starts.real[side] + ((rows + 0.5) * spacing - starts.imag[side]) * steps.real / steps.imag
    order = (rows * (np.ptp(rings.points.real) + 1) + x).argsort()
    spans = x[order].reshape(-1, 2)
    is_long = spans[:, 1] - spans[:, 0] > SHORTEST_MM
    return rows[order[::2]][is_long], spans[is_long]


def _blocks(rows: Array, spans: Array) -> Array:
    """For each stroke, the lowest of the stack in which each lies over the last alone."""
    pitch = np.ptp(spans) + 1
    left, right = spans.T + rows * pitch
    above = np.searchsorted(right, left + pitch, "right")
    has_one_above = np.searchsorted(left, right + pitch) - above == 1
    has_one_below = np.searchsorted(left, right - pitch) - np.searchsorted(right, left - pitch, "right") == 1
    linked = np.flatnonzero(has_one_above & has_one_below.take(above, mode="clip"))
    lowest = np.arange(len(rows))
    lowest[above[linked]] = linked
    while ((lower := lowest[lowest]) != lowest).any():
        lowest = lower
    return lowest


def _turned(pairs: Array, is_reversed: Array) -> Array:
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def row_by_row(rows: Array, pairs: Array) -> Array:
    """There and back, for strokes that are sorted from the bottom left."""
    starts = np.flatnonzero(np.diff(rows, prepend=rows[:1] - 1))
    counts = np.diff(starts, append=len(rows))
    row, nth = ragged(counts)
    is_back = row % 2 == 1
    return _turned(pairs[starts[row] + np.where(is_back, counts[row] - 1 - nth, nth)], is_back)


def _block_by_block(blocks: Array, pairs: Array, here: complex) -> Array:
    pairs = pairs[blocks.argsort(kind="stable")]
    counts = np.bincount(blocks)[np.unique(blocks)]
    bottoms = np.cumsum(counts) - counts
    entries = np.hstack([pairs[bottoms], pairs[bottoms + counts - 1]])  # from below or above, and the left or right
    exits = np.where(counts[:, None] % 2, entries[:, ::-1], entries[:, [2, 3, 0, 1]])
    order, ways = tour(entries, exits, here)
    visit, nth = ragged(counts[order])
    block = order[visit]
    strokes = bottoms[block] + np.where(ways[visit] < 2, nth, counts[block] - 1 - nth)
    return _turned(pairs[strokes], (nth + ways[visit]) % 2 == 1)


def hatch(rings: Lines, spacing: float, angle_deg: float, *, here: complex, most: int) -> Array:
    """(n, 2) starts and ends, in an order with little travel from `here`. More than `most` are refused."""
    turn = np.exp(1j * np.radians(angle_deg))
    rows, spans = _spans(rings.mapped(lambda points: points / turn), spacing, most)
    pairs = (spans + 1j * (rows[:, None] + 0.5) * spacing) * turn
    if not len(pairs):
        return np.asarray(pairs)
    orders = [row_by_row(rows, pairs)]
    blocks = _blocks(rows, spans)
    if np.count_nonzero(blocks == np.arange(len(blocks))) <= max(_FEW_BLOCKS, len(blocks) / _STROKES_A_BLOCK):
        orders.append(_block_by_block(blocks, pairs, here))
    return min(orders, key=lambda order: Lines.of_pairs(order).travel_mm)
