"""A machine and its camera at work: moving, exposing and keeping each frame as soon as it is taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from partsight.commands._wall import MOST_MEGAPIXELS
from partsight.core.arrays import Array, Window
from partsight.core.errors import DeviceError, InputError
from partsight.core.machine import Machine
from partsight.core.progress import Progress
from partsight.core.reasons import Reason
from partsight.devices.cameras import Camera, Exposure, expose, open_camera
from partsight.devices.grbl import Controller
from partsight.formats.files import output_folder, write_new
from partsight.formats.gcode import Stops, scan_lines
from partsight.formats.photo import encode_png

VIRTUAL = "virtual"


@dataclass(frozen=True)
class Session:
    machine: Machine
    controller: Controller
    camera: Camera
    settle_seconds: float
    exposure_ms: float | None  # None to find it

    def _exposed(self, window: Window) -> Exposure:
        if not self.exposure_ms:
            return expose(self.camera, window)
        exposure_ms = self.camera.set_exposure(self.exposure_ms)
        return Exposure(self.camera.grab(), exposure_ms)

    def photograph(self, stop: Stops) -> Array:
        leg, parking = scan_lines(stop, self.machine)
        self.controller.move(leg, self.settle_seconds)
        frame = self._exposed(np.s_[:, :]).frame
        self.controller.move(parking, 0)
        return frame

    def frames(
        self, stops: Stops, paths: Sequence[Path], window: Window, progress: Progress
    ) -> tuple[list[Array], float | None]:
        """One at each stop but the first, which only takes up the backlash; and the exposure that suits the window."""
        run_up, *legs, parking = scan_lines(stops, self.machine)
        frames: list[Array] = []
        try:
            self.controller.move([*run_up, *legs[0]], self.settle_seconds)
            exposure = self._exposed(window)
            frame = exposure.frame
            if frame.shape[0] * frame.shape[1] * len(paths) > MOST_MEGAPIXELS * 1e6:
                raise InputError(Reason("frames-too-large", megapixels=MOST_MEGAPIXELS))
            output_folder(paths[0].parent)
            for leg, path in zip(legs, paths, strict=True):
                progress(Reason("doing-taking-frames"), len(frames) / len(paths), path.name)
                if frames:
                    self.controller.move(leg, self.settle_seconds)
                    frame = self.camera.grab()
                    _check_is_new(frame, frames[-1])
                write_new(path, encode_png(frame))
                frames.append(frame)
            self.controller.move(parking, 0)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_with_kept(Reason("machine-is-stopped"), frames, paths)) from None
        except DeviceError as error:
            raise DeviceError(_with_kept(error.reason, frames, paths)) from None
        return frames, exposure.exposure_ms


def _with_kept(cause: Reason, frames: Sequence[Array], paths: Sequence[Path]) -> Reason:
    return Reason("frames-are-kept", cause=cause, count=len(frames), folder=paths[0].parent) if frames else cause


def _check_is_new(frame: Array, last: Array) -> None:
    if frame.shape != last.shape:
        raise DeviceError(Reason("camera-lost"))
    if np.array_equal(frame, last):  # a sensor's noise never repeats
        raise DeviceError(Reason("camera-frozen"))


@contextmanager
def connected(port: str, baud: int, camera: str | None, machine: Machine) -> Iterator[tuple[Controller, Camera]]:
    with ExitStack() as stack:
        if port.lower() == VIRTUAL:
            from partsight.devices.virtual import VirtualMachine

            virtual = stack.enter_context(VirtualMachine(machine))
            yield stack.enter_context(Controller(virtual.port, baud)), virtual.camera
            return
        if camera is None:
            raise InputError(Reason("port-needs-camera"))
        opened = stack.enter_context(open_camera(camera))
        yield stack.enter_context(Controller(port, baud)), opened
