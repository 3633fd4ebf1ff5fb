"""Exposure, recordings, and the drivers against stand-ins for OpenCV's capture and for harvesters."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from partsight import DeviceError
from partsight.devices.cameras import Camera, expose, open_camera


class Sensor(Camera):
    """Metal with a glint, which is white after `full_ms`."""

    def __init__(self, full_ms, gamma=1.0, steps=None):
        self.full_ms, self.gamma, self.steps, self.exposure_ms = full_ms, gamma, steps, 1

    def grab(self):
        light = np.full((50, 50), self.exposure_ms / self.full_ms)
        light[:4, :4] *= 50
        return (light.clip(0, 1) ** (1 / self.gamma) * 255).astype(np.uint8)

    def set_exposure(self, exposure_ms):
        exposure_ms = np.clip(exposure_ms, 0.02, 500)
        self.exposure_ms = float(
            self.steps ** round(np.log(exposure_ms) / np.log(self.steps)) if self.steps else exposure_ms
        )
        return self.exposure_ms

    def close(self):
        pass


@pytest.mark.parametrize("steps", [None, 2])
@pytest.mark.parametrize("gamma", [1, 2.2])
@pytest.mark.parametrize("full_ms", [0.07, 1, 8.6, 40, 500])
def test_exposure_is_found_under_any_tone_curve(full_ms, gamma, steps):
    found = expose(Sensor(full_ms, gamma, steps))
    assert (0.44 if steps else 0.65) <= found.frame[-1, -1] / 255 <= (0.97 if steps else 0.9)
    assert (found.exposure_ms / full_ms) ** (1 / gamma) == pytest.approx(found.frame[-1, -1] / 255, abs=0.005)


@pytest.mark.parametrize(("full_ms", "code"), [(1e6, "too-dark"), (0.001, "too-bright")])
def test_light_that_no_exposure_suits_is_refused(full_ms, code):
    with pytest.raises(DeviceError) as refusal:
        expose(Sensor(full_ms))
    assert refusal.value.reason.code == code


@pytest.mark.parametrize("source", ["a.avi", "."])
def test_recording_gives_its_frames_in_order_and_then_ends(tmp_path, source):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter.fourcc(*"FFV1"), 1, (32, 32), isColor=False)
    for tone in (9, 10, 100):
        video.write(frame := np.full((32, 32), tone, np.uint8))
        cv2.imwrite(str(tmp_path / f"f{tone}.png"), frame)
    video.release()
    with open_camera(str(tmp_path / source)) as camera:
        assert [camera.grab()[0, 0] for _ in range(3)] == [9, 10, 100]
        with pytest.raises(DeviceError, match="no more frames"):
            camera.grab()


def test_text_that_is_no_file_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DeviceError, match="cannot be opened"):
        open_camera("videotestsrc ! appsink")


class Capture:
    """A driver that has four old frames queued."""

    def __init__(self, backend):
        self.backend, self.values, self.queue = backend, {}, [0] * 4
        self.isOpened = lambda: True
        self.getBackendName = lambda: backend
        self.get = self.values.get
        self.release = self.queue.clear

    def set(self, key, value):
        self.values[key] = value
        return True

    def grab(self):
        self.tone = self.queue.pop() if self.queue else 200
        return True

    def read(self):
        return self.grab(), np.full((8, 8, 3), (0, 0, self.tone), np.uint8)


@pytest.mark.parametrize(("backend", "value", "exposure_ms"), [("V4L2", 70, 7), ("DSHOW", -7, 7.8125)])
def test_usb_camera_gives_a_fresh_rgb_frame_and_counts_exposure_as_its_system_does(
    monkeypatch, backend, value, exposure_ms
):
    capture = Capture(backend)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: capture)
    with open_camera("0") as camera:
        assert camera.grab()[0, 0].tolist() == [200, 0, 0]
        assert (camera.set_exposure(7), capture.values[cv2.CAP_PROP_EXPOSURE]) == (pytest.approx(exposure_ms), value)


@pytest.fixture
def genicam(monkeypatch, tmp_path):
    pytest.importorskip("harvesters")
    (tmp_path / "maker.cti").touch()
    monkeypatch.setenv("GENICAM_GENTL64_PATH", str(tmp_path))
    component = SimpleNamespace(width=4, height=4)
    nodes = SimpleNamespace(ExposureTimeAbs=SimpleNamespace(value=0, min=20, max=5000))
    acquirer = SimpleNamespace(remote_device=SimpleNamespace(node_map=nodes), start=dict, stop=dict, destroy=dict)
    acquirer.fetch = lambda timeout: nullcontext(SimpleNamespace(payload=SimpleNamespace(components=[component])))
    devices = [SimpleNamespace(serial_number=serial) for serial in ("A1", "B2")]
    harvester = SimpleNamespace(
        add_file=str, update=dict, reset=dict, device_info_list=devices, create={1: acquirer}.get
    )
    __import__("partsight.devices.cameras._genicam")
    monkeypatch.setattr(sys.modules["partsight.devices.cameras._genicam"], "Harvester", lambda: harvester)
    return component


@pytest.mark.parametrize(
    ("name", "data", "pixel"),
    [
        ("Mono12", np.full(16, 4095, np.uint16), 65520),
        ("BGR8", np.tile(np.uint8([1, 2, 3]), 16), [3, 2, 1]),
        ("BayerRG8", np.tile(np.uint8([[90, 50], [50, 10]]), (2, 2)).ravel(), [90, 50, 10]),
    ],
)
def test_genicam_camera_is_chosen_by_serial_and_its_pixels_are_converted(genicam, name, data, pixel):
    genicam.data_format, genicam.data = name, data
    with pytest.raises(DeviceError, match="A1, B2"):
        open_camera("genicam")
    with open_camera("GenICam:B2") as camera:
        assert camera.grab()[1, 1].tolist() == pixel
        assert camera.set_exposure(100) == 5
