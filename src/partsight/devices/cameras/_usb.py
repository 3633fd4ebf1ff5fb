"""A USB camera, through OpenCV."""

from __future__ import annotations

import sys
from math import log2

import cv2

from partsight.core.arrays import Array
from partsight.core.errors import DeviceError
from partsight.core.reasons import Reason
from partsight.devices.cameras._camera import Camera

_QUEUED_FRAMES = 5  # drivers hold up to four old ones, and another was being exposed
_LARGEST_PX = 20_000  # asking for too much gives the largest frame that it has
_V4L2_UNIT_MS = 0.1
_V4L2_MANUAL = 1


def as_rgb(frame: Array) -> Array:
    """From OpenCV's order. A monochrome camera's three equal planes become one."""
    if frame.ndim == 2:
        return frame
    sample = frame[::8, ::8]
    return frame[..., 0].copy() if (sample == sample[..., :1]).all() else cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)


class UsbCamera(Camera):
    def __init__(self, device: int | str) -> None:
        backend = {"linux": cv2.CAP_V4L2, "win32": cv2.CAP_DSHOW}.get(sys.platform, cv2.CAP_ANY)
        self._capture = cv2.VideoCapture(device, backend)
        if not self._capture.isOpened():
            raise DeviceError(Reason("camera-not-found", source=device))
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, _LARGEST_PX)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, _LARGEST_PX)
        self._capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # it would change the scale

    def grab(self) -> Array:
        is_alive = all(self._capture.grab() for _ in range(_QUEUED_FRAMES))
        is_read, frame = self._capture.read() if is_alive else (False, None)
        if not is_read or frame is None:
            raise DeviceError(Reason("camera-lost"))
        return as_rgb(frame)

    def set_exposure(self, exposure_ms: float) -> float | None:
        capture = self._capture
        if capture.getBackendName() == "V4L2":
            capture.set(cv2.CAP_PROP_AUTO_EXPOSURE, _V4L2_MANUAL)
            is_set = capture.set(cv2.CAP_PROP_EXPOSURE, max(1, round(exposure_ms / _V4L2_UNIT_MS)))
            return capture.get(cv2.CAP_PROP_EXPOSURE) * _V4L2_UNIT_MS if is_set else None
        # DirectShow counts in powers of two of a second, and goes manual when it is given one.
        is_set = capture.set(cv2.CAP_PROP_EXPOSURE, round(log2(exposure_ms / 1000)))
        return float(1000 * 2 ** capture.get(cv2.CAP_PROP_EXPOSURE)) if is_set else None

    def close(self) -> None:
        self._capture.release()
