"""Cameras by the name that a user types, and their exposure."""

from __future__ import annotations

from pathlib import Path

from partsight.core.extras import require
from partsight.devices.cameras._camera import Camera
from partsight.devices.cameras._exposure import Exposure, expose
from partsight.devices.cameras._recorded import PhotoFolder, Video
from partsight.devices.cameras._usb import UsbCamera

__all__ = ["Camera", "Exposure", "expose", "open_camera"]


def open_camera(source: str) -> Camera:
    """A USB camera's number or device, `genicam` or `genicam:SERIAL`, or a video or a folder of photos to replay."""
    kind, _, serial = source.partition(":")
    if kind.lower() == "genicam":
        require("genicam")
        from partsight.devices.cameras._genicam import GenicamCamera

        return GenicamCamera(serial or None)
    if source.isdecimal():
        return UsbCamera(int(source))
    path = Path(source)
    if path.is_char_device():
        return UsbCamera(source)
    return PhotoFolder(path) if path.is_dir() else Video(path)
