"""A video or a folder of photos, which gives its next frame at each grab."""

from __future__ import annotations

from pathlib import Path

import cv2

from partsight.core.arrays import Array
from partsight.core.errors import DeviceError, naming
from partsight.core.reasons import Reason
from partsight.devices.cameras._camera import Camera
from partsight.devices.cameras._usb import as_rgb
from partsight.formats.names import by_number
from partsight.formats.photo import photos_in, read_photo


class Video(Camera):
    is_live = False

    def __init__(self, path: Path) -> None:
        # Only a file is opened: OpenCV would take other text for an address or a pipeline.
        self._capture = cv2.VideoCapture(str(path.absolute())) if path.is_file() else cv2.VideoCapture()
        if not self._capture.isOpened():
            raise DeviceError(Reason("camera-not-found", source=path))

    def grab(self) -> Array:
        is_read, frame = self._capture.read()
        if not is_read:
            raise DeviceError(Reason("recording-ended"))
        return as_rgb(frame)

    def close(self) -> None:
        self._capture.release()


class PhotoFolder(Camera):
    is_live = False

    def __init__(self, folder: Path) -> None:
        self._paths = sorted(photos_in(folder), key=by_number, reverse=True)
        if not self._paths:
            raise DeviceError(Reason("camera-not-found", source=folder))

    def grab(self) -> Array:
        if not self._paths:
            raise DeviceError(Reason("recording-ended"))
        path = self._paths.pop()
        with naming(path):
            return read_photo(path)

    def close(self) -> None:
        self._paths.clear()
