"""The ways to run other commands: on samples, from the browser, and on a watched folder."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread
from typing import Annotated, Any

from pydantic import SecretStr

import partsight
from partsight.cli._commands import FLATTENED, OUTPUT
from partsight.cli._console import DONE, INTERRUPTED
from partsight.cli._reporter import REPORTING, Reporter
from partsight.commands.results import Result
from partsight.commands.table import COMMANDS
from partsight.core.reasons import Reason
from partsight.core.settings import ServeSettings, StationSettings, TriggerSettings, WatchSettings


def _describe(result: Result[Any]) -> Iterable[str]:
    return COMMANDS[result.report.command.split()[0]].load().describe(result)


def demo(*, output: Annotated[Path, OUTPUT] = Path("partsight-demo"), reporting: REPORTING = None) -> int:
    """Run on generated samples, and say where the pictures are.

    Parameters
    ----------
    output
        The folder for the samples and their results.
    """
    reporter = Reporter(reporting)
    with reporter.running([]) as progress:
        made = partsight.demo(output, progress=progress)
        results: list[Result[Any]] = [
            *made.outlines,
            made.comparison,
            made.engraving,
            made.acquired,
            made.inscription,
            made.scan,
            *made.surfaces,
        ]
        for result in (*results, *made.batch):
            reporter.outcome(result, _describe)
        reporter.say(Reason("line-demo-samples"))
        reporter.say(
            Reason("line-demo-batch", summary=made.batch_summary, report=made.batch[-1].folder / "first-article.html")
        )
        reporter.say(Reason("line-demo-pictures"))
        reporter.say(*(f"  {(result.folder / result.report.picture).absolute()}" for result in results))
        return DONE
    return reporter.status


def serve(*, settings: Annotated[ServeSettings | None, FLATTENED] = None, reporting: REPORTING = None) -> int:
    """Open the workbench in the browser, and its HTTP interface. This needs the extra `web`."""
    settings = settings or ServeSettings()
    if not settings.token and (token := os.environ.get("PARTSIGHT_TOKEN")):
        settings = settings.model_copy(update={"token": SecretStr(token)})
    reporter = Reporter(reporting)
    with reporter.running([]):
        partsight.serve(settings, ready=lambda address: reporter.say(Reason("line-serving", address=address)))
    return reporter.status


@contextmanager
def _stopped_by_terminate() -> Iterator[Event]:
    stop = Event()
    earlier = signal.signal(signal.SIGTERM, lambda *_: Thread(target=stop.set).start())  # this thread may hold its lock
    try:
        yield stop
    finally:
        signal.signal(signal.SIGTERM, earlier)


def station(
    *,
    recipe: Path,
    camera: str,
    output: Annotated[Path, OUTPUT],
    triggers: Annotated[TriggerSettings | None, FLATTENED] = None,
    settings: Annotated[StationSettings | None, FLATTENED] = None,
    reporting: REPORTING = None,
) -> int:
    """Inspect a camera's frame at each trigger, from a PLC, HTTP, a key, or a part that comes to rest.

    Example: `partsight station --recipe bracket.toml --camera 0 --opcua-port 4840 -o out`

    Parameters
    ----------
    recipe
        A TOML file as for `watch`. A client can change to the others in its folder.
    camera
        A USB camera's number from 0, `genicam` or `genicam:SERIAL`, or a video or a folder of photos to replay.
    output
        Each trigger gets a folder in this one, named by its serial number.
    """
    from partsight.cli._station import checked, run_station

    reporter = Reporter(reporting)
    with _stopped_by_terminate() as stop, reporter.running([]):
        triggers = checked(triggers or TriggerSettings())
        with partsight.Station(recipe, camera, output, settings, language=reporter.language) as line:
            run_station(line, triggers, reporter, stop)
        if stop.is_set():
            return DONE
    return reporter.status


def watch(
    folder: Path,
    /,
    *,
    recipe: Path,
    output: Annotated[Path, OUTPUT],
    settings: Annotated[WatchSettings | None, FLATTENED] = None,
    reporting: REPORTING = None,
) -> int:
    """Process each file that a camera or scanner drops into a folder, until stopped.

    Example: `partsight watch camera --recipe bracket.toml -o out`

    Parameters
    ----------
    folder
        Its files are never changed, moved or deleted.
    recipe
        A TOML file: job = "compare", say, and then that command's options, as in tolerance_mm = 0.2.
    output
        Each file gets a folder of its own in this one.
    """
    settings = settings or WatchSettings()
    reporter = Reporter(reporting)
    with (
        _stopped_by_terminate() as stop,
        reporter.running([folder]),
        closing(partsight.watch(folder, recipe, output, settings, stop=stop, language=reporter.language)) as outcomes,
    ):
        if not settings.once:
            reporter.say(Reason("line-watching", folder=folder))
        is_idle = True
        for outcome in outcomes:
            is_idle = False
            reporter.outcome(outcome, _describe)
        if not settings.once:
            return DONE
        if is_idle:
            reporter.say(Reason("line-nothing-new"))
    return INTERRUPTED if stop.is_set() else reporter.status
