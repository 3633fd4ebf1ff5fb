"""What the commands show: lines of text and progress bars."""

from __future__ import annotations

import errno
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from partsight.core.progress import Progress

DONE, REJECTED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130  # exit statuses
_LOG_EVERY_SECONDS = 30


def write_line(text: str, stream: TextIO) -> None:
    """In one piece, as threads may write at once."""
    try:
        print(f"{text}\n", end="", file=stream, flush=True)
    except OSError as error:
        if error.errno == errno.EINVAL:  # which is how Windows reports a closed pipe
            raise BrokenPipeError from error
        raise


def say(text: str, *, error: bool = False) -> None:
    """Print one line. A file's name may hold control characters, or ones that the terminal cannot show."""
    stream = sys.stderr if error else sys.stdout
    text = "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    encoding = stream.encoding or "utf-8"
    write_line(text.encode(encoding, "backslashreplace").decode(encoding), stream)


@contextmanager
def progress_bars(worded: Callable[[str], str]) -> Iterator[Progress]:
    """Bars on a terminal; in a log, a line now and then."""
    if not sys.stderr.isatty():
        logged = time.monotonic()

        def log(activity: str, done: float, remark: str) -> None:
            nonlocal logged
            if time.monotonic() - logged > _LOG_EVERY_SECONDS:
                logged = time.monotonic()
                say(f"{worded(activity)}: {done:.0%} {worded(remark)}", error=True)

        yield log
        return

    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.TextColumn("{task.fields[remark]}", markup=False))
    console = Console(stderr=True, soft_wrap=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def show(activity: str, done: float, remark: str) -> None:
            if activity not in tasks:
                tasks[activity] = bars.add_task(worded(activity), total=1, remark="")
            bars.update(tasks[activity], completed=done, remark=worded(remark))

        yield show
