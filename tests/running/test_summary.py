import csv
import os
import re
import subprocess
import sys

import lxml.html
import numpy as np
import pytest
from helpers import disc, photograph, save, unix_only
from hypothesis import given
from hypothesis import strategies as st
from machine_helpers import part_dxf
from process_helpers import traces

import partsight
from partsight.formats.table import inert
from partsight.running._ledger import Ledger, Row
from partsight.running._summary_page import MOST_SHOWN, summary_page


def summed(inputs, output):
    list(batch := partsight.profile_traces(inputs, output, batch=partsight.BatchSettings()))
    return batch.summary


def rows(page):
    with page.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@unix_only
def test_summary_has_the_measurements_and_failures_first_and_names_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sources = traces(tmp_path, ["=1+1.txt", "<script>è.txt", "bad.txt"])
    sources[2].write_text("no trace")
    page = summed([path.name for path in sources], "out")
    table = rows(page)
    document = lxml.html.fromstring(page.read_text(encoding="utf-8"))
    assert [(row["input"], row["status"]) for row in table] == [
        ("'=1+1.txt", "done"),
        ("<script>è.txt", "done"),
        ("bad.txt", "error"),
    ]
    assert list(table[0])[:4] == ["input", "saved", "status", "folder"]
    assert list(table[0])[-2:] == ["reason", "reason_code"]
    assert float(table[1]["ra_um"]) == pytest.approx(0.4 / np.pi, rel=0.005)
    assert [cell.text_content() for cell in document.xpath("//td[2]")] == ["ERROR", "DONE", "DONE"]
    assert not document.xpath("//script")
    assert "<script>è.txt" in document.text_content()
    assert [image.get("src")[:15] for image in document.xpath("//img")] == ["data:image/jpeg"] * 2
    assert "Ra, µm" in document.xpath("//figcaption/text()")


def test_each_reason_has_its_code_beside_it(tmp_path, washer_file):
    list(
        batch := partsight.outline_photos([washer_file, "gone.png"], tmp_path / "out", batch=partsight.BatchSettings())
    )
    assert [(row["reason"], row["reason_code"]) for row in rows(batch.summary)] == [
        ("no scale was given, so the drawing is in pixels", "no-scale"),
        ("there is no such file", "file-missing"),
    ]


@pytest.mark.parametrize(("bore_px", "pictures"), [(100, 1), (110, 2)])
def test_report_shows_the_photo_only_if_something_is_flagged(tmp_path, bore_px, pictures):
    photo = save(tmp_path / "a.png", photograph(disc(300, 300, 200) - disc(300, 300, bore_px)))
    drawing = part_dxf(tmp_path / "a.dxf", (10, 10), (5, 5))
    settings = partsight.CompareSettings(drawing=drawing, tolerance_mm=0.2, px_per_mm=20)
    result = partsight.compare_photo(photo, tmp_path / "out", settings)
    assert len(lxml.html.parse(result.folder / "report.html").xpath("//img")) == pictures


def test_jinja_is_imported_only_for_a_page():
    code = "import sys, partsight.commands.compare, partsight.running.batch; sys.exit('jinja2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_summary_replaces_only_the_same_batchs_unedited_one(tmp_path):
    sources = traces(tmp_path, ["a.txt", "b.txt"])
    assert summed(tmp_path, tmp_path).name == summed(tmp_path, tmp_path).name == "summary.html"
    assert len(rows(tmp_path / "summary.html")) == 2
    assert summed(sources, tmp_path).name == "summary-2.html"
    (tmp_path / "summary-2.csv").write_text("mine")
    assert summed(sources, tmp_path).name == "summary-3.html"
    assert (tmp_path / "summary-2.csv").read_text() == "mine"
    assert summed(sources[0], tmp_path / "one") is None
    assert os.listdir(tmp_path / "one") == ["a"]  # noqa: PTH208


def test_page_of_a_long_run_stays_small_and_keeps_its_outlier(tmp_path):
    ledger = Ledger()
    for number in range(5000):
        ledger.add(
            Row(
                input=f"{number}.png",
                saved=1e9 + number,
                status="pass",
                reason="",
                figures={"ra_um": 9 if number == 77 else number % 7},
            )
        )
    document = lxml.html.fromstring(summary_page("inspect", ledger, tmp_path))
    ledger.close()
    heights = [float(y) for y in re.findall(r" ([\d.]+)h0", document.xpath("//path[@class='pass']/@d")[0])]
    assert len(document.xpath("//tr")) == MOST_SHOWN
    assert len(heights) < 700
    assert heights.count(min(heights)) == 1


@given(st.text('=+-@;,\t\n\r" a1'))
def test_no_piece_of_a_cell_is_a_formula(text):
    assert not any(piece.strip(' "').startswith(tuple("=+-@")) for piece in re.split("[;\t\r\n]", inert(text)))
    assert inert(text).replace("'", "") == text
