"""`acquire` on the simulated machine, through a real pseudo-terminal."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import unix_only
from machine_helpers import engraved, part_dxf, replay, spots_of

import partsight
from partsight import AcquireSettings, DeviceError, InputError, OutputError
from partsight.devices import grbl
from partsight.devices.virtual import VirtualMachine
from partsight.formats.machine_profile import read_machine
from partsight.synthetic.ring import PX_PER_MM, VirtualRing

RING = {"ring_size": f"{17.5 * np.pi:.3f}", "ring_width_mm": 5, "ring_thickness_mm": 1.75}
PROFILE = "[tilt]\npivot_x = -25\npivot_z = 2\n[camera]\noffset = [40, -3, 12]\n"


@pytest.fixture
def machine(tmp_path, monkeypatch, request):
    (tmp_path / "machine.toml").write_text(PROFILE)
    monkeypatch.setattr(grbl, "SILENCE_SECONDS", 1.5)
    with VirtualMachine(read_machine(tmp_path / "machine.toml"), **getattr(request, "param", {})) as virtual:
        monkeypatch.setattr("partsight.commands._session.open_camera", lambda source: virtual.camera)
        yield virtual


def acquired(folder, machine, at_frame=lambda number: None, ring=RING, **options):
    usual = {"surface": "outer", "to_deg": 60, "step_deg": 12, "px_per_mm": PX_PER_MM, "settle_seconds": 0}
    settings = AcquireSettings(port=machine.port, camera="0", machine=folder / "machine.toml", **usual | ring | options)
    return partsight.acquire(None, folder / "wall", settings, progress=lambda *told: at_frame(int(told[2][:4]))).report


def likeness(folder, inner):
    """Of the picture's grain to the ring's own, where the wall was seen. A shift of 0.05 mm would halve it."""
    picture = cv2.imread(str(folder / "wall/wall.png"), cv2.IMREAD_UNCHANGED)
    true = cv2.resize(VirtualRing().textures[inner][..., 0] ** 0.5, picture.shape[1::-1], interpolation=cv2.INTER_AREA)
    is_seen = cv2.erode(picture[..., 3], np.ones((25, 25), np.uint8), borderValue=0) > 0
    grains = [(one - cv2.blur(one, (15, 15)))[is_seen] for one in (picture[..., 2].astype(np.float32), true)]
    return np.corrcoef(grains)[0, 1]


def test_whole_cycle_from_the_profile_to_a_name_beside_the_hallmark(tmp_path, machine):
    report = acquired(tmp_path, machine, ring={"height": 5}, surface="inner", to_deg=None, step_deg=15)
    project = partsight.read_project(tmp_path / "wall/project.json")
    assert [2 * loop.radius for loop in project.part.loops] == pytest.approx([21, 17.5], abs=0.02)
    assert (report.closes, report.warnings, len(list(tmp_path.glob("wall/frames/*")))) == (True, [], 24)
    assert likeness(tmp_path, True) > 0.9
    (mark,) = report.marks
    assert [mark.x_mm, mark.y_mm] == pytest.approx([9, 0.7], abs=0.06)
    assert not re.search(rb"M0?[34]|S\d|G0?[123]\b", machine.firmware.received)
    assert machine.firmware.place()[4] == 0

    program = engraved(tmp_path, tmp_path / "wall", surface="inner", text="Anna", size_mm=1.5, y_mm=0.7, mark=1)[1]
    spots = spots_of(replay(program, pivot=(-25, 2)))
    along = np.unwrap(np.arctan2(-spots[:, 0], -spots[:, 1])) * 8.75
    assert along.min() - (9 + 1.5) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("machine", [{}, {"has_terminal": False}], indirect=True)
def test_part_of_a_turn_backwards_is_sharp_well_exposed_and_in_place(tmp_path, machine):
    report = acquired(tmp_path, machine, from_deg=100, to_deg=40)
    assert report.angles_deg == [100, 88, 76, 64, 52, 40]
    assert likeness(tmp_path, False) > 0.9
    assert [mark.x_mm for mark in report.marks] == pytest.approx([-12], abs=0.06)
    assert 0.6 < np.median(cv2.imread(str(tmp_path / "wall/wall.png"))[:, 550:600, 2]) / 255 < 0.9


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (lambda machine: machine.firmware.halt("Alarm"), "controller-(alarm|refused)"),
        (lambda machine: machine.firmware.halt("Door:1"), "controller-busy"),
        (lambda machine: machine.unplug(), "port-lost"),
        (lambda machine: setattr(machine.firmware, "answers", lambda received: []), "controller-silent"),
        (lambda machine: setattr(machine.camera, "grab", machine.camera.grab().copy), "camera-frozen"),
    ],
)
def test_fault_stops_it_and_keeps_the_frames_so_far(tmp_path, machine, fault, code, monkeypatch):
    monkeypatch.setattr(grbl, "_BRAKING_SECONDS", 0.5)
    with pytest.raises(DeviceError, match=r"The [34] frames so far") as stop:
        acquired(tmp_path, machine, lambda number: number == 4 and fault(machine))
    assert re.fullmatch(code, stop.value.reason.code)
    assert len(list(tmp_path.glob("wall/frames/*.png"))) in (3, 4)
    assert b"$X" not in machine.firmware.received


def test_interruption_brakes_before_it_resets(tmp_path, machine, monkeypatch):
    lines = grbl.Controller._lines

    def interrupted(controller, seconds):
        if b"A24\n" in machine.firmware.received and seconds > 100:
            raise KeyboardInterrupt
        return lines(controller, seconds)

    monkeypatch.setattr(grbl.Controller, "_lines", interrupted)
    with pytest.raises(KeyboardInterrupt):
        acquired(tmp_path, machine)
    time.sleep(0.1)
    assert re.search(rb"!\?+\x18$", machine.firmware.received)
    assert machine.firmware.state == "Idle"


@unix_only
def test_ctrl_c_leaves_frames_that_unwrap_stitches(tmp_path):
    command = "acquire --port virtual --height 5 --surface outer --from-deg 50 -o wall"
    with subprocess.Popen([sys.executable, "-m", "partsight", *command.split()], cwd=tmp_path) as process:
        while process.poll() is None and len(list(tmp_path.glob("wall/frames/*.png"))) < 4:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    settings = partsight.UnwrapSettings(surface="outer", px_per_mm=PX_PER_MM)
    report = partsight.unwrap(tmp_path / "wall", tmp_path / "wall/frames", tmp_path / "a", settings).report
    assert [mark.x_mm for mark in report.marks] == pytest.approx([-12], abs=0.06)
    with pytest.raises(InputError, match="from A 50 in steps of 10"):
        partsight.unwrap(
            tmp_path / "wall", tmp_path / "wall/frames", tmp_path / "b", settings.model_copy(update={"start_deg": 0})
        )


def test_machine_in_alarm_is_not_moved(tmp_path, machine):
    machine.firmware.halt("Alarm")
    with pytest.raises(DeviceError, match="in alarm"):
        acquired(tmp_path, machine)
    assert set(machine.firmware.received) == {ord("?")}


def test_laser_word_cannot_be_sent(machine):
    with grbl.Controller(machine.port, 115_200) as controller:
        for line in ("M3 S1", "M4", "G0 X1 S9", "G1 X1", "G0 X1\nM3"):
            with pytest.raises(ValueError, match="laser off"):
                controller.move([line], 0)


def test_nothing_moves_past_a_limit_or_into_a_used_folder(tmp_path, machine):
    (tmp_path / "machine.toml").write_text(PROFILE + "[rotary]\nmax = 50")
    with pytest.raises(InputError, match="max 50"):
        acquired(tmp_path, machine)
    (tmp_path / "wall/frames").mkdir(parents=True)
    with pytest.raises(OutputError, match="not empty"):
        acquired(tmp_path, machine, to_deg=40)
    assert machine.firmware.received == b""


def test_axis_that_turns_the_other_way_or_a_wrong_scale_is_refused(tmp_path, machine):
    with pytest.raises(InputError, match="degrees apart"):
        acquired(tmp_path, machine, px_per_mm=PX_PER_MM * 1.15)
    (tmp_path / "wall").rename(tmp_path / "first")
    (tmp_path / "machine.toml").write_text(PROFILE + "[rotary]\nreversed = true")
    with pytest.raises(InputError, match="turning the other way"):
        acquired(tmp_path, machine)


def test_missing_port_is_explained(tmp_path):
    with pytest.raises(DeviceError, match="cannot be opened"):
        grbl.Controller(str(tmp_path / "no-port"), 115_200)


@pytest.mark.parametrize(("profile", "trigger"), [("", "M0"), ('[camera]\ntrigger = "m8"', "M8")])
def test_written_scan_keeps_an_oval_in_focus(tmp_path, profile, trigger):
    (tmp_path / "machine.toml").write_text('controller = "linuxcnc"\n' + profile)
    settings = AcquireSettings(surface="outer", height=4, step_deg=30, machine=tmp_path / "machine.toml")
    folder = partsight.acquire(part_dxf(tmp_path / "a.dxf", (13, 10)), tmp_path / "scan", settings).folder
    place, stops = {}, []
    for line in Path(folder, "scan.nc").read_text().splitlines():
        place |= {
            letter: float(number) for letter, number in re.findall(r" ([XYZA])(\S+)", line * line.startswith("G0"))
        }
        stops += [[place[letter] for letter in "XYZA"]] if line == trigger else []
    angles = np.arange(0, 360, 30)
    radii = 1 / np.hypot(np.sin(np.radians(angles)) / 13, np.cos(np.radians(angles)) / 10)
    assert np.array(stops) == pytest.approx(np.column_stack([[2] * 12, [0] * 12, radii, angles]), abs=0.01)
