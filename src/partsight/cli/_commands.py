"""A command's record as a function that cyclopts can parse options for."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from inspect import Parameter as Slot
from inspect import Signature
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from partsight.cli._reporter import REPORTING, Reporter
from partsight.commands.inputs import as_paths
from partsight.commands.records import Argument, Combined, Command, PerInput, Task
from partsight.commands.table import COMMANDS
from partsight.core.progress import Progress
from partsight.core.reasons import Reason
from partsight.core.settings import BatchSettings, Settings
from partsight.running.batch import run_batch
from partsight.running.job import Job, run_combined

FLATTENED = Parameter(name="*")
OUTPUT = Parameter(name=["--output", "-o"])
_BATCHING = Annotated[BatchSettings | None, Parameter(name="*", group=Group("Many inputs", sort_key=9))]


def _slot(argument: Argument) -> Slot:
    kind = list[Path] if argument.many else Path | None if argument.optional else Path
    default = None if argument.optional else Slot.empty
    annotation = Annotated[kind, Parameter(help=argument.help)]  # type: ignore[valid-type]
    return Slot(argument.name, Slot.POSITIONAL_ONLY, annotation=annotation, default=default)


def _signature(command: Command[Any]) -> Signature:
    def keyword(name: str, annotation: Any, default: Any = None) -> Slot:
        return Slot(name, Slot.KEYWORD_ONLY, annotation=annotation, default=default)

    slots = list(map(_slot, command.arguments))
    slots.append(keyword("output", Annotated[Path, OUTPUT, Parameter(help=command.output)], Slot.empty))
    fields = command.settings.model_fields.values()
    if any(field.is_required() for field in fields):
        slots.append(keyword("settings", Annotated[command.settings, FLATTENED], Slot.empty))
    elif fields:
        slots.append(keyword("settings", Annotated[command.settings | None, FLATTENED]))
    if isinstance(command, PerInput):
        slots.append(keyword("batch", _BATCHING))
    return Signature([*slots, keyword("reporting", REPORTING)])


def _run_batch(
    job: Job[Any], inputs: list[Path], output: Path, batch: BatchSettings, reporter: Reporter, progress: Progress
) -> None:
    with closing(run_batch(job, inputs, output, batch, progress)) as outcomes:
        for outcome in outcomes:
            reporter.outcome(outcome, job.command.describe)
    if outcomes.summary:
        reporter.say(Reason("line-summary", path=outcomes.summary))


def function_for(name: str) -> Callable[..., int]:
    command = COMMANDS[name].load()

    def run(
        *arguments: Any,
        output: Path,
        settings: Settings | None = None,
        batch: BatchSettings | None = None,
        reporting: REPORTING = None,
    ) -> int:
        settings = settings or command.settings()
        reporter = Reporter(reporting)
        arguments += (None,) * (len(command.arguments) - len(arguments))
        sources = as_paths(arguments[-1]) if arguments and arguments[-1] else []
        with reporter.running(sources) as progress:
            if isinstance(command, PerInput):
                job = Job.of(name, settings, reporter.language)
                _run_batch(job, sources, output, batch or BatchSettings(), reporter, progress)
            elif isinstance(command, Combined):
                combined = run_combined(name, arguments, output, settings, progress, reporter.language)
                for failure in getattr(combined.report, "failures", ()):
                    reporter.outcome(failure, command.describe)
                reporter.finished(sources, output, command.describe(combined), combined.report)
            elif isinstance(command, Task):
                result = command.run(*arguments, output, settings, progress=progress)
                for failure in getattr(result, "failures", ()):
                    reporter.outcome(failure, command.describe)
                reporter.finished(sources, output, command.describe(result))
        return reporter.status

    signature = _signature(command)
    run.__doc__ = f"{COMMANDS[name].summary}\n\n{command.details}"
    run.__annotations__ = {slot.name: slot.annotation for slot in signature.parameters.values()}
    run.__signature__ = signature  # type: ignore[attr-defined]
    return run
