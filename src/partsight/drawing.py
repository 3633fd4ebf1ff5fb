"""Flat geometry: circles, closed chains of lines and arcs, and the parts that they bound.

The y axis points up. A part's outer contour runs counter-clockwise and its holes run clockwise.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from partsight._arrays import Array

_WIDEST_STEP = np.radians(6)


def _steps(radius: float, sweep: float, sagitta: float) -> int:
    return int(np.ceil(abs(sweep) / min(_WIDEST_STEP, np.sqrt(8 * sagitta / radius))))


@dataclass(frozen=True)
class Circle:
    x: float
    y: float
    radius: float

    @property
    def area(self) -> float:
        return float(np.pi * self.radius**2)

    @property
    def perimeter(self) -> float:
        return float(2 * np.pi * self.radius)

    def scaled(self, factor: float) -> Circle:
        return Circle(self.x * factor, self.y * factor, self.radius * factor)

    def flattened(self, sagitta: float) -> Array:
        """Points (n, 2), counter-clockwise, whose chords stay within `sagitta` of the circle."""
        angles = np.linspace(0, 2 * np.pi, _steps(self.radius, 2 * np.pi, sagitta), endpoint=False)
        return np.column_stack([self.x + self.radius * np.cos(angles), self.y + self.radius * np.sin(angles)])


@dataclass(frozen=True, eq=False)
class Contour:
    """A closed chain. Segment i runs from vertex i to the next.

    A bulge is 0 for a line, and for an arc the tangent of a quarter of its sweep, positive counter-clockwise.

    >>> half_disc = Contour(np.array([[1.0, 0.0], [-1.0, 0.0]]), np.array([1.0, 0.0]))
    >>> round(half_disc.area, 4), round(half_disc.perimeter, 4)
    (1.5708, 5.1416)
    """

    vertices: Array
    bulges: Array

    @property
    def chords(self) -> Array:
        return np.asarray(np.roll(self.vertices, -1, axis=0) - self.vertices)

    @property
    def sweeps(self) -> Array:
        return np.asarray(4 * np.arctan(self.bulges))

    @property
    def lengths(self) -> Array:
        return np.asarray(np.hypot(*self.chords.T) / np.sinc(self.sweeps / (2 * np.pi)))

    @property
    def radii(self) -> Array:
        """Infinite for lines."""
        return np.asarray(
            np.divide(self.lengths, np.abs(self.sweeps), out=np.full(len(self.bulges), np.inf), where=self.bulges != 0)
        )

    @property
    def area(self) -> float:
        x, y = (self.vertices - self.vertices[0]).T
        arcs = self.bulges != 0
        caps = self.radii[arcs] ** 2 * (self.sweeps - np.sin(self.sweeps))[arcs]
        return abs(float(x @ np.roll(y, -1) - y @ np.roll(x, -1) + caps.sum())) / 2

    @property
    def perimeter(self) -> float:
        return float(self.lengths.sum())

    def scaled(self, factor: float) -> Contour:
        return Contour(self.vertices * factor, self.bulges)

    def flattened(self, sagitta: float) -> Array:
        """Points (n, 2) whose chords stay within `sagitta` of the contour. The first is not repeated."""
        pieces = []
        for start, chord, sweep, radius in zip(
            self.vertices @ [1, 1j], self.chords @ [1, 1j], self.sweeps, self.radii, strict=True
        ):
            count = _steps(radius, sweep, sagitta) if sweep else 1
            turned = np.arange(count) / count * sweep
            pieces.append(start + chord * (np.expm1(1j * turned) / np.expm1(1j * sweep) if sweep else turned))
        points = np.concatenate(pieces)
        return np.column_stack([points.real, points.imag])


Loop = Circle | Contour


@dataclass(frozen=True)
class Part:
    outer: Loop
    holes: tuple[Loop, ...] = ()
    cut_off: bool = False  # the photo's frame cuts it, so this is not the whole part

    @property
    def loops(self) -> tuple[Loop, ...]:
        return (self.outer, *self.holes)

    @property
    def area(self) -> float:
        return self.outer.area - sum(hole.area for hole in self.holes)

    def scaled(self, factor: float) -> Part:
        return Part(self.outer.scaled(factor), tuple(hole.scaled(factor) for hole in self.holes), self.cut_off)


@dataclass(frozen=True)
class Drawing:
    """Parts on a sheet whose bottom-left corner is the origin."""

    parts: tuple[Part, ...]
    width: float
    height: float
    unit: Literal["mm", "px"]


@dataclass(frozen=True, eq=False)
class Mesh:
    """One closed body. Triangles run counter-clockwise as seen from outside."""

    name: str
    vertices_mm: Array  # (n, 3) float64
    triangles: Array  # (m, 3) indices

    @property
    def normals(self) -> Array:
        """A unit vector for each triangle."""
        first, second, third = self.vertices_mm[self.triangles.T]
        normals = np.cross(second - first, third - first)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        return np.asarray(np.divide(normals, lengths, out=np.tile([0.0, 0, 1], (len(normals), 1)), where=lengths > 0))
