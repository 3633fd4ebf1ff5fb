"""Where the machine is to go, before any controller's words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partsight.core.arrays import Array

DECIMALS = 4
_BY_POINT = ("joints", "is_start", "lengths_mm", "on_corner", "powers", "feeds")


@dataclass(frozen=True, eq=False)
class Stops:
    """Places for the axes."""

    joints: Array  # (n, 5) in the order of `AXES`, from partsight's datums, with the rotary axis in degrees
    safe_z: float  # above anything that the part sweeps as it turns
    per_degree: float | None  # what the rotary axis reads; None if the part lies flat and needs none


@dataclass(frozen=True, eq=False)
class Toolpath(Stops):
    """The points of all strokes in turn. A stroke is burned without a stop. Each array tells of the move to a point."""

    is_start: Array  # of a stroke, so that the move is travel
    lengths_mm: Array  # on the metal; 0 for travel
    on_corner: Array  # it goes round a tight corner of a wall
    powers: Array  # 0 for a laser that stays off
    feeds: Array  # mm a minute on the metal

    @classmethod
    def joined(cls, toolpaths: Sequence[Toolpath]) -> Toolpath:
        arrays = {name: np.concatenate([getattr(toolpath, name) for toolpath in toolpaths]) for name in _BY_POINT}
        return replace(toolpaths[0], **arrays)  # type: ignore[arg-type]

    def without(self, is_dark: Array) -> Toolpath:
        """With these moves made travel."""
        is_start = self.is_start | is_dark
        cut = replace(self, is_start=is_start, lengths_mm=self.lengths_mm * ~is_start)
        is_kept = ~(is_start & np.roll(is_start, -1))
        return replace(cut, **{name: getattr(cut, name)[is_kept] for name in _BY_POINT})

    @property
    def minutes(self) -> Array:
        return np.asarray(self.lengths_mm / self.feeds)

    def steps(self, moves: Array) -> Array:
        """(moves, 5): how far each axis goes, in what it reads."""
        return np.asarray((self.joints[moves] - self.joints[moves - 1]) * (1, 1, 1, self.per_degree or 0, 1))
