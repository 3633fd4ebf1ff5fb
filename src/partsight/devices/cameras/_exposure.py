"""The exposure at which metal is bright, and only its glints are white."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from partsight.core.arrays import Array, Window
from partsight.core.errors import DeviceError
from partsight.core.reasons import Reason
from partsight.devices.cameras._camera import Camera

_GLINTS = 0.02  # the share of the window that may be brighter than the level
_LEVELS = (0.65, 0.9)  # of white
_USABLE = (0.12, 0.99)
_FIRST_MS = 10.0
_LONGEST_MS = 1000.0
_TRIES = 12


@dataclass(frozen=True)
class Exposure:
    frame: Array  # taken with it
    exposure_ms: float | None  # None if the camera keeps its own


def _level(frame: Array, window: Window) -> float:
    """In the brightest colour, as gold clips in red first."""
    part = frame[window]
    step = max(1, round((part.shape[0] * part.shape[1] / 100_000) ** 0.5))
    white = np.iinfo(frame.dtype).max if frame.dtype.kind == "u" else 1
    return float(np.quantile(np.atleast_3d(part[::step, ::step]).max(axis=2), 1 - _GLINTS) / white)


def expose(camera: Camera, window: Window = np.s_[:, :]) -> Exposure:
    """Search between too dark and too bright, which needs no knowledge of the camera's tone curve."""
    too_dark_ms = 0.0
    too_bright_ms = np.inf
    exposure_ms = camera.set_exposure(_FIRST_MS)
    frame = camera.grab()
    for _ in range(_TRIES):
        level = _level(frame, window)
        if exposure_ms is None or _LEVELS[0] <= level <= _LEVELS[1]:
            break
        if level < _LEVELS[0]:
            too_dark_ms = exposure_ms
        else:
            too_bright_ms = exposure_ms
        wanted_ms = exposure_ms * (0.25 if level > _USABLE[1] else min(8, (0.8 / max(level, 1e-3)) ** 1.5))
        if too_dark_ms and too_bright_ms < np.inf:
            wanted_ms = (too_dark_ms * too_bright_ms) ** 0.5
        exposure_ms = camera.set_exposure(min(wanted_ms, _LONGEST_MS))
        is_repeated = exposure_ms in (too_dark_ms, too_bright_ms)  # it has no exposure between them, or none beyond
        if is_repeated and too_dark_ms:
            exposure_ms = camera.set_exposure(too_dark_ms)
        frame = camera.grab()
        if is_repeated:
            break
    level = _level(frame, window)
    if level < _USABLE[0]:
        raise DeviceError(Reason("frame-unlit", cause=Reason("too-dark")))
    if level > _USABLE[1] and exposure_ms:
        raise DeviceError(Reason("too-bright"))
    return Exposure(frame, exposure_ms)
