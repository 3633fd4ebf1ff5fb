"""Many lines on a map in one array, as a relief has millions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from partsight.core.arrays import Array, ragged
from partsight.core.errors import InputError
from partsight.core.reasons import Reason

MOST_MOVES = 5_000_000  # of a program, with its travel


def check_moves(count: int) -> None:
    if count > MOST_MOVES:
        raise InputError(Reason("too-many-moves", most=MOST_MOVES))


@dataclass(frozen=True, eq=False)
class Lines:
    points: Array  # complex mm, one line after another
    is_start: Array

    @classmethod
    def of(cls, lines: Sequence[Array]) -> Lines:
        _, nth = ragged(np.array([len(line) for line in lines], int))
        return cls(np.concatenate([np.zeros(0, complex), *lines]), nth == 0)

    @classmethod
    def of_pairs(cls, pairs: Array) -> Lines:
        """From (n, 2) starts and ends."""
        return cls(pairs.ravel(), np.tile([True, False], len(pairs)))

    @classmethod
    def joined(cls, parts: Sequence[Lines]) -> Lines:
        return cls(np.concatenate([part.points for part in parts]), np.concatenate([part.is_start for part in parts]))

    def __len__(self) -> int:
        return int(np.count_nonzero(self.is_start))

    def each(self) -> list[Array]:
        borders = [*np.flatnonzero(self.is_start).tolist(), len(self.points)]
        return [self.points[start:end] for start, end in pairwise(borders)]

    def mapped(self, move: Callable[[Array], Array]) -> Lines:
        return Lines(move(self.points), self.is_start)

    def where(self, is_kept: Array) -> Lines:
        return Lines(self.points[is_kept], self.is_start[is_kept])

    @property
    def steps(self) -> Array:
        """To each point, from the one before."""
        return np.diff(self.points, prepend=self.points[:1])

    @property
    def travel_mm(self) -> float:
        return float(np.abs(self.steps[self.is_start]).sum())

    def sides(self) -> tuple[Array, Array]:
        """The starts and the ends of all straight pieces."""
        ends = np.flatnonzero(~self.is_start)
        return self.points[ends - 1], self.points[ends]

    def cut_at(self, knots: Array) -> Lines:
        """With a point added wherever x crosses a sorted knot."""
        points = self.points
        first = np.searchsorted(knots, points.real)
        last = np.where(np.roll(self.is_start, -1), first, np.roll(first, -1))
        if (first == last).all():
            return self
        counts = np.abs(last - first) + 1
        check_moves(counts.sum())
        side, nth = ragged(counts)
        added = np.flatnonzero(nth)
        cut = points[side]
        side = side[added]
        knot = np.where(last[side] > first[side], first[side] + nth[added] - 1, first[side] - nth[added])
        steps = points[side + 1] - points[side]
        cut[added] += steps * ((knots[knot] - points.real[side]) / steps.real)
        return Lines(cut, np.repeat(self.is_start, counts) & (nth == 0))

    def cut_across(self, knots: Array) -> Lines:
        """The same for y."""
        return self.mapped(lambda points: points * -1j).cut_at(knots).mapped(lambda points: points * 1j)

    def thinned(self, shortest_mm: float) -> Lines:
        """Without shorter moves, and without lines that are left with one point."""
        lines = self
        while (is_short := (np.abs(lines.steps) < shortest_mm) & ~lines.is_start).any():
            numbers = np.arange(len(is_short))
            in_a_row = numbers - np.maximum.accumulate(np.where(is_short, 0, numbers))
            lines = lines.where(in_a_row % 2 == 0)
        is_alone = lines.is_start & np.roll(lines.is_start, -1)
        return lines.where(~is_alone) if is_alone.any() else lines


@dataclass(frozen=True)
class Pass:
    """Lines that are burned with one setting."""

    lines: Lines
    depth_mm: float = 0  # of the focus under the surface
    power: float | None = None  # by default the project's
    feed: float | None = None
