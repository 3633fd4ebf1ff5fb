"""The order of strokes, so that the travel between them is short."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from partsight.core.arrays import Array

_AT_ONCE = 250  # items; more are halved first, so that the time grows with their number and not its square
_LOOP_ENTRIES = 12


def _nearest_first(entries: Array, exits: Array, here: complex) -> tuple[Array, Array]:
    entries = entries.copy()
    items, ways = np.zeros((2, len(entries)), int)
    for step in range(len(entries)):
        item, way = divmod(int(np.abs(entries - here).argmin()), entries.shape[1])
        items[step] = item
        ways[step] = way
        here = exits[item, way]
        entries[item] = np.inf
    return items, ways


def tour(entries: Array, exits: Array, here: complex) -> tuple[Array, Array]:
    """For (items, ways) complex points at which each item can begin and end: the items in order, and their ways."""
    if len(entries) <= _AT_ONCE:
        return _nearest_first(entries, exits, here)
    middles = entries.mean(axis=1)
    along = max(middles.real, middles.imag, key=np.ptp)
    halves = np.array_split(along.argsort(kind="stable"), 2)
    items = []
    ways = []
    for half in sorted(halves, key=lambda half: abs(middles[half].mean() - here)):
        order, chosen = tour(entries[half], exits[half], here)
        items.append(half[order])
        ways.append(chosen)
        here = exits[items[-1][-1], chosen[-1]]
    return np.concatenate(items), np.concatenate(ways)


def in_short_order(lines: Sequence[Array], here: complex) -> list[Array]:
    """A line may be reversed, and a loop begun at another of its corners."""
    ways = np.arange(_LOOP_ENTRIES)
    lasts = np.array([len(line) - 1 for line in lines])[:, None]
    is_loop = np.array([line[0] == line[-1] for line in lines])
    corners = np.where(is_loop[:, None], ways * lasts // _LOOP_ENTRIES, ways % 2 * lasts)
    entries = np.array([line[chosen] for line, chosen in zip(lines, corners, strict=True)])
    exits = np.where(is_loop[:, None], entries, np.roll(entries, 1, axis=1))
    ordered = []
    for item, way in zip(*tour(entries, exits, here), strict=True):
        line = lines[item]
        if corner := corners[item, way]:
            line = np.append(line[corner:], line[1 : corner + 1]) if is_loop[item] else line[::-1]
        ordered.append(line)
    return ordered
