"""A batch's `summary.csv`, `summary.html` and `statistics.csv`, which replace only the same batch's unedited ones."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from partsight.core.errors import OutputError
from partsight.core.reasons import Language, Reason, Voice
from partsight.formats.files import file_sha256, has_hash, is_replaceable, move, partial_in, sha256, write_durably
from partsight.formats.names import numbered
from partsight.formats.table import encode_table, inert
from partsight.running._ledger import Ledger, Recipe, Row
from partsight.running._statistics import check_statistics
from partsight.running._summary_page import shown_time, summary_page

# The page's last line: the format's version, and hashes of the batch, the table and the rest of the page.
# Version 2 adds that of the statistics.
_SEAL = "<!-- partsight summary {} {} -->\n"
_SEALED = re.compile(_SEAL.format("[12]", "([0-9a-f]{64}(?: [0-9a-f]{64}){2,3})").encode() + b"$")
_LARGEST_PAGE = 100_000_000


class _Seal(NamedTuple):
    batch: str
    table: str
    page: str
    statistics: str | None = None


def _seal_of(page: Path) -> _Seal | None:
    """If partsight wrote the page and nobody has changed it."""
    if page.is_symlink() or not page.is_file() or page.stat().st_size > _LARGEST_PAGE:
        return None
    content = page.read_bytes()
    found = _SEALED.search(content, max(0, len(content) - 300))
    if not found:
        return None
    seal = _Seal(*found[1].decode().split())
    return seal if seal.page == sha256(content[: found.start()]) else None


def without_summaries(paths: list[Path]) -> list[Path]:
    """A summary that was written among stylus traces is not one."""
    return [p for p in paths if not (re.fullmatch(r"summary(-\d+)?\.csv", p.name) and _seal_of(p.with_suffix(".html")))]


def _table_rows(ledger: Ledger, voice: Voice) -> Iterator[list[str]]:
    """Programs read the columns by position too, so a new one goes at the end."""
    names = list(dict.fromkeys(name for row in ledger.all_rows() for name in row.figures))
    labels = {recipe.digest: inert(recipe.label) for recipe in ledger.recipes()}
    is_watched = any(labels)
    header = ["input", "saved", "status", "folder", *map(inert, names), "reason", "reason_code"]
    yield [*header, "recipe"] if is_watched else header
    for row in ledger.all_rows():
        figures = ["" if value is None else f"{value:.8g}" for value in map(row.figures.get, names)]
        cells = [inert(row.input), shown_time(row.saved), row.status, inert(row.folder), *figures]
        cells += [inert(row.worded(voice)), row.reason_code or ""]
        yield [*cells, labels[row.recipe]] if is_watched else cells


def _write_table(path: Path, ledger: Ledger, voice: Voice) -> None:
    with path.open("xb") as raw, io.TextIOWrapper(raw, "utf-8-sig", newline="") as file:  # Excel needs the BOM
        csv.writer(file).writerows(_table_rows(ledger, voice))
        file.flush()
        os.fsync(raw.fileno())


def summary_files(command: str, rows: Iterable[Row], language: Language) -> dict[str, bytes]:
    """The summary of rows that link to no folder, for a caller that keeps it as a result of its own."""
    with closing(Ledger()) as ledger:
        for row in rows:
            ledger.add(row)
        checks = check_statistics(ledger.readings(Recipe()))
        table = io.StringIO(newline="")
        csv.writer(table).writerows(_table_rows(ledger, Voice(language)))
        files = {
            "summary.html": summary_page(command, ledger, Path(), checks, language),
            "summary.csv": table.getvalue().encode("utf-8-sig"),
        }
    return files | ({"statistics.csv": encode_table(check.cells() for check in checks)} if checks else {})


def _batch_hash(command: str, given: Sequence[Path]) -> str:
    return sha256(b"\0".join([command.encode(), *(os.fsencode(path.resolve()) for path in given)]))


class Summary:
    def __init__(
        self,
        output: Path,
        command: str,
        given: Sequence[Path],
        *,
        succeeds: Iterable[str] = (),
        language: Language = "en",
    ) -> None:
        """It also replaces the summary of the commands that it `succeeds`, as a watcher's has all their rows."""
        self._output = output
        self._command = command
        self._language = language
        self._batch = _batch_hash(command, given)
        self._replaces = {self._batch, *(_batch_hash(earlier, given) for earlier in succeeds)}

    def _cleared(self, *, has_statistics: bool) -> tuple[Path, Path, Path]:
        """The first free names for the page, the table and the statistics, with the earlier tables removed."""
        for name in numbered("summary"):
            page = self._output / f"{name}.html"
            table = page.with_suffix(".csv")
            statistics = table.with_stem(name.replace("summary", "statistics"))
            seal = _seal_of(page)
            if os.path.lexists(page) and not (seal and seal.batch in self._replaces):
                continue
            earlier = {table: seal.table if seal else None}
            if has_statistics or (seal and seal.statistics):
                earlier[statistics] = seal.statistics if seal else None
            if all(is_replaceable(path, has_hash(digest)) for path, digest in earlier.items()):
                with suppress(PermissionError):  # on Windows, a spreadsheet has one open
                    for path in earlier:
                        path.unlink(missing_ok=True)
                    break
        return page, table, statistics

    def write(self, ledger: Ledger) -> Path:
        """Returns the page's path. The statistics are those of the latest recipe."""
        new_page, new_table, new_statistics = (partial_in(self._output) for _ in range(3))
        checks = check_statistics(ledger.readings(ledger.recipes()[0]))
        try:
            _write_table(new_table, ledger, Voice(self._language))
            content = summary_page(self._command, ledger, self._output, checks, self._language)
            hashes = [self._batch, file_sha256(new_table), sha256(content)]
            if checks:
                write_durably(new_statistics, encode_table(check.cells() for check in checks))
                hashes.append(file_sha256(new_statistics))
            write_durably(new_page, content + _SEAL.format(2 if checks else 1, " ".join(hashes)).encode())
            page, table, statistics = self._cleared(has_statistics=bool(checks))
            move(new_page, page)
            move(new_table, table)
            if checks:
                move(new_statistics, statistics)
        except OSError as error:
            raise OutputError(Reason("summary-not-written", folder=self._output, message=error.strerror)) from None
        finally:
            for path in (new_page, new_table, new_statistics):
                path.unlink(missing_ok=True)
        return page
