"""Rows of numbers as a file stores them, so that the rows that are kept come back byte for byte."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from partsight.core.arrays import Array
from partsight.core.errors import InputError
from partsight.core.reasons import Reason

MAX_HEADER_BYTES = 1_000_000
MAX_COLUMNS = 10_000
_PIECE_ROWS = 65_536
# What programs write under some locales, and on Windows.
_SPELLINGS = {b",": b".", b"(ind)": b"", b"1.#QNAN": b"nan", b"1.#IND": b"nan", b"1.#INF": b"inf"}


def cut_short(promised: Reason, found: int) -> InputError:
    return InputError(Reason("scan-cut-short", promised=promised, found=found))


def count_of(word: str, what: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 19):
        raise InputError(Reason("scan-count-wrong", what=what, text=word[:40]))
    return int(word)


def row_type(fields: list[tuple[str, str, int]]) -> np.dtype[Any]:
    """From each field's name, type and count. A name that comes again, such as PCD's padding `_`, gets a mark."""
    if not 0 < sum(count for *_, count in fields) <= MAX_COLUMNS:
        raise InputError(Reason("scan-point-size-wrong", limit=MAX_COLUMNS))
    unique: dict[str, tuple[str, tuple[int, ...]]] = {}
    for index, (name, kind, count) in enumerate(fields):
        unique[f"{name} {index}" if name in unique else name] = kind, () if count == 1 else (count,)
    return np.dtype([(name, kind, shape) for name, (kind, shape) in unique.items()])


@dataclass(frozen=True)
class Lines:
    """Lines of text. Empty ones go with the line before."""

    text: Array  # uint8
    starts: Array  # one more than there are lines

    @classmethod
    def of(cls, body: memoryview) -> Lines:
        text = np.frombuffer(body, np.uint8)
        starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
        filled = np.maximum.reduceat(text, starts) > ord(" ") if len(text) else False
        return cls(text, np.append(starts[filled].ravel(), len(text)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> bytes:
        return self.part(index, index + 1).content()

    def part(self, first: int, end: int) -> Lines:
        return Lines(self.text, self.starts[first : end + 1])

    def content(self) -> bytes:
        return self.text[self.starts[0] : self.starts[-1]].tobytes()

    def check_count(self, promised: int) -> None:
        if len(self) < promised:
            raise cut_short(Reason("amount-lines", count=promised), len(self))
        if len(self) > promised:
            raise InputError(Reason("scan-surplus-lines", promised=promised, found=len(self)))


def rejoined(words: list[bytes], line: bytes) -> bytes:
    """Other words with the same line ending."""
    return b" ".join(words) + line[len(line.rstrip()) :]


@dataclass(frozen=True)
class BinaryRecords:
    values: Array  # structured

    @classmethod
    def read(cls, body: memoryview | bytes, row: np.dtype[Any], count: int) -> BinaryRecords:
        if count * row.itemsize > len(body):
            raise cut_short(Reason("amount-points", count=count), len(body) // row.itemsize)
        return cls(np.frombuffer(body, row, count))

    def _rows(self) -> Array:
        return self.values.view(f"V{self.values.itemsize}")  # copied as bytes, so that no NaN changes its bits

    def selected(self, kept: Array) -> bytes:
        return self._rows()[kept].tobytes()

    def blanked(self, removed: Array, gap: Mapping[str, Any]) -> Iterator[bytes]:
        """In pieces, so that a large file is not held twice."""
        for start in range(0, len(self.values), _PIECE_ROWS):
            piece = slice(start, start + _PIECE_ROWS)
            values = self._rows()[piece].copy().view(self.values.dtype)
            for name, value in gap.items():
                values[name][removed[piece]] = value
            yield values.tobytes()


@dataclass(frozen=True)
class TextRecords:
    values: Array  # structured
    lines: Lines

    @classmethod
    def read(cls, lines: Lines, row: np.dtype[Any]) -> TextRecords:
        text = lines.content()
        places = _places(row)
        for odd, usual in _SPELLINGS.items():
            text = text.replace(odd, usual)
        width = max(place.stop for place in places.values())
        try:
            table = np.loadtxt(io.BytesIO(text), comments=None, ndmin=2) if len(lines) else np.empty((0, width))
        except ValueError as error:
            raise InputError(Reason("scan-points-not-numbers", message=str(error).split(";")[0][:200])) from None
        if table.shape != (len(lines), width):
            raise InputError(Reason("scan-columns-wrong", promised=width, found=table.shape[1]))
        values = np.empty(len(table), row)
        with np.errstate(all="ignore"):
            for name, place in places.items():
                values[name] = table[:, place].reshape(values[name].shape)
        return cls(values, lines)

    def selected(self, kept: Array) -> bytes:
        starts = self.lines.starts
        return bytes(self.lines.text[starts[0] : starts[-1]][np.repeat(kept, np.diff(starts))].data)

    def blanked(self, removed: Array, gap: Mapping[str, Any]) -> Iterator[bytes]:
        places = _places(self.values.dtype)
        done = 0
        blanks = [(places[name], [str(number).encode() for number in np.ravel(value)]) for name, value in gap.items()]
        for index in np.flatnonzero(removed).tolist():
            words = self.lines[index].split()
            for place, blank in blanks:
                words[place] = blank
            yield self.lines.part(done, index).content()
            yield rejoined(words, self.lines[index])
            done = index + 1
        yield self.lines.part(done, len(self.lines)).content()


def _places(row: np.dtype[Any]) -> dict[str, slice]:
    """Which of a line's words belong to each field."""
    places = {}
    start = 0
    for name in row.names or ():
        places[name] = slice(start, start + int(np.prod(row[name].shape)))
        start = places[name].stop
    return places


Records = BinaryRecords | TextRecords
