"""A wall's shape from one face of the part to the other."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from partsight.core.arrays import Array


@dataclass(frozen=True)
class Section:
    """Straight, or a circular arc whose middle is the traced outline. `v` is in mm along the metal, from the chuck.

    >>> half_round = Section(height_mm=4, crown_mm=2)
    >>> round(half_round.width_mm, 4), float(half_round.drops(np.zeros(1))[0].round(9))
    (6.2832, 2.0)
    """

    height_mm: float
    crown_mm: float = 0  # how far the middle stands above the edges

    @property
    def curvature(self) -> float:
        return 2 * self.crown_mm / ((self.height_mm / 2) ** 2 + self.crown_mm**2)

    @property
    def width_mm(self) -> float:
        """Along the metal, and so the height of the wall's map."""
        if not self.crown_mm:
            return self.height_mm
        return float(4 * np.arctan(2 * self.crown_mm / self.height_mm) / self.curvature)

    def slants(self, v: Array) -> Array:
        """Of the normal, in radians towards the traced face."""
        return np.asarray((v - self.width_mm / 2) * self.curvature)

    def heights(self, v: Array) -> Array:
        """Along the rotary axis."""
        return np.sin(self.slants(v)) / self.curvature + self.height_mm / 2 if self.crown_mm else v

    def drops(self, v: Array) -> Array:
        """Into the metal, from the outline."""
        return 2 * np.sin(self.slants(v) / 2) ** 2 / self.curvature if self.crown_mm else np.zeros_like(v)

    def stations(self, sagitta_mm: float) -> Array:
        """`v` from edge to edge, so close that chords keep within the sagitta."""
        count = int(self.width_mm * (self.curvature / (8 * sagitta_mm)) ** 0.5) + 1
        return np.linspace(0, self.width_mm, count + (count % 2 if self.crown_mm else 0) + 1)
