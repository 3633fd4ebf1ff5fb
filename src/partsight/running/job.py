"""Running a command's record: on one input at a time, in this process or another, or on all its inputs at once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, cast

from partsight.commands.records import Combined, InputFile, Origin, PerInput, Series, Setup
from partsight.commands.results import RECORD_NAME, Files, Record, Report, Result, Source
from partsight.commands.table import COMMANDS
from partsight.core.errors import InputError
from partsight.core.logs import timed
from partsight.core.progress import Progress, silent
from partsight.core.reasons import Language, Reason
from partsight.core.settings import Settings
from partsight.formats.files import output_folder, printable, read_bytes, saved_at, sha256, write_whole
from partsight.formats.unread import refuse_unread
from partsight.running.folders import SERIES_KEY, Slot, TakenFolders, find_slot, withdraw_series, write_into

Work = tuple[dict[str, Any], Files]  # a report's own fields, and the files
AnyPerInput = PerInput[Any, Any, Any, Any]
_log = logging.getLogger(__name__)


def _work(name: str, setup: Setup[Any], file: InputFile) -> Work:
    command = cast(AnyPerInput, COMMANDS[name].load())
    with timed(_log, file.origin.name, "decoding"), ThreadPoolExecutor(1) as beside:  # it releases the interpreter
        decoding = beside.submit(command.decode, file, setup)
        setup.warm_up()
    with timed(_log, file.origin.name, "analysis"):
        findings = command.analyse(decoding.result(), setup)
    del decoding  # a large photo is freed before its files are made
    with timed(_log, file.origin.name, "rendering"):
        return findings.report, command.render(findings, file.origin)


@dataclass(frozen=True)
class Job(Generic[Report]):
    """A `PerInput` command with its settings checked and its models loaded."""

    name: str
    command: AnyPerInput
    setup: Setup[Any]
    work: Callable[[InputFile], Work]  # it can be pickled, and touches no file
    language: Language = "en"  # of its reports and its summary

    @classmethod
    def of(cls, name: str, settings: Settings | None = None, language: Language = "en") -> Job[Any]:
        command = cast(AnyPerInput, COMMANDS[name].load())
        setup = command.prepare(settings or command.settings())
        return Job(name, command, setup, partial(_work, name, setup), language)

    @property
    def translation(self) -> dict[str, Language]:
        """For its results' settings, as one whose pages are in another language is not the one that is wanted."""
        is_translated = self.language != "en" and any(name.endswith(".html") for name in self.command.files)
        return {"language": self.language} if is_translated else {}

    def open(self, source: Path, output: Path, taken: TakenFolders) -> tuple[Ticket[Report], InputFile]:
        refuse_unread(source)
        takes = self.command.takes
        content = read_bytes(source, limit_mb=takes.limit_mb, check_large=takes.check_large)
        companions = takes.companions(source, self.setup.settings) if takes.companions else {}
        saved = saved_at(source.stat().st_mtime)
        origin = Origin(printable(source.name), saved, self.language)
        record = Record(
            command=self.name,
            input=Source(name=origin.name, sha256=sha256(content)),
            models=self.setup.hashes,
            settings=self.setup.recorded() | companions | self.translation,
        )
        return Ticket(self, source, output, record, taken), InputFile(origin, source.suffix, content, companions)

    def run(self, source: str | Path, output: str | Path) -> Result[Report]:
        """Do the work here and write its folder, unless that already holds it."""
        ticket, file = self.open(Path(source), output_folder(output), {})
        return ticket.kept(ticket.slot()) or ticket.write(self.work(file))


@dataclass(frozen=True)
class Ticket(Generic[Report]):
    """One input's claim to a result."""

    job: Job[Report]
    source: Path
    output: Path
    record: Record
    taken: TakenFolders

    def slot(self) -> Slot:
        names = [name.replace("*", self.source.suffix) for name in self.job.command.files]
        return find_slot(self.output, self.source, self.record, names, self.taken)

    def _result(self, slot: Slot, *, kept: bool) -> Result[Report]:
        report = self.job.command.report.model_validate_json((slot.folder / RECORD_NAME).read_bytes())
        return Result(self.source, slot.folder, cast(Report, report), kept)

    def kept(self, slot: Slot) -> Result[Report] | None:
        return self._result(slot, kept=True) if slot.holds(self.record) else None

    def write(self, work: Work) -> Result[Report]:
        slot = self.slot()  # the folder may have changed while the work was done
        if kept := self.kept(slot):
            return kept
        fields, files = work
        slot.write(self.job.command.report.model_validate(dict(self.record) | fields), files)
        return self._result(slot, kept=False)


def _run_series(
    command: Combined[Any, Any, Any],
    series: Series[Any, Any],
    output: Path,
    settings: Settings,
    progress: Progress,
    language: Language,
) -> Record:
    """The results of an earlier run stay until the first item of this one is sound."""
    refusals: list[Reason] = []
    for number in range(1, series.count + 1):
        progress(Reason("doing-orders"), (number - 1) / series.count, str(number))
        try:
            findings = command.analyse(series.item(number), settings)
        except InputError as error:
            refusals.append(error.reason)
            series.note(number, error.reason)
            continue
        if len(refusals) == number - 1:
            withdraw_series(output, series.record, series.files, series.used)
        recorded = findings.report["settings"] | {SERIES_KEY: series.record.input.name}
        report = command.report.model_validate(findings.report | {"settings": recorded})
        write_into(output / str(number), report, command.render(findings), series.used)
        series.note(number, findings)
    if len(refusals) == series.count:
        raise InputError(Reason("no-row-made", count=series.count, cause=refusals[0]))
    return write_into(output, *series.summary(language), series.used)


def run_combined(
    name: str,
    arguments: Sequence[Any],
    output: str | Path,
    settings: Settings,
    progress: Progress = silent,
    language: Language = "en",
) -> Result[Any]:
    """Run a `Combined` command. Its result's folder is the output, even where that is a file."""
    command = cast(Combined[Any, Any, Any], COMMANDS[name].load())
    output = Path(output)
    with timed(_log, name, "reading"):
        given = command.read(*arguments, output, settings, progress)
    source = output if command.arguments[0].many or arguments[0] is None else Path(arguments[0])
    if isinstance(given, Series):
        return Result(source, output, _run_series(command, given, output, settings, progress, language), kept=False)
    with timed(_log, name, "analysis"):
        findings = command.analyse(given, settings)
    report = command.report.model_validate(findings.report)
    if isinstance(report, Record):
        files = command.render(findings) | command.pages(findings, language)
        report = write_into(output, report, files, command.used(given))
    else:
        write_whole(output_folder(output.parent) / output.name, report.model_dump_json(indent=1).encode())
    return Result(source, output, report, kept=False)
