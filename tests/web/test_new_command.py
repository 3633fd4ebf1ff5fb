"""A command that is added as one module and one row is served with no more code."""

import os
import shutil
from pathlib import Path

import pytest
from web_helpers import TOKENS, program, serving

import partsight

MODULE = """
from typing import Literal

from pydantic import Field

from partsight.commands.records import Argument, Combined, Findings, InputKind, PerInput, Setup
from partsight.commands.results import Record, Source
from partsight.core.reasons import Reason
from partsight.core.settings import Settings


class CountSettings(Settings):
    letter: Literal["a", "b"] = Field("a", description="The letter to count.")


class CountReport(Record, frozen=True):
    count: int


def total(texts, settings):
    record = Record(command="total", input=Source(name="all", sha256=""), models={}, settings={})
    return Findings(report=dict(record) | {"count": "".join(texts).count(settings.letter)})


COUNT = PerInput(
    settings=CountSettings,
    takes=InputKind(Argument("texts", "Texts.", many=True), list, limit_mb=1),
    activity=Reason("doing-inspecting"),
    report=CountReport,
    files=["count.txt"],
    prepare=lambda settings: Setup(settings=settings),
    decode=lambda file, setup: file.take().decode(),
    analyse=lambda text, setup: Findings(report={"count": text.count(setup.settings.letter)}),
    render=lambda found, origin: {"count.txt": str(found.report["count"]).encode()},
    describe=list,
)
TOTAL = Combined(
    settings=CountSettings,
    arguments=[Argument("text", "A text."), Argument("others", "More texts.", many=True)],
    output="A folder.",
    report=CountReport,
    read=lambda text, others, output, settings, progress: [path.read_text() for path in (text, *others)],
    analyse=total,
    describe=list,
)
"""
ROWS = 'COMMANDS = {"count": Row("count:COUNT", "Count."), "total": Row("count:TOTAL", "Add up."),'


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    source = Path(partsight.__file__).parent
    shutil.copytree(source, folder / "partsight", copy_function=os.symlink if os.name == "posix" else shutil.copy)
    table = (source / "commands/table.py").read_text(encoding="utf-8")
    (folder / "partsight/commands/table.py").unlink()  # it may be a link to the real one
    (folder / "partsight/commands/table.py").write_text(table.replace("COMMANDS = {", ROWS), encoding="utf-8")
    (folder / "partsight/commands/count.py").write_text(MODULE)
    with (
        serving(folder / "workspace", env={"PYTHONPATH": str(folder)}) as address,
        program(address, TOKENS[address]) as client,
    ):
        yield client


def test_command_for_each_input_has_its_route_history_and_form(extended):
    answer = extended.post("/api/count", files={"file": ("a.txt", b"abba b")}, data={"letter": "b"}).json()
    assert (answer["count"], extended.get(answer["links"]["count.txt"]).text) == (3, "3")
    assert extended.get("/api/results?command=count").json()[0]["id"] == answer["id"]
    assert "/api/count" in extended.get("/openapi.json").json()["paths"]
    assert {"a", "b"} <= set(extended.get("/api/language/en").json()["forms"]["count"]["letter"]["choices"])


def test_combined_command_takes_each_argument_as_a_field(extended):
    files = [("file", ("a.txt", b"aa")), ("others", ("b.txt", b"aaa")), ("others", ("b.txt", b"ab"))]
    assert extended.post("/api/total", files=files).json()["count"] == 6
    assert extended.post("/api/total", files=files[:1]).json()["reason_code"] == "form-needs-inputs"
