"""`acquire` for the page: in a process of its own, which brakes the machine when it is told to stop."""

from __future__ import annotations

import _thread
import re
import shutil
import signal
import threading
import time
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from serial.tools.list_ports import comports

from partsight.commands._session import VIRTUAL
from partsight.commands._workpiece import PROJECT_NAME
from partsight.commands.acquire import AcquireSettings
from partsight.core.errors import DeviceError, InputError
from partsight.core.reasons import Reason
from partsight.engraving import Project
from partsight.running.job import run_combined
from partsight.running.worker import Worker
from partsight.workspace.files import Files
from partsight.workspace.runs import Options, settings_for
from partsight.workspace.steps import Step, last_step, reporter

_WATCH_SECONDS = 0.05
_CAMERA = re.compile(r"\d{1,3}|genicam(:.+)?", re.IGNORECASE)


class Request(BaseModel, frozen=True):
    options: Options
    project: Project | None = None  # with none, the profile is photographed too


def ports() -> list[str]:
    return sorted(port.device for port in comports())


def _checked(files: Files, options: Options) -> AcquireSettings:
    """On the command line, a port may also be an address, and a camera a file. A request names neither."""
    settings = settings_for(files, AcquireSettings, options)
    if settings.port not in (VIRTUAL, *ports()):
        raise InputError(Reason("port-not-listed"))
    if settings.camera and not _CAMERA.fullmatch(settings.camera):
        raise InputError(Reason("camera-not-a-device"))
    return settings


def _interrupt_when(stop_file: Path) -> None:
    while not stop_file.exists():
        time.sleep(_WATCH_SECONDS)
    _thread.interrupt_main()


def _acquire(files: Files, project: Project | None, settings: AcquireSettings, scratch: Path) -> dict[str, Any]:
    """The frames stay in the workspace, also those of a run that was stopped."""
    output = files.root / "acquired" / f"wall-{datetime.now().astimezone():%Y-%m-%d-%H%M%S}"
    source = scratch / PROJECT_NAME if project else None
    if source and project:
        source.write_bytes(project.model_dump_json().encode())
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # so that a stop is the same as Ctrl+C
        threading.Thread(target=_interrupt_when, args=(scratch / "stop",), daemon=True).start()
        result = run_combined("acquire", [source], output, settings, reporter(scratch / "step.json"))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    except KeyboardInterrupt as stop:
        raise DeviceError(stop.args[0] if stop.args else Reason("machine-is-stopped")) from None
    stored = files.adopt("project", Path(shutil.copy(output / PROJECT_NAME, scratch / f"{output.name}.json")))
    return {"id": stored.id, "notes": result.report.warnings}


class Acquirer:
    """One run at a time."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._turn = threading.Lock()
        self._scratch: Path | None = None

    def run(self, request: Request, is_stopped: threading.Event) -> dict[str, Any]:
        """The id of the stored project, and notes."""
        settings = _checked(self._files, request.options)
        if not self._turn.acquire(blocking=False):
            raise InputError(Reason("acquire-under-way"))
        try:
            with self._files.scratch() as scratch, closing(Worker()) as worker:
                self._scratch = scratch
                if is_stopped.is_set():
                    raise DeviceError(Reason("machine-is-stopped"))
                return dict(worker(partial(_acquire, self._files, request.project, settings, scratch)))
        finally:
            self._scratch = None
            self._turn.release()

    def stop(self) -> None:
        if scratch := self._scratch:
            with suppress(FileNotFoundError):  # it has just ended
                (scratch / "stop").touch()

    def step(self) -> Step:
        return last_step(scratch / "step.json") if (scratch := self._scratch) else Step()
