"""A GigE Vision or USB3 Vision camera, through harvesters and the GenTL producer that its maker installs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from genicam import genapi, gentl
from harvesters.core import Harvester

from partsight.core.arrays import Array
from partsight.core.errors import DeviceError
from partsight.core.reasons import Reason
from partsight.devices.cameras._camera import Camera

_FAULTS = (gentl.GenericException, genapi.GenericException)
_WAIT_SECONDS = 5
_PIXEL_FORMAT = re.compile(r"(Mono|RGB|BGR|Bayer(?:RG|GR|GB|BG))(8|10|12|14|16)(?:p|Packed)?")
_TO_RGB = {
    "BGR": cv2.COLOR_BGR2RGB,
    "BayerRG": cv2.COLOR_BayerRGGB2RGB,
    "BayerGR": cv2.COLOR_BayerGRBG2RGB,
    "BayerGB": cv2.COLOR_BayerGBRG2RGB,
    "BayerBG": cv2.COLOR_BayerBGGR2RGB,
}


def _producers() -> list[Path]:
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    return [path for folder in folders for path in sorted(Path(folder).glob("*.cti"))]


def _picture(component: Any) -> Array:
    """A copy, as the buffer goes back to the camera. harvesters has unpacked the bits already."""
    if not (pixels := _PIXEL_FORMAT.fullmatch(component.data_format)):
        raise DeviceError(Reason("pixel-format-unknown", name=component.data_format))
    layout, bits = pixels.groups()
    channels = 3 if layout in ("RGB", "BGR") else 1
    rows = np.asarray(component.data).reshape(component.height, -1)[:, : component.width * channels]
    picture = rows.reshape(component.height, component.width, channels).squeeze().copy()
    if bits != "8":
        picture = picture.astype(np.uint16) << 16 - int(bits)
    return cv2.cvtColor(picture, _TO_RGB[layout]) if layout in _TO_RGB else picture


@contextmanager
def _watched() -> Iterator[None]:
    try:
        yield
    except _FAULTS:
        raise DeviceError(Reason("camera-lost")) from None


class GenicamCamera(Camera):
    def __init__(self, serial: str | None) -> None:
        if not (producers := _producers()):
            raise DeviceError(Reason("gentl-producer-missing"))
        self._harvester = Harvester()
        try:
            self._acquirer = self._opened(producers, serial)
        except BaseException:
            self._harvester.reset()
            raise
        self._nodes = self._acquirer.remote_device.node_map
        for name in ("TriggerMode", "ExposureAuto", "GainAuto"):
            with suppress(AttributeError, *_FAULTS):  # not every camera has each
                getattr(self._nodes, name).value = "Off"

    def _opened(self, producers: list[Path], serial: str | None) -> Any:
        with _watched():
            for path in producers:
                self._harvester.add_file(str(path))
            self._harvester.update()
            serials = [device.serial_number for device in self._harvester.device_info_list]
            if not serial and len(set(serials)) > 1:
                raise DeviceError(Reason("camera-to-choose", serials=sorted(set(serials))))
            if not serials or (serial and serial not in serials):
                raise DeviceError(Reason("camera-not-found", source=serial or "GenICam"))
            return self._harvester.create(serials.index(serial) if serial else 0)

    def grab(self) -> Array:
        """The stream runs for this one frame, so that none is left over from before."""
        with _watched():
            self._acquirer.start()
            try:
                with self._acquirer.fetch(timeout=_WAIT_SECONDS) as buffer:
                    return _picture(buffer.payload.components[0])
            finally:
                self._acquirer.stop()

    def set_exposure(self, exposure_ms: float) -> float | None:
        for name in ("ExposureTime", "ExposureTimeAbs"):  # in µs; the second is that of older GigE cameras
            with suppress(AttributeError, *_FAULTS):
                node = getattr(self._nodes, name)
                node.value = float(np.clip(exposure_ms * 1000, node.min, node.max))
                return float(node.value) / 1000
        return None

    def close(self) -> None:
        with suppress(*_FAULTS):
            self._acquirer.destroy()
        self._harvester.reset()
