"""The results of files that the page ran one after another, summed up as one result."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import BaseModel, Field

from partsight.commands.inputs import Failure
from partsight.commands.results import Record, Result, Source
from partsight.commands.table import COMMANDS
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Language, Reason
from partsight.core.verdict import Verdict
from partsight.running.batch import Row, Status, summary_files
from partsight.running.folders import write_into
from partsight.running.job import AnyPerInput
from partsight.workspace.files import Files
from partsight.workspace.history import History
from partsight.workspace.runs import Options, key_of, new_home

MOST_FILES = 1000
Job = Literal["outline", "compare", "inspect", "profile", "clean", "segment", "deviate"]


class Member(BaseModel, frozen=True):
    id: str  # of the stored input, or empty if it was not taken
    name: Annotated[str, Field(max_length=300)]
    saved: Annotated[float, Field(ge=0, le=1e11)]  # on the user's disk, in seconds since 1970
    result: str | None = None
    refusal: Annotated[str, Field(max_length=5000)] = ""


class Request(BaseModel, frozen=True):
    job: Job
    options: Options  # as the page's form names them
    members: Annotated[list[Member], Field(min_length=1, max_length=MOST_FILES)]


class Outcome(Reasoned, frozen=True):
    member: Member
    status: Status
    reason: Reason


class BatchReport(Record, frozen=True):
    verdict: Verdict | None  # the worst; None where nothing was judged or refused
    warnings: list[Reason]  # those that every result has
    outcomes: list[Outcome]


def _report(history: History, job: Job, member: Member) -> Record | None:
    kind = cast(AnyPerInput, COMMANDS[job].load()).report
    return kind.model_validate(history.report(member.result)) if member.result else None


def _row(member: Member, report: Record | None) -> Row:
    """With no folder to link to, as the page lists the results itself."""
    source = Path(member.name)
    outcome = Result(source, source, report, kept=True) if report else Failure(source, Reason.stored(member.refusal))
    return Row.of(outcome).model_copy(update={"saved": member.saved, "folder": "", "picture": None})


def _worst(statuses: set[Status]) -> Verdict | None:
    if "fail" in statuses:
        return "fail"
    if statuses == {"pass"}:
        return "pass"
    return None if statuses == {"done"} else "unknown"


def summed_up(files: Files, request: Request, language: Language) -> str:
    """Adds the summary to the history, and returns its id."""
    history = History(files.root)
    members = request.members
    rows = []
    common: list[Reason] | None = None
    for member in members:
        own = _report(history, request.job, member)
        rows.append(_row(member, own))
        if own:
            common = [note for note in getattr(own, "warnings", []) if common is None or note in common]
    key = key_of(request, language)
    report = BatchReport(
        command="batch",
        input=Source(name=f"{members[0].name} \N{HORIZONTAL ELLIPSIS} {members[-1].name}", sha256=key),
        models={},
        settings={"job": request.job},
        verdict=_worst({row.status for row in rows}),
        warnings=common or [],
        outcomes=[
            Outcome(member=member, status=row.status, reason=Reason.stored(row.reason, row.reason_data))
            for member, row in zip(members, rows, strict=True)
        ],
    )
    with new_home(files, key) as home:
        folder = home / "batch"
        written = write_into(folder, report, summary_files(request.job, rows, language), [])
        options = request.options | {"job": request.job}
        inputs = {member.id: member.name for member in members if member.id}
        return history.add(key, "batch", Result(folder, folder, written, kept=False), inputs, options).id
