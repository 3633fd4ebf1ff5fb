"""An order list: a row for each job, whose cells stand in the text, and the sheet of proofs of them all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import shapely
from pydantic import BaseModel

from partsight.commands._flat import flats_of
from partsight.commands._lines import detail, headline, notes
from partsight.commands.inputs import Failure
from partsight.commands.results import Files, Record, Result, Source
from partsight.core.artwork import Artwork
from partsight.core.errors import InputError, naming
from partsight.core.reasoned import Reasoned
from partsight.core.reasons import Language, Reason, about
from partsight.engraving import Blank, Marking
from partsight.formats.files import file_sha256, printable, read_text, sha256
from partsight.formats.flat_artwork import Flat, bounds_of, svg_paths
from partsight.formats.pages import encode_page
from partsight.formats.table import MAX_FILE_MB, MissingColumnsError, Row, read_table

MOST_ROWS = 2000
PROOFS = "proofs.html"
_COLUMN = re.compile(r"\{([^{}]*\S[^{}]*)\}")
_SPREADSHEET_ERROR = re.compile(r"#(N/[AD]|NV|[A-Z/0]+[!?])|Err:\d{3}")
_SIZE_HEADING = re.compile(r"\b(size|misura|taglia)\b")
_MARGIN_MM = 3


class OrderRow(Reasoned, frozen=True):
    number: int  # and the name of its folder
    line: int  # in the file
    cells: dict[str, str]
    text: str | None = None
    size_mm: tuple[float, float] | None = None
    diameter_mm: float | None = None
    reason: Reason | None = None  # why it was not made


class OrderListReport(Record, frozen=True):
    """The content of `result.json` for `engrave` with a list."""

    rows: list[OrderRow]
    setup: Reason | None = None
    warnings: list[Reason]

    @property
    def failures(self) -> list[Failure]:
        return [
            Failure(Path(self.input.name), Reason("in-order-row", number=row.number, line=row.line, cause=row.reason))
            for row in self.rows
            if row.reason
        ]


class Proof(BaseModel, frozen=True):
    """A job's artwork on its metal, as SVG paths in mm."""

    width: float
    height: float
    metal: str
    paths: list[tuple[str, str]]

    @classmethod
    def of(cls, markings: Sequence[Marking], blank: Blank) -> Proof:
        layout = markings[-1].layout
        flats = flats_of([marking for marking in markings if marking.layout.wall == layout.wall])
        left, _, right, _ = bounds_of(flats)
        metal = blank.flat_face
        if layout.surface != "face":
            metal = shapely.box(left - _MARGIN_MM, 0, right + _MARGIN_MM, blank.section(layout.wall).width_mm)
        left, bottom, right, top = metal.bounds
        ((_, outline),) = svg_paths([Flat(Artwork(metal), True)], left, top)
        return cls(width=right - left, height=top - bottom, metal=outline, paths=list(svg_paths(flats, left, top)))


def _rows(path: Path, columns: list[str]) -> list[Row]:
    if read_text(path, limit_mb=MAX_FILE_MB).count('"') % 2:  # the rows after it would become one cell
        raise InputError(about(path.name, Reason("list-quote-unclosed")))
    try:
        return read_table(path, columns, aliases={})
    except MissingColumnsError:
        for column in columns:
            with suppress(MissingColumnsError, IndexError):
                known = list(read_table(path, [column], aliases={})[0].cells)
                lacking = [name for name in columns if name not in known]
                raise InputError(about(path.name, Reason("list-lacks-column", names=lacking, columns=known))) from None
        raise


@dataclass(frozen=True)
class OrderList:
    path: Path
    templates: Mapping[str, str]  # by the option's name
    rows: list[Row]

    @classmethod
    def read(cls, path: Path, templates: Mapping[str, str]) -> OrderList:
        named = (name.strip().casefold() for text in templates.values() for name in _COLUMN.findall(text))
        if not (columns := list(dict.fromkeys(named))):
            raise InputError(Reason("list-needs-column"))
        rows = _rows(path, columns)
        with naming(path.name):
            if not 0 < len(rows) <= MOST_ROWS:
                raise InputError(Reason("list-rows-wrong", count=len(rows), most=MOST_ROWS))
        return cls(path, templates, rows)

    def options(self, row: Row) -> dict[str, str]:
        """The templates with this row's cells. A name that is missing, or was split at a comma, is not burned."""
        if row.has_surplus:
            raise InputError(Reason("order-has-surplus", separator=row.separator))

        def cell(column: re.Match[str]) -> str:
            if not (text := row.cells[column[1].strip().casefold()]):
                raise InputError(Reason("order-cell-empty", column=column[1]))
            if _SPREADSHEET_ERROR.fullmatch(text):
                raise InputError(Reason("order-cell-error", column=column[1], text=text))
            return text

        return {name: _COLUMN.sub(cell, text) for name, text in self.templates.items()}

    def notes(self) -> list[Reason]:
        return self._on_sizes() + self._on_alphabet()

    def _on_sizes(self) -> list[Reason]:
        """A program for another ring's size burns out of focus."""
        if "{" in self.templates.get("ring_size", ""):
            return []
        columns = [name for name in self.rows[0].cells if _SIZE_HEADING.search(name)]
        return [Reason("list-sizes-unused", column=name) for name in columns[:1]]

    def _on_alphabet(self) -> list[Reason]:
        """A spreadsheet's plain CSV does not say which alphabet it is in."""
        content = self.path.read_bytes()
        cells = (cell for row in self.rows for cell in row.cells.values())
        words = {word for cell in cells for word in re.findall(r"[^\x00-\x7f]+", cell)}
        is_unicode = b"\0" in content or not words or words.pop().encode() in content
        return [] if is_unicode else [Reason("list-not-unicode")]

    def record(self) -> Record:
        """It is known by its name, so that a corrected list replaces the jobs of the first."""
        name = printable(self.path.name)
        source = Source(name=name, sha256=sha256(name.encode()))
        hashes = {"list": file_sha256(self.path)}
        return Record(command="engrave list", input=source, models=hashes, settings=dict(self.templates))


def proofs_page(report: OrderListReport, proofs: Mapping[int, Proof], language: Language) -> Files:
    return {PROOFS: encode_page("proofs.html", language, report=report, proofs=proofs)}


def describe_list(result: Result[OrderListReport]) -> Iterator[Reason]:
    report = result.report
    made = len(report.rows) - len(report.failures)
    yield headline(result, Reason("line-orders-made", made=made, count=len(report.rows)))
    yield detail(report.setup or "")
    yield Reason("line-check-proofs", path=result.folder / PROOFS)
    yield from notes(report.warnings)
