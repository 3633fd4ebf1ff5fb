"""Telling the user, or a program, how each input went."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic import Field

from partsight.cli._console import BAD_INPUT, DONE, REJECTED, progress_bars, say, write_line
from partsight.commands._lines import verdict_word
from partsight.commands.inputs import Failure
from partsight.commands.results import Result
from partsight.core.errors import explained
from partsight.core.logs import logging_to_console
from partsight.core.progress import Progress
from partsight.core.reasons import LANGUAGES, Language, Reason, Voice, about
from partsight.core.settings import Settings
from partsight.core.verdict import WORST_FIRST
from partsight.formats.files import printable

_EXIT_STATUS = {"fail": REJECTED, "unknown": BAD_INPUT, "error": BAD_INPUT}
Describe = Callable[[Any], Iterable[str]]


class Reporting(Settings):
    as_json: Annotated[bool, Parameter(name="--json")] = Field(
        False, description="Print one line of JSON for each input, and nothing else, on standard output."
    )
    language: Language = Field("en", description="The language of verdicts, notes, refusals and reports.")
    verbose: bool = Field(False, description="Log each step on standard error.")


REPORTING = Annotated[Reporting | None, Parameter(name="*", group=Group("Messages", sort_key=10))]


def reporting_in(arguments: Sequence[str]) -> Reporting:
    """What a command line that cannot be parsed still says of how to report."""
    words = [word for argument in arguments for word in argument.split("=", 1)]
    named = [value for option, value in pairwise(words) if option == "--language" and value in LANGUAGES]
    return Reporting.model_validate({"as_json": "--json" in words, "language": named[-1] if named else "en"})


def voice_in(language: Language) -> Voice:
    return Voice(language, spell_option=lambda name: f"--{name.replace('_', '-')}")


class Reporter:
    """Prints outcomes, and keeps the worst exit status among them."""

    def __init__(self, settings: Reporting | None) -> None:
        self._settings = settings or Reporting()
        self._voice = voice_in(self._settings.language)
        self.language = self._settings.language
        self._told: set[Path | None] = set()
        self.status = DONE

    def say(self, *lines: str, error: bool = False) -> None:
        """Lines for a person, which a program that reads JSON must not find on standard output."""
        for line in lines:
            say(self._voice(line), error=error or self._settings.as_json)

    def _tell(self, source: Path | str | None, status: str, folder: Path | None, reason: Reason | None) -> None:
        if not isinstance(source, str):  # a station's serial numbers would pile up
            self._told.add(source)
        self.status = max(self.status, _EXIT_STATUS.get(status, DONE))
        if self._settings.as_json:
            line = {
                "input": source and printable(source),
                "status": status,
                "folder": folder and printable(folder),
                "reason_code": reason and reason.code,
                "reason": reason and self._voice(reason),
            }
            write_line(json.dumps(line), sys.stdout)

    def _complain(self, reason: Reason) -> None:
        self.say(Reason("line-error", cause=reason), error=True)

    def outcome(self, outcome: Result[Any] | Failure, describe: Describe) -> None:
        if isinstance(outcome, Failure):
            self._complain(about(outcome.source, outcome.reason))
            self._tell(outcome.source, "error", None, outcome.reason)
            return
        if not self._settings.as_json:
            self.say(*describe(outcome))
        verdict = getattr(outcome.report, "verdict", "done")
        self._tell(outcome.source, verdict, outcome.folder, getattr(outcome.report, "reason", None))

    def answer(self, serial: str, status: str, folder: Path | None, reason: Reason | None, seconds: float) -> None:
        """Of a station, which must go on even if nobody reads this any more."""
        with suppress(OSError):
            if not self._settings.as_json:
                word = verdict_word(status) if status in WORST_FIRST else Reason("word-measured")
                self.say(
                    Reason("line-answer", verdict=word, seconds=seconds, folder=folder or serial, why=reason or "")
                )
            self._tell(serial, status, folder, reason)

    def finished(self, sources: Sequence[Path], output: Path, lines: Iterable[str], report: object = None) -> None:
        """Of a command that makes one result of all its inputs. Those that have failed are told already."""
        self.say(*lines)
        for source in [source for source in sources if source not in self._told] if sources else [None]:
            self._tell(source, getattr(report, "verdict", "done"), output, getattr(report, "reason", None))

    def stopped(self, sources: Sequence[Path], reason: Reason) -> None:
        """An error of the whole command is the outcome of each input, unless some have had their own."""
        self._complain(reason)
        for source in sources if sources and not self._told else [None]:
            self._tell(source, "error", None, reason)

    @contextmanager
    def running(self, sources: Sequence[Path]) -> Iterator[Progress]:
        """Show progress, and report an error that stops the command."""
        with logging_to_console(verbose=self._settings.verbose):
            try:
                with progress_bars(self._voice) as progress:
                    yield progress
            except BrokenPipeError:  # the reader has gone, and Python would print to it again when it ends
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                self.status = BAD_INPUT
            except Exception as error:
                reason = explained(error).reason
                if isinstance(error, OSError) and error.filename:
                    reason = about(str(error.filename), reason)
                self.stopped(sources, reason)
