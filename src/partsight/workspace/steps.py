"""How far a long piece of work has come. It runs in another process, and tells so through a file."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from partsight.core.progress import Progress
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Reason
from partsight.formats.files import write_whole

_PROGRESS_SECONDS = 0.3


class Step(Reasoned, frozen=True):
    activity: Reason | None = None
    done: float = 0  # the share of that activity


def reporter(path: Path) -> Progress:
    last = 0.0

    def report(activity: str, done: float, remark: str) -> None:
        nonlocal last
        if time.monotonic() > last + _PROGRESS_SECONDS:
            last = time.monotonic()
            with suppress(OSError):  # on Windows, the server may be reading it
                write_whole(path, Step(activity=Reason.stored(activity), done=done).model_dump_json().encode())

    return report


def last_step(path: Path) -> Step:
    try:
        return Step.model_validate_json(path.read_bytes())
    except OSError:  # none has been reported yet
        return Step()
