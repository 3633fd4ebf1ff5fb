"""A simulated grblHAL machine with a ring in its chuck and a camera on its head, to try `acquire` with no hardware."""

from __future__ import annotations

import os
import re
import select
import socket
import sys
import threading
import time
from contextlib import ExitStack, suppress
from typing import Self

import numpy as np

from partsight.core.arrays import Array
from partsight.core.machine import Machine
from partsight.devices.cameras import Camera
from partsight.synthetic.ring import VirtualRing

_LETTERS = "XYZAB"
_SHORTEST_MOVE_SECONDS = 0.01
_UNITS_A_SECOND = 2000
_KNOWN = re.compile(r"G(0|4|17|21|40|5[3-9]|90|94)|M5|[XYZABP].*")
_BANNER = "GrblHAL 1.1f ['$' or '$HELP' for help]"


class _Firmware:
    """It answers a move at once and carries it out in time, so a frame that is taken too early is misplaced."""

    def __init__(self) -> None:
        self.received = b""
        self.state = "Idle"
        self._lines: list[str] = []
        self._typed = ""
        self._path = [(time.monotonic(), np.array([0, 0, 60, 0, 0.0]))]  # when it is where
        self._dwell_end: float | None = None

    def place(self) -> Array:
        times, places = zip(*self._path, strict=True)
        return np.array([np.interp(time.monotonic(), times, axis) for axis in np.transpose(places)])

    def halt(self, state: str) -> None:
        self._path = [(time.monotonic(), self.place())]
        self.state = state

    def _status(self) -> str:
        is_running = self.state == "Idle" and time.monotonic() < self._path[-1][0]
        return f"<{'Run' if is_running else self.state}|WPos:{','.join(f'{axis:.3f}' for axis in self.place())}|FS:0,0>"

    def _execute(self, line: str) -> list[str]:
        words = line.split()
        if words and self.state == "Alarm":
            return ["error:9"]
        if not all(map(_KNOWN.fullmatch, words)):
            return ["error:20"]
        values = {word[0]: float(word[1:]) for word in words}
        ends, last = self._path[-1]
        begins = max(ends, time.monotonic())
        if "G4" in words:
            self._dwell_end = begins + values["P"]
            return []
        target = np.array([values.get(letter, axis) for letter, axis in zip(_LETTERS, last, strict=True)])
        if distance := np.abs(target - last).max():
            arrival = begins + _SHORTEST_MOVE_SECONDS + distance / _UNITS_A_SECOND
            self._path = [*self._path[-20:], (begins, last), (arrival, target)]
        return ["ok"]

    def _take(self, character: str) -> list[str]:
        if character == "?":
            return [self._status()]
        if character == "\x18":
            self.halt("Alarm" if self._status().startswith(("<Run", "<Alarm")) else "Idle")
            self._lines.clear()
            self._dwell_end = None
            return [_BANNER]
        if character == "!":
            self.halt("Alarm" if self.state == "Alarm" else "Hold:0")
        elif character == "\n":
            self._lines.append(self._typed)
            self._typed = ""
        else:
            self._typed += character
        return []

    def answers(self, received: bytes) -> list[str]:
        self.received += received
        answers = [answer for character in received.decode("latin-1") for answer in self._take(character)]
        if self._dwell_end and self.state == "Idle" and time.monotonic() > self._dwell_end:
            self._dwell_end = None
            answers.append("ok")
        while self._lines and not self._dwell_end:
            answers += self._execute(self._lines.pop(0))
        return answers


class _VirtualCamera(Camera):
    def __init__(self, firmware: _Firmware, machine: Machine, ring: VirtualRing) -> None:
        self._firmware = firmware
        self._machine = machine
        self._ring = ring
        self._exposure_ms = 1.0

    def grab(self) -> Array:
        place = self._firmware.place()
        place[:3] -= self._machine.camera.offset
        tilt = self._machine.tilt
        return self._ring.frame(place, (tilt.pivot_x, tilt.pivot_z) if tilt else (0, 0), self._exposure_ms)

    def set_exposure(self, exposure_ms: float) -> float:
        self._exposure_ms = float(np.clip(exposure_ms, 0.05, 500))
        return self._exposure_ms

    def close(self) -> None:
        """It holds nothing."""


class VirtualMachine:
    """Within its `with` block it answers on `port`: a pseudo-terminal, or where there is none a socket on loopback."""

    def __init__(
        self, machine: Machine, ring: VirtualRing | None = None, *, has_terminal: bool = os.name == "posix"
    ) -> None:
        self.firmware = _Firmware()
        self.camera = _VirtualCamera(self.firmware, machine, ring or VirtualRing())
        self._resources = ExitStack()
        self._terminal = -1
        self._is_unplugged = threading.Event()
        self._thread = threading.Thread(target=self._on_terminal if has_terminal else self._on_socket, daemon=True)
        if has_terminal and sys.platform != "win32":
            import tty

            self._terminal, other_end = os.openpty()
            tty.setraw(other_end)
            self._resources.callback(os.close, other_end)
            self.port = os.ttyname(other_end)
        else:
            self._listener = self._resources.enter_context(socket.create_server(("127.0.0.1", 0)))
            self.port = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"

    def _reply(self, received: bytes) -> bytes:
        return "".join(f"{answer}\r\n" for answer in self.firmware.answers(received)).encode()

    def _on_terminal(self) -> None:
        with os.fdopen(self._terminal, "r+b", buffering=0) as wire, suppress(OSError):
            while not self._is_unplugged.is_set():
                wire.write(self._reply(wire.read(1024) if select.select([wire], [], [], 0.002)[0] else b""))

    def _on_socket(self) -> None:
        while not self._is_unplugged.is_set():
            if select.select([self._listener], [], [], 0.02)[0]:
                with self._listener.accept()[0] as wire, suppress(OSError):
                    self._answer_until_closed(wire)

    def _answer_until_closed(self, wire: socket.socket) -> None:
        while not self._is_unplugged.wait(0.001):
            is_readable = select.select([wire], [], [], 0)[0]
            received = wire.recv(1024) if is_readable else b""
            if is_readable and not received:
                return
            wire.sendall(self._reply(received))

    def unplug(self) -> None:
        self._is_unplugged.set()
        self._thread.join()

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.unplug()
        self._resources.close()
