"""Tables of labels, as spreadsheets save them."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from partsight.errors import InputError
from partsight.formats.files import read_bytes

MAX_FILE_MB = 100


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by lower-case column name, without surrounding spaces


def _filled_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def read_table(path: Path, columns: Sequence[str], *, aliases: Mapping[str, str] | None = None) -> list[Row]:
    """The rows below the first line that names all of `columns`, which also settles the separator."""
    try:
        text = read_bytes(path, limit_mb=MAX_FILE_MB).decode("utf-8-sig")
        for separator in ",;\t|":
            rows = _filled_rows(text, separator)
            for _, header in rows:
                names = [(aliases or {}).get(name.lower(), name.lower()) for name in header]
                if any(names.count(column) > 1 for column in columns):
                    raise InputError(f"the header repeats one of the columns {', '.join(columns)}")
                if set(columns) <= set(names):
                    return [
                        Row(line, dict(zip(names, cells + [""] * len(names), strict=False))) for line, cells in rows
                    ]
        raise InputError(f"no line names the columns {', '.join(columns)}")
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path.name}: {error}") from None
