"""A job for each row of a list."""

import json

import pytest
from machine_helpers import RING, engraved

import partsight
from partsight import EngraveSettings, InputError, OutputError
from partsight.cli import main

JOB = {"surface": "outer", "text": "{name}", "size_mm": 3, "power": 300, "feed": 600}
TOO_LONG = "Maria Vittoria e Gianfrancesco per sempre insieme"


def listed(folder, content, name="orders.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    settings = EngraveSettings(list=folder / name, **JOB | RING | options)
    return partsight.engrave_list(None, folder / "jobs", settings).report


def folders(path):
    return sorted(folder.name for folder in (path / "jobs").iterdir() if folder.is_dir())


@pytest.mark.parametrize(
    "content",
    [
        'order,name\n7,"Zoë, Li"\n',
        "Orders of May\r\n\r\nOrder;NAME\r\n;\r\n7; Zoë, Li \r\n".encode("cp1252"),
        "name\nZoë, Li\n",
        "name\torder\nZoë, Li\t7".encode("utf-16"),
    ],
)
def test_row_gives_the_program_of_its_own_text(tmp_path, content):
    listed(tmp_path, content)
    assert (tmp_path / "jobs/1/toolpath.nc").read_text() == engraved(tmp_path, text="Zoë, Li", size_mm=3)[1]


@pytest.mark.parametrize(("encoding", "is_noted"), [("cp1250", True), ("utf-8", False), ("utf-16", False)])
def test_list_in_a_code_page_gets_a_note_and_an_empty_cell_is_no_name(tmp_path, encoding, is_noted):
    report = listed(tmp_path, "order,name\n1,Michał\n2,\n".encode(encoding))
    assert ("list-not-unicode" in [note.code for note in report.warnings]) == is_noted
    assert report.rows[1].reason.code == "order-cell-empty"


def test_each_row_may_have_its_own_size(tmp_path):
    report = listed(tmp_path, "name;size\nA;54\nB;US 9\n", ring_size="{Size}")
    assert [row.diameter_mm for row in report.rows] == pytest.approx([21.19, 22.95], abs=0.01)


def test_bad_rows_are_named_and_the_others_are_made(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(f"order,name\n1,<script>\n2,{TOO_LONG}\n3,#N/A\n4,Anna,Luca\n5,{{order}}\n")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in (JOB | RING).items()]
    assert main(["engrave", *options, "--list", str(tmp_path / "a.csv"), "--json", "-o", str(tmp_path / "jobs")]) == 2
    printed = capsys.readouterr()
    codes = [json.loads(line)["reason_code"] for line in printed.out.splitlines()]
    assert codes == ["artwork-too-wide", "order-cell-error", "order-has-surplus", None]
    assert "row 2, in line 3" in printed.err
    assert folders(tmp_path) == ["1", "5"]
    assert partsight.read_project(tmp_path / "jobs/5/project.json").placements[0].name == "{order}"
    page = (tmp_path / "jobs/proofs.html").read_text()
    assert (page.count("<svg"), page.count("Not made"), page.count("<script")) == (2, 3, 0)


def test_corrected_list_leaves_no_program_of_the_first(tmp_path):
    listed(tmp_path, "name\nAnna\nBo\nCy\n")
    (tmp_path / "jobs/3/notes.txt").write_text("mine")
    listed(tmp_path, f"name\n{TOO_LONG}\nDee\n", ring_size="60")
    assert folders(tmp_path) == ["2", "3"]
    assert [path.name for path in (tmp_path / "jobs/3").iterdir()] == ["notes.txt"]
    assert partsight.read_project(tmp_path / "jobs/2/project.json").placements[0].name == "Dee"


def test_nothing_is_removed_for_another_list_an_edited_program_or_a_run_that_makes_nothing(tmp_path):
    listed(tmp_path, "name\nAnna\nBo\n")
    with pytest.raises(OutputError, match=r"orders\.csv"):
        listed(tmp_path, "name\nCy\n", "other.csv")
    with pytest.raises(InputError, match="none of the 1 rows"):
        listed(tmp_path, "name\nCy\n", power=None)
    (tmp_path / "jobs/2/toolpath.nc").write_text("edited")
    with pytest.raises(OutputError, match=r"toolpath\.nc"):
        listed(tmp_path, "name\nCy\n")
    assert partsight.read_project(tmp_path / "jobs/1/project.json").placements[0].name == "Anna"
    assert (tmp_path / "jobs/proofs.html").exists()


@pytest.mark.parametrize(
    ("content", "text", "code"),
    [
        ("name\nAnna", "Anna", "list-needs-column"),
        ("nome\nAnna", "{name}", "table-columns-missing"),
        ("nome,size\nAnna,54", "{name}{size}", "list-lacks-column"),
        ('name\n"Bo\nCy', "{name}", "list-quote-unclosed"),
        ("name\n", "{name}", "list-rows-wrong"),
        ("name,Name\nA,B", "{name}", "table-column-twice"),
    ],
)
def test_unusable_list_is_refused(tmp_path, content, text, code):
    with pytest.raises(InputError) as refusal:
        listed(tmp_path, content, text=text)
    assert refusal.value.reason.code == code


def test_column_of_sizes_that_is_not_used_gets_a_note(tmp_path):
    for size, count in (("54", 1), ("{ring size}", 0)):
        report = listed(tmp_path, "Name;Ring size\nUgo;62\n", ring_size=size)
        assert [note.code for note in report.warnings].count("list-sizes-unused") == count
