"""A camera that cannot hang its caller, and that is opened anew after it is lost or freezes."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import DeviceError, PartsightError
from partsight.core.reasons import Reason
from partsight.devices.cameras import Camera

_log = logging.getLogger(__name__)


class Eye:
    def __init__(self, opener: Callable[[], Camera]) -> None:
        self._opener = opener
        self._camera: Camera | None = opener()
        self.is_live = self._camera.is_live
        self._lock = threading.Lock()
        self._exposure_ms: float | None = None
        self._last: Array | None = None
        self.looked_at = time.monotonic()
        self.fault: Reason | None = None

    def full_scale(self, frame: Array) -> float:
        """A file of 16 bits may use only 12 of them."""
        return {"uint8": 255, "uint16": 65535 if self.is_live else 4095}.get(frame.dtype.name, 1)

    def set_exposure(self, exposure_ms: float | None) -> None:
        with self._lock:
            if exposure_ms and self.is_live and self._camera and not self._camera.set_exposure(exposure_ms):
                raise DeviceError(Reason("exposure-not-set"))
            self._exposure_ms = exposure_ms

    def _take(self, camera: Camera | None, taken: Future[tuple[Camera, Array]]) -> None:
        try:
            if camera is None:
                camera = self._opener()
                if self._exposure_ms:
                    camera.set_exposure(self._exposure_ms)
            frame = camera.grab()
            if taken.set_running_or_notify_cancel():
                taken.set_result((camera, frame))
                return
        except Exception as error:
            if taken.set_running_or_notify_cancel():
                _log.debug("The camera failed", exc_info=error)
                taken.set_exception(error)
        if camera and self.is_live:
            with suppress(Exception):
                camera.close()

    def _frame(self, seconds: float) -> Array:
        """A driver that does not return is left to its thread, which closes the camera if it ever does."""
        taken = Future[tuple[Camera, Array]]()
        camera = self._camera
        self._camera = None if self.is_live else camera
        threading.Thread(target=self._take, args=(camera, taken), daemon=True).start()
        with suppress(TimeoutError):
            taken.exception(seconds)
        if taken.cancel():
            raise DeviceError(Reason("camera-lost"))
        if error := taken.exception():
            is_explained = isinstance(error, PartsightError) and error.reason.code != "camera-not-found"
            raise error if is_explained else DeviceError(Reason("camera-lost"))
        self._camera, frame = taken.result()
        return frame

    def _check_is_new(self, frame: Array) -> None:
        """A sensor's noise never repeats, unless the frame is all black or all white."""
        last, self._last = self._last, frame
        if last is None or not np.array_equal(frame[::16], last[::16]) or not np.array_equal(frame, last):
            return
        if frame.min() < frame.max():
            if self.is_live:
                self.close()
            raise DeviceError(Reason("camera-frozen"))

    def grab(self, seconds: float, *, may_repeat: bool = False) -> Array:
        deadline = time.monotonic() + seconds
        if not self._lock.acquire(timeout=seconds):
            raise DeviceError(Reason("camera-lost"))
        try:
            frame = self._frame(deadline - time.monotonic())
            if not may_repeat:
                self._check_is_new(frame)
        except DeviceError as error:
            self.fault = error.reason
            raise
        finally:
            self.looked_at = time.monotonic()
            self._lock.release()
        self.fault = None
        return frame

    def close(self) -> None:
        camera, self._camera = self._camera, None
        if camera:
            closing = threading.Thread(target=camera.close, daemon=True)
            closing.start()
            closing.join(1)
