"""A grblHAL or GRBL controller on a serial port, for moves with the laser off.

The protocol is that of grblHAL's `protocol.c` and of GRBL's interface guide. Each line is answered with `ok` or
`error:N` once it is queued, and a dwell only once all moves before it have ended. `?`, `!` and Ctrl-X act at once.
"""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Self

import serial

from partsight.core.errors import DeviceError
from partsight.core.reasons import Reason

_STATUS, _HOLD, _RESET = b"?", b"!", b"\x18"
_NUMBER = r"-?\d+(\.\d+)?"
_HARMLESS = re.compile(rf"|M5|G17 G21 G40 G90|G94|G5[4-9](\.[123])?|G4 P{_NUMBER}|(G53 )?G0( [XYZABCUVW]{_NUMBER})+")
_POLL_SECONDS = 0.2  # GRBL's guide asks for no more than five status requests a second
SILENCE_SECONDS = 3.0
_BOOT_SECONDS = 6.0  # opening the port restarts an Arduino
_LONGEST_MOVE_SECONDS = 600.0
_BRAKING_SECONDS = 5.0
_LONGEST_LINE = 1024
_log = logging.getLogger(__name__)


def _state(line: str) -> str | None:
    """Of a status report, such as `Idle` or `Hold:0`."""
    return line[1:].split("|")[0].rstrip(">") if line.startswith("<") else None


@contextmanager
def _on_the_wire() -> Iterator[None]:
    try:
        yield
    except OSError:  # which pyserial's own errors are
        raise DeviceError(Reason("port-lost")) from None


class Controller:
    """Leaving its `with` block by any error, or by Ctrl+C, brakes the machine and empties its queue."""

    def __init__(self, port: str, baud: int) -> None:
        try:
            self._wire = serial.serial_for_url(port, baud, timeout=0.02, write_timeout=SILENCE_SECONDS, exclusive=True)
        except (OSError, ValueError) as error:
            raise DeviceError(Reason("port-not-opened", port=port, message=str(error)[:200])) from None
        self._unread = b""
        self._has_moved = False

    def __enter__(self) -> Self:
        try:
            self._greet()
        except BaseException:
            self._wire.close()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with suppress(DeviceError):
            if kind and self._has_moved:
                self._stop()
        with suppress(OSError):
            self._wire.close()

    def _write(self, content: bytes) -> None:
        with _on_the_wire():
            self._wire.write(content)

    def _lines(self, seconds: float) -> Iterator[str]:
        """What it says for so long, and an empty line whenever it pauses. It is asked for its status meanwhile."""
        asked = began = time.monotonic()
        while (now := time.monotonic()) < began + seconds:
            if now - asked > _POLL_SECONDS:
                self._write(_STATUS)
                asked = now
            if b"\n" not in self._unread:
                with _on_the_wire():
                    self._unread = self._unread[-_LONGEST_LINE:] + self._wire.read(self._wire.in_waiting or 1)
            line = b""
            if b"\n" in self._unread:
                line, self._unread = self._unread.split(b"\n", 1)
                _log.debug("From the controller: %r", line)
            yield line.decode("ascii", "replace").strip()

    def _greet(self) -> None:
        """An alarm is never unlocked here, as the machine may not know where it is."""
        self._write(_STATUS)
        state = next(filter(None, map(_state, self._lines(_BOOT_SECONDS))), None)
        if not state:
            raise DeviceError(Reason("controller-silent"))
        if state.startswith("Alarm"):
            raise DeviceError(Reason("controller-alarm", message=state))
        if state != "Idle":
            raise DeviceError(Reason("controller-busy", state=state))
        self._send("")  # after an error, grblHAL ignores G-code until it gets an empty line

    def _send(self, line: str) -> None:
        if not _HARMLESS.fullmatch(line):
            raise ValueError(f"not a move with the laser off: {line}")
        self._write(f"{line}\n".encode())
        heard = time.monotonic()
        for answer in self._lines(_LONGEST_MOVE_SECONDS):
            state = _state(answer) or ""
            if answer == "ok":
                return
            if answer.startswith("error"):
                raise DeviceError(Reason("controller-refused", line=line, message=answer[:40]))
            if answer.startswith("ALARM") or state.startswith("Alarm"):
                raise DeviceError(Reason("controller-alarm", message=state or answer[:40]))
            if answer.startswith("Grbl") and self._has_moved:
                raise DeviceError(Reason("controller-was-reset"))
            if state.startswith(("Hold", "Door", "Sleep")):
                raise DeviceError(Reason("controller-busy", state=state))
            if answer:
                heard = time.monotonic()
            elif time.monotonic() - heard > SILENCE_SECONDS:
                raise DeviceError(Reason("controller-silent"))
        raise DeviceError(Reason("move-never-ended", minutes=_LONGEST_MOVE_SECONDS / 60))

    def move(self, lines: Iterable[str], settle_seconds: float) -> None:
        """Return when the machine has stood still for so long after these lines."""
        self._has_moved = True
        for line in (*lines, f"G4 P{max(settle_seconds, 0.01):.3f}"):
            self._send(line)

    def _stop(self) -> None:
        """A reset while it moves would lose the position, so it brakes first."""
        self._write(_HOLD + _STATUS)
        for line in self._lines(_BRAKING_SECONDS):
            state = _state(line) or ""
            if state.startswith("Alarm"):
                return
            if state in ("Idle", "Hold:0", "Door:0", "Door:1"):
                break
        self._write(_RESET)
        with _on_the_wire():
            self._wire.flush()
