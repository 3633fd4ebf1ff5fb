"""A brushed ring in a chuck, as a telecentric camera on the machine's head sees it.

It has a hallmark in its bore, and a stone and a maker's mark outside. The axes are those of the manual.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from partsight.core.arrays import Array

PX_PER_MM = 30.0
FRAME_PX = 720
_TEXELS_A_MM = 50
_GOLD = np.array([1.0, 0.8, 0.45], np.float32)
_STONE = (0.45, 0.02, 0.1)
_GROUND = 0.01
_FULL_EXPOSURE_MS = 4.0
_BLURS_PX = (0.6, 1.6, 4.0)
_DEFOCUS_MM = (0.0, 1.2, 4.0)  # at which it is that blurred


def _stamp(texture: Array, text: str, middle_mm: complex) -> None:
    """In an oval, 1.5 mm high."""
    ink: Array = np.zeros(texture.shape[:2], np.uint8)
    x, y = round(middle_mm.real * _TEXELS_A_MM) + ink.shape[1] // 2, len(ink) - round(middle_mm.imag * _TEXELS_A_MM)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1.4, 3)
    cv2.putText(ink, text, (x - width // 2, y + height // 3), cv2.FONT_HERSHEY_SIMPLEX, 1.4, [255], 3, cv2.LINE_AA)
    cv2.ellipse(ink, (x, y), (round(1.5 * _TEXELS_A_MM), round(0.75 * _TEXELS_A_MM)), 0, 0, 360, [255], 3, cv2.LINE_AA)
    texture *= 1 - 0.75 * ink[..., None] / np.float32(255)


@dataclass(frozen=True)
class VirtualRing:
    """Places on its walls are in mm on their maps: to the right of the place that is up at A0, and from the chuck."""

    bore_mm: float = 17.5
    outer_mm: float = 21.0
    width_mm: float = 5.0
    hallmark: complex = 9 + 3.2j  # in the bore
    stone: complex = -12 + 2.5j
    makers_mark: complex = 15 + 2.5j
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))  # of the sensor's noise

    def _brushed(self, diameter_mm: float) -> Array:
        size = round(self.width_mm * _TEXELS_A_MM), round(np.pi * diameter_mm * _TEXELS_A_MM)
        noise = np.pad(np.random.default_rng(size).standard_normal(size, np.float32), ((0, 0), (30, 30)), "wrap")
        grain = cv2.GaussianBlur(noise, (0, 0), 4, sigmaY=1.5)[:, 30:-30]
        return np.asarray((0.6 + 0.05 * grain / grain.std())[..., None] * _GOLD, np.float32)

    @cached_property
    def textures(self) -> tuple[Array, Array]:
        """The outer and the inner wall's map, as linear RGB."""
        outer, inner = map(self._brushed, (self.outer_mm, self.bore_mm))
        _stamp(inner, "750", self.hallmark)
        _stamp(outer, "PS", self.makers_mark)
        x = round(self.stone.real * _TEXELS_A_MM) + outer.shape[1] // 2
        cv2.circle(
            outer, (x, len(outer) - round(self.stone.imag * _TEXELS_A_MM)), round(1.3 * _TEXELS_A_MM), _STONE, -1
        )
        return outer, inner

    def _wall(self, starts: Array, down: Array, *, inner: bool) -> tuple[Array, Array]:
        """How far each ray goes before it meets a wall, or infinity, and the light that comes back."""
        radius = (self.bore_mm if inner else self.outer_mm) / 2
        slant = complex(down[1], down[2])
        across = (starts[1] + 1j * starts[2]) * np.complex64(slant.conjugate() / max(abs(slant), 1e-9))
        chord = np.sqrt((radius**2 - across.imag**2).clip(0))
        ways = ((chord if inner else -chord) - across.real) / np.float32(max(abs(slant), 1e-9))
        heights = starts[0] + ways * down[0]
        ways[(chord == 0) | (heights < 0) | (heights > self.width_mm)] = np.inf
        hit = (chord if inner else -chord) + 1j * across.imag
        around = np.angle(hit * np.complex64(slant / (-1j if inner else 1j))) * (-1 if inner else 1)
        texture = self.textures[inner]
        columns = (around / np.float32(2 * np.pi) + 0.5) * texture.shape[1] - 0.5
        rows = ((self.width_mm - heights) * _TEXELS_A_MM - 0.5).clip(0, len(texture) - 1)
        seen = cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return ways, seen * (0.35 + 0.65 * chord / radius * np.float32(abs(slant)))[..., None]

    def _face(self, starts: Array, down: Array) -> tuple[Array, Array]:
        ways = (self.width_mm - starts[0]) / min(down[0], np.float32(-1e-9))
        radii = np.hypot(starts[1] + ways * down[1], starts[2] + ways * down[2])
        ways[(radii < self.bore_mm / 2) | (radii > self.outer_mm / 2)] = np.inf
        return ways, np.broadcast_to(_GOLD * 0.6 * (0.3 - 0.7 * down[0]), (*ways.shape, 3))

    def _scene(self, place: Array, pivot: tuple[float, float], samples: int) -> tuple[Array, Array]:
        """Linear RGB, and how far under the focus each pixel's surface lies."""
        *focus, turn_deg, tilt_deg = place
        untilt = Rotation.from_euler("y", -tilt_deg, degrees=True)
        unturn = Rotation.from_euler("x", -turn_deg, degrees=True)
        hinge = np.array([pivot[0], 0, pivot[1]])
        middle = unturn.apply(untilt.apply(focus - hinge) + hinge).astype(np.float32)
        right, up, down = (unturn * untilt).apply(np.diag([1, 1, -1])).astype(np.float32)
        offsets = ((np.arange(samples, dtype=np.float32) + 0.5) / samples - 0.5) * np.float32(FRAME_PX / PX_PER_MM)
        starts = middle[:, None, None] + right[:, None, None] * offsets - up[:, None, None] * offsets[:, None]
        light = np.full((samples, samples, 3), _GROUND, np.float32)
        depths = np.full((samples, samples), np.inf, np.float32)
        # Only the columns that can show the ring are traced.
        reach = abs(right[0]) * self.width_mm / 2 + abs(down[0]) * self.outer_mm / 2 + 0.1
        near = np.flatnonzero(np.abs(offsets - (np.array([self.width_mm / 2, 0, 0]) - middle) @ right) < reach)
        if not len(near):
            return light, depths
        shown = np.s_[:, near[0] : near[-1] + 1]
        starts = starts[:, *shown]
        walls = [self._wall(starts, down, inner=inner) for inner in (False, True)]
        for ways, seen in (*walls, self._face(starts, down)):
            np.copyto(light[shown], seen, where=(ways < depths[shown])[..., None])
            np.minimum(depths[shown], ways, out=depths[shown])
        return light, depths

    def frame(self, place: Array, pivot: tuple[float, float], exposure_ms: float) -> Array:
        """RGB uint8 with the axes at X, Y, Z, A and B. +X is to the right. `pivot` is the tilt axis's x and z."""
        is_profile = abs(place[4]) > 80  # whose edges are measured, and so need more than a ray to a pixel
        light, depths = self._scene(place, pivot, FRAME_PX * (3 if is_profile else 1))
        light = cv2.resize(light, (FRAME_PX, FRAME_PX), interpolation=cv2.INTER_AREA)
        depths = cv2.erode(cv2.resize(np.abs(depths).clip(max=99), light.shape[:2]), np.ones((7, 7), np.uint8))
        gain = np.float32(exposure_ms / _FULL_EXPOSURE_MS)
        toned = cv2.convertScaleAbs(cv2.sqrt(light * gain), alpha=255)
        picture = cv2.GaussianBlur(toned, (0, 0), _BLURS_PX[0])
        for blur_px, start_mm, end_mm in zip(_BLURS_PX[1:], _DEFOCUS_MM, _DEFOCUS_MM[1:], strict=False):
            share = ((depths - start_mm) / np.float32(end_mm - start_mm)).clip(0, 1)
            picture = cv2.blendLinear(cv2.GaussianBlur(toned, (0, 0), blur_px), picture, share, 1 - share)
        return cv2.add(picture, self.rng.integers(0, 3, picture.shape, np.uint8))
