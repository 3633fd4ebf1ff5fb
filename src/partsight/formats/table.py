"""Tables of labels, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from partsight.core.errors import InputError, naming
from partsight.core.reasons import Reason
from partsight.formats.files import entry_named, read_text

MAX_FILE_MB = 100


class MissingColumnsError(InputError):
    """No line of a table is the header that was looked for."""


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]  # by lower-case column name, without surrounding spaces
    has_surplus: bool  # a cell under no column's name is filled
    separator: str

    def error(self, cause: Reason) -> InputError:
        return InputError(Reason("in-table-line", name=self.path.name, line=self.line, cause=cause))


def _filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(Reason("table-damaged", message=str(error))) from None


def _column_names(header: list[str], aliases: Mapping[str, str]) -> list[str]:
    """An alias stands for a column only where the column's real name is not there."""
    names = [name.casefold() for name in header]
    meant = [aliases.get("".join(filter(str.isalnum, name)), name) for name in names]
    return [name if other in names else other for name, other in zip(names, meant, strict=True)]


def _row(path: Path, line: int, names: list[str], cells: list[str], separator: str) -> Row:
    pairs = list(zip_longest(names, cells, fillvalue=""))
    has_surplus = any(cell and not name for name, cell in pairs)
    return Row(path, line, dict(pairs), has_surplus, separator)


def read_table(path: Path, columns: Sequence[str], *, aliases: Mapping[str, str]) -> list[Row]:
    """The rows below the first line that names all of `columns`, which also settles the separator."""
    text = read_text(path, limit_mb=MAX_FILE_MB)
    with naming(path.name):
        for separator in ",;\t|":
            rows = _filled_rows(text, separator)
            for line_number, header in rows:
                names = _column_names(header, aliases)
                if not set(columns) <= set(names):
                    continue
                if repeated := [name for name in {*columns, *aliases.values()} if names.count(name) > 1]:
                    raise InputError(Reason("table-column-twice", column=min(repeated)))
                if len(header) == 1:  # nothing then tells the separator, and a comma in a cell may be unquoted
                    first = line_number
                    rows = (row for row in _filled_rows(text, "\x1f") if row[0] > first)
                return [_row(path, line, names, cells, separator) for line, cells in rows]
        raise MissingColumnsError(Reason("table-columns-missing", columns=columns))


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula, also one that splits the line at semicolons.

    >>> inert("=1+1;@A1.png")
    "'=1+1;'@A1.png"
    """
    return re.sub(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@])""", r"\1'", text)


def _cell(value: str | float | None) -> str:
    return "" if value is None else inert(value) if isinstance(value, str) else f"{value:.8g}"


def encode_table(rows: Iterable[Mapping[str, str | float | None]]) -> bytes:
    """A CSV file with the keys of the rows as its header. Text stays text in a spreadsheet."""
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    for index, row in enumerate(rows):
        if not index:
            writer.writerow(row)
        writer.writerow(map(_cell, row.values()))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the BOM


class GrowingTable:
    """A table that partsight adds rows to, as long as it is as partsight writes it."""

    def __init__(self, folder: Path, header: str) -> None:
        self._path = entry_named(folder, "labels.csv") or folder / "labels.csv"
        self._header = header
        content = self._path.read_bytes() if self._path.exists() else b""
        self._text = content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        self._rows = set(self._text.splitlines())

    def check(self) -> None:
        is_plain = self._text.lower().startswith(f"{self._header}\n".encode()) and self._text.endswith(b"\n")
        if self._text and not is_plain:
            raise InputError(Reason("labels-not-plain", path=self._path, header=self._header))

    def add(self, *cells: str) -> None:
        """The cells must need no quoting. A row that is there already is not repeated."""
        row = ",".join(cells).encode()
        if row in self._rows:
            return
        with self._path.open("ab") as file:
            if not self._rows:
                file.write(f"{self._header}\n".encode())
            file.write(row + b"\n")
        self._rows.add(row)
